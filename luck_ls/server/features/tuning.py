"""`luck.tune`, and the command and code action that apply its result."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from luck_ls.ide.tuning import list_symbol_candidates, make_tuning_lenses
from luck_ls.server.command_context import CommandContext
from luck_ls.server.documents import Document
from luck_ls.server.features.code_actions import have_common_line
from luck_ls.server.jobs.command import CommandResult
from luck_ls.server.jobs.tuning import TuningParameters, prepare_tuning
from luck_ls.server.language_server import Server
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import QuickFix
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule


class _TuningResult(NamedTuple):
    sources: list[Source]
    """The fix holds for these texts only."""
    query: str
    fix: QuickFix


def register(server: Server) -> None:
    documents = server.documents
    latest_results: WeakKeyDictionary[Document, _TuningResult] = WeakKeyDictionary()

    def get_current_result(checked: CheckedModule) -> _TuningResult | None:
        document = documents.find_by_source(checked.source)
        result = latest_results.get(document) if document else None
        return result if result and result.fix.edits and result.sources == checked.sources else None

    @server.command("luck.tune")
    async def tune_weights(context: CommandContext) -> CommandResult:
        job, target = (
            prepare_tuning(context.parse(TuningParameters), server.session.strategies),
            context.resolve_target(),
        )
        command_result, fix = await context.run(target, "Tuning weights", job)
        checked = target.lowered.checked
        if document := documents.find_by_source(checked.source):
            latest_results[document] = _TuningResult(checked.sources, target.text, fix)
        return command_result

    @server.command("luck.applyTuning")
    async def apply_tuning(context: CommandContext) -> CommandResult:
        result = get_current_result(context.get_module())
        if result is None:
            raise CommandError("There are no tuned weights for the current text. Tune again.")
        if not server.capabilities.get("workspace.apply_edit"):
            raise CommandError(
                "This editor cannot apply edits from a command. Use the code action on the query."
            )
        await server.apply_edits(result.fix.title, result.fix.edits)
        return CommandResult(None)

    @server.command("luck.constants")
    def list_constants(context: CommandContext) -> CommandResult:
        target = context.resolve_target()
        return CommandResult({"constants": list_symbol_candidates(target.lowered.checked, target.text)})

    def find_actions(checked: CheckedModule, selection: Span) -> Iterator[QuickFix]:
        if result := get_current_result(checked):
            spans = [edit.span for edit in result.fix.edits]
            for comment in checked.query_comments:
                if comment.text == result.query:
                    spans += [comment.span, *[line.span for line in comment.lines_below]]
            spans += [each.name_span for each in checked.functions if each.name == result.query.split()[0]]
            if any(have_common_line(span, selection) for span in spans):
                yield result.fix

    server.action_providers.append(find_actions)
    server.lens_providers.append(make_tuning_lenses)
