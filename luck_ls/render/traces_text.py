"""Traces as a table: a line for each one's outcome, and a line for its choices."""

from luck_ls.inference.results import Trace, Traces
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_heading, join_paragraphs
from luck_ls.render.locations import format_failure
from luck_ls.util.numbers import format_counted_noun, format_fraction, format_percent

_COLUMNS = (
    TableColumn("p", right=True),
    TableColumn(right=True),
    TableColumn("outcome, then each choice (m, n, q)"),
)


def format_traces(traces: Traces, layout: Layout = PLAIN) -> str:
    listed = format_counted_noun(len(traces.traces), "trace")
    description = (
        f"{listed}, likeliest first; a limit left out the rest" if traces.unexplored else f"{listed} in all"
    )
    rows = []
    for trace in traces.traces:
        rows.append((format_fraction(trace.p), format_percent(trace.p), _format_outcome(trace)))
        if trace.choices:
            steps = (
                f"{step.label} ({step.m}, {step.n}, {format_fraction(step.q)})" for step in trace.choices
            )
            rows.append(("", "", "  " + " → ".join(steps)))
    for p, label in ((traces.diverge, "(endless runs)"), (traces.unexplored, "(not listed)")):
        if p:
            rows.append((format_fraction(p), format_percent(p), label))
    return join_paragraphs(
        [format_heading(traces.query, description, layout)], layout.format_table(_COLUMNS, rows)
    )


def _format_outcome(trace: Trace) -> str:
    if trace.value is not None:
        return trace.value
    return "∅" if trace.failure is None else f"∅  {format_failure(*trace.failure)}"
