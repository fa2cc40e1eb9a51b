"""Confidence sequences: intervals that contain the true value at all sample counts simultaneously.

A caller may therefore read the interval after every observation and stop by any rule, including a
timeout. Observations must be independent and identically distributed.
"""

from math import inf, isqrt, lgamma, log, log1p
from typing import Protocol

from gmpy2 import mpq

type Bounds = tuple[mpq, mpq]

ERROR_RATE = 0.001
"""The probability that an interval ever excludes the true value."""
MIN_MEAN_SAMPLES = 1_000

_BISECTION_STEPS = 80
_MIXTURE_SAMPLES = 100
"""The prior weight of the normal mixture. Its boundary is tightest at about 20 times this sample count."""
_FIXED_POINT_BITS = 64


class ConfidenceSequence(Protocol):
    sample_count: int

    def add_observation(self, value: int) -> None: ...

    def get_estimate(self) -> mpq:
        """Requires `sample_count > 0`."""

    def compute_interval(self) -> Bounds | None:
        """Both ends are included. None if there are too few observations."""


class _SampleMean:
    def __init__(self, error_rate: float = ERROR_RATE) -> None:
        self.sample_count = 0
        self._total = 0
        self._log_threshold = -log(error_rate)

    def add_observation(self, value: int) -> None:
        self.sample_count += 1
        self._total += value

    def get_estimate(self) -> mpq:
        return mpq(self._total, self.sample_count)


class ProbabilitySequence(_SampleMean):
    """For observations of 0 or 1. The error rate holds at every sample count.

    The likelihood ratio of a Beta(1/2, 1/2) mixture to the true probability is a martingale with mean 1.
    By Ville's inequality it ever reaches `1 / error_rate` with probability at most `error_rate`.
    """

    def compute_interval(self) -> Bounds | None:
        if not self.sample_count:
            return None
        return self._find_lower_end(self._total), 1 - self._find_lower_end(self.sample_count - self._total)

    def _find_lower_end(self, hit_count: int) -> mpq:
        if not hit_count:
            return mpq(0)
        miss_count = self.sample_count - hit_count
        log_mixture = (
            lgamma(hit_count + 0.5) + lgamma(miss_count + 0.5) - lgamma(self.sample_count + 1)
        ) - 2 * lgamma(0.5)
        rejected, accepted = 0.0, hit_count / self.sample_count
        for _ in range(_BISECTION_STEPS):
            p = (rejected + accepted) / 2
            if log_mixture - hit_count * log(p) - miss_count * log1p(-p) >= self._log_threshold:
                rejected = p
            else:
                accepted = p
        return mpq(rejected)


class MeanSequence(_SampleMean):
    """For integers with no known bounds. The error rate is asymptotic.

    The radius is the normal-mixture boundary at the sample variance, plus a Bernstein term in the observed
    range, which covers skewed and constant samples. No test can account for extreme values that are too
    rare to be sampled. The arithmetic is exact, because observations may exceed the range of a float.
    """

    def __init__(self, error_rate: float = ERROR_RATE) -> None:
        super().__init__(error_rate)
        self._square_total = 0
        self._minimum: float = inf
        self._maximum: float = -inf

    def add_observation(self, value: int) -> None:
        super().add_observation(value)
        self._square_total += value * value
        self._minimum = min(self._minimum, value)
        self._maximum = max(self._maximum, value)

    def compute_interval(self) -> Bounds | None:
        count = self.sample_count
        if count < MIN_MEAN_SAMPLES:
            return None
        variance = mpq(count * self._square_total - self._total**2, count * (count - 1))
        weight = count + _MIXTURE_SAMPLES
        boundary = mpq(weight * (log(weight / _MIXTURE_SAMPLES) + 2 * self._log_threshold))
        deviation = mpq(isqrt(int(variance * boundary * 4**_FIXED_POINT_BITS)) + 1, 2**_FIXED_POINT_BITS)
        spread = max(int(self._maximum - self._minimum), 1)
        radius = (deviation + spread * mpq(self._log_threshold)) / count
        return self.get_estimate() - radius, self.get_estimate() + radius
