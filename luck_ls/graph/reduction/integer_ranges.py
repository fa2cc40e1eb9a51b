"""Integers of which only bounds are known.

A run that every value within the bounds would take alike is valid for all of them. Any other operation raises
`ValuesRequired`, which names the draws that the integer came from.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import InternedTerm
from luck_ls.graph.lazy_values import LazySort, LazyValue
from luck_ls.graph.opaque_values import Unobservable
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.evaluator import ARITHMETIC
from luck_ls.runtime.integers import FLIPPED
from luck_ls.runtime.store import RELATIONS
from luck_ls.runtime.unknowns import SymbolicValue, Unknown, force_value

_MAX_BITS = 256


class Origin(NamedTuple):
    """The draws at `site` from the domain `low..high`, or the calls there whose results have those bounds."""

    site: Site
    low: int
    high: int


class Bounds(NamedTuple):
    low: int
    high: int
    origins: frozenset[Origin] = frozenset()


class ValuesRequired(Unobservable):
    """The run depends on a value drawn at `origins`, or only on whether it is below each of `cuts`."""

    def __init__(self, origins: frozenset[Origin], cuts: tuple[int, ...] = ()) -> None:
        self.origins = origins
        self.cuts = cuts


class IntegerRange(SymbolicValue):
    """A drawn integer, or a result of arithmetic. Equal ranges are one token in the graph's keys."""

    __slots__ = ("bounds", "is_draw", "token")

    def __init__(self, bounds: Bounds, *, is_draw: bool) -> None:
        self.bounds = bounds
        self.is_draw = is_draw
        self.token = InternedTerm(self, has_integers=True)

    def force(self) -> Value:
        raise ValuesRequired(self.bounds.origins)

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        one, other = get_bounds(left), get_bounds(right)
        if operator == "/" and other.low <= 0 <= other.high:
            raise ValuesRequired(other.origins or one.origins)
        corners = [ARITHMETIC[operator](x, y) for x in one[:2] for y in other[:2]]
        if max(map(abs, corners)).bit_length() > _MAX_BITS:
            return None
        return create_range(Bounds(min(corners), max(corners), one.origins | other.origins))

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        operator, other = (operator, right) if left is self else (FLIPPED[operator], left)
        bounds = get_bounds(other)
        answer = compare_bounds(operator, self.bounds, bounds)
        if answer is not None:
            return answer
        if not self.is_draw or type(other) is not int:
            raise ValuesRequired(self.bounds.origins | bounds.origins)
        relation = RELATIONS[operator]
        cuts = [cut for cut in (other, other + 1) if relation(cut, other) != relation(cut - 1, other)]
        raise ValuesRequired(self.bounds.origins, tuple(cuts))


@lru_cache(maxsize=1 << 16)
def create_range(bounds: Bounds, *, is_draw: bool = False) -> IntegerRange | int:
    return bounds.low if bounds.low == bounds.high else IntegerRange(bounds, is_draw=is_draw)


def get_bounds(number: Value) -> Bounds:
    if type(number) is IntegerRange:
        return number.bounds
    if type(number) is AffineInterval:
        ends = number.first, number.values[-1]
        return Bounds(min(ends), max(ends))
    number = force_value(number)
    return Bounds(number, number)


def compare_bounds(relation: str, left: Bounds, right: Bounds) -> bool | None:
    """None unless the answer is the same for all values. One side has several."""
    if relation in ("==", "/="):
        return relation == "/=" if left.high < right.low or right.high < left.low else None
    answer = bool(RELATIONS[relation](left.low, right.high))
    return answer if answer == RELATIONS[relation](left.high, right.low) else None


@dataclass(frozen=True, slots=True)
class UncertainDomain(LazySort):
    """A domain that is not empty, but whose ends depend on integer ranges. It may have only one value."""

    minimum: Bounds
    maximum: Bounds

    @property
    def hull(self) -> Bounds:
        return Bounds(self.minimum.low, self.maximum.high, self.minimum.origins | self.maximum.origins)

    def create_value(self, unknown: Unknown) -> LazyValue:
        return UndrawnInteger(unknown, self)


class UndrawnInteger(LazyValue):
    __slots__ = ("domain",)

    def __init__(self, unknown: Unknown, domain: UncertainDomain) -> None:
        super().__init__(unknown)
        self.domain = domain

    def force(self) -> Value:
        raise ValuesRequired(self.domain.hull.origins)
