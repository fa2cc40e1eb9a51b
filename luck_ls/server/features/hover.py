"""Hover: the concatenated parts from `Server.hover_providers`."""

from lsprotocol import types

from luck_ls.ide.hover import make_name_hover
from luck_ls.server.language_server import Server, log_exceptions


def register(server: Server) -> None:
    server.hover_providers.append(make_name_hover)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def get_hover(params: types.HoverParams) -> types.Hover | None:
        checked, offset = server.documents.resolve_position(params.text_document.uri, params.position)
        parts = []
        for provider in server.hover_providers:
            with log_exceptions():
                if part := provider(checked, offset):
                    parts.append(part)
        if not parts:
            return None
        narrowest = min((part.span for part in parts), key=lambda span: span.end - span.start)
        text = "\n\n---\n\n".join(part.markdown for part in parts)
        return types.Hover(
            server.capabilities.convert_markdown(text), server.documents.positions.to_range(narrowest)
        )
