"""The warnings of a query, and the verdicts on the expectations of a `-- >>>` comment."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import NamedTuple

from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.lint.context import LintContext
from luck_ls.lint.coverage import check_coverage
from luck_ls.lint.cutoffs import check_depth, check_range
from luck_ls.lint.diversity import check_backtracking, check_duplicates, check_trivial
from luck_ls.lint.expectation_parser import (
    WARNING_CODES,
    ParsedExpectation,
    find_allowed_codes,
    find_expect_lines,
    make_allow_fix,
    parse_expectation,
)
from luck_ls.lint.expectations import Expectation, decide_expectation
from luck_ls.lint.field_skew import check_field_skew
from luck_ls.lint.static_checks import compile_expectation_feature, relocate_diagnostic
from luck_ls.lint.wasted_work import check_endless, check_waste
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.text import convert_to_clause
lazy from luck_ls.lint.suggestions import find_expectation_fixes

_FIX_SECONDS = 4.0
_LARGE_EXACT_SECONDS = 0.5
"""For a query that the exact solvers have already failed to finish."""
_CHECKS = (
    check_endless,
    check_depth,
    check_range,
    check_trivial,
    check_duplicates,
    check_coverage,
    check_backtracking,
    check_field_skew,
    check_waste,
)
"""A check may suppress a warning that an earlier one explains. Those that measure fixes come last."""


class LintResult(NamedTuple):
    warnings: list[Diagnostic]
    is_complete: bool
    """False if a check timed out. Such a check gives no warning."""


def lint_query(checked: CheckedModule, query: CompiledQuery, span: Span, deadline: Deadline) -> LintResult:
    """Raises `LuckError` for an error in a run."""
    context = LintContext(checked, query, span, deadline)
    with locate_errors(query.program):
        for check in _CHECKS if query.unknowns else _CHECKS[:1]:
            try:
                deadline.check()
                check(context)
            except OutOfTime:
                context.is_complete = False
            if "endless-runs" in context.warnings:
                break
    warnings = [warning for code in WARNING_CODES for warning in context.warnings.get(code, ())]
    return LintResult(
        [relocate_diagnostic(warning, "<query>", span) for warning in warnings], context.is_complete
    )


def lint_comment(
    checked: CheckedModule, query: CompiledQuery, comment: QueryComment, deadline: Deadline
) -> LintResult:
    allowed_codes = {code.text for code in find_allowed_codes(comment)}
    warnings, is_complete = lint_query(checked, query, comment.span, deadline)
    reported = (warning for warning in warnings if warning.code not in allowed_codes)
    return LintResult(
        [replace(each, fixes=(*each.fixes, make_allow_fix(comment, each.code))) for each in reported],
        is_complete,
    )


def check_comment_expectations(
    checked: CheckedModule, query: CompiledQuery, comment: QueryComment, deadline: Deadline
) -> Iterator[Expectation]:
    """Skips malformed lines, which `find_static_diagnostics` reports."""
    expectations = []
    for line in find_expect_lines(comment):
        with suppress(LuckError):
            expectation = parse_expectation(line.span)
            compile_expectation_feature(checked, query.program, expectation)
            expectations.append(expectation)
    results: dict[ParsedExpectation, Expectation] = {}
    pending = expectations
    # The solvers resume, so a second round passes on the time that quick expectations left.
    for _ in range(2):
        for index, expectation in enumerate(pending):
            timeout = deadline.at_most(deadline.remaining / (len(pending) - index))
            is_large = any(each.method == "estimate" for each in results.values())
            result = _decide_line(checked, query, comment, expectation, timeout, is_large)
            if result.method or result.verdict != "undecided" or expectation not in results:
                results[expectation] = result
        pending = [each for each in pending[:-1] if results[each].verdict == "undecided"]
    fix_deadline = deadline.at_most(_FIX_SECONDS)
    for expectation, result in results.items():
        if result.verdict == "failed" and result.value is not None:
            result = replace(
                result, fixes=tuple(find_expectation_fixes(checked, query, expectation, fix_deadline))
            )
        yield result


def _decide_line(
    checked: CheckedModule,
    query: CompiledQuery,
    comment: QueryComment,
    expectation: ParsedExpectation,
    deadline: Deadline,
    is_large: bool,
) -> Expectation:
    try:
        return decide_expectation(
            checked, query, expectation, deadline, max_exact_seconds=_LARGE_EXACT_SECONDS if is_large else inf
        )
    except LuckError as error:
        cause = relocate_diagnostic(error.diagnostics[0], "<query>", comment.span)
        message = f"A run raises an error at {cause.span}: {convert_to_clause(cause.message)}."
        return Expectation(expectation.span, "failed", message)
