"""Lenses that use an expectation with `between` as a tuning target, and the constants of a query."""

from collections.abc import Iterator
from contextlib import suppress

from luck_ls.ide.actions import CommandLens
from luck_ls.ir.lowering import lower_query
from luck_ls.lint.expectation_parser import ParsedExpectation, find_expect_lines, parse_expectation
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.typecheck.checker import CheckedModule
lazy from luck_ls.tuning.formulas import find_integer_constants


def list_symbol_candidates(checked: CheckedModule, query: str) -> list[str]:
    """The constants that formulas for `query` can leave symbolic."""
    return find_integer_constants(checked, lower_query(checked, query)[1])


def make_tuning_lenses(checked: CheckedModule) -> Iterator[CommandLens]:
    for comment in checked.query_comments:
        for line in find_expect_lines(comment):
            with suppress(LuckError):
                if fields := _make_tuning_arguments(parse_expectation(line.span)):
                    yield CommandLens(
                        line.span, "Tune weights", "luck.tune", {"query": comment.text, **fields}
                    )


def _make_tuning_arguments(expectation: ParsedExpectation) -> dict[str, object] | None:
    bounds = [number for _, number in expectation.conditions]
    if expectation.expression is None or expectation.strategy is None or len(set(bounds)) != 2:
        return None
    midpoint, half_width = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
    fields: dict[str, object] = {"feature": expectation.expression.text, "strategy": expectation.strategy}
    if expectation.measure == "P":
        return {**fields, "shares": [f"True={midpoint}"], "tolerance": str(half_width)}
    return {**fields, "mean": str(midpoint), "tolerance": str(half_width / (abs(midpoint) or 1))}
