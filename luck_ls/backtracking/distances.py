"""Distances between ρ and P, which is π conditioned on success."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from math import fsum, inf, log, log1p, sqrt
from operator import mul, truediv
from statistics import fmean
from typing import NamedTuple

import gmpy2
from gmpy2 import mpq

from luck_ls.util.deadline import Deadline
from luck_ls.util.statistics import ConfidenceInterval, compute_mean_interval


class Distances(NamedTuple):
    bhattacharyya: float
    kl: float


def compute_distances(p: Mapping[str, mpq], rho: Mapping[str, mpq]) -> Distances:
    """The support of `rho` must be a subset of the support of `p`."""
    pairs = [(p_mass, rho.get(text, mpq(0))) for text, p_mass in p.items()]
    if any(not rho_mass for _, rho_mass in pairs):
        kl = inf
    else:
        kl = max(0.0, fsum(float(p_mass) * _log_rational(p_mass / rho_mass) for p_mass, rho_mass in pairs))
    return Distances(_compute_bhattacharyya(pairs), kl)


def _compute_bhattacharyya(pairs: Sequence[tuple[mpq, mpq]]) -> float:
    # 1 − Σ √(Pρ), in a form that avoids cancellation when P and ρ are close.
    squared_hellinger = fsum((sqrt(a) - sqrt(b)) ** 2 for a, b in pairs) / 2
    if squared_hellinger < 0.5:
        return -log1p(-squared_hellinger)
    # The coefficient can underflow a float. The logarithm of 0 is -inf in gmpy2.
    return -float(gmpy2.log(gmpy2.fsum([gmpy2.sqrt(a * b) for a, b in pairs])))


def _log_rational(ratio: mpq) -> float:
    if ratio.numerator.bit_length() - ratio.denominator.bit_length() in range(-1000, 1000):
        return log(float(ratio))
    return log(int(ratio.numerator)) - log(int(ratio.denominator))


class BatchEstimate(NamedTuple):
    batch_values: Sequence[float]
    """One estimate per batch. Their mean is the value, and their variance gives its standard error."""
    max_bias: float = 0.0
    """A bound on the absolute bias."""

    @property
    def value(self) -> float:
        return max(0.0, fmean(self.batch_values))

    @property
    def interval(self) -> ConfidenceInterval:
        low, high = compute_mean_interval(self.batch_values)
        return max(0.0, low - self.max_bias), max(0.0, high + self.max_bias)

    def add_batch_values(self, by_batch: Iterable[float]) -> BatchEstimate:
        return BatchEstimate([a + b for a, b in zip(self.batch_values, by_batch, strict=True)], self.max_bias)


class EstimatedDistances(NamedTuple):
    bhattacharyya: BatchEstimate
    kl: BatchEstimate


def estimate_distances(
    p: Sequence[float], batches: Sequence[Sequence[float]], deadline: Deadline
) -> EstimatedDistances | None:
    """None if the estimate of some valuation is not positive."""
    # Skip valuations whose probability underflows to 0.0.
    batches = [list(compress(batch, p)) for batch in batches]
    p = list(filter(None, p))
    total = list(map(sum, zip(*batches, strict=True)))
    other_batch_count = len(batches) - 1
    kl_estimates, kl_held_out, coefficients, coefficient_held_out = [], [], [], []
    for batch in batches:
        deadline.check()
        r = [(a - b) / other_batch_count for a, b in zip(total, batch, strict=True)]
        if min(r) <= 0:
            return None
        ratios = list(map(truediv, p, r))
        roots = list(map(sqrt, ratios))
        kl_estimates.append(_compute_dot_product(p, map(log, ratios)))
        kl_held_out.append(_compute_dot_product(batch, ratios))
        coefficients.append(_compute_dot_product(r, roots))
        coefficient_held_out.append(_compute_dot_product(batch, roots))
    coefficient = fmean(coefficients)
    if min(fmean(kl_held_out), fmean(coefficient_held_out)) <= 0:
        return None
    return EstimatedDistances(
        _estimate_midpoint(
            -log(coefficient), [held_out / coefficient for held_out in coefficient_held_out], 1 / 2
        ),
        _estimate_midpoint(fmean(kl_estimates), kl_held_out, 1),
    )


def _estimate_midpoint(upper: float, held_out_sums: Sequence[float], power: float) -> BatchEstimate:
    """Return the midpoint of `upper` and `upper - power * log(mean(held_out_sums))`.

    The midpoint is unbiased to first order.
    """
    mean = fmean(held_out_sums)
    slack = max(0.0, power * log(mean) / 2)
    return BatchEstimate([upper - slack - power * (held_out / mean - 1) for held_out in held_out_sums], slack)


def _compute_dot_product(left: Iterable[float], right: Iterable[float]) -> float:
    total: float = sum(map(mul, left, right))
    return total
