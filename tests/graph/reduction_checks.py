"""Compares the results of a reduced graph with the oracle's."""

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
from luck_ls.graph.grammar.matcher import Matcher
from luck_ls.graph.reduction.selection import ReducedGraph
from luck_ls.graph.shared_graph import DEFAULT_NESTING
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import get_expected_masses
from tests.oracle.measures import sum_by_key


def build_reduced_graph(builder_type, query, strategy):
    """None if the reduction gives up."""
    builder = builder_type(query.compiled.program, query.compiled.settings, is_local=strategy == "local")
    try:
        return ReducedGraph(builder, builder.build(Deadline(), DEFAULT_NESTING))
    except TooLarge:
        return None


def check_reduced_graph(graph, oracle, strategy, features):
    """`@size` must have a result, and each of `features` may have none."""
    deadline = Deadline()
    grammar = graph.get_grammar(strategy, deadline)
    if strategy == "restart":
        failures = sum_by_key((tuple(trace.failure), trace.p) for trace in oracle.traces if trace.failure)
        assert graph.compute_non_success_mass(deadline).failures == failures
        assert grammar.root.mass == 1 - oracle.fail
    if strategy == "restart" and graph.has_values:
        matcher = Matcher(grammar, graph.builder.interner)
        masses = sum_by_key((tuple(trace.values), trace.p) for trace in oracle.successes.values())
        assert {values: matcher.compute_mass(values) for values in masses} == masses
        if graph.is_unambiguous(deadline):
            assert grammar.derivations == len(masses)
    if (steps := graph.compute_steps(strategy, deadline)) is not None:
        assert steps == oracle.rho(strategy).steps
    for feature in "@size", *features:
        try:
            actual = compute_feature_masses(grammar, oracle.query.compile_feature(feature).program)
        except NotFactored:
            assert feature != "@size"
        else:
            expected = get_expected_masses(oracle, strategy, feature)
            assert {value: p / grammar.root.mass for value, p in actual.items()} == expected
