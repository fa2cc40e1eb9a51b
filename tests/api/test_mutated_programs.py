"""Every kind of answer on mutated real programs. `LUCK_SEEDS=N` runs more seeds."""

import json
from contextlib import suppress
from random import Random

import pytest

from luck_ls import LuckError, loads
from luck_ls.render.json import serialize_distribution
from tests.language.fixtures import list_project_programs
from tests.language.mutation import mutate_text
from tests.oracle.programs import get_seeds

STRATEGIES = ["restart", "local", "hopeless", "parent", "hopeless:2"]
MIN_CHECKED_MUTANTS = 5
MAX_TRIED_MUTANTS = 30


def make_mutant_query(rng):
    while True:
        path = rng.choice(list_project_programs())
        text = original = path.read_text(encoding="utf-8")
        for _ in range(rng.randint(1, 3)):
            text = mutate_text(text, rng)
        module = loads(text, str(path))
        if text != original and module.checked.query_comments:
            with suppress(LuckError):
                return module.query(rng.choice(module.checked.query_comments).text, depth=rng.randint(2, 6))


def check_distribution(query, strategy, rng, timeout):
    result = query.distribution(strategy, feature=rng.choice([None, "@size"]), timeout=timeout)
    listed_mass = sum(outcome.p for outcome in result.outcomes)
    other_mass = result.omitted + result.fail + result.diverge + result.unexplored
    assert listed_mass + other_mass == (0 if result.absorbing is False else 1)
    assert str(result) and json.dumps(serialize_distribution(result))
    return listed_mass > 0


def check_pi(query, rng, timeout):
    return check_distribution(query, None, rng, timeout)


def check_rho(query, rng, timeout):
    return check_distribution(query, rng.choice(STRATEGIES), rng, timeout)


def check_samples(query, rng, timeout):
    values = list(query.sample(2, rng.choice(STRATEGIES), seed=rng.randrange(1000), timeout=timeout))
    for value in values:
        probability = query.probability(value, timeout=timeout)
        # A short estimate can miss a possible value.
        assert probability.method == "estimate" or probability.p + probability.unexplored > 0
        assert str(query.why(value, timeout=timeout))
    return bool(values)


def make_report_check(method_name):
    def check_report(query, rng, timeout):
        assert str(getattr(query, method_name)(timeout=timeout))
        return True

    return check_report


CHECKS = {"pi": check_pi, "rho": check_rho, "sample": check_samples} | {
    name: make_report_check(name) for name in ("traces", "compare", "health", "profile", "chain")
}


def run_check(check, query, rng, timeout):
    """Return whether a non-empty answer was checked. The only error allowed is a located `LuckError`."""
    try:
        return check(query, rng, timeout)
    except LuckError as error:
        assert error.diagnostics
        for diagnostic in error.diagnostics:
            assert diagnostic.message
            assert 0 <= diagnostic.span.start <= diagnostic.span.end <= len(diagnostic.span.source.text)
        return False


@pytest.mark.parametrize("seed", get_seeds(12))
def test_each_answer_is_consistent_or_a_located_error(seed):
    rng = Random(seed)
    query = make_mutant_query(rng)
    # Short timeouts expire at different stages of each computation.
    timeout = rng.choice([0.0001, 0.001, 0.003, 0.01, 0.03, 0.2])
    for check in CHECKS.values():
        run_check(check, query, rng, timeout)


@pytest.mark.parametrize("kind", CHECKS)
def test_a_minimum_number_of_mutants_is_answered(kind):
    checked_count = 0
    for rng in map(Random, range(MAX_TRIED_MUTANTS)):
        checked_count += run_check(CHECKS[kind], make_mutant_query(rng), rng, timeout=0.5)
        if checked_count == MIN_CHECKED_MUTANTS:
            return
    pytest.fail(
        f"{checked_count} of {MAX_TRIED_MUTANTS} mutants were answered; expected {MIN_CHECKED_MUTANTS}"
    )
