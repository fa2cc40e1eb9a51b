"""Turns a histogram into outcomes, so that the tables of a distribution can show it."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace

from gmpy2 import mpz

from luck_ls.inference.limits import DEFAULT_TOP
from luck_ls.inference.results import ZERO, Bin, Distribution, Histogram, OutcomeGroup
from luck_ls.ir.printer import show_integer
from luck_ls.util.numbers import format_counted_noun
from luck_ls.util.text import shorten_text

_EXAMPLE_COUNT = 3
_MAX_INLINE_LENGTH = 40
_MAX_EXAMPLE_LENGTH = 300


def bin_outcomes(distribution: Distribution) -> Distribution:
    """Replace the outcomes by the bins of the histogram, unless every value is listed."""
    if distribution.histogram is None or not distribution.omitted:
        return distribution
    return _replace_outcomes(distribution, distribution.histogram)


def bin_outcomes_like(distribution: Distribution, histogram: Histogram) -> Distribution:
    """Group the outcomes by the bins of another distribution's `histogram`, if they are all listed."""
    masses = distribution.get_masses()
    success = distribution.omitted + sum(distribution.as_dict().values(), ZERO)
    if sum(masses.values(), ZERO) != success:
        return replace(distribution, groups=(), omitted=success)
    lows, totals = [each.low for each in histogram.bins], [ZERO] * len(histogram.bins)
    for text, p in masses.items():
        if lows[0] <= (value := mpz(text)) <= histogram.bins[-1].high:
            totals[bisect(lows, value) - 1] += p
    bins = [Bin(each.low, each.high, p) for each, p in zip(histogram.bins, totals, strict=True)]
    binned = _replace_outcomes(distribution, histogram._replace(bins=bins))
    return replace(binned, omitted=success - sum(totals, ZERO))


def bin_outcomes_together(rho: Distribution, pi: Distribution) -> tuple[Distribution, Distribution]:
    """As `bin_outcomes` for `rho`, with `pi` on the same bins."""
    binned = bin_outcomes(rho)
    if binned is rho or rho.histogram is None:
        return rho, pi
    # The omitted values of `pi` are known only by its own bins.
    if pi.omitted and pi.histogram and (merged := _merge_bins(rho.histogram, pi.histogram)):
        return _replace_outcomes(rho, merged), bin_outcomes(pi)
    return binned, bin_outcomes_like(pi, rho.histogram)


def _merge_bins(histogram: Histogram, target: Histogram) -> Histogram | None:
    """`histogram` on the bins of `target`. None unless each of its bins is inside one of those."""
    lows, totals = [each.low for each in target.bins], [ZERO] * len(target.bins)
    for each in histogram.bins:
        index = bisect(lows, each.low) - 1
        if index < 0 or each.high > target.bins[index].high:
            return None
        totals[index] += each.p
    bins = [Bin(each.low, each.high, p) for each, p in zip(target.bins, totals, strict=True)]
    return histogram._replace(bins=bins)


def get_size_distribution(distribution: Distribution) -> Distribution | None:
    if distribution.sizes is None:
        return None
    sizes = _replace_outcomes(distribution, distribution.sizes)
    return replace(sizes, feature="@size", histogram=distribution.sizes, sizes=None, blame=(), notes=())


def _replace_outcomes(distribution: Distribution, histogram: Histogram) -> Distribution:
    groups = [
        OutcomeGroup(each.p, [format_range(each.low, each.high)], each.interval) for each in histogram.bins
    ]
    return replace(distribution, groups=groups, omitted=ZERO, seen_once=(), seen_once_count=0)


def format_range(low: int, high: int) -> str:
    return show_integer(low) if low == high else f"{show_integer(low)}..{show_integer(high)}"


def format_quantiles(distribution: Distribution) -> Iterator[str]:
    if distribution.histogram is not None:
        mark = "" if distribution.method == "exact" else "≈"
        quantiles = distribution.histogram.quantiles.items()
        yield "Quantiles: " + ", ".join(f"{key}% {mark}{show_integer(value)}" for key, value in quantiles)


def format_unique_values(distribution: Distribution) -> Iterator[str]:
    """The values that an estimate saw once: a few examples, unless more were asked for."""
    count, values = distribution.seen_once_count, distribution.seen_once
    if not count or distribution.samples is None:
        return
    success_count = int((1 - distribution.fail - distribution.unexplored) * distribution.samples)
    if count > _EXAMPLE_COUNT and 10 * count >= 9 * success_count:
        summary = f"Nearly all samples differ: {count:,} of the {success_count:,} values were seen once"
    else:
        summary = f"{format_counted_noun(count, 'value')} occurred in one sample only"
    if len(values) <= DEFAULT_TOP and (len(values) < count or distribution.sizes):
        yield f"{summary}. For example:" if values else f"{summary}."
        yield from (f"  {shorten_text(value, _MAX_EXAMPLE_LENGTH)}" for value in values[:_EXAMPLE_COUNT])
    elif sum(map(len, values)) <= _MAX_INLINE_LENGTH:
        yield f"{summary}: {', '.join(values)}"
    else:
        yield f"{summary}:"
        yield from (f"  {value}" for value in values)
