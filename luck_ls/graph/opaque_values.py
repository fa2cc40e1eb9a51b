"""Values that a call produced and that its caller has not read.

A call has one exit for each result that its caller distinguishes, so arguments are returned opaque. When the
caller reads one, it is explored again with a demand for just that observation: a constructor, or the result
of a function such as `height`.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from luck_ls.graph.canonical_terms import InternedTerm, Opaque, TermInterner, get_token_value
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, force_value, resolve


class PredicateCall(NamedTuple):
    """A call with the opaque value at `position` and the concrete arguments `others`."""

    routine: Routine
    position: int
    others: tuple[InternedTerm | int, ...]


type ObservationPath = tuple[tuple[Constructor, int] | PredicateCall, ...]
"""Each step selects a field, or the result of a call such as `map f`."""


class Observation(NamedTuple):
    path: ObservationPath
    """The path to the observed subterm."""
    test: PredicateCall | None
    """None observes the subterm's constructor or integer value."""


ILL_TYPED_ERRORS = AttributeError, IndexError, TypeError
"""What an observation can raise on a value of another type. A polymorphic caller has one demand for all."""
ABSENT = "absent"
type ObservedValue = Any
"""A constructor, an integer, an `InternedTerm`, a `Failure`, or `ABSENT` if the path does not exist."""

EXPOSED = "exposed"
"""A demand for the whole value."""
BY_FIELD = "by field"
"""A demand that each field of the value be a separate slot."""
type Requirement = Hashable
"""An `Observation`, one of those two, or a `Comparison` or `Exposure` of partial exposure."""


class ObservationRequired(Exception):
    def __init__(self, slot: Slot, requirement: Requirement) -> None:
        self.slot = slot
        self.requirement = requirement


class Unobservable(Exception):
    """An observation that has no concrete answer, or that would choose or bind something."""


class DeferredObservation(NamedTuple):
    """A log entry that represents the branches taken to evaluate `observation`."""

    hole: tuple[int, int]
    observation: Observation


class Slot:
    """One opaque value, with the answers to the observations demanded of it."""

    __slots__ = ("answers", "hole", "is_integer", "log", "origin")

    def __init__(
        self,
        hole: tuple[int, int],
        answers: dict[Any, ObservedValue],
        origin: Any = None,
        log: list[Any] | None = None,
    ) -> None:
        self.hole = hole
        """The index of the producing call in the run, and the index of its slot."""
        self.answers = answers
        self.is_integer = False
        self.origin = origin
        self.log = log
        """The run's branch log, if branches are recorded."""


class OpaqueValue(Opaque):
    __slots__ = ("path", "slot")
    is_integer = False

    def __init__(self, slot: Slot, path: ObservationPath = ()) -> None:
        self.slot = slot
        self.path = path

    def observe(self, test: PredicateCall | None) -> ObservedValue:
        observation = Observation(self.path, test)
        answer = self.slot.answers.get(observation)
        if answer is None:
            raise ObservationRequired(self.slot, observation)
        if test and self.slot.log is not None:
            self.slot.log.append(DeferredObservation(self.slot.hole, observation))
        return answer

    @property
    def number(self) -> int | None:
        """The value, if it is an integer that has been observed."""
        answer = self.slot.answers.get(Observation(self.path, None))
        return answer if type(answer) is int else None

    def force(self) -> Value:
        head = self.observe(None)
        if type(head) is not Constructor:
            return head
        fields = [OpaqueValue(self.slot, (*self.path, (head, index))) for index in range(1, head.arity + 1)]
        return (head, *fields) if fields else head.value

    def require_exposure(self) -> ObservationRequired:
        return ObservationRequired(self.slot, EXPOSED)


class OpaqueSlot(Opaque):
    """A value that can be read only by exposing all of `slot`."""

    __slots__ = ("slot",)

    def __init__(self, slot: Slot) -> None:
        self.slot = slot

    def force(self) -> Value:
        raise self.require_exposure()

    def require_exposure(self) -> ObservationRequired:
        return ObservationRequired(self.slot, EXPOSED)


