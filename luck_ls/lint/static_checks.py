"""Static errors in `-- expect`, `-- test` and `-- allow` lines."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from luck_ls.inference.compiled_query import Feature
from luck_ls.ir import terms
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_feature, lower_property, lower_query
from luck_ls.ir.lowering.program_builder import to_checked_type
from luck_ls.lint.directives import find_ignored_directives
from luck_ls.lint.expectation_parser import (
    WARNING_CODES,
    ParsedExpectation,
    find_allowed_codes,
    find_expect_lines,
    parse_expectation,
)
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.fragments import FragmentOffsets
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import CommentLine, QueryComment, find_property_spans
from luck_ls.typecheck.dependency_cache import DependencyCache
from luck_ls.typecheck.type_printer import show_type
from luck_ls.util.text import quote_code

_REQUIRED_TYPES = {
    "P": (terms.BOOL, "`P` takes a `Bool`", "Compare it, as in `P(nodes tree >= 5)`."),
    "mean": (terms.INT, "`mean` takes an `Int`", "Measure it, as in `mean(@size)`, or use `P`."),
}


class CommentCheck(NamedTuple):
    """The static check of the `expect` and `test` lines of a query comment."""

    errors: Sequence[Diagnostic]
    fingerprints: Mapping[str, str]
    """By line text, for each line that can run. It changes with the code that the line calls."""


_checks: WeakKeyDictionary[CheckedModule, dict[int, CommentCheck]] = WeakKeyDictionary()
"""By comment offset. An editor requests both the diagnostics and the fingerprints after each edit."""
_valid_checks = DependencyCache[CommentCheck]()


def find_static_diagnostics(checked: CheckedModule) -> Iterator[Diagnostic]:
    yield from find_ignored_directives(checked)
    for comment in checked.query_comments:
        for code in find_allowed_codes(comment):
            if code.text not in WARNING_CODES:
                message, hint = (
                    f"There is no warning {quote_code(code.text)}.",
                    f"Use {', '.join(WARNING_CODES)}.",
                )
                yield Diagnostic("unknown-warning", code, message, hint, "warning")
        yield from check_comment_lines(checked, comment).errors


def check_properties(checked: CheckedModule, comment: QueryComment) -> Sequence[Diagnostic]:
    """The syntax and type errors of its `-- test` lines. None if the query itself has an error."""
    return _lower_lines(checked, comment._replace(lines_below=tuple(find_test_lines(comment)))).errors


def find_test_lines(comment: QueryComment) -> dict[CommentLine, Span]:
    """Each `-- test` line, with the span of its property."""
    spans = {span.end: span for span in find_property_spans(comment)}
    return {line: spans[line.span.end] for line in comment.lines_below if line.span.end in spans}


def check_comment_lines(checked: CheckedModule, comment: QueryComment) -> CommentCheck:
    cache = _checks.setdefault(checked, {})
    if comment.span.start not in cache:
        text = "\n".join([comment.text, *(line.text for line in comment.lines_below)])
        check = _valid_checks.get_value(checked, text) if comment.lines_below else CommentCheck((), {})
        if check is None:
            check = _lower_lines(checked, comment)
            lines = [*find_expect_lines(comment), *find_test_lines(comment)]
            if all(line.text in check.fingerprints for line in lines):
                _valid_checks.store_value(checked, text, check)
        cache[comment.span.start] = check
    return cache[comment.span.start]


def get_lint_cache_key(checked: CheckedModule, comment: QueryComment) -> Hashable:
    """The inputs of a comment's warnings, other than its query's program."""
    return (
        tuple(code.text for code in find_allowed_codes(comment)),
        tuple(check_comment_lines(checked, comment).fingerprints.items()),
    )


def compile_expectation_feature(
    checked: CheckedModule, program: terms.Program, expectation: ParsedExpectation
) -> Feature:
    """Without an expression it is a constant, which avoids listing values. Raises `LuckError`."""
    span = expectation.expression
    if span is None:
        return Feature("0", lower_feature(checked, program, "0"))
    try:
        feature = lower_feature(checked, program, span.text)
    except LuckError as error:
        raise LuckError(
            *(relocate_diagnostic(each, "<feature>", span) for each in error.diagnostics)
        ) from None
    expected_type, requirement, hint = _REQUIRED_TYPES[expectation.measure]
    if feature.result_type != expected_type and expectation.event is None:
        actual_type = quote_code(show_type(to_checked_type(feature.result_type)))
        raise LuckError(
            Diagnostic("invalid-expectation", span, f"{requirement}, but this is {actual_type}.", hint)
        )
    return Feature(span.text, feature)


def relocate_diagnostic(diagnostic: Diagnostic, label: str, span: Span) -> Diagnostic:
    """Map a diagnostic in the fragment named `label` to `span`, the fragment's location in its file."""
    relocated = FragmentOffsets({Source(label, span.text): (span.source, span.start)}).to_file_diagnostic(
        diagnostic
    )
    return (
        replace(relocated, span=span, fixes=())
        if relocated.span.source.name == label != span.source.name
        else relocated
    )


def _lower_lines(checked: CheckedModule, comment: QueryComment) -> CommentCheck:
    """If the query has an error, only the syntax of its expectations is checked."""
    properties = find_test_lines(comment)
    lines = [*properties, *find_expect_lines(comment)]
    try:
        query = lower_query(checked, comment.text)[1] if lines else None
    except LuckError:
        query = None
    errors: list[Diagnostic] = []
    fingerprints = {}
    for line in lines:
        span = properties.get(line)
        try:
            if span:
                program = query and lower_property(checked, query, span.text)
            else:
                expectation = parse_expectation(line.span)
                program = query and compile_expectation_feature(checked, query, expectation).program
        except LuckError as error:
            errors += (
                relocate_diagnostic(each, "<property>", span or line.span) for each in error.diagnostics
            )
        else:
            if program:
                fingerprints[line.text] = compute_fingerprint(program)
    return CommentCheck([each for each in errors if each not in checked.diagnostics], fingerprints)
