"""Records how an exploration uses its concrete arguments. `plans.py` replays the record on others.

`typed n context ty ?term` is called with thousands of arguments, but makes only a few tests on them, and
passes the rest on. Each test is an operation on registers, with the outcome that the runs depended on:

    r0 > 0                  true, and r0 is a weight
    same r2 Base            a ∅ at this site
    call bound 0 r1 r2      these exits
    r3, r4 = fields of r2   an `Arrow`
    r5 = r3 : r1
    call typed r0 r5 r4     these exits
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

from luck_ls.graph.canonical_terms import ConcreteProxy, InternedTerm, Ref, get_token_value, ref
from luck_ls.graph.nodes import CallNode, CallPattern, Constants
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.evaluator import ARITHMETIC
from luck_ls.runtime.store import RELATIONS, evaluate_relation
from luck_ls.runtime.unknowns import SymbolicValue

type Operand = int | InternedTerm | TrackedValue
type Function = Callable[[Any], Any]
"""A pure function of a tuple of operands."""

INVOKE, APPLY, CALCULATE, DESTRUCTURE, PIN, WEIGH, STORE = range(7)
_MAX_OPERATIONS = 5_000
_MAX_MAGNITUDE = 1 << 62


class PlanTooLong(Exception):
    """The call must be explored without a plan. `LoopDetector` does not see through a `TrackedValue`."""


class TrackedWeight(int):
    """A weight that a plan takes from a register. It equals only itself, so it has its own `OptionSet`."""

    index: int
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _is_positive(operands: tuple[int]) -> bool:
    return operands[0] > 0


@cache
def _get_relation(operator: str) -> Function:
    relation = RELATIONS[operator]
    return lambda operands: relation(operands[0], operands[1])


@cache
def _get_arithmetic(operator: str) -> Function:
    """Its result is None where the evaluator may raise an error."""
    function, is_division = ARITHMETIC[operator], operator == "/"

    def calculate(operands: tuple[int, int]) -> Any:
        left, right = operands
        is_safe = abs(left) + abs(right) < _MAX_MAGNITUDE and (right or not is_division)
        return function(left, right) if is_safe else None

    return calculate


class TrackedValue(ConcreteProxy):
    """An integer or concrete data that is computed from the arguments. It records each use in `recorder`."""

    __slots__ = ("head", "is_integer", "is_pinned", "recorder", "register", "term", "weight")

    def __init__(self, recorder: PlanRecorder, term: Any, register: int) -> None:
        self.recorder = recorder
        self.term = term
        """An `int` or an `InternedTerm`."""
        self.register = register
        self.is_integer = type(term) is int
        self.is_pinned = False
        self.head: Value = None
        """The result of `force` for data, or of `is_positive` for an integer."""
        self.weight: Value = None

    def force(self) -> Value:
        if self.is_integer:
            return self.recorder.pin(self)
        head = self.head or self.recorder.destructure(self)
        # As in `IncompleteValue`, equal placeholders do not make equal values.
        return head if self.term.is_complete else (*head,)

    def get_concrete_value(self) -> Value:
        return get_token_value(self.recorder.pin(self))

    def as_weight(self, site: Site) -> Value:
        if self.weight is None:
            self.weight = self.recorder.add_weight(self) if self.is_positive() else self.force()
        return self.weight

    def is_positive(self) -> bool:
        if self.head is None:
            self.head = self.recorder.apply(_is_positive, (self,))
        return bool(self.head)

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        other = right if left is self else left
        if type(other) is int or type(other) is TrackedValue:
            return self.recorder.apply(_get_arithmetic(operator), (left, right), CALCULATE)
        assert isinstance(other, SymbolicValue)
        return other.calculate(operator, self.recorder.pin(left), self.recorder.pin(right))

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        other = right if left is self else left
        if type(other) is int or type(other) is TrackedValue:
            return bool(self.recorder.apply(_get_relation(operator), (left, right)))
        return evaluate_relation(operator, self.recorder.pin(left), self.recorder.pin(right))


def get_current_value(operand: Any) -> Any:
    """The value of `operand` in the call that is being explored. It records no use."""
    return operand.term if type(operand) is TrackedValue else operand


def apply_function(plan: PlanRecorder | None, function: Function, operands: tuple[Any, ...]) -> Any:
    """The result of `function` on the values of `operands`. Data is tracked if an operand is."""
    is_tracked = plan and TrackedValue in map(type, operands)
    return plan.apply(function, operands) if plan and is_tracked else function(operands)


class Operation(NamedTuple):
    kind: int
    target: Any
    """A `Function`, or the site and pattern of a call."""
    registers: tuple[int, ...]
    constants: tuple[Any, ...]
    """They are appended to the registers before the operands are read."""
    outcome: Hashable


class PlanRecorder:
    """Records the operations of one exploration. An operation that runs repeat is recorded once."""

    def __init__(self, pattern: CallPattern, numbers: Constants) -> None:
        self.operations: list[Operation] = []
        self.callees: list[CallNode] = []
        """The node of each recorded call. Events and rows hold a `Ref` to it."""
        self.callee_depths: list[float] = []
        self.weights: list[int] = []
        self.stored_integers: list[int] = []
        self.edge_count = 0
        self.has_absolute_depths = False
        """Whether a run had unbound data whose depth does not follow from those of the arguments."""
        self.by_identity: dict[int, TrackedValue] = {}
        """The value that each result of `TrackedValue.force` came from."""
        self._results: dict[tuple[Any, ...], Any] = {}
        self._register_count = len(numbers)
        self._arguments = [
            TrackedValue(self, number, index) if index < pattern.argument_count else number
            for index, number in enumerate(numbers)
        ]

    def get_arguments(self) -> list[Value]:
        """The values for the next run. A pinned one is no longer tracked, which is faster."""
        return [
            get_token_value(each.term) if type(each) is TrackedValue and each.is_pinned else each
            for each in self._arguments
        ]

    def _add_register(self, value: Any, *, tracks_integer: bool = False) -> Any:
        self._register_count += 1
        is_tracked = type(value) is InternedTerm or (tracks_integer and value is not None)
        return TrackedValue(self, value, self._register_count - 1) if is_tracked else value

    def _add_operation(self, kind: int, target: Any, operands: Sequence[Any], outcome: Hashable) -> None:
        if len(self.operations) >= _MAX_OPERATIONS:
            raise PlanTooLong
        registers, constants = [], []
        for operand in operands:
            if type(operand) is TrackedValue:
                registers.append(operand.register)
            else:
                registers.append(self._register_count)
                constants.append(operand)
                self._register_count += 1
        self.operations.append(Operation(kind, target, tuple(registers), tuple(constants), outcome))

    def destructure(self, tracked: TrackedValue) -> Value:
        term = tracked.term
        if not term.tokens:
            return term.value.force()
        self._add_operation(DESTRUCTURE, None, [tracked], term.shape)
        constructor, *fields = map(self._add_register, term.tokens)
        tracked.head = (constructor, *fields) if fields else term.value
        if fields:
            self.by_identity[id(tracked.head)] = tracked
        return tracked.head

    def pin(self, operand: Any) -> Any:
        """The value of `operand`. The plan then holds only for calls in which it is equal."""
        if type(operand) is not TrackedValue:
            return operand
        if not operand.is_pinned:
            self._add_operation(PIN, None, [operand], operand.term)
            operand.is_pinned = True
        return operand.term

    def apply(self, function: Function, operands: tuple[Any, ...], kind: int = APPLY) -> Any:
        """The outcome of `APPLY` is its result, unless that is data; of `CALCULATE`, whether it is None."""
        key = function, operands
        if key not in self._results:
            result = function(tuple(map(get_current_value, operands)))
            if all(type(each) is not TrackedValue or each.is_pinned for each in operands):
                return result
            outcome = result is None if kind == CALCULATE else result
            self._add_operation(
                kind, function, operands, InternedTerm if type(result) is InternedTerm else outcome
            )
            self._results[key] = self._add_register(result, tracks_integer=kind == CALCULATE)
        return self._results[key]

    def add_weight(self, tracked: TrackedValue) -> Value:
        self._add_operation(WEIGH, None, [tracked], None)
        weight = TrackedWeight(tracked.term)
        weight.index = len(self.weights)
        self.weights.append(tracked.term)
        return weight

    def add_stored_integer(self, tracked: TrackedValue) -> Ref:
        """The entry of a `ReturnRow` for the integer `tracked`."""
        if (tracked,) not in self._results:
            self._add_operation(STORE, None, [tracked], None)
            self._results[tracked,] = ref(len(self.stored_integers))
            self.stored_integers.append(tracked.term)
        reference: Ref = self._results[tracked,]
        return reference

    def release(self) -> None:
        """Break the reference cycles through the tracked values."""
        del self._results, self._arguments, self.by_identity

    def add_call(self, site: Site, pattern: CallPattern, operands: tuple[Any, ...], node: CallNode) -> Ref:
        key = site, pattern, operands
        if key not in self._results:
            self._add_operation(INVOKE, (site, pattern), operands, node.summary.exits)
            self._results[key] = ref(len(self.callees))
            self.callees.append(node)
            self.callee_depths.append(pattern.min_depth)
        reference: Ref = self._results[key]
        return reference
