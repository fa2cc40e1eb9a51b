"""The server object that every feature module registers with."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import wraps
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError, JsonRpcException, JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from luck_ls.ide.actions import CommandLens, HoverPart
from luck_ls.ide.markdown import disable_links
from luck_ls.ide.project import Project
from luck_ls.server.capabilities import Capabilities
from luck_ls.server.documents import Documents, UnreadableDocumentError
from luck_ls.server.jobs.command import SourceLocation
from luck_ls.server.protocol import LuckProtocol, create_converter
from luck_ls.server.session import Session
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import Diagnostic, Edit, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule

type HoverProvider = Callable[[CheckedModule, int], HoverPart | None]
"""Called with an offset into the module's source."""
type ActionProvider = Callable[[CheckedModule, Span], Iterable[QuickFix]]
"""Called with the selection. The fixes of diagnostics need no provider."""
type LensProvider = Callable[[CheckedModule], Iterable[CommandLens]]
type DiagnosticProvider = Callable[[CheckedModule], Iterable[Diagnostic]]

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    """A feature module has a `register(server)`, listed in `app.FEATURES`.

    It handles a method of its own with `@server.feature(...)`, or adds to one of the lists below.
    """

    protocol: LuckProtocol

    def __init__(self) -> None:
        self.converter = create_converter()
        super().__init__(
            "luck-ls", version("luck-ls"), protocol_cls=LuckProtocol, converter_factory=lambda: self.converter
        )
        self.capabilities = Capabilities()
        self.documents = Documents()
        self.session = Session(self.documents)
        self.converter.register_unstructure_hook(SourceLocation, self._unstructure_location)
        self.hover_providers: list[HoverProvider] = []
        self.action_providers: list[ActionProvider] = []
        self.lens_providers: list[LensProvider] = []
        self.diagnostic_providers: list[DiagnosticProvider] = []
        self.on_initialize: list[Callable[[types.InitializeParams], None]] = []
        self.on_initialized: list[Callable[[], None]] = []
        self.on_change: list[Callable[[], None]] = []
        """Called when any document, file or setting may have changed."""

    def feature[F: Callable[..., Any]](self, feature_name: str, options: Any = None) -> Callable[[F], F]:
        """As in pygls, except that a request on an unreadable document has the result null."""
        register = super().feature(feature_name, options)

        def decorate(handler: F) -> F:
            register(_suppress_unreadable_document(handler))
            return handler

        return decorate

    def notify_change(self) -> None:
        for listener in self.on_change:
            with log_exceptions():
                listener()

    def collect_diagnostics(self, checked: CheckedModule) -> list[Diagnostic]:
        """The diagnostics located in the module's own source."""
        results = list(checked.diagnostics)
        for provider in self.diagnostic_providers:
            with log_exceptions():
                results += provider(checked)
        return [diagnostic for diagnostic in results if diagnostic.span.source == checked.source]

    def collect_lenses(self, checked: CheckedModule) -> list[CommandLens]:
        results: list[CommandLens] = []
        for provider in self.lens_providers:
            with log_exceptions():
                results += provider(checked)
        return sorted(results, key=lambda lens: lens.span.start)

    def make_workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        documents = self.documents
        changes = {
            uri: [documents.make_text_edit(edit) for edit in group]
            for uri, group in documents.group_by_uri(edits).items()
        }
        if not self.capabilities.get("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes=changes)
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(documents.get_versioned_identifier(uri), text_edits)
                for uri, text_edits in changes.items()
            ]
        )

    async def apply_edits(self, title: str, edits: Iterable[Edit]) -> None:
        """Send `workspace/applyEdit`. Raises `CommandError` if the client rejects it."""
        params = types.ApplyWorkspaceEditParams(self.make_workspace_edit(edits), title)
        result = await self.workspace_apply_edit_async(params)
        if not result.applied:
            raise CommandError(f"The editor did not apply “{title}”. {result.failure_reason or ''}".rstrip())

    def get_project(self) -> Project:
        uris = list(self.workspace.folders) or [self.workspace.root_uri]
        directories = [path for uri in uris if uri and (path := to_fs_path(uri))]
        return Project(
            self.documents.workspace, directories, [each.source for each in self.documents.open_documents]
        )

    def show_message(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, disable_links(message)))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Log a bug, and show it if no response carries it. pygls calls this in its `except` block."""
        if isinstance(error, JsonRpcInternalError) or not isinstance(error, JsonRpcException):
            _log.exception("A handler failed")
        if source is FeatureNotificationError:
            super().report_server_error(error, source)

    def send_background_request(
        self, method: str, params: object = None, on_result: Callable[[Any], None] | None = None
    ) -> None:
        """Send a request without waiting. `on_result` is called only if it succeeds."""

        def handle_response(response: Future[Any]) -> None:
            if on_result and not response.cancelled() and response.exception() is None:
                on_result(response.result())

        self.protocol.send_request(method, params).add_done_callback(handle_response)

    def _unstructure_location(self, location: SourceLocation) -> Any:
        return self.converter.unstructure(self.documents.make_location(location.span))


def _suppress_unreadable_document(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A request can race with the closing or deletion of its document, which is not an error to show."""

    def handle(params: Any) -> Any:
        with suppress(UnreadableDocumentError):
            return handler(params)

    async def handle_async(params: Any) -> Any:
        with suppress(UnreadableDocumentError):
            return await handler(params)

    return wraps(handler)(handle_async if inspect.iscoroutinefunction(handler) else handle)


@contextmanager
def log_exceptions() -> Iterator[None]:
    """Log an exception instead of raising it, so that the other features still respond."""
    try:
        yield
    except Exception:
        _log.exception("A feature failed")
