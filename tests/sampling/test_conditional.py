"""Draws that are sampled conditionally on linear conditions follow the exact ρ."""

from itertools import islice
from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.backtracking.builtin import Local
from luck_ls.counting.conditional_sampling import condition_draws
from luck_ls.inference.samples import Sampler
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.util.deadline import Deadline
from tests.oracle.programs import generate_small_program, get_seeds
from tests.sampling.fit import fits_distribution, get_masses


def sample_conditionally(query, strategy):
    """None if the query cannot be sampled conditionally."""
    program, settings = query.compiled.program, query.compiled.settings
    with raise_recursion_limit():
        generate, _ = condition_draws(
            program, settings, Deadline(), Random(1), 1e6, retrying=strategy == "local"
        )
        return generate and [program.valuation_text.show(generate()) for _ in range(1500)]


def generate_linear_program(rng):
    """Bounded and linked integers, after an optional choice, with linear conditions."""
    parts = [f"between ({rng.randint(-2, 1)}) {rng.randint(2, 6)} {name}" for name in "abc"]
    parts += rng.sample(
        ["a <= b", "b < c", "a /= c", "a == c", "(a > 0 {3} || {1} b > 1)"], rng.randint(0, 2)
    )
    for _ in range(rng.randint(1, 2)):
        terms = [
            f"({rng.choice([-2, -1, 1, 1, 3])}) * {name}" for name in rng.sample("abc", rng.randint(2, 3))
        ]
        parts.append(f"{' + '.join(terms)} {rng.choice(['==', '<=', '>', '/='])} {rng.randint(0, 5)}")
    return f"fun f a b c = {' && '.join(parts)}"


@pytest.mark.parametrize("strategy", ["local", "restart"])
def test_random_programs_follow_the_exact_rho(strategy):
    queries = [loads(generate_linear_program(Random(seed))).query(int_range=(0, 1)) for seed in get_seeds(16)]
    queries += [generate_small_program(seed)[1].query for seed in get_seeds(16)]
    conditioned_count = 0
    for query in queries:
        if texts := sample_conditionally(query, strategy):
            conditioned_count += 1
            assert fits_distribution(texts, get_masses(query.distribution(strategy, top=None, timeout=600)))
    assert conditioned_count >= len(queries) // 2


def test_an_option_that_fails_at_once_is_retried():
    query = loads("""
        fun g n xs = case xs of | [] -> n < 2 | 2 % x : rest -> n > 0 && between 1 3 x && g (n - 1) rest end
        fun f xs = g 3 xs && sum xs == 5""").query()
    texts = sample_conditionally(query, "local")
    assert fits_distribution(texts, get_masses(query.distribution("local", top=None)))
    assert not fits_distribution(texts, get_masses(query.distribution("restart", top=None)))


def test_a_condition_inside_an_open_choice_is_not_conditioned_under_local():
    query = loads("fun f a b = between 0 9 a && between 0 9 b && (a + b == 3 {1} || {1} a < 9)").query()
    assert sample_conditionally(query, "restart")
    query = loads("fun f m = case m of | Nothing -> True | Just a -> between 0 9 a && a + a < 4 end").query()
    assert sample_conditionally(query, "local") is None


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("a + b == 1000000000", lambda a, b: a + b == 10**9),
        ("a <= b && b - a <= 10", lambda a, b: 0 <= b - a <= 10),
    ],
)
def test_a_stream_finds_values_that_rejection_would_not(condition, holds):
    query = loads(f"fun f a b = between 0 1000000000 a && between 0 1000000000 b && {condition}").query()
    values = list(islice(Sampler(query.compiled, Local(), Random(1), 60), 500))
    assert all(holds(a, b) for _, a, b in values)
    assert len(set(values)) > 400


def test_a_direct_draw_is_conditioned_and_depends_only_on_the_seed():
    query = loads(
        "fun f a b = between 0 1000000000 a && between 0 1000000000 b && a + b == 1000000000"
    ).query()
    rng = Random(3)
    sampler = Sampler(query.compiled, Local(), rng, 60, direct=True)
    first = [sampler.draw() for _ in range(5)]
    rng.seed(3)
    assert [sampler.draw() for _ in range(5)] == first
