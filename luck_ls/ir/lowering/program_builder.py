"""Accumulates the sites, data types and functions of a program during lowering."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NoReturn

from luck_ls.ir import terms, values
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.fragments import FragmentOffsets
from luck_ls.syntax.limits import MAX_SPECIALISATIONS
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import ConstructorInfo, DataTypeInfo
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.type_printer import show_types
from luck_ls.typecheck.types import UNIT, NamedType, Type, TypeVariable, substitute
from luck_ls.util.text import quote_code

ENTRY = "<entry>"


class ProgramBuilder:
    """Sites and names are assigned in lowering order, which depends only on the reachable code."""

    def __init__(self, checked: CheckedModule) -> None:
        self.checked = checked
        self.fragment_offsets = FragmentOffsets(checked.fragment_offsets)
        self.spans: list[Span] = []
        self.generated_sites: set[terms.Site] = set()
        self._has_characters = False
        self._label_types: dict[terms.Site, terms.Type] = {}
        self.datatypes: dict[str, terms.DataType] = {}
        self._constructors: dict[DataTypeInfo, tuple[values.Constructor, ...]] = {}
        self._names: dict[Hashable, str] = {}
        self._name_counts: Counter[str] = Counter()
        self._specialisations: Counter[Hashable] = Counter()
        self._pending: deque[tuple[str, int, Callable[[], terms.Term]]] = deque()

    def add_site(self, span: Span, *, is_generated: bool = False) -> terms.Site:
        if is_generated:
            self.generated_sites.add(len(self.spans))
        self.spans.append(self.fragment_offsets.to_file_span(span))
        return len(self.spans) - 1

    def raise_errors(self, errors: Iterable[Diagnostic]) -> NoReturn:
        raise LuckError(*self.checked.resolve_diagnostics(errors, self.fragment_offsets))

    def declare_function(
        self,
        key: Hashable,
        types: Sequence[Type],
        name: str,
        span: Span,
        arity: int,
        body: Callable[[], terms.Term],
    ) -> str:
        """The name of function `key` specialised to `types`. The first call queues `body` for lowering."""
        if existing_name := self._names.get((key, *types)):
            return existing_name
        self._specialisations[key] += 1
        if self._specialisations[key] > MAX_SPECIALISATIONS:
            message = f"{quote_code(name)} is needed at more than the limit of {MAX_SPECIALISATIONS} types."
            hint = "Avoid recursion at an ever larger type, where a class or `fresh` depends on that type."
            self.raise_errors([Diagnostic("too-many-types", span, message, hint)])
        name = " @".join([name, *show_types(*types, as_arguments=True)]) if types else name
        self._name_counts[name] += 1
        if self._name_counts[name] > 1:
            name += f"#{self._name_counts[name]}"
        self._names[key, *types] = name
        self._pending.append((name, arity, body))
        return name

    def lower_constructor(self, constructor: ConstructorInfo) -> values.Constructor:
        datatype = constructor.datatype
        if datatype not in self._constructors:
            if datatype.errors:
                self.raise_errors(datatype.errors)
            declared = tuple((each.name, len(each.fields)) for each in datatype.constructors)
            self._constructors[datatype] = values.intern_constructors(datatype.key, declared)
        return self._constructors[datatype][constructor.index]

    def lower_type(self, type_: Type) -> terms.Type:
        """Converts the type of a run-time value to a core type, and adds its data types to the program."""
        environment = self.checked.environment
        for key in environment.find_reachable_types(_default_to_unit(type_)):
            self._has_characters |= key == terms.CHAR.name
            if key not in self.datatypes and key not in (terms.INT.name, terms.CHAR.name, "->"):
                datatype = environment.get_datatype(key)
                self.datatypes[key] = terms.DataType(
                    tuple(self.lower_constructor(each) for each in datatype.constructors),
                    tuple(
                        tuple(_to_core_type(field, datatype.parameters) for field in each.fields)
                        for each in datatype.constructors
                    ),
                )
        core_type = _to_core_type(_default_to_unit(type_), ())
        assert isinstance(core_type, terms.Type)
        return core_type

    def record_label_type(self, site: terms.Site, type_: Type) -> None:
        if terms.CHAR.name in self.checked.environment.find_reachable_types(type_):
            self._label_types[site] = self.lower_type(type_)

    def build_program(
        self, body: terms.Term, unknowns: Sequence[terms.QueryUnknown], result: Type
    ) -> terms.Program:
        entry = terms.Function(ENTRY, len(unknowns), body)
        functions = {ENTRY: entry}
        while self._pending:
            name, arity, lower = self._pending.popleft()
            functions[name] = terms.Function(name, arity, lower())
        result_type = self.lower_type(result)
        return terms.Program(
            entry,
            tuple(unknowns),
            result_type,
            functions,
            self.datatypes,
            self.spans,
            frozenset(self.generated_sites),
            self._has_characters,
            self._label_types,
        )


def _default_to_unit(type_: Type) -> Type:
    return substitute(type_, {}, UNIT)


def _to_core_type(type_: Type, parameters: tuple[TypeVariable, ...]) -> terms.Type | int:
    if isinstance(type_, TypeVariable):
        return parameters.index(type_)
    return terms.Type(
        type_.name, tuple([_to_core_type(argument, parameters) for argument in type_.arguments])
    )


def to_checked_type(type_: terms.Type | int) -> Type:
    assert isinstance(type_, terms.Type)
    return NamedType(type_.name, tuple([to_checked_type(argument) for argument in type_.arguments]))
