"""Document synchronisation, and polling of the files on disk."""

import asyncio

from lsprotocol import types

from luck_ls.server.language_server import Server, log_exceptions

_POLL_INTERVAL_SECONDS = 1.0


def register(server: Server) -> None:
    def watch_disk(before: object = None) -> None:
        """Poll for changes to includes and a user's strategy, which few clients report."""
        present = before
        with log_exceptions():
            present = [(file.checked, file.options) for file in server.session.get_open_files().values()]
        if present != before:
            server.notify_change()
        asyncio.get_running_loop().call_later(_POLL_INTERVAL_SECONDS, watch_disk, present)

    server.on_initialized.append(watch_disk)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        server.documents.did_open(params.text_document)
        server.notify_change()

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        server.documents.did_change(params)
        server.notify_change()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        server.documents.did_close(params.text_document.uri)
        server.notify_change()
