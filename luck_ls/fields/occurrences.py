"""Which variables and record accessors stand for which field, by abstract interpretation of the query."""

from collections import defaultdict
from typing import NamedTuple

from luck_ls.fields.paths import FieldPath, PathTree
from luck_ls.ir import terms
from luck_ls.ir.traversal import get_subterms
from luck_ls.ir.values import CONS, Constructor
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import Accessor
from luck_ls.typecheck.index import SymbolIndex
from luck_ls.typecheck.module import CheckedModule

_MAX_CONTEXTS = 5_000
_MAX_NESTING = 3


class _Tail(NamedTuple):
    path: FieldPath


class _Compound(NamedTuple):
    """A constructor with its fields, or a function's name with some of its arguments."""

    head: Constructor | str
    parts: tuple[_Abstract, ...]
    nesting: int


type _Abstract = FieldPath | _Tail | _Compound | None
"""None for a value that is not part of an unknown."""
type _Environment = dict[terms.Variable, _Abstract]


def find_occurrences(
    checked: CheckedModule, program: terms.Program, paths: PathTree
) -> dict[FieldPath, list[Span]]:
    """A variable that also holds other values, as a bound passed down a recursion does, is left out."""
    interpreter = _Interpreter(program)
    interpreter.call_function(program.entry.name, tuple(paths.roots))
    index = SymbolIndex(checked)
    spans: defaultdict[FieldPath, dict[Span, None]] = defaultdict(dict)
    for term, values in interpreter.values.items():
        span = program.spans[term.site]
        if term.site in program.generated_sites or span.source not in checked.sources:
            continue
        is_accessor = type(term) is terms.Call and isinstance(
            checked.definitions.globals.get(term.function), Accessor
        )
        is_variable = type(term) is terms.Var and None not in values
        occurrence = (is_accessor or is_variable) and index.find_occurrence_at(span.source, span.start)
        if occurrence and (is_accessor or occurrence.span == span):
            for value in values:
                if isinstance(value, FieldPath):
                    spans[value] |= dict.fromkeys(
                        filter(None, [occurrence.symbol.definition, occurrence.span])
                    )
    return {path: sorted(each, key=lambda span: span.start) for path, each in spans.items()}


def _make_compound(head: Constructor | str, parts: tuple[_Abstract, ...]) -> _Abstract:
    nesting = 1 + max((part.nesting for part in parts if isinstance(part, _Compound)), default=0)
    is_informative = isinstance(head, str) or any(parts)
    return _Compound(head, parts, nesting) if is_informative and nesting <= _MAX_NESTING else None


def _get_fields(value: _Abstract, constructor: Constructor) -> list[_Abstract]:
    if isinstance(value, _Compound) and value.head is constructor:
        return list(value.parts)
    path = value.path if isinstance(value, _Tail) else value
    if isinstance(path, FieldPath) and constructor.arity:
        return [path.item, _Tail(path)] if constructor is CONS else [*path.get_children(constructor)]
    return [None] * constructor.arity


class _Interpreter:
    """Visits each function once for each tuple of abstract arguments."""

    def __init__(self, program: terms.Program) -> None:
        self.values: defaultdict[terms.Var | terms.Call, set[_Abstract]] = defaultdict(set)
        self._functions = program.functions
        self._results: dict[tuple[str, tuple[_Abstract, ...]], _Abstract] = {}

    def call_function(self, name: str, arguments: tuple[_Abstract, ...]) -> _Abstract:
        function = self._functions[name]
        if len(arguments) != function.arity:
            return _make_compound(name, arguments) if len(arguments) < function.arity else None
        if (name, arguments) not in self._results and len(self._results) < _MAX_CONTEXTS:
            self._results[name, arguments] = None
            self._results[name, arguments] = self._evaluate(function.body, dict(enumerate(arguments)))
        return self._results.get((name, arguments))

    def _evaluate(self, term: terms.Term, environment: _Environment) -> _Abstract:
        if isinstance(term, terms.Let):
            environment[term.variable] = self._evaluate(term.value, environment)
            return self._evaluate(term.body, environment)
        if isinstance(term, terms.Case):
            environment[term.subject] = self._evaluate(term.scrutinee, environment)
            results = self._visit_tests(term, term.tests, environment, set())
            return results.pop() if len(results) == 1 else None
        parts = tuple([self._evaluate(subterm, environment) for subterm in get_subterms(term)])
        match term:
            case terms.Var():
                result = environment.get(term.variable)
                self.values[term].add(result)
                return result
            case terms.Call():
                result = self.call_function(term.function, parts)
                self.values[term].add(result)
                return result
            case terms.Partial():
                return _make_compound(term.function, parts)
            case terms.Construct():
                return _make_compound(term.constructor, parts)
            case terms.Apply() if isinstance(closure := parts[0], _Compound) and isinstance(
                closure.head, str
            ):
                return self.call_function(closure.head, closure.parts + parts[1:])
        return None

    def _visit_tests(
        self,
        case: terms.Case,
        tests: terms.Test | terms.Select,
        environment: _Environment,
        visited: set[object],
    ) -> set[_Abstract]:
        key = tests.branch if isinstance(tests, terms.Select) else tests
        if key in visited:
            return set()
        visited.add(key)
        if isinstance(tests, terms.Select):
            environment |= {variable: environment.get(position) for variable, position in tests.bindings}
            return {self._evaluate(case.branches[tests.branch].body, environment)}
        results: set[_Abstract] = set()
        for option in tests.options:
            fields = _get_fields(environment.get(tests.position), option.constructor)
            environment |= zip(option.fields, fields, strict=False)
            results |= self._visit_tests(case, option.then, environment, visited)
        return results
