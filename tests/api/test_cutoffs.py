"""`Query.test` where the depth or the integer range excludes values."""

from random import Random

import pytest

import luck_ls
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.inference import cutoffs
from luck_ls.ir.printer import show_value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.sampling.swarm import SwarmRuns
from luck_ls.util.deadline import Deadline
from tests.oracle.programs import generate_small_program, get_seeds

MODULE = luck_ls.loads("""
fun len xs = case xs of | [] -> 0 | _ : r -> 1 + len r end
fun bools xs = case xs of | [] -> True | b : r -> (b || not b) && bools r end
fun shallow {xs :: 4} flag = bools xs && (flag || not flag)
sig anyList :: [Bool] -> Bool
fun anyList xs = True
fun sized n xs = case xs of | [] -> n == 0 | b : r -> n > 0 && b && sized (n - 1) r end
fun positive x = x > 0
fun digit x = 0 <= x && x <= 9
fun wide x = 0 <= x && x <= 1000
fun gapped x = x == 0 || x > 5000
fun late m = case m of | Nothing -> True | Just x -> (x > 0) !x && x / 2 == 500 end
fun rare m = case m of | 1000000000000000 % Nothing -> True | 1 % Just x -> x > 0 end
fun square n x = if n == 0 then x else square (n - 1) (x * x)
fun unwrap m = case m of | Nothing -> 0 | Just x -> x end
""")
LIMITS_BY_QUERY = {
    "positive": {"int_range"},
    "gapped": {"int_range"},
    "late": {"int_range"},
    "rare": {"int_range"},
    "bools": {"depth"},
    "anyList": {"depth"},
    "digit": set(),
    "wide": set(),
    "sized 9": set(),
    "shallow": set(),
}


@pytest.mark.parametrize(
    ("query", "expression", "counterexample"),
    [
        ("positive", "x < 100", "100"),
        ("positive", "x * x < 1000000", "1000"),
        ("gapped", "x == 0", "5001"),
        ("rare", "unwrap m < 100", "Just 100"),
        ("bools", "len xs < 10", f"[{', '.join(['True'] * 10)}]"),
        ("anyList", "len xs < 30", f"[{', '.join(['True'] * 30)}]"),
    ],
)
def test_a_counterexample_beyond_a_default_limit_is_found(query, expression, counterexample):
    verdict = MODULE.query(query).test(expression, tests=20, seed=0, timeout=120)
    assert (verdict.status, verdict.counterexample) == ("fails", counterexample)
    assert set(verdict.cutoffs) == LIMITS_BY_QUERY[query]
    assert "beyond the default limits" in str(verdict)


@pytest.mark.parametrize("query", ["positive", "late", "digit", "sized 9"])
def test_a_property_holds_only_if_no_default_limit_excludes_values(query):
    verdict = MODULE.query(query).test("True", tests=20, seed=0)
    assert verdict.status == ("passed" if LIMITS_BY_QUERY[query] else "holds")
    assert ("holds" in str(verdict)) == (not LIMITS_BY_QUERY[query])
    assert verdict


def test_a_resource_limit_beyond_a_default_limit_is_not_a_counterexample():
    query = MODULE.query("positive")
    assert query.test("x < 1000 || square 30 x > 0", tests=20, seed=0).status == "passed"
    assert query.test("x < 1000 || 1 / (x - x) > 0", tests=20, seed=0).error.code == "division-by-zero"


@pytest.mark.parametrize("has_graph", [True, False])
@pytest.mark.parametrize(("query", "expected"), LIMITS_BY_QUERY.items())
def test_the_restricting_limits_are_found_without_sampling(monkeypatch, query, expected, has_graph):
    def raise_too_large(*_):
        raise TooLarge(0, "the graph is disabled")

    if not has_graph:
        monkeypatch.setattr(cutoffs, "get_shared_graph", raise_too_large)
    with raise_recursion_limit():
        assert cutoffs.find_possible_limits(MODULE.query(query).compiled, Deadline()) == expected


@pytest.mark.parametrize(
    ("query", "limits", "expression", "expected"),
    [
        ("positive", {"int_range": (-42, 42)}, "x < 100", "within the integer range -42..42"),
        ("bools", {"depth": 5}, "len xs < 10", "within the depth 5"),
        ("shallow", {}, "len xs < 10", "within the depth 4 of xs"),
    ],
)
def test_an_explicit_limit_is_final_and_named(query, limits, expression, expected):
    verdict = MODULE.query(query, **limits).test(expression, tests=20, seed=0)
    assert verdict.holds
    assert expected in str(verdict).splitlines()[0]


@pytest.mark.parametrize("seed", get_seeds(30))
def test_swarm_runs_generate_only_values_of_the_query(seed):
    program, oracle = generate_small_program(seed)
    compiled = oracle.query.compiled
    runs = SwarmRuns(compiled.program, compiled.settings, Deadline(), Random(seed))
    with raise_recursion_limit():
        values = [runs.generate() for _ in range(20)]
    possible = {trace.text for trace in oracle.successes.values()}
    assert {show_value(value) for value in values if value is not None} <= possible, program
