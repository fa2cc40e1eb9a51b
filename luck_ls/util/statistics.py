"""95% confidence intervals."""

from collections.abc import Mapping, Sequence
from math import fsum, isfinite, lgamma, log, log1p, sqrt

import gmpy2
from gmpy2 import mpq, mpz

ConfidenceInterval = tuple[float, float]

_ERROR_RATE = 0.05
_MIN_PROBABILITY = 1e-30
_BISECTION_STEPS = 24
_Z = 1.959963984540054
# Fisher's expansion of Student's t quantile, accurate to four digits for 9 or more degrees of freedom.
_T_SERIES = (
    _Z,
    (_Z**3 + _Z) / 4,
    (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
    (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
)


def compute_wilson_interval(successes: int, trials: int) -> ConfidenceInterval:
    """Return the Wilson score interval for a binomial proportion."""
    if trials == 0:
        return 0.0, 1.0
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    radius = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return 0.0 if successes == 0 else centre - radius, 1.0 if successes == trials else centre + radius


def compute_mean_interval(values: Sequence[float]) -> ConfidenceInterval:
    """Return Student's t interval for the mean. It is unreliable for a few non-normal `values`."""
    count = len(values)
    mean = fsum(values) / count
    variance = fsum((value - mean) ** 2 for value in values) / (count - 1)
    radius = _get_t_quantile(count) * sqrt(variance / count)
    return mean - radius, mean + radius


def compute_simultaneous_interval(count: int, trials: int) -> ConfidenceInterval:
    """Return an interval for an outcome seen `count` times, which is valid however the outcome was selected.

    An outcome of probability p is given the error rate 5% * p. These sum to 5% over any number of outcomes,
    so with 95% confidence the intervals of all observed outcomes hold at once.
    """
    frequency = count / trials
    if count == 0:
        return 0.0, _bisect_rejection(count, trials, 0.1 / trials, 1.0)
    low = 0.0 if count == 1 else _bisect_rejection(count, trials, frequency, _MIN_PROBABILITY)
    return low, 1.0 if count == trials else _bisect_rejection(count, trials, frequency, 1.0)


def _bisect_rejection(count: int, trials: int, accepted: float, rejected: float) -> float:
    """Return the rejected probability nearest to `accepted`, by a one-sided binomial test."""
    miss_count = trials - count
    log_binomial = lgamma(trials + 1) - lgamma(count + 1) - lgamma(miss_count + 1)
    is_lower_end = rejected < accepted
    for _ in range(_BISECTION_STEPS):
        p = sqrt(accepted * rejected)
        odds = p / (1 - p)
        # The terms of the tail fall at least by this ratio, so a geometric series bounds their sum.
        ratio = miss_count * odds / (count + 1) if is_lower_end else count / odds / (miss_count + 1)
        log_tail = log_binomial + count * log(p) + miss_count * log1p(-p) - log1p(-ratio)
        if log_tail <= log(p * _ERROR_RATE / 2):
            rejected = p
        else:
            accepted = p
    return rejected


def compute_count_mean_interval(counts: Mapping[mpz, int]) -> ConfidenceInterval | None:
    """Like `compute_mean_interval`, from the count of each value. None if an end overflows a float."""
    count = sum(counts.values())
    mean = mpq(sum(value * frequency for value, frequency in counts.items()), count)
    variance = sum((value - mean) ** 2 * frequency for value, frequency in counts.items()) / (count - 1)
    radius = _get_t_quantile(count) * gmpy2.sqrt(variance / count)
    low, high = float(mean - radius), float(mean + radius)
    return (low, high) if isfinite(low) and isfinite(high) else None


def _get_t_quantile(count: int) -> float:
    return fsum(term / (count - 1) ** power for power, term in enumerate(_T_SERIES))
