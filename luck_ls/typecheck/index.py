"""Every occurrence of a name in a module, with the symbol that it resolves to.

    index = Index(checked)
    occurrence = index.at(checked.source, offset)
    index.symbols.documentation(occurrence.symbol)

Each declaration is indexed on first use. All spans are in files, and offsets in code points.
For the completion context, see `cursor`; for tokens and comments, `syntax.tokens`; for syntax
trees, `CheckedModule.files`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment
from luck_ls.syntax.source import Source, Span
from luck_ls.syntax.tokens import tokenise_code
from luck_ls.typecheck.module import CheckedModule
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.symbols import Symbol, SymbolTable
from luck_ls.typecheck.type_expressions import capitalise_name
from luck_ls.typecheck.typed import TypedBody
from luck_ls.typecheck.types import Type


class Occurrence(NamedTuple):
    span: Span
    """Its text can differ from the symbol's name: `tree` for `Tree`, `?x` for `x`, `P` for `MkP`."""
    symbol: Symbol
    type: Type | None = None
    """The instantiated type at this use. None at a declaration."""
    is_resolved: bool = True
    """False in a declaration with a syntax error, where names are matched by spelling alone."""

    @property
    def is_definition(self) -> bool:
        return self.span == self.symbol.definition


class SymbolIndex:
    def __init__(self, module: CheckedModule) -> None:
        self.module = module
        self.symbols = SymbolTable(module, module.fragment_offsets)
        self._occurrence_cache: dict[Source, list[Occurrence]] = {}
        self._declarations: dict[Source, ast.Declaration] = {
            parsed.fragment: parsed.declaration for file in module.files for _, parsed in file.declarations
        }
        self._typed: defaultdict[Source, list[TypedBody]] = defaultdict(list)
        self._reporters: defaultdict[Source, list[DiagnosticReporter]] = defaultdict(list)
        definitions = module.definitions
        functions = [defined.typed for defined in definitions.defined.values()]
        for typed in functions + [question.typed for question in module.checked_queries]:
            self._typed[typed.reporter.fragment].append(typed)
        for reporter in (
            *module.type_declarations,
            *(each.reporter for each in definitions.signatures.values()),
        ):
            self._reporters[reporter.fragment].append(reporter)

    def find_occurrence_at(self, source: Source, offset: int) -> Occurrence | None:
        """The occurrence that contains `offset`, or else the one that ends at it."""
        fragment = self.module.fragment_offsets.find_fragment_at(source, offset)
        candidates = [
            each for each in self._index_fragment(fragment) if each.span.start <= offset <= each.span.end
        ]
        return max(candidates, key=lambda each: each.span.start, default=None)

    def list_occurrences(self, source: Source, spellings: Sequence[str] = ("",)) -> list[Occurrence]:
        """The occurrences in `source` in order, including those in query comments.

        Only declarations whose lower-cased text contains one of `spellings` are indexed.
        """
        fragments = [
            each
            for each, (container, _) in self.module.fragment_offsets.items()
            if container == source and any(map(each.text.lower().__contains__, spellings))
        ]
        occurrences = [occurrence for fragment in fragments for occurrence in self._index_fragment(fragment)]
        return sorted(occurrences, key=lambda each: each.span.start)

    def list_occurrences_in(self, start: int, end: int) -> list[Occurrence]:
        """Those of the declarations and queries of the module's own source that start in `start..end`."""
        first, last = (bisect_left(self._own_fragments, each, key=itemgetter(0)) for each in (start, end))
        return [
            each for _, fragment in self._own_fragments[first:last] for each in self._index_fragment(fragment)
        ]

    @cached_property
    def _own_fragments(self) -> list[tuple[int, Source]]:
        offsets, source = self.module.fragment_offsets, self.module.source
        return sorted(
            ((start, each) for each, (owner, start) in offsets.items() if owner is source), key=itemgetter(0)
        )

    def _index_fragment(self, fragment: Source | None) -> list[Occurrence]:
        if not isinstance(fragment, Fragment):
            return []
        if fragment not in self._occurrence_cache:
            occurrences = {}
            for node, symbol, type_ in self._resolve_names(fragment):
                span = self.symbols.to_file_span(fragment.get_span(node))
                certain = type(node) is not ast.Node
                occurrences[span.start, symbol] = Occurrence(span, symbol, type_, certain)
            self._occurrence_cache[fragment] = list(occurrences.values())
        return self._occurrence_cache[fragment]

    def _resolve_names(self, fragment: Fragment) -> Iterator[tuple[ast.Node, Symbol, Type | None]]:
        reporters = self._reporters[fragment] + [typed.reporter for typed in self._typed[fragment]]
        declaration = self._declarations.get(fragment)
        for node, symbol in (
            *self._resolve_declared_names(fragment, declaration),
            *self._resolve_type_names(fragment, reporters),
        ):
            yield node, symbol, None
        for typed in self._typed[fragment]:
            yield from self._resolve_value_names(fragment, typed)

    def _resolve_declared_names(
        self, fragment: Fragment, node: ast.Declaration | None
    ) -> Iterator[tuple[ast.Node, Symbol]]:
        symbols, environment = self.symbols, self.module.environment
        values: list[ast.Name] = []
        if isinstance(node, ast.Function | ast.Signature):
            values = [node.name]
        elif isinstance(node, ast.Class | ast.Instance):
            values = [member.name for member in node.members]
            if isinstance(node, ast.Class):
                yield node.name, symbols.get_class_symbol(node.name.text)
        elif isinstance(node, ast.Data | ast.Record):
            name = capitalise_name(node.name.text)
            if datatype := environment.types.get(name):
                yield node.name, symbols.get_datatype_symbol(name, datatype)
                for constructor in datatype.constructors:
                    if (span := constructor.span) and span.source is fragment:
                        yield (
                            ast.Name(span.start, span.end, span.text),
                            symbols.get_constructor_symbol(constructor),
                        )
            values = [field.name for field in node.fields] if isinstance(node, ast.Record) else []
        elif isinstance(node, ast.InvalidDeclaration):
            yield from self._resolve_by_spelling(fragment)
        for value in values:
            if value.text in self.module.definitions.globals:
                yield value, symbols.get_global_symbol(value.text)

    def _resolve_by_spelling(self, fragment: Fragment) -> Iterator[tuple[ast.Node, Symbol]]:
        symbols, environment = self.symbols, self.module.environment
        for kind, text, start, end in tokenise_code(fragment.text):
            if kind == "lower" and self.module.find_definition(text):
                yield ast.Node(start, end), symbols.get_global_symbol(text)
            elif kind == "upper" and text in environment.constructors:
                yield ast.Node(start, end), symbols.get_constructor_symbol(environment.constructors[text])
            elif text in environment.types:
                yield ast.Node(start, end), symbols.get_datatype_symbol(text, environment.types[text])

    def _resolve_type_names(
        self, fragment: Fragment, reporters: list[DiagnosticReporter]
    ) -> Iterator[tuple[ast.Node, Symbol]]:
        symbols = self.symbols
        for reporter in reporters:
            for kind, node in reporter.type_names:
                if kind == "class":
                    yield node, symbols.get_class_symbol(node.text)
                elif kind == "type":
                    name = capitalise_name(node.text)
                    yield node, symbols.get_datatype_symbol(name, self.module.environment.types[name])
                else:
                    definition = symbols.to_file_span(
                        self._find_first_occurrence(fragment, reporters, node.text)
                    )
                    yield node, Symbol(node.text, "type variable", definition)

    def _find_first_occurrence(
        self, fragment: Fragment, reporters: list[DiagnosticReporter], variable: str
    ) -> Span:
        """The first occurrence of a type variable. A function shares the variables of its signature."""
        node = self._declarations.get(fragment)
        defined = self.module.definitions.defined.get(node) if isinstance(node, ast.Function) else None
        signature = [defined.signature.reporter] if defined and defined.signature else []
        return next(
            reporter.fragment.get_span(name)
            for reporter in (*signature, *reporters)
            for kind, name in reporter.type_names
            if kind == "type variable" and name.text == variable
        )

    def _resolve_value_names(
        self, fragment: Fragment, typed: TypedBody
    ) -> Iterator[tuple[ast.Node, Symbol, Type | None]]:
        symbols = self.symbols
        locals_ = {local: symbols.get_local_symbol(local, fragment) for local in typed.locals.values()}
        for name, local in typed.locals.items():
            if local.kind != "unknown" and name.text != "_":
                yield name, locals_[local], None
        for node, (target, type_, _) in typed.uses.items():
            # Omitted query arguments become implicit unknowns, which have no source text.
            if isinstance(node, ast.Name) or fragment.get_span(node).text == f"?{node.text}":
                yield (
                    node,
                    symbols.get_global_symbol(target) if isinstance(target, str) else locals_[target],
                    type_,
                )
        for constructor_node, constructor in typed.constructors.items():
            if constructor.span:
                yield constructor_node, symbols.get_constructor_symbol(constructor), None
