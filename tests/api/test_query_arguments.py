"""`Module.query` with Python arguments."""

import pytest
from hypothesis import strategies as st

import luck_ls
from luck_ls.api import module as module_api
from tests.api.test_hypothesis import BST, compute_chi_square_score, draw_examples, list_tried_values

MODULE = luck_ls.loads("""
fun member xs x = case xs of | [] -> False | y : rest -> x == y || member rest x end
fun between low high x = low <= x && x <= high
fun zeros n {xs :: 50} = case xs of | [] -> n == 0 | x : rest -> n > 0 && x == 0 && zeros (n - 1) rest end
fun pair total a b = between 0 total a !a && a + b == total
fun rare n x = between 0 n x !x && x == 0
fun ratio n x = x == 10 / n
fun double n = 2 * n
""")
C = MODULE.constructors


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (("between", -2, 1), "between (-2) 1"),
        (("member", [C.Just(-1), C.Nothing()]), "member [Just (-1), Nothing]"),
        (("member", [(1, True)]), "member [(1, True)]"),
        (("zeros", 30), "zeros 30"),
        (("pair", 2), "pair 2"),
        (("between", 1, 3, 2), "between 1 3 2"),
    ],
)
def test_it_equals_the_query_written_as_text(call, text):
    query, expected = MODULE.query(*call), MODULE.query(text)
    assert (query.text, query.unknowns) == (text, expected.unknowns)
    assert query.distribution() == expected.distribution()
    values = {repr(expected.value(each)) for each in expected.distribution().as_dict()}
    assert set(map(repr, draw_examples(query.hypothesis(), 100))) == values


def test_arguments_are_copied():
    items = [1]
    query = MODULE.query("member", items)
    items[0] = 2
    assert query.sample(1) == draw_examples(query.hypothesis(), 1) == [1]


@pytest.mark.parametrize(("strategy", "other"), [("local", "restart"), ("restart", "local")])
def test_hypothesis_values_follow_rho(strategy, other):
    query = BST.query("bst", 2, 0, 4)
    values = draw_examples(query.hypothesis(strategy), 1500)
    assert (
        compute_chi_square_score(query, values, strategy) < 5 < compute_chi_square_score(query, values, other)
    )


def test_the_general_sampler_handles_rare_successes_and_other_strategies():
    assert set(draw_examples(MODULE.query("rare", 1000).hypothesis(), 10)) == {0}
    assert set(draw_examples(MODULE.query("between", 1, 2).hypothesis("parent"), 30)) == {1, 2}


@pytest.mark.parametrize(
    ("call", "code"), [(("between", 2, 1), "no-success"), (("ratio", 0), "division-by-zero")]
)
def test_run_errors_are_reported(call, code):
    with pytest.raises(luck_ls.LuckError) as raised:
        draw_examples(MODULE.query(*call).hypothesis(), 5)
    assert raised.value.diagnostics[0].code == code


def create_flatmap():
    return st.integers(0, 10**6).flatmap(
        lambda low: st.tuples(st.just(low), MODULE.query("between", low, low + 9).hypothesis())
    )


def test_flatmap_rarely_lowers_a_query(monkeypatch):
    lowered, lower_query = [], module_api.lower_query
    monkeypatch.setattr(module_api, "lower_query", lambda *call: lowered.append(call) or lower_query(*call))
    pairs = draw_examples(create_flatmap(), 200)
    assert all(low <= x <= low + 9 for low, x in pairs)
    assert len(lowered) < 25 < 100 < len(set(pairs))


def test_flatmap_shrinks():
    tried = list_tried_values(create_flatmap(), lambda pair: pair[0] >= 100)
    assert all(low <= x <= low + 9 for low, x in tried)
    assert tried[-1] == (100, 100)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (("between", 1, "2"), TypeError, "between: high must be of type `Int`"),
        (("between", 1, 2, 3, 4), TypeError, "takes 3 arguments, but was given 4"),
        (("betwen", 1), LookupError, "did you mean `between`"),
        (("between 1", 2), ValueError, "must be a function's name"),
        (("double", 1), luck_ls.LuckError, "must be a predicate"),
    ],
)
def test_invalid_arguments(call, error, message):
    with pytest.raises(error, match=message):
        MODULE.query(*call)
