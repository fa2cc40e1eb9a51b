"""Tokenisation for lexical tools. It accepts any text, including invalid programs."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from luck_ls.syntax.lalr import get_parser
from luck_ls.syntax.lexer import collect_literals, compile_token_pattern
from luck_ls.syntax.scanner import scan_comments

type TokenKind = Literal[
    "keyword", "lower", "upper", "unknown", "number", "string", "symbol", "comment", "invalid"
]
_KINDS: dict[str, TokenKind] = {
    "LOWER": "lower",
    "UPPER": "upper",
    "UNKNOWN": "unknown",
    "NUMBER": "number",
    "CHARACTER": "string",
    "STRING": "string",
    "ARROW": "symbol",
}


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int


@cache
def get_literals() -> dict[str, str]:
    """The text of each keyword and symbol, by the name of its terminal."""
    return collect_literals(get_parser().terminals)


@cache
def get_keywords() -> frozenset[str]:
    return frozenset(text for text in get_literals().values() if text[-1].isalpha() or text[0].isalpha())


@cache
def _get_token_pattern() -> re.Pattern[str]:
    return compile_token_pattern(get_parser().terminals, get_parser().lexer_conf.ignore)


def tokenise_code(code: str) -> Iterator[Token]:
    """The tokens of a text that has no comments."""
    for match in _get_token_pattern().finditer(code):
        default_kind: TokenKind = "symbol" if match.lastgroup else "invalid"
        kind = "keyword" if match[0] in get_keywords() else _KINDS.get(match.lastgroup or "", default_kind)
        yield Token(kind, match[0], *match.span())


def tokenise_text(text: str) -> list[Token]:
    """All tokens in order, including comments. Only whitespace is omitted."""
    scanned = scan_comments(text)
    comments = [Token("comment", text[start:end], start, end) for start, end in scanned.comments]
    return sorted([*tokenise_code(scanned.code), *comments], key=lambda token: token.start)
