"""A diagnostic with its excerpt.

bst.luck:8:12: error: unknown name `bts` [unknown-name]
  8 |         && bts (size / 2) low x l
    |            ^^^
  hint: did you mean `bst`?
"""

from collections.abc import Iterator

from luck_ls.render.layout import PLAIN, Layout, Role, measure_width
from luck_ls.render.locations import format_location
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Span
from luck_ls.util.text import escape_control_characters

_MAX_LINE_LENGTH = 120
_CONTEXT_LENGTH = 30
_TAB = "    "


def format_diagnostic(diagnostic: Diagnostic, layout: Layout = PLAIN) -> str:
    severity = diagnostic.severity
    label = layout.apply_style(severity, severity)
    lines = [
        f"{format_location(diagnostic.span)}: {label}: {_format_text(diagnostic.message)} [{diagnostic.code}]"
    ]
    lines += _format_span(diagnostic.span, "^", severity, layout)
    for span, message in diagnostic.related:
        lines.append(
            f"  {format_location(span)}: {layout.apply_style('note', 'information')}: {_format_text(message)}"
        )
        lines += _format_span(span, "-", "information", layout)
    if diagnostic.hint:
        lines.append(f"  {layout.apply_style('hint', 'information')}: {_format_text(diagnostic.hint)}")
    return "\n".join(lines)


def _format_text(text: str) -> str:
    return "\n    ".join(map(escape_control_characters, text.split("\n")))


def _format_span(span: Span, mark: str, role: Role, layout: Layout) -> Iterator[str]:
    """A span's first line and, if it has more, its last."""
    source = span.source
    first, start = source.get_position(span.start)
    last = max(first, source.get_position(max(span.end - 1, 0))[0])
    if not source.text:
        return
    gutter = len(str(last + 1)) + 2
    for number in sorted({first, last}):
        line = source.get_line(number)
        if number > first:
            start = len(line) - len(line.lstrip())
        if number > first + 1:
            yield layout.apply_style("…".rjust(gutter), "aside")
        before, marked, after = (
            escape_control_characters(layout.transliterate(part).replace("\t", _TAB))
            for part in _clip_line(line, start, max(start, span.end - source.line_starts[number]))
        )
        yield f"{layout.apply_style(f'{number + 1:>{gutter}} |', 'aside')} {before}{marked}{after}".rstrip()
        marks = layout.apply_style(mark * max(measure_width(marked), 1), role)
        yield f"{layout.apply_style(' ' * gutter + ' |', 'aside')} {' ' * measure_width(before)}{marks}"


def _clip_line(line: str, start: int, end: int) -> tuple[str, str, str]:
    """The text before, in and after the span. A long line is clipped around the span."""
    before, marked, after = line[:start], line[start:end], line[end:]
    if len(line) <= _MAX_LINE_LENGTH:
        return before, marked, after
    if len(before) > _CONTEXT_LENGTH:
        before = "…" + before[-_CONTEXT_LENGTH:]
    available_width = _MAX_LINE_LENGTH - len(before)
    if len(marked) > available_width:
        return before, marked[:available_width], "…"
    available_width -= len(marked)
    return before, marked, after if len(after) <= available_width else after[:available_width] + "…"
