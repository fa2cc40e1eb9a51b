"""Semantic token classification, cached for each block of declarations."""

from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from luck_ls.ide.names import find_comments_in, get_expectation_spans, get_name_resolver, tokenize_span
from luck_ls.syntax.source import Source, Span
from luck_ls.syntax.tokens import Token
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import find_property_spans
from luck_ls.typecheck.dependency_cache import find_names
from luck_ls.typecheck.functions import CheckedFunction
from luck_ls.typecheck.index import Occurrence

_PUNCTUATION = frozenset("()[]{},;_")


class SemanticToken(NamedTuple):
    """A semantic token. It never spans more than one line."""

    start: int
    end: int
    kind: str
    """A symbol's kind, or `keyword`, `number`, `string`, `symbol` or `comment`."""
    occurrence: Occurrence | None = None


class BlockCache[T]:
    """For one document: `convert` of each block's tokens, until its text or a name in it changes meaning."""

    def __init__(self, convert: Callable[[Span, Iterator[SemanticToken]], T]) -> None:
        self._convert = convert
        self._entries: dict[str, tuple[frozenset[str], T]] = {}
        self._declared_names: set[tuple[str, Hashable]] = set()
        self._prelude: object = None

    def get_blocks(self, checked: CheckedModule, within: Span) -> list[tuple[Span, T]]:
        """The blocks that overlap `within`, in order. Each starts at the start of a line."""
        declared_names = _describe_declared_names(checked)
        changed_names = {name for name, _ in declared_names ^ self._declared_names}
        previous = self._entries if checked.prelude is self._prelude else {}
        self._entries, self._declared_names, self._prelude = {}, declared_names, checked.prelude
        blocks = []
        for span in _split_blocks(checked):
            text = span.text
            entry = previous.get(text)
            if entry and not changed_names.isdisjoint(entry[0]):
                entry = None
            if span.start <= within.end and within.start < span.end:
                entry = entry or (find_names(text), self._convert(span, classify_tokens(checked, span)))
                blocks.append((span, entry[1]))
            if entry:
                self._entries[text] = entry
        return blocks


def _describe_declared_names(checked: CheckedModule) -> set[tuple[str, Hashable]]:
    """Each top-level name, with all that the classification of its uses depends on."""
    environment = checked.environment
    names: set[tuple[str, Hashable]] = {
        (name, each.datatype.key) for name, each in environment.constructors.items()
    }
    names.update(
        (spelling, each.key)
        for name, each in environment.types.items()
        for spelling in (name, name[0].lower() + name[1:])
    )
    names.update((name, "class") for name in environment.classes)
    for name, definition in checked.definitions.globals.items():
        parameters = definition.node.parameters if isinstance(definition, CheckedFunction) else ()
        names.add((name, (type(definition).__name__, *(each.name.text for each in parameters))))
    return names


def _split_blocks(checked: CheckedModule) -> Iterator[Span]:
    """Splits the source before each declaration that is the first text on its line."""
    source, starts = checked.source, [0]
    for offset, _ in checked.files[-1].declarations:
        column = source.get_position(offset)[1]
        if offset > column and not source.text[offset - column : offset].strip():
            starts.append(offset - column)
    return (Span(source, start, end) for start, end in pairwise([*starts, len(source.text)]))


def classify_tokens(checked: CheckedModule, block: Span) -> Iterator[SemanticToken]:
    """Yield tokens in source order. Queries, expectations and properties are classified as code."""
    source = checked.source
    occurrences = {
        each.span.start: each for each in reversed(get_name_resolver(checked).list_occurrences_in(block))
    }
    for token in _tokenize_with_queries(checked, block):
        kind, text, start, end = token
        if occurrence := occurrences.get(start):
            yield SemanticToken(start, end, occurrence.symbol.kind, occurrence)
        elif kind == "comment":
            yield from _split_by_line(source, token)
        elif kind in ("keyword", "number", "string", "symbol") and text not in _PUNCTUATION:
            yield SemanticToken(start, end, kind)


def _tokenize_with_queries(checked: CheckedModule, block: Span) -> Iterator[Token]:
    spans: list[Span] = []
    for comment in find_comments_in(checked, block):
        spans += [comment.span, *get_expectation_spans(comment), *find_property_spans(comment)]
    spans.sort(key=lambda span: -span.start)
    for token in tokenize_span(block):
        if spans and token.end > spans[-1].start:
            span = spans.pop()
            yield token._replace(end=span.start)
            for inner in tokenize_span(span):
                is_expect = inner.start == span.start and inner.text == "expect"
                yield inner._replace(kind="keyword") if is_expect else inner
        else:
            yield token


def _split_by_line(source: Source, comment: Token) -> Iterator[SemanticToken]:
    for line in range(source.get_position(comment.start)[0], source.get_position(comment.end)[0] + 1):
        line_start = source.line_starts[line]
        start, end = max(comment.start, line_start), min(comment.end, line_start + len(source.get_line(line)))
        if start < end:
            yield SemanticToken(start, end, "comment")
