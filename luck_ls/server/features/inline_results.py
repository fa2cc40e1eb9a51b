"""Results in the text: inlay hints, hovers and the diagnostics that running a query gives."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from luck_ls.ide import presentation
from luck_ls.ide.actions import InlineHint
from luck_ls.ide.result_tracker import TrackedFile
from luck_ls.server.background import has_pending_hints
from luck_ls.server.language_server import Server
from luck_ls.typecheck.checker import CheckedModule

_MAX_WAIT_SECONDS = 5
"""Well below editors' request timeouts."""


def register(server: Server) -> None:
    session = server.session

    def get_files(checked: CheckedModule) -> list[TrackedFile]:
        """An included file shows the figures of an open file that includes it, if it has none of its own."""
        return [session.get_tracked_file(checked), *session.get_open_files().values()]

    server.hover_providers.append(
        lambda checked, offset: presentation.make_query_hover(session.get_tracked_file(checked), offset)
    )
    server.hover_providers.append(
        lambda checked, offset: presentation.make_code_hover(checked.source, offset, get_files(checked))
    )
    server.diagnostic_providers.append(
        lambda checked: presentation.collect_query_diagnostics(session.get_tracked_file(checked))
    )

    def make_lsp_hint(hint: InlineHint) -> types.InlayHint:
        return types.InlayHint(
            position=server.documents.positions.to_position(hint.span.source, hint.span.end),
            label=hint.label,
            tooltip=server.capabilities.convert_markdown(hint.tooltip),
            padding_left=True,
        )

    changed = asyncio.Event()
    server.on_change.append(changed.set)

    async def wait_for_results() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_MAX_WAIT_SECONDS):
                while has_pending_hints(session):
                    changed.clear()
                    await changed.wait()

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def list_inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        # A client without refresh support, such as Helix, keeps this response until the next edit.
        if not server.capabilities.get("workspace.inlay_hint.refresh_support"):
            await wait_for_results()
        checked = server.documents.get_module(params.text_document.uri)
        visible_span = server.documents.positions.to_span(checked.source, params.range)
        file = session.get_tracked_file(checked)
        hints = list(presentation.make_hints(visible_span, file, get_files(checked)))
        hints += (
            presentation.make_line_hint(line, verdict)
            for line, verdict in presentation.iterate_line_verdicts(file, session.configuration.budget)
            if visible_span.start <= line.span.end <= visible_span.end
        )
        return [make_lsp_hint(hint) for hint in hints]
