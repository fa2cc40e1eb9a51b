"""Evaluates a feature on one production, given its observations of the production's children."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from luck_ls.graph.canonical_terms import NUMBER, InternedTerm, TermInterner, assemble_values
from luck_ls.graph.features.fold_plan import Conflict, PlanConflict
from luck_ls.graph.opaque_values import (
    Observation,
    ObservedValue,
    OpaqueValue,
    PredicateCall,
    Slot,
    Unobservable,
    evaluate_call,
    get_predicate_call,
    make_observed_value,
    observe_value,
)
from luck_ls.graph.steps import Template
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Value, is_tuple
from luck_ls.runtime.calls import CallHandler, LoopDetector
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.choices import ChoiceHandler
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import SymbolicValue
from luck_ls.util.deadline import Deadline

type FeatureRequest = tuple[tuple[int, Observation], ...]
"""Observations of a symbol's slots, whose joint distribution is requested."""

_MAX_SHIFT = 10_000


class _Unread(SymbolicValue):
    def force(self) -> Value:
        raise PlanConflict(Conflict.READS_INTEGERS)


_UNREAD = _Unread()


class SymbolicSum(SymbolicValue):
    """A constant plus the series observations of some children."""

    __slots__ = ("children", "constant", "routine")

    def __init__(
        self, constant: int, children: frozenset[tuple[int, int]], routine: Routine | None = None
    ) -> None:
        self.routine = routine
        """That of one of the observations, which a conflict is blamed on."""
        self.constant = constant
        self.children = children
        """Each is a child, and an index in its request."""

    def force(self) -> Value:
        raise PlanConflict(Conflict.NOT_ADDITIVE, self.routine)

    def calculate(self, operator: str, left: Value, right: Value) -> Value:
        if operator == "+" and right is self and left is not self:
            left, right = right, left
        if left is not self or operator not in "+-":
            return self.force()
        if type(right) is SymbolicSum and operator == "+" and self.children.isdisjoint(right.children):
            return SymbolicSum(
                self.constant + right.constant, self.children | right.children, self.routine or right.routine
            )
        right = right if type(right) is int else right.force()
        return SymbolicSum(
            self.constant + (right if operator == "+" else -right), self.children, self.routine
        )


def get_routine(observation: Observation) -> Routine | None:
    return observation.test.routine if isinstance(observation.test, PredicateCall) else None


class TransferResult(NamedTuple):
    answers_key: tuple[ObservedValue, ...]
    """An answer for each item of the request; None for the series observation."""
    shift: int
    summed: frozenset[int]
    """The series observation equals `shift` plus those of these children."""


class Transfer:
    """A template and a request, with the results found so far."""

    __slots__ = ("child_requests", "numbers", "request", "results", "series_indices", "template")

    def __init__(
        self,
        template: Template,
        request: FeatureRequest | None,
        series_indices: tuple[int, ...],
        numbers: Sequence[Any] | None,
    ) -> None:
        self.template = template
        self.request = request
        """None for the feature itself, as a function of all the slots."""
        self.series_indices = series_indices
        """The items of `request` whose sum is the exponent of the series."""
        self.numbers = numbers
        """The integers of each slot. None if the feature reads no integer."""
        self.child_requests: dict[int, FeatureRequest] = {}
        """The observations of each child that it has required so far."""
        self.results: dict[tuple[tuple[ObservedValue, ...], ...], TransferResult] = {}


