"""Joins the arms of an integer `if` whose condition the ranges do not decide.

With `total` in 1..9000, `if total > 5000 then 0 else 400` is 0..400, and `max 10 total` is 10..9000.
Each such `if` is outlined as a function, so that the call handler sees it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from luck_ls.graph.builder.outlining import Outliner
from luck_ls.graph.reduction.integer_ranges import (
    Bounds,
    IntegerRange,
    compare_bounds,
    create_range,
    get_bounds,
)
from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.call_graph import CallGraph
from luck_ls.runtime.choice_points import Environment
from luck_ls.runtime.integers import FLIPPED, NEGATED
from luck_ls.runtime.unknowns import resolve

type Probe = Callable[[str, Environment], Value]
"""Runs a function as a probe."""


class Join(NamedTuple):
    """The parts of an `if`, as functions that take the first arguments of the outlined `if`."""

    condition: t.Compare
    operands: tuple[t.Call, t.Call]
    arms: tuple[t.Call, t.Call]

    def evaluate_arms(self, probe: Probe, arguments: Environment) -> list[Bounds] | None:
        """None unless the condition is undecided, and all parts are settled integers."""
        relation = self.condition.operator
        operands = [_probe_bounds(probe, call, arguments) for call in self.operands]
        if not (operands[0] and operands[1]) or not (operands[0].origins or operands[1].origins):
            return None
        if compare_bounds(relation, operands[0], operands[1]) is not None:
            return None
        results = []
        for arm, holding in zip(self.arms, (relation, NEGATED[relation]), strict=True):
            narrowed = list(arguments)
            for term, bounds in (
                (self.condition.left, _restrict_bounds(operands[0], holding, operands[1])),
                (self.condition.right, _restrict_bounds(operands[1], FLIPPED[holding], operands[0])),
            ):
                if type(term) is t.Var:
                    narrowed[term.variable] = create_range(bounds)
            if not (result := _probe_bounds(probe, arm, tuple(narrowed))):
                return None
            results.append(result)
        return results


def _probe_bounds(probe: Probe, call: t.Call, arguments: Environment) -> Bounds | None:
    value = resolve(probe(call.function, arguments[: len(call.arguments)]))
    return get_bounds(value) if type(value) in (int, IntegerRange) else None


def _restrict_bounds(bounds: Bounds, relation: str, other: Bounds) -> Bounds:
    """The values in `bounds` that can stand in `relation` to a value in `other`."""
    if relation in ("<", "<=", "=="):
        bounds = bounds._replace(high=min(bounds.high, other.high - (relation == "<")))
    if relation in (">", ">=", "=="):
        bounds = bounds._replace(low=max(bounds.low, other.low + (relation == ">")))
    return bounds


def outline_joins(program: t.Program) -> tuple[t.Program, dict[str, Join]]:
    """An equivalent program with the same sites, and the join of each new function that is an `if`."""
    outliner = _JoinOutliner(program)
    for name, function in program.functions.items():
        outliner.functions[name] = t.Function(name, function.arity, outliner.rewrite(name, function.body))
    functions = outliner.functions
    return replace(program, entry=functions[program.entry.name], functions=functions), outliner.joins


class _JoinOutliner(Outliner):
    def __init__(self, program: t.Program) -> None:
        super().__init__(dict(program.functions))
        self.joins: dict[str, Join] = {}
        self._recursive_functions = CallGraph(program).group

    def rewrite(self, name: str, node: Any) -> Any:
        is_join = type(node) is t.If and self._is_join(node)
        node = super().rewrite(name, node)
        if not is_join:
            return node
        condition = node.condition
        operands = self.outline(name, condition.left), self.outline(name, condition.right)
        arms = self.outline(name, node.then), self.outline(name, node.otherwise)
        call = self.outline(name, node)
        self.joins[call.function] = Join(condition, operands, arms)
        return call

    def _is_join(self, term: t.If) -> bool:
        """Its parts are evaluated twice, so they must not recurse."""
        return (
            type(term.condition) is t.Compare
            and _may_be_integer(term.then)
            and _may_be_integer(term.otherwise)
            and not any(
                type(each) is t.Apply or (type(each) is t.Call and each.function in self._recursive_functions)
                for each in walk_terms(term)
            )
        )


def _may_be_integer(term: t.Term) -> bool:
    while type(term) is t.If:
        term = term.then
    return isinstance(term, t.Number | t.Arithmetic | t.Var | t.Call)
