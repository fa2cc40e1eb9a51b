"""π and ρ on common bins."""

import pytest
from gmpy2 import mpq

from luck_ls import loads
from luck_ls.render.bins import bin_outcomes_together


@pytest.mark.parametrize("method", ["exact", "estimate"])
def test_truncated_pi_is_shown_on_its_own_bins(method):
    query = loads("fun goal x y = between 0 99 x !x && between 1 50 y !y && y == 1").query()
    pi = query.distribution(feature="x", method="exact", timeout=300)
    rho = query.distribution("local", feature="x", method=method, samples=500, timeout=300)
    assert pi.omitted
    rho, pi = bin_outcomes_together(rho, pi)
    assert pi.as_dict() == {f"{low}..{low + 4}": mpq(1, 1000) for low in range(0, 100, 5)}
    assert rho.as_dict().keys() == pi.as_dict().keys()
    assert sum(rho.as_dict().values()) == 1
