from math import inf, log

import pytest
import sympy
from gmpy2 import mpq
from hypothesis import assume, given
from hypothesis import strategies as st
from sympy.polys.matrices import DomainMatrix

from luck_ls.backtracking.builtin import Hopeless
from luck_ls.backtracking.distances import compute_distances
from luck_ls.backtracking.exact_solver import StrategySolver, solve_strategy
from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.backtracking.limits import MAX_TREE_DEPTH, ChainLimitError
from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.strategy import Follow, Strategy
from luck_ls.backtracking.traps import format_address
from luck_ls.util.deadline import Deadline, OutOfTime
from tests.backtracking.trees import (
    BACKOFF,
    BUILTINS,
    FAIL,
    LOOP,
    DelegatingStrategy,
    Fork,
    RandomJumpStrategy,
    build_tree,
    generate_trees,
    make_fork,
    seeded_settings,
)

NO_DEADLINE = Deadline()


def solve_tree(tree, strategy):
    return solve_strategy(
        build_tree(tree), load_strategy(strategy) if isinstance(strategy, str) else strategy, NO_DEADLINE
    )


def get_figures(solution):
    return solution.absorbing, solution.rho, solution.steps, solution.activated_only_upon_backtracking


@pytest.mark.parametrize("spec", ["restart", "local", "hopeless"])
@seeded_settings
@given(generate_trees(14))
def test_closed_forms_equal_the_general_solver(spec, tree):
    assert get_figures(solve_tree(tree, spec)) == get_figures(solve_tree(tree, DelegatingStrategy(spec)))


@seeded_settings
@given(generate_trees(5), st.integers(0, 4))
def test_merged_states_equal_the_general_solver(tree, bound):
    spec = f"hopeless:{bound}"
    assert get_figures(solve_tree(tree, spec)) == get_figures(solve_tree(tree, DelegatingStrategy(spec)))


@seeded_settings
@given(
    generate_trees(5),
    st.builds(RandomJumpStrategy, st.integers()) | st.sampled_from(BUILTINS[:4]).map(DelegatingStrategy),
)
def test_the_general_solver_equals_sympys_inverse(tree, strategy):
    solver = StrategySolver(FiniteTree(build_tree(tree), NO_DEADLINE))
    chain = solver.build_chain(strategy, NO_DEADLINE)
    transient = [state for state, targets in enumerate(chain.targets) if targets]
    assume(0 < len(transient) <= 40)
    transition_matrix = sympy.zeros(len(chain.states))
    for state in transient:
        for target, p in zip(chain.targets[state], chain.probabilities[state], strict=True):
            transition_matrix[state, target] += sympy.Rational(str(p))
    matrix = DomainMatrix.from_Matrix(
        sympy.eye(len(transient)) - transition_matrix[transient, transient]
    ).to_field()

    solution = solver.solve(strategy, NO_DEADLINE)
    assert solution.absorbing == (matrix.rank() == len(transient)) == (not chain.find_trapped_states())
    if solution.absorbing:
        visits = matrix.inv().to_Matrix()[0, :]
        rho = {}
        for state, (node, _) in enumerate(chain.states):
            if state not in transient:
                p = mpq(str((visits * transition_matrix[transient, state])[0]))
                rho[node.content.text] = rho.get(node.content.text, 0) + p
        assert (solution.rho, solution.steps) == (rho, mpq(str(sum(visits))))


@seeded_settings
@given(generate_trees(6), st.sampled_from([*BUILTINS, BACKOFF]))
def test_rho_sums_to_one_dominates_pi_and_is_no_closer_than_restart(tree, spec):
    solution, restart = solve_tree(tree, spec), solve_tree(tree, "restart")
    assert solution.absorbing == restart.absorbing or spec == "parent"
    assume(solution.absorbing)
    assert sum(solution.rho.values()) == 1
    assert all(solution.rho[text] >= p for text, p in solution.tree.pi.items())
    assert solution.at_least_pi
    assert solution.activated_only_upon_backtracking
    p = solution.tree.conditioned_pi
    assert compute_distances(p, restart.rho) == (0, 0)
    assert all(distance > 0 for distance in compute_distances(p, solution.rho)) == (solution.rho != p)


