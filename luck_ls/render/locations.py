"""Source locations, each formatted on one line."""

from luck_ls.inference.blame import format_reason, quote_source
from luck_ls.inference.results import Blame, ResultNote
from luck_ls.runtime.outcomes import Reason
from luck_ls.syntax.source import Span
from luck_ls.util.text import escape_control_characters


def format_location(span: Span) -> str:
    """`file:line:column`."""
    return escape_control_characters(str(span))


def format_note(note: ResultNote) -> str:
    message = escape_control_characters(note.message)
    return message if note.span is None else f"{format_location(note.span)}: {message}"


def format_failure(span: Span, reason: Reason) -> str:
    return f"{format_location(span)}: {format_reason(reason)}: {quote_source(span)}"


def format_blame(blame: Blame) -> str:
    callers = [
        f"{quote_source(caller)} at {_format_relative_location(caller, blame.span)}"
        for caller in blame.callers
    ]
    return format_failure(blame.span, blame.reason) + (
        f", called from {'; '.join(callers)}" if callers else ""
    )


def _format_relative_location(span: Span, other: Span) -> str:
    """Without the file, if it is that of `other`."""
    line, column = span.source.get_position(span.start)
    return f"{line + 1}:{column + 1}" if span.source == other.source else format_location(span)
