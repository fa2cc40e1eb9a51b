"""`expect` and `test` lines: their diagnostics and hovers, and the commands that list and run them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from luck_ls.ide.actions import HoverPart
from luck_ls.ide.line_checks import CheckLine, LineVerdict
from luck_ls.ide.markdown import render_message
from luck_ls.ide.presentation import iterate_line_verdicts
from luck_ls.ide.result_tracker import QuerySnapshot, TrackedFile
from luck_ls.server.command_context import CommandContext, CommandTarget
from luck_ls.server.jobs.command import CommandResult
from luck_ls.server.jobs.line_checks import check_line, make_error_verdict
from luck_ls.server.language_server import Server
from luck_ls.server.notifications import serialize_line
from luck_ls.server.parameters import ParameterError, Text, Timeout
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.typecheck.checker import CheckedModule


@dataclass(frozen=True, kw_only=True)
class _CheckParameters:
    query: Text = ""
    line: Text = ""
    timeout: Timeout = 0

    def selects(self, line: CheckLine) -> bool:
        return self.query in ("", line.query) and self.line in ("", line.span.text)


def register(server: Server) -> None:
    session = server.session

    def iterate_verdicts(checked: CheckedModule) -> Iterator[tuple[CheckLine, LineVerdict]]:
        # Nothing runs in the background for a closed file.
        budget = session.configuration.budget if server.documents.find_by_source(checked.source) else 0
        return iterate_line_verdicts(session.get_tracked_file(checked), budget)

    def collect_diagnostics(checked: CheckedModule) -> Iterator[Diagnostic]:
        return (verdict.diagnostic for _, verdict in iterate_verdicts(checked) if verdict.diagnostic)

    def make_hover(checked: CheckedModule, offset: int) -> HoverPart | None:
        for comment in checked.query_comments:
            for _, span in comment.lines_below:
                # An editor shows a diagnostic's message in the hover by itself.
                if span.start <= offset <= span.end:
                    verdict = next(
                        (each for line, each in iterate_verdicts(checked) if line.span == span), None
                    )
                    if verdict and not verdict.diagnostic:
                        return HoverPart(span, render_message(verdict.message))
        return None

    server.diagnostic_providers.append(collect_diagnostics)
    server.hover_providers.append(make_hover)

    @server.command("luck.checks")
    def list_checks(context: CommandContext) -> CommandResult:
        checks = [serialize_line(server, *each) for each in iterate_verdicts(context.get_module())]
        return CommandResult({"checks": checks})

    @server.command("luck.check")
    async def run_checks(context: CommandContext) -> CommandResult:
        params, file = context.parse(_CheckParameters), session.get_tracked_file(context.get_module())
        sources, lines = file.checked.sources, list(filter(params.selects, file.check_lines))
        if not lines and (params.query or params.line):
            raise ParameterError(f"No `expect` or `test` line matches `{params.line or params.query}`.")
        await run_lines(context, file, lines, params.timeout or session.configuration.timeout)
        verdicts = [file.line_checks.get_verdict(line, 0, sources) for line in lines]
        checks = list(map(partial(serialize_line, server), lines, verdicts))
        return CommandResult({"checks": checks}, " ".join(verdict.message for verdict in verdicts))

    async def run_lines(
        context: CommandContext, file: TrackedFile, lines: list[CheckLine], timeout: float
    ) -> None:
        checks = file.line_checks
        snapshots = [file.get_query(line.query).lowered for line in lines]
        checks.request_lines(lines, timeout)
        server.notify_change()
        try:
            for line, snapshot in zip(lines, snapshots, strict=True):
                if checks.is_requested(line) and isinstance(snapshot, QuerySnapshot):
                    target = CommandTarget(line.query, snapshot, timeout)
                    try:
                        verdict = await context.run(target, "Checking a line", partial(check_line, line))
                    except CommandError as error:
                        verdict = make_error_verdict(line, error)
                    checks.store_verdict(line, verdict, session.configuration.budget, is_requested=True)
        finally:
            checks.cancel_lines(lines, 0)
