"""The types, constructors, classes and instances that a program declares.

Spans are relative to fragments; `Placements.span` converts them to file spans.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.source import Span
from luck_ls.typecheck.types import (
    CHAR,
    STRING,
    ClassConstraint,
    NamedType,
    Scheme,
    Type,
    TypeVariable,
    get_generic_variable,
    get_tuple_name,
    list_subterms,
    make_function_type,
    make_list_type,
    match_type,
    resolve_links,
)


@dataclass(eq=False)
class DataTypeInfo:
    key: str
    """The unique name: qualified on a clash, as `Prelude.Tree` (shadowed) or `Main.Bool` (shadowing)."""
    parameters: tuple[TypeVariable, ...]
    span: Span | None = None
    constructors: list[ConstructorInfo] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    expansion: NamedType | None = None
    """Set if the name is a synonym."""

    @cached_property
    def type(self) -> NamedType:
        return NamedType(self.key, self.parameters)

    def add_constructor(self, name: str, fields: list[Type], span: Span | None = None) -> ConstructorInfo:
        self.constructors.append(ConstructorInfo(name, self, len(self.constructors), tuple(fields), span))
        return self.constructors[-1]


@dataclass(eq=False)
class ConstructorInfo:
    name: str
    datatype: DataTypeInfo
    index: int
    fields: tuple[Type, ...]
    span: Span | None

    @property
    def siblings(self) -> list[ConstructorInfo]:
        return self.datatype.constructors

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme(self.datatype.parameters, (), make_function_type(self.fields, self.datatype.type))


@dataclass(eq=False)
class Accessor:
    """The accessor function of a record field."""

    span: Span
    scheme: Scheme
    constructor: ConstructorInfo
    index: int


@dataclass(eq=False)
class Method:
    span: Span
    scheme: Scheme
    """The class's variable and constraint come first."""
    errors: list[Diagnostic]


@dataclass(eq=False)
class InstanceInfo:
    fragment: Fragment
    declaration: ast.Instance
    context: tuple[ClassConstraint, ...]
    type: Type
    errors: list[Diagnostic]
    members: dict[str, ast.Function] = field(default_factory=dict)


@dataclass(eq=False)
class ClassInfo:
    span: Span
    methods: dict[str, Method] = field(default_factory=dict)
    instances: list[InstanceInfo] = field(default_factory=list)

    def find_candidate_instances(self, type_: Type) -> list[InstanceInfo]:
        """The instances whose head constructor can match `type_`."""
        if isinstance(type_ := resolve_links(type_), TypeVariable):
            return self.instances
        name = type_.name
        return [each for each in self.instances if type(each.type) is TypeVariable or each.type.name == name]

    def find_instance(self, type_: Type) -> tuple[InstanceInfo, dict[TypeVariable, Type]] | None:
        for instance in self.find_candidate_instances(type_):
            if (substitution := match_type(instance.type, type_)) is not None:
                return instance, substitution
        return None


INTEGERS = DataTypeInfo("Int", ())
CHARACTERS = DataTypeInfo(CHAR.name, ())
STRINGS = DataTypeInfo("String", (), expansion=STRING)
LISTS = DataTypeInfo("[]", (get_generic_variable("a"),))
NIL = LISTS.add_constructor("[]", [])
CONS = LISTS.add_constructor(":", [get_generic_variable("a"), make_list_type(get_generic_variable("a"))])


@cache
def get_tuple_datatype(size: int) -> DataTypeInfo:
    datatype = DataTypeInfo(
        get_tuple_name(size), tuple(get_generic_variable(f"a{index}") for index in range(size))
    )
    datatype.add_constructor(datatype.key, list(datatype.parameters))
    return datatype


@dataclass(eq=False)
class TypeEnvironment:
    types: dict[str, DataTypeInfo] = field(
        default_factory=lambda: {
            "Int": INTEGERS,
            "Char": CHARACTERS,
            "String": STRINGS,
            "List": LISTS,
            "Unit": get_tuple_datatype(0),
        }
    )
    """Keyed by source name."""
    by_key: dict[str, DataTypeInfo] = field(
        default_factory=lambda: {"Int": INTEGERS, CHAR.name: CHARACTERS, "[]": LISTS}
    )
    constructors: dict[str, ConstructorInfo] = field(default_factory=lambda: {":": CONS})
    classes: dict[str, ClassInfo] = field(default_factory=dict)
    members: list[tuple[str, Accessor | Method]] = field(default_factory=list)
    declaration_errors: dict[tuple[str, str], Diagnostic] = field(default_factory=dict)
    """The error that makes each (namespace, name) unusable. An instance is keyed by its class's name."""
    prelude: Mapping[str, Scheme] = field(default_factory=dict)
    """The prelude's functions, which every other name shadows."""

    def get_datatype(self, key: str) -> DataTypeInfo:
        return self.by_key.get(key) or get_tuple_datatype(len(key) - 1 if key != "()" else 0)

    def find_reachable_types(self, type_: Type) -> list[str]:
        """The names of all types that a value of `type_` can contain, including `Int` and `->`."""
        names: dict[str, None] = {}
        pending = [type_]
        while pending:
            for part in list_subterms(pending.pop()):
                if isinstance(part, NamedType) and part.name not in names:
                    names[part.name] = None
                    if datatype := self.by_key.get(part.name):
                        pending += [field for each in datatype.constructors for field in each.fields]
        return list(names)
