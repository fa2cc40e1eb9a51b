"""Proves that each valuation has one trace.

Two traces can give one value through the sides of an `||`, or through any fork of a call that uses `fresh`.
The alternatives of those forks must give different arguments. Each is over-approximated by an abstract value:

    None                        anything
    [(1, 3), (7, 7)]            an integer in one of these intervals
    {NODE: [o1, o2, o3], …}     one of these constructors, with an abstract value for each field
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import assemble_values
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.steps import (
    DISCARDS,
    FRESH,
    OVERLAPPING,
    BranchStep,
    CallStep,
    CallSummary,
    ReturnStep,
    Step,
    VisitStep,
)
from luck_ls.ir.values import Value
from luck_ls.runtime.integers import iterate_intervals
from luck_ls.runtime.unknowns import Unknown
from luck_ls.util.deadline import Deadline

type _AbstractValue = Any
type _Returns = dict[int, ReturnStep]
"""One step for each row. The other steps of a row differ only in their intervals."""

_DEPTH = 4
_MAX_ALTERNATIVES = 64
_MAX_INTERVALS = 256


class _Hole:
    def __init__(self, callee: Any, slot: int) -> None:
        self.nodes = _get_callee_nodes(callee)
        self.slot = slot


def prove_disjoint_sides(root: CallNode, deadline: Deadline) -> bool:
    """False if the sides overlap, or if the abstraction is too coarse to separate them."""
    if root.summary.traits & DISCARDS:
        return False
    interpreter = _AbstractInterpreter()
    found, visited = [root], {root}
    for node in found:
        deadline.check("comparing the sides of each ||")
        if not interpreter.is_disjoint(node):
            return False
        for row in node.rows:
            for callee in row.callees:
                new = [
                    each
                    for each in _get_callee_nodes(callee)
                    if each.summary.traits & (OVERLAPPING | FRESH) and each not in visited
                ]
                visited.update(new)
                found += new
    return True


class _AbstractInterpreter:
    def __init__(self) -> None:
        self._returns_by_summary: dict[CallSummary, tuple[_Returns, list[Sequence[_Returns]]]] = {}
        self._slots: dict[tuple[CallNode, int, int], _AbstractValue] = {}

    def is_disjoint(self, node: CallNode) -> bool:
        forks = self._get_returns(node.summary)[1]
        for sides in forks:
            if len(sides) > _MAX_ALTERNATIVES:
                return False
            unions = [self._abstract_side(node, side) for side in sides]
            for left, right in combinations(unions, 2):
                if not any(_are_disjoint(left[key], right[key]) for key in left.keys() & right.keys()):
                    return False
        return True

    def _abstract_side(self, node: CallNode, side: _Returns) -> dict[tuple[bool, int], _AbstractValue]:
        parts = [self._abstract_parts(node, step) for step in side.values()]
        return {key: _union(each[key] for each in parts) for key in set(parts[0]).intersection(*parts)}

    def _get_returns(self, summary: CallSummary) -> tuple[_Returns, list[Sequence[_Returns]]]:
        """All return steps of `summary`, and those of each alternative of each fork that needs a proof."""
        if summary not in self._returns_by_summary:
            forks: dict[tuple[int, ...], Sequence[_Returns]] = {}
            self._returns_by_summary[summary] = (
                _collect_returns(summary.root, forks, bool(summary.traits & FRESH)),
                list(forks.values()),
            )
        return self._returns_by_summary[summary]

    def _abstract_parts(self, node: CallNode, step: ReturnStep) -> dict[tuple[bool, int], _AbstractValue]:
        """The abstract value of each opaque slot and each exposed unknown."""
        row, exit = node.rows[step.row], node.summary.exits[step.exit]
        values = exit.term.instantiate([], [None] * len(exit.hidden))[0]
        parts = {
            (False, index): self._abstract_value(values[position], _DEPTH)
            for position, index in enumerate(exit.exposed, 1)
        }
        for slot, tokens in enumerate(step.template.slots[: len(exit.observed)]):
            if tokens:
                parts[True, slot] = self._abstract_slot(step, row, slot, _DEPTH)
        return parts

    def _abstract_slot(self, step: ReturnStep, row: ReturnRow, slot: int, depth: int) -> _AbstractValue:
        holes = [_Hole(row.callees[child], inner) for child, inner in step.template.holes]
        return self._abstract_value(
            assemble_values(step.template.slots[slot] or (), holes, row.numbers[slot])[0], depth
        )

    def _abstract_value(self, value: Value, depth: int) -> _AbstractValue:
        if type(value) is int:
            return [(value, value)]
        if type(value) is AffineInterval:
            return [tuple(sorted((value.values[0], value.values[-1])))]
        if type(value) is Unknown and value.sort is None:
            return list(iterate_intervals(*value.state[:3]))
        if type(value) is _Hole:
            return _union([self._abstract_node(node, value.slot, depth) for node in value.nodes])
        if type(value) is tuple and depth:
            return {value[0]: [self._abstract_value(field, depth - 1) for field in value[1:]]}
        return None

    def _abstract_node(self, node: CallNode, slot: int, depth: int) -> _AbstractValue:
        if (node, slot, depth) not in self._slots:
            steps = [
                step
                for step in self._get_returns(node.summary)[0].values()
                if any(step.template.slots[slot : slot + 1])
            ]
            abstract_values = [self._abstract_slot(step, node.rows[step.row], slot, depth) for step in steps]
            self._slots[node, slot, depth] = _union(abstract_values)
        return self._slots[node, slot, depth]


def _get_callee_nodes(callee: Any) -> Sequence[CallNode]:
    return list(callee[1]) if type(callee) is tuple else [callee]


def _collect_returns(
    step: Step, forks: dict[tuple[int, ...], Sequence[_Returns]], all_forks: bool
) -> _Returns:
    if type(step) is ReturnStep:
        return {step.row: step}
    if type(step) is VisitStep:
        return _collect_returns(step.then, forks, all_forks)
    if not isinstance(step, BranchStep | CallStep):
        return {}
    sides = [_collect_returns(child, forks, all_forks) for child in step.children]
    returns = {row: each for side in sides for row, each in side.items()}
    # The children that a column adds to a draw share their rows, and are one alternative.
    sides = list({tuple(side): side for side in sides if side}.values())
    if len(sides) > 1 and (all_forks or (type(step) is BranchStep and step.point and step.point.overlaps)):
        forks[tuple(returns)] = sides
    return returns


def _union(abstract_values: Iterable[_AbstractValue]) -> _AbstractValue:
    return reduce(_join, abstract_values)


def _join(one: _AbstractValue, other: _AbstractValue) -> _AbstractValue:
    if one is None or other is None:
        return None
    if type(one) is dict:
        both = {
            constructor: list(map(_join, one[constructor], other[constructor]))
            for constructor in one.keys() & other.keys()
        }
        return one | other | both
    joined: list[tuple[int, int]] = []
    for low, high in sorted(one + other):
        if joined and (low <= joined[-1][1] + 1 or len(joined) == _MAX_INTERVALS):
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined


def _are_disjoint(one: _AbstractValue, other: _AbstractValue) -> bool:
    if one is None or other is None:
        return False
    if type(one) is dict:
        return all(
            any(map(_are_disjoint, one[constructor], other[constructor]))
            for constructor in one.keys() & other.keys()
        )
    return not any(low <= end and start <= high for low, high in one for start, end in other)
