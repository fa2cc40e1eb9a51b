"""Text in fixed-width columns, for a terminal or a fenced block in an editor."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

lazy from gmpy2 import mpq
lazy from rich.cells import cell_len

from luck_ls.util.characters import PRINTED_LITERAL, escape_non_ascii
from luck_ls.util.text import escape_control_characters, shorten_text

ASCII_SPELLING = str.maketrans(
    {"π": "pi", "ρ": "rho", "λ": "lambda", "∅": "fail", "∞": "inf", "≈": "~", "≥": ">=", "≤": "<="}
    | {"×": "*", "–": "-", "…": "...", "→": "->", "▶": ">"}
    | dict.fromkeys("█▉▊▋▌", "#")
    | dict.fromkeys("▍▎▏", "|")
)
"""The ASCII replacement of every other character that the tables use."""


Role = Literal["heading", "aside", "bar", "error", "warning", "information"]

_EIGHTHS = ("", *"▏▎▍▌▋▊▉")
_SINGLE_WIDTH = re.compile(f"[ -~{''.join(map(chr, ASCII_SPELLING))}]*")
_MIN_VALUE_LENGTH = 40


def measure_width(text: str) -> int:
    """The width of printable `text` in terminal cells."""
    if _SINGLE_WIDTH.fullmatch(text):
        return len(text)
    return cell_len(text)


def format_bar(share: mpq, length: int) -> str:
    """A `share` above 1 ends in an overflow mark, and any `share` above 0 is visible."""
    if share > 1:
        return "█" * (length - 1) + "▶"
    full, rest = divmod(max(round(float(share) * length * 8), share > 0), 8)
    return "█" * full + _EIGHTHS[rest]


@dataclass(frozen=True)
class TableColumn:
    title: str = ""
    right: bool = False
    role: Role | None = None


@dataclass(frozen=True)
class Layout:
    width: int | None = None
    """Values are shortened to fit lines of about this length. With None they never are."""
    unicode: bool = True
    colour: Callable[[str, Role], str] | None = None

    def transliterate(self, text: str) -> str:
        if self.unicode:
            return text
        return PRINTED_LITERAL.sub(lambda literal: escape_non_ascii(literal[0]), text).translate(
            ASCII_SPELLING
        )

    def apply_style(self, text: str, role: Role | None) -> str:
        return self.colour(text, role) if self.colour and role and text else text

    def fit_value(self, value: str, indent: int) -> str:
        """A value that ends a line."""
        return (
            value if self.width is None else shorten_text(value, max(self.width - indent, _MIN_VALUE_LENGTH))
        )

    def pad_rows(
        self, columns: Sequence[TableColumn], rows: Sequence[Sequence[str]]
    ) -> tuple[list[str], int]:
        """The titles and then each row, all padded to one width, and that width.

        A column with nothing in it has zero width.
        """
        cells = [
            [self.transliterate(cell) for cell in row]
            for row in [[column.title for column in columns], *rows]
        ]
        widths = [max(map(measure_width, column)) for column in zip(*cells, strict=True)]
        lines = [
            "".join(
                self._pad(cell, width, column, "heading" if number == 0 else column.role) + "  "
                for cell, width, column in zip(row, widths, columns, strict=True)
                if width
            )
            for number, row in enumerate(cells)
        ]
        return lines, sum(width + 2 for width in widths if width)

    def format_table(self, columns: Sequence[TableColumn], rows: Sequence[Sequence[str]]) -> list[str]:
        """The last column is not padded, so it holds the values, which can be of any length."""
        margins, indent = self.pad_rows(columns[:-1], [row[:-1] for row in rows])
        last = [
            self.apply_style(columns[-1].title, "heading"),
            *(self.fit_value(row[-1], indent) for row in rows),
        ]
        return [(margin + text).rstrip() for margin, text in zip(margins, last, strict=True)]

    def _pad(self, cell: str, width: int, column: TableColumn, role: Role | None) -> str:
        padding = " " * (width - measure_width(cell))
        return (
            padding + self.apply_style(cell, role) if column.right else self.apply_style(cell, role) + padding
        )


PLAIN = Layout()


def join_paragraphs(*blocks: Sequence[str]) -> str:
    """Blocks of lines, with an empty line between those that have any."""
    return "\n\n".join("\n".join(block) for block in blocks if block)


def format_heading(query: str, description: str, layout: Layout) -> str:
    return layout.apply_style(f"{escape_control_characters(query)}: {description}", "heading")
