"""A distribution as a table. Values come last on their lines, so the figures align at any length.

  π                     tree
1/3  33.33%  ████████   Empty
1/6  16.67%  ████       ∅
1/6  16.67%               bst.luck:10:22: no integer fits: x < high
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.inference.results import ZERO, Distribution, InferenceMethod, OutcomeGroup
from luck_ls.render.bins import (
    bin_outcomes,
    bin_outcomes_together,
    format_quantiles,
    format_unique_values,
    get_size_distribution,
)
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_bar, format_heading, join_paragraphs
from luck_ls.render.locations import format_blame, format_note
from luck_ls.util.numbers import (
    format_bounds,
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_integer,
    format_lower_bound,
    format_percent,
    format_percent_range,
    format_quantity,
    format_real,
    is_short,
)
from luck_ls.util.statistics import compute_wilson_interval
from luck_ls.util.text import escape_control_characters

_BAR_LENGTH = 20
_MAX_BLAME_ROWS = 5
_MAX_HISTOGRAM_ROWS = 1000
_SMALL_INTEGER = re.compile(r"-?[0-9]{1,100}")


class _Figure(NamedTuple):
    p: mpq
    interval: tuple[float, float] | None = None
    certain: bool = False
    """Exact, whatever the method."""
    unattributed: mpq = ZERO
    """For a part of ∅ in bounds: the mass of ∅ that has no known location, and so may belong to it."""


class _Rows(NamedTuple):
    """Lines that share their figures: one for each distribution, or None where it is not known."""

    figures: Sequence[_Figure | None]
    labels: Sequence[str]
    bars: bool = True


def format_distribution(
    distribution: Distribution, pi: Distribution | None = None, layout: Layout = PLAIN
) -> str:
    """With `pi`, the distribution is ρ and they stand side by side. `pi` should list ρ's values."""
    if pi is None:
        distribution = bin_outcomes(distribution)
    else:
        distribution, pi = bin_outcomes_together(distribution, pi)
    distributions = [distribution] if pi is None else [pi, distribution]
    notes = list(map(format_note, dict.fromkeys(note for each in distributions for note in each.notes)))
    if distribution.absorbing is False:
        return join_paragraphs(
            [format_heading(format_query_title(distribution), _describe_missing_rho(distribution), layout)],
            notes,
        )
    title = format_heading(
        format_query_title(distribution), "; ".join(map(_describe_method, distributions)), layout
    )
    outcomes = list(_build_outcome_rows(distribution, pi))
    rows = [*outcomes, *_build_remainder_rows(distributions, outcomes)]
    table = list(_format_table(distributions, rows, _compute_bar_scale(outcomes, rows), layout))
    legend = [layout.apply_style(key, "aside") for key in _format_legend(distributions, rows)]
    return join_paragraphs(
        [title],
        [] if len(rows) == 1 and not outcomes and distribution.seen_once_count else table,
        [layout.fit_value(line, 0) for line in format_unique_values(distribution)],
        _format_sizes(distribution, layout),
        [*format_statistics(distribution), *notes, *legend],
    )


def _format_sizes(distribution: Distribution, layout: Layout) -> list[str]:
    sizes = get_size_distribution(distribution)
    if sizes is None:
        return []
    rows = list(_build_outcome_rows(sizes, None))
    return [*_format_table([sizes], rows, _compute_bar_scale(rows, rows), layout), *format_quantiles(sizes)]


def summarize_distribution(distribution: Distribution) -> str:
    """In one line."""
    if distribution.absorbing is False:
        return _describe_missing_rho(distribution)
    parts = [_describe_method(distribution)]
    if distribution.valuations is not None:
        parts.append(format_counted_noun(distribution.valuations, "value"))
    for name, p in (("∅", distribution.fail), ("endless", distribution.diverge)):
        if p:
            parts.append(f"{name} {_format_brief_probability(p, distribution.method)}")
    if distribution.unexplored:
        parts.append(f"unexplored {format_percent(distribution.unexplored)}")
    return "; ".join(parts)


def _format_brief_probability(p: mpq, method: InferenceMethod) -> str:
    if method == "bounds":
        return format_lower_bound(p)
    if method == "estimate":
        return format_estimated_percent(p)
    return f"{p} ({format_percent(p)})" if p < 1 and is_short(p) else format_percent(p)


def format_query_title(distribution: Distribution) -> str:
    query, feature = distribution.query, distribution.feature
    return query if feature is None else f"{feature} in {query}"


