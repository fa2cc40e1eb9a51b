"""A symbolic integer that represents an interval of a draw while all of its values behave equally."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil, floor, isinf

from luck_ls.ir.values import Value
from luck_ls.runtime.store import RELATIONS, evaluate_relation
from luck_ls.runtime.unknowns import SymbolicValue


class IntervalSplit(Exception):
    """The interval of `draw` must be split, because its values lead to different runs."""

    def __init__(self, draw: int, starts: Sequence[int] | None) -> None:
        self.draw = draw
        self.starts = starts
        """The positions at which new subintervals start. None splits the interval into single values."""

    def get_subintervals(self, low: int, size: int) -> Iterable[tuple[int, int]]:
        """The minimum and the size of each subinterval."""
        cuts = range(size + 1) if self.starts is None else [0, *self.starts, size]
        return ((low + start, end - start) for start, end in pairwise(cuts))


class AffineInterval(SymbolicValue):
    """`first + step * i`, where i is the position, below `size`, of the value drawn in its interval."""

    __slots__ = ("draw", "first", "size", "step")

    def __init__(self, draw: int, size: int, first: int, step: int = 1) -> None:
        self.draw = draw
        """The index of the draw in the run."""
        self.size = size
        self.first = first
        self.step = step

    @property
    def values(self) -> range:
        return range(self.first, self.first + self.step * self.size, self.step)

    def force(self) -> Value:
        raise IntervalSplit(self.draw, None)

    def as_bound(self) -> Value:
        return self

    def __add__(self, other: int) -> AffineInterval:
        return AffineInterval(self.draw, self.size, self.first + other, self.step)

    def __sub__(self, other: int) -> AffineInterval:
        return self + -other

    def _evaluate_relation(self, other: Value, operator: str) -> bool:
        if type(other) is float:
            if isinf(other):
                return bool(RELATIONS[operator](0, other))
            # An end of the domain of a character lies between two integers.
            other = ceil(other) if operator in ("<", ">=") else floor(other)
        return evaluate_relation(operator, self, other)

    def __lt__(self, other: Value) -> bool:
        return self._evaluate_relation(other, "<")

    def __le__(self, other: Value) -> bool:
        return self._evaluate_relation(other, "<=")

    def __gt__(self, other: Value) -> bool:
        return self._evaluate_relation(other, ">")

    def __ge__(self, other: Value) -> bool:
        return self._evaluate_relation(other, ">=")

    def __eq__(self, other: Value) -> bool:
        return isinstance(other, int | AffineInterval) and self._evaluate_relation(other, "==")

    def __hash__(self) -> int:
        """A value that is excluded from a domain must be concrete."""
        raise IntervalSplit(self.draw, None)

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        one, other = self._get_coefficients(left), self._get_coefficients(right)
        if one is None or other is None:
            return None
        if operator == "+":
            first, step = one[0] + other[0], one[1] + other[1]
        elif operator == "-":
            first, step = one[0] - other[0], one[1] - other[1]
        elif operator == "*" and not (one[1] and other[1]) and abs(one[0] * other[0]).bit_length() < 256:
            first, step = one[0] * other[0], one[0] * other[1] + one[1] * other[0]
        else:
            return None
        return AffineInterval(self.draw, self.size, first, step) if step else first

    def compare(self, operator: str, left: Value, right: Value) -> bool | None:
        difference = self.calculate("-", left, right)
        if difference is None:
            return None
        relation = RELATIONS[operator]
        if type(difference) is int:
            return bool(relation(difference, 0))
        first, step = difference.first, difference.step
        # The answer can change only where the difference reaches or passes zero.
        zero = -first // step
        starts = [
            start
            for start in (zero, zero + 1)
            if 0 < start < self.size
            and relation(first + step * start, 0) != relation(first + step * (start - 1), 0)
        ]
        if starts:
            raise IntervalSplit(self.draw, starts)
        return bool(relation(first, 0))

    def _get_coefficients(self, value: Value) -> tuple[int, int] | None:
        if type(value) is int:
            return value, 0
        return (
            (value.first, value.step) if type(value) is AffineInterval and value.draw == self.draw else None
        )
