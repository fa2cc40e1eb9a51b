"""Name resolution for a module: the checker's index, extended to the comments that it does not check."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache

from luck_ls.lint.expectation_parser import find_expect_lines
from luck_ls.syntax import ast
from luck_ls.syntax.source import Source, Span
from luck_ls.syntax.tokens import Token, tokenise_text
from luck_ls.typecheck.checker import CheckedModule, load_prelude
from luck_ls.typecheck.comments import QueryComment, find_property_spans
from luck_ls.typecheck.functions import CheckedFunction
from luck_ls.typecheck.index import Occurrence, SymbolIndex
from luck_ls.typecheck.loader import get_canonical_path
from luck_ls.typecheck.queries import CheckedExpression
from luck_ls.typecheck.symbols import Symbol

_MAX_CACHED_MODULES = 8


class NameResolver:
    def __init__(self, checked: CheckedModule) -> None:
        self.checked = checked
        self._index = SymbolIndex(checked)
        self.symbols = self._index.symbols

    def find_occurrence(self, offset: int) -> Occurrence | None:
        """Return the occurrence in the module's own source that contains `offset` or ends at it."""
        if occurrence := self._index.find_occurrence_at(self.checked.source, offset):
            return occurrence
        comments = find_comments_in(self.checked, Span(self.checked.source, 0, offset + 1))[-1:]
        return next(
            (each for each in self._resolve_comments(comments) if each.span.start <= offset <= each.span.end),
            None,
        )

    def list_occurrences(self, source: Source, *name_filter: str) -> list[Occurrence]:
        """With `name_filter`, declarations whose text contains none of those names may be skipped."""
        indexed = self._index.list_occurrences(
            source, [name.lstrip("?").lower() for name in name_filter or [""]]
        )
        return indexed + self._comment_occurrences if source == self.checked.source else indexed

    def list_occurrences_in(self, span: Span) -> list[Occurrence]:
        """`span` must be in the module's own source, and hold whole declarations and query comments."""
        comments = find_comments_in(self.checked, span)
        return self._index.list_occurrences_in(span.start, span.end) + self._resolve_comments(comments)

    def get_unknowns(self, comment: QueryComment) -> dict[str, Symbol]:
        """Return a query's unknowns by name. An omitted argument resolves to the callee's parameter."""
        checked_query = self._queries_by_offset.get(comment.span.start)
        if checked_query is None:
            return {}
        fragment = checked_query.typed.reporter.fragment
        callee, _ = ast.flatten_application(checked_query.expression)
        callee_definition = (
            self.checked.find_definition(callee.text) if isinstance(callee, ast.Name) else None
        )
        symbols = {}
        for local, _ in checked_query.unknowns:
            name = local.name.text
            if fragment.get_span(local.name).text == f"?{name}":
                symbols[name] = self.symbols.get_local_symbol(local, fragment)
            else:
                symbols[name] = self._find_parameter(callee_definition, name) or Symbol(
                    name, "unknown", None, local.scheme
                )
        return symbols

    def _find_parameter(self, function: object, name: str) -> Symbol | None:
        if isinstance(function, CheckedFunction):
            for parameter in function.node.parameters:
                if parameter.name.text == name and (local := function.typed.locals.get(parameter.name)):
                    return self.symbols.get_local_symbol(local, function.typed.reporter.fragment)
        return None

    @cached_property
    def _queries_by_offset(self) -> dict[int, CheckedExpression]:
        placements = self.checked.fragment_offsets
        return {placements[each.typed.reporter.fragment][1]: each for each in self.checked.checked_queries}

    @cached_property
    def _comment_occurrences(self) -> list[Occurrence]:
        return self._resolve_comments(self.checked.query_comments)

    def _resolve_comments(self, comments: list[QueryComment]) -> list[Occurrence]:
        """Occurrences in expectations, properties and unparsable queries, resolved by name only."""
        occurrences: list[Occurrence] = []
        for comment in comments:
            if comment.span.start not in self._queries_by_offset:
                occurrences += self._resolve_tokens(tokenize_span(comment.span), {})
            for line in get_expectation_spans(comment):
                occurrences += self._resolve_tokens(
                    list(extract_expression_tokens(line)), self.get_unknowns(comment)
                )
            for line in find_property_spans(comment):
                occurrences += self._resolve_tokens(tokenize_span(line), self.get_unknowns(comment))
        return occurrences

    def _resolve_tokens(self, name_tokens: list[Token], unknowns: dict[str, Symbol]) -> Iterator[Occurrence]:
        checked = self.checked
        for kind, text, start, end in name_tokens:
            if symbol := unknowns.get(text.removeprefix("?")):
                pass
            elif kind == "lower" and checked.find_definition(text):
                symbol = self.symbols.get_global_symbol(text)
            elif kind == "upper" and text in checked.environment.constructors:
                symbol = self.symbols.get_constructor_symbol(checked.environment.constructors[text])
            else:
                continue
            yield Occurrence(Span(checked.source, start, end), symbol, None, False)


@lru_cache(_MAX_CACHED_MODULES)
def get_name_resolver(checked: CheckedModule) -> NameResolver:
    return NameResolver(checked)


def find_comments_in(checked: CheckedModule, span: Span) -> list[QueryComment]:
    comments = checked.query_comments
    first, last = (bisect_left(comments, offset, key=lambda each: each.span.start) for offset in span[1:])
    return comments[first:last]


def get_expectation_spans(comment: QueryComment) -> list[Span]:
    return [line.span for line in find_expect_lines(comment)]


def tokenize_span(span: Span) -> list[Token]:
    return [
        Token(kind, text, span.start + a, span.start + b) for kind, text, a, b in tokenise_text(span.text)
    ]


def extract_expression_tokens(expectation: Span) -> Iterator[Token]:
    """Yield the Luck tokens of an expectation: those in parentheses, except features such as `@size`."""
    depth, previous = 0, ""
    for token in tokenize_span(expectation):
        depth += (token.text == "(") - (token.text == ")")
        if depth > 0 and previous != "@":
            yield token
        previous = token.text


def is_built_in(symbol: Symbol) -> bool:
    return symbol.definition is None or _is_prelude(symbol.definition.source.name)


@lru_cache(_MAX_CACHED_MODULES)
def _is_prelude(name: str) -> bool:
    return get_canonical_path(name) == get_canonical_path(load_prelude().source.name)
