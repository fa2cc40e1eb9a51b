"""The client's view of the workspace: URIs, versions, positions and edits."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from time import monotonic

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path

from luck_ls.ide.workspace import Workspace, normalize_path
from luck_ls.server.positions import PositionCodec
from luck_ls.server.worker.messages import CommandError
from luck_ls.syntax.diagnostics import Edit, LuckError
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule


class UnreadableDocumentError(CommandError):
    """The document is not open, and cannot be read from disk."""


@dataclass(eq=False)
class Document:
    uri: str
    """In the client's spelling, the only one that it is guaranteed to recognise."""
    version: int
    source: Source


def uri_to_source_name(uri: str) -> str:
    return to_fs_path(uri) or uri


class Documents:
    def __init__(self) -> None:
        self.workspace = Workspace()
        self.positions = PositionCodec()
        self.edited_at = 0.0
        self._open: dict[str, Document] = {}

    @property
    def open_documents(self) -> list[Document]:
        return list(self._open.values())

    def find(self, uri: str) -> Document | None:
        return self._open.get(normalize_path(uri_to_source_name(uri)))

    def find_by_source(self, source: Source) -> Document | None:
        return self._open.get(normalize_path(source.name))

    def did_open(self, item: types.TextDocumentItem) -> None:
        source = Source(uri_to_source_name(item.uri), item.text)
        self._open[normalize_path(source.name)] = Document(item.uri, item.version, source)
        self.workspace.update_buffer(source)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        document = self.find(params.text_document.uri)
        if document is None:
            return
        source = document.source
        for change in params.content_changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                _, start, end = self.positions.to_span(source, change.range)
                text = source.text[:start] + text + source.text[end:]
            source = Source(source.name, text)
        document.source, document.version = source, params.text_document.version
        self.edited_at = monotonic()
        self.workspace.update_buffer(source)

    def did_close(self, uri: str) -> None:
        self._open.pop(normalize_path(uri_to_source_name(uri)), None)
        self.workspace.close_buffer(uri_to_source_name(uri))

    def get_module(self, uri: str) -> CheckedModule:
        """The module for the current text. A file that is not open is read from disk."""
        try:
            return self.workspace.get_checked_module(uri_to_source_name(uri))
        except LuckError as error:
            raise UnreadableDocumentError(str(error), error.diagnostics) from None

    def resolve_position(self, uri: str, position: types.Position) -> tuple[CheckedModule, int]:
        """A document's module, and a position as an offset into its source."""
        checked = self.get_module(uri)
        return checked, self.positions.to_offset(checked.source, position)

    def get_uri(self, source: Source) -> str | None:
        """None for a text that is in no file, such as a query given in a command."""
        if document := self.find_by_source(source):
            return document.uri
        uri: str | None = from_fs_path(source.name)
        return uri if os.path.isabs(source.name) else None

    def make_location(self, span: Span) -> types.Location | None:
        uri = self.get_uri(span.source)
        return None if uri is None else types.Location(uri, self.positions.to_range(span))

    def make_text_edit(self, edit: Edit) -> types.TextEdit:
        return types.TextEdit(self.positions.to_range(edit.span), edit.text)

    def group_by_uri(self, edits: Iterable[Edit]) -> dict[str, list[Edit]]:
        groups: dict[str, list[Edit]] = {}
        for edit in edits:
            if uri := self.get_uri(edit.span.source):
                groups.setdefault(uri, []).append(edit)
        return groups

    def get_versioned_identifier(self, uri: str) -> types.OptionalVersionedTextDocumentIdentifier:
        document = self.find(uri)
        return types.OptionalVersionedTextDocumentIdentifier(uri, document.version if document else None)
