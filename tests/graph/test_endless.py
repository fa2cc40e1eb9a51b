"""Runs that need not end."""

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from tests.oracle.cases import CASES_DIRECTORY

HALF = mpq(1, 2)


def load_query(text):
    return load(CASES_DIRECTORY / "endless.luck").query(text)


def get_total_mass(pi):
    return sum(pi.as_dict().values()) + pi.omitted + pi.fail + pi.diverge + pi.unexplored


@pytest.mark.parametrize(("text", "value"), [("spin", "True"), ("branching", "()")])
def test_half_of_the_runs_are_proved_endless(text, value):
    pi = load_query(text).distribution()
    assert (pi.method, pi.as_dict(), pi.diverge, pi.unexplored) == ("exact", {value: HALF}, HALF, 0)


def test_a_retry_loop_is_solved():
    source = """
    data Step = Done | Retry | Fail
    fun retry x = fresh { step :: Step :: 1 } in
      case step of | 1 % Done -> x == 1 | 5 % Retry -> retry x | 2 % Fail -> False end
    """
    pi = loads(source).query().distribution()
    assert (pi.method, pi.as_dict(), pi.fail, pi.diverge) == ("exact", {"1": mpq(1, 3)}, mpq(2, 3), 0)


def test_an_irrational_mass_gets_tight_bounds():
    source = """
    sig triple :: () -> Bool
    fun triple u = fresh { error :: Bool :: 1 } in
      case error of | True -> True | False -> triple u && triple u && triple u end
    """
    pi = loads(source).query().distribution()
    low = pi.as_dict()["()"]
    high = low + pi.unexplored
    assert (pi.method, get_total_mass(pi)) == ("bounds", 1)
    assert pi.unexplored < mpq(1, 10**9)
    # The least root of p = 1/2 + p³/2 is that of p² + p = 1.
    assert low**2 + low < 1 < high**2 + high


def test_infinitely_many_values_get_bounds():
    pi = load_query("flips 0").distribution(top=10, timeout=1)
    assert (pi.method, get_total_mass(pi), pi.fail, pi.diverge) == ("bounds", 1, 0, 0)
    assert pi.as_dict() == {str(n): HALF ** (n + 1) for n in range(10)}
    assert 0 < pi.unexplored < HALF**20
