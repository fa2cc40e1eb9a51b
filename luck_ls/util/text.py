"""Text helpers for messages."""

import re
from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches

from luck_ls.util.characters import PRINTED_LITERAL

_MAX_QUOTE_LENGTH = 200
_LITERAL_OR_WHITESPACE = re.compile(rf"{PRINTED_LITERAL.pattern}|\s+")
# These would move the cursor, reorder the line or fail to encode.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Replace the characters that are unsafe in one line of output. The length does not change."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def shorten_text(text: str, length: int) -> str:
    """Omit the middle of `text`, since long values often differ only at one end."""
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"


def collapse_whitespace(code: str) -> str:
    """Luck `code` on one line, with single spaces between its tokens. String literals are unchanged."""
    return _LITERAL_OR_WHITESPACE.sub(lambda match: " " if match[0].isspace() else match[0], code).strip()


def quote_code(text: str) -> str:
    text = collapse_whitespace(text[: _MAX_QUOTE_LENGTH * 4])
    return f"`{text}`" if len(text) <= _MAX_QUOTE_LENGTH else f"`{text[:_MAX_QUOTE_LENGTH]}…`"


def join_with_conjunction(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def convert_to_clause(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def format_count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def format_unknown_name(kind: str, name: str, known_names: Iterable[str]) -> str:
    matches = get_close_matches(str(name), list(known_names), n=1)
    return f"the program has no {kind} `{name}`" + (f"; did you mean `{matches[0]}`?" if matches else "")
