"""Code actions: fixes of diagnostics, those of providers, and every lens, as Helix shows none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated

from lsprotocol import types

from luck_ls.server.command_context import CommandContext
from luck_ls.server.features.diagnostics import make_lsp_diagnostic
from luck_ls.server.features.lenses import make_lens_command
from luck_ls.server.jobs.command import CommandResult
from luck_ls.server.language_server import Server, log_exceptions
from luck_ls.server.parameters import FieldConstraint, Text
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule

_APPLY_FIX = "luck.applyFix"


@dataclass(frozen=True)
class _FileEdits:
    uri: str
    digest: str
    """The hash of the text that the edits were computed for."""
    edits: tuple[tuple[int, int, str], ...]
    """The start offset, end offset and replacement text of each edit."""


@dataclass(frozen=True, kw_only=True)
class _FixParameters:
    title: Text
    files: Annotated[tuple[_FileEdits, ...], FieldConstraint("the list that a code action gave")]


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    def list_actions(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        uri, only = params.text_document.uri, params.context.only
        checked = server.documents.get_module(uri)
        selection = server.documents.positions.to_span(checked.source, params.range)
        actions = [
            action
            for fix, diagnostic in _find_fixes(server, checked, selection)
            if not only or _matches_kind(_get_kind(diagnostic), only)
            if (action := _make_action(server, fix, diagnostic))
        ]
        lenses = [] if only else server.collect_lenses(checked)
        return [
            *actions,
            *(make_lens_command(uri, lens) for lens in lenses if have_common_line(lens.span, selection)),
        ]

    @server.command(_APPLY_FIX)
    async def apply_fix(context: CommandContext) -> CommandResult:
        params = context.parse(_FixParameters)
        title, edits = params.title, []
        for file in params.files:
            source = server.documents.get_module(file.uri).source
            if _hash_text(source) != file.digest:
                raise CommandError(
                    f"Did not apply “{title}”: {source.name} changed after the action was offered. "
                    "Request the code action again."
                )
            edits += [Edit(Span(source, start, end), text) for start, end, text in file.edits]
        await server.apply_edits(title, edits)
        return CommandResult(None)


def _find_fixes(
    server: Server, checked: CheckedModule, selection: Span
) -> Iterator[tuple[QuickFix, Diagnostic | None]]:
    for diagnostic in server.collect_diagnostics(checked):
        if have_common_line(diagnostic.span, selection):
            yield from ((fix, diagnostic) for fix in diagnostic.fixes)
    for provider in server.action_providers:
        with log_exceptions():
            yield from ((fix, None) for fix in provider(checked, selection))


def _make_action(
    server: Server, fix: QuickFix, diagnostic: Diagnostic | None
) -> types.CodeAction | types.Command | None:
    """None if the client has no way to apply `fix`."""
    capabilities = server.capabilities
    can_apply = capabilities.get("workspace.apply_edit")
    if not capabilities.get("text_document.code_action.code_action_literal_support"):
        return _make_command(server, fix) if can_apply else None
    action = types.CodeAction(title=fix.title, kind=_get_kind(diagnostic))
    if diagnostic:
        action.diagnostics = [make_lsp_diagnostic(server, diagnostic)]
        if capabilities.get("text_document.code_action.is_preferred_support"):
            action.is_preferred = len(diagnostic.fixes) == 1
    # The client can detect a stale edit only by a version, which a closed file lacks.
    is_versioned = capabilities.get("workspace.workspace_edit.document_changes") and all(
        server.documents.find_by_source(edit.span.source) for edit in fix.edits
    )
    if is_versioned or not can_apply:
        action.edit = server.make_workspace_edit(fix.edits)
    else:
        action.command = _make_command(server, fix)
    return action


def _make_command(server: Server, fix: QuickFix) -> types.Command:
    """A command that applies `fix` only if each file that it edits still has the same text."""
    files = [
        {
            "uri": uri,
            "digest": _hash_text(edits[0].span.source),
            "edits": [(edit.span.start, edit.span.end, edit.text) for edit in edits],
        }
        for uri, edits in server.documents.group_by_uri(fix.edits).items()
    ]
    return types.Command(
        title=fix.title, command=_APPLY_FIX, arguments=[{"title": fix.title, "files": files, "show": True}]
    )


def _hash_text(source: Source) -> str:
    return sha256(source.text.encode(errors="surrogatepass")).hexdigest()


def _get_kind(diagnostic: Diagnostic | None) -> types.CodeActionKind:
    return types.CodeActionKind.QuickFix if diagnostic else types.CodeActionKind.RefactorRewrite


def _matches_kind(kind: str, parents: Sequence[str]) -> bool:
    return any((kind + ".").startswith(parent + ".") for parent in parents)


def have_common_line(first: Span, second: Span) -> bool:
    def get_line(offset: int) -> int:
        return first.source.get_position(offset)[0]

    return get_line(first.start) <= get_line(second.end) and get_line(second.start) <= get_line(first.end)
