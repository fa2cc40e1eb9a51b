"""Seeds, large values, and generators that give nothing."""

import subprocess
import sys
from itertools import islice
from random import Random

import pytest

from luck_ls.api.module import load, loads
from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.backtracking.loader import load_strategy
from luck_ls.inference.samples import Sampler, make_rng
from luck_ls.ir.printer import show_value
from luck_ls.runtime import choices
from luck_ls.sampling.limits import StreamLimits
from luck_ls.syntax.diagnostics import LuckError
from tests.oracle.cases import CASES_DIRECTORY

STRATEGIES = ["local", "restart", "hopeless", "hopeless:2"]
BST = load(CASES_DIRECTORY / "bst.luck")


def sample_texts(query, count, strategy="local", seed=1, **settings):
    return [
        show_value(value)
        for value in islice(query.generate_raw_samples(strategy, seed=seed, **settings), count)
    ]


def get_sampling_error(source, strategy="local", timeout=60):
    with pytest.raises(LuckError) as caught:
        sample_texts(loads(source).query(int_range=(-42, 42), depth=10), 1000, strategy, timeout=timeout)
    (diagnostic,) = caught.value.diagnostics
    return diagnostic


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_seed_gives_the_same_values_however_they_are_requested(strategy):
    def create_sampler(seed=1):
        limits = StreamLimits(general_work=20, initial_graph_budget=50, trial_count=0)
        return Sampler(query.compiled, load_strategy(strategy), make_rng(seed), 60, limits=limits)

    query = BST.query("bst 3 0 6")
    expected = list(islice(create_sampler(), 2000))
    query.distribution()  # This leaves a graph in the cache.
    assert list(islice(iter(create_sampler().draw, None), 2000)) == expected
    assert expected[:50] not in [list(islice(create_sampler(seed), 50)) for seed in (2, -1)]


def test_a_seed_gives_the_same_values_in_another_process():
    command = [sys.executable, "-m", "luck_ls.cli", "sample", CASES_DIRECTORY / "bst.luck", "bst 4 0 9"]
    command += ["--seed=1", "-n10000", "--strategy=restart"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == sample_texts(BST.query("bst 4 0 9"), 10_000, "restart")


def test_clearing_the_option_cache_changes_no_value(monkeypatch):
    query = BST.query("bst 10 0 42")
    expected = sample_texts(query, 200)
    monkeypatch.setattr(choices, "MAX_CACHED_OPTIONS", 3)
    assert sample_texts(query, 200) == expected


def test_a_direct_draw_depends_only_on_the_random_numbers_that_it_takes():
    rng = Random(5)
    sampler = Sampler(BST.query("bst 4 0 9").compiled, Local(), rng, 60, direct=True)
    first = [show_value(sampler.draw()) for _ in range(8000)]
    rng.seed(5)
    assert [show_value(sampler.draw()) for _ in range(100)] == first[:100]


def test_restart_finds_a_value_that_no_run_would():
    source = """fun ones n xs = if n == 0 then xs == [] else
      case xs of | [] -> False | x : rest -> (0 <= x && x < 10) !x && x == 1 && ones (n - 1) rest end"""
    assert sample_texts(loads(source).query("ones 40", depth=50), 2, "restart") == [str([1] * 40)] * 2


@pytest.mark.parametrize(
    ("text", "strategy", "on_graph"), [("bst 10 0 42", Local, False), ("bst 10 0 9", Restart, True)]
)
def test_only_a_stream_that_wastes_work_moves_to_the_graph(text, strategy, on_graph):
    limits = StreamLimits(initial_graph_budget=3_000)
    sampler = Sampler(BST.query(text).compiled, strategy(), Random(1), 60, limits=limits)
    assert len(list(islice(sampler, 50_000))) == 50_000
    assert sampler.stream.on_graph == on_graph


def test_a_graph_whose_fractions_double_at_each_level_is_abandoned():
    source = """fun thin t = case t of | 3 % Empty -> True | Node x l r -> x == 0 && thin l && thin r end"""
    sampler = Sampler(loads(source).query(depth=200).compiled, Restart(), Random(1), 60)
    assert len(list(islice(sampler, 30_000))) == 30_000
    assert not sampler.stream.on_graph


def test_an_error_comes_only_in_the_runs_that_meet_it():
    source = "fun f x = (0 <= x && x < 1000000000) !x && 1 / x >= 0"
    assert len(sample_texts(loads(source).query(), 20_000)) == 20_000


def test_values_before_an_error_are_not_lost():
    query = loads("fun f x = (0 <= x && x < 300) !x && 1 / x >= 0").query()
    sampler, batched, unbatched = Sampler(query.compiled, Local(), Random(1), 60), [], []
    with pytest.raises(LuckError, match="Division by zero"):
        batched.extend(query.generate_raw_samples(seed=1))
    with pytest.raises(LuckError, match="Division by zero"):
        unbatched.extend(iter(sampler.draw, None))
    assert batched == unbatched != []


def test_a_value_100_000_deep():
    source = """data N = Z | S N
    fun nat n v = if n == 0 then v == Z else case v of | Z -> False | S w -> nat (n - 1) w end"""
    (text,) = sample_texts(loads(source).query("nat 100000", depth=200_000), 1)
    assert text == "S (" * 99_999 + "S Z" + ")" * 99_999


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("source", "blamed", "cause"),
    [
        ("fun f x = 0 < x && x < 10 && x * 2 == 31", "x * 2 == 31", "not the wanted"),
        ("fun f x = 5 < x && x < 3", "x < 3", "no integer"),
        ("fun f x = (x > 100) !x", "!x", "integer range"),
        ("fun f xs = case xs of | [] -> False | 1000000 % _ : ys -> f ys end", "xs", "deeper"),
        ("fun f b = case b of | 0 % True -> True | 0 % False -> True end", "case b", "weight"),
    ],
)
def test_a_generator_that_cannot_succeed_says_where_and_why(source, blamed, cause, strategy):
    diagnostic = get_sampling_error(source, strategy)
    locations = [(diagnostic.span, diagnostic.message), *diagnostic.related]
    assert diagnostic.code == "no-success"
    assert any(span.text.startswith(blamed) and cause in message for span, message in locations), locations


def test_failures_are_named_at_the_time_limit_when_nothing_is_proved():
    diagnostic = get_sampling_error("fun f x = (0 < x && x < 1000000000000) !x && x * x == 2", timeout=0.3)
    assert (diagnostic.code, diagnostic.span.text) == ("time-limit", "x * x == 2")


def test_a_trap_is_named():
    diagnostic = get_sampling_error(
        "fun f b c = case b of | True -> True | False -> (0 < c && c < 3) !c && c == 7 end", "parent"
    )
    assert (diagnostic.code, diagnostic.span.text) == ("trapped", "!c")


def test_a_run_that_never_ends():
    assert (
        get_sampling_error("fun g n = n == 0 || g (n - 1) && g (n - 1)\nfun f = g 99", timeout=0.3).code
        == "time-limit"
    )
