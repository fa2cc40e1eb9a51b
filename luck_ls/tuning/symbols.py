"""Concolic evaluation: a constant is a symbol with a reference value, and the run follows that value.

Each step that depends on the value records a path condition. The resulting formulas are valid where all
conditions hold.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import sympy

from luck_ls.graph.canonical_terms import InternedTerm
from luck_ls.graph.steps import BranchStep
from luck_ls.inference.formula_solver import SymbolicArithmetic
from luck_ls.ir import terms
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.runtime.choices import WeightModel, Weights
from luck_ls.runtime.evaluator import ARITHMETIC
from luck_ls.runtime.integers import NEGATED
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.store import evaluate_relation
from luck_ls.runtime.unknowns import SymbolicValue, force_value
from luck_ls.tuning.conditions import PathConditions
from luck_ls.tuning.rational_functions import FormulaField, FormulaSeries, evaluate_expression
from luck_ls.util.deadline import Deadline

MAX_DEGREE = 32
_MAX_OPERAND_BITS = 10_000


class Symbolic(SymbolicValue):
    """An integer and its expression in the symbols. Instances are interned."""

    __slots__ = ("_symbols", "degree", "expression", "token", "value")
    is_storable = False

    def __init__(self, symbols: Symbols, value: int, expression: sympy.Expr | None, degree: int) -> None:
        self._symbols = symbols
        self.token = InternedTerm(self)
        self.value = value
        self.expression = expression
        """None if `degree` exceeds `MAX_DEGREE`."""
        self.degree = degree
        """The polynomial degree, plus 1 for each division."""

    def force(self) -> Value:
        self._symbols.record_comparison("==", self, self.value)
        return self.value

    def as_weight(self, site: Site) -> Value:
        return self._symbols.weight(site, self)

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        left, right = (side if type(side) is Symbolic else force_value(side) for side in (left, right))
        if operator == "/" and not _get_reference_value(right):
            return None
        return self._symbols.calculate(operator, left, right)

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        if all(type(side) in (Symbolic, int) for side in (left, right)):
            return self._symbols.record_comparison(operator, left, right)
        return evaluate_relation(operator, _concretize(left), _concretize(right))


def _get_reference_value(value: Value) -> Value:
    """Records no path condition, so the result must not influence the run."""
    return value.value if type(value) is Symbolic else value


def _get_expression(value: Value) -> sympy.Expr | None:
    return value.expression if type(value) is Symbolic else sympy.Integer(value)


def _concretize(value: Value) -> Value:
    return value.force() if type(value) is Symbolic else value


class _Weight(int):
    """Its integer value determines which options are offered. Compared by identity."""

    expression: sympy.Expr

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class Symbols(SymbolicArithmetic):
    """The symbolic state of one query. Use its arithmetic only after all runs are explored."""

    def __init__(self, program: Program, values: Mapping[str, int], deadline: Deadline) -> None:
        self._deadline = deadline
        self.values = values
        """The reference value of each symbol."""
        self.constants: dict[str, Symbolic] = {}
        self.conditions = PathConditions(values)
        self.current_site: Site | None = None
        """The comparison or `fresh` being evaluated, to which new path conditions are attributed."""
        self._comparisons: dict[tuple[Site | None, str, Value, Value], bool] = {}
        self.weights: dict[Symbolic, _Weight] = {}
        self._interned: dict[tuple[int, sympy.Expr | None], Symbolic] = {}
        self._results: dict[tuple[str, Value, Value], Value] = {}
        self._shares: dict[tuple[ChoicePoint, Sequence[int]], list[Any]] = {}
        functions = dict(program.functions)
        for name, value in values.items():
            site = functions[name].body.site
            self.constants[name] = self._intern(value, self.conditions.symbols[name], 1)
            functions[name] = replace(functions[name], body=terms.Number(site, value))
        self.program = replace(program, functions=functions)

    def _intern(self, value: int, expression: sympy.Expr | None, degree: int) -> Symbolic:
        return self._interned.setdefault((value, expression), Symbolic(self, value, expression, degree))

    def call_at_site[Result](self, function: Callable[..., Result], site: Site, *arguments: Any) -> Result:
        """Call `function(site, *arguments)`, attributing its path conditions to `site`."""
        previous_site, self.current_site = self.current_site, site
        try:
            return function(site, *arguments)
        finally:
            self.current_site = previous_site

    def record_comparison(self, relation: str, left: Value, right: Value) -> bool:
        """Evaluate `relation` at the reference values, and record that result as a path condition."""
        key = self.current_site, relation, left, right
        if key not in self._comparisons:
            result = evaluate_relation(relation, _get_reference_value(left), _get_reference_value(right))
            self._comparisons[key] = result
            self.conditions.add_comparison(
                relation if result else NEGATED[relation],
                _get_expression(left),
                _get_expression(right),
                self.current_site,
            )
        return self._comparisons[key]

    def calculate(self, operator: str, left: Value, right: Value) -> Value:
        key = operator, left, right
        if key not in self._results:
            self._results[key] = self._compute_result(operator, left, right)
        return self._results[key]

    def _compute_result(self, operator: str, left: Value, right: Value) -> Value:
        operation = ARITHMETIC[operator]
        degrees = [side.degree for side in (left, right) if type(side) is Symbolic]
        degree = max(degrees) if operator in "+-" else sum(degrees) + (operator == "/")
        operands = _get_reference_value(left), _get_reference_value(right)
        if max(operand.bit_length() for operand in operands) > _MAX_OPERAND_BITS:
            degree = MAX_DEGREE + 1
        value = operation(*operands)
        if operator == "/" and type(right) is Symbolic:
            self.conditions.add_comparison("/=", right.expression, sympy.Integer(0), None, is_use=False)
        if degree > MAX_DEGREE:
            return self._intern(value, None, MAX_DEGREE + 1)
        one, other = (side.expression if type(side) is Symbolic else side for side in (left, right))
        expression = sympy.expand(operation(one, other), deep=operator != "/")
        return value if expression.is_Integer else self._intern(value, expression, degree)

    def weight(self, site: Site, number: Symbolic) -> _Weight:
        if number.expression is None:
            message = f"This weight is past the limit of {MAX_DEGREE} products and quotients of a symbol."
            raise RunError(site, "no-formula", message, "Make a constant of the weight alone.")
        if number not in self.weights:
            weight = self.weights[number] = _Weight(evaluate_expression(number.expression, self.values))
            weight.expression = number.expression
        return self.weights[number]

    def record_choice(self, point: ChoicePoint, written: Sequence[int]) -> None:
        if any(type(weight) is _Weight for weight in written):
            weights = point.option_weights([getattr(weight, "expression", weight) for weight in written])
            for weight, number in zip(weights, point.option_weights(written), strict=True):
                relation = ">" if number > 0 else "<="
                self.conditions.add_comparison(
                    relation, sympy.sympify(weight), sympy.Integer(0), None, is_use=False
                )

    @cached_property
    def field(self) -> FormulaField:
        generators = {constant.expression: None for constant in self.constants.values()}
        for weight in self.weights.values():
            generators |= dict.fromkeys(sorted(weight.expression.atoms(sympy.floor), key=str))
        return FormulaField(list(generators), self.values, self._deadline)

    def probabilities(self, point: ChoicePoint, written: Sequence[int]) -> list[Any]:
        if (point, written) not in self._shares:
            field = self.field
            numbers = [field.polynomial(w.expression) if type(w) is _Weight else field.of(w) for w in written]
            self._shares[point, written] = point.probabilities(written, numbers)
        return self._shares[point, written]

    def shares(self, branch: BranchStep) -> Sequence[Any]:
        if branch.point is None or all(type(weight) is int for weight in branch.written):
            return branch.shares
        return self.probabilities(branch.point, branch.written)

    def unit_series(self) -> FormulaSeries:
        return FormulaSeries(self.field, 0, self.field.one, self.field.one)

    def create_weight_model(self, *, as_formulas: bool) -> WeightModel:
        return SymbolicWeights(self, as_formulas=as_formulas)


class SymbolicWeights(WeightModel):
    """With `as_formulas`, probabilities are formulas. That requires a prior pass to collect all weights."""

    def __init__(self, symbols: Symbols, *, as_formulas: bool = False) -> None:
        self._symbols = symbols
        self._as_formulas = as_formulas

    def get_constants(self) -> Mapping[str, Value]:
        return self._symbols.constants

    def wrap_runtime(self, runtime: dict[str, Any]) -> dict[str, Any]:
        names = "compare", "constrain", "decide", "fresh"
        return runtime | {name: partial(self._symbols.call_at_site, runtime[name]) for name in names}

    def record_choice(self, point: ChoicePoint, weights: Weights) -> None:
        self._symbols.record_choice(point, weights)

    def get_probabilities(self, point: ChoicePoint, weights: Weights) -> list[Any]:
        if self._as_formulas:
            return self._symbols.probabilities(point, weights)
        return super().get_probabilities(point, weights)
