"""Formatting. The style has no options, so the client's are ignored."""

from lsprotocol import types

from luck_ls.ide.formatter import compute_formatting_edit
from luck_ls.server.language_server import Server


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    def format_document(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
        checked = server.documents.get_module(params.text_document.uri)
        edit = compute_formatting_edit(checked.files[-1])
        return [server.documents.make_text_edit(edit)] if edit else []
