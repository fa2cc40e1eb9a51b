"""The regular expressions of `matches`: their syntax trees and their parser."""

import re
import string
from dataclasses import dataclass

from luck_ls.util.characters import CHARACTER_RANGE, MAX_CODE, encode_character
from luck_ls.util.interval_sets import Intervals, complement_intervals, unite_intervals

MAX_GROUP_DEPTH = 100
MAX_REPETITIONS = 100_000


class RegexError(Exception):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index
        """Of the offending character in the regular expression."""
        self.message = message


@dataclass(frozen=True, slots=True, eq=False)
class CharacterClass:
    accepted: Intervals
    generated: Intervals
    """Smaller than `accepted` for `.` and a negated class, which generate only `CHARACTER_RANGE`."""


@dataclass(frozen=True, slots=True, eq=False)
class Alternation:
    branches: tuple[tuple[Regex, ...], ...]
    """Each is a concatenation."""


@dataclass(frozen=True, slots=True)
class Repetition:
    body: CharacterClass | Alternation
    min_count: int
    max_count: int | None


type Regex = CharacterClass | Alternation | Repetition


def _encode_characters(characters: str) -> Intervals:
    return unite_intervals([(code, code) for code in map(encode_character, characters)])


_NAMED_CLASSES = {
    "d": _encode_characters(string.digits),
    "w": _encode_characters(string.ascii_letters + string.digits + "_"),
    "s": _encode_characters(string.whitespace),
}
_QUANTIFIERS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_COUNTS = re.compile(r"\{([0-9]{1,20})(,([0-9]{0,20}))?\}")


def parse_regex(text: str) -> Alternation:
    """Raises `RegexError`."""
    parser = _RegexParser(text)
    regex = parser.parse_alternation(0)
    if parser.index < len(text):
        raise RegexError(parser.index, "This `)` closes no group. Write `\\\\)` for the character.")
    return regex


class _RegexParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.index = 0

    def _peek(self, offset: int = 0) -> str:
        """The empty string at the end of the text."""
        return self.text[self.index + offset : self.index + offset + 1]

    def _accept(self, expected: str) -> bool:
        is_present = self._peek() == expected
        self.index += is_present
        return is_present

    def parse_alternation(self, depth: int) -> Alternation:
        branches: list[list[Regex]] = [[]]
        while self._peek() not in ("", ")"):
            if self._accept("|"):
                branches.append([])
            else:
                branches[-1].append(self._parse_quantifier(self._parse_atom(depth)))
        return Alternation(tuple(map(tuple, branches)))

    def _parse_atom(self, depth: int) -> CharacterClass | Alternation:
        start, character = self.index, self._peek()
        if character in "^$":
            raise RegexError(
                start, f"`matches` always tests the whole string. Remove the anchor `{character}`."
            )
        if character in "?*+{":
            message = f"`{character}` must follow a character, a class or a group."
            raise RegexError(start, f"{message} Write `\\\\{character}` for the character.")
        if self._accept("("):
            if self._peek() == "?":
                raise RegexError(self.index, "`(?` is not supported. A plain group is written `( )`.")
            if depth == MAX_GROUP_DEPTH:
                raise RegexError(start, f"Groups nest more deeply than the limit of {MAX_GROUP_DEPTH}.")
            group = self.parse_alternation(depth + 1)
            if not self._accept(")"):
                raise RegexError(start, "This `(` has no closing `)`.")
            return group
        if self._accept("["):
            return self._parse_class(start)
        if self._accept("."):
            return _negate_class(())
        codes = self._parse_character()
        return CharacterClass(codes, codes)

    def _parse_quantifier(self, body: CharacterClass | Alternation) -> Regex:
        start, character = self.index, self._peek()
        if character in _QUANTIFIERS:
            self.index += 1
            return Repetition(body, *_QUANTIFIERS[character])
        if character != "{":
            return body
        counts = _COUNTS.match(self.text, start)
        if counts is None:
            raise RegexError(start, "Expected `{m}`, `{m,}` or `{m,n}`. Write `\\\\{` for the character.")
        self.index = counts.end()
        min_count = int(counts[1])
        max_count = int(counts[3]) if counts[3] else None if counts[2] else min_count
        if max_count is not None and max_count < min_count:
            raise RegexError(start, f"The minimum count {min_count} is above the maximum {max_count}.")
        if (max_count or min_count) > MAX_REPETITIONS:
            raise RegexError(start, f"This count is above the limit of {MAX_REPETITIONS:,}.")
        return Repetition(body, min_count, max_count)

    def _parse_class(self, start: int) -> CharacterClass:
        is_negated = self._accept("^")
        intervals: list[tuple[int, int]] = []
        while not self._accept("]"):
            item_start = self.index
            if not self._peek():
                raise RegexError(start, "This `[` has no closing `]`.")
            if self.text.startswith("[:", item_start):
                raise RegexError(item_start, "POSIX classes are not supported. Write a range, such as `a-z`.")
            first = self._parse_character()
            if self._peek() == "-" and self._peek(1) not in ("", "]"):
                self.index += 1
                last = self._parse_character()
                if first[0][0] != first[-1][1] or last[0][0] != last[-1][1] or first > last:
                    raise RegexError(item_start, "A range must go from one character up to another.")
                first = ((first[0][0], last[0][0]),)
            intervals += first
        if not intervals:
            raise RegexError(start, "This class is empty. Write `\\\\]` for the character `]`.")
        codes = unite_intervals(intervals)
        return _negate_class(codes) if is_negated else CharacterClass(codes, codes)

    def _parse_character(self) -> Intervals:
        """A character, or an escape, which may name a class."""
        start = self.index
        is_escaped, character = self._accept("\\"), self._peek()
        self.index += 1
        if is_escaped and character in _NAMED_CLASSES:
            return _NAMED_CLASSES[character]
        if is_escaped and (not character or character not in string.punctuation):
            raise RegexError(start, "A backslash must be followed by punctuation, `d`, `w` or `s`.")
        return _encode_characters(character)


def _negate_class(codes: Intervals) -> CharacterClass:
    return CharacterClass(
        complement_intervals(codes, 0, MAX_CODE), complement_intervals(codes, *CHARACTER_RANGE)
    )
