"""Every figure of the shared graph equals naive enumeration, on random programs.

Where the graph may decline to answer, a second test requires a minimum number of checked cases.
tests/oracle/programs.py explains how to run more seeds.
"""

from collections import Counter
from math import inf, log, sqrt

import pytest

from luck_ls.graph.features import feature_fold
from luck_ls.graph.grammar.matcher import Matcher
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.inference.distribution import DistributionQuestion
from luck_ls.inference.graph_strategies import compute_strategy_metrics
from luck_ls.inference.scheduler import FunctionSolver
from luck_ls.ir.printer import show_value
from luck_ls.util.deadline import Deadline
from tests.oracle.measures import BUILT_IN_FEATURES, sum_by_key
from tests.oracle.programs import generate_small_program, get_seeds

STRATEGIES = ["restart", "local", "hopeless"]
PROGRAM_COUNT = 60
MAX_RANKED_DERIVATIONS = 2_000


@pytest.fixture(params=get_seeds(PROGRAM_COUNT), scope="module")
def generated_case(request):
    return generate_small_program(request.param)


@pytest.fixture
def fallback_features(monkeypatch):
    """The features that were computed by enumeration. Any other fallback from the graph fails the test."""
    fallbacks = []
    solve = DistributionQuestion.solve

    def solve_graph_first(question):
        graph_solver = next(each for each in question.exact_solvers if type(each) is FunctionSolver)
        feature = question.request.feature
        graph_solver.advance(inf)
        if not graph_solver.is_conclusive:
            assert feature is not None, "a query without a feature fell back to enumeration"
            fallbacks.append(feature.text)
        return solve(question)

    monkeypatch.setattr(DistributionQuestion, "solve", solve_graph_first)
    return fallbacks


@pytest.fixture
def case(generated_case, fallback_features, monkeypatch):
    """Prints the program for failure reports. Half of the programs use power series at any size."""
    program, _ = generated_case
    print(program)
    monkeypatch.setattr(feature_fold, "_MIN_DERIVATIONS_FOR_SERIES", 0 if len(program.source) % 2 else 20_000)
    return generated_case


def assert_outcomes(answer, masses):
    """`valuations`, `collision` and `mean` are checked unless they are None."""
    success = sum(masses.values())
    assert answer.method == "exact"
    assert answer.as_dict() == masses
    assert (answer.omitted, answer.diverge, answer.unexplored) == (0, 0, 0)
    assert answer.valuations in (None, len(masses))
    if success:
        assert answer.collision in (None, sum((p / success) ** 2 for p in masses.values()))
    if answer.mean is not None:
        assert answer.mean == sum(int(value) * p for value, p in masses.items()) / success


def assert_top(answer, masses, top):
    listed = answer.as_dict()
    assert answer.method == "exact"
    assert [outcome.p for outcome in answer.outcomes] == sorted(masses.values(), reverse=True)[:top]
    assert listed.items() <= masses.items()
    assert answer.omitted == sum(masses.values()) - sum(listed.values())
    assert answer.valuations in (None, len(masses))


def get_blame_masses(answer):
    return sum_by_key(((blame.span, blame.reason), blame.p) for blame in answer.blame)


def test_pi(case):
    _, oracle = case
    pi = oracle.query.distribution(top=None)
    assert_outcomes(pi, oracle.pi())
    assert pi.valuations == len(oracle.pi())
    assert pi.fail == oracle.fail
    assert get_blame_masses(pi) == oracle.blame()


@pytest.mark.parametrize("top", [1, 4])
def test_top_valuations(case, top):
    _, oracle = case
    assert_top(oracle.query.distribution(top=top), oracle.pi(), top)


def test_features(case):
    program, oracle = case
    for feature in program.features:
        pi = oracle.query.distribution(feature=feature, top=None)
        assert_outcomes(pi, oracle.pi(feature))
        assert pi.fail == oracle.fail


def test_most_features_are_factored(fallback_features):
    factored_count = 0
    for program, oracle in map(generate_small_program, range(PROGRAM_COUNT)):
        for feature in program.features:
            fallback_features.clear()
            assert_outcomes(oracle.query.distribution(feature=feature, top=None), oracle.pi(feature))
            factored_count += bool(oracle.successes) and not fallback_features
    assert factored_count >= 100


