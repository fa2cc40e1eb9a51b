"""Pre-scans a file for its comments and the start offset of each declaration."""

import re
from typing import NamedTuple

_CHARACTER = r"'(?<![A-Za-z0-9_'.]')(?:[^'\\\r\n]|\\[^\r\n][\w{}]*)'"
# The lookbehind keeps the scan of an unclosed string that is full of escaped quotes linear.
_STRING = r'"(?<!\\")(?:[^"\\\r\n]|\\[^\r\n])*+"'
_LITERAL = f"{_CHARACTER}|{_STRING}"
_QUOTES = "'\""
_COMMENT_OR_LITERAL = re.compile(rf"--[^\r\n]*|\(\*|{_LITERAL}")
_COMMENT_BRACKET = re.compile(r"\(\*|\*\)")
_NON_NEWLINE = re.compile(r"[^\r\n]")
_SCANNED_KEYWORDS = (
    "data",
    "record",
    "class",
    "instance",
    "include",
    "sig",
    "fun",
    "let'",
    "let",
    "fresh",
    "in",
)
# Each alternative starts with a literal, which lets the matcher skip ahead.
_KEYWORD = re.compile(
    "|".join([_LITERAL, *(rf"{word}(?<![\w'.?]{word})(?![\w'.])" for word in _SCANNED_KEYWORDS)]), re.ASCII
)
_LAMBDA_HEAD = re.compile(r"(?:[\w'.\s{}:]|\([\w'.\s,(]{0,400}+\)+){1,400}+(?:->|→)")
_WHITESPACE = re.compile(r"[\s\ufeff]*")


class ScanResult(NamedTuple):
    code: str
    """The text with comments replaced by spaces, so that offsets are unchanged."""
    comments: list[tuple[int, int]]
    unclosed_comment: int | None


def scan_comments(text: str) -> ScanResult:
    pieces: list[str] = []
    comments: list[tuple[int, int]] = []
    unclosed = None
    copied_end = position = 0
    while match := _COMMENT_OR_LITERAL.search(text, position):
        start, position = match.span()
        if text[start] in _QUOTES:
            continue
        if text[start] == "-":
            spaces = " " * (position - start)
        else:
            end = _find_block_comment_end(text, position)
            if end is None:
                unclosed = start
            position = end or len(text)
            spaces = _NON_NEWLINE.sub(" ", text[start:position])
        pieces += (text[copied_end:start], spaces)
        comments.append((start, position))
        copied_end = position
    return ScanResult("".join([*pieces, text[copied_end:]]), comments, unclosed)


def _find_block_comment_end(text: str, position: int) -> int | None:
    depth = 1
    for bracket in _COMMENT_BRACKET.finditer(text, position):
        depth += 1 if bracket[0] == "(*" else -1
        if not depth:
            return bracket.end()
    return None


def find_declaration_starts(code: str) -> list[int]:
    """The start offset of each declaration, and of any other text before the first."""
    starts: list[int] = []
    # One entry per construct whose `in` has not been seen. For `let fun` and `let sig`, it lists the offsets
    # of the `fun` and `sig` keywords inside, which are local if the `in` follows. Otherwise it is None.
    open_bindings: list[list[int] | None] = []

    def flush_open_bindings() -> None:
        for nested_starts in open_bindings:
            starts.extend(start for start in nested_starts or () if code[start - 1] in "\r\n")
        open_bindings.clear()

    for match in _KEYWORD.finditer(code):
        word, start = match[0], match.start()
        if word == "fun" or word == "sig":
            if word == "fun" and _is_lambda(code, start):
                continue
            if open_bindings and (nested_starts := open_bindings[-1]) is not None:
                nested_starts.append(start)
                continue
        elif word == "in":
            del open_bindings[-1:]
            continue
        elif word in ("let", "let'", "fresh"):
            declares = word == "let" and _declares_functions(code, match.end())
            open_bindings.append([] if declares else None)
            continue
        elif word[0] in _QUOTES:
            continue
        if open_bindings:
            flush_open_bindings()
        starts.append(start)
    flush_open_bindings()
    first = _skip_whitespace(code, 0)
    return starts if first == len(code) or starts[:1] == [first] else [first, *starts]


def _skip_whitespace(code: str, position: int) -> int:
    match = _WHITESPACE.match(code, position)
    assert match
    return match.end()


def _declares_functions(code: str, position: int) -> bool:
    following = _KEYWORD.match(code, _skip_whitespace(code, position))
    return following is not None and following[0] in ("fun", "sig")


def _is_lambda(code: str, start: int) -> bool:
    """Whether the `fun` at `start` follows `(` or has a lambda head.

    At the start of a line both are required, because an unfinished declaration can end in `(`.
    """
    previous_index = start - 1
    while previous_index >= 0 and code[previous_index].isspace():
        previous_index -= 1
    if previous_index < 0:
        return False
    if code[start - 1] in "\r\n":
        return code[previous_index] == "(" and _LAMBDA_HEAD.match(code, start) is not None
    return code[previous_index] == "(" or _LAMBDA_HEAD.match(code, start) is not None
