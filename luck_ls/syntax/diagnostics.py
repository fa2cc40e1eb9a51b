"""Diagnostics, their quick fixes, and the exception that carries them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from luck_ls.syntax.source import Span

Severity = Literal["error", "warning", "information"]


@dataclass(frozen=True)
class Edit:
    span: Span
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Applies `edits` to `text`. They must be sorted and must not overlap."""
    pieces, copied_end = [], 0
    for edit in edits:
        pieces += [text[copied_end : edit.span.start], edit.text]
        copied_end = edit.span.end
    return "".join([*pieces, text[copied_end:]])


@dataclass(frozen=True)
class QuickFix:
    title: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Diagnostic:
    code: str
    """Stable, in kebab case, and listed in docs/errors.md."""
    span: Span
    message: str
    hint: str = ""
    """A suggested correction."""
    severity: Severity = "error"
    related: tuple[tuple[Span, str], ...] = ()
    fixes: tuple[QuickFix, ...] = ()

    def __str__(self) -> str:
        return f"{self.span}: {self.severity}: {self.message} [{self.code}]"


class LuckError(Exception):
    """Raised for a program or query that cannot be evaluated."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
