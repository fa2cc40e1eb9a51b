"""Completes an unfinished declaration or query, so that the text before the cursor can be checked."""

from contextlib import suppress

from lark import UnexpectedInput

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.lalr import Recogniser
from luck_ls.syntax.parser import parse_fragment
from luck_ls.syntax.tokens import get_literals

# The first token that the parser accepts is appended, so closing tokens come first.
_CLOSING_TOKENS = (")", "]", "}", "then", "else", "in", "where", "=", "::", "->", "of", "%")
_SUFFIX_TOKENS = (*_CLOSING_TOKENS, "0", "x", "|", "||", "X")
_MAX_SUFFIX_TOKENS = 200


def parse_with_repair(before: str, word: str, after: str, *, query: bool) -> tuple[Fragment, ast.Node] | None:
    """Parses `before + word + after`, or else `before + word` with a generated suffix that completes it."""
    start = "query" if query else "declaration"
    with suppress(LuckError):
        return (fragment := Fragment("", before + word + after)), parse_fragment(fragment, start)
    with suppress(LuckError, UnexpectedInput):
        fragment = Fragment("", before + word + _generate_suffix(before + word, start))
        return fragment, parse_fragment(fragment, start)
    return None


def _generate_suffix(text: str, start: str) -> str:
    terminals = {text: name for name, text in get_literals().items()}
    terminals |= {"->": "ARROW", "0": "NUMBER", "x": "LOWER", "X": "UPPER"}
    recogniser = Recogniser(text, start)
    suffix = ""
    for _ in range(_MAX_SUFFIX_TOKENS):
        token = next((each for each in _SUFFIX_TOKENS if recogniser.accepts(terminals[each])), None)
        if recogniser.accepts("$END") or token is None:
            break
        recogniser.feed(terminals[token])
        suffix += f" {token}"
    return suffix