@pytest.mark.parametrize("feature", BUILT_IN_FEATURES)
def test_built_in_features(case, feature):
    _, oracle = case
    if feature == "@count Fork" and "T" not in oracle.query.compiled.program.datatypes:
        pytest.skip("no unknown holds a tree")
    assert_outcomes(oracle.query.distribution(feature=feature, top=None), oracle.pi(feature))


def test_an_integer_feature_has_a_mean(case):
    program, oracle = case
    pi = oracle.query.distribution(feature=program.features[0], top=1)
    masses = oracle.pi(program.features[0])
    mean = sum(int(value) * p for value, p in masses.items()) / (1 - oracle.fail) if masses else None
    assert pi.mean == mean


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_rho(case, strategy):
    program, oracle = case
    for feature in (None, *program.features):
        expected = oracle.rho(strategy, feature)
        rho = oracle.query.distribution(strategy, feature=feature, top=None)
        assert rho.absorbing == (expected is not None)
        if expected is None:
            assert rho.as_dict() == {}
            continue
        assert_outcomes(rho, expected.outcomes)
        assert (rho.fail, rho.steps) == (0, expected.steps)
        assert_top(oracle.query.distribution(strategy, feature=feature, top=2), expected.outcomes, 2)


def check_strategy_figures(oracle, strategy):
    """Compare each figure that is not None with the oracle's, and return the names of those compared."""
    figures = compute_strategy_metrics(oracle.query.compiled, strategy, Deadline(30))
    if figures is None:
        return []
    rho = oracle.rho(strategy)
    expected = {"absorbing": rho is not None}
    if rho is not None:
        pairs = [(p / (1 - oracle.fail), rho.outcomes[value]) for value, p in oracle.pi().items()]
        expected["steps"] = rho.steps
        expected["bhattacharyya"] = pytest.approx(-log(sum(sqrt(p * q) for p, q in pairs)), abs=1e-9)
        expected["kl"] = pytest.approx(sum(p * log(p / q) for p, q in pairs), abs=1e-9)
    actual = {name: value for name in expected if (value := getattr(figures, name)) is not None}
    assert actual == {name: expected[name] for name in actual}
    return list(actual)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_strategy_figures(case, strategy):
    _, oracle = case
    if not check_strategy_figures(oracle, strategy):
        pytest.skip("the graph has no figures for this program")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_most_programs_have_strategy_figures(strategy):
    counts = Counter()
    for _, oracle in map(generate_small_program, range(PROGRAM_COUNT)):
        counts.update(check_strategy_figures(oracle, strategy))
    assert counts >= Counter(absorbing=55, steps=45, bhattacharyya=45, kl=45), counts


def test_profile(case):
    _, oracle = case
    profile = oracle.query.profile()
    assert sum_by_key((use.span, use.times) for use in profile.branches if use.times) == oracle.branch_times()
    assert (profile.fail, get_blame_masses(profile)) == (oracle.fail, oracle.blame())


def check_derivations(oracle):
    """Return the number of derivations that were compared with the oracle's successful traces, or None."""
    compiled = oracle.query.compiled
    graph = get_shared_graph(compiled.program, compiled.settings, Deadline())
    grammar = graph.get_grammar("restart", Deadline())
    if grammar and grammar.derivations > MAX_RANKED_DERIVATIONS:
        return None  # Undrawn `fresh` unknowns multiply the derivations.
    ranked = list(rank_derivations(grammar)) if grammar else []
    assert [p for p, _ in ranked] == sorted((p for p, _ in ranked), reverse=True)
    assert sum_by_key((show_value(value), p) for p, value in ranked) == oracle.pi()
    assert len(ranked) == len(oracle.pi()) or not graph.is_unambiguous(Deadline())
    for _, value in ranked:
        unknowns = [value] if len(compiled.unknowns) == 1 else value[1:]
        assert (
            Matcher(grammar, graph.builder.interner).compute_mass(unknowns) == oracle.pi()[show_value(value)]
        )
    return len(ranked)


def test_derivations_are_the_successful_traces(case):
    _, oracle = case
    if check_derivations(oracle) is None:
        pytest.skip(f"the grammar has more than {MAX_RANKED_DERIVATIONS} derivations")


def test_most_programs_have_their_derivations_checked():
    counts = [check_derivations(oracle) for _, oracle in map(generate_small_program, range(PROGRAM_COUNT))]
    assert sum(map(bool, counts)) >= 50
