"""`luck compare` with figures past the range of a float."""

import pickle
from decimal import Decimal
from fractions import Fraction
from math import log

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load
from luck_ls.backtracking.distances import BatchEstimate, compute_distances
from luck_ls.inference.strategy_rows import CostModel
from luck_ls.render.comparison_text import format_comparison
from luck_ls.render.html import format_comparison_html
from luck_ls.render.json import serialize_comparison
from tests.cli.command_runner import CASES, get_json_output


def check_costs(result, step_cost):
    rows = [row for row in result["strategies"] if row["cost"] is not None]
    costs = {row["strategy"]: Fraction(Decimal(row["cost"])) for row in rows}
    for row in rows:
        expected = Fraction(row["kl"]) + Fraction(step_cost) * Fraction(row["steps"])
        assert float(costs[row["strategy"]] / expected) == pytest.approx(1)
    assert max(costs.values()) > 2 * 10**308
    assert costs[result["cheapest"]] == min(costs.values())


def test_a_huge_step_cost():
    comparison = load(CASES / "bst.luck").query("bst 2 0 3").compare(step_cost=1e308, timeout=300)
    check_costs(serialize_comparison(comparison), 1e308)
    assert "e+308" in format_comparison(pickle.loads(pickle.dumps(comparison)))
    assert "e+308" in format_comparison_html(comparison)


def test_a_huge_step_count():
    arguments = "zeros 160", "--depth", "200", "--strategy", "restart", "--timeout", "60"
    check_costs(get_json_output("compare", CASES / "faults" / "zeros.luck", *arguments), 0.01)


@pytest.mark.parametrize("step_cost", [1e200, 1e308])
def test_the_cost_interval_scales_with_the_step_cost(step_cost):
    steps = [10.0 + batch % 3 for batch in range(20)]
    interval = CostModel("kl", step_cost).compute_cost_interval(BatchEstimate([0.5] * 20, 0.1), steps)
    assert [float(end / step_cost) for end in interval] == pytest.approx(BatchEstimate(steps).interval)


def test_distances_of_probabilities_below_the_float_range():
    tiny = mpq(1, 10**800)
    actual = compute_distances({"a": 1 - tiny, "b": tiny}, {"a": tiny, "b": 1 - tiny})
    assert actual == pytest.approx((400 * log(10) - log(2), 800 * log(10)))
