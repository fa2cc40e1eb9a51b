"""Markdown construction that escapes user text."""

import re
from collections.abc import Callable
from string.templatelib import Interpolation, Template

from luck_ls.util.text import collapse_whitespace

_BACKTICKS = re.compile("`+")
_CODE = re.compile(r"`([^`]*[^`\s][^`]*)`")
# A line of = or - would turn the previous line into a heading.
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&#|~!$]|^[=-](?=[=\- \t]*$)", re.MULTILINE)


def render_markdown(template: Template) -> str:
    """Literal parts are Markdown. `{x}` is escaped, `{x:code}` is a code span and `{x:block}` is fenced."""
    formatters: dict[str, Callable[[str], str]] = {
        "": escape_markdown,
        "code": format_code_span,
        "block": format_code_block,
    }
    return "".join(
        formatters[part.format_spec](str(part.value)) if isinstance(part, Interpolation) else part
        for part in template
    )


def render_message(text: str) -> str:
    """One line of user text, in which only backticks are markup."""
    pieces = _CODE.split(text)
    return "".join(
        format_code_span(each) if index % 2 else escape_markdown(each) for index, each in enumerate(pieces)
    )


def format_code_block(text: str, language: str = "text") -> str:
    fence = _make_delimiter(text, min_length=3)
    return f"{fence}{language}\n{text}\n{fence}"


def format_code_span(text: str) -> str:
    text = collapse_whitespace(text)
    delimiter = _make_delimiter(text, min_length=1)
    return f"{delimiter} {text} {delimiter}" if "`" in text else f"{delimiter}{text}{delimiter}"


def escape_markdown(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def disable_links(text: str) -> str:
    """Break link syntax. VS Code shows a notification as plain text, but its links can run commands."""
    return text.replace("](", "] (")


def _make_delimiter(text: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
