"""Protocol-independent result types of editor features."""

from collections.abc import Mapping
from typing import NamedTuple

from luck_ls.syntax.source import Span


class HoverPart(NamedTuple):
    span: Span
    markdown: str


class CommandLens(NamedTuple):
    """A code lens that runs a server command. `fields` holds its arguments, except `uri` and `show`."""

    span: Span
    title: str
    command: str
    fields: Mapping[str, object]


class InlineHint(NamedTuple):
    span: Span
    """The hint is drawn at its end."""
    label: str
    tooltip: str = ""
    """Markdown."""
