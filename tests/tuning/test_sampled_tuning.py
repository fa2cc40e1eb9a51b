"""Tuning from samples, checked against exact distributions."""

import numpy as np
import pytest

from luck_ls import loads
from luck_ls.inference.outcomes import compute_size
from luck_ls.tuning.sampled_search import SampledSearch
from luck_ls.tuning.targets import UniformTarget
from luck_ls.tuning.weights import find_weighted_choices
from luck_ls.util.deadline import Deadline

TEMPLATE = """
fun bst size low high tree =
  case tree of
  | {} % Empty -> True
  | % {} * size % Node x l r ->
      size > 0 && (low < x && x < high) !x && bst (size / 2) low x l && bst (size / 2) x high r
  end
"""


def compute_sizes(source, text, strategy):
    return loads(source).query(text).distribution(strategy, feature="@size", method="exact")


@pytest.mark.parametrize("strategy", ["local", "restart"])
def test_reweighting_predicts_the_distribution_at_other_weights(strategy):
    query = loads(TEMPLATE.format(2, 1)).query("bst 4 0 5")
    sizes = []

    def compute_statistic(runs):
        return [
            {compute_size(run.value): 1} for run in runs
        ], lambda keys: sizes.extend(keys) or UniformTarget().create_objective([*map(str, keys)])

    choices = find_weighted_choices(query.checked, query.compiled.program)
    search = SampledSearch(query.compiled, choices, compute_statistic, retrying=strategy == "local")
    model = search.sample_batch(np.array([2.0, 1.0]), 4000, Deadline())
    factors = np.array([1.0, 1.0])
    expected = compute_sizes(TEMPLATE.format(1, 1), "bst 4 0 5", strategy).as_dict()
    predicted = model.compute_probabilities(factors)
    assert predicted == pytest.approx([float(expected[str(size)]) for size in sizes], abs=0.025)
    gradient = model.compute_gradient(np.array(sizes, float))
    difference = (model.compute_probabilities(factors * [1, 1.0001]) - predicted) @ sizes / 0.0001
    assert gradient == pytest.approx([-difference, difference], rel=0.01)


def test_a_mean_is_reached_by_sampling():
    query = loads(TEMPLATE.format(50, 1)).query("bst 8 0 40")
    tuning = query.tune("@size", mean=5, tolerance="10%", method="estimate", samples=2000, timeout=300)
    assert (tuning.met, tuning.method) == (True, "estimate")
    assert "(estimated from 2,000 samples)" in str(tuning)
    assert float(compute_sizes(tuning.text, "bst 8 0 40", "local").mean) == pytest.approx(5, rel=0.1)
