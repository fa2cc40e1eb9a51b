"""Pearson's test of samples against a distribution."""

from collections import Counter
from math import sqrt

_MIN_EXPECTED_COUNT = 10
_MAX_Z_SCORE = 4.5
"""A true distribution fails about once in 300,000 seeds."""


def compute_z_score(counts, masses):
    """The statistic, in standard deviations above its mean (Wilson and Hilferty). Rare values are pooled."""
    total = counts.total()
    cells = [[0, 0.0]]
    for value in sorted(masses, key=masses.get):
        if cells[-1][1] >= _MIN_EXPECTED_COUNT:
            cells.append([0, 0.0])
        cells[-1][0] += counts[value]
        cells[-1][1] += total * float(masses[value])
    degrees_of_freedom = len(cells) - 1
    if not degrees_of_freedom:
        return 0.0
    statistic = sum((observed - expected) ** 2 / expected for observed, expected in cells)
    variance = 2 / (9 * degrees_of_freedom)
    return ((statistic / degrees_of_freedom) ** (1 / 3) - 1 + variance) / sqrt(variance)


def fits_distribution(values, masses):
    counts = Counter(values)
    return counts.keys() <= masses.keys() and compute_z_score(counts, masses) < _MAX_Z_SCORE


def get_masses(distribution):
    assert distribution.method == "exact" and not distribution.omitted
    return {outcome.value: outcome.p for outcome in distribution.outcomes}
