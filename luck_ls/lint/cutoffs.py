"""Warnings that the depth or the integer range excludes values. Each has a verified witness."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from luck_ls.explain.obstacles import find_exclusions, satisfies_predicate
from luck_ls.explain.value_measures import (
    collect_integers,
    compute_required_depth,
    increase_depth,
)
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.outcomes import compute_size
from luck_ls.ir import terms
from luck_ls.ir.printer import show_integer
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Value, split_valuation
from luck_ls.lint.context import LintContext, abbreviate_value
from luck_ls.lint.sampling_profiler import SamplingProfiler
from luck_ls.runtime.evaluator import get_unknown_depth
from luck_ls.runtime.outcomes import Reason
from luck_ls.sampling.guided import TraceSearch

# Any list has a longer one and any integer a larger one, so a limit is reported only if many runs reach it.
_MIN_FRACTION = 0.1
_MIN_SAMPLE_COUNT = 10
_EXTRA_DEPTHS = (1, 4, 16, 64, 256, 1024)
_MAX_WITNESSES = 3
_PROFILER_SECONDS = 0.5


def check_depth(context: LintContext) -> None:
    query = context.query
    if any(part.reason is Reason.DEPTH for part in context.pi.blame) or not context.profiler.values:
        relaxations = (
            (increase_depth(query, extra), f"a depth greater by {extra}") for extra in _EXTRA_DEPTHS
        )
        _report_cutoff(context, "depth-cutoff", "depth", relaxations, partial(_exceeds_depth, query))


def check_range(context: LintContext) -> None:
    profiler = context.profiler
    mostly_fails = len(profiler.values) <= profiler.attempt_count * _MIN_FRACTION
    if profiler.unbounded_draws and (
        mostly_fails or profiler.restricted_count >= profiler.attempt_count * _MIN_FRACTION
    ):
        low, high = context.query.settings.int_range
        _report_cutoff(
            context,
            "range-cutoff",
            "integer-range",
            _widen_range(context.query),
            lambda value: any(not low <= number <= high for number in collect_integers(value)),
        )


def _exceeds_depth(query: CompiledQuery, value: Value) -> bool:
    unknowns = query.program.unknowns
    parts = zip(unknowns, split_valuation(value, len(unknowns)), strict=True)
    return any(
        compute_required_depth(part) > get_unknown_depth(unknown, query.settings) for unknown, part in parts
    )


def _widen_range(query: CompiledQuery) -> Iterator[tuple[CompiledQuery, str]]:
    """The candidate ranges are derived from the program's integer literals."""
    bodies = (function.body for function in query.program.functions.values())
    literals = [abs(term.value) for body in bodies for term in walk_terms(body) if type(term) is terms.Number]
    range_limit = max(1, *map(abs, query.settings.int_range))
    max_literal = max(range_limit, *literals, 0)
    for end in sorted({2 * range_limit, 2 * max_literal, 20 * max_literal}):
        settings = query.settings._replace(int_range=(-end, end))
        yield replace(query, settings=settings), f"the range {show_integer(-end)}..{show_integer(end)}"


def _report_cutoff(
    context: LintContext,
    code: str,
    kind: str,
    relaxations: Iterable[tuple[CompiledQuery, str]],
    is_beyond: Callable[[Value], bool],
) -> None:
    query, deadline = context.query, context.create_fix_deadline()
    for relaxed, description in relaxations:
        values = SamplingProfiler(relaxed, deadline.at_most(_PROFILER_SECONDS)).values
        beyond = sorted(filter(is_beyond, values), key=_measure_complexity)
        if (
            beyond
            and context.profiler.values
            and len(beyond) < max(len(values) * _MIN_FRACTION, _MIN_SAMPLE_COUNT)
        ):
            return
        for witness in beyond[:_MAX_WITNESSES]:
            search = TraceSearch(query.program, query.settings, witness)
            if (
                any(search.find_traces(deadline))
                or search.unexplored
                or not satisfies_predicate(query, witness, deadline)
            ):
                continue
            for obstacle in find_exclusions(query, witness, deadline):
                if obstacle.kind == kind:
                    context.add_warning(
                        code,
                        f"The {kind.replace('-', ' ')} cuts off values that satisfy the predicate, such as "
                        f"{abbreviate_value(context, witness)}. With {description}, "
                        f"{len(beyond)} of {len(values)} samples "
                        "are such values.",
                        obstacle.hint,
                        [(obstacle.span, obstacle.message)],
                    )
                    return


def _measure_complexity(value: Value) -> tuple[int, int]:
    return compute_size(value), sum(map(abs, collect_integers(value)))
