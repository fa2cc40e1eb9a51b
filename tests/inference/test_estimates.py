"""Estimates: their intervals, their presentation, and resuming them."""

import threading
from collections import Counter
from contextlib import closing
from math import sqrt
from random import Random

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.inference.estimator import add_outcome_counts
from luck_ls.inference.histograms import MAX_BINS, build_histogram
from luck_ls.inference.results import Distribution
from luck_ls.render.distribution_text import format_distribution
from luck_ls.render.json import serialize_distribution
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.util.statistics import compute_simultaneous_interval
from tests.oracle.cases import CASES_DIRECTORY

# No exact solver finishes on these: each must tell apart the values of two very wide draws.
MODULE = luck_ls.loads("""
fun hard n = (0 <= n && n < 1000000000) !n && n * n / 7 * 7 + n / 3 /= n * n
fun pair x y = hard x && hard y && x * y / 7 >= 0
fun items n xs = if n == 0 then xs == [] else
  case xs of | [] -> True | 9 % x : rest -> hard x && items (n - 1) rest end
fun rare n xs = if n == 0 then xs == [] else
  case xs of | [] -> False | x : rest -> x == 0 && rare (n - 1) rest end
""")
BST = luck_ls.load(CASES_DIRECTORY / "bst.luck").query("bst 4 0 6")

POPULATIONS = {
    "uniform over 3": [1] * 3,
    "uniform over 25": [1] * 25,
    "uniform over 2,000": [1] * 2_000,
    "uniform over 50,000": [1] * 50_000,
    "zipf": [1 / rank for rank in range(1, 5_000)],
    "geometric": [0.7**rank for rank in range(60)],
}


@pytest.mark.parametrize("top", [1, 20])
@pytest.mark.parametrize("weights", POPULATIONS.values(), ids=POPULATIONS)
def test_listed_intervals_cover_the_true_probabilities(weights, top):
    rng, total_weight, sample_count, trial_count = Random(0), sum(weights), 1_000, 60
    empty = Distribution("query", ("x",), "exact", ())
    listed_count = failed_trial_count = 0
    samples = rng.choices(range(len(weights)), weights, k=sample_count * trial_count)
    for start in range(0, len(samples), sample_count):
        counts = Counter(map(str, samples[start : start + sample_count]))
        outcomes = list(add_outcome_counts(empty, counts, Counter(), sample_count, top).outcomes)
        listed_count += len(outcomes)
        failed_trial_count += not all(
            low <= weights[int(value)] / total_weight <= high for value, _, (low, high) in outcomes
        )
    assert listed_count >= trial_count
    # At an error rate of 5%, more than 8 failures in 60 trials have probability 0.003.
    assert failed_trial_count <= 8


def test_simultaneous_intervals_are_barely_wider_for_frequent_outcomes():
    for count in 500, 2_000, 5_000, 9_000, 10_000:
        low, high = compute_simultaneous_interval(count, 10_000)
        assert low < count / 10_000 <= high < low + 0.024


@pytest.mark.parametrize("seed", range(40))
def test_bins_partition_the_mass_and_quantiles_split_it(seed):
    rng = Random(seed)
    scale = 10 ** rng.randrange(30)
    masses = {
        rng.randint(-scale, 3 * scale): mpq(rng.randint(1, 9), 1_000) for _ in range(rng.randint(1, 60))
    }
    bins, quantiles = build_histogram(masses)
    assert len(bins) <= MAX_BINS
    assert [each.low for each in bins] == [min(masses), *(each.high + 1 for each in bins[:-1])]
    assert bins[-1].high == max(masses)
    for each in bins:
        assert each.p == sum(p for value, p in masses.items() if each.low <= value <= each.high)
    for percent, quantile in quantiles.items():
        below = sum(p for value, p in masses.items() if value < quantile)
        assert below < sum(masses.values()) * percent / 100 <= below + masses[quantile]


@pytest.mark.parametrize("strategy", [None, "restart", "local", "hopeless"])
def test_an_estimate_agrees_with_the_exact_distribution(strategy):
    exact = BST.distribution(strategy, feature="@size")
    estimate = BST.distribution(strategy, feature="@size", method="estimate", samples=1_000)
    assert (estimate.method, estimate.samples) == ("estimate", 1_000)
    assert sum(estimate.as_dict().values()) + estimate.omitted + estimate.fail == 1
    assert len(list(estimate.outcomes)) >= 4
    # One seed may fall outside a 95% interval, so this allows twice its width. Coverage has its own tests.
    for value, p, (low, high) in estimate.outcomes:
        assert abs(exact.get_mass(value) - p) < high - low
    low, high = estimate.mean_interval
    assert abs(exact.mean - estimate.mean) < high - low


