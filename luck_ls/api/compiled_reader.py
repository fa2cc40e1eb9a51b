"""Converts Python objects of known types to runtime values, with one generated function for each class.

It caches the layouts that a `Reader` finds, and leaves text, errors and deep values to that reader.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache, partial
from operator import attrgetter
from typing import Any

from luck_ls.api.classes import Classes
from luck_ls.api.data import Data
from luck_ls.api.reader import Reader
from luck_ls.ir.values import CONS, NIL, Value, get_tuple_constructor
from luck_ls.typecheck.environment import LISTS
from luck_ls.typecheck.types import INT, NamedType, Type

type Read = Callable[[Any], Value]


class _ReadTable(dict[type, Read]):
    """The function that reads each Python class as one Luck type."""

    def __init__(self, compile_reader: Callable[[object], Read]) -> None:
        self._compile_reader = compile_reader

    def __missing__(self, value_class: type) -> Read:
        return lambda value: self.setdefault(value_class, self._compile_reader(value))(value)


class CompiledReader:
    """Its functions can raise any exception for a value that is ill-typed, cyclic or deep."""

    def __init__(self, reader: Reader, classes: Classes) -> None:
        self._reader = reader
        self._classes = classes
        self._tables: dict[Type, _ReadTable] = {}

    def compile_fields(self, types: Sequence[Type], head: object, get_fields: Read | None = None) -> Read:
        """A function that returns `head` followed by each field of a value, which is by default a tuple."""
        factory = _compile_factory(tuple([type_ == INT for type_ in types]), get_fields is not None)
        return factory(head, get_fields, *map(self._get_table, types))

    def _get_table(self, type_: Type) -> _ReadTable:
        if type_ not in self._tables:
            self._tables[type_] = _ReadTable(partial(self._compile_reader, type_))
        return self._tables[type_]

    def _compile_reader(self, type_: Type, value: object) -> Read:
        assert type(type_) is NamedType
        read_general: Read = partial(self._reader.read, type_=type_, name="")
        if type(value) is int and type_ == INT:
            return int
        if value is None or isinstance(value, bool | Enum):
            return cache(read_general)
        if self._classes.has_constants(type(value)):
            return read_general
        layout = self._reader.find_layout(value, type_)
        if layout is None and type(value) is list and type_.name == LISTS.key:
            return partial(_read_list, self._get_table(type_.arguments[0]))
        if layout is None and type(value) is tuple and type_.name[0] == "(" and type_.arguments:
            return self.compile_fields(type_.arguments, get_tuple_constructor(len(type_.arguments)))
        if layout is None or layout.attributes is None or layout not in self._classes.find_layouts(value):
            return read_general
        constructor, types = self._reader.resolve_constructor(type_, layout.constructor)
        if len(types) != len(layout.attributes):
            return read_general
        if not types:
            return lambda _: constructor.value
        if isinstance(value, Data):
            return self.compile_fields(types, constructor, attrgetter("_fields"))
        get_fields = attrgetter(*layout.attributes)
        return self.compile_fields(
            types, constructor, get_fields if types[1:] else lambda each: [get_fields(each)]
        )


def _read_list(table: _ReadTable, items: list[object]) -> Value:
    result = NIL.value
    for item in reversed(items):
        result = (CONS, table[type(item)](item), result)
    return result


@cache
def _compile_factory(are_integers: tuple[bool, ...], has_getter: bool) -> Callable[..., Read]:
    """Unrolled, since a loop over the fields is much slower. The code contains no user text."""
    indices = range(len(are_integers))
    fields = [
        (f"f{i} if type(f{i}) is int else " if are_integers[i] else "") + f"table{i}[type(f{i})](f{i})"
        for i in indices
    ]
    lines = [
        f"def create_reader(head, get_fields, {', '.join(f'table{i}' for i in indices)}):",
        " def read(value):",
        f"  [{', '.join(f'f{i}' for i in indices)}] = {'get_fields(value)' if has_getter else 'value'}",
        f"  return (head, {', '.join(fields)})",
        " return read",
    ]
    namespace: dict[str, Callable[..., Read]] = {}
    exec("\n".join(lines), namespace)
    return namespace["create_reader"]
