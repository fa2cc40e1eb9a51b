"""Functions on the integers that are a polynomial on each of a few intervals.

They are closed under the operations that sum a variable out of `<` constraints and sums, so the cost of a
count depends on the number of pieces and not on the width of a domain.
"""

import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from flint import fmpq_poly

from luck_ls.util.interval_sets import Intervals

_ZERO, _ONE = fmpq_poly(), fmpq_poly([1])


class Piecewise:
    """0 below `starts[0]`; `polynomials[i]` from `starts[i]` up to the next start. Values are integers."""

    def __init__(self, pieces: Iterable[tuple[int, fmpq_poly]]) -> None:
        """`pieces` has (start, polynomial) in increasing order. Of two equal starts the later one counts."""
        self.starts: list[int] = []
        self.polynomials: list[fmpq_poly] = []
        previous = _ZERO
        for start, polynomial in dict(pieces).items():
            if polynomial != previous:
                self.starts.append(start)
                self.polynomials.append(previous := polynomial)

    @staticmethod
    def from_intervals(intervals: Intervals, value: int = 1) -> Piecewise:
        """`value` on `intervals`, and 0 elsewhere."""
        constant = _ONE * value
        return Piecewise([piece for low, high in intervals for piece in ((low, constant), (high + 1, _ZERO))])

    @staticmethod
    def from_points(points: Iterable[tuple[int, int]]) -> Piecewise:
        """From (argument, value) in increasing order."""
        return Piecewise([piece for x, y in points for piece in ((x, _ONE * y), (x + 1, _ZERO))])

    def __call__(self, x: int) -> int:
        index = bisect_right(self.starts, x)
        return int(self.polynomials[index - 1](x).p) if index else 0

    def __add__(self, other: Piecewise) -> Piecewise:
        return self._combine(other, operator.add)

    def __sub__(self, other: Piecewise) -> Piecewise:
        return self._combine(other, operator.sub)

    def __mul__(self, other: Piecewise) -> Piecewise:
        return self._combine(other, operator.mul)

    def _combine(self, other: Piecewise, operation: Callable[[fmpq_poly, fmpq_poly], fmpq_poly]) -> Piecewise:
        lefts = dict(zip(self.starts, self.polynomials, strict=True))
        rights = dict(zip(other.starts, other.polynomials, strict=True))
        left = right = _ZERO
        pieces = []
        for start in sorted(lefts.keys() | rights.keys()):
            left, right = lefts.get(start, left), rights.get(start, right)
            pieces.append((start, operation(left, right)))
        return Piecewise(pieces)

    def scale(self, factor: int) -> Piecewise:
        return Piecewise(zip(self.starts, [each * factor for each in self.polynomials], strict=True))

    def shift(self, offset: int) -> Piecewise:
        """The function x ↦ self(x + offset)."""
        argument = fmpq_poly([offset, 1])
        pairs = zip(self.starts, self.polynomials, strict=True)
        return Piecewise([(start - offset, polynomial(argument)) for start, polynomial in pairs])

    def reflect(self) -> Piecewise:
        """The function x ↦ self(-x). The last piece must be 0."""
        argument = fmpq_poly([0, -1])
        pairs = zip(self.starts[::-1], [*self.polynomials[-2::-1], _ZERO], strict=False)
        return Piecewise([(1 - end, polynomial(argument)) for end, polynomial in pairs])

    def iterate_pieces(self) -> Iterator[tuple[int, int, fmpq_poly]]:
        """(low, high, polynomial) where it is not 0. The last piece must be 0."""
        for start, end, polynomial in zip(self.starts, self.starts[1:], self.polynomials, strict=False):
            if polynomial != _ZERO:
                yield start, end - 1, polynomial

    @cached_property
    def cumulative(self) -> Piecewise:
        """The function x ↦ the sum of self(y) over y < x. The last piece must be 0."""
        pieces, total = [], _ZERO
        for start, polynomial in zip(self.starts, self.polynomials, strict=True):
            antidifference = _ZERO
            for degree, coefficient in enumerate(polynomial.coeffs()):
                antidifference += _get_power_sum(degree) * coefficient
            total = antidifference + (total(start) - antidifference(start))
            pieces.append((start, total))
        return Piecewise(pieces)

    @property
    def total(self) -> int:
        return self.cumulative(self.starts[-1]) if self.starts else 0


@cache
def _get_power_sum(degree: int) -> fmpq_poly:
    """A polynomial P with P(x + 1) - P(x) = x ** degree."""
    return fmpq_poly.bernoulli_poly(degree + 1) / (degree + 1)
