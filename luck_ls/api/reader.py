"""Converts Python objects to runtime values, checked against a type."""

import reprlib
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NoReturn

from luck_ls.api.classes import Classes, FieldLayout
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.evaluation import evaluate_program
from luck_ls.inference.limits import DEFAULT_TIMEOUT
from luck_ls.ir import values
from luck_ls.ir.lowering import lower_expression
from luck_ls.ir.lowering.program_builder import ProgramBuilder, to_checked_type
from luck_ls.runtime.limits import MAX_CALL_DEPTH, raise_recursion_limit
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.environment import LISTS, ConstructorInfo, DataTypeInfo, get_tuple_datatype
from luck_ls.typecheck.type_printer import show_type
from luck_ls.typecheck.types import (
    BOOL,
    CHAR,
    INT,
    STRING,
    NamedType,
    Type,
    TypeTooLargeError,
    TypeVariable,
    make_tuple_type,
    resolve_links,
    substitute,
)
from luck_ls.util.characters import encode_character, is_scalar_value
from luck_ls.util.deadline import Deadline

_MAX_PATH_LENGTH = 8
_NO_ANCESTOR = object()


class SourceText(str):
    """Luck source. For a query of type `String` or `Char`, a plain `str` is the value itself."""


class _TypeMismatch(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[str] = []
        """Attribute and index accesses, the innermost first."""


class Reader:
    def __init__(self, checked: CheckedModule, classes: Classes) -> None:
        self._environment = checked.environment
        self._assembly = ProgramBuilder(checked)
        self._classes = classes
        self._fields: dict[tuple[NamedType, str], tuple[values.Constructor, Sequence[Type]]] = {}
        self._constructors: dict[str, dict[str, ConstructorInfo]] = {}

    def read(self, value: object, type_: Type, name: str) -> values.Value:
        """Binds the variables of `type_` from `value`. A `TypeError` refers to `value` as `name`."""
        try:
            return self._read_value(value, type_, 0, _NO_ANCESTOR)
        except _TypeMismatch as mismatch:
            path = mismatch.path[::-1]
            if len(path) > _MAX_PATH_LENGTH:
                path[_MAX_PATH_LENGTH // 2 : -_MAX_PATH_LENGTH // 2] = ["…"]
            raise TypeError(f"{name}{''.join(path)} {mismatch.problem}") from None
        except TypeTooLargeError:
            raise TypeError(f"{name} has too large a type") from None

    def _read_value(self, value: Any, type_: Type, depth: int, ancestor: object) -> values.Value:
        """`ancestor` is the object at the last depth that is a power of two (Brent's cycle detection)."""
        if type(type_) is TypeVariable:
            type_ = self._solve_variable(type_, value)
        assert type(type_) is NamedType
        if type_.name == INT.name:
            if type(value) is not int and not _is_integer(value):
                self._raise_mismatch(value, type_)
            return int(value)
        if isinstance(value, str) and (text := self._read_text(value, type_)) is not None:
            return text
        if depth > MAX_CALL_DEPTH:
            raise _TypeMismatch(f"is deeper than the limit of {MAX_CALL_DEPTH:,}")
        if value is ancestor:
            raise _TypeMismatch("holds itself")
        if not depth & (depth - 1):
            ancestor = value
        if type_.name == BOOL.name and type(value) is bool:
            return (values.TRUE if value else values.FALSE).value
        constructor, attributes = None, None
        types: Sequence[Type]
        if layout := self.find_layout(value, type_):
            constructor, types = self.resolve_constructor(type_, layout.constructor)
            attributes = layout.attributes
            if attributes is None:
                # The field is the same object at another type, which is not a cycle unless the type repeats.
                if types[0] == type_:
                    self._raise_mismatch(value, type_)
                ancestor = _NO_ANCESTOR if ancestor is value else ancestor
                return constructor, self._read_value(value, types[0], depth + 1, ancestor)
            try:
                parts = [getattr(value, attribute) for attribute in attributes]
            except AttributeError as error:
                raise _TypeMismatch(
                    f"cannot be converted to `{layout.constructor}`: {error}; set `__match_args__`"
                ) from None
        elif type_.name == LISTS.key and isinstance(value, list):
            parts, types = value, type_.arguments * len(value)
        elif type_.name[0] == "(" and isinstance(value, tuple):
            parts, types = list(value), type_.arguments
            constructor = values.get_tuple_constructor(len(types))
        else:
            self._raise_mismatch(value, type_)
        if len(parts) != len(types):
            self._raise_mismatch(value, type_)
        fields: list[values.Value] = []
        try:
            for part, part_type in zip(parts, types, strict=True):
                fields.append(self._read_value(part, part_type, depth + 1, ancestor))
        except _TypeMismatch as mismatch:
            mismatch.path.append(f".{attributes[len(fields)]}" if attributes else f"[{len(fields)}]")
            raise mismatch.with_traceback(None) from None
        return values.construct_value(constructor, fields) if constructor else values.make_list_value(fields)

    def _read_text(self, value: str, type_: NamedType) -> values.Value:
        """None unless `type_` is `String`, or is `Char` and `value` has one character."""
        is_character = type_ == CHAR and len(value) == 1
        if not is_character:
            if type_.name != LISTS.key:
                return None
            item_type = resolve_links(type_.arguments[0])
            if isinstance(item_type, TypeVariable):
                item_type.link = CHAR
            elif item_type != CHAR:
                return None
        if not value.isascii() and not all(is_scalar_value(ord(character)) for character in value):
            raise _TypeMismatch("holds a surrogate code point, which is not a `Char`")
        return (
            encode_character(value) if is_character else values.make_list_value(map(encode_character, value))
        )

    def find_layout(self, value: object, type_: NamedType) -> FieldLayout | None:
        declared = self._get_constructors(type_)
        if not declared:
            return None
        for layout in self._classes.find_layouts(value):
            if layout.constructor in declared:
                return layout
        for constructor in sorted(declared.values(), key=lambda each: len(each.fields)):
            if inverse := self._classes.invert_function(constructor.name, len(constructor.fields), value):
                return inverse
        return None

    def _get_constructors(self, type_: NamedType) -> dict[str, ConstructorInfo]:
        """By name. Empty for a list, a tuple or a function."""
        if type_.name not in self._constructors:
            datatype = self._environment.by_key.get(type_.name)
            declared = datatype.constructors if datatype and datatype is not LISTS else []
            self._constructors[type_.name] = {each.name: each for each in declared}
        return self._constructors[type_.name]

    def _solve_variable(self, variable: TypeVariable, value: object) -> Type:
        found = resolve_links(variable)
        if type(found) is NamedType:
            return found
        assert type(found) is TypeVariable
        datatype = self._infer_datatype(value)
        found.link = NamedType(datatype.key, tuple(TypeVariable(0) for _ in datatype.parameters))
        return found.link

    def _infer_datatype(self, value: object) -> DataTypeInfo:
        environment = self._environment
        for layout in self._classes.find_layouts(value):
            if layout.constructor in environment.constructors:
                return environment.constructors[layout.constructor].datatype
        if type(value) is bool or _is_integer(value):
            return environment.get_datatype(BOOL.name if type(value) is bool else INT.name)
        if isinstance(value, list | str):
            return LISTS
        if isinstance(value, tuple) and len(value) != 1:
            return get_tuple_datatype(len(value))
        raise _TypeMismatch(
            f"is {_describe_value(value)}, which is not a value of this program{self._get_hint(value)}"
        )

    def resolve_constructor(self, type_: NamedType, name: str) -> tuple[values.Constructor, Sequence[Type]]:
        """The runtime constructor, and its field types at `type_`."""
        resolved = self._fields.get((type_, name))
        if resolved is None:
            declared = self._get_constructors(type_)[name]
            arguments = dict(zip(declared.datatype.parameters, type_.arguments, strict=True))
            fields = [substitute(field, arguments) for field in declared.fields]
            resolved = self._fields[type_, name] = self._assembly.lower_constructor(declared), fields
        return resolved

    def _raise_mismatch(self, value: object, type_: NamedType) -> NoReturn:
        hint = "; a function cannot be passed from Python" if type_.name == "->" else self._get_hint(value)
        for name in filter(self._classes.is_built_by_function, self._get_constructors(type_)):
            hint = f"; `{name}` is mapped to a function, which has no inverse: use `constructors.{name}`"
        raise _TypeMismatch(f"must be of type `{show_type(type_)}`, but is {_describe_value(value)}{hint}")

    def _get_hint(self, value: object) -> str:
        name = type(value).__name__
        is_declared = name in self._environment.constructors or name in self._environment.types
        if is_declared and not self._classes.find_layouts(value):
            return f"; to use your own class, load the program with `classes=[{name}, …]`"
        return ""


def read_valuation(
    checked: CheckedModule, classes: Classes, query: CompiledQuery, value: object
) -> values.Value:
    """A `str` is Luck source, unless the query's only unknown is text; a `SourceText` always is."""
    types = [to_checked_type(unknown.type) for unknown in query.program.unknowns]
    if isinstance(value, SourceText) or (isinstance(value, str) and types not in ([CHAR], [STRING])):
        program = lower_expression(checked, value)
        # The user's classes may be functions, whose results cannot be converted back.
        classes = Classes(checked.environment)
        result = evaluate_program(program, (), query.settings, Deadline(DEFAULT_TIMEOUT))
        value = classes.to_python(program.result_text.decode(result))
    names = ", ".join(query.unknowns)
    type_, name = (types[0], names) if len(types) == 1 else (make_tuple_type(types), f"({names})")
    with raise_recursion_limit():
        return Reader(checked, classes).read(value, type_, name)


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _describe_value(value: object) -> str:
    # Another object's repr may be of any length or depth.
    if value is None or type(value) in (bool, float, str) or (type(value) is int and abs(value) < 10**40):
        return reprlib.repr(value)
    size = f" of length {len(value)}" if type(value) is tuple else ""
    return f"an object of class `{type(value).__name__}`{size}"
