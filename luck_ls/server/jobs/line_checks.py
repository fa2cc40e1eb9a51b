"""Runs one `expect` or `test` line."""

from luck_ls.ide.line_checks import CheckLine, LineState, LineVerdict
from luck_ls.server.worker.messages import CommandError, JobContext
from luck_ls.syntax.diagnostics import Diagnostic, QuickFix
from luck_ls.syntax.source import Span
lazy from luck_ls.api.inspection import check_expect_line, find_line_fixes
lazy from luck_ls.render.verdicts import summarize_verdict

_TEST_STATES: dict[str, LineState] = {
    "holds": "passed",
    "passed": "passed",
    "inconclusive": "undecided",
    "fails": "failed",
}


def check_line(line: CheckLine, context: JobContext) -> LineVerdict:
    if line.property:
        return _test_property(line.property, context)
    expectation = check_expect_line(context.query, line.span, context.create_deadline())
    needs_fixes = expectation.verdict == "failed" and expectation.value is not None
    return LineVerdict(expectation.verdict, expectation.message, expectation.diagnostic, needs_fixes)


def compute_fixes(line: CheckLine, context: JobContext) -> tuple[QuickFix, ...]:
    return find_line_fixes(context.query, line.span, context.create_deadline())


def make_error_verdict(line: CheckLine, error: CommandError) -> LineVerdict:
    """An error in the program fails the line. Any other, such as a limit, leaves it undecided."""
    noun = "test" if line.property else "expectation"
    if not error.diagnostics:
        diagnostic = Diagnostic(f"undecided-{noun}", line.span, error.message, severity="warning")
        return LineVerdict("undecided", error.message, diagnostic)
    cause = error.diagnostics[0]
    message = f"A run raises an error: {cause.message}"
    related = ((cause.span, cause.message),)
    return LineVerdict("failed", message, Diagnostic(f"failed-{noun}", line.span, message, related=related))


def _test_property(span: Span, context: JobContext) -> LineVerdict:
    verdict = context.query.test(
        span.text, timeout=context.timeout, use_full_timeout=False, progress=context.progress
    )
    state, message, diagnostic = _TEST_STATES[verdict.status], summarize_verdict(verdict), None
    if state == "failed":
        related = ((verdict.error.span, verdict.error.message),) if verdict.error else ()
        diagnostic = Diagnostic("failed-test", span, message, related=related)
    elif state == "undecided":
        diagnostic = Diagnostic("undecided-test", span, message, severity="warning")
    return LineVerdict(state, message, diagnostic)
