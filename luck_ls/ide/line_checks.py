"""The state of each `expect` and `test` line, and which of them must run."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from luck_ls.ide.diagnostic_offsets import remap_diagnostics
from luck_ls.ide.queries import COMPUTE_TITLE
from luck_ls.lint.expectation_parser import find_expect_lines
from luck_ls.lint.static_checks import check_comment_lines, find_test_lines
from luck_ls.syntax.diagnostics import Diagnostic, QuickFix
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment

type LineState = Literal["unchecked", "checking", "passed", "failed", "undecided"]

_RUN_HINT = f"Run {COMPUTE_TITLE} on the query to check it."
_MAX_STORED_RESULTS = 4096


class CheckLine(NamedTuple):
    query: str
    span: Span
    """From the keyword to the end of the line."""
    property: Span | None
    """The expression of a `test` line. None for an `expect` line."""
    key: Hashable | None
    """Equal for lines that have the same verdict. None if an error prevents the line from running."""


class LineVerdict(NamedTuple):
    state: LineState
    message: str
    diagnostic: Diagnostic | None = None
    needs_fixes: bool = False
    """Whether edits that make the line pass are still to be searched for."""


@dataclass
class _StoredResult:
    verdict: LineVerdict
    budget: float
    """The budget up to which a background run adds nothing."""


def list_check_lines(
    checked: CheckedModule, comment: QueryComment, query_key: Hashable
) -> Iterator[CheckLine]:
    fingerprints = check_comment_lines(checked, comment).fingerprints
    properties, expect_lines = find_test_lines(comment), find_expect_lines(comment)
    for line in comment.lines_below:
        if line in properties or line in expect_lines:
            key = (query_key, line.text, fingerprints[line.text]) if line.text in fingerprints else None
            yield CheckLine(comment.text, line.span, properties.get(line), key)


class LineChecks:
    """A line runs by itself within the `budget` setting, and on request within the request's timeout."""

    def __init__(self) -> None:
        self._results: dict[Hashable, _StoredResult] = {}
        self._requested_timeouts: dict[Hashable, float] = {}

    def request_lines(self, lines: Iterable[CheckLine], timeout: float) -> None:
        self._requested_timeouts |= {line.key: timeout for line in lines if line.key}

    def is_requested(self, line: CheckLine) -> bool:
        return line.key in self._requested_timeouts

    def is_decided(self, line: CheckLine) -> bool:
        result = self._results.get(line.key)
        return result is not None and result.verdict.state in ("passed", "failed")

    def get_pending_timeout(self, line: CheckLine, budget: float) -> float:
        """The timeout with which `line` must run, or 0."""
        result = self._results.get(line.key)
        is_due = line.key is not None and budget > (result.budget if result else 0)
        return self._requested_timeouts.get(line.key, budget if is_due else 0)

    def store_verdict(
        self, line: CheckLine, verdict: LineVerdict | None, budget: float, *, is_requested: bool
    ) -> None:
        """`verdict` is None if the run did not finish."""
        if is_requested:
            self._requested_timeouts.pop(line.key, None)
        if verdict is None or (verdict.state == "undecided" and not is_requested):
            reason = (
                "the check was cancelled or reached a limit"
                if is_requested
                else "it needs more than `luck.budget`"
            )
            verdict = _make_unchecked_verdict(line, reason)
        if verdict.state not in ("passed", "failed") and self.is_decided(line):
            return
        is_exhausted = is_requested or verdict.state != "unchecked"
        self._results[line.key] = _StoredResult(verdict, float("inf") if is_exhausted else budget)
        if len(self._results) > _MAX_STORED_RESULTS:
            del self._results[next(iter(self._results))]

    def needs_fixes(self, line: CheckLine) -> bool:
        return line.key in self._results and self._results[line.key].verdict.needs_fixes

    def store_fixes(self, line: CheckLine, fixes: tuple[QuickFix, ...] | None) -> None:
        if (result := self._results.get(line.key)) and (diagnostic := result.verdict.diagnostic):
            diagnostic = replace(diagnostic, fixes=fixes or ())
            result.verdict = result.verdict._replace(diagnostic=diagnostic, needs_fixes=False)

    def cancel_lines(self, lines: Iterable[CheckLine], budget: float) -> None:
        for line in lines:
            if self.get_pending_timeout(line, budget):
                self.store_verdict(line, None, budget, is_requested=True)

    def get_verdict(self, line: CheckLine, budget: float, sources: Sequence[Source]) -> LineVerdict:
        """Its diagnostic is located in `sources`."""
        if line.key is None:
            return LineVerdict(
                "unchecked", "Not checked: this line, its query or code that they call has an error."
            )
        result = self._results.get(line.key)
        if self.get_pending_timeout(line, budget):
            # A failure stays marked while it is checked again.
            is_failed = result is not None and result.verdict.state == "failed"
            return LineVerdict(
                "checking", "Checking…", _relocate(result, line, sources) if result and is_failed else None
            )
        if result is None:
            return LineVerdict("unchecked", f"Not checked yet. {_RUN_HINT}")
        return result.verdict._replace(diagnostic=_relocate(result, line, sources))


def _make_unchecked_verdict(line: CheckLine, reason: str) -> LineVerdict:
    code, message = f"undecided-{'test' if line.property else 'expectation'}", f"Not checked yet: {reason}."
    diagnostic = Diagnostic(code, line.span, message, _RUN_HINT, "information")
    return LineVerdict("unchecked", f"{message} {_RUN_HINT}", diagnostic)


def _relocate(result: _StoredResult, line: CheckLine, sources: Sequence[Source]) -> Diagnostic | None:
    """Updates `result`, so that the next call spans only the edits in between."""
    diagnostic = result.verdict.diagnostic
    if diagnostic is None:
        return None
    source, _, end = line.span
    span = Span(source, end - (diagnostic.span.end - diagnostic.span.start), end)
    diagnostic = replace(diagnostic, span=span)
    if diagnostic.fixes or diagnostic.related:
        remapped = remap_diagnostics([diagnostic], sources)
        needs_fixes = result.verdict.needs_fixes or bool(diagnostic.fixes and not remapped)
        diagnostic = remapped[0] if remapped else replace(diagnostic, fixes=(), related=())
        result.verdict = result.verdict._replace(diagnostic=diagnostic, needs_fixes=needs_fixes)
    return diagnostic
