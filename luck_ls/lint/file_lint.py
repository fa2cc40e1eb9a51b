"""The check of a file: its errors, and the expectations and warnings of each query."""

from collections.abc import Sequence
from dataclasses import dataclass

from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.ir.lowering import lower_query
from luck_ls.lint.static_checks import find_static_diagnostics, relocate_diagnostic
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment
from luck_ls.util.deadline import Deadline, Progress
lazy from luck_ls.inference.default_limits import resolve_settings
lazy from luck_ls.lint.expectations import Expectation
lazy from luck_ls.lint.query_lint import check_comment_expectations, lint_comment

_HEALTH_SHARE = 1 / 2
"""The fraction of a query's timeout that is available to warnings."""


@dataclass(frozen=True)
class Report:
    """It is true if there is no error and every expectation passed."""

    diagnostics: Sequence[Diagnostic]
    expectations: Sequence[Expectation] = ()
    unfinished: Sequence[Span] = ()
    """The queries whose health check timed out."""

    def __bool__(self) -> bool:
        return self.is_passing()

    def is_passing(self, *, strict: bool = False, allow_undecided: bool = False) -> bool:
        """Whether `luck check` with these options exits with 0."""
        if strict and self.unfinished:
            return False
        for diagnostic in self.diagnostics:
            if diagnostic.code == "undecided-expectation":
                if not allow_undecided:
                    return False
            elif diagnostic.severity == "error" or (strict and diagnostic.severity == "warning"):
                return False
        return True

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or "no problems"


def check_file(
    checked: CheckedModule, settings: RequestedSettings, timeout: float, progress: Progress | None
) -> Report:
    """`timeout` applies to each query."""
    diagnostics = [*checked.diagnostics, *find_static_diagnostics(checked)]
    expectations: list[Expectation] = []
    unfinished: list[Span] = []
    for comment in checked.query_comments:
        try:
            query = resolve_settings(*lower_query(checked, comment.text), settings)
            deadline = Deadline(timeout, progress)
            result = lint_comment(checked, query, comment, deadline.at_most(timeout * _HEALTH_SHARE))
            verdicts = list(check_comment_expectations(checked, query, comment, deadline))
            expectations += verdicts
            diagnostics += filter(None, (each.diagnostic for each in verdicts))
            diagnostics += result.warnings
            unfinished += [] if result.is_complete else [comment.span]
        except LuckError as error:
            diagnostics += _relocate_new_errors(error, comment, diagnostics)
    return Report(diagnostics, expectations, unfinished)


def _relocate_new_errors(
    error: LuckError, comment: QueryComment, known: Sequence[Diagnostic]
) -> list[Diagnostic]:
    known_keys = {(each.span, each.code) for each in known}
    errors = [relocate_diagnostic(each, "<query>", comment.span) for each in error.diagnostics]
    return [each for each in errors if (each.span, each.code) not in known_keys]
