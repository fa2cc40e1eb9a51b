"""Standard output and standard error. Answers go to the first, and all else to the second."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import click

from luck_ls.render.layout import ASCII_SPELLING
from luck_ls.util.characters import PRINTED_LITERAL, escape_non_ascii
lazy from luck_ls.render.diagnostic_text import format_diagnostic
lazy from luck_ls.render.layout import Layout, Role
lazy from luck_ls.syntax.diagnostics import Diagnostic

_STYLES: dict[Role, dict[str, Any]] = {
    "heading": {"bold": True},
    "aside": {"dim": True},
    "bar": {"fg": "cyan"},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "information": {"fg": "blue", "bold": True},
}


class OutputError(OSError):
    """Standard output is closed or full."""


def configure_streams() -> None:
    """Transliterate π, ∅ and the like where the console encoding lacks them."""
    # Python gives None for a stream that the caller closed, as `2>&-` does.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    codecs.register_error("luck", _transliterate_error)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="luck")


def _transliterate_error(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    # A literal must keep its value, so its characters become Luck escapes.
    for literal in PRINTED_LITERAL.finditer(error.object, error.object.rfind("\n", 0, error.start) + 1):
        if literal.start() > error.start:
            break
        if literal.end() > error.start:
            return escape_non_ascii(error.object[error.start : literal.end()]).encode(), literal.end()
    text = error.object[error.start : error.end].translate(ASCII_SPELLING)
    return text.encode("ascii", "backslashreplace"), error.end


def detect_layout(stream: TextIO | None = None) -> Layout:
    """The encoding and colour support of `stream`, by default standard output."""
    stream = stream or sys.stdout
    glyphs = "".join(map(chr, ASCII_SPELLING))
    unicode = glyphs.encode(stream.encoding, "replace").decode(stream.encoding) == glyphs
    coloured = is_terminal(stream) and not os.environ.get("NO_COLOR")
    return Layout(unicode=unicode, colour=_apply_colour if coloured else None)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _apply_colour(text: str, role: Role) -> str:
    return click.style(text, **_STYLES[role])


def write_chunks(chunks: Iterable[str]) -> None:
    """Write and flush each chunk as it is produced."""
    for chunk in chunks:
        try:
            sys.stdout.write(chunk)
            sys.stdout.flush()
        except OSError as error:
            raise OutputError(error.errno, error.strerror) from None


def print_text(text: str) -> None:
    write_chunks((text, "\n"))


def print_json(data: object) -> None:
    print_text(json.dumps(data))


def print_error(text: str) -> None:
    print(text, file=sys.stderr)


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    stderr_layout = detect_layout(sys.stderr)
    if texts := [format_diagnostic(diagnostic, stderr_layout) for diagnostic in diagnostics]:
        print_error("\n\n".join(texts))
