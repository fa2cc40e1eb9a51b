"""Results as HTML for a notebook. Styles are inline and take the page's colours, so any theme will do."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from string.templatelib import Interpolation, Template

from gmpy2 import mpq

from luck_ls.inference.results import Distribution, Outcome
from luck_ls.inference.strategy_results import Comparison
from luck_ls.render import comparison_text, distribution_text
from luck_ls.render.bins import bin_outcomes, format_unique_values, get_size_distribution
from luck_ls.render.locations import format_note
from luck_ls.util.numbers import (
    format_bounds,
    format_estimated_percent,
    format_fraction,
    format_percent,
    format_percent_range,
)
from luck_ls.util.text import escape_control_characters, shorten_text

_MAX_ROWS = 200
_MAX_VALUE_LENGTH = 300
_BAR_PIXELS = 130
_MAX_BAR_SHARE = 2
_CELL = "padding:2px 10px;white-space:nowrap;font-variant-numeric:tabular-nums;text-align:"
_VALUE_COLOUR, _REST_COLOUR = "#3b82c4", "#999"


def format_preformatted_html(text: str) -> str:
    return f'<pre style="white-space:pre;overflow-x:auto">{escape(text)}</pre>'


def format_distribution_html(distribution: Distribution) -> str:
    summary = distribution_text.summarize_distribution(distribution)
    title = f"{distribution_text.format_query_title(distribution)}: {summary}"
    notes = list(map(format_note, distribution.notes))
    if distribution.absorbing is False:
        return _format_figure(title, "", notes)
    distribution = bin_outcomes(distribution)
    table = _format_outcome_table(distribution)
    if sizes := get_size_distribution(distribution):
        table += _format_outcome_table(sizes)
    unique_values = islice(format_unique_values(distribution), _MAX_ROWS)
    statistics = distribution_text.format_statistics(distribution)
    return _format_figure(title, table, [*unique_values, *statistics, *notes])


def _format_outcome_table(distribution: Distribution) -> str:
    groups = distribution_text.sort_for_display(distribution.groups)
    all_outcomes = (Outcome(value, group.p, group.interval) for group in groups for value in group.values)
    outcomes = list(islice(all_outcomes, _MAX_ROWS))
    non_success = {
        "∅": distribution.fail,
        "endless runs": distribution.diverge,
        "unexplored": distribution.unexplored,
    }
    others = 1 - sum(non_success.values()) - sum(outcome.p for outcome in outcomes)
    rest = [Outcome(label, p) for label, p in {"other values": others, **non_success}.items() if p]
    scale = max(outcome.p for outcome in outcomes or rest)
    rows = [
        [
            _format_code(each.value),
            *_format_probability(distribution, each),
            _format_bar(each.p / scale, _VALUE_COLOUR),
        ]
        for each in outcomes
    ]
    rows += [
        [
            _render_html(t"<i>{each.value}</i>"),
            *_format_probability(distribution, each),
            _format_bar(each.p / scale, _REST_COLOUR),
        ]
        for each in rest
    ]
    symbol = "π" if distribution.strategy is None else "ρ"
    return _format_table([distribution_text.format_outcome_title(distribution), symbol, "", ""], "lrrl", rows)


def format_comparison_html(comparison: Comparison) -> str:
    costs = [row.cost if row.cost is not None and row.cost < float("inf") else 0 for row in comparison.rows]
    scale = max(costs, default=0) or 1
    rows = [
        [
            *map(_escape_text, comparison_text.format_cells(row)),
            _format_bar(cost / scale, _VALUE_COLOUR if row.strategy == comparison.cheapest else _REST_COLOUR),
        ]
        for row, cost in zip(comparison.rows, costs, strict=True)
    ]
    table = _format_table([column.title for column in comparison_text.COLUMNS], "lllrrrrl", rows)
    remarks = [
        f"{row.strategy}: {remark}"
        for row in comparison.rows
        if (remark := row.trap.message if row.trap else row.note)
    ]
    title = f"{comparison.query}: {comparison_text.format_cost_formula(comparison)}"
    return _format_figure(
        title, table, [comparison_text.summarize_comparison(comparison), *remarks, *comparison.notes]
    )


def _format_probability(distribution: Distribution, outcome: Outcome) -> Iterator[str]:
    if distribution.method == "estimate":
        cells = (
            format_estimated_percent(outcome.p),
            format_percent_range(outcome.interval) if outcome.interval else "",
        )
    elif distribution.method == "bounds" and outcome.value != "unexplored":
        cells = format_bounds(outcome.p, distribution.unexplored), format_percent(outcome.p)
    else:
        cells = format_fraction(outcome.p), format_percent(outcome.p)
    return map(_escape_text, cells)


def _render_html(template: Template) -> str:
    """Literal parts are HTML. `{x}` is escaped, and `{x:html}` is inserted unchanged."""
    parts = []
    for part in template:
        if isinstance(part, Interpolation):
            parts.append(part.value if part.format_spec == "html" else _escape_text(part.value))
        else:
            parts.append(part)
    return "".join(parts)


def _escape_text(text: str) -> str:
    # Jupyter would read what is between two dollar signs as mathematics.
    return escape(escape_control_characters(text)).replace("$", "<span>$</span>")


def _format_code(value: str) -> str:
    return _render_html(t'<code style="white-space:pre-wrap">{shorten_text(value, _MAX_VALUE_LENGTH)}</code>')


def _format_bar(share: mpq | float, colour: str) -> str:
    """A bar above `_MAX_BAR_SHARE` is truncated, and fades out."""
    fill = colour if share <= _MAX_BAR_SHARE else f"linear-gradient(to right,{colour} 70%,transparent)"
    width = max(_BAR_PIXELS * float(min(share, _MAX_BAR_SHARE)), 1 if share else 0)
    return f'<div style="height:0.9em;width:{width:.1f}px;background:{fill}"></div>'


def _format_table(titles: Sequence[str], alignments: str, rows: Iterable[Sequence[str]]) -> str:
    """The rows are HTML already."""

    def format_row(tag: str, cells: Iterable[str]) -> str:
        sides = ["left" if side == "l" else "right" for side in alignments]
        drawn = [
            f'<{tag} style="{_CELL}{side}">{cell}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        ]
        return f"<tr>{''.join(drawn)}</tr>"

    body = "".join(format_row("td", row) for row in rows)
    return f"<table><thead>{format_row('th', map(_escape_text, titles))}</thead><tbody>{body}</tbody></table>"


def _format_figure(title: str, table: str, notes: Iterable[str]) -> str:
    below = "".join(_render_html(t"<div>{note}</div>") for note in notes)
    return _render_html(t"<div><p><b>{title}</b></p>{table:html}{below:html}</div>")