class FeatureCallHandler(CallHandler):
    """Evaluates a feature on a template. A recursive call on a child is answered from its observations."""

    intercepts_calls = True

    def __init__(self, feature: Program, deadline: Deadline) -> None:
        self.program = feature
        store = self._store = Store(ResourceMonitor(feature, deadline, "computing the feature"))
        self._loop_detector = LoopDetector(store)
        self._evaluator = Evaluator(feature, Settings(), store, ChoiceHandler(store), self)
        # A built-in feature has one measure for each type. As an observation, each is additive even if its
        # type is not recursive, whereas inlining it would put every field of that type in a table's keys.
        groups = self._evaluator.compiler.calls.group
        for name, function in feature.functions.items():
            if name.startswith("@") and function.arity == 1:
                groups.setdefault(name, -1)
        self._interner = TermInterner()
        self._feature = self._evaluator.compiler.routine(feature.entry.name, PROBING)
        self.data_builders: frozenset[Routine] | None = None
        """As `FoldPlan.data_builders`."""

    def reset(self) -> None:
        self._loop_detector.reset()

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        found = get_predicate_call(routine, arguments, {}, self._interner) if routine.recursive else None
        if found is None:
            return self._loop_detector.call(site, routine, arguments)
        opaque, test = found
        if self.data_builders and routine in self.data_builders:
            built = OpaqueValue(opaque.slot, (*opaque.path, test))
            # Calls are strict, so this one must run in case it raises an error.
            built.observe(None)
            return built
        return evaluate_call(self._store, opaque, test)

    def evaluate_transfer(
        self, transfer: Transfer, child_answers: Sequence[tuple[ObservedValue, ...]]
    ) -> TransferResult:
        """`child_answers` is ordered as `transfer.child_requests`. Raises `ObservationRequired`."""
        self._evaluator.reset()
        slots = {hole: Slot(hole, {}) for hole in transfer.template.holes}
        for (child, request), answers in zip(transfer.child_requests.items(), child_answers, strict=True):
            for index, ((slot, observation), answers_key) in enumerate(zip(request, answers, strict=True)):
                slots[child, slot].answers[observation] = (
                    SymbolicSum(0, frozenset([(child, index)]), get_routine(observation))
                    if answers_key is None
                    else answers_key
                )
        holes = [OpaqueValue(slot) for slot in slots.values()]
        values = []
        for index, tokens in enumerate(transfer.template.slots):
            numbers = (
                transfer.numbers[index] if transfer.numbers else [_UNREAD] * (tokens or ()).count(NUMBER)
            )
            values.append(tokens and assemble_values(tokens, holes, numbers)[0])

        if transfer.request is None:
            found = [self._feature.run(tuple(values))]
            if found[0] is None:
                raise Unobservable
        else:
            site = self.program.entry.body.site
            found = [
                observe_value(self._evaluator, site, values[slot], observation, {})
                for slot, observation in transfer.request
            ]
        series_sum = SymbolicSum(0, frozenset())
        for index in transfer.series_indices:
            routine = get_routine(transfer.request[index][1]) if transfer.request else None
            count = found[index] if type(found[index]) is SymbolicSum else self._store.concrete(found[index])
            if type(count) not in (int, SymbolicSum):
                raise PlanConflict(Conflict.NOT_ADDITIVE, routine)
            series_sum = series_sum.calculate("+", series_sum, count)
            if abs(series_sum.constant) > _MAX_SHIFT:
                raise PlanConflict(Conflict.NOT_ADDITIVE, routine)
        summed = frozenset([child for child, _ in series_sum.children])
        answers_by_child = dict(zip(transfer.child_requests, child_answers, strict=True))
        if sum(answers_by_child[child].count(None) for child in summed) != len(series_sum.children):
            raise PlanConflict(Conflict.NOT_ADDITIVE)
        answers_key = [
            None
            if index in transfer.series_indices
            else make_observed_value(self._store.concrete(each), self._interner)
            for index, each in enumerate(found)
        ]
        if self.data_builders is not None and transfer.request:
            for (_, (_, test)), each in zip(transfer.request, answers_key, strict=True):
                if test and type(each) is InternedTerm and _is_recursive(each.value):
                    raise PlanConflict(Conflict.BUILDS_DATA, test.routine)
        return TransferResult(tuple(answers_key), series_sum.constant, summed)


def _is_recursive(value: Value) -> bool:
    if type(value) is not tuple or is_tuple(value[0]):
        return False
    return any(type(field) is tuple and field[0].type_name == value[0].type_name for field in value[1:])
