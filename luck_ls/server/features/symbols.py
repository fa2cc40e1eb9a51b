"""Document symbols, workspace symbols and folding ranges."""

from collections.abc import Iterable

from lsprotocol import types

from luck_ls.ide.outline import OutlineEntry, build_outline, find_fold_ranges
from luck_ls.ide.symbol_search import DeclarationSearch, flatten_outline
from luck_ls.server.language_server import Server

_DOCUMENT_KINDS = "text_document.document_symbol.symbol_kind"
_WORKSPACE_KINDS = "workspace.symbol.symbol_kind"


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def list_folding_ranges(params: types.FoldingRangeParams) -> list[types.FoldingRange]:
        file = server.documents.get_module(params.text_document.uri).files[-1]
        return [
            types.FoldingRange(first, last, kind=types.FoldingRangeKind.Comment if is_comment else None)
            for first, last, is_comment in find_fold_ranges(file)
        ]

    documents = server.documents
    search = DeclarationSearch()

    def make_document_symbol(entry: OutlineEntry) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=entry.name,
            kind=server.capabilities.convert_kind(entry.kind, types.SymbolKind, _DOCUMENT_KINDS),
            range=documents.positions.to_range(entry.span),
            selection_range=documents.positions.to_range(entry.name_span),
            detail=entry.detail or None,
            children=[make_document_symbol(child) for child in entry.children] or None,
        )

    def make_flat_symbols(
        entries: Iterable[tuple[OutlineEntry, str]], kinds_path: str
    ) -> list[types.SymbolInformation]:
        return [
            types.SymbolInformation(
                name=entry.name,
                kind=server.capabilities.convert_kind(entry.kind, types.SymbolKind, kinds_path),
                location=location,
                container_name=container or None,
            )
            for entry, container in entries
            if (location := documents.make_location(entry.name_span))
        ]

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def list_document_symbols(
        params: types.DocumentSymbolParams,
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        checked = documents.get_module(params.text_document.uri)
        entries = build_outline(checked.files[-1], {each.name: each.type for each in checked.functions})
        if server.capabilities.get("text_document.document_symbol.hierarchical_document_symbol_support"):
            return [make_document_symbol(entry) for entry in entries]
        return make_flat_symbols(flatten_outline(entries), _DOCUMENT_KINDS)

    @server.feature(types.WORKSPACE_SYMBOL)
    def search_workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        return make_flat_symbols(
            search.find_matches(server.get_project().list_sources(), params.query), _WORKSPACE_KINDS
        )
