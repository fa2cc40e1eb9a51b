"""Document symbols and folding ranges. Both need only the syntax tree."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.parser import ParsedFile
from luck_ls.syntax.source import Span
from luck_ls.typecheck.symbols import SymbolKind

_BROKEN_DECLARATION_KINDS: dict[str, SymbolKind] = {
    "fun": "function",
    "data": "type",
    "record": "type",
    "class": "class",
}
_FOLDABLE_NODES = (ast.Case, ast.Branch, ast.If, ast.Function, ast.List, ast.Lambda)


class OutlineEntry(NamedTuple):
    name: str
    kind: SymbolKind | Literal["record", "instance"]
    span: Span
    name_span: Span
    detail: str
    children: list[OutlineEntry]


class FoldRange(NamedTuple):
    first_line: int
    last_line: int
    is_comment: bool


def build_outline(file: ParsedFile, types: Mapping[str, str]) -> Iterator[OutlineEntry]:
    """`types` maps top-level functions to types. A function's span includes a signature just before it."""
    previous_signature: tuple[int, str] | None = None
    for offset, (fragment, node, _) in file.declarations:
        entry = _OutlineBuilder(
            Span(file.source, offset, offset + len(fragment.text)), fragment.text
        ).build_entry(node)
        if entry and entry.kind == "function":
            start = (
                previous_signature[0]
                if previous_signature and previous_signature[1] == entry.name
                else offset
            )
            entry = entry._replace(span=entry.span._replace(start=start), detail=types.get(entry.name, ""))
        if entry:
            yield entry
        previous_signature = (offset, node.name.text) if isinstance(node, ast.Signature) else None


class _OutlineBuilder(NamedTuple):
    declaration_span: Span
    code: str

    def build_entry(self, node: ast.Declaration) -> OutlineEntry | None:
        match node:
            case ast.Function():
                return self._make_entry("function", node, node.name, self._build_local_functions(node))
            case ast.Data():
                variants = [self._make_entry("constructor", each, each.name, []) for each in node.variants]
                return self._make_entry("type", node, node.name, variants)
            case ast.Record():
                return self._make_entry("record", node, node.name, self._build_members("field", node.fields))
            case ast.Class():
                return self._make_entry("class", node, node.name, self._build_members("method", node.members))
            case ast.Instance():
                members = [self._make_entry("method", each, each.name, []) for each in node.members]
                return self._make_entry("instance", node, node.head, members)
            case ast.InvalidDeclaration() if node.names and node.keyword in _BROKEN_DECLARATION_KINDS:
                return self._make_entry(_BROKEN_DECLARATION_KINDS[node.keyword], node, node.names[0], [])
        return None

    def _build_members(self, kind: SymbolKind, members: list[ast.Signature]) -> list[OutlineEntry]:
        return [
            self._make_entry(kind, each, each.name, [])._replace(detail=self._get_text(each.type))
            for each in members
        ]

    def _build_local_functions(self, function: ast.Function) -> list[OutlineEntry]:
        nodes = ast.walk_tree(function.body) if "let" in self.code else ()
        return [
            self._make_entry("local function", n, n.name, []) for n, _ in nodes if isinstance(n, ast.Function)
        ]

    def _make_entry(
        self,
        kind: SymbolKind | Literal["record", "instance"],
        node: ast.Node,
        name: ast.Node,
        children: list[OutlineEntry],
    ) -> OutlineEntry:
        return OutlineEntry(
            self._get_text(name), kind, self._get_span(node), self._get_span(name), "", children
        )

    def _get_span(self, node: ast.Node) -> Span:
        return Span(
            self.declaration_span.source,
            self.declaration_span.start + node.start,
            self.declaration_span.start + node.end,
        )

    def _get_text(self, node: ast.Node) -> str:
        return " ".join(self.code[node.start : node.end].split())


def find_fold_ranges(file: ParsedFile) -> list[FoldRange]:
    """Return the outermost folding range that starts on each line."""
    source = file.source
    folds_by_line: dict[int, FoldRange] = {}

    def add_fold(start: int, end: int, is_comment: bool = False) -> None:
        first, last = source.get_position(start)[0], source.get_position(end)[0]
        if first < last:
            folds_by_line.setdefault(first, FoldRange(first, last, is_comment))

    for offset, (_, root, _) in file.declarations:
        for node, _ in ast.walk_tree(root):
            if node is root or isinstance(node, _FOLDABLE_NODES):
                add_fold(offset + node.start, offset + node.end)
    for start, end in _find_comment_blocks(file):
        add_fold(start, end, is_comment=True)
    return sorted(folds_by_line.values())


def _find_comment_blocks(file: ParsedFile) -> list[tuple[int, int]]:
    """Return the ranges of whole-line comments, merged across adjacent lines."""
    source = file.source
    blocks: list[tuple[int, int]] = []
    for start, end in file.comments:
        line, column = source.get_position(start)
        if not source.text[start - column : start].strip():
            adjacent = blocks and source.get_position(blocks[-1][1])[0] == line - 1
            blocks.append((blocks.pop()[0] if adjacent else start, end))
    return blocks
