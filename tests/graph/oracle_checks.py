"""Compares every result of a query's shared graph with the oracle's."""

from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.graph.grammar.matcher import Matcher
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.shared_graph import DEFAULT_NESTING, Graph
from luck_ls.ir.values import make_valuation
from luck_ls.util.deadline import Deadline
from tests.oracle.measures import Oracle, sum_by_key
from tests.oracle.naive import OracleLimitError

MAX_TRACES = 600
MAX_RANKED_DERIVATIONS = 2_000


def create_oracle(query):
    """None if the query has too many traces, or no success."""
    try:
        oracle = Oracle(query, MAX_TRACES)
    except OracleLimitError:
        return None
    return oracle if oracle.successes else None


def build_graph(query, **options):
    compiled = query.compiled
    builder = GraphBuilder(compiled.program, compiled.settings, branches=False, draw_values=False, **options)
    return Graph(builder, builder.build(Deadline(), DEFAULT_NESTING))


def get_expected_masses(oracle, strategy, feature):
    """ρ under `strategy`, which for `restart` needs no chain."""
    if strategy == "restart":
        return {value: p / (1 - oracle.fail) for value, p in oracle.pi(feature).items()}
    return oracle.rho(strategy, feature).outcomes


def check_pi(graph, oracle):
    deadline = Deadline()
    failures = sum_by_key((tuple(trace.failure), trace.p) for trace in oracle.traces if trace.failure)
    assert graph.compute_non_success_mass(deadline).failures == failures

    grammar = graph.get_grammar("restart", deadline)
    matcher = Matcher(grammar, graph.builder.interner)
    masses = sum_by_key((tuple(trace.values), trace.p) for trace in oracle.successes.values())
    assert {values: matcher.compute_mass(values) for values in masses} == masses
    assert grammar.root.mass == sum(masses.values())
    if grammar.derivations <= MAX_RANKED_DERIVATIONS:
        ranked = sum_by_key((value, p) for p, value in rank_derivations(grammar))
        assert ranked == {make_valuation(values): p for values, p in masses.items()}
    if graph.is_unambiguous(deadline):
        assert grammar.derivations == len(masses)


def check_graph(graph, oracle, features=("@size",)):
    check_pi(graph, oracle)
    deadline = Deadline()
    grammar = graph.get_grammar("local", deadline)
    assert graph.compute_steps("local", deadline) in (None, oracle.rho("local").steps)
    for feature in features:
        actual = compute_feature_masses(grammar, oracle.query.compile_feature(feature).program)
        expected = get_expected_masses(oracle, "local", feature)
        assert {value: p / grammar.root.mass for value, p in actual.items()} == expected
