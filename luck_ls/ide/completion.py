"""Completion items at the cursor, ranked by relevance."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from lark import UnexpectedInput

from luck_ls.ide.names import get_expectation_spans, get_name_resolver, is_built_in
from luck_ls.ide.project import list_luck_files
from luck_ls.ide.symbol_search import rank_match
from luck_ls.syntax import ast
from luck_ls.syntax.lalr import Recogniser
from luck_ls.syntax.source import Span
from luck_ls.syntax.tokens import get_keywords, get_literals, tokenise_code
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment, find_property_spans
from luck_ls.typecheck.cursor import CursorContext, get_cursor_context
from luck_ls.typecheck.symbols import Symbol, SymbolKind
from luck_ls.typecheck.types import INVALID, NamedType, split_function

MAX_COMPLETION_ITEMS = 150
_REVERSED_WORD = re.compile(r"[\w'.]*[?#]?", re.ASCII)
_INCLUDE = re.compile(r'\s*include\s*"((?:[^"]*/)?)[^"/]*')
_DECLARATION_KEYWORDS = ("fun", "sig", "data", "record", "class", "instance", "include")
_TYPED_LOCAL_RANK, _TYPED_RANK, _LOCAL_RANK, _MODULE_RANK, _KEYWORD_RANK, _BUILT_IN_RANK = range(6)


class CompletionCandidate(NamedTuple):
    text: str
    kind: SymbolKind | Literal["keyword", "file"]
    rank: int
    symbol: Symbol | None = None


class CompletionResult(NamedTuple):
    replaced_span: Span
    candidates: list[CompletionCandidate]
    is_complete: bool
    """False if the list was truncated, so the client must request it again as the prefix changes."""


def compute_completions(checked: CheckedModule, offset: int) -> CompletionResult:
    source = checked.source
    line = source.text[offset - source.get_position(offset)[1] : offset]
    if include := _INCLUDE.fullmatch(line):
        prefix, candidates = line[include.end(1) :], _complete_files(Path(source.name), include[1])
    else:
        word = _REVERSED_WORD.match(line[::-1])
        prefix = word[0][::-1] if word else ""
        candidates = iter(()) if prefix[:1].isdigit() else _complete_code(checked, offset, prefix)
    items_by_text: dict[str, CompletionCandidate] = {}
    for item in candidates:
        items_by_text.setdefault(item.text, item)
    items = sorted(items_by_text.values(), key=lambda item: item.rank)
    if not (is_complete := len(items) <= MAX_COMPLETION_ITEMS):
        matching = [(rank, each) for each in items if (rank := rank_match(prefix, each.text)) is not None]
        items = [each for _, each in sorted(matching, key=lambda pair: pair[0])[:MAX_COMPLETION_ITEMS]]
    return CompletionResult(Span(source, offset - len(prefix), offset), items, is_complete)


def _complete_files(current_path: Path, directory: str) -> Iterator[CompletionCandidate]:
    if current_path.is_absolute():
        yield from (
            CompletionCandidate(path.stem, "file", _MODULE_RANK)
            for path in list_luck_files(current_path.parent / directory)
            if path != current_path
        )


def _complete_code(checked: CheckedModule, offset: int, prefix: str) -> Iterator[CompletionCandidate]:
    """Yield completion items. Among items with the same text, the first shadows the others."""
    names = get_name_resolver(checked)
    query = next((each for each in checked.query_comments if _contains_cursor(each.span, offset)), None)
    if query:
        for name, symbol in names.get_unknowns(query).items():
            if (
                symbol.kind == "unknown"
                and symbol.definition
                and not _contains_cursor(symbol.definition, offset)
            ):
                yield CompletionCandidate(f"?{name}", "unknown", _LOCAL_RANK, symbol)
    if prefix.startswith("?"):
        return
    if owner := _find_owning_query(checked, offset):
        cursor = CursorContext("expression", tuple(names.get_unknowns(owner).values()))
    else:
        cursor = get_cursor_context(checked, offset)
    if cursor.syntax_kind == "expression":
        yield from _rank_symbols(cursor, [*cursor.locals, *names.symbols.list_values()])
    elif cursor.syntax_kind == "pattern":
        constructors = [each for each in names.symbols.list_values() if each.kind == "constructor"]
        yield from _rank_symbols(
            cursor,
            [each for each in constructors if not cursor.expected or cursor.matches_expected_type(each)],
        )
    elif cursor.syntax_kind == "type":
        yield from _rank_symbols(cursor, [each for each in names.symbols.list_types() if each.kind == "type"])
    elif cursor.syntax_kind == "declaration":
        yield from (CompletionCandidate(word, "keyword", _MODULE_RANK) for word in _DECLARATION_KEYWORDS)
    if cursor.syntax_kind != "comment" and not owner:
        yield from _complete_from_grammar(checked, offset - len(prefix), query)


def _contains_cursor(span: Span, offset: int) -> bool:
    """Whether `offset` is in `span`, or is separated from its end only by spaces and tabs."""
    return span.start <= offset and not span.source.text[span.end : offset].strip(" \t")


def _find_owning_query(checked: CheckedModule, offset: int) -> QueryComment | None:
    """Return the owning query if `offset` is in a property, or in the parentheses of an expectation."""
    for comment in checked.query_comments:
        if any(_contains_cursor(line, offset) for line in find_property_spans(comment)):
            return comment
        for line in get_expectation_spans(comment):
            before = checked.source.text[line.start : offset] if _contains_cursor(line, offset) else ""
            token_texts = [token.text for token in tokenise_code(before)]
            if token_texts.count("(") > token_texts.count(")"):
                return comment
    return None


def _rank_symbols(cursor: CursorContext, symbols: list[Symbol]) -> Iterator[CompletionCandidate]:
    for index, symbol in enumerate(symbols):
        is_local = index < len(cursor.locals)
        if (is_local or _has_concrete_result(symbol)) and cursor.matches_expected_type(symbol):
            rank = _TYPED_LOCAL_RANK if is_local else _TYPED_RANK
        else:
            rank = _LOCAL_RANK if is_local else _BUILT_IN_RANK if is_built_in(symbol) else _MODULE_RANK
        yield CompletionCandidate(symbol.name, symbol.kind, rank, symbol)


def _has_concrete_result(symbol: Symbol) -> bool:
    """False for a polymorphic result type, which matches every expected type and so must not rank higher."""
    result = split_function(symbol.scheme.type)[1] if symbol.scheme else INVALID
    return isinstance(result, NamedType) and result is not INVALID


def _complete_from_grammar(
    checked: CheckedModule, start: int, query: QueryComment | None
) -> Iterator[CompletionCandidate]:
    """Yield the keywords that the grammar accepts at `start`, and names for a declaration head."""
    preceding = [each for each in checked.files[-1].declarations if each[0] < start]
    if query:
        before = checked.source.text[query.span.start : start]
    elif preceding:
        before = preceding[-1][1].fragment.text[: start - preceding[-1][0]]
    else:
        return
    yield from _complete_declaration_head(checked, before.strip())
    try:
        recogniser = Recogniser(before, "query" if query else "declaration")
    except UnexpectedInput:
        return
    for terminal, text in get_literals().items():
        if text in get_keywords() and recogniser.accepts(terminal):
            yield CompletionCandidate(text, "keyword", _KEYWORD_RANK)


def _complete_declaration_head(checked: CheckedModule, keyword: str) -> Iterator[CompletionCandidate]:
    if keyword == "instance":
        classes = [each for each in get_name_resolver(checked).symbols.list_types() if each.kind == "class"]
        yield from (CompletionCandidate(each.name, "class", _MODULE_RANK, each) for each in classes)
    elif keyword in ("fun", "sig"):
        nodes = [parsed.declaration for _, parsed in checked.files[-1].declarations]
        declared = {node.name.text for node in nodes if isinstance(node, ast.Signature)}
        defined = {node.name.text for node in nodes if isinstance(node, ast.Function)}
        missing = declared - defined if keyword == "fun" else defined - declared
        yield from (CompletionCandidate(name, "function", _MODULE_RANK) for name in sorted(missing))
