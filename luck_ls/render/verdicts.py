"""The verdict on a property, as text and as JSON."""

from collections.abc import Iterable, Iterator

from luck_ls.inference.requested_settings import LIMIT_NAMES, Limit, format_limit_value
from luck_ls.ir.printer import show_integer
from luck_ls.render.json import LIMIT_JSON_NAMES, Json, serialize_diagnostic, serialize_settings
from luck_ls.render.layout import PLAIN, Layout, format_heading, join_paragraphs
from luck_ls.render.locations import format_location
from luck_ls.runtime.settings import Settings
from luck_ls.testing.verdicts import Verdict
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_integer,
    format_lower_bound,
    format_percent,
    format_percent_range,
    format_real,
)
from luck_ls.util.text import escape_control_characters, join_with_conjunction, shorten_text

_MAX_SUMMARY_LENGTH = 300


def serialize_verdict(verdict: Verdict) -> Json:
    needed = verdict.tests_needed
    fields: Json = {
        "query": verdict.query,
        "unknowns": list(verdict.unknowns),
        "property": verdict.expression,
        "strategy": verdict.strategy,
        "seed": verdict.seed,
        "status": verdict.status,
        "holds": verdict.holds,
        "counterexample": verdict.counterexample,
        "error": verdict.error and serialize_diagnostic(verdict.error),
        "method": verdict.method,
        "p": str(verdict.p),
        "unexplored": str(verdict.unexplored),
        "testsNeeded": None if needed is None else show_integer(needed),
        "notes": list(verdict.notes),
        "samples": verdict.samples,
        "requestedSamples": verdict.requested_tests,
        **serialize_settings(verdict.settings),
        "explicitLimits": [LIMIT_JSON_NAMES[limit] for limit in verdict.explicit_limits],
        "cutoffs": [LIMIT_JSON_NAMES[limit] for limit in verdict.cutoffs],
        "counterexampleLimits": verdict.counterexample_settings
        and serialize_settings(verdict.counterexample_settings),
    }
    if verdict.interval:
        fields["interval"] = list(verdict.interval)
    return fields


def format_verdict(verdict: Verdict, layout: Layout = PLAIN) -> str:
    title = format_heading(f"{verdict.expression} in {verdict.query}", _format_outcome(verdict), layout)
    found = [] if verdict.counterexample is None else [f"Counterexample: {_format_binding(verdict)}"]
    return join_paragraphs(
        [title], [*found, *_format_error(verdict)], [*_format_figures(verdict), *verdict.notes]
    )


def summarize_verdict(verdict: Verdict) -> str:
    """In one line."""
    on = (
        ""
        if verdict.counterexample is None
        else f" on {shorten_text(_format_binding(verdict), _MAX_SUMMARY_LENGTH)}"
    )
    sentences = [
        f"{escape_control_characters(verdict.expression)}: {_format_outcome(verdict)}{on}",
        *_format_error(verdict),
        *_format_figures(verdict),
    ]
    return " ".join(sentence.removesuffix(".") + "." for sentence in sentences)


def _format_outcome(verdict: Verdict) -> str:
    if verdict.status == "fails":
        return "fails"
    limits = _describe_limits(verdict.explicit_limits, verdict.settings)
    limits += [f"the depth {depth} of {name}" for name, depth in verdict.parameter_depths]
    scope = f" within {join_with_conjunction(limits)}" if limits else ""
    return {
        "holds": f"holds for every value that the query can generate{scope}",
        "passed": f"no counterexample found{scope}",
        "inconclusive": f"inconclusive{scope}",
    }[verdict.status]


def _describe_limits(limits: Iterable[Limit], settings: Settings, qualifier: str = "") -> list[str]:
    return [f"the {qualifier}{LIMIT_NAMES[limit]} {format_limit_value(settings, limit)}" for limit in limits]


def _format_binding(verdict: Verdict) -> str:
    names = ", ".join(verdict.unknowns)
    if not names:
        return str(verdict.counterexample)
    return f"{names if len(verdict.unknowns) == 1 else f'({names})'} = {verdict.counterexample}"


def _format_error(verdict: Verdict) -> Iterator[str]:
    if error := verdict.error:
        yield escape_control_characters(
            f"The property stops at {format_location(error.span)}: {error.message}"
        )


def _format_figures(verdict: Verdict) -> Iterator[str]:
    p, needed = verdict.p, verdict.tests_needed
    chance = f"Chance that one test fails, under {escape_control_characters(verdict.strategy)}"
    defaults = join_with_conjunction(_describe_limits(verdict.cutoffs, verdict.settings, "default "))
    chance += f" and within {defaults}" if defaults else ""
    if verdict.interval is not None:
        basis = f"estimate from {format_counted_noun(verdict.samples, 'test')}, seed {verdict.seed}"
        figure = format_estimated_percent(p) if p else "none failed"
        yield f"{chance}: {figure}, {format_percent_range(verdict.interval)} with 95% confidence ({basis})"
    elif verdict.method == "bounds":
        yield (
            f"{chance}: {format_lower_bound(p)}, and at most about "
            f"{format_real(verdict.unexplored)} more (bounds)"
        )
    else:
        yield f"{chance}: {format_fraction(p)} ({f'{format_percent(p)}, ' if 0 < p < 1 else ''}exact)"
    if needed is not None:
        sign = {"exact": "", "bounds": "at most ", "estimate": "about "}[verdict.method]
        yield f"Tests needed to find it with 99% confidence: {sign}{format_integer(needed)}"
    yield from _explain_status(verdict)


def _explain_status(verdict: Verdict) -> Iterator[str]:
    if wider := verdict.counterexample_settings:
        limits = join_with_conjunction(_describe_limits(verdict.cutoffs, wider))
        yield f"The counterexample was found by a search beyond the default limits, with {limits}."
    elif verdict.status == "inconclusive":
        yield (
            f"Only {format_integer(verdict.samples)} of "
            f"{format_counted_noun(verdict.requested_tests, 'test')} ran within the "
            "time limit, and there is no proof. Raise the time limit, or request fewer tests."
        )
    elif verdict.status == "passed" and verdict.cutoffs:
        yield (
            "This is not a proof: a default limit may exclude values. A search beyond it found no "
            "counterexample. Set the limit explicitly for a verdict within it."
        )
    elif verdict.status == "passed":
        yield "This is not a proof. A smaller query, or a longer time limit, may give an exact answer."
    elif verdict.status == "fails" and verdict.counterexample is None:
        yield "Some value fails, but it is so rare that none was found in time."
    elif verdict.status == "fails" and not verdict.p:
        yield "The counterexample was found by a search: it is too rare for these tests."
