"""Each strategy's distance from π, and its cost."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from math import inf

from luck_ls.backtracking.builtin import Hopeless
from luck_ls.backtracking.distances import Distances
from luck_ls.backtracking.exact_solver import StrategySolver
from luck_ls.backtracking.limits import DEFAULT_CHAIN_LIMITS, ChainLimits
from luck_ls.backtracking.loader import BUILTIN_NAMES, load_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.distribution import iterate_improvements
from luck_ls.inference.requests import DEFAULT_OPTIONS, SolverOptions
from luck_ls.inference.scheduler import Scheduler
from luck_ls.inference.solver_errors import make_inexact_error
from luck_ls.inference.strategy_results import Comparison, StrategyRow
from luck_ls.inference.strategy_rows import CostModel, RowQuestion, SharedTree
from luck_ls.util.deadline import Deadline

_MAX_CONSECUTIVE_BOUND = 8
"""The search for B tries every bound up to this one, and then doubles."""
_MAX_BOUND_SAMPLES = 2_000


def iterate_comparisons(
    query: CompiledQuery,
    strategies: Sequence[Strategy],
    distance: str,
    step_cost: float,
    deadline: Deadline,
    *,
    with_builtins: bool = False,
    options: SolverOptions = DEFAULT_OPTIONS,
    limits: ChainLimits = DEFAULT_CHAIN_LIMITS,
    is_progressive: bool = True,
) -> Generator[Comparison]:
    """With no strategies, or `with_builtins`, this compares the built-in ones and searches for the best B.

    The last comparison is final.
    """
    if distance not in Distances._fields:
        raise ValueError(f"the distance must be {' or '.join(Distances._fields)}, not {distance!r}")
    if not 0 <= step_cost < inf:
        raise ValueError(f"the cost of a step must be a finite number, 0 or more, not {step_cost}")
    model = CostModel(distance, step_cost)
    searches_bound = with_builtins or not strategies
    if searches_bound:
        user_strategies = [strategy for strategy in strategies if strategy.name not in BUILTIN_NAMES]
        strategies = [*map(load_strategy, BUILTIN_NAMES), *user_strategies]

    tree = SharedTree(query, limits, deadline)
    questions = [RowQuestion(tree, each, model, options, limits.max_merged_states) for each in strategies]
    bound_options = replace(options, samples=min(options.samples, _MAX_BOUND_SAMPLES))
    bound_questions: dict[int, RowQuestion] = {}
    scheduler = Scheduler(questions, deadline)

    def add_bound_questions() -> None:
        if searches_bound and tree.solver and not bound_questions:
            for bound in _list_candidate_bounds(tree.solver):
                question = RowQuestion(tree, Hopeless(bound), model, bound_options, limits.max_search_states)
                bound_questions[bound] = question
                scheduler.questions.append(question)

    with closing(tree):
        for is_final in iterate_improvements(query, scheduler, is_progressive, add_bound_questions):
            rows = [question.get_result() for question in questions]
            notes = []
            if is_final and options.method == "exact":
                for question, row in zip(questions, rows, strict=True):
                    if row.absorbing is not False and row.steps is None:
                        raise make_inexact_error(query, question.obstacles)
            if searches_bound and tree.solver is None:
                obstacle = "the method is `estimate`" if options.method == "estimate" else tree.obstacle
                notes.append(f"There was no search for the best B, because {obstacle}.")
            bound_rows = {bound: question.get_result() for bound, question in bound_questions.items()}
            yield replace(_create_comparison(query, model, rows, bound_rows, notes), is_final=is_final)


def _create_comparison(
    query: CompiledQuery,
    model: CostModel,
    rows: Sequence[StrategyRow],
    rows_by_bound: Mapping[int, StrategyRow],
    notes: Sequence[str],
) -> Comparison:
    bounds, bound_rows = list(rows_by_bound), list(rows_by_bound.values())
    best = find_cheapest_row(bound_rows)
    if best is not None:
        rows = [*(row for row in rows if row.strategy != best.strategy), best]
        notes = [*notes, *_create_search_notes(bounds, best, bound_rows)]
    cheapest = find_cheapest_row(rows)
    return Comparison(
        query.text,
        query.unknowns,
        model.distance,
        model.step_cost,
        rows,
        None if cheapest is None else cheapest.strategy,
        None if best is None else bounds[bound_rows.index(best)],
        bound_rows,
        [*_create_cost_notes(cheapest, rows), *notes],
    )


def _list_candidate_bounds(solver: StrategySolver) -> list[int]:
    """Up to the first bound that never restarts, which is equivalent to all greater ones."""
    if not solver.is_absorbing_under_restart:
        return []
    bounds = [0]
    while (bound := bounds[-1]) < solver.max_failure_count:
        bounds.append(
            min(solver.max_failure_count, bound + 1 if bound < _MAX_CONSECUTIVE_BOUND else 2 * bound)
        )
    return bounds


def find_cheapest_row(rows: Sequence[StrategyRow]) -> StrategyRow | None:
    """An estimate is preferred to an exact row only if its whole interval is below that row's cost."""
    costs = sorted((row.cost, index) for index, row in enumerate(rows) if row.cost is not None)
    if not costs:
        return None
    lowest = rows[costs[0][1]]
    upper_end = lowest.cost_interval[1] if lowest.cost_interval else costs[0][0]
    overlapping = (rows[index] for cost, index in costs if cost <= upper_end)
    return next((row for row in overlapping if row.method == "exact"), lowest)


def _create_cost_notes(cheapest: StrategyRow | None, rows: Sequence[StrategyRow]) -> Iterator[str]:
    if names := [row.strategy for row in rows if row.cost is None and row.absorbing is not False]:
        yield f"No cost is known for {', '.join(names)}."
    if cheapest is not None:
        yield from _create_overlap_notes(cheapest, rows)


def _create_search_notes(
    candidates: Sequence[int], best: StrategyRow, rows: Sequence[StrategyRow]
) -> Iterator[str]:
    costed = [bound for bound, row in zip(candidates, rows, strict=True) if row.cost is not None]
    if len(costed) <= candidates[-1]:
        yield f"The best B is among those tried: {', '.join(map(str, costed))}."
    yield from _create_overlap_notes(best, rows)


def _create_overlap_notes(cheapest: StrategyRow, rows: Sequence[StrategyRow]) -> Iterator[str]:
    """Names the other rows that the intervals allow to be cheaper."""
    upper_end = cheapest.cost_interval[1] if cheapest.cost_interval else cheapest.cost
    assert upper_end is not None
    names = [
        row.strategy
        for row in rows
        if row is not cheapest
        and row.cost is not None
        and (row.cost_interval[0] if row.cost_interval else row.cost) < upper_end
    ]
    if names:
        yield f"The estimates cannot tell the cost of {cheapest.strategy} from that of {', '.join(names)}."
