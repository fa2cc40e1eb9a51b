"""The figures of tests/cases/expected.json, through the library."""

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, load_recorded_cases, parse_rationals
from tests.oracle.measures import Oracle
from tests.oracle.trees import assert_same_tree


@pytest.mark.parametrize("entry", load_recorded_cases("expected.json"))
def test_pi(entry):
    pi = load_case_query(entry).distribution(feature=entry.get("feature"), top=None)
    assert pi.method == "exact"
    assert pi.as_dict() == parse_rationals(entry["pi"])
    assert (pi.fail, pi.omitted, pi.diverge, pi.unexplored) == (mpq(entry["fail"]), 0, 0, 0)


@pytest.mark.parametrize("entry", load_recorded_cases("expected.json", "restart"))
def test_restart(entry):
    rho = load_case_query(entry).distribution("restart", feature=entry.get("feature"), top=None)
    expected = entry["rho"]["restart"]
    assert rho.absorbing == (expected is not None)
    assert rho.as_dict() == parse_rationals(expected["outcomes"] if expected else {})
    assert rho.steps == (expected and mpq(expected["steps"]))


@pytest.mark.parametrize("entry", load_recorded_cases("expected.json"))
def test_the_choice_tree_is_the_oracles(entry):
    assert_same_tree(Oracle(load_case_query(entry)))


def test_the_ml_spelling_runs_unchanged():
    pi = load(CASES_DIRECTORY / "bst_ml.luck").query("bst 2 0 5").distribution(top=None)
    assert (len(pi.as_dict()), pi.fail) == (21, mpq(1, 6))


def test_nested_lists_its_four_traces():
    traces = load(CASES_DIRECTORY / "choice_tree.luck").query("nested").traces().traces
    listed = [([(step.m, step.n, str(step.q)) for step in t.choices], str(t.p), t.value) for t in traces]
    assert listed == [
        ([(0, 2, "1/2"), (0, 2, "1/3"), (0, 2, "2/5")], "1/15", None),
        ([(0, 2, "1/2"), (0, 2, "1/3"), (1, 2, "3/5")], "1/10", "V1"),
        ([(0, 2, "1/2"), (1, 2, "2/3")], "1/3", None),
        ([(1, 2, "1/2")], "1/2", "V2"),
    ]
