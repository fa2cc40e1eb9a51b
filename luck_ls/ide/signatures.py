"""Signature help, and the code action that inserts an inferred signature."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from luck_ls.ide.edit_validator import EditValidator
from luck_ls.ide.hover import render_documentation
from luck_ls.ide.names import get_name_resolver
from luck_ls.syntax.diagnostics import Edit, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.cursor import get_cursor_context
from luck_ls.typecheck.type_printer import show_types
from luck_ls.typecheck.types import split_function


class CallHelp(NamedTuple):
    label: str
    parameters: list[tuple[int, int]]
    """The start and end offset of each parameter in `label`."""
    active_parameter: int
    documentation: str


def make_call_help(checked: CheckedModule, offset: int) -> CallHelp | None:
    call = get_cursor_context(checked, offset).call
    if call is None or call.callee.scheme is None:
        return None
    parameters, result = split_function(call.callee.scheme.type)
    if call.argument_index >= len(parameters):
        return None
    *parameter_types, result_type = show_types(*parameters, result)
    label, label_ranges = call.callee.name, []
    for name, type_ in zip_longest(
        call.callee.parameters[: len(parameter_types)], parameter_types, fillvalue="_"
    ):
        text = f"({name} :: {type_})"
        label_ranges.append((len(label) + 1, len(label) + 1 + len(text)))
        label += f" {text}"
    text = render_documentation(get_name_resolver(checked), call.callee)
    return CallHelp(f"{label} :: {result_type}", label_ranges, call.argument_index, text)


def make_signature_fixes(checked: CheckedModule, selection: Span) -> Iterator[QuickFix]:
    """Yield a fix for the function whose first line contains the start of `selection`."""
    source = checked.source
    line = source.get_position(selection.start)[0]
    for offset, _ in checked.files[-1].declarations:
        if source.get_position(offset)[0] == line:
            yield from _make_signature_fix(checked, offset)


def _make_signature_fix(checked: CheckedModule, start: int) -> Iterator[QuickFix]:
    source = checked.source
    function = next((each for each in checked.functions if each.span.start == start), None)
    if function and function.signature_span is None:
        before = source.text[start - source.get_position(start)[1] : start]
        indent = "" if before.strip(" \t") else before
        signature = f"sig {function.name} :: {function.type}"
        edit = Edit(Span(source, start, start), signature + source.line_break + indent)
        # The inferred type may be incomplete after an error, or refer to a shadowed type name.
        if EditValidator(checked, [edit]).find_new_error() is None:
            yield QuickFix(f"Add the signature `{signature}`", (edit,))
