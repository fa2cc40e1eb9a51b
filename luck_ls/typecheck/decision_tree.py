"""Checks the coverage of patterns, on the decision tree that they compile to."""

from collections.abc import Mapping, Sequence
from itertools import islice

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Edit, QuickFix
from luck_ls.syntax.limits import MAX_CASE_TESTS
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import CONS, ConstructorInfo
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.typed import CheckedPattern
from luck_ls.typecheck.types import BOOL, INT, NamedType, Type, resolve_links
from luck_ls.util.decision_trees import (
    DecisionTreeBuilder,
    FieldPath,
    LiteralLabel,
    Row,
    TooManyTestsError,
)
from luck_ls.util.text import join_with_conjunction, quote_code

type _Path = Mapping[FieldPath, ConstructorInfo | LiteralLabel]

_MAX_LISTED_PATTERNS = 8
_MAX_ADDED_BRANCHES = 50
_PLACEHOLDERS = {BOOL.name: "False", INT.name: "0", "[]": "[]", "()": "()"}


def check_case_coverage(
    reporter: DiagnosticReporter, case: ast.Case, patterns: list[CheckedPattern], result_type: Type
) -> None:
    """Reports the missing patterns and unreachable branches of `case`. `patterns` must be well typed."""
    rows = [
        Row(index, pattern.tests, branch.guard is not None)
        for index, (branch, pattern) in enumerate(zip(case.branches, patterns, strict=True))
    ]
    if any(row.has_guard for row in rows):
        rows.append(Row(len(rows), ()))
    header = ast.Node(case.start, case.scrutinee.end)
    builder = _build_tree(reporter, header, rows)
    if builder is None:
        return
    unreachable = [branch for index, branch in enumerate(case.branches) if index not in builder.selected]
    if builder.missing and case.syntax_form == "let'":
        _report_refutable(reporter, case.branches[0].pattern, builder.missing)
    elif builder.missing and not _has_captured_branches(reporter, case):
        _report_missing(reporter, case, header, builder.missing, result_type)
    elif unreachable:
        _report_unreachable(reporter, case, unreachable)


def check_parameter_coverage(
    reporter: DiagnosticReporter, node: ast.Pattern, pattern: CheckedPattern
) -> None:
    builder = _build_tree(reporter, node, [Row(0, pattern.tests)])
    if builder and builder.missing:
        _report_refutable(reporter, node, builder.missing)


def _build_tree(
    reporter: DiagnosticReporter, node: ast.Node, rows: list[Row[ConstructorInfo]]
) -> DecisionTreeBuilder[ConstructorInfo] | None:
    builder = DecisionTreeBuilder[ConstructorInfo](MAX_CASE_TESTS, _MAX_ADDED_BRANCHES + 1)
    try:
        builder.build_tree(rows)
    except TooManyTestsError:
        message = f"This `case` needs more than the limit of {MAX_CASE_TESTS:,} tests."
        reporter.report_error("case-too-large", node, message, "Split it into nested `case`s.")
        return None
    return builder


def _has_captured_branches(reporter: DiagnosticReporter, case: ast.Case) -> bool:
    """Whether the last error suggests that an inner `case` without `end` captured branches of `case`."""
    last = reporter.diagnostics[-1] if reporter.diagnostics else None
    return last is not None and last.code == "unreachable-branch" and case.start < last.span.start < case.end


def _report_unreachable(reporter: DiagnosticReporter, case: ast.Case, branches: list[ast.Branch]) -> None:
    first, *others = branches
    hint = "Remove it, or move it above the branches that cover it."
    if not case.has_end:
        hint += " If it belongs to an outer `case`, close this one with `end`."
    reporter.report_error(
        "unreachable-branch",
        first.pattern,
        "This branch is never taken: the branches above it match all that it does.",
        hint,
        [(reporter.fragment.get_span(other.pattern), "This branch is also unreachable.") for other in others],
        reporter.make_replacement_fix("Remove the branch", first, ""),
    )


