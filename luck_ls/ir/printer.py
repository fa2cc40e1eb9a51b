"""Formats values in Luck syntax, on one line.

Generated code prints ordinary values. A loop prints those that are very deep or long, or have placeholders.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from gmpy2 import mpz

from luck_ls.ir.sizes import check_size
from luck_ls.ir.values import CHARACTER_LITERAL, CONS, STRING_LITERAL, Constructor, Value, is_tuple
from luck_ls.util.characters import escape_text

_MAX_STR_INTEGER = 10**1000
_MIN_STR_INTEGER = -_MAX_STR_INTEGER
_MAX_COMPILED_DEPTH = 200
"""Generated code copies the text of a value once for each level above it."""
_MAX_COMPILED_LENGTH = 1_000_000
"""A longer text needs `check_size`, since shared parts can make it exponential."""

type PrintContext = int
TOP_LEVEL, FIELD, TAIL = range(3)
"""The syntactic context of a value: top level, a constructor's field, or the tail of a list."""
type Piece = str | tuple[Value, PrintContext]
type _Printer = Callable[[Value, int], str]
"""Takes a value and the remaining depth."""


class _Layout(NamedTuple):
    """The text around and between the fields of a constructor."""

    opening: str
    separator: str
    closing: str
    field_context: PrintContext


_LIST_LAYOUT = _Layout("[", ", ", "]", TOP_LEVEL)


@cache
def _get_layout(constructor: Constructor, context: PrintContext) -> _Layout:
    if not constructor.arity:
        return _Layout(_LIST_LAYOUT.closing if context == TAIL else constructor.name, "", "", FIELD)
    if is_tuple(constructor):
        return _Layout("(", ", ", ")", TOP_LEVEL)
    is_field = context == FIELD
    return _Layout(f"{'(' * is_field}{constructor.name} ", " ", ")" * is_field, FIELD)


def show_integer(number: int, context: PrintContext = TOP_LEVEL) -> str:
    # str(int) refuses numbers past 4,300 digits.
    text = str(number if _MIN_STR_INTEGER < number < _MAX_STR_INTEGER else mpz(number))
    return f"({text})" if context == FIELD and number < 0 else text


def _show_literal(value: Value, _: int = 0) -> str:
    quote = value[0].name
    return f"{quote}{escape_text(value[1], quote)}{quote}"


def show_value(value: Value, *, as_field: bool = False) -> str:
    """`Node (-1) Empty Empty`, `[1, -2]`, `(1, True)`. Equal values of a type have equal texts.

    Characters print as integers unless `value` is decoded: use `Program.valuation_text` or `result_text`.
    """
    context = FIELD if as_field else TOP_LEVEL
    if type(value) is int:
        return show_integer(value, context)
    try:
        return _PRINTERS[context][value[0]](value, _MAX_COMPILED_DEPTH)
    except AttributeError, OverflowError, RecursionError, TypeError, ValueError:
        pieces = split_into_pieces(value, context)
    return "".join([piece if isinstance(piece, str) else _format_placeholder(*piece) for piece in pieces])


def _format_placeholder(value: Value, context: PrintContext) -> str:
    # A label can hold a list whose tail was never drawn.
    return ", ...]" if context == TAIL else str(value)


def split_into_pieces(value: Value, context: PrintContext) -> list[Piece]:
    """The text of `value` in pieces. A subvalue that is neither integer nor data stays a (value, context)."""
    check_size(value)
    pieces: list[Piece] = []
    pending: list[Piece] = [(value, context)]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str) or type(piece[0]) not in (tuple, int):
            pieces.append(piece)
            continue
        value, context = piece
        if type(value) is int:
            pieces.append(show_integer(value, context))
        elif value[0] is STRING_LITERAL or value[0] is CHARACTER_LITERAL:
            pieces.append(_show_literal(value))
        elif value[0] is CONS:
            pieces.append(_LIST_LAYOUT.separator if context == TAIL else _LIST_LAYOUT.opening)
            pending += (value[2], TAIL), (value[1], _LIST_LAYOUT.field_context)
        else:
            opening, separator, suffix, field_context = _get_layout(value[0], context)
            pieces.append(opening)
            for field in value[:0:-1]:
                pending += suffix, (field, field_context)
                suffix = separator
    return pieces


class _PrinterTable(dict[Constructor, _Printer]):
    """Its functions raise `OverflowError` past the limits, and `TypeError` at a placeholder."""

    def __init__(self, context: PrintContext) -> None:
        super().__init__({CONS: _show_list, STRING_LITERAL: _show_literal, CHARACTER_LITERAL: _show_literal})
        self._context = context

    def __missing__(self, constructor: Constructor) -> _Printer:
        *texts, field_context = _get_layout(constructor, self._context)
        create = _compile_printer(constructor.arity, field_context)
        self[constructor] = create(*texts, _PRINTERS[field_context])
        return self[constructor]


def _show_list(value: Value, depth: int) -> str:
    printers, items, length = _PRINTERS[_LIST_LAYOUT.field_context], [], 0
    while value[0] is CONS:
        _, item, value = value
        text = str(item) if type(item) is int else printers[item[0]](item, depth - 1)
        length += len(text)
        if length > _MAX_COMPILED_LENGTH or depth < 0:
            raise OverflowError
        items.append(text)
    return f"{_LIST_LAYOUT.opening}{_LIST_LAYOUT.separator.join(items)}{_LIST_LAYOUT.closing}"


@cache
def _compile_printer(arity: int, field_context: PrintContext) -> Callable[..., _Printer]:
    """Unrolled for `arity`, since a loop over the fields is much slower. The code contains no user text."""
    names = [f"f{index}" for index in range(arity)]
    integer = "{0} if {0} >= 0 else show_integer({0}, FIELD)" if field_context == FIELD else "{0}"
    data = "{0}[0].name if len({0}) == 1 else printers[{0}[0]]({0}, depth - 1)"
    field = "{{" + f"({integer}) if type({{0}}) is int else {data}" + "}}"
    lines = [
        "def create_printer(opening, separator, closing, printers):",
        " def show(value, depth):",
        "  if depth < 0: raise OverflowError",
        f"  _, {', '.join(names)} = value",
        "  text = f'{opening}" + "{separator}".join(map(field.format, names)) + "{closing}'",
        f"  if len(text) > {_MAX_COMPILED_LENGTH}: raise OverflowError",
        "  return text",
        " return show",
    ]
    namespace: dict[str, Any] = {"show_integer": show_integer, "FIELD": FIELD}
    exec("\n".join(lines), namespace)
    return namespace["create_printer"]  # type: ignore[no-any-return]


_PRINTERS = [_PrinterTable(TOP_LEVEL), _PrinterTable(FIELD)]
"""By context."""
