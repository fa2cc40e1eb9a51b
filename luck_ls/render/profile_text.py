"""Where the probability goes, line by line: branches, draws and ∅."""

from collections.abc import Sequence

from gmpy2 import mpq

from luck_ls.inference.blame import quote_source
from luck_ls.inference.results import Blame, BranchUse, DrawUse, Profile
from luck_ls.ir.printer import show_integer
from luck_ls.render.bins import format_range
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_bar, format_heading, join_paragraphs
from luck_ls.render.locations import format_blame, format_location, format_note
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_percent,
    format_quantity,
    format_real,
)

_BAR_LENGTH = 10
_MAX_RANGES = 20


def format_profile(profile: Profile, layout: Layout = PLAIN) -> str:
    is_exact = profile.method == "exact"
    draws = [
        [
            f"{format_location(draw.span)}: {quote_source(draw.span)}: "
            f"draws a run: {format_quantity(draw.times) if is_exact else f'≈{format_real(draw.times)}'}",
            format_draw(draw, layout, is_exact=is_exact),
        ]
        for draw in profile.draws
        if draw.values
    ]
    method = "exact" if is_exact else f"estimate from {format_counted_noun(profile.samples or 0, 'sample')}"
    return join_paragraphs(
        [format_heading(profile.query, f"one run without backtracking, {method}", layout)],
        _format_branches(profile.branches, is_exact, layout),
        *draws,
        _format_failures(profile.fail, profile.blame, is_exact, layout),
        list(map(format_note, profile.notes)),
    )


def format_draw(draw: DrawUse, layout: Layout = PLAIN, *, is_exact: bool = True) -> str:
    """The integers drawn at one site: the `_MAX_RANGES` most probable ranges, or an estimate's bins."""
    columns = (*_make_share_columns("share"), TableColumn("integer"))
    if not is_exact:
        bins = {format_range(low, high): share * (high - low + 1) for low, high, share in draw.values}
        bin_rows = [(*_format_share(p, False, max(bins.values())), label) for label, p in bins.items()]
        return "\n".join(layout.format_table(columns, bin_rows))
    ranges = sorted(sorted(draw.values, key=lambda each: each[2], reverse=True)[:_MAX_RANGES])
    max_share = max((share for _, _, share in ranges), default=1)
    rows = [(*_format_share(share, True, max_share), _format_range(low, high)) for low, high, share in ranges]
    if len(ranges) < len(draw.values):
        others = set(draw.values) - set(ranges)
        rest = sum((high - low + 1) * share for low, high, share in others)
        number = sum(high - low + 1 for low, high, _ in others)
        rows.append(
            (
                format_fraction(rest),
                format_percent(rest),
                "",
                f"… {format_counted_noun(number, 'other integer')} together",
            )
        )
    return "\n".join(layout.format_table(columns, rows))


def _format_range(low: int, high: int) -> str:
    return show_integer(low) if low == high else f"each of {show_integer(low)}..{show_integer(high)}"


def _make_share_columns(title: str) -> tuple[TableColumn, ...]:
    return TableColumn(title, right=True), TableColumn(right=True), TableColumn(role="bar")


def _format_share(p: mpq, is_exact: bool, full: mpq | int = 1) -> tuple[str, ...]:
    figures = (format_fraction(p), format_percent(p)) if is_exact else (format_estimated_percent(p), "")
    return *figures, format_bar(p / full, _BAR_LENGTH)


def _format_branches(branches: Sequence[BranchUse], is_exact: bool, layout: Layout) -> list[str]:
    columns = (
        *_make_share_columns("of its case"),
        TableColumn("times a run", right=True),
        TableColumn("branch"),
    )
    rows = [
        (
            *_format_share(branch.share, is_exact),
            ("" if is_exact else "≈") + format_real(branch.times),
            f"{format_location(branch.span)}: {quote_source(branch.span)}",
        )
        for branch in branches
    ]
    return layout.format_table(columns, rows) if rows else []


def _format_failures(fail: mpq, blame: Sequence[Blame], is_exact: bool, layout: Layout) -> list[str]:
    if not fail:
        return ["No run ends in ∅." if is_exact else "No sampled run ended in ∅."]
    rows = [(*_format_share(part.p, is_exact), format_blame(part)) for part in blame]
    return layout.format_table(
        (*_make_share_columns("of all runs"), TableColumn("∅")),
        [*rows, (*_format_share(fail, is_exact), "in all")],
    )
