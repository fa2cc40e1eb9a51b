"""Tokenises with one regular expression compiled from the grammar's terminals.

Lark's own lexer counts lines, which takes a third of the parse time, and cannot continue after an invalid
character.
"""

import re
from collections.abc import Collection, Iterator

from lark import Token, UnexpectedCharacters
from lark.common import LexerConf
from lark.lexer import Lexer, TerminalDef


def collect_literals(terminals: Collection[TerminalDef]) -> dict[str, str]:
    return {terminal.name: terminal.pattern.value for terminal in terminals if terminal.pattern.type == "str"}


def compile_token_pattern(terminals: Collection[TerminalDef], ignored: Collection[str]) -> re.Pattern[str]:
    """A match's `lastgroup` is its terminal, `fixed` for a symbol, or None for an invalid character.

    A keyword matches as a name.
    """
    patterns = {each.name: each.pattern.to_regexp() for each in terminals if each.pattern.type == "re"}
    whitespace = "|".join(patterns.pop(name) for name in ignored)
    patterns["fixed"] = "|".join(map(re.escape, sorted(collect_literals(terminals).values(), key=len)[::-1]))
    return re.compile(
        "|".join([*(f"(?P<{name}>{each})" for name, each in patterns.items()), f"(?!{whitespace})."])
    )


class OnePassLexer(Lexer):
    def __init__(self, configuration: LexerConf) -> None:
        self._pattern = compile_token_pattern(configuration.terminals, configuration.ignore)
        self._names = {text: name for name, text in collect_literals(configuration.terminals).items()}

    def lex(self, text: str) -> Iterator[Token]:  # type: ignore[override]
        for match in self._pattern.finditer(text):
            lexeme, (start, end) = match[0], match.span()
            if (name := self._names.get(lexeme) or match.lastgroup) is None:
                raise UnexpectedCharacters(text, start, -1, -1)  # type: ignore[no-untyped-call]
            yield Token(name, lexeme, start, None, None, None, None, end)
