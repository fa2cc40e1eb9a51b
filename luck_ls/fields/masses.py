"""The distribution of one field, as a piecewise constant density over integers."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.inference.results import ZERO


class FieldMasses:
    def __init__(self, weights: Mapping[int | range, mpq | int]) -> None:
        """The weight of a range, whose step must be 1, is that of all its integers together."""
        self.total = mpq(sum(weights.values()))
        steps: defaultdict[int, mpq] = defaultdict(mpq)
        for key, weight in weights.items():
            start, stop = (key.start, key.stop) if isinstance(key, range) else (key, key + 1)
            density = weight / self.total / (stop - start)
            steps[start] += density
            steps[stop] -= density
        self.breakpoints = sorted(steps)
        self.minimum, self.maximum = self.breakpoints[0], self.breakpoints[-1] - 1
        self.mean = density = ZERO
        self._densities: list[mpq] = []
        self._cumulative = [ZERO]
        for start, stop in pairwise(self.breakpoints):
            density += steps[start]
            self._densities.append(density)
            self._cumulative.append(self._cumulative[-1] + density * (stop - start))
            self.mean += density * ((stop - start) * (start + stop - 1)) / 2

    def get_mass_below(self, bound: int) -> mpq:
        index = bisect_right(self.breakpoints, bound) - 1
        if not 0 <= index < len(self._densities):
            return self._cumulative[max(index, 0)]
        return self._cumulative[index] + self._densities[index] * (bound - self.breakpoints[index])

    def get_mass(self, low: int, high: int) -> mpq:
        return self.get_mass_below(high + 1) - self.get_mass_below(low)


class Discrepancy(NamedTuple):
    """The integers from `low` to `high`, on which two distributions differ most."""

    low: int
    high: int
    p: mpq
    reference: mpq

    @property
    def size(self) -> float:
        return float(abs(self.p - self.reference))


def find_discrepancy(masses: FieldMasses, reference: FieldMasses, *, is_ordered: bool) -> Discrepancy:
    """Its size is Kuiper's statistic. Unless `is_ordered`, the range is a single value."""
    bounds = sorted({*masses.breakpoints, *reference.breakpoints})
    if is_ordered:
        gaps = [(masses.get_mass_below(each) - reference.get_mass_below(each), each) for each in bounds]
        extremes = min(gaps)[0], max(gaps)[0]
        # Of the ranges between a minimum and a maximum, the shortest.
        ends = pairwise((gap, bound) for gap, bound in gaps if gap in extremes)
        pairs = [(first[1], second[1]) for first, second in ends if first[0] != second[0]]
        start, stop = min(pairs, key=lambda pair: pair[1] - pair[0], default=(bounds[0], bounds[-1]))
        ranges = [(start, max(start, stop - 1))]
    else:
        ranges = [(value, value) for value in range(bounds[0], bounds[-1])]
    candidates = (Discrepancy(*each, masses.get_mass(*each), reference.get_mass(*each)) for each in ranges)
    return max(candidates, key=lambda each: (each.size, each.p))
