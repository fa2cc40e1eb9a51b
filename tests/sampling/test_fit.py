"""Each sampling method follows the exact ρ. tests/oracle/programs.py says how to try more programs."""

from itertools import islice
from random import Random

import pytest

from luck_ls.api.module import load, loads
from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.backtracking.loader import load_strategy
from luck_ls.inference.samples import Sampler
from luck_ls.ir.printer import show_value
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.sampling import categorical, grammar_sampler
from luck_ls.sampling.budgeted_graph import BudgetedGraph
from luck_ls.sampling.grammar_sampler import GrammarSampler
from luck_ls.sampling.limits import StreamLimits
from luck_ls.util.deadline import Deadline
from tests.backtracking.trees import BACKOFF
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, load_recorded_cases, parse_rationals
from tests.oracle.programs import generate_small_program, get_seeds
from tests.sampling.fit import fits_distribution, get_masses

ON_GRAPH = ["restart", "local", "hopeless"]
BST = load(CASES_DIRECTORY / "bst.luck")


def sample_directly(query, strategy, count):
    sampler = Sampler(query.compiled, load_strategy(strategy), Random(1), 60, direct=True)
    return [show_value(value) for value in islice(sampler, count)]


def sample_grammar(query, strategy, count):
    compiled = query.compiled
    with raise_recursion_limit():
        graph = BudgetedGraph(compiled.program, compiled.settings, strategy)
        graph.advance(10**9, Deadline())
        sampler = GrammarSampler(graph.grammar, Deadline(), Random(1))
        return [show_value(sampler.generate()) for _ in range(count)]


def solve_on_tree(query, strategy):
    """On the choice tree, which shares no code with the graph's weights or with the samplers."""
    root = ChoiceTree(query.compiled.program, query.compiled.settings, Deadline()).root
    return solve_strategy(root, load_strategy(strategy), Deadline())


def list_recorded_cases(*strategies):
    return [
        pytest.param(case.values[0], strategy, id=f"{case.id}: {strategy}")
        for strategy in strategies
        for case in load_recorded_cases("expected.json", strategy)
        if case.values[0]["rho"][strategy] and not case.values[0].get("feature")
    ]


@pytest.mark.parametrize(("entry", "strategy"), list_recorded_cases(*ON_GRAPH, "parent", "hopeless:1"))
def test_runs_follow_the_recorded_rho(entry, strategy):
    assert fits_distribution(
        sample_directly(load_case_query(entry), strategy, 1000),
        parse_rationals(entry["rho"][strategy]["outcomes"]),
    )


@pytest.mark.parametrize(("entry", "strategy"), list_recorded_cases(*ON_GRAPH))
def test_the_graph_follows_the_recorded_rho(entry, strategy):
    assert fits_distribution(
        sample_grammar(load_case_query(entry), strategy, 4000),
        parse_rationals(entry["rho"][strategy]["outcomes"]),
    )


@pytest.mark.parametrize("strategy", ON_GRAPH)
@pytest.mark.parametrize("seed", get_seeds(20))
def test_random_programs(seed, strategy):
    program, oracle = generate_small_program(seed)
    solution = solve_on_tree(oracle.query, strategy)
    if not solution.absorbing:
        pytest.skip("no run succeeds")
    assert fits_distribution(sample_grammar(oracle.query, strategy, 2000), solution.rho), program
    if strategy != "hopeless" and solution.steps < 100:
        assert fits_distribution(sample_directly(oracle.query, strategy, 600), solution.rho), program


def test_a_user_defined_strategy():
    query = BST.query("bst 2 0 4")
    assert fits_distribution(sample_directly(query, BACKOFF, 2000), solve_on_tree(query, BACKOFF).rho)


@pytest.mark.parametrize("strategy", ON_GRAPH)
def test_a_stream_that_moves_to_the_graph(strategy):
    query = BST.query("bst 4 0 6")
    sampler = Sampler(query.compiled, load_strategy(strategy), Random(1), 60, limits=StreamLimits(50, 50, 0))
    values = [sampler.draw()]
    assert not sampler.stream.on_graph
    values += islice(sampler, 20_000)
    assert sampler.stream.on_graph
    assert fits_distribution(map(show_value, values), solve_on_tree(query, strategy).rho)


def test_ties_are_broken_in_runs_and_on_the_graph(monkeypatch):
    """With two cells in place of 2⁵³, nearly every pick is a tie."""
    monkeypatch.setattr(categorical, "_CELLS", 2)
    query = BST.query("bst 4 0 5")
    rho = solve_on_tree(query, "local").rho
    assert fits_distribution(sample_directly(query, "local", 4000), rho)
    assert fits_distribution(sample_grammar(query, "local", 4000), rho)


def test_a_feature_of_a_query_too_large_for_a_tree():
    query = BST.query("bst 10 0 20")
    nodes = [str(text.count("Node")) for text in sample_grammar(query, "restart", 10_000)]
    assert fits_distribution(nodes, get_masses(query.distribution("restart", feature="nodes tree", top=None)))


def test_the_fit_distinguishes_strategies():
    query = BST.query("bst 4 0 5")
    assert not fits_distribution(sample_directly(query, "local", 1000), solve_on_tree(query, "restart").rho)
    assert not fits_distribution(sample_grammar(query, "hopeless", 4000), solve_on_tree(query, "restart").rho)


def test_draws_that_are_too_wide_to_list(monkeypatch):
    monkeypatch.setattr(grammar_sampler, "_MAX_EXPANDED_ENTRIES", 2)
    query = BST.query("bst 2 0 7")
    assert fits_distribution(sample_grammar(query, "local", 4000), solve_on_tree(query, "local").rho)
    wide = loads(f"fun f x = (0 <= x && x < {3 * 10**30}) !x").query()
    assert fits_distribution(
        [int(text) // 10**30 for text in sample_grammar(wide, "local", 1000)], dict.fromkeys(range(3), 1 / 3)
    )


def test_clearing_the_dispatch_tables_changes_no_value(monkeypatch):
    query = BST.query("bst 4 0 9")
    expected = sample_grammar(query, "local", 500)
    monkeypatch.setattr(grammar_sampler, "_MAX_CACHE_WORDS", 200)
    assert sample_grammar(query, "local", 500) == expected
