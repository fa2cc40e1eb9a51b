"""The direct code for `elem` and `permutationOf` has the distribution of their source."""

import pytest

from luck_ls.api.module import loads
from luck_ls.sampling.specialiser import calls
from tests.sampling.test_specialised import assert_follows_exact_distribution


@pytest.mark.parametrize(
    ("source", "is_intrinsic"),
    [
        ("fun f xs = permutationOf [1, 2, 2, 3] xs", True),
        ("fun f n {xs :: 0} = between 0 3 n && permutationOf (range 1 (n + 0)) xs", True),
        ('fun f {s :: 1} = permutationOf "abc" s', True),
        ('fun f {xs :: 1} = permutationOf ["a", "bcd", ""] xs', True),
        ("fun f {xs :: 3} = permutationOf [[1], []] xs || permutationOf [[1, 2], [3]] xs", True),
        ("fun f {xs :: 1} = permutationOf [True, False] xs || permutationOf [] xs", True),
        ("fun f xs = permutationOf [1, 2, 3] xs && (sorted xs || take 1 xs == [2])", True),
        ("fun f x = elem x [5, 7, 7, 9] && x /= 9", True),
        ("fun f n x = between 0 2 n && elem x (range 1 (n + 0))", True),
        ('fun f c {s :: 1} = elem c "xyz" && elem s ["ab", ""]', True),
        ("fun f x = x > 1 && elem x [1, 2, 3]", False),
        ("fun f x = not (elem x [1, 2])", False),
        ("fun f {xs :: 2} = elem xs [[], [1], [1, 2]]", False),
        ("fun f x xs = permutationOf [x, 1] xs", False),
        ("fun elem x xs = x == length xs\nfun f x = elem x [1, 2]", False),
    ],
)
def test_a_call_follows_the_exact_distribution(monkeypatch, source, is_intrinsic):
    results, write_intrinsic = [], calls.write_intrinsic
    monkeypatch.setattr(
        calls, "write_intrinsic", lambda *each: results.append(write_intrinsic(*each)) or results[-1]
    )
    assert_follows_exact_distribution(loads(source).query("f", int_range=(0, 2), depth=3), set())
    assert any(results) == is_intrinsic
