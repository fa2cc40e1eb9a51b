"""Constructs the lark parsers and locates the cache of their LALR tables."""

import os
import sys
from functools import cache
from pathlib import Path
from zlib import crc32

import lark
from lark import Lark, Token, UnexpectedToken

from luck_ls.syntax.ast_builder import TreeBuilder
from luck_ls.syntax.lexer import OnePassLexer


@cache
def get_parser() -> Lark:
    return _create_parser(TreeBuilder())


@cache
def _get_plain_parser() -> Lark:
    """A parser without `TreeBuilder`, which needs real tokens and rejects chained comparisons."""
    return _create_parser(None)


def _create_parser(transformer: TreeBuilder | None) -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    cache_path = _prepare_cache_path(grammar)
    return Lark(
        grammar,
        parser="lalr",
        lexer=OnePassLexer,
        start=["declaration", "query"],
        keep_all_tokens=True,
        transformer=transformer,
        cache=str(cache_path) if cache_path else False,
    )


def _prepare_cache_path(grammar: str) -> Path | None:
    """A file in the user's cache directory, or None if that directory cannot be created.

    Lark unpickles its cache, and its default path is a predictable name in the shared temporary directory,
    where another user could create the file. Lark rebuilds a stale or corrupt cache.
    """
    # Importing platformdirs would take longer than loading the tables.
    root = Path(os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", ""))
    try:
        directory = (root if root.is_absolute() else Path.home() / ".cache") / "luck-ls"
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError, RuntimeError:
        return None
    # Different versions use different files, so that they do not overwrite each other's tables.
    checksum = crc32(f"{grammar} {OnePassLexer} {lark.__version__}".encode())
    return directory / f"parser-{sys.implementation.cache_tag}-{checksum:08x}.cache"


class Recogniser:
    """The parser state after a prefix of a declaration or query, for testing which terminals may follow."""

    def __init__(self, text: str, start: str) -> None:
        """Raises `lark.UnexpectedInput` if `text` is not a valid prefix."""
        self._parser = _get_plain_parser().parse_interactive(text, start=start)
        self._parser.exhaust_lexer()

    def feed(self, terminal: str) -> None:
        self._parser.feed_token(Token(terminal, ""))

    def accepts(self, terminal: str) -> bool:
        if terminal not in self._parser.choices():  # type: ignore[no-untyped-call]
            return False
        # An LALR lookahead set is an over-approximation, so confirm by feeding the terminal to a copy.
        try:
            self._parser.copy(deepcopy_values=False).feed_token(Token(terminal, ""))  # type: ignore[no-untyped-call]
        except UnexpectedToken:
            return False
        return True
