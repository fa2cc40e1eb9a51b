"""Extracts `-- >>> query` comments and documentation comments."""

import re
from bisect import bisect_left
from inspect import cleandoc
from typing import NamedTuple

from luck_ls.syntax.parser import ParsedFile
from luck_ls.syntax.source import Source, Span

_QUERY_MARKER = re.compile(r"--[ \t]*>>>")
_NEXT_LINE = re.compile(r"(?:\r\n|\r|\n)[^\S\r\n]*")
_DECLARATION_PREFIX = re.compile(r"\s*(?:(?:fun|sig|data|record|class|let|[|={;(])\s*)*")


class CommentLine(NamedTuple):
    text: str
    """The comment without `--` and surrounding whitespace."""
    span: Span
    """The span of `text`."""


class QueryComment(NamedTuple):
    text: str
    """The query, without `-- >>>` and the white space around it."""
    span: Span
    """The span of `text`."""
    lines_below: tuple[CommentLine, ...]
    """The `--` lines directly below it, up to the next query, blank line or code."""


def find_query_comments(file: ParsedFile) -> list[QueryComment]:
    source, text = file.source, file.source.text
    queries: list[tuple[CommentLine, list[CommentLine]]] = []
    attached_end = None
    for start, end in file.comments if ">>>" in text else ():
        if marker := _QUERY_MARKER.match(text, start):
            query = _make_comment_line(source, marker.end(), end)
            attached_end = end if query.text else None
            if query.text:
                queries.append((query, []))
        elif attached_end and text[start] == "-" and _NEXT_LINE.fullmatch(text, attached_end, start):
            queries[-1][1].append(_make_comment_line(source, start + 2, end))
            attached_end = end
        else:
            attached_end = None
    return [QueryComment(*query, tuple(lines_below)) for query, lines_below in queries]


def _make_comment_line(source: Source, start: int, end: int) -> CommentLine:
    text = source.text[start:end].lstrip()
    start = end - len(text)
    text = text.rstrip()
    return CommentLine(text, Span(source, start, start + len(text)))


def extract_doc_comment(file: ParsedFile, offset: int) -> str:
    """The comments on the lines directly above a declared name, if it is the first on its line.

    A query, and the lines that belong to it, are not documentation.
    """
    source, text = file.source, file.source.text
    next_line_start = offset - source.get_position(offset)[1]
    if not _DECLARATION_PREFIX.fullmatch(text, next_line_start, offset):
        return ""
    lines: list[str] = []
    for start, end in reversed(file.comments[: bisect_left(file.comments, (next_line_start, 0))]):
        line_start = start - source.get_position(start)[1]
        if text[line_start:start].strip() or not _NEXT_LINE.fullmatch(
            text[end:next_line_start].lstrip(" \t")
        ):
            break
        if _QUERY_MARKER.match(text, start):
            lines = [line for line in lines if not line.startswith(("expect ", "test "))]
        elif text[start] == "-":
            lines.append(text[start:end].lstrip("-").removeprefix(" |").removeprefix(" ").rstrip())
        else:
            lines.append(cleandoc("\n".join(text[start + 2 : end - 2].strip("*").splitlines())))
        next_line_start = line_start
    return "\n".join(reversed(lines)).strip()


def find_query_start(text: str, comment_start: int) -> int | None:
    """The offset after `-- >>>`, or None if the comment is not a query."""
    marker = _QUERY_MARKER.match(text, comment_start)
    return marker.end() if marker else None


_TEST_MARKER = re.compile(r"test\s+")


def find_property_spans(comment: QueryComment) -> list[Span]:
    """The span of each property expression below `comment`."""
    return [
        Span(line.span.source, line.span.start + marker.end(), line.span.end)
        for line in comment.lines_below
        if (marker := _TEST_MARKER.match(line.text))
    ]
