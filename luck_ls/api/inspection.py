"""Query analyses for the editor that are not part of the documented interface."""

from collections.abc import Sequence

from luck_ls.api.query import Query
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.syntax.diagnostics import Diagnostic, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline
lazy from luck_ls.backtracking.loader import load_strategy
lazy from luck_ls.inference.tree_browser import EdgeView, NodeView, NoSuchNode, browse_tree
lazy from luck_ls.lint.expectation_parser import parse_expectation
lazy from luck_ls.lint.expectations import Expectation, decide_expectation
lazy from luck_ls.lint.query_lint import lint_comment
lazy from luck_ls.lint.suggestions import find_expectation_fixes
lazy from luck_ls.tuning.results import Formulas
lazy from luck_ls.tuning.sweeps import SweepPoint, compute_sweeps

__all__ = [
    "NoSuchNode",
    "NodeView",
    "browse_choices",
    "check_expect_line",
    "find_line_fixes",
    "find_warnings",
    "sweep_symbols",
]


@raise_recursion_limit()
def check_expect_line(query: Query, span: Span, deadline: Deadline) -> Expectation:
    """Decide the well-formed `expect` line at `span`, which is below a comment with `query`."""
    return decide_expectation(query.checked, query.compiled, parse_expectation(span), deadline)


@raise_recursion_limit()
def find_line_fixes(query: Query, span: Span, deadline: Deadline) -> tuple[QuickFix, ...]:
    """The edits that make the failing `expect` line at `span` pass."""
    return tuple(find_expectation_fixes(query.checked, query.compiled, parse_expectation(span), deadline))


@raise_recursion_limit()
def find_warnings(query: Query, span: Span, deadline: Deadline) -> list[Diagnostic]:
    """The health warnings that the comment at `span` does not allow."""
    (comment,) = (each for each in query.checked.query_comments if each.span == span)
    return lint_comment(query.checked, query.compiled, comment, deadline).warnings


@raise_recursion_limit()
def browse_choices(
    query: Query, path: Sequence[int], start: int, count: int, deadline: Deadline
) -> tuple[NodeView, list[EdgeView]]:
    """The choice tree's node at `path`, and `count` of its edges from `start`. Raises `NoSuchNode`."""
    return browse_tree(query.compiled, path, start, count, deadline)


@raise_recursion_limit()
def sweep_symbols(
    query: Query,
    formulas: Formulas,
    strategy: str | None,
    feature: str | None,
    top: int | None,
    deadline: Deadline,
) -> dict[str, list[SweepPoint]]:
    """For each symbol of `formulas`, the exact distribution at a range of its values."""
    return compute_sweeps(
        formulas,
        query.compiled,
        None if strategy is None else load_strategy(strategy),
        None if feature is None else query.compile_feature(feature),
        top,
        deadline,
    )
