"""Commands that list, fingerprint, focus and add queries, and the lenses of queries."""

from dataclasses import dataclass
from hashlib import sha256

from luck_ls.ide.presentation import summarize_query
from luck_ls.ide.properties import make_property_lenses
from luck_ls.ide.queries import create_query_comment, make_add_query_lenses
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_feature, lower_query
from luck_ls.server.command_context import CommandContext
from luck_ls.server.jobs.command import CommandResult
from luck_ls.server.language_server import Server
from luck_ls.server.parameters import NonEmptyText, ParameterError, Text
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import LuckError


@dataclass(frozen=True, kw_only=True)
class _FingerprintParameters:
    feature: Text = ""


@dataclass(frozen=True, kw_only=True)
class _FocusParameters:
    query: NonEmptyText


@dataclass(frozen=True, kw_only=True)
class _AddQueryParameters:
    function: NonEmptyText


def register(server: Server) -> None:
    session = server.session
    server.lens_providers.append(make_add_query_lenses)
    server.lens_providers.append(make_property_lenses)

    @server.command("luck.queries")
    def list_queries(context: CommandContext) -> CommandResult:
        file = session.get_tracked_file(context.get_module())
        listed = [
            {
                "query": written.text,
                "range": server.documents.positions.to_range(written.span),
                "origin": written.origin,
                "state": file.get_query(written.text).state,
                "summary": summarize_query(file.get_query(written.text)),
                "converged": bool(
                    (analysis := file.get_query(written.text).analysis) and analysis.is_converged
                ),
            }
            for written in file.file_queries
        ]
        strategies = {
            "strategy": session.strategies.current,
            "strategies": session.strategies.available_names,
        }
        return CommandResult(
            {"queries": listed, "focus": file.focused_query and file.focused_query.text, **strategies}
        )

    @server.command("luck.fingerprint")
    def get_query_fingerprint(context: CommandContext) -> CommandResult:
        target, feature = context.resolve_target(), context.parse(_FingerprintParameters).feature.strip()
        checked, basis = target.lowered.checked, target.lowered.key
        inputs = [basis.fingerprint, basis.options.settings, basis.options.strategy_version]
        if feature not in ("", "@labels"):
            try:
                inputs.append(
                    compute_fingerprint(lower_feature(checked, lower_query(checked, target.text)[1], feature))
                )
            except LuckError as error:
                raise CommandError(str(error), error.diagnostics) from None
        return CommandResult({"fingerprint": sha256(repr(inputs).encode()).hexdigest()})

    @server.command("luck.focus")
    def set_focus(context: CommandContext) -> CommandResult:
        session.get_tracked_file(context.get_module()).focus_query(
            context.parse(_FocusParameters).query.strip()
        )
        server.notify_change()
        return CommandResult(None)

    @server.command("luck.addQuery")
    async def add_query(context: CommandContext) -> CommandResult:
        name, checked = context.parse(_AddQueryParameters).function, context.get_module()
        added = create_query_comment(checked, name)
        if added is None:
            raise ParameterError(f"`function` must name a predicate of the file, and `{name}` does not.")
        text, edit = added
        if not server.capabilities.get("workspace.apply_edit"):
            raise CommandError(f"This editor cannot apply edits. Write `-- >>> {text}` above the function.")
        await server.apply_edits("Add a query", [edit])
        session.get_tracked_file(context.get_module()).focus_query(text)
        server.notify_change()
        return CommandResult(
            {"query": text}, f"Added the query `{text}`. Edit its numbers to try other sizes."
        )
