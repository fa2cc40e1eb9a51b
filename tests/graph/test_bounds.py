"""Bounds from interval arithmetic, as a result and as text."""

import pytest
from gmpy2 import mpq

from luck_ls.backtracking.loader import load_strategy
from luck_ls.graph.intervals import IntervalArithmetic
from luck_ls.inference.graph_bounds import compute_feature_bounds
from luck_ls.inference.requests import DistributionRequest
from luck_ls.util.deadline import Deadline
from luck_ls.util.numbers import format_bounds
from tests.graph.oracle_checks import build_graph
from tests.graph.range_programs import generate_range_program


@pytest.mark.parametrize("strategy", [None, "restart", "local"])
@pytest.mark.parametrize("seed", range(6))
def test_bounds_enclose_the_oracle(seed, strategy):
    oracle = generate_range_program(seed)[1]
    feature = oracle.query.compile_feature("@size")
    request = DistributionRequest(oracle.query.compiled, strategy and load_strategy(strategy), feature, None)
    graph = build_graph(oracle.query).get_compact_graph(IntervalArithmetic)
    result = compute_feature_bounds(request, feature.program, graph, strategy or "restart", Deadline())
    expected = oracle.rho(strategy, "@size").outcomes if strategy else oracle.pi("@size")
    actual = result.as_dict()
    assert (result.method, actual.keys()) == ("bounds", expected.keys())
    assert 0 <= result.unexplored < mpq(1, 10**12)
    assert all(p <= expected[value] <= p + result.unexplored for value, p in actual.items())
    assert result.fail <= (0 if strategy else oracle.fail) <= result.fail + result.unexplored


@pytest.mark.parametrize(
    ("low", "width", "expected"),
    [
        (mpq(1, 3), mpq(1, 10**12), "≈0.333333"),
        (mpq(1, 4) - mpq(1, 10**13), mpq(1, 10**12), "≈0.250000"),
        (mpq(12341, 10**12), mpq(1, 10**12), "≈1.234e-08"),
        (mpq(1, 10**12), mpq(1, 10**12), "≥1/1000000000000"),
        (mpq(1, 3), mpq(1, 100), "≥1/3"),
    ],
)
def test_only_certain_digits_are_shown(low, width, expected):
    assert format_bounds(low, width) == expected
