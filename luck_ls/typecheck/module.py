"""A checked program."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from luck_ls.syntax import ast
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.fragments import FragmentOffsets
from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.syntax.parser import ParsedFile, parse_expression
from luck_ls.syntax.source import Source, Span
from luck_ls.typecheck.comments import QueryComment
from luck_ls.typecheck.environment import TypeEnvironment
from luck_ls.typecheck.functions import CheckedFunction, FunctionTable, GlobalDefinition
from luck_ls.typecheck.prelude import Prelude
from luck_ls.typecheck.queries import CheckedExpression, ExpressionChecker
from luck_ls.typecheck.reporter import UNKNOWN_CODES, DiagnosticReporter
from luck_ls.typecheck.type_printer import show_scheme, show_types
from luck_ls.typecheck.types import (
    BOOL,
    ORD,
    PRELUDE_PREFIX,
    Type,
    get_default_types,
    split_function,
    substitute,
)


class ParameterInfo(NamedTuple):
    name: str
    type: str
    """In Luck syntax: `Int`, `Tree a`."""


class FunctionInfo(NamedTuple):
    """Its spans are computed on demand, since an editor lists every function after each edit."""

    defined: CheckedFunction
    offsets: FragmentOffsets
    type: str
    """The type scheme, as written after `::` in a signature."""
    parameters: tuple[ParameterInfo, ...]
    is_predicate: bool
    """It returns `Bool` and no parameter type contains a function, so its name alone is a query."""

    @property
    def name(self) -> str:
        return self.defined.node.name.text

    @property
    def span(self) -> Span:
        """From `fun` to the end of the body."""
        return self.offsets.to_file_span(self.defined.typed.reporter.fragment.get_span(self.defined.node))

    @property
    def name_span(self) -> Span:
        return self.offsets.to_file_span(self.defined.span)

    @property
    def signature_span(self) -> Span | None:
        """The whole `sig` declaration, or the `(f : T)`. None if the type was inferred."""
        signature = self.defined.signature
        return signature and self.offsets.to_file_span(signature.reporter.fragment.get_span(signature.node))


type _TypeDescription = tuple[str, tuple[ParameterInfo, ...], bool]
"""The last three fields of `FunctionInfo`."""
_type_descriptions: WeakKeyDictionary[CheckedFunction, tuple[TypeEnvironment, _TypeDescription]] = (
    WeakKeyDictionary()
)
"""An editor lists the functions after each edit, and most of them are reused from the previous check."""


@dataclass(eq=False)
class CheckedModule:
    """A file and its includes. An error blocks only the queries that depend on its declaration.

    Syntax trees, and the spans in `environment` and `definitions`, are relative to their own declaration;
    `placements.span` converts them to file spans. All other spans are file spans.
    """

    source: Source
    files: list[ParsedFile]
    """In dependency order, so `source` is last. Excludes the prelude."""
    includes: list[tuple[Span, Path]]
    """The span of each `include`'s file name and its resolved path, which may not exist."""
    fragment_offsets: FragmentOffsets
    environment: TypeEnvironment
    type_declarations: list[DiagnosticReporter]
    definitions: FunctionTable
    """Excludes the prelude."""
    prelude: Prelude
    load_errors: list[Diagnostic]
    """Errors that may have prevented declarations from loading, such as a missing include."""
    query_comments: list[QueryComment] = field(default_factory=list)
    """The query comments of `source`, in order. Excludes those of included files."""
    checked_queries: list[CheckedExpression] = field(default_factory=list)
    """The query comments that parse, checked."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Errors and warnings of every file and query comment, in the order of `files` and then of the text."""

    @property
    def sources(self) -> list[Source]:
        """`source`, and then every file that it includes, directly or not."""
        return [file.source for file in reversed(self.files)]

    def find_definition(self, name: str) -> GlobalDefinition | None:
        """The top-level `name`, or else the prelude's. `Prelude.name` may also be a private function."""
        if name.startswith(PRELUDE_PREFIX):
            return self.prelude.get_function(name.removeprefix(PRELUDE_PREFIX))
        definition = self.definitions.globals.get(name)
        return self.prelude.get_function(name) if definition is None and name in self.prelude else definition

    @cached_property
    def functions(self) -> list[FunctionInfo]:
        """The top-level functions of `source` that parse, in order."""
        nodes = [parsed.declaration for _, parsed in self.files[-1].declarations]
        defined = self.definitions.defined
        return [
            self._build_function_info(defined[node])
            for node in nodes
            if type(node) is ast.Function and node in defined
        ]

    def _build_function_info(self, defined: CheckedFunction) -> FunctionInfo:
        environment, description = _type_descriptions.get(defined, (None, None))
        if description is None or environment is not self.environment:
            description = self._describe_type(defined)
            _type_descriptions[defined] = self.environment, description
        return FunctionInfo(defined, self.fragment_offsets, *description)

    def _describe_type(self, defined: CheckedFunction) -> _TypeDescription:
        node, defaults = defined.node, get_default_types(defined.scheme)
        parameters, result = split_function(
            substitute(defined.scheme.type, defaults) if defaults else defined.scheme.type
        )
        parameter_types = show_types(*parameters) + ["?"] * len(node.parameters)
        return (
            show_scheme(defined.scheme),
            tuple(
                ParameterInfo(each.name.text, parameter_types[index])
                for index, each in enumerate(node.parameters)
            ),
            result == BOOL
            and all(name == ORD or type_ in defaults for name, type_ in defined.scheme.context)
            and not any("->" in self.environment.find_reachable_types(parameter) for parameter in parameters),
        )

    def check_expression(
        self, span: Span, placements: FragmentOffsets, variables: Mapping[str, Type] | None = None
    ) -> CheckedExpression:
        """Checks a query or, given variables, an expression over them, and adds it to `placements`.

        Raises LuckError for a syntax error only.
        """
        try:
            fragment, expression = parse_expression(span.text)
        except LuckError as error:
            placements[error.diagnostics[0].span.source] = (span.source, span.start)
            raise LuckError(placements.to_file_diagnostic(error.diagnostics[0])) from None
        placements[fragment] = (span.source, span.start)
        checker = ExpressionChecker(self.environment, self.definitions, self.prelude, fragment, expression)
        with allow_deep_recursion():
            return checker.check_query() if variables is None else checker.check_value(variables)

    def resolve_diagnostics(
        self, diagnostics: Iterable[Diagnostic], placements: FragmentOffsets
    ) -> list[Diagnostic]:
        """Deduplicates `diagnostics` and converts their spans to file spans.

        If declarations failed to load, that error replaces the unknown-name errors.
        """
        unique: dict[int, Diagnostic] = {}
        for diagnostic in diagnostics:
            is_secondary = self.load_errors and diagnostic.code in UNKNOWN_CODES
            cause = self.load_errors[0] if is_secondary else diagnostic
            unique[id(cause)] = cause
        return [placements.to_file_diagnostic(diagnostic) for diagnostic in unique.values()]
