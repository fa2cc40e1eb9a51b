"""Folds over compact draws: exact vectors equal the oracle, and intervals enclose it."""

from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
from luck_ls.graph.intervals import IntervalArithmetic, get_bounds
from luck_ls.graph.vectors import VectorArithmetic
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import build_graph, get_expected_masses
from tests.graph.range_programs import generate_range_program
from tests.oracle.measures import sum_by_key
from tests.oracle.programs import generate_small_program, get_seeds

PROGRAM_COUNT = 24
SHAPE_FEATURES = ["@size", "height t", "(nodes t, height t)"]


def assert_encloses(actual, expected):
    assert actual.keys() == expected.keys()
    for key, number in actual.items():
        low, high = get_bounds(number)
        assert low <= expected[key] <= high
        assert expected[key] - low < expected[key] / 10**10


def check_compact_graphs(oracle, features):
    graph, deadline = build_graph(oracle.query), Deadline()
    vectors, intervals = map(graph.get_compact_graph, (VectorArithmetic, IntervalArithmetic))
    failures = sum_by_key((tuple(trace.failure), trace.p) for trace in oracle.traces if trace.failure)
    assert vectors.compute_non_success_mass(deadline).failures == failures
    assert_encloses(intervals.compute_non_success_mass(deadline).failures, failures)
    for strategy in "restart", "local":
        assert vectors.compute_steps(strategy, deadline) == graph.compute_steps(strategy, deadline)
        success = graph.get_grammar(strategy, deadline).root.mass
        for feature in features:
            program = oracle.query.compile_feature(feature).program
            masses = {
                value: p * success for value, p in get_expected_masses(oracle, strategy, feature).items()
            }
            assert compute_feature_masses(vectors.get_grammar(strategy, deadline), program) == masses
            assert_encloses(
                compute_feature_masses(intervals.get_grammar(strategy, deadline), program), masses
            )


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_programs_with_columns(seed):
    source, oracle = generate_range_program(seed)
    print(source)
    check_compact_graphs(oracle, SHAPE_FEATURES)


@pytest.mark.parametrize("seed", get_seeds(20))
def test_arbitrary_programs(seed):
    program, oracle = generate_small_program(seed)
    print(program)
    if not oracle.successes:
        pytest.skip("no run succeeds")
    check_compact_graphs(oracle, ["@size", "@depth"])


def test_most_range_programs_have_columns():
    graphs = [build_graph(generate_range_program(seed)[1].query) for seed in range(PROGRAM_COUNT)]
    assert sum(graph.builder.calls.edge_count > 0 for graph in graphs) >= PROGRAM_COUNT - 4


def test_feature_that_reads_integers_is_declined():
    query = generate_range_program(0)[1].query
    grammar = build_graph(query).get_compact_graph(VectorArithmetic).get_grammar("restart", Deadline())
    with pytest.raises(NotFactored):
        compute_feature_masses(grammar, query.compile_feature("total t").program)


@pytest.mark.parametrize("seed", range(10))
def test_interval_operations_enclose_the_exact_result_despite_underflow(seed):
    rng = Random(seed)
    exact = mpq(1, 3)
    interval = IntervalArithmetic().round_number(exact)
    for _ in range(200):
        operand = mpq(rng.randint(1, 99), 100 * 10 ** rng.choice([0, 0, 3, 140, 400]))
        operation = rng.choice([lambda x, y: x * y, lambda x, y: (x + y) / 2, lambda x, _: 1 - x])
        exact, interval = operation(exact, operand), operation(interval, operand)
        low, high = get_bounds(interval)
        assert low <= exact <= high
