"""Symbols: the entities that names resolve to, with the details that an editor displays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment, FragmentOffsets
from luck_ls.syntax.parser import ParsedFile
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.comments import extract_doc_comment
from luck_ls.typecheck.environment import Accessor, ConstructorInfo, DataTypeInfo, Method
from luck_ls.typecheck.functions import CheckedFunction
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.prelude import load_prelude
from luck_ls.typecheck.type_printer import show_scheme
from luck_ls.typecheck.typed import LocalBinding, LocalKind
from luck_ls.typecheck.types import (
    PRELUDE_PREFIX,
    NamedType,
    Scheme,
    Type,
    TypeTooLargeError,
    list_subterms,
    split_function,
)
from luck_ls.util.text import collapse_whitespace

type SymbolKind = (
    LocalKind | Literal["function", "method", "field", "constructor", "type", "type variable", "class"]
)


@dataclass(frozen=True)
class Symbol:
    """Equal if they denote the same entity. A record's name defines both a type and its `Mk` constructor."""

    name: str
    kind: SymbolKind
    definition: Span | None
    """The span of the declared name, in any file or the prelude. None for built-in types such as `Int`."""
    scheme: Scheme | None = field(default=None, compare=False)
    """None for types and classes."""
    parameters: tuple[str, ...] = field(default=(), compare=False)
    """The names of a function's or a type's parameters."""
    anchors: tuple[Span, ...] = field(default=(), compare=False, repr=False)
    """The spans above which its documentation comment may be written."""

    @cached_property
    def type(self) -> str:
        """The type in Luck syntax, with `?` for erroneous parts. Empty for types and classes."""
        return show_scheme(self.scheme) if self.scheme else ""


class SymbolTable:
    """Creates the symbols of one module."""

    def __init__(self, module: CheckedModule, placements: FragmentOffsets) -> None:
        self.module = module
        self._placements = placements
        self._top_level: dict[str, Symbol] = {}

    def to_file_span(self, span: Span) -> Span:
        return load_prelude().fragment_offsets.to_file_span(self._placements.to_file_span(span))

    def get_global_symbol(self, name: str) -> Symbol:
        if name not in self._top_level:
            self._top_level[name] = self._make_global_symbol(name)
        return self._top_level[name]

    def _make_global_symbol(self, name: str) -> Symbol:
        target = self.module.find_definition(name)
        assert target is not None
        name = name.removeprefix(PRELUDE_PREFIX)
        span = self.to_file_span(target.span)
        if not isinstance(target, CheckedFunction):
            kind: SymbolKind = "field" if isinstance(target, Accessor) else "function"
            return Symbol(
                name, "method" if isinstance(target, Method) else kind, span, target.scheme, (), (span,)
            )
        anchors = [span]
        if signature := target.signature:
            anchors.insert(0, self.to_file_span(signature.reporter.fragment.get_span(signature.node)))
        return Symbol(
            name,
            "function",
            span,
            target.scheme,
            _get_parameter_names(target.node, target.typed.reporter.fragment),
            tuple(anchors),
        )

    def get_local_symbol(self, local: LocalBinding, fragment: Fragment) -> Symbol:
        span = self.to_file_span(fragment.get_span(local.name))
        if local.function is None:
            return Symbol(local.name.text, local.kind, span, local.scheme)
        return Symbol(
            local.name.text,
            "local function",
            span,
            local.scheme,
            _get_parameter_names(local.function, fragment),
            (span,),
        )

    def get_constructor_symbol(self, constructor: ConstructorInfo) -> Symbol:
        span = constructor.span and self.to_file_span(constructor.span)
        return Symbol(constructor.name, "constructor", span, constructor.scheme, (), (span,) if span else ())

    def get_datatype_symbol(self, name: str, datatype: DataTypeInfo) -> Symbol:
        span = datatype.span and self.to_file_span(datatype.span)
        parameters = tuple(each.name for each in datatype.parameters)
        return Symbol(name, "type", span, None, parameters, (span,) if span else ())

    def get_class_symbol(self, name: str) -> Symbol:
        span = self.to_file_span(self.module.environment.classes[name].span)
        return Symbol(name, "class", span, anchors=(span,))

    def list_values(self) -> list[Symbol]:
        """Every top-level function, method, field and constructor in scope, the prelude's included."""
        constructors = self.module.environment.constructors.values()
        return [
            *map(
                self.get_global_symbol,
                dict.fromkeys([*self.module.definitions.globals, *self.module.prelude]),
            ),
            *(self.get_constructor_symbol(each) for each in constructors if each.span),
        ]

    def list_types(self) -> list[Symbol]:
        """Every type and class in scope."""
        environment = self.module.environment
        datatypes = [self.get_datatype_symbol(name, datatype) for name, datatype in environment.types.items()]
        return [*datatypes, *map(self.get_class_symbol, environment.classes)]

    def find_type_definitions(self, type_: Type) -> list[Span]:
        """The declarations of the data types in `type_`, starting with those of a function's result."""
        parameters, result = split_function(type_)
        try:
            keys = {
                part.name: None
                for each in (result, *parameters)
                for part in list_subterms(each)
                if isinstance(part, NamedType)
            }
        except TypeTooLargeError:
            return []
        datatypes = [self.module.environment.by_key.get(key) for key in keys]
        return [self.to_file_span(datatype.span) for datatype in datatypes if datatype and datatype.span]

    def get_documentation(self, symbol: Symbol) -> str:
        """The comment directly above its signature or definition, as plain text without comment marks."""
        for anchor in symbol.anchors:
            file = self.find_file(anchor.source)
            if file and (text := extract_doc_comment(file, anchor.start)):
                return text
        return ""

    def find_file(self, source: Source) -> ParsedFile | None:
        if source is load_prelude().source:
            return load_prelude().file
        return next((file for file in self.module.files if file.source == source), None)


def _get_parameter_names(function: ast.Function | ast.Lambda, fragment: Fragment) -> tuple[str, ...]:
    """A tuple pattern is named by its text."""
    return tuple(collapse_whitespace(fragment.get_span(each.name).text) for each in function.parameters)
