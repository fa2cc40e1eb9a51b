"""Completion."""

from lsprotocol import types

from luck_ls.ide.completion import CompletionCandidate, compute_completions
from luck_ls.ide.hover import render_documentation
from luck_ls.ide.names import get_name_resolver
from luck_ls.server.language_server import Server

_KINDS = "text_document.completion.completion_item_kind"
_FORMATS = "text_document.completion.completion_item.documentation_format"


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["?", '"']))
    def list_completions(params: types.CompletionParams) -> types.CompletionList:
        checked, offset = server.documents.resolve_position(params.text_document.uri, params.position)
        found = compute_completions(checked, offset)
        replaced = server.documents.positions.to_range(found.replaced_span)

        def make_item(index: int, offer: CompletionCandidate) -> types.CompletionItem:
            text = offer.symbol and render_documentation(get_name_resolver(checked), offer.symbol)
            return types.CompletionItem(
                label=offer.text,
                kind=server.capabilities.convert_kind(offer.kind, types.CompletionItemKind, _KINDS),
                detail=(offer.symbol and offer.symbol.type) or None,
                documentation=server.capabilities.convert_markdown(text, _FORMATS) if text else None,
                sort_text=f"{index:03}",
                text_edit=types.TextEdit(replaced, offer.text),
            )

        items = [make_item(index, offer) for index, offer in enumerate(found.candidates)]
        return types.CompletionList(is_incomplete=not found.is_complete, items=items)