def _describe_missing_rho(distribution: Distribution) -> str:
    return f"no ρ under {distribution.strategy}, as backtracking may never end"


def _get_symbol(distribution: Distribution) -> str:
    return "π" if distribution.strategy is None else "ρ"


def _describe_method(distribution: Distribution) -> str:
    name = "π" if distribution.strategy is None else f"ρ under {distribution.strategy}"
    samples = (
        "" if distribution.samples is None else f" from {format_counted_noun(distribution.samples, 'sample')}"
    )
    return f"{name}, {distribution.method}{samples}"


def _build_outcome_rows(distribution: Distribution, pi: Distribution | None) -> Iterator[_Rows]:
    under_pi = None if pi is None else _make_figure_lookup(pi)
    for group in sort_for_display(distribution.groups):
        figure = _Figure(group.p, group.interval)
        if under_pi is None:
            yield _Rows([figure], group.values)
        else:
            yield from (
                _Rows([other, figure], [*values]) for other, values in groupby(group.values, under_pi)
            )


def sort_for_display(groups: Sequence[OutcomeGroup]) -> Sequence[OutcomeGroup]:
    """Integer outcomes are sorted by value, as in a histogram."""
    if sum(len(group.values) for group in groups) > _MAX_HISTOGRAM_ROWS:
        return groups
    single = [group._replace(values=[value]) for group in groups for value in group.values]
    if all(_SMALL_INTEGER.fullmatch(group.values[0]) for group in single):
        return sorted(single, key=lambda group: int(group.values[0]))
    return groups


def _make_figure_lookup(distribution: Distribution) -> Callable[[str], _Figure | None]:
    figures: dict[str, _Figure] = {}
    for group in distribution.groups:
        figures |= dict.fromkeys(group.values, _Figure(group.p, group.interval))
    unlisted = None if distribution.omitted else _Figure(ZERO)
    return lambda value: figures.get(value, unlisted)


def _build_remainder_rows(
    distributions: Sequence[Distribution], outcomes: Sequence[_Rows]
) -> Iterator[_Rows]:
    """Rows for omitted values, ∅, divergence and unexplored mass."""
    main = distributions[-1]
    if main.omitted:
        listed = sum(len(rows.labels) for rows in outcomes)
        label = (
            ("other values" if listed or not main.seen_once_count else "all values")
            if main.valuations is None
            else format_counted_noun(main.valuations - listed, "other value")
        )
        yield _Rows(
            [
                _compute_unlisted_mass(each, column_index, outcomes)
                for column_index, each in enumerate(distributions)
            ],
            [f"… {label}"],
        )
    if any(each.fail or each.strategy is None for each in distributions):
        yield _Rows([_Figure(each.fail, certain=each.strategy is not None) for each in distributions], ["∅"])
        yield from _build_blame_rows(distributions)
    if any(each.diverge for each in distributions):
        yield _Rows([_Figure(each.diverge) for each in distributions], ["(endless runs)"])
    if any(each.unexplored for each in distributions):
        yield _Rows([_Figure(each.unexplored, certain=True) for each in distributions], ["(unexplored)"])


def _compute_unlisted_mass(
    distribution: Distribution, column_index: int, outcomes: Sequence[_Rows]
) -> _Figure | None:
    rest = 1 - distribution.fail - distribution.diverge - distribution.unexplored
    for rows in outcomes:
        figure = rows.figures[column_index]
        if figure is None:
            return None
        rest -= figure.p * len(rows.labels)
    return _Figure(rest)


def _build_blame_rows(distributions: Sequence[Distribution]) -> Iterator[_Rows]:
    pi, blame = distributions[0], distributions[0].blame
    parts = [(part.p, format_blame(part)) for part in blame[:_MAX_BLAME_ROWS]]
    if others := blame[_MAX_BLAME_ROWS:]:
        parts.append(
            (sum(part.p for part in others), f"… {format_counted_noun(len(others), 'other location')}")
        )
    unattributed = pi.fail - sum(part.p for part in blame) if pi.method == "bounds" else ZERO
    for p, label in parts:
        yield _Rows(
            [_Figure(p, unattributed=unattributed), *[None] * (len(distributions) - 1)],
            [f"  {label}"],
            bars=False,
        )


