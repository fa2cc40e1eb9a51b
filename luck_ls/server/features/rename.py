"""Rename. A rejected rename is an error response, which editors display."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from luck_ls.ide import rename
from luck_ls.ide.markdown import disable_links
from luck_ls.server.language_server import Server


def register(server: Server) -> None:
    documents = server.documents

    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
        with _convert_rename_error():
            span = rename.prepare_rename(
                *documents.resolve_position(params.text_document.uri, params.position)
            )
        return types.PrepareRenamePlaceholder(documents.positions.to_range(span), span.text)

    @server.feature(types.TEXT_DOCUMENT_RENAME)
    def rename_symbol(params: types.RenameParams) -> types.WorkspaceEdit:
        checked, offset = documents.resolve_position(params.text_document.uri, params.position)
        with _convert_rename_error():
            edits = rename.rename_symbol(server.get_project(), checked, offset, params.new_name)
        return server.make_workspace_edit(edits)


@contextmanager
def _convert_rename_error() -> Iterator[None]:
    try:
        yield
    except rename.RenameError as error:
        raise JsonRpcException(disable_links(str(error)), types.LSPErrorCodes.RequestFailed.value) from None
