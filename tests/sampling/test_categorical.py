from bisect import bisect
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from tests.sampling.fit import fits_distribution

WEIGHTS = st.lists(st.integers(1, 10) | st.integers(1, 10**40), min_size=1, max_size=8)


@settings(derandomize=True, database=None, deadline=None)
@given(WEIGHTS)
def test_an_outcome_has_only_cells_of_its_own_share_and_a_tie_is_one_cell(weights):
    sampler = CategoricalSampler(range(len(weights)), weights)
    shares = list(pairwise(Fraction(each, sum(weights)) for each in accumulate(weights, initial=0)))
    for outcome, (start, end) in zip(
        sampler.table, pairwise(map(Fraction, [0, *sampler.cuts, 1])), strict=True
    ):
        if outcome is None:
            assert end - start in (0, Fraction(1, 2**53))
        else:
            assert start == end or shares[outcome][0] <= start < end <= shares[outcome][1]


def test_weights_too_small_for_a_float_keep_their_ratio():
    sampler, rng = CategoricalSampler("abc", [1, 3, 2**55 - 4]), Random(0)
    index = bisect(sampler.cuts, 0.0)
    assert sampler.table[index] is None
    assert fits_distribution([sampler.break_tie(index, rng) for _ in range(2000)], {"a": 1 / 4, "b": 3 / 4})


def test_sample_uniform_index():
    rng = Random(0)
    assert fits_distribution(
        [sample_uniform_index(5, rng) for _ in range(2000)], dict.fromkeys(range(5), 1 / 5)
    )
    assert Counter(sample_uniform_index(1, rng) for _ in range(3)) == {0: 3}
    assert fits_distribution(
        [sample_uniform_index(3 * 10**30, rng) // 10**30 for _ in range(2000)], dict.fromkeys(range(3), 1 / 3)
    )
