"""Both counting methods, enumeration and the symbolic solver equal the oracle, on random programs."""

from contextlib import suppress
from random import Random

import pytest

from luck_ls.counting.budget import WorkBudget
from luck_ls.counting.counter import get_solution_counter
from luck_ls.counting.early_draws import allows_early_draws
from luck_ls.counting.enumeration import SizeBoundedRuns, enumerate_valuations
from luck_ls.counting.graph_counting import GraphCounter
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_sets import LinearSolutions
from luck_ls.counting.symbolic_counting import count_symbolically
from luck_ls.counting.symbolic_runs import SymbolicRuns
from luck_ls.counting.term_sets import iterate_values
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.ir.values import make_valuation
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.util.deadline import Deadline
from tests.counting.programs import generate_linear_case, generate_undrawn_program
from tests.counting.solver import solve_symbolically
from tests.oracle.measures import BUILT_IN_FEATURES, Oracle
from tests.oracle.naive import get_sort_key
from tests.oracle.programs import generate_small_program, get_seeds
from tests.oracle.trees import assert_same_tree
from tests.sampling.fit import fits_distribution

SEEDS = get_seeds(12)


@pytest.fixture(autouse=True)
def recursion_limit():
    with raise_recursion_limit():
        yield


@pytest.fixture(params=[generate_small_program, generate_linear_case], ids=["data", "linear"])
def oracle(request, seed):
    program, oracle = request.param(seed)
    print(program)
    return oracle


def list_solutions(oracle):
    solutions = {trace.values for trace in oracle.successes.values()}
    return sorted(solutions, key=lambda solution: [*map(get_sort_key, solution)])


def count_by_method(query, method):
    program, settings = query.compiled.program, query.compiled.settings
    problem = get_solution_counter(program, settings).encode_query()
    budget = WorkBudget(ResourceMonitor(program, Deadline()), 10**9)
    if method == "graph":
        return GraphCounter(program, settings, problem).count(budget)
    return count_symbolically(SymbolicRuns(program, settings, LinearCounter(budget)), problem)


@pytest.mark.parametrize("method", ["graph", "symbolic"])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_solutions_are_counted_ordered_and_sampled(oracle, method):
    expected, solutions = list_solutions(oracle), count_by_method(oracle.query, method)
    assert solutions.count == len(expected)
    for rank in Random(0).sample(range(len(expected)), min(len(expected), 10)):
        assert tuple(solutions.get_solution(rank)) == expected[rank]
        assert solutions.find_nearest(expected[rank])[::2] == (rank, True)
    if expected:
        assert tuple(solutions.find_nearest([None] * len(expected[0]))[1]) in expected
        rng = Random(0)
        samples = [tuple(solutions.sample(rng)) for _ in range(300)]
        assert fits_distribution(samples, dict.fromkeys(expected, 1 / len(expected)))


def test_early_draws_keep_the_solutions():
    triggered_count = 0
    for seed in get_seeds(30):
        oracle = Oracle((case := generate_undrawn_program(seed)).query())
        program, settings = oracle.query.compiled.program, oracle.query.compiled.settings
        if allows_early_draws(program, program.entry.name):
            problem = get_solution_counter(program, settings).encode_query()
            counter = GraphCounter(program, settings, problem, draws_early=True)
            with suppress(TooLarge):
                solutions = counter.count(WorkBudget(ResourceMonitor(program, Deadline()), 10**9))
                assert [row[1:] for row, _ in iterate_values([solutions.tuples])] == list_solutions(oracle), (
                    case
                )
                triggered_count += counter.early_draws.has_drawn
    assert triggered_count >= 15


def test_the_linear_programs_keep_their_constraints_symbolic():
    results = [count_by_method(generate_linear_case(seed)[1].query, "symbolic") for seed in range(20)]
    linear = [each for each in results if isinstance(each, LinearSolutions)]
    assert len(linear) >= 8 and any(len(each.regions) > 1 for each in linear)


@pytest.mark.parametrize("seed", SEEDS)
def test_enumeration_gives_each_value_once_by_size(oracle):
    arguments = oracle.query.compiled.program, oracle.query.compiled.settings, Deadline()
    get_size = BUILT_IN_FEATURES["@size"]
    expected = sorted(map(make_valuation, list_solutions(oracle)), key=get_size)
    assert list(enumerate_valuations(*arguments)) == expected
    deepened = list(SizeBoundedRuns(*arguments).iterate_valuations())
    assert set(deepened) == set(expected) and [*map(get_size, deepened)] == [*map(get_size, expected)]


def check_symbolic_solver(program, oracle):
    """Returns the number of questions that the solver answered."""
    answer_count = 0
    for strategy, feature in (None, None), (None, program.features[0]), ("local", program.features[0]):
        if result := solve_symbolically(oracle.query, strategy, feature):
            answer_count += 1
            expected = oracle.rho(strategy, feature).outcomes if strategy else oracle.pi(feature)
            assert (result.method, result.as_dict(), result.valuations) == (
                "exact",
                expected,
                len(expected),
            ), program
            assert (
                strategy or {(each.span, each.reason): each.p for each in result.blame} == oracle.blame()
            ), program
    return answer_count


@pytest.mark.parametrize("has_uniform", [False, True])
def test_the_symbolic_solver_equals_the_oracle(has_uniform):
    answer_count = sum(check_symbolic_solver(*generate_linear_case(seed, has_uniform)) for seed in SEEDS)
    assert answer_count >= 2 * len(SEEDS)


def check_uniform_program(oracle):
    assert_same_tree(oracle)
    query = oracle.query
    assert query.distribution(top=None).as_dict() == oracle.pi()
    for strategy in ["local", "hopeless"] if oracle.successes else []:
        result, expected = query.distribution(strategy, top=None), oracle.rho(strategy)
        assert result.as_dict() == expected.outcomes and result.steps in (None, expected.steps)


@pytest.mark.parametrize("seed", SEEDS)
def test_uniform_among_other_conditions_equals_the_oracle(seed):
    program, oracle = generate_linear_case(seed, has_uniform=True)
    print(program)
    check_uniform_program(oracle)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_uniform_on_recursive_data_equals_the_oracle(seed):
    program, _ = generate_small_program(seed)
    program = program._replace(call=f"uniform ({program.call})")
    print(program)
    check_uniform_program(Oracle(program.query()))
