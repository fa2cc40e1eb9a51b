"""Queries of the client's capabilities, and conversions to the formats that they allow."""

from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import types
lazy from markdown_it import MarkdownIt
lazy from markdown_it.token import Token

_KIND_NAMES = {
    "function": "Function",
    "local function": "Function",
    "method": "Method",
    "field": "Field",
    "parameter": "Variable",
    "variable": "Variable",
    "unknown": "Variable",
    "constructor": "EnumMember",
    "type": "Enum",
    "record": "Struct",
    "class": "Interface",
    "instance": "Class",
    "keyword": "Keyword",
    "file": "File",
}
"""The member of `SymbolKind` and of `CompletionItemKind` for each kind of Luck symbol."""

_FALLBACK_KIND_NAMES = {"EnumMember": "Constructor", "Struct": "Class"}
"""A client that declares no `valueSet` knows only the kinds of LSP's first version."""


class Capabilities:
    """A `path` is a dotted attribute path in `ClientCapabilities`, such as `window.work_done_progress`."""

    def __init__(self, declared: types.ClientCapabilities | None = None) -> None:
        self._declared = declared

    def get(self, path: str) -> Any:
        """The capability's value, or None if the client did not declare it."""
        value: Any = self._declared
        for name in path.split("."):
            value = getattr(value, name, None)
        return value

    def convert_kind[K: (types.SymbolKind, types.CompletionItemKind)](
        self, kind: str, enum: type[K], path: str
    ) -> K:
        name = _KIND_NAMES[kind]
        return enum[name if self.get(f"{path}.value_set") else _FALLBACK_KIND_NAMES.get(name, name)]

    def convert_markdown(
        self, markdown: str, path: str = "text_document.hover.content_format"
    ) -> types.MarkupContent:
        """In the first known format of the client's list at `path`, or else as plain text."""
        formats = [kind for kind in self.get(path) or () if isinstance(kind, types.MarkupKind)]
        if formats[:1] == [types.MarkupKind.Markdown]:
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        text = "".join(_extract_text(MarkdownIt().parse(markdown))).rstrip()
        return types.MarkupContent(types.MarkupKind.PlainText, text)


def _extract_text(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        match token.type:
            case "inline":
                yield from _extract_text(token.children or ())
            case "list_item_open":
                yield f"{token.info}{token.markup} "
            case "paragraph_close":
                yield "\n" if token.hidden else "\n\n"
            case "softbreak" | "hardbreak" | "bullet_list_close" | "ordered_list_close":
                yield "\n"
            case "fence" | "code_block":
                yield token.content + "\n"
            case _:
                yield token.content
