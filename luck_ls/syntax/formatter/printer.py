"""Prints tokens and gaps in one pass."""

from itertools import accumulate

from luck_ls.syntax.formatter.gaps import BreakGroup, Gap
from luck_ls.syntax.tokens import Token

MAX_LINE_WIDTH = 100
_MAX_INDENT = 72
"""Keeps the output size linear in the input size for deeply nested programs."""
_CONTINUATION_INDENT = 2


class Printer:
    def __init__(self, tokens: list[Token], gaps: list[Gap], line_break: str) -> None:
        self._token_texts = [token.text for token in tokens]
        self._gaps = gaps
        self._line_break = line_break
        self._pieces: list[str] = []
        self._column = self._indent = 0
        self._columns: list[int] = []
        """The start column of each token printed so far."""
        self._forced_break_counts = list(accumulate(map(_must_break, gaps)))
        widths = (
            len(_render_inline(gap)) + len(token) for gap, token in zip(gaps, self._token_texts, strict=False)
        )
        self._ends = list(accumulate(widths))
        """The end column of each token if the file were printed on one line."""
        self._run_ends = list(range(len(tokens)))
        """For each token, the index of the last token that must stay on the same line."""
        for index in reversed(range(len(tokens) - 1)):
            if not (gaps[index + 1].group or _must_break(gaps[index + 1])):
                self._run_ends[index] = self._run_ends[index + 1]

    def render_text(self) -> str:
        for gap, token in zip(self._gaps, self._token_texts, strict=False):
            self._write_gap(gap)
            self._columns.append(self._column)
            self._pieces.append(token)
            self._column += len(token)
        self._write_broken_gap(self._gaps[-1], 0)
        return "".join(self._pieces)

    def _write_gap(self, gap: Gap) -> None:
        if (group := gap.group) and self._should_break(group):
            base = self._columns[group.anchor] if group.anchor >= 0 else 0
            self._write_broken_gap(gap, base + gap.indent)
        elif gap.comments and gap.was_broken:
            self._write_broken_gap(gap, self._indent + _CONTINUATION_INDENT)
        elif gap.comments:
            self._write_text(_render_inline(gap))
        elif gap.space or (gap.padded_by and self._should_break(gap.padded_by)):
            self._pieces.append(" ")
            self._column += 1

    def _should_break(self, group: BreakGroup) -> bool:
        if group.broken is None:
            first, last = group.first, group.last
            width = self._ends[self._run_ends[last]] - self._ends[first] + len(self._token_texts[first])
            group.broken = (
                self._forced_break_counts[last] > self._forced_break_counts[first]
                or self._columns[first] + width > MAX_LINE_WIDTH
            )
        return group.broken

    def _write_broken_gap(self, gap: Gap, indent: int) -> None:
        on_new_line = not self._pieces
        for breaks, comment in gap.comments:
            self._write_separator(breaks, indent)
            self._write_text(comment)
            on_new_line = on_new_line or breaks > 0
        self._write_separator(gap.breaks or (0 if on_new_line else 1), indent)

    def _write_separator(self, breaks: int, indent: int) -> None:
        if not self._pieces:
            return
        if breaks:
            self._column = self._indent = min(indent, _MAX_INDENT)
            self._pieces.append(self._line_break * breaks + " " * self._indent)
        else:
            self._write_text(" ")

    def _write_text(self, text: str) -> None:
        self._pieces.append(text)
        last_break = max(text.rfind("\n"), text.rfind("\r"))
        self._column = self._column + len(text) if last_break < 0 else len(text) - last_break - 1


def _render_inline(gap: Gap) -> str:
    return " ".join(["", *(comment.text for comment in gap.comments), ""]) if gap.comments else gap.space


def _must_break(gap: Gap) -> bool:
    if not gap.comments:
        return gap.breaks > 0 and gap.group is not None
    return gap.was_broken or any("\n" in text or "\r" in text for _, text in gap.comments)