def test_a_value_seen_once_has_no_percentage():
    result = MODULE.query("items 5").distribution("local", method="estimate", samples=300)
    assert list(result.as_dict()) == ["[]"]
    assert result.omitted == mpq(result.seen_once_count, 300) > 0.8
    text = str(result)
    assert f"\n  {result.seen_once[0]}\n" in text
    assert "@size" in text
    assert "Quantiles: 5% ≈0," in text
    assert sum(each.p for each in result.sizes.bins) == 1
    assert serialize_distribution(result)["seenOnce"]["count"] == result.seen_once_count


def test_a_wide_feature_is_shown_in_bins():
    result = luck_ls.loads("fun f x = 0 <= x && x < 2000").query().distribution(feature="x")
    assert [each.p for each in result.histogram.bins] == [mpq(1, 20)] * 20
    assert "100..199" in str(result)
    assert "100..199" in result._repr_html_()
    assert "Quantiles: 5% 99, 25% 499, 50% 999, 75% 1499, 95% 1899" in str(result)
    assert serialize_distribution(result)["histogram"]["bins"][1] == {
        "low": "100",
        "high": "199",
        "p": "1/20",
    }


def test_rho_is_added_to_a_pi_that_is_nearly_all_failure():
    *_, [overview] = MODULE.query("rare 8").iterate_overviews()
    assert (overview.pi.fail, overview.rho.strategy) == (mpq(255, 256), "local")
    assert "ρ under local" in format_distribution(overview.rho, overview.pi)
    *_, [overview] = BST.iterate_overviews()
    assert overview.rho is None


def test_results_improve_and_asking_again_resumes():
    query, thread_count = MODULE.query("pair"), threading.active_count()
    options = {"feature": "x / 100000000", "samples": 10**9, "timeout": 600}
    with closing(query.distributions("local", **options)) as results:
        first = next(results)
        second = next(each for each in results if each.samples >= 100)
    assert threading.active_count() == thread_count
    assert (first.method, first.is_final, serialize_distribution(first)["final"]) == (
        "estimate",
        False,
        False,
    )
    assert first.samples < second.samples
    assert query.distribution("local", **options | {"timeout": 0}).samples >= second.samples


def test_a_resumed_estimate_equals_a_new_one():
    def estimate(sample_count):
        return MODULE.query("pair").distribution(
            feature="y / 100000000", method="estimate", samples=sample_count
        )

    expected = estimate(400)
    assert estimate(100).samples == 100
    assert estimate(400) == expected


def test_the_method_exact_fails_rather_than_estimates():
    query = MODULE.query("pair")
    with pytest.raises(LuckError, match="There is no exact answer"):
        query.distribution(method="exact", timeout=0.2)
    with pytest.raises(LuckError, match="There is no exact answer"):
        query.compare(["parent"], method="exact", timeout=0.2)
    with pytest.raises(LuckError, match="There is no exact profile"):
        query.profile(method="exact", timeout=0.2)
    assert BST.distribution(method="exact").method == "exact"


@pytest.mark.parametrize("options", [{"method": "guess"}, {"samples": 0}, {"samples": 1.5}])
def test_invalid_options_are_refused(options):
    with pytest.raises(ValueError, match="must be"):
        BST.distribution(**options)


def test_a_sampled_profile_agrees_with_the_exact_one():
    exact, estimate = BST.profile(), BST.profile(method="estimate", samples=2_000)
    assert (exact.method, estimate.method, estimate.samples) == ("exact", "estimate", 2_000)
    assert "estimate from 2,000 samples" in str(estimate)
    for expected, actual in zip(
        [*exact.branches, *exact.draws], [*estimate.branches, *estimate.draws], strict=True
    ):
        assert expected.span == actual.span
        assert abs(expected.times - actual.times) < 0.1
    assert abs(exact.fail - estimate.fail) < 4 * sqrt(0.25 / 2_000)


def test_sampled_steps_agree_with_the_exact_ones():
    strategies = ["restart", "local"]
    rows = BST.compare(strategies, method="estimate", samples=3_000).rows
    for expected, row in zip(BST.compare(strategies).rows, rows, strict=True):
        low, high = row.steps_interval
        assert (row.method, row.samples) == ("estimate", 3_000)
        assert abs(row.steps - expected.steps) < high - low < expected.steps / 10


def test_the_probability_of_one_value_has_a_sampled_answer():
    expected = BST.probability("Empty", "local").p
    estimate = BST.probability("Empty", "local", method="estimate", samples=1_000)
    low, high = estimate.interval
    assert (estimate.method, estimate.samples) == ("estimate", 1_000)
    assert abs(estimate.p - expected) < high - low


def test_a_resumed_enumeration_keeps_its_bounds():
    query = luck_ls.loads("fun count n x = x == n {1} || {999} count (n + 1) x").query("count 0")
    with closing(query.distributions(method="exact", timeout=600)) as results:
        first = next(each for each in results if each.unexplored < 1)
    resumed = query.distribution(timeout=0)
    assert (first.method, first.is_final, resumed.method) == ("bounds", False, "bounds")
    assert resumed.unexplored <= first.unexplored
