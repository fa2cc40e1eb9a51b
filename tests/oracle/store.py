"""The oracle's constraint store (docs/semantics.md, "Unknowns"). It is copied instead of trailed."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from luck_ls.ir.terms import CHAR, INT, STRING, Type
from luck_ls.ir.values import CONS, NIL, construct_value
from luck_ls.runtime.outcomes import Reason

MAX_STRING_LENGTH = 100
SCALAR_COUNT = 0x110000 - 0x800
NEGATION = {"==": "/=", "/=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Contradiction(Exception):
    def __init__(self, reason):
        self.reason = reason


class ComparedFunctions(Exception):
    pass


@dataclass(frozen=True, order=True)
class Unknown:
    index: int


@dataclass(frozen=True)
class Closure:
    function: str
    arguments: tuple


class Bound(NamedTuple):
    value: object


class Unbound(NamedTuple):
    type: Type
    depth: int
    """For a `String`, the number of characters that choices and draws can still give it."""


class Domain(NamedTuple):
    low: float = -inf
    high: float = inf
    holes: frozenset = frozenset()
    is_character: bool = False
    """Its values are then also limited to the scalar values, which `low` and `high` do not record."""

    @property
    def is_finite(self):
        return -inf < self.low and self.high < inf

    def values(self):
        return [number for number in range(self.low, self.high + 1) if number not in self.holes]

    def intersect(self, other):
        low, high, holes = max(self.low, other.low), min(self.high, other.high), self.holes | other.holes
        while low in holes:
            low += 1
        while high in holes:
            high -= 1
        is_character = self.is_character or other.is_character
        if low > high or (is_character and (high < 0 or low >= SCALAR_COUNT)):
            raise Contradiction(Reason.EMPTY_DOMAIN)
        return Domain(low, high, frozenset(hole for hole in holes if low < hole < high), is_character)


@dataclass
class Store:
    datatypes: dict
    states: list = field(default_factory=list)
    """A `Bound`, an `Unbound` or a `Domain` for each unknown, the oldest first."""
    pending: frozenset = frozenset()
    """Triples of an unknown, one of `<`, `<=` and `/=`, and another unknown."""

    def copy(self):
        return Store(self.datatypes, list(self.states), self.pending)

    def create_unknown(self, type_, depth):
        self.states.append(
            Domain(is_character=type_ == CHAR) if type_ in (INT, CHAR) else Unbound(type_, depth)
        )
        return Unknown(len(self.states) - 1)

    def get_state(self, unknown):
        return self.states[unknown.index]

    def resolve(self, value):
        while isinstance(value, Unknown) and isinstance(self.get_state(value), Bound):
            value = self.get_state(value).value
        return value

    def is_integer(self, value):
        value = self.resolve(value)
        return isinstance(value, int) or (
            isinstance(value, Unknown) and isinstance(self.get_state(value), Domain)
        )

    # Data

    def constructors(self, type_):
        return self.datatypes[type_.name].constructors

    def field_types(self, type_, constructor):
        def substitute(declared):
            if isinstance(declared, int):
                return type_.arguments[declared]
            return Type(declared.name, tuple(map(substitute, declared.arguments)))

        return [substitute(declared) for declared in self.datatypes[type_.name].fields[constructor.index]]

    def can_complete(self, type_, constructor, depth):
        if type_ == STRING:
            return constructor is NIL or depth > 0
        return depth > 0 and all(
            inner in (INT, CHAR, STRING)
            or any(self.can_complete(inner, option, depth - 1) for option in self.constructors(inner))
            for inner in self.field_types(type_, constructor)
        )

    def bind(self, unknown, constructor, keeps_spine_depth=False):
        type_, depth = self.get_state(unknown)
        if depth <= 0 and type_ != STRING and not keeps_spine_depth:
            raise Contradiction(Reason.DEPTH)
        types = self.field_types(type_, constructor)
        depths = [MAX_STRING_LENGTH if STRING == inner != type_ else max(depth - 1, 0) for inner in types]
        if keeps_spine_depth and constructor is CONS:
            depths[1] = depth
        fields = [self.create_unknown(*pair) for pair in zip(types, depths, strict=True)]
        self.states[unknown.index] = Bound(construct_value(constructor, fields))

    def is_offered(self, value, constructor):
        """Whether a choice may bind `value` to `constructor`."""
        value = self.resolve(value)
        # A weight can bind the tested unknown.
        is_unbound = not isinstance(value, tuple)
        return not (constructor is CONS and is_unbound and self.get_state(value) == Unbound(STRING, 0))

    def _is_proper_tail(self, unknown, value):
        while isinstance(value, tuple) and value[0] is CONS:
            value = self.resolve(value[2])
        return value == unknown

    def unify(self, left, right):
        left, right = self.resolve(left), self.resolve(right)
        if isinstance(left, Closure) or isinstance(right, Closure):
            raise ComparedFunctions
        if self.is_integer(left):
            self.constrain(left, "==", right)
        elif isinstance(left, Unknown) and isinstance(right, Unknown):
            if left != right:
                older, younger = sorted([left, right])
                depth = min(self.get_state(left).depth, self.get_state(right).depth)
                self.states[older.index] = Unbound(self.get_state(older).type, depth)
                self.states[younger.index] = Bound(older)
        elif isinstance(left, Unknown):
            if self.get_state(left) == Unbound(STRING, 0) and self._is_proper_tail(left, right):
                raise Contradiction(Reason.FALSE)
            self.bind(left, right[0])
            self.unify(left, right)
        elif isinstance(right, Unknown):
            self.unify(right, left)
        elif left[0] is not right[0]:
            raise Contradiction(Reason.FALSE)
        else:
            for pair in zip(left[1:], right[1:], strict=True):
                self.unify(*pair)

    def assign(self, unknown, value):
        """Make `unknown` equal to a solution of `uniform`, whose spines may exceed its depth."""
        unknown = self.resolve(unknown)
        if self.is_integer(unknown):
            self.constrain(unknown, "==", value)
        else:
            self.states[unknown.index] = Bound(value)

    # Integers

    def domain(self, value):
        value = self.resolve(value)
        return Domain(value, value) if isinstance(value, int) else self.get_state(value)

    def narrow(self, value, allowed):
        value = self.resolve(value)
        domain = self.domain(value).intersect(allowed)
        if isinstance(value, Unknown):
            self.states[value.index] = Bound(domain.low) if domain.low == domain.high else domain

    def constrain(self, left, operator, right):
        left, right = self.resolve(left), self.resolve(right)
        if isinstance(left, int) and isinstance(right, int):
            holds = {"==": left == right, "<": left < right, ">": left > right}
            if not (holds[operator] if operator in holds else not holds[NEGATION[operator]]):
                raise Contradiction(Reason.FALSE)
        elif operator == "==":
            self.narrow(left, self.domain(right))
            self.narrow(right, self.domain(left))
            left, right = self.resolve(left), self.resolve(right)
            if left != right:
                self.states[max(left, right).index] = Bound(min(left, right))
        elif operator in (">", ">="):
            self.pending |= {(right, operator.replace(">", "<"), left)}
        else:
            self.pending |= {(left, operator, right)}
        self.propagate()

    def propagate(self):
        before = None
        while before != self:
            before = self.copy()
            constraints = {(self.resolve(left), op, self.resolve(right)) for left, op, right in self.pending}
            self.pending = frozenset(
                (right, op, left) if op == "/=" and right < left else (left, op, right)
                for left, op, right in constraints
                if isinstance(left, Unknown) and isinstance(right, Unknown) and (left != right or op != "<=")
            )
            for left, operator, right in self.pending:
                if left == right or (operator == "<" and left in self._find_upper_unknowns(right)):
                    raise Contradiction(Reason.EMPTY_DOMAIN)
            for left, operator, right in constraints:
                if operator == "/=":
                    for one, other in ((left, right), (right, left)):
                        if isinstance(other, int):
                            self.narrow(one, Domain(holes=frozenset([other])))
                else:
                    gap = int(operator == "<")
                    self.narrow(left, Domain(high=self.domain(right).high - gap))
                    self.narrow(right, Domain(low=self.domain(left).low + gap))

    def _find_upper_unknowns(self, unknown):
        return _find_reachable(unknown, [(left, right) for left, op, right in self.pending if op != "/="])

    def apply_int_range(self, unknown, int_range):
        """Intersect `int_range` with each infinite domain that pending constraints connect to `unknown`."""
        links = [pair for left, _, right in self.pending for pair in ((left, right), (right, left))]
        is_character = self.domain(unknown).is_character
        try:
            for linked in _find_reachable(unknown, links):
                if not self.domain(linked).is_finite:
                    self.narrow(linked, Domain(ord(" "), ord("~")) if is_character else Domain(*int_range))
            self.propagate()
        except Contradiction:
            raise Contradiction(Reason.EMPTY_DOMAIN if is_character else Reason.INTEGER_RANGE) from None

    def get_oldest_pending(self, min_index=0):
        sides = [side for left, _, right in self.pending for side in (left, right)]
        return min((side for side in sides if side.index >= min_index), default=None)


def _find_reachable(start, edges):
    reached = {start}
    while frontier := {target for source, target in edges if source in reached} - reached:
        reached |= frontier
    return reached
