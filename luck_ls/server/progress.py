"""Work-done progress for one command."""

import uuid

from lsprotocol import types

from luck_ls.ide.markdown import disable_links
from luck_ls.server.language_server import Server


class ProgressReporter:
    """Sends nothing if the client neither gave a token nor can create one. It never blocks the job."""

    def __init__(self, server: Server, token: types.ProgressToken | None, title: str, query: str) -> None:
        self.token = str(uuid.uuid4()) if token is None else token
        self._server = server
        self._begin_message = types.WorkDoneProgressBegin(
            title=title, cancellable=True, message=disable_links(query)
        )
        self._begun = self._ended = False
        if token is not None:
            self._begin()
        elif server.capabilities.get("window.work_done_progress"):
            params = types.WorkDoneProgressCreateParams(self.token)
            server.send_background_request(
                types.WINDOW_WORK_DONE_PROGRESS_CREATE, params, self._handle_creation
            )

    def report(self, activity: str) -> None:
        self._send(types.WorkDoneProgressReport(message=f"{self._begin_message.message}: {activity}"))

    def end(self) -> None:
        self._ended = True
        self._send(types.WorkDoneProgressEnd())

    def _handle_creation(self, result: None) -> None:
        self._begin()
        if self._ended:
            # The client releases a token only on an end notification.
            self.end()

    def _begin(self) -> None:
        self._begun = True
        self._send(self._begin_message)

    def _send(self, value: object) -> None:
        if self._begun:
            self._server.progress(types.ProgressParams(self.token, value))
