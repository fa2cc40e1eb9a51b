import itertools
from collections import Counter
from math import sqrt
from random import Random
from statistics import fmean, stdev

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from luck_ls.backtracking.distances import compute_distances, estimate_distances
from luck_ls.backtracking.estimation import RhoEstimator
from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.simulation import StepLimitError, simulate_run
from luck_ls.backtracking.traps import TrappedRunError, format_address
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.tree_nodes import Choice, Node, Success
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.statistics import compute_mean_interval, compute_wilson_interval
from tests.backtracking.trees import (
    BACKOFF,
    BUILTINS,
    FAIL,
    LOOP,
    Fork,
    build_tree,
    generate_trees,
    make_fork,
    make_random_tree,
    seeded_settings,
)

NO_DEADLINE = Deadline()
RUN_COUNT = 1500


@pytest.mark.parametrize("spec", [*BUILTINS, BACKOFF])
@settings(seeded_settings, max_examples=12)
@given(generate_trees(6), st.integers(0, 1000))
def test_simulation_agrees_with_the_exact_rho(spec, tree, seed):
    root, strategy, rng = build_tree(tree), load_strategy(spec), Random(seed)
    solution = solve_strategy(root, strategy, NO_DEADLINE)
    assume(solution.absorbing and solution.steps < 40)
    simulated = [simulate_run(root, strategy, rng, NO_DEADLINE) for _ in range(RUN_COUNT)]
    counts = Counter(run.success.text for run in simulated)
    for text, p in solution.rho.items():
        assert abs(counts[text] - RUN_COUNT * p) <= 5 * sqrt(RUN_COUNT * p * (1 - p)) + 1
    steps = [run.steps for run in simulated]
    assert abs(fmean(steps) - solution.steps) <= 5 * stdev(steps) / sqrt(RUN_COUNT) + 0.01


def make_lazy_tree(get_content):
    return Node(None, 0, lambda node: node.fill(get_content(node), node.parent))


@pytest.mark.parametrize("spec", BUILTINS)
def test_a_draw_may_be_of_any_width(spec):
    def get_content(node):
        if node.parent is None:
            return Choice(0, 10**30, None, str)
        return Failure(0, Reason.FALSE) if node.index % 5 else Success(node.index, "")

    rng, strategy = Random(1), load_strategy(spec)
    values = [
        simulate_run(make_lazy_tree(get_content), strategy, rng, NO_DEADLINE).success.value
        for _ in range(200)
    ]
    assert fmean(values) == pytest.approx(10**30 / 2, rel=0.15)


def test_a_run_down_an_endless_branch_stops_at_a_limit():
    root, local = make_lazy_tree(lambda node: Choice(0, 2, None, str)), load_strategy("local")
    with pytest.raises(StepLimitError):
        simulate_run(root, local, Random(0), NO_DEADLINE, max_steps=3000)
    with pytest.raises(OutOfTime):
        simulate_run(root, local, Random(0), Deadline(0.01))


@pytest.mark.parametrize(
    ("tree", "spec", "trap"),
    [
        (make_fork(make_fork(FAIL, FAIL), "A"), "parent", ["/0", "/0/0", "/0/1"]),
        (make_fork(FAIL, FAIL), "restart", ["/", "/0", "/1"]),
        (make_fork(FAIL, LOOP), "local", ["/1"]),
        (FAIL, "hopeless:999999999999", ["/"]),
    ],
)
def test_a_run_in_a_trap_raises_trapped(tree, spec, trap):
    root, rng = build_tree(tree), Random(0)
    with pytest.raises(TrappedRunError) as trapped:
        for _ in range(50):
            simulate_run(root, load_strategy(spec), rng, NO_DEADLINE)
    assert sorted(map(format_address, trapped.value.trap.nodes)) == trap


def assign_unique_values(tree, names):
    if isinstance(tree, Fork):
        return tree._replace(options=tuple((w, assign_unique_values(t, names)) for w, t in tree.options))
    return tree if tree == FAIL else str(next(names))


@pytest.mark.parametrize(
    ("size", "run_count", "specs", "max_width_factor"),
    [(6, 1500, ["hopeless:0", "local", BACKOFF], 0.3), (600, 300, ["local", "hopeless", BACKOFF], 3)],
    ids=["many runs a valuation", "more valuations than runs"],
)
def test_intervals_for_the_distances_cover_the_exact_values(size, run_count, specs, max_width_factor):
    covered = []
    for seed in range(45):
        root = build_tree(assign_unique_values(make_random_tree(seed, size), itertools.count()))
        strategy = load_strategy(specs[seed % 3])
        solution = solve_strategy(root, strategy, NO_DEADLINE)
        p = solution.absorbing and solution.tree.conditioned_pi
        if not p or solution.rho == p:
            continue
        estimator = RhoEstimator(solution.tree)
        rng = Random(0)
        for _ in range(run_count):
            simulate_run(root, strategy, rng, NO_DEADLINE, observer=estimator.record_step)
            estimator.finish_run()
        estimates = estimate_distances(
            [*map(float, p.values())], estimator.compute_batch_estimates(NO_DEADLINE), NO_DEADLINE
        )
        for exact, estimate in zip(compute_distances(p, solution.rho), estimates, strict=True):
            low, high = estimate.interval
            assert high - low < max_width_factor * sqrt(exact) + 0.01
            covered.append(low - 1e-12 <= exact <= high + 1e-12)
    assert len(covered) > 50
    assert fmean(covered) > 0.88


def test_intervals_match_published_values():
    assert compute_wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert compute_wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    # The 97.5% quantile of Student's t with 9 degrees of freedom is 2.262.
    assert compute_mean_interval([-3, 3] * 5) == pytest.approx((-2.262, 2.262), abs=5e-4)