@seeded_settings
@given(generate_trees(6))
def test_the_maximum_failure_count_is_the_minimum_bound_without_restarts(tree):
    solver = StrategySolver(FiniteTree(build_tree(tree), NO_DEADLINE))
    assume(solver.is_absorbing_under_restart)
    chain = solver.build_chain(Hopeless(10**6), NO_DEADLINE)
    assert solver.max_failure_count == max(memory.failure_count for _, memory in chain.states)


def test_merging_solves_a_wide_draw_whose_plain_chain_has_2_to_the_200_states():
    solution = solve_tree(make_fork(*[FAIL] * 200, "A", "B", draw=True), "hopeless:0")
    # Each ∅ precedes both successes with probability 1/3, and costs two steps.
    assert (solution.rho, solution.steps) == ({"A": mpq(1, 2), "B": mpq(1, 2)}, 1 + mpq(400, 3))


def test_a_trap_contains_only_the_closed_class():
    solution = solve_tree(make_fork(make_fork(FAIL, FAIL), make_fork(FAIL, "A")), "parent")
    assert sorted(map(format_address, solution.trap.nodes)) == ["/0", "/0/0", "/0/1"]
    assert (solution.rho, solution.steps, solution.at_least_pi) == ({}, None, None)


@pytest.mark.parametrize("spec", [*BUILTINS, "hopeless:999999999999", BACKOFF])
def test_no_strategy_escapes_an_endless_run_or_a_tree_without_a_success(spec):
    assert [
        format_address(node) for node in solve_tree(make_fork("A", make_fork(FAIL, LOOP)), spec).trap.nodes
    ] == ["/1/1"]
    assert solve_tree(make_fork(FAIL, FAIL), spec).trap.no_success
    assert solve_tree(FAIL, DelegatingStrategy(spec)).trap.no_success


@pytest.mark.parametrize("spec", [*BUILTINS, BACKOFF])
def test_a_root_that_is_a_success_takes_no_steps(spec):
    assert get_figures(solve_tree("A", spec)) == (True, {"A": 1}, 0, True)


class Greedy(Strategy):
    def transitions(self, node, memory):
        return [(node.child(node.width - 1), None, 1)]


class ExplicitParent(Strategy):
    def transitions(self, node, memory):
        if node.failed:
            return [(node.parent, None, 1)]
        return [(child, half, q / 2) for child, q in node.edges for half in (0, 1)]


def test_a_strategy_that_acts_before_any_failure_is_reported():
    solution = solve_tree(make_fork("A", "B"), Greedy())
    assert (solution.activated_only_upon_backtracking, solution.at_least_pi) == (False, False)
    assert compute_distances(solution.tree.conditioned_pi, solution.rho) == pytest.approx((log(2) / 2, inf))


def test_following_the_tree_by_listed_transitions_counts_as_following_it():
    tree = Fork(((1, FAIL), (2, "A"), (3, make_fork("B", FAIL))))
    assert get_figures(solve_tree(tree, ExplicitParent())) == get_figures(solve_tree(tree, "parent"))


class Counting(Strategy):
    def initial_memory(self, root):
        return 0

    def transitions(self, node, memory):
        return [(node.parent, memory + 1, 1)] if node.failed else Follow(memory)


def test_an_infinite_chain_stops_at_the_state_limit_or_the_deadline():
    solver = StrategySolver(FiniteTree(build_tree(make_fork(FAIL, "A")), NO_DEADLINE))
    with pytest.raises(ChainLimitError, match="more than 500 states"):
        solver.build_chain(Counting(), NO_DEADLINE, 500)
    with pytest.raises(OutOfTime):
        solver.solve(Counting(), Deadline(0.01))


def test_trees_above_the_limits_are_rejected():
    deep = exponential = "A"
    for _ in range(MAX_TREE_DEPTH):
        deep = make_fork(FAIL, deep)
    assert solve_tree(deep, "local").rho == {"A": 1}
    with pytest.raises(ChainLimitError, match="choices deep"):
        solve_tree(make_fork(FAIL, deep), "local")
    for _ in range(50):
        exponential = make_fork(exponential, exponential)
    with pytest.raises(ChainLimitError, match="random paths"):
        solve_tree(exponential, "local")


def test_distances_handle_probabilities_that_underflow_floats():
    tiny = mpq(1, 2**5000)
    even, skewed = {"A": mpq(1, 2), "B": mpq(1, 2)}, {"A": tiny, "B": 1 - tiny}
    assert compute_distances(even, skewed).kl == pytest.approx(2499 * log(2))
    assert compute_distances(skewed, even) == pytest.approx((log(2) / 2, log(2)))
