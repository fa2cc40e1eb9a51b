"""The cause and the source location of a ∅."""

from luck_ls.runtime.outcomes import Reason
from luck_ls.syntax.source import Span
from luck_ls.util.text import escape_control_characters

_MAX_QUOTE_LENGTH = 40
_REASONS = {
    Reason.FALSE: "rejected",
    Reason.EMPTY_DOMAIN: "no integer fits",
    Reason.DEPTH: "the depth ran out",
    Reason.INTEGER_RANGE: "outside the integer range",
    Reason.NO_WEIGHT: "no positive weight",
}


def format_reason(reason: Reason) -> str:
    return _REASONS[reason]


def quote_source(span: Span) -> str:
    """A prefix of the first line of `span.text`."""
    line, column = span.source.get_position(span.start)
    length = min(span.end - span.start, _MAX_QUOTE_LENGTH)
    text = escape_control_characters(span.source.get_line(line)[column : column + length]).rstrip()
    return text if len(text) == span.end - span.start else f"{text} …"
