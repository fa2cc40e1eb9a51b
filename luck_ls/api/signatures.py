"""Type-checks Python arguments against a Luck function."""

from collections.abc import Sequence

from luck_ls.api.classes import Classes
from luck_ls.api.compiled_reader import CompiledReader, Read
from luck_ls.api.reader import Reader
from luck_ls.ir.lowering import lower_expression
from luck_ls.ir.lowering.program_builder import ProgramBuilder
from luck_ls.ir.terms import Program
from luck_ls.ir.text import TextDecoder
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.functions import CheckedFunction
from luck_ls.typecheck.type_printer import show_scheme
from luck_ls.typecheck.types import (
    BOOL,
    CHAR,
    INVALID,
    UNIT,
    Type,
    TypeVariable,
    get_default_types,
    list_subterms,
    split_function,
    substitute,
)
from luck_ls.util.text import format_count, format_unknown_name


class ArgumentChecker:
    def __init__(self, checked: CheckedModule, classes: Classes, name: str) -> None:
        function = (
            checked.find_definition(name)
            if name[:1].islower() or name in checked.definitions.globals
            else None
        )
        if function is None:
            raise LookupError(format_unknown_name("function", name, checked.definitions.globals))
        self.name = name
        self._checked = checked
        self._classes = classes
        self._scheme = function.scheme
        if INVALID in list_subterms(self._scheme.type):
            # Raises the error that left the function without a type.
            lower_expression(checked, f"let f = {name} in ()")
        names = (
            [each.name.text for each in function.node.parameters]
            if isinstance(function, CheckedFunction)
            else []
        )
        self._types = tuple(split_function(self._scheme.type)[0])
        self._parameter_names = names + [f"arg{index + 1}" for index in range(len(names), len(self._types))]
        self._reader = Reader(checked, classes)
        self._compiled_reader = CompiledReader(self._reader, classes)
        self._decoders: dict[Type, TextDecoder] = {}

    def __str__(self) -> str:
        return f"{self.name} :: {show_scheme(self._scheme)}"

    def read_arguments(
        self, arguments: Sequence[object], *, allow_partial: bool = False
    ) -> tuple[tuple[Value, ...], tuple[Type, ...]]:
        """The runtime value of each argument, and the type of every parameter, given or not."""
        types, reader, variables = self._types, self._reader, self._scheme.variables
        if len(arguments) > len(types) or (len(arguments) < len(types) and not allow_partial):
            raise TypeError(
                f"{self} takes {format_count(len(types), 'argument')}, but was given {len(arguments)}"
            )
        if variables:
            fresh = {each: TypeVariable(0) for each in variables}
            types = tuple(substitute(each, fresh) for each in types)
            reader = Reader(self._checked, self._classes)
            ordered = {fresh[variable] for variable in get_default_types(self._scheme)}
            for argument, type_ in zip(arguments, types, strict=False):
                # The first argument of an `Ord` type decides it. A `str` would otherwise be a `String`.
                if isinstance(type_, TypeVariable) and type_ in ordered:
                    ordered.remove(type_)
                    if isinstance(argument, str):
                        type_.link = CHAR
        with raise_recursion_limit():
            values = [
                reader.read(argument, type_, f"{self.name}: {parameter}")
                for argument, type_, parameter in zip(arguments, types, self._parameter_names, strict=False)
            ]
        if variables:
            defaults = {fresh[variable]: type_ for variable, type_ in get_default_types(self._scheme).items()}
            types = tuple(substitute(each, defaults, UNIT) for each in types)
        return tuple(values), types

    def compile_reader(self, types: tuple[Type, ...]) -> Read | None:
        """A `CompiledReader` function for arguments of `types`. Its result begins with None.

        None if the result of the call can depend on a type that the arguments leave open.
        """
        if self._scheme.variables and (self._scheme.context or split_function(self._scheme.type)[1] != BOOL):
            return None
        return self._compiled_reader.compile_fields(types, None)

    def decode_arguments(self, values: Sequence[Value], types: Sequence[Type]) -> tuple[Value, ...]:
        """The results of `read_arguments`, with their text decoded for output."""
        for type_ in types[: len(values)]:
            if type_ not in self._decoders:
                builder = ProgramBuilder(self._checked)
                self._decoders[type_] = TextDecoder(builder.lower_type(type_), builder.datatypes, {})
        return tuple(
            [self._decoders[type_].decode(value) for value, type_ in zip(values, types, strict=False)]
        )

    def lower_call(self, types: Sequence[Type]) -> Program:
        """A program that applies the function to one unknown of each of `types`."""
        variables = {f"{self.name}'{index}": type_ for index, type_ in enumerate(types)}
        return lower_expression(self._checked, " ".join([self.name, *variables]), variables)
