"""Errors for a query that yields no sample."""

from collections import Counter
from dataclasses import replace

from gmpy2 import mpq

from luck_ls.backtracking.traps import ChainTrap
from luck_ls.inference.blame import quote_source
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.default_limits import double_limits, find_sufficient_doublings, get_default_limits
from luck_ls.inference.limit_probe import MAX_RAISED_DEPTH
from luck_ls.inference.outcomes import build_blame
from luck_ls.inference.requested_settings import LIMIT_NAMES, format_limit_value
from luck_ls.inference.strategy_results import make_trap_report
from luck_ls.runtime.evaluator import get_unknown_depth
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.sorts import Sorts
from luck_ls.runtime.stack_inspection import ENDLESS_HINT, find_runaway_site
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import OutOfTime
from luck_ls.util.text import join_with_conjunction, quote_code

_MAX_RELATED = 5
_CAUSES = {
    Reason.FALSE: ("the result is not the wanted one", "Check this condition and the draws before it."),
    Reason.EMPTY_DOMAIN: ("no integer meets all its constraints", "Check the bounds on this integer."),
    Reason.DEPTH: (
        "the value would be deeper than allowed",
        "No greater depth was found to help. Check that this recursion has a base case that it reaches.",
    ),
    Reason.INTEGER_RANGE: (
        "no integer in the integer range meets the constraints",
        "Bound the integer on both sides before it is drawn.",
    ),
    Reason.NO_WEIGHT: ("no option has a positive weight", "Give some option a weight above 0."),
}


def make_unsatisfiable_error(query: CompiledQuery, failures: Counter[Failure]) -> LuckError:
    return _make_failure_error(
        query, "no-success", f"No run of {quote_code(query.text)} can succeed", failures
    )


def make_timeout_error(
    query: CompiledQuery, seconds: float, failures: Counter[Failure], stop: OutOfTime
) -> LuckError:
    summary = f"{quote_code(query.text)} gave no value in {round(seconds, 1) or seconds:g} s"
    if failures:
        return _make_failure_error(query, "time-limit", summary, failures)
    span = query.program.spans[find_runaway_site(query.program, stop)]
    return LuckError(
        Diagnostic("time-limit", span, f"{summary}: its run was still going here.", ENDLESS_HINT)
    )


def make_trap_error(query: CompiledQuery, strategy: str, trap: ChainTrap) -> LuckError:
    report = make_trap_report(trap, query.program.spans)
    related = [
        (span, f"The path to the trap takes {label} here.") for span, label in report.path[-_MAX_RELATED:]
    ]
    related += [
        (span, f"Runs fail here: {_CAUSES[reason][0]}.") for span, reason in report.failures[:_MAX_RELATED]
    ]
    hint = report.message + ("" if report.endless else " Try a strategy that restarts, such as `local`.")
    message = f"Under `{strategy}`, a run of {quote_code(query.text)} is trapped here."
    return LuckError(Diagnostic("trapped", report.spans[0], message, hint, related=tuple(related)))


def find_limit_cause(query: CompiledQuery) -> tuple[Span | None, str, str] | None:
    """The span, cause and hint, if a depth or range is why `query` has no value."""
    program, sorts = query.program, Sorts(query.program.datatypes)
    for unknown in program.unknowns:
        if (
            (sort := sorts.of(unknown.type))
            and not sort.ignores_depth
            and not sort.completable(MAX_RAISED_DEPTH)
        ):
            cause = f"the type of `{unknown.name}` has no finite value"
            return program.spans[unknown.site], cause, "Give the type a constructor that is not recursive."
    limits = get_default_limits(replace(query, has_explicit_range=False, has_explicit_depth=False))
    limits -= get_default_limits(query)
    if limits and (doublings := find_sufficient_doublings(query, limits)):
        sufficient = double_limits(query, doublings).settings
        names = [f"the {LIMIT_NAMES[each]} {format_limit_value(query.settings, each)}" for each in doublings]
        values = " and ".join(
            f"the {LIMIT_NAMES[each]} {format_limit_value(sufficient, each)}" for each in doublings
        )
        hint = f"It has values with {values}. A setting that you leave out is raised automatically."
        return None, f"all its values lie beyond {join_with_conjunction(names)} that you set", hint
    for index, unknown in enumerate(program.unknowns):
        if unknown.depth is not None:
            unknowns = (
                *program.unknowns[:index],
                unknown._replace(depth=None),
                *program.unknowns[index + 1 :],
            )
            relaxed = replace(
                query,
                program=replace(program, unknowns=unknowns),
                settings=query.settings._replace(depth=unknown.depth),
            )
            if doublings := find_sufficient_doublings(relaxed, ["depth"]):
                depth = get_unknown_depth(unknowns[index], double_limits(relaxed, doublings).settings)
                cause = f"all its values lie beyond the depth `{{{unknown.name} :: {unknown.depth}}}`"
                return None, cause, f"It has values with `{{{unknown.name} :: {depth}}}`."
    return None


def _make_failure_error(
    query: CompiledQuery, code: str, summary: str, failures: Counter[Failure]
) -> LuckError:
    blame = build_blame(query, {failure: mpq(count) for failure, count in failures.items()})
    if limit_cause := find_limit_cause(query):
        span, cause, hint = limit_cause
        at_limit = [part.span for part in blame if part.reason in (Reason.DEPTH, Reason.INTEGER_RANGE)]
        span = span or (at_limit[0] if at_limit else query.program.spans[query.program.entry.body.site])
        return LuckError(Diagnostic(code, span, f"{summary}: {cause}.", hint))
    worst, *others = blame
    cause, hint = _CAUSES[worst.reason]
    if worst.reason is Reason.EMPTY_DOMAIN and query.program.has_characters:
        hint += " A character that is not bounded on both sides is drawn from `' '..'~'`."
    related = [(caller, f"It is called as `{quote_source(caller)}`.") for caller in worst.callers]
    related += [
        (part.span, f"{int(part.p):,} failed here: {_CAUSES[part.reason][0]}.")
        for part in others[:_MAX_RELATED]
    ]
    total = failures.total()
    share = f"{int(worst.p):,} of the {total:,} runs tried failed" if others else "every run tried failed"
    return LuckError(
        Diagnostic(code, worst.span, f"{summary}; {share} here: {cause}.", hint, related=tuple(related))
    )
