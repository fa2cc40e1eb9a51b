"""Bins and quantiles of a distribution over integers."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate, count

from gmpy2 import mpq, mpz

from luck_ls.inference.results import ZERO, Bin, Histogram

MAX_BINS = 20
_QUANTILE_PERCENTS = (5, 25, 50, 75, 95)


def build_histogram(masses: Mapping[int, mpq]) -> Histogram:
    """`masses` must not be empty. The bins have one width, and start at multiples of it."""
    values = sorted(masses)
    cumulative = [ZERO, *accumulate(masses[value] for value in values)]
    bins = []
    for low, high in list_bin_ranges(values[0], values[-1]):
        start, end = bisect_left(values, low), bisect_left(values, high + 1)
        bins.append(Bin(low, high, cumulative[end] - cumulative[start]))
    quantiles = {
        percent: values[bisect_left(cumulative, cumulative[-1] * percent / 100, lo=1) - 1]
        for percent in _QUANTILE_PERCENTS
    }
    return Histogram(bins, quantiles)


def list_bin_ranges(minimum: int, maximum: int) -> list[tuple[int, int]]:
    """The first and last integer of each bin."""
    width = _select_bin_width(minimum, maximum)
    starts = range(minimum // width * width, maximum + 1, width)
    return [(max(low, minimum), min(low + width - 1, maximum)) for low in starts]


def _select_bin_width(minimum: int, maximum: int) -> int:
    """The smallest of 1, 2, 5, 10, 20, 50 and so on that gives at most `MAX_BINS` bins."""
    exponents = count(max(0, mpz(maximum - minimum).num_digits() - 3))
    widths: Iterator[int] = (factor * 10**exponent for exponent in exponents for factor in (1, 2, 5))
    return next(width for width in widths if maximum // width - minimum // width < MAX_BINS)