class OpaqueSubterm(OpaqueSlot):
    """The value of an unknown inside an opaque argument. Reading it requires exposing the argument."""

    __slots__ = ()
    is_integer = False


type OpaqueSubterms = dict[int, tuple[OpaqueValue, Value]]
"""Opaque arguments that were partially bound data, by `id`. The entry keeps the `id` valid."""


def get_opaque_value(value: Value, opaque_subterms: OpaqueSubterms) -> OpaqueValue | None:
    value = resolve(value)
    if type(value) is OpaqueValue:
        return value
    if type(value) is not tuple:
        return None
    if id(value) in opaque_subterms:
        return opaque_subterms[id(value)][0]
    # Recognise a value that was destructured and rebuilt, as in `sorted (y : rest)`.
    last = value[-1]
    if type(last) is not OpaqueValue or not last.path:
        return None
    parent_path = last.path[:-1]
    for index, field in enumerate(value[1:], 1):
        if type(field) is not OpaqueValue or (field.slot, field.path) != (
            last.slot,
            (*parent_path, (value[0], index)),
        ):
            return None
    return OpaqueValue(last.slot, parent_path)


def get_predicate_call(
    routine: Routine, arguments: Environment, opaque_subterms: OpaqueSubterms, interner: TermInterner
) -> tuple[OpaqueValue, PredicateCall] | None:
    """Match a call with one opaque argument whose other arguments are concrete; otherwise None."""
    found = [
        (index, opaque)
        for index, argument in enumerate(arguments)
        if type(argument) is not int
        and (opaque := get_opaque_value(argument, opaque_subterms))
        and opaque.number is None
    ]
    if len(found) != 1:
        return None
    position, opaque = found[0]
    others = []
    for argument in arguments[:position] + arguments[position + 1 :]:
        try:
            number = get_opaque_value(argument, opaque_subterms)
            token = number.number if number else interner.get_token(argument)
        except ObservationRequired:
            return None
        if token is None:
            return None
        others.append(token)
    return opaque, PredicateCall(routine, position, tuple(others))


def evaluate_call(store: Store, opaque: OpaqueValue, test: PredicateCall) -> Value:
    """The result of `test`, from the recorded observation."""
    answer = opaque.observe(test)
    if type(answer) is Failure:
        return store.fail(*answer)
    return answer.value if type(answer) is InternedTerm else answer


def observe_value(
    evaluator: Evaluator, site: Site, value: Value, observation: Observation, opaque_subterms: OpaqueSubterms
) -> ObservedValue:
    """Evaluate `observation` on `value`, which may have opaque subterms. See `make_observed_value`."""
    path, test = observation
    for step_index, step in enumerate(path):
        if opaque := get_opaque_value(value, opaque_subterms):
            return OpaqueValue(opaque.slot, opaque.path + path[step_index:]).observe(test)
        if isinstance(step, PredicateCall):
            value = _run_predicate_call(evaluator, site, step, value)
            continue
        value = _force_head(value)
        if type(value) is not tuple or value[0] is not step[0]:
            return ABSENT
        value = value[step[1]]
    if opaque := get_opaque_value(value, opaque_subterms):
        return opaque.observe(test)
    if test is None:
        value = _force_head(value)
        return value[0] if type(value) is tuple else value
    return _run_predicate_call(evaluator, site, test, value)


def _run_predicate_call(
    evaluator: Evaluator, site: Site, test: PredicateCall, value: Value
) -> Value | Failure:
    arguments = [get_token_value(token) for token in test.others]
    arguments.insert(test.position, value)
    result = evaluator.calls.call(site, test.routine, tuple(arguments))
    if result is not None:
        return result
    if test.routine.mode is PROBING:
        raise Unobservable
    return Failure(*evaluator.store.failure)


def make_observed_value(result: Any, interner: TermInterner) -> ObservedValue:
    """Convert a result of `observe_value` to a hashable form."""
    if type(result) in (int, Constructor, InternedTerm, Failure, str):
        return result
    token = interner.get_token(result)
    if token is None:
        raise Unobservable
    return token


def _force_head(value: Value) -> Value:
    value = force_value(resolve(value))
    if type(value) is Unknown:
        raise Unobservable
    return value
