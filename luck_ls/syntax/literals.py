"""Decodes the escapes of character and string literals."""

import re
from collections.abc import Iterator

from luck_ls.util.characters import ESCAPES, is_scalar_value
from luck_ls.util.text import quote_code

_CHARACTER = re.compile(r"\\u\{([0-9A-Fa-f]{1,6})\}|\\(.)|.", re.DOTALL)
_ESCAPE_HINT = (
    r"""The escapes are `\n`, `\r`, `\t`, `\\`, `\'`, `\"` and `\u{1F600}`. """
    r'In a regular expression, double the backslash: `"\\d"`.'
)


class InvalidLiteralError(Exception):
    def __init__(self, start: int, end: int, message: str, hint: str) -> None:
        self.start = start
        self.end = end
        self.message = message
        self.hint = hint


def decode_characters(literal: str, offset: int) -> Iterator[tuple[str, int, int]]:
    """Each character of the quoted `literal`, which starts at `offset`, with its range."""
    for match in _CHARACTER.finditer(literal, 1, len(literal) - 1):
        start, end = offset + match.start(), offset + match.end()
        digits, letter = match.groups()
        if letter and letter not in ESCAPES:
            raise InvalidLiteralError(start, end, f"{quote_code(match[0])} is not an escape.", _ESCAPE_HINT)
        code_point = int(digits, 16) if digits else ord(ESCAPES[letter] if letter else match[0])
        if not is_scalar_value(code_point):
            message = f"U+{code_point:04X} is not a Unicode scalar value."
            raise InvalidLiteralError(start, end, message, "Use 0 to D7FF, or E000 to 10FFFF.")
        yield chr(code_point), start, end


def decode_literal(literal: str, offset: int) -> str:
    """The value of `literal`. Raises `InvalidLiteralError`."""
    text = "".join([character for character, _, _ in decode_characters(literal, offset)])
    if literal[0] == "'" and len(text) != 1:
        message = f"A `Char` is one character, and this literal has {len(text)}."
        raise InvalidLiteralError(offset, offset + len(literal), message, "Put a string in double quotes.")
    return text
