"""Tuning for entropy."""

from math import log2

import pytest

from luck_ls import LuckError, loads
from luck_ls.render.tuning import serialize_tuning

CHOICE = """
data Choice = One | Few Int | Many Int
fun choice c = case c of | 50 % One -> True | Few x -> between 1 3 x | Many x -> between 1 12 x end
fun kind c = case c of | One -> 0 | Few _ -> 1 | Many _ -> 2 end
"""
TREE = """
fun bst size low high tree =
  case tree of
  | 9 % Empty -> True
  | size % Node x l r ->
      size > 0 && (low < x && x < high) !x && bst (size / 2) low x l && bst (size / 2) x high r
  end
"""


def compute_entropy(source, text, strategy="local", feature=None):
    distribution = loads(source).query(text).distribution(strategy, feature=feature, top=None, method="exact")
    return -sum(float(p) * log2(p) for p in distribution.as_dict().values())


@pytest.mark.parametrize("method", ["exact", "estimate"])
@pytest.mark.parametrize(("feature", "value_count"), [(None, 16), ("kind c", 3)])
def test_the_maximum_is_reached_where_it_is_known(method, feature, value_count):
    tuning = loads(CHOICE).query("choice").tune(feature, entropy=True, method=method)
    reached = compute_entropy(tuning.text, "choice", feature=feature)
    assert reached > log2(value_count) - 0.06
    assert (tuning.met, tuning.method) == (True, method)
    expected = compute_entropy(CHOICE, "choice", feature=feature), reached
    assert tuning.entropy[:2] == pytest.approx(expected, abs=1e-9 if method == "exact" else 0.15)
    assert serialize_tuning(tuning)["target"] == {"entropy": "feature" if feature else "values"}


@pytest.mark.parametrize("strategy", ["local", "restart", "hopeless"])
def test_the_entropy_of_whole_values_is_exact_with_backtracking(strategy):
    tuning = loads(TREE).query("bst 4 0 6").tune(entropy=True, strategy=strategy)
    expected = [compute_entropy(source, "bst 4 0 6", strategy) for source in (TREE, tuning.text)]
    assert tuning.entropy == (pytest.approx(expected[0]), pytest.approx(expected[1]), "exact")
    assert expected[1] > expected[0] + 2


def test_many_values_are_estimated_from_their_choices():
    query = loads(TREE).query("bst 4 0 60")
    exact = query.tune(entropy=True)
    estimate = query.tune(entropy=True, method="estimate", samples=3000, timeout=300)
    assert estimate.entropy.after == pytest.approx(exact.entropy.after, rel=0.1)
    assert "The estimated entropy goes from" in str(estimate)


def test_two_traces_of_one_value_count_once():
    source = "fun f x = x == 0 || x == 0 || x == 1"
    assert compute_entropy(loads(source).query("f").tune(entropy=True).text, "f") > 0.95


def test_optimal_weights_are_kept():
    tuning = (
        loads("fun f b = case b of | 7 % True -> True | 7 % False -> True end").query("f").tune(entropy=True)
    )
    assert not tuning.edits
    assert "The entropy stays at 1.00 bits." in str(tuning)


def test_only_entropy_applies_to_whole_values():
    with pytest.raises(ValueError, match="Give a feature"):
        loads(CHOICE).query("choice").tune(uniform=True)


def test_the_exact_method_does_not_sample():
    with pytest.raises(LuckError, match="only be tuned by sampling"):
        loads("fun f x = x == 0 || x == 0 || x == 1").query("f").tune(entropy=True, method="exact")
