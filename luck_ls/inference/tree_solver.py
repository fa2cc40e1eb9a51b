"""Exact results for any strategy, if the query's choice tree and the strategy's chain fit the limits."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gmpy2 import mpq

from luck_ls.backtracking.builtin import is_builtin_strategy
from luck_ls.backtracking.exact_solver import StrategySolution, solve_strategy
from luck_ls.backtracking.finite_tree import get_success, sum_by_key
from luck_ls.backtracking.limits import ChainLimitError
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.outcomes import add_outcome_masses, make_feature_function, make_trapped_result
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import Distribution, ResultNote
from luck_ls.inference.scheduler import Solver
from luck_ls.inference.strategy_results import describe_trap
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.tree_nodes import Node
from luck_ls.util.deadline import Deadline, OutOfTime


def create_tree_root(query: CompiledQuery, deadline: Deadline) -> Node:
    return ChoiceTree(query.program, query.settings, deadline, labels=query.labels).root


def iterate_tree_distributions(
    request: DistributionRequest, deadline: Deadline, solver: Solver[Distribution]
) -> Iterator[Distribution]:
    """The function of a `FunctionSolver`."""
    try:
        yield _solve_request(request, deadline)
    except ChainLimitError as error:
        solver.obstacle = ResultNote(f"The strategy's chain was not solved: {error}.")
    except OutOfTime:
        solver.obstacle = ResultNote("The strategy's chain was not solved within the time limit.")


def solve_on_tree(request: DistributionRequest, deadline: Deadline) -> Distribution | None:
    with suppress(ChainLimitError):
        return _solve_request(request, deadline)
    return None


def _solve_request(request: DistributionRequest, deadline: Deadline) -> Distribution:
    assert request.strategy is not None
    solution = solve_strategy(create_tree_root(request.query, deadline), request.strategy, deadline)
    return convert_solution(request, solution, deadline)


def convert_solution(
    request: DistributionRequest, solution: StrategySolution, deadline: Deadline
) -> Distribution:
    strategy, result = request.strategy, request.create_empty_result()
    assert strategy is not None
    if solution.trap is not None:
        return make_trapped_result(result, *describe_trap(solution.trap, request.query.program.spans))
    if evaluate_feature := make_feature_function(request.query, request.feature, deadline):
        masses = []
        for leaf, p in solution.leaves:
            deadline.check()
            masses.append((evaluate_feature(get_success(leaf)), p))
        rho = sum_by_key(masses)
    else:
        rho = solution.rho
    notes = []
    if not is_builtin_strategy(strategy) and not solution.activated_only_upon_backtracking:
        consequence = "ρ ≥ π still holds" if solution.at_least_pi else "some values are rarer than under π"
        notes.append(ResultNote(f"{strategy.name} departs from the tree before any ∅; {consequence}."))
    result = add_outcome_masses(result, rho, mpq(1), request.top)
    return replace(result, absorbing=True, steps=solution.steps, notes=notes)
