"""A comparison of strategies: one table of costs, then what each does to the values."""

from collections.abc import Iterator

from gmpy2 import mpq

from luck_ls.inference.strategy_results import Comparison, ProbabilityShift, StrategyRow
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_heading, join_paragraphs
from luck_ls.render.strategy_text import format_trap, format_yes_no
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_percent,
    format_percent_range,
    format_quantity,
    format_real,
)
from luck_ls.util.statistics import ConfidenceInterval
from luck_ls.util.text import escape_control_characters

_DISTANCES = {"kl": "KL", "bhattacharyya": "Bhattacharyya"}
COLUMNS = (
    TableColumn("strategy"),
    TableColumn("absorbing"),
    TableColumn("method"),
    *(TableColumn(title, right=True) for title in ("steps", "Bhattacharyya", "KL", "cost")),
    TableColumn(),
)
_SHIFT_COLUMNS = (
    TableColumn("π given success", right=True),
    TableColumn("ρ", right=True),
    TableColumn("moved most"),
)


def format_comparison(comparison: Comparison, layout: Layout = PLAIN) -> str:
    rows = [
        (*format_cells(row), "cheapest" if row.strategy == comparison.cheapest else "")
        for row in comparison.rows
    ]
    return join_paragraphs(
        [format_heading(comparison.query, format_cost_formula(comparison), layout)],
        layout.format_table(COLUMNS, rows),
        *(_format_details(row, layout) for row in comparison.rows),
        [summarize_comparison(comparison), *map(escape_control_characters, comparison.notes)],
    )


def format_cost_formula(comparison: Comparison) -> str:
    return f"cost = {_DISTANCES[comparison.distance]} + {comparison.step_cost:g} × steps"


def summarize_comparison(comparison: Comparison) -> str:
    """In one line."""
    row = next((row for row in comparison.rows if row.strategy == comparison.cheapest), None)
    if row is None:
        return "No strategy has a cost."
    bound = "" if comparison.best_bound is None else f" The best B for hopeless:B is {comparison.best_bound}."
    return (
        f"The cheapest is {escape_control_characters(row.strategy)}, "
        f"at {_format_figure(row, row.cost)} ({row.method}).{bound}"
    )


def format_cells(row: StrategyRow) -> tuple[str, ...]:
    steps = (
        format_quantity(row.steps)
        if row.steps is not None and row.method == "exact"
        else _format_figure(row, row.steps)
    )
    distances = (_format_figure(row, figure) for figure in (row.bhattacharyya, row.kl, row.cost))
    return (
        escape_control_characters(row.strategy),
        format_yes_no(row.absorbing),
        row.method,
        steps,
        *distances,
    )


def _format_figure(row: StrategyRow, figure: mpq | float | None) -> str:
    if figure is None:
        return "–"
    return f"≈{format_real(figure)}" if row.method == "estimate" else format_real(figure)


def _format_details(row: StrategyRow, layout: Layout) -> list[str]:
    lines = [f"  {line}" for line in _format_detail_lines(row, layout)]
    return [layout.apply_style(escape_control_characters(row.strategy), "heading"), *lines] if lines else []


def _format_detail_lines(row: StrategyRow, layout: Layout) -> Iterator[str]:
    if row.trap is not None:
        yield from format_trap(row.trap)
    properties = {
        "Activated only upon backtracking": row.activated_only_upon_backtracking,
        "ρ ≥ π": row.at_least_pi,
    }
    if known := [
        f"{name}: {format_yes_no(holds)}." for name, holds in properties.items() if holds is not None
    ]:
        yield " ".join(known)
    if row.samples is not None:
        intervals = {
            "steps": row.steps_interval,
            "Bhattacharyya": row.bhattacharyya_interval,
            "KL": row.kl_interval,
            "cost": row.cost_interval,
        }
        ranges = ", ".join(
            f"{name} {_format_interval(interval)}" for name, interval in intervals.items() if interval
        )
        yield f"From {format_counted_noun(row.samples, 'sample')}, with 95% confidence: {ranges}."
    if row.note:
        yield escape_control_characters(row.note)
    if row.moved:
        yield from layout.format_table(_SHIFT_COLUMNS, [_format_shifts(shift) for shift in row.moved])


def _format_interval(interval: ConfidenceInterval) -> str:
    return f"{format_real(interval[0])} to {format_real(interval[1])}"


def _format_shifts(shift: ProbabilityShift) -> tuple[str, ...]:
    if shift.interval is None:
        return format_percent(shift.p), format_percent(shift.rho), shift.value
    return (
        format_percent(shift.p),
        f"{format_estimated_percent(shift.rho)} ({format_percent_range(shift.interval)})",
        shift.value,
    )
