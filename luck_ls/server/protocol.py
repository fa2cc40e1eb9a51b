"""LSP's lifecycle rules and message conversion, added to pygls through its public hooks.

tests/server/test_specification.py names each assumption about pygls that this module makes.
"""

import logging
from enum import Enum, auto
from typing import Any, NoReturn

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    default_converter,
)

REPLACED_METHODS = (
    # pygls keeps a second copy of each text, split at other line breaks than LSP's.
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    # pygls does not stop a cancelled command.
    types.WORKSPACE_EXECUTE_COMMAND,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL,
    # pygls leaves requests after `shutdown` unanswered, and discards the exit status.
    types.SHUTDOWN,
    types.EXIT,
)

_REJECT = "$/luck/reject"
"""pygls sends responses only for handlers, so a request to reject is rerouted to this method."""

# This logger reports each error response and late cancellation. `Server.report_server_error` logs the bugs.
logging.getLogger("pygls.protocol.json_rpc").setLevel(logging.CRITICAL)


class LifecycleState(Enum):
    UNINITIALIZED = auto()
    RUNNING = auto()
    SHUT_DOWN = auto()


class LuckProtocol(LanguageServerProtocol):
    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.state = LifecycleState.UNINITIALIZED
        for method in REPLACED_METHODS:
            del self.fm.builtin_features[method]
        self.fm.add_builtin_feature(_REJECT, _raise_error)

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" not in data or "method" not in data:
            return super().structure_message(data)
        if self.get_message_type(data["method"]) is None:
            # JSON-RPC makes `params` optional, but pygls requires it for a method that it does not know.
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" not in data:
                raise
            error = JsonRpcInvalidParams(f"The parameters of {data['method']} are malformed.")
            return _make_rejection(data["id"], error)

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method and (error := self._find_lifecycle_error(method)):
            if hasattr(message, "id"):
                super().handle_message(_make_rejection(message.id, error))
            return
        if method == types.INITIALIZE:
            self.state = LifecycleState.RUNNING
        elif method == types.SHUTDOWN:
            self.state = LifecycleState.SHUT_DOWN
        super().handle_message(message)

    def _find_lifecycle_error(self, method: str) -> JsonRpcException | None:
        if method in (types.EXIT, _REJECT):
            return None
        match self.state:
            case LifecycleState.UNINITIALIZED if method != types.INITIALIZE:
                return JsonRpcServerNotInitialized(f"Received {method} before initialize.")
            case LifecycleState.RUNNING if method == types.INITIALIZE:
                return JsonRpcInvalidRequest("Received initialize a second time.")
            case LifecycleState.SHUT_DOWN:
                return JsonRpcInvalidRequest(f"Received {method} after shutdown.")
        return None


def create_converter() -> Converter:
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for definition in vars(types).values():
        if isinstance(definition, type) and issubclass(definition, Enum):
            converter.register_structure_hook(definition, _structure_enum)
    # Most of a large result is plain JSON already, which the default hook would copy value by value.
    converter.register_unstructure_hook(
        JsonRPCResponseMessage,
        lambda response: {"jsonrpc": response.jsonrpc, "id": response.id, "result": response.result},
    )
    return converter


def precompile_hooks(converter: Converter) -> None:
    """Compile the hooks that the first diagnostics and hover would otherwise wait for."""
    for received in (
        types.InitializedNotification,
        types.DidOpenTextDocumentNotification,
        types.HoverRequest,
    ):
        converter.get_structure_hook(received)
    for sent in (types.PublishDiagnosticsNotification, types.HoverResponse):
        converter.get_unstructure_hook(sent)


def _structure_enum(value: Any, enum: type[Enum]) -> Any:
    """LSP requires that an unknown value be tolerated. It is kept as it is, and equals no member."""
    try:
        return enum(value)
    except ValueError:
        return value


def _make_rejection(request_id: int | str, error: JsonRpcException) -> JsonRPCRequestMessage:
    return JsonRPCRequestMessage(request_id, _REJECT, LanguageServerProtocol.VERSION, error)


def _raise_error(error: JsonRpcException) -> NoReturn:
    raise error
