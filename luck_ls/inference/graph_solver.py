"""The solver that builds a graph, and orders its bounds and exact folds. Its functions raise `OutOfTime`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from time import process_time

from luck_ls.backtracking.builtin import Restart
from luck_ls.graph.arithmetic import RATIONALS
from luck_ls.graph.builder.edge_limits import MAX_EDGES, UNLIMITED_EDGES, EdgeBudget, EdgeBudgetExceeded
from luck_ls.graph.builder.exploration import TooLarge, TooNested
from luck_ls.graph.features.feature_fold import NotFactored
from luck_ls.graph.shared_graph import (
    MAX_EXPANDED_EDGES,
    MAX_NESTING,
    Graph,
    TooLargeToExpand,
    get_shared_graph,
)
from luck_ls.graph.vectors import MassVectorArithmetic, VectorArithmetic
from luck_ls.inference.blame import quote_source
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.graph_outcomes import add_non_success_mass, compute_outcomes
from luck_ls.inference.graph_strategies import is_trapped, select_graph_strategy
from luck_ls.inference.outcomes import (
    condition_on_success,
    normalize_masses,
)
from luck_ls.inference.reductions import GraphUse, ProductBudgetExceeded, get_graph_use, select_graph
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import MAX_SOLVED_UNEXPLORED, Distribution, ResultNote
from luck_ls.inference.scheduler import Solver
from luck_ls.util.deadline import THREAD_CLOCK, Deadline, OutOfTime
from luck_ls.util.tasks import Task
lazy from luck_ls.graph.intervals import IntervalArithmetic
lazy from luck_ls.inference.graph_bounds import compute_feature_bounds, iterate_family_bounds

type TreeFunction = Callable[[Deadline], Distribution | None]
"""Solves a request exactly on the choice tree, or returns None."""

_MAX_SMALL_TREE_LEAVES = 20_000
_SMALL_TREE_SECONDS = 3.0
_DEEP_GRAPH_RANK = 3
_COMPACT_STRATEGIES = ("restart", "local")
_MIN_COMPACT_EDGES = 1_000
_EDGES_BEFORE_FAMILIES = EdgeBudget(64_000, 8_000)
_MIN_SECONDS_BEFORE_BOUNDS = 1.0
_SECONDS_PER_RUN = 4e-5
"""The time for exact fractions before bounds grows with the graph, as does the cost of the bounds."""
_FAMILIES_TIMED_OUT = ResultNote(
    "The time limit passed while the calls over a wide range were solved. Ask about a narrower range."
)
_TOO_MANY_EDGES = ResultNote(
    f"The shared graph has over {MAX_EXPANDED_EDGES:,} edges, so it answers only a feature that "
    "reads no integer, such as @size. Ask about a narrower range."
)


def iterate_graph_results[R](
    query: CompiledQuery,
    solve: Callable[[Graph], Iterable[R]],
    deadline: Deadline,
    solver: Solver[R],
    edge_budget: EdgeBudget = UNLIMITED_EDGES,
    use: GraphUse | None = None,
) -> Iterator[R]:
    """The function of a `FunctionSolver`: builds the graph, applies `solve`, and records any obstacle.

    If a graph that is reduced for `use` gives no result, the shared graph is built after all.
    """
    try:
        try:
            graph = select_graph(query, use, deadline, edge_budget)
            if graph.is_reduced:
                result = None
                with suppress(NotFactored, TooLargeToExpand):
                    solver.building_work = solver.work_units
                    for result in solve(graph):
                        yield result
                if result is not None:
                    return
                graph = select_graph(query, None, deadline, edge_budget)
        except TooNested as error:
            # Most such recursions have no finite graph, so the other solvers go first.
            solver.obstacle, solver.rank = describe_graph_obstacle(query, error), _DEEP_GRAPH_RANK
            THREAD_CLOCK.suspend()
            graph = get_shared_graph(query.program, query.settings, deadline, nesting=MAX_NESTING)
            solver.obstacle, solver.rank = None, 0
        solver.building_work = solver.work_units
        yield from solve(graph)
    except TooLarge as error:
        solver.obstacle = solver.obstacle or describe_graph_obstacle(query, error)
    except NotFactored:
        solver.obstacle = ResultNote(
            "Sharing stopped at the feature: it inspects too much of a value at once."
        )
    except TooLargeToExpand:
        solver.obstacle = solver.obstacle or _TOO_MANY_EDGES
    except OutOfTime:
        solver.obstacle = solver.obstacle or ResultNote(
            "The shared graph was built, but the time limit passed before it gave this answer."
        )


def iterate_request_results(
    request: DistributionRequest,
    solve_on_tree: TreeFunction,
    deadline: Deadline,
    solver: Solver[Distribution],
) -> Iterator[Distribution]:
    """As `iterate_graph_results`. If the graph has many edges, bounds from call families come first."""
    query, strategy, has_bounds, is_final = request.query, request.strategy, False, False
    solve = partial(iterate_graph_distributions, request, solve_on_tree, deadline)
    use = get_graph_use(request)
    feature = request.feature.program if request.feature else None
    # Families give the masses of a feature's program, or those of ∅ and of all successes together.
    suits_families = feature is not None or (request.feature is None and request.top == 0)
    if suits_families and (not strategy or strategy.name in _COMPACT_STRATEGIES):
        try:
            yield from iterate_graph_results(query, solve, deadline, solver, _EDGES_BEFORE_FAMILIES, use)
        except EdgeBudgetExceeded as error:
            is_product = type(error) is ProductBudgetExceeded
        else:
            return
        # This note remains if the time limit passes before the first bounds.
        solver.obstacle = _FAMILIES_TIMED_OUT
        for bounds, edge_count in iterate_family_bounds(request, feature, deadline, is_product=is_product):
            yield bounds
            has_bounds = True
            is_solved = bounds.unexplored <= MAX_SOLVED_UNEXPLORED
            solver.obstacle = None if is_solved else bounds.notes[0]
            is_final = edge_count > (MAX_EXPANDED_EDGES if is_solved else MAX_EDGES)
            # The scheduler publishes a result only at the end of a round.
            THREAD_CLOCK.suspend()
        if is_final:
            return
        if not has_bounds:
            solver.obstacle = None
    # Only a feature is solved on compact draws, so any other request stops the build at this limit.
    budget = UNLIMITED_EDGES if feature else EdgeBudget(MAX_EXPANDED_EDGES)
    try:
        yield from iterate_graph_results(
            query, partial(solve, has_bounds=has_bounds), deadline, solver, budget, use
        )
    except EdgeBudgetExceeded:
        solver.obstacle = solver.obstacle or _TOO_MANY_EDGES


def describe_graph_obstacle(query: CompiledQuery, error: TooLarge) -> ResultNote:
    hint = error.hint and f" {error.hint}."
    span = query.program.spans[error.site]
    return ResultNote(f"Sharing stopped at `{quote_source(span)}`: {error.reason}.{hint}", span)


def iterate_graph_distributions(
    request: DistributionRequest,
    solve_on_tree: TreeFunction,
    deadline: Deadline,
    graph: Graph,
    *,
    has_bounds: bool = False,
) -> Iterator[Distribution]:
    """Each result improves on the previous one. Raises `NotFactored`."""
    strategy = request.strategy
    name = select_graph_strategy(graph, strategy, deadline)
    if name is None:
        return
    has_trap = strategy is not None and is_trapped(graph, deadline)
    # Only the tree can locate a trap.
    if has_trap and (result := _solve_small_tree(graph, solve_on_tree, deadline)):
        yield result
        return
    solve = partial(_solve_exactly, request, solve_on_tree, graph, name)
    feature = request.feature.program if request.feature and graph.arithmetic is RATIONALS else None
    if (
        has_bounds
        or feature is None
        or name not in _COMPACT_STRATEGIES
        or not graph.finite
        or not graph.root.summary.exits
    ):
        yield solve(deadline)
        return
    is_huge = graph.builder.calls.edge_count > MAX_EXPANDED_EDGES
    exact = Task(partial(solve, deadline))
    try:
        if not is_huge:
            seconds = max(_MIN_SECONDS_BEFORE_BOUNDS, graph.builder.runs * _SECONDS_PER_RUN)
            _advance_task(exact, deadline.at_most(deadline.remaining / 2), seconds)
        if not exact.is_finished and (
            bounds := compute_feature_bounds(
                request, feature, graph.get_compact_graph(IntervalArithmetic), name, deadline
            )
        ):
            yield bounds
            if is_huge and bounds.unexplored <= MAX_SOLVED_UNEXPLORED:
                return
        _advance_task(exact, deadline, inf)
    finally:
        exact.cancel()
    if exact.result is None:
        raise OutOfTime
    yield exact.result


def _advance_task(task: Task[Distribution], deadline: Deadline, cpu_seconds: float) -> None:
    """A limit on CPU time, unlike `deadline`, gives the same decision on a busy machine."""
    with suppress(OutOfTime):
        while cpu_seconds > 0 and not task.is_finished:
            deadline.check()
            start = process_time()
            task.advance(min(cpu_seconds, deadline.remaining))
            cpu_seconds -= process_time() - start


def _solve_exactly(
    request: DistributionRequest, solve_on_tree: TreeFunction, graph: Graph, name: str, deadline: Deadline
) -> Distribution:
    solved, result = graph, None
    is_compact = (
        graph.finite and name in _COMPACT_STRATEGIES and graph.builder.calls.edge_count >= _MIN_COMPACT_EDGES
    )
    if is_compact and graph.arithmetic is RATIONALS and request.feature and request.feature.program:
        with suppress(NotFactored):
            compact = graph.get_compact_graph(VectorArithmetic if request.strategy else MassVectorArithmetic)
            solved, result = compact, compute_outcomes(request, compact, name, deadline)
    result = result or compute_outcomes(request, graph, name, deadline)
    if request.strategy is None:
        return add_non_success_mass(request.query, solved, result, deadline)
    if is_trapped(graph, deadline) or not graph.finite:
        return condition_on_success(add_non_success_mass(request.query, solved, result, deadline), None)
    steps = solved.compute_steps(name, deadline)
    success = solved.solve_probabilities(name, deadline).symbols[0].mass
    tree_result = _solve_small_tree(graph, solve_on_tree, deadline) if steps is None else None
    return tree_result or replace(normalize_masses(result, success), absorbing=True, steps=steps)


def _solve_small_tree(graph: Graph, solve_on_tree: TreeFunction, deadline: Deadline) -> Distribution | None:
    grammar = graph.get_grammar(Restart.name, deadline)
    if not graph.finite or not graph.has_values:
        return None
    # Either count may be far from the number of leaves, so the tree has its own time limit.
    if min(grammar.derivations if grammar else inf, 10 * graph.builder.runs) <= _MAX_SMALL_TREE_LEAVES:
        with suppress(OutOfTime):
            return solve_on_tree(deadline.at_most(_SMALL_TREE_SECONDS))
    return None
