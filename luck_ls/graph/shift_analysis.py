"""Finds the integers of a function that are only compared with each other, offset or stored.

Adding one constant to all of them maps the function's traces one to one, with equal probabilities. In
`bst size low high tree` they are `low`, `high` and the key field of `Node`.

The analysis unifies, like type inference. Each expression, parameter and constructor field belongs to a class
of integers that must shift together. Literals, weights, products and quotients are in the class that cannot.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from luck_ls.graph.canonical_terms import InternedTerm
from luck_ls.graph.exposure import Field
from luck_ls.graph.opaque_values import Observation, PredicateCall
from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import CONS, Constructor
from luck_ls.runtime.call_graph import CallGraph

type _Scope = defaultdict[t.Variable, Hashable]

_FIXED = "fixed"
_MAX_TERMS = 20_000


class ShiftClass(NamedTuple):
    parameters: tuple[int, ...]
    fields: frozenset[Field]


class _Unsupported(Exception):
    pass


def find_shift_class(
    program: t.Program,
    calls: CallGraph,
    function: str,
    integer_parameters: Iterable[int],
    observations: Sequence[Observation],
) -> ShiftClass | None:
    """The largest class of `integer_parameters` whose shift changes no answer to `observations`."""
    analysis = _ShiftAnalysis(program, calls)
    try:
        analysis.add_function(function)
        for observation in observations:
            analysis.add_observation(observation)
        analysis.solve()
    except _Unsupported:
        return None
    classes: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index in integer_parameters:
        classes[analysis.find_class((function, index))].append(index)
    classes.pop(_FIXED, None)
    if not classes:
        return None
    root = max(classes, key=lambda root: len(classes[root]))
    fields = frozenset([field for field in analysis.fields if analysis.find_class(field) == root])
    return ShiftClass(tuple(classes[root]), fields)


class _ShiftAnalysis:
    """A variable is a `Field`, (function name, parameter index or -1 for the result), or a new object."""

    def __init__(self, program: t.Program, calls: CallGraph) -> None:
        self.fields: set[Field] = set()
        self._program = program
        self._recursive = calls.group
        self._parents: dict[Hashable, Hashable] = {}
        self._functions: list[str] = []
        self._sums: list[tuple[str, Hashable, Hashable, Hashable]] = []
        self._term_count = 0
        self._has_closures = False

    def find_class(self, variable: Hashable) -> Hashable:
        while (parent := self._parents.get(variable)) is not None:
            self._parents[variable] = self._parents.get(parent, parent)
            variable = parent
        return variable

    def _unify(self, first: Hashable, *others: Hashable) -> Hashable:
        for other in others:
            left, right = self.find_class(first), self.find_class(other)
            if left != right:
                child, parent = (right, left) if left == _FIXED else (left, right)
                self._parents[child] = parent
        return first

    def _get_field(self, constructor: Constructor, index: int) -> Field:
        self.fields.add((constructor, index))
        return constructor, index

    def add_function(self, name: str) -> Hashable:
        """Analyse `name` once for all of its callers. Returns the variable of its result."""
        if name not in self._functions:
            self._functions.append(name)
        return name, -1

    def add_observation(self, observation: Observation) -> None:
        for step in observation.path:
            if isinstance(step, PredicateCall):
                raise _Unsupported
            self._unify(_FIXED, self._get_field(*step))
        if isinstance(test := observation.test, PredicateCall):
            has_data = any(type(other) is InternedTerm and other.has_integers for other in test.others)
            if has_data or test.routine.function not in self._program.functions:
                raise _Unsupported
            self._fix_parameters(test.routine.function, 0)

    def _fix_parameters(self, name: str, start: int) -> None:
        parameters = [(name, index) for index in range(start, self._program.functions[name].arity)]
        self._unify(_FIXED, self.add_function(name), *parameters)

    def solve(self) -> None:
        for name in self._functions:
            function = self._program.functions[name]
            parameters = [(name, index) for index in range(function.arity)]
            self._unify((name, -1), self._visit_body(function, parameters))
        # At most one operand of a sum may shift. Sums with a fixed operand go first, which avoids a guess.
        self._sums.sort(key=lambda entry: _FIXED not in map(self.find_class, entry[2:]))
        for operator, result, left, right in self._sums:
            if operator == "-" and self.find_class(left) == self.find_class(right):
                self._unify(_FIXED, result)
                continue
            if operator == "+" and self.find_class(left) == _FIXED:
                left, right = right, left
            self._unify(_FIXED, right)
            self._unify(left, result)

    def _visit_body(self, function: t.Function, arguments: Sequence[Hashable]) -> Hashable:
        return self._visit(function.body, defaultdict(object, enumerate(arguments)))

    def _visit(self, term: t.Term, scope: _Scope) -> Hashable:
        self._term_count += 1
        if self._term_count > _MAX_TERMS:
            raise _Unsupported

        def visit_all(*terms: t.Term | None) -> list[Hashable]:
            return [self._visit(each, scope) for each in terms if each]

        match term:
            case t.Var():
                return scope[term.variable]
            case t.Number():
                return _FIXED
            case t.Construct():
                for index, field in enumerate(visit_all(*term.fields), 1):
                    self._unify(field, self._get_field(term.constructor, index))
            case t.ListOf():
                self._unify(self._get_field(CONS, 1), *visit_all(*term.items))
            case t.Call() if term.function not in self._recursive:
                return self._visit_body(self._program.functions[term.function], visit_all(*term.arguments))
            case t.Call() | t.Partial():
                for index, argument in enumerate(visit_all(*term.arguments)):
                    self._unify(argument, (term.function, index))
                return self.add_function(term.function)
            case t.Apply():
                self._add_closures()
                return self._unify(_FIXED, *visit_all(term.function, *term.arguments))
            case t.Arithmetic() if term.operator in ("+", "-"):
                left, right = visit_all(term.left, term.right)
                self._sums.append((term.operator, result := object(), left, right))
                return result
            case t.Arithmetic():
                return self._unify(_FIXED, *visit_all(term.left, term.right))
            case t.Compare():
                self._unify(*visit_all(term.left, term.right))
            case t.If():
                visit_all(term.condition)
                return self._unify(*visit_all(term.then, term.otherwise))
            case t.Or():
                self._unify(_FIXED, *visit_all(term.left_weight, term.right_weight))
                visit_all(term.left, term.right)
            case t.Case():
                self._unify(scope[term.subject], *visit_all(term.scrutinee))
                self._visit_tests(term.tests, scope)
                self._unify(_FIXED, *visit_all(*[branch.weight for branch in term.branches]))
                return self._unify(object(), *visit_all(*[branch.body for branch in term.branches]))
            case t.Classify() | t.InvalidCodePoint():
                return self._unify(_FIXED, *visit_all(term.operand))
            case t.IsEmpty():
                visit_all(term.operand)
            case t.Let():
                self._unify(scope[term.variable], *visit_all(term.value))
                return self._visit(term.body, scope)
            case t.Fresh():
                self._unify(_FIXED, *visit_all(term.depth))
                return self._visit(term.body, scope)
            case t.Draw() | t.Fix() | t.Observe():
                return self._visit(term.body, scope)
            case _:
                raise _Unsupported
        return object()

    def _visit_tests(self, tests: t.Test | t.Select, scope: _Scope) -> None:
        if isinstance(tests, t.Select):
            for variable, position in tests.bindings:
                self._unify(scope[variable], scope[position])
            return
        if tests.discriminant:
            self._visit(tests.discriminant, scope)
        for option in tests.options:
            for index, position in enumerate(option.fields, 1):
                self._unify(scope[position], self._get_field(option.constructor, index))
            self._visit_tests(option.then, scope)

    def _add_closures(self) -> None:
        """An `Apply` may run any closure of the program, with fixed arguments and a fixed result."""
        if not self._has_closures:
            self._has_closures = True
            for function in self._program.functions.values():
                for term in walk_terms(function.body):
                    if isinstance(term, t.Partial):
                        self._fix_parameters(term.function, len(term.arguments))
