"""An explanation as text, in one line, and as JSON."""

from collections.abc import Iterator, Sequence

from gmpy2 import mpq

from luck_ls.explain.explanation import Explanation
from luck_ls.inference.blame import quote_source
from luck_ls.inference.probability import Probability
from luck_ls.inference.results import Trace
from luck_ls.render.json import Json, serialize_location, serialize_trace
from luck_ls.render.layout import (
    PLAIN,
    Layout,
    TableColumn,
    format_heading,
    join_paragraphs,
)
from luck_ls.render.locations import format_location
from luck_ls.syntax.source import Span
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_lower_bound,
    format_percent,
    format_percent_range,
)
from luck_ls.util.text import escape_control_characters, shorten_text

_COLUMNS = (TableColumn("q", right=True), TableColumn("takes"), TableColumn("at"))
_MAX_TITLE_VALUE_LENGTH = 200
_MAX_SUMMARY_VALUE_LENGTH = 60
_MAX_STEPS = 60
_MAX_CALLS = 12


def format_explanation(result: Explanation, layout: Layout = PLAIN) -> str:
    title = format_heading(result.query, shorten_text(result.value, _MAX_TITLE_VALUE_LENGTH), layout)
    blocks = [[title], [*_format_probabilities(result), *_format_verdict(result)]]
    for obstacle in result.obstacles:
        hint = [f"  {layout.apply_style('hint', 'information')}: {obstacle.hint}"] if obstacle.hint else []
        blocks.append(
            [
                f"{format_location(obstacle.span)}: {obstacle.message}",
                *hint,
                *_format_call_stack(obstacle.call_stack),
            ]
        )
    blocks += [list(_format_trace(number, trace, layout)) for number, trace in enumerate(result.traces, 1)]
    if result.omitted:
        blocks.append([f"Traces that are not listed: {_format_exact(result.omitted)}"])
    return join_paragraphs(*blocks)


def summarize_explanation(result: Explanation) -> str:
    obstacles = [
        f"{format_location(obstacle.span)}: {obstacle.message} {obstacle.hint}"
        for obstacle in result.obstacles
    ]
    value = escape_control_characters(shorten_text(result.value, _MAX_SUMMARY_VALUE_LENGTH))
    return " ".join(
        [f"{value}: {'; '.join(_format_probabilities(result))}.", *_format_verdict(result), *obstacles]
    ).rstrip()


def serialize_explanation(result: Explanation) -> Json:
    fields: Json = {
        "query": result.query,
        "unknowns": list(result.unknowns),
        "value": result.value,
        "method": result.method,
        "p": str(result.p),
        "unexplored": str(result.unexplored),
        "satisfies": result.satisfies,
        "traces": [
            {**serialize_trace(trace), "places": [serialize_location(step.span) for step in trace.choices]}
            for trace in result.traces
        ],
        "omitted": str(result.omitted),
        "obstacles": [
            {
                **serialize_location(span),
                "kind": kind,
                "message": message,
                "hint": hint,
                "caller": caller and serialize_location(caller),
                "callStack": [serialize_location(call) for call in call_stack],
            }
            for kind, span, message, hint, caller, call_stack in result.obstacles
        ],
    }
    if rho := result.rho:
        fields["strategy"] = result.strategy
        fields["rho"] = _serialize_probability(rho)
    if result.estimate:
        fields["estimate"] = _serialize_probability(result.estimate)
    return fields


def _serialize_probability(result: Probability) -> Json:
    fields: Json = {"method": result.method, "p": str(result.p), "unexplored": str(result.unexplored)}
    return fields | (
        {"samples": result.samples, "interval": list(result.interval)} if result.interval else {}
    )


def _format_call_stack(calls: Sequence[Span]) -> Iterator[str]:
    for call in calls[:_MAX_CALLS]:
        yield f"  called from {format_location(call)}: {quote_source(call)}"
    if len(calls) > _MAX_CALLS:
        yield f"  … {format_counted_noun(len(calls) - _MAX_CALLS, 'more call')}"


def _format_probabilities(result: Explanation) -> Iterator[str]:
    yield f"π: {_format_bounds(result.p, result.unexplored)}"
    if result.estimate:
        yield f"π: {_format_probability(result.estimate)}"
    if result.rho:
        yield f"ρ under {result.strategy}: {_format_probability(result.rho)}"


def _format_probability(result: Probability) -> str:
    if result.interval is None:
        return _format_bounds(result.p, result.unexplored)
    samples = format_counted_noun(result.samples or 0, "sample")
    return (
        f"{format_estimated_percent(result.p)} "
        f"({format_percent_range(result.interval)}), estimated from {samples}"
    )


def _format_bounds(p: mpq, unexplored: mpq) -> str:
    return (
        f"{format_lower_bound(p)}, with {format_fraction(unexplored)} unexplored"
        if unexplored
        else f"{_format_exact(p)}, exact"
    )


def _format_exact(p: mpq) -> str:
    return f"{format_fraction(p)} ({format_percent(p)})" if 0 < p < 1 else str(p)


def _format_verdict(result: Explanation) -> Iterator[str]:
    if result.satisfies is False:
        yield "The predicate rejects this value."
    elif result.satisfies is None:
        yield "The predicate gave no answer for this value in time."
    elif not result.p:
        ending = "no run that gives it was found in time" if result.unexplored else "no run gives it"
        yield f"The predicate accepts this value, but {ending}."


def _format_trace(number: int, trace: Trace, layout: Layout) -> Iterator[str]:
    yield f"Trace {number}: {_format_exact(trace.p)}, {format_counted_noun(len(trace.choices), 'choice')}"
    steps = trace.choices[:_MAX_STEPS]
    rows = [
        (format_fraction(step.q), step.label, f"{format_location(step.span)}: {quote_source(step.span)}")
        for step in steps
    ]
    if rows:
        yield from (f"  {line}" for line in layout.format_table(_COLUMNS, rows))
    if len(trace.choices) > len(steps):
        yield (
            f"  … {format_counted_noun(len(trace.choices) - len(steps), 'more choice')}; "
            f"the JSON form has them all"
        )
