"""Validates the oracle against the recorded figures, since other tests use it as their reference."""

import pytest
from gmpy2 import mpq

from tests.oracle.cases import load_case_query, load_recorded_cases, parse_rationals
from tests.oracle.measures import Oracle


@pytest.mark.parametrize("entry", load_recorded_cases("expected.json"))
def test_the_oracle_reproduces_the_recorded_figures(entry):
    oracle, feature = Oracle(load_case_query(entry)), entry.get("feature")
    assert oracle.pi(feature) == parse_rationals(entry["pi"])
    assert oracle.fail == mpq(entry["fail"])
    for strategy in {"restart", "local", "hopeless"} & set(entry["rho"]):
        rho = entry["rho"][strategy]
        assert oracle.rho(strategy, feature) == (
            rho and (parse_rationals(rho["outcomes"]), mpq(rho["steps"]))
        )


@pytest.mark.parametrize("entry", load_recorded_cases("expected.json", "hopeless"))
def test_the_formula_for_hopeless_equals_its_chain(entry):
    oracle = Oracle(load_case_query(entry))
    assert oracle.solve_hopeless_by_formula() == oracle.solve_chain("hopeless")