def _tests_literals(paths: Sequence[_Path]) -> bool:
    return any(isinstance(label, LiteralLabel) for path in paths for label in path.values())


def _describe_missing(paths: Sequence[_Path]) -> str:
    if _tests_literals(paths):
        return "the values that its literals do not match"
    quoted = [quote_code(_format_pattern(path, ())) for path in islice(paths, _MAX_LISTED_PATTERNS)]
    return join_with_conjunction([*quoted, "more"] if len(paths) > len(quoted) else quoted)


def _report_refutable(reporter: DiagnosticReporter, node: ast.Pattern, paths: Sequence[_Path]) -> None:
    message = f"This pattern misses {_describe_missing(paths)}."
    reporter.report_error("missing-patterns", node, message, "Use a `case`, with a branch for each.")


def _report_missing(
    reporter: DiagnosticReporter, case: ast.Case, header: ast.Node, paths: Sequence[_Path], result_type: Type
) -> None:
    patterns = ["_"] if _tests_literals(paths) else [_format_pattern(path, ()) for path in paths]
    edit = _make_branch_insertion(
        reporter,
        case,
        patterns if len(patterns) <= _MAX_ADDED_BRANCHES else ["_"],
        resolve_links(result_type),
    )
    reporter.report_error(
        "missing-patterns",
        header,
        f"This `case` has no branch for {_describe_missing(paths)}.",
        "Add the missing branches, or a last branch `| _ -> …`.",
        fixes=(QuickFix("Add the missing branches", (edit,)),),
    )


def _make_branch_insertion(
    reporter: DiagnosticReporter, case: ast.Case, patterns: list[str], result_type: Type
) -> Edit:
    fragment, last = reporter.fragment, case.branches[-1]
    body = _PLACEHOLDERS.get(result_type.name, "todo") if isinstance(result_type, NamedType) else "todo"
    leading_whitespace = fragment.text[len(fragment.text[: last.start].rstrip()) : last.start]
    line_break = "\r\n" if "\r\n" in leading_whitespace else "\n" if "\n" in leading_whitespace else "\r"
    separator = (
        line_break + leading_whitespace.rpartition(line_break)[2] if line_break in leading_whitespace else " "
    )
    uses_bars = case.syntax_form == "bars"
    text = "".join(
        f"{separator}| {each} -> {body}" if uses_bars else f"{separator}({each} -> {body})"
        for each in patterns
    )
    # An inner `case` without `end` would capture the new branches.
    unclosed_count = sum(
        isinstance(node, ast.Case)
        and node.end == last.end
        and not node.has_end
        and node.syntax_form == "bars"
        for node, _ in ast.walk_tree(last)
    )
    end = last.end
    if uses_bars and not unclosed_count and case.has_end and separator != " ":
        # Insert after any comment on the last branch's line.
        line_end = fragment.text.find(line_break, end, case.end)
        end = max(end, line_end)
    return Edit(Span(fragment, end, end), " end" * unclosed_count + text)


def _format_pattern(path: _Path, position: FieldPath, *, as_field: bool = False) -> str:
    constructor = path.get(position)
    if not isinstance(constructor, ConstructorInfo):
        return "_"
    positions = [(*position, index) for index in range(len(constructor.fields))]
    if constructor.name[0] == "(":
        return "(" + ", ".join([_format_pattern(path, each) for each in positions]) + ")"
    if constructor is CONS:
        tail = _format_pattern(path, positions[1])
        if tail[0] == "[" and tail[-1] == "]":
            return "[" + _format_pattern(path, positions[0]) + ("]" if tail == "[]" else f", {tail[1:]}")
        text = f"{_format_pattern(path, positions[0], as_field=True)} : {tail}"
    else:
        text = " ".join(
            [constructor.name, *[_format_pattern(path, each, as_field=True) for each in positions]]
        )
    return f"({text})" if as_field and positions else text
