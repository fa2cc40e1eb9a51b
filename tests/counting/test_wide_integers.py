"""Linked and summed integers over wide domains are solved without enumerating them."""

from math import comb, inf
from pathlib import Path

import pytest
from gmpy2 import mpq

from luck_ls import load, loads
from luck_ls.backtracking.builtin import Restart
from luck_ls.inference.distribution import DistributionQuestion
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.symbolic_solver import SymbolicSolver
from luck_ls.util.deadline import Deadline
from tests.counting.solver import solve_symbolically

PROGRAMS = Path(__file__).parent.parent / "programs"
MODULE = loads("""
fun isAscending high a b = 0 <= a && a < b && b <= high
fun sumsTo total a b = between 0 total a && between 0 total b && a + b == total
fun isShortSpan high a b = 0 <= a && b <= high && a <= b && b - a <= 10
""")


@pytest.mark.parametrize(
    ("query", "fail", "count", "value", "p"),
    [
        (MODULE.query("isAscending 1000000000"), 0, comb(10**9 + 1, 2), (5, 7), mpq(1, 10**9 * (10**9 - 5))),
        (MODULE.query("sumsTo 1000000"), 1 - mpq(1, 10**6 + 1), 10**6 + 1, (0, 10**6), mpq(1, 10**6 + 1)),
        (
            load(PROGRAMS / "sum_natural.luck").query("sumsTo 6 100"),
            1 - mpq(comb(99, 5), 100**6),
            comb(99, 5),
            [10, 10, 10, 10, 10, 50],
            mpq(1, comb(99, 5)),
        ),
    ],
)
def test_the_failure_mass_the_count_and_one_probability_are_exact(query, fail, count, value, p):
    pi = query.distribution(top=2, method="exact")
    assert (pi.method, pi.fail, pi.valuations) == ("exact", fail, count)
    assert query.probability(value, "local", method="exact").p == p


def test_a_schedule_is_counted():
    pi = load(PROGRAMS / "intervals.luck").query("areDisjoint 6 0 1440").distribution(top=1, method="exact")
    assert (pi.fail, pi.valuations) == (0, comb(1446, 12))


def test_a_long_harmonic_sum_has_bounds_that_hold():
    high = 3_000
    expected = sum(mpq(b + 1 - min(11, b + 1), b + 1) for b in range(high + 1)) / (high + 1)
    pi = solve_symbolically(MODULE.query(f"isShortSpan {high}"), None, "0")
    assert pi.method == "bounds" and pi.fail <= expected <= pi.fail + pi.unexplored < expected + mpq(
        1, 10**30
    )


@pytest.mark.parametrize(("high", "has_steps"), [(6, True), (10**9, False)])
def test_symbolic_result_awaits_the_graph_only_on_narrow_domains(high, has_steps):
    """Only the graph gives the expected steps, so they must not depend on which solver finishes first."""
    query = MODULE.query(f"isAscending {high}")
    request = DistributionRequest(query.compiled, Restart(), query.compile_feature("@size"), None)
    question = DistributionQuestion(request, Deadline())
    [solver] = [each for each in question.solvers if type(each) is SymbolicSolver]
    solver.advance(inf)
    assert solver.get_result().method == "exact"
    assert question.is_finished != has_steps
    assert (question.solve().steps is not None) == has_steps
