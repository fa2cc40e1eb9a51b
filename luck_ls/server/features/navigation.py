"""Definitions, references and highlights."""

from collections.abc import Iterable

from lsprotocol import types

from luck_ls.ide import navigation
from luck_ls.ide.names import get_name_resolver
from luck_ls.server.language_server import Server
from luck_ls.syntax.source import Span


def register(server: Server) -> None:
    documents = server.documents

    def make_locations(spans: Iterable[Span]) -> list[types.Location]:
        return [location for span in spans if (location := documents.make_location(span))]

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def find_definitions(params: types.DefinitionParams) -> list[types.Location]:
        return make_locations(
            navigation.find_definitions(
                *documents.resolve_position(params.text_document.uri, params.position)
            )
        )

    @server.feature(types.TEXT_DOCUMENT_TYPE_DEFINITION)
    def find_type_definitions(params: types.TypeDefinitionParams) -> list[types.Location]:
        checked, offset = documents.resolve_position(params.text_document.uri, params.position)
        return make_locations(navigation.find_type_definitions(checked, offset))

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def find_references(params: types.ReferenceParams) -> list[types.Location]:
        checked, offset = documents.resolve_position(params.text_document.uri, params.position)
        if (found := get_name_resolver(checked).find_occurrence(offset)) is None:
            return []
        modules = navigation.find_referencing_modules(server.get_project(), checked, found.symbol)
        return make_locations(
            each.span
            for each in navigation.find_references(modules, found.symbol)
            if params.context.include_declaration or not each.is_definition
        )

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def find_highlights(params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
        kinds = types.DocumentHighlightKind
        return [
            types.DocumentHighlight(
                documents.positions.to_range(each.span), kinds.Write if each.is_definition else kinds.Read
            )
            for each in navigation.find_highlights(
                *documents.resolve_position(params.text_document.uri, params.position)
            )
        ]
