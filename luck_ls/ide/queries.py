"""The queries of a file, their code lenses, and the insertion of a query comment."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from luck_ls.ide.actions import CommandLens
from luck_ls.syntax.diagnostics import Edit
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.module import FunctionInfo

COMPUTE_TITLE = "Compute distribution"

_NAME = re.compile(r"[\w'.]+")
# Default arguments by parameter name, for the user to edit: small, with upper bounds above lower ones.
_DEFAULT_ARGUMENTS = (
    (re.compile("lo|min|from|start", re.I), 0),
    (re.compile("hi|max|up|to$|limit", re.I), 8),
)
_DEFAULT_SIZE = 4


class FileQuery(NamedTuple):
    text: str
    span: Span
    """The comment's text, or the function's name."""
    origin: Literal["comment", "function"]

    @property
    def rest_of_line(self) -> Span:
        source = self.span.source
        line = source.get_position(self.span.start)[0]
        return Span(source, self.span.start, source.line_starts[line] + len(source.get_line(line).rstrip()))


def list_comment_queries(checked: CheckedModule) -> list[FileQuery]:
    return [FileQuery(comment.text, comment.span, "comment") for comment in checked.query_comments]


@lru_cache(maxsize=8)
def list_file_queries(checked: CheckedModule) -> list[FileQuery]:
    """Return each `-- >>>` comment and each predicate that needs no arguments, in source order."""
    comments = list_comment_queries(checked)
    comment_texts = {comment.text for comment in comments}
    functions = [
        FileQuery(function.name, function.name_span, "function")
        for function in checked.functions
        if function.is_predicate and not _find_input_indices(function) and function.name not in comment_texts
    ]
    return sorted([*comments, *functions], key=lambda query: query.span.start)


def make_query_lenses(checked: CheckedModule, title: str, command: str) -> Iterator[CommandLens]:
    for query in list_file_queries(checked):
        yield CommandLens(query.span, title, command, {"query": query.text})


def make_add_query_lenses(checked: CheckedModule) -> Iterator[CommandLens]:
    called = {name[0] for comment in checked.query_comments if (name := _NAME.search(comment.text))}
    for function in checked.functions:
        if function.is_predicate and _find_input_indices(function) and function.name not in called:
            yield CommandLens(
                function.name_span, f"{COMPUTE_TITLE}…", "luck.addQuery", {"function": function.name}
            )


def create_query_comment(checked: CheckedModule, name: str) -> tuple[str, Edit] | None:
    """Return a query with default arguments and the edit that inserts it, or None for a non-predicate."""
    function = next((each for each in checked.functions if each.name == name and each.is_predicate), None)
    if function is None:
        return None
    input_indices = _find_input_indices(function)
    arguments = [
        str(_choose_default_argument(parameter.name))
        if index in input_indices
        else "?" + (parameter.name.strip("_") or f"x{index}")
        for index, parameter in enumerate(function.parameters[: max(input_indices, default=-1) + 1])
    ]
    text = " ".join([name, *arguments])
    return text, _insert_comment(checked.source, _find_declaration_start(function), f"-- >>> {text}")


def _find_input_indices(function: FunctionInfo) -> list[int]:
    """Return the indices of `Int` parameters, usually sizes and bounds. At least one stays unknown."""
    integers = [index for index, parameter in enumerate(function.parameters) if parameter.type == "Int"]
    return integers[:-1] if len(integers) == len(function.parameters) else integers


def _choose_default_argument(name: str) -> int:
    return next((number for pattern, number in _DEFAULT_ARGUMENTS if pattern.match(name)), _DEFAULT_SIZE)


def _find_declaration_start(function: FunctionInfo) -> int:
    """Return the start offset of `function`, or of its signature if that directly precedes it."""
    source, start, _ = function.span
    signature = function.signature_span
    if signature and signature.source == source and source.text[signature.end : start].isspace():
        return signature.start
    return start


def _insert_comment(source: Source, offset: int, comment: str) -> Edit:
    line, column = source.get_position(offset)
    before = source.get_line(line)[:column]
    line_break = source.line_break
    indent = before[: len(before) - len(before.lstrip(" \t"))]
    prefix = line_break + indent if before.strip() else ""
    return Edit(Span(source, offset, offset), f"{prefix}{comment}{line_break}{indent}")
