"""Deferred sums of series equal plain dictionaries of masses."""

from collections import Counter
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.graph.series import Series


@pytest.mark.parametrize("seed", range(10))
def test_random_operations(seed):
    rng = Random(seed)
    pairs = [(Series(), Counter({0: mpq(1)}))]
    deferred_count = 0
    for _ in range(150):
        (series, masses), (other, other_masses) = rng.choice(pairs[-2:]), rng.choice(pairs)
        factor, shift = mpq(rng.randint(1, 3), 4), rng.randint(-1, 2)
        scaled = Counter({count + shift: p * factor for count, p in masses.items()})
        pairs.append((series.scale(factor, shift) + other, scaled + other_masses))
        deferred_count += bool(pairs[-1][0]._parts)
        if rng.random() < 0.05:
            series, masses = rng.choice(pairs)
            assert dict((series * Series()).items()) == masses
    assert deferred_count > 0
    for series, masses in rng.sample(pairs, len(pairs)):
        assert (dict(series.items()), series.total()) == (masses, masses.total())
