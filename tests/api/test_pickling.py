"""Pickling, `deepcopy` and `repr` of modules, queries, functions, values and results."""

import copy
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from operator import methodcaller

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import luck_ls

PROGRAM = """
data Colour = Red | Black
data Nat = Z | S Nat
data Rose = Rose [(Int, Rose)]
record Point = { x :: Int ; y :: Int }
fun stop = 2
fun bst size low high tree = if size == 0 then tree == Empty else case tree of
  | stop % Empty -> True
  | size % Node k l r -> (low < k && k < high) !k && bst (size / 2) low k l && bst (size / 2) k high r end
fun nat n = if n == 0 then Z else S (nat (n - 1))
fun number n = case n of | Z -> 0 | S m -> 1 + number m end
fun rose n = if n == 0 then Rose [] else Rose [(n, rose (n - 1))]
fun power n = if n == 0 then 1 else 10 * power (n - 1)
fun between low high n = low <= n && n <= high
fun isRed c = c == Red
fun same a = a
-- >>> bst 2 0 3
-- expect P(tree == Empty) > 99%
"""
MODULE = luck_ls.loads(PROGRAM)
C = MODULE.constructors
DEPTH = 100_000
HUGE_DIGITS = "1" + "0" * 5000


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


COPIERS = pytest.mark.parametrize("make_copy", [round_trip, copy.deepcopy, copy.copy])
ANALYSES = [
    methodcaller("distribution", top=None),
    methodcaller("distribution", "local", feature="@size"),
    methodcaller("probability", "Empty"),
    methodcaller("compare", ["restart", "local"]),
    methodcaller("chain", "local"),
    methodcaller("traces"),
    methodcaller("profile"),
    methodcaller("test", "tree == Empty", seed=1, tests=20),
    methodcaller("why", "Node 1 Empty Empty", "local"),
    methodcaller("why", "Node 7 Empty Empty"),
    methodcaller("expect", "P(tree == Empty) > 10%"),
    methodcaller("formulas", "stop"),
    methodcaller("tune", "@size", mean=3),
    methodcaller("sample", 20, seed=1),
]


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize("analyse", ANALYSES, ids=repr)
def test_a_result_from_another_process_equals_the_local_one(pool, analyse):
    query = MODULE.query("bst 2 0 3")
    expected = analyse(query)
    for actual in pool.submit(analyse, query).result(), round_trip(expected), copy.deepcopy(expected):
        assert actual == expected
        assert (str(actual), repr(actual)) == (str(expected), repr(expected))


def test_values_from_another_process_are_accepted(pool):
    trees = pool.submit(MODULE.query("bst", 8, 0, 20).sample, 20, seed=1).result()
    assert set(trees) == set(MODULE.query("bst 8 0 20").sample(20, seed=1))
    assert all(MODULE.call("bst", 8, 0, 20, tree) for tree in trees)
    is_red = MODULE.function("isRed")
    assert is_red(C.Red())
    assert list(pool.map(is_red, [C.Red(), C.Black()])) == [True, False]
    assert pool.submit(C.MkPoint, 1, 2).result() == C.MkPoint(1, 2)


@COPIERS
def test_reports_and_errors_are_copied(make_copy):
    report = MODULE.check()
    assert not report
    assert make_copy(report) == report
    with pytest.raises(luck_ls.LuckError) as raised:
        MODULE.query("bst True")
    assert make_copy(raised.value).diagnostics == raised.value.diagnostics


@COPIERS
def test_settings_are_copied(make_copy):
    for query in MODULE.query("same ?n > 0", int_range=(1, 2)), MODULE.query("between", 1, 2, depth=3):
        original, copied = query.compiled, make_copy(query).compiled
        assert vars(copied) | {"program": None} == vars(original) | {"program": None}
    assert make_copy(MODULE.constructors).Node is C.Node


def test_a_pickled_module_reads_no_file(tmp_path):
    (tmp_path / "Limit.luck").write_text("fun limit = 3")
    (tmp_path / "main.luck").write_text('include "Limit"\ninclude "Missing"\nfun f n = 0 < n && n < limit')
    stored = pickle.dumps(luck_ls.load(tmp_path / "main.luck"))
    (tmp_path / "Limit.luck").write_text("fun limit = 9")
    (tmp_path / "main.luck").unlink()
    module = pickle.loads(stored)
    assert module.query().distribution().as_dict().keys() == {"1", "2"}
    assert [each.code for each in module.diagnostics] == ["missing-include"]


@dataclass
class Point:
    y: int
    x: int


def test_user_classes_and_constants_are_pickled():
    module = round_trip(luck_ls.loads(PROGRAM, classes={"Point": Point, "Red": "the red", "Black": 1.5}))
    assert module.call("same", Point(1, 2)) == Point(1, 2)
    assert [module.call("isRed", colour) for colour in round_trip(["the red", 1.5])] == [True, False]


@COPIERS
@pytest.mark.parametrize("function", ["nat", "rose"])
def test_deep_values_are_copied(make_copy, function):
    value = MODULE.call(function, DEPTH)
    assert make_copy(value) == value


VALUES = st.recursive(
    st.integers() | st.booleans() | st.text(max_size=2) | st.builds(C.Red),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.builds(C.MkPoint, inner, inner)
        | inner.map(lambda shared: (shared, C.Just(shared)))
    ),
    max_leaves=12,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(VALUES.map(C.Just))
def test_any_nesting_is_copied(value):
    assert round_trip(value) == copy.deepcopy(value) == eval(repr(value), dict(vars(C))) == value


def test_sharing_is_preserved_and_lists_are_copied():
    tree = C.Empty()
    for key in range(200):
        tree = C.Node([key], tree, tree)
    for copied in round_trip(tree), copy.deepcopy(tree):
        assert copied._1 is copied._2
        assert copied._0 == tree._0
        assert copied._0 is not tree._0


def test_repr_shows_integers_of_any_length():
    constant = MODULE.query("?n == power 5000")
    wide = MODULE.query("between 1 (power 5000)")
    for result in (
        C.Just([(10**5000, 1)]),
        MODULE.query("between", 1, 10**5000),
        constant.test("n < 0", tests=1),
        MODULE.query("?p == ([power 5000], True)").test("False", tests=1),
        constant.distribution(),
        constant.probability(10**5000),
        constant.why(10**5000),
        wide.distribution(top=1),
        wide.profile(),
        wide.traces(limit=1),
    ):
        assert HUGE_DIGITS in repr(result)
        assert repr(round_trip(result)) == repr(result)