def _compute_bar_scale(outcomes: Sequence[_Rows], rows: Sequence[_Rows]) -> mpq:
    """The probability of a full bar. A remainder above twice the top outcome overflows its bar."""
    max_p = max((figure.p for each in outcomes for figure in each.figures if figure), default=ZERO)
    if not max_p:
        return mpq(1)
    bar = (figure.p for each in rows if each.bars for figure in each.figures if figure)
    return max(p for p in bar if p <= 2 * max_p)


def _format_table(
    distributions: Sequence[Distribution], rows: Sequence[_Rows], scale: mpq, layout: Layout
) -> Iterator[str]:
    length = _BAR_LENGTH // len(distributions) // (1 if layout.width is None else 2)
    columns = [
        column
        for each in distributions
        for column in (
            TableColumn(_get_symbol(each), right=True),
            TableColumn(right=True),
            TableColumn(role="bar"),
        )
    ]
    cells = [
        [
            cell
            for column_index, owner in enumerate(distributions)
            for cell in _format_cells(each, column_index, owner, scale, length)
        ]
        for each in rows
    ]
    (titles, *margins), indent = layout.pad_rows(columns, cells)
    yield titles + layout.apply_style(format_outcome_title(distributions[-1]), "heading")
    for margin, each in zip(margins, rows, strict=True):
        labels = (
            each.labels
            if layout.width is None
            else [layout.fit_value(label, indent) for label in each.labels]
        )
        yield margin + f"\n{margin}".join(labels)


def _format_cells(
    rows: _Rows, column_index: int, owner: Distribution, scale: mpq, length: int
) -> tuple[str, str, str]:
    figure = rows.figures[column_index]
    if figure is None:
        return "?" if rows.bars else "", "", ""
    bar = format_bar(figure.p / scale, length) if rows.bars else ""
    if figure.certain or owner.method == "exact":
        return format_fraction(figure.p), format_percent(figure.p), bar
    if owner.method == "bounds" or owner.samples is None:
        return format_bounds(figure.p, owner.unexplored + figure.unattributed), format_percent(figure.p), bar
    interval = figure.interval or compute_wilson_interval(int(figure.p * owner.samples), owner.samples)
    return format_estimated_percent(figure.p), format_percent_range(interval), bar


def format_outcome_title(distribution: Distribution) -> str:
    if distribution.feature is not None:
        return escape_control_characters(distribution.feature)
    names = ", ".join(distribution.unknowns)
    return names if len(distribution.unknowns) == 1 else f"({names})"


def format_statistics(distribution: Distribution) -> Iterator[str]:
    def figure(number: mpq) -> str:
        return format_quantity(number) if distribution.method == "exact" else f"≈{format_real(number)}"

    under = "" if distribution.strategy is None else " under ρ"
    if distribution.valuations is not None:
        yield f"Different values: {format_integer(distribution.valuations)}"
    if distribution.mean is not None:
        ends = distribution.mean_interval
        interval = f" ({format_real(ends[0])} to {format_real(ends[1])})" if ends else ""
        yield f"Mean{under or ' over the runs that succeed'}: {figure(distribution.mean)}{interval}"
    yield from format_quantiles(distribution)
    if distribution.collision is not None:
        yield f"Chance that two samples are equal{under}: {figure(distribution.collision)}"
    if distribution.steps is not None:
        yield f"Expected steps: {figure(distribution.steps)}"


def _format_legend(distributions: Sequence[Distribution], rows: Sequence[_Rows]) -> Iterator[str]:
    methods = {each.method for each in distributions}
    figures = [
        (figure, owner)
        for each in rows
        if each.bars
        for figure, owner in zip(each.figures, distributions, strict=True)
    ]
    bounds = {
        format_bounds(figure.p, owner.unexplored)[0]
        for figure, owner in figures
        if figure and not figure.certain and owner.method == "bounds"
    }
    if "≈" in bounds:
        yield "≈ marks proved bounds, rounded to the digits that are certain."
    if "bounds" in methods and bounds != {"≈"}:
        yield "≥ marks a lower bound: the true figure is at most that plus the unexplored mass."
    if "estimate" in methods:
        yield "An estimate is a frequency among the samples, beside its 95% confidence interval."
    if any(figure and owner.method == "exact" and not is_short(figure.p) for figure, owner in figures):
        yield "≈ marks an exact fraction that is too long for the table. The JSON form has it in full."
    if any(figure is None for figure, _ in figures):
        yield "? marks a figure that needs more of π's values than were listed."
