"""The integer codes of `Char` values, and their spelling in literals.

A code is the index of a Unicode scalar value among all scalar values: the code point, less the number of
surrogates below it. Codes have the order of code points, and the domain of an unknown needs no holes.
"""

import re
import sys

FIRST_SURROGATE = 0xD800
SURROGATE_COUNT = 0x800
MAX_CODE = sys.maxunicode - SURROGATE_COUNT
CHARACTER_RANGE = (ord(" "), ord("~"))
"""The codes to which a draw narrows a `Char` unknown that is not bounded on both sides."""

ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_ESCAPED = {character: f"\\{letter}" for letter, character in ESCAPES.items()}
PRINTED_LITERAL = re.compile(r"""(?<![\w'])'(?:[^'\\\r\n]|\\.)'|(?<!\\)"(?:[^"\\\r\n]|\\.)*+\"""")


def is_scalar_value(code_point: int) -> bool:
    return 0 <= code_point <= sys.maxunicode and not 0 <= code_point - FIRST_SURROGATE < SURROGATE_COUNT


def encode_character(character: str) -> int:
    """The code of `character`, which must be a scalar value."""
    code_point = ord(character)
    return code_point if code_point < FIRST_SURROGATE else code_point - SURROGATE_COUNT


def decode_character(code: int) -> str:
    return chr(code if code < FIRST_SURROGATE else code + SURROGATE_COUNT)


def decode_characters(codes: list[int]) -> str:
    try:
        return bytes(codes).decode("latin-1")
    except ValueError:
        return "".join(map(decode_character, codes))


def escape_text(text: str, quote: str = '"') -> str:
    """`text` as it is written between two `quote`s. Every character of the result is printable."""
    if text.isprintable() and quote not in text and "\\" not in text:
        return text
    return "".join([_escape_character(character, quote) for character in text])


def _escape_character(character: str, quote: str) -> str:
    if character.isprintable() and character not in (quote, "\\"):
        return character
    return _ESCAPED.get(character) or _format_code_point(character)


def escape_non_ascii(literal: str) -> str:
    """`literal`, or a part of one, in ASCII and with the same value."""
    return "".join([each if each.isascii() else _format_code_point(each) for each in literal])


def _format_code_point(character: str) -> str:
    return f"\\u{{{ord(character):X}}}"
