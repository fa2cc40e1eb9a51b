"""Source texts and spans."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# The line breaks that LSP defines. str.splitlines would also split at form feeds and U+2028.
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Source:
    """A text and its name: a path, or a label such as `<query>`."""

    name: str
    text: str

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, _LINE_BREAK.finditer(self.text))]

    @property
    def line_break(self) -> str:
        """The first line's terminator, to use for inserted lines."""
        match = _LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    @property
    def full_span(self) -> Span:
        return Span(self, 0, len(self.text))

    def get_position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 0, in code points."""
        line = bisect_right(self.line_starts, offset) - 1
        return line, offset - self.line_starts[line]

    def get_line(self, number: int) -> str:
        """The text of a line, counted from 0, without its line break."""
        starts = self.line_starts
        end = starts[number + 1] if number + 1 < len(starts) else len(self.text)
        return self.text[starts[number] : end].rstrip("\r\n")


class Span(NamedTuple):
    """The code points of a source from `start` up to, but not including, `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        line, column = self.source.get_position(self.start)
        return f"{self.source.name}:{line + 1}:{column + 1}"

    def __repr__(self) -> str:
        return f"<Span {self}>"
