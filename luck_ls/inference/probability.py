"""The probability of one valuation, or of an event over the valuations."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from gmpy2 import mpq

from luck_ls.backtracking.builtin import is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy, StrategyError
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
from luck_ls.graph.grammar.matcher import Matcher
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.grammar.weighted_grammar import Grammar
from luck_ls.graph.shared_graph import Graph
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.distribution import DistributionQuestion
from luck_ls.inference.graph_solver import iterate_graph_distributions
from luck_ls.inference.graph_strategies import get_exact_grammar, is_trapped
from luck_ls.inference.outcomes import group_by_probability, select_top_outcomes, sum_mass
from luck_ls.inference.reductions import GraphUse, select_graph
from luck_ls.inference.requests import DEFAULT_OPTIONS, DistributionRequest, SolverOptions
from luck_ls.inference.results import ZERO, Distribution, InferenceMethod, OutcomeGroup
from luck_ls.ir.terms import Program
from luck_ls.ir.values import FALSE, TRUE, Value, split_valuation
from luck_ls.runtime.tree_nodes import Success
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.statistics import ConfidenceInterval, compute_wilson_interval
from luck_ls.util.tasks import find_first
lazy from luck_ls.inference.tree_solver import solve_on_tree

_MAX_DERIVATIONS_PER_SECOND = 25_000
"""An upper bound on the rate at which derivations are listed and tested."""


@dataclass(frozen=True)
class Probability:
    """Under `bounds` the true value is between `p` and `p + unexplored`. An estimate has `samples`."""

    value: str
    p: mpq
    method: InferenceMethod = "exact"
    unexplored: mpq = ZERO
    samples: int | None = None
    interval: ConfidenceInterval | None = None
    """With 95% confidence."""


def compute_probability(
    query: CompiledQuery,
    strategy: Strategy | None,
    value: Value,
    deadline: Deadline,
    options: SolverOptions = DEFAULT_OPTIONS,
) -> Probability:
    """Under π, or under a strategy's ρ. Raises `StrategyError` if there is no ρ."""
    text = query.program.valuation_text.show(value)

    def is_match(success: Success) -> str:
        return str((success.text or query.program.valuation_text.show(success.value)) == text)

    request = DistributionRequest(query, strategy, Feature(f"== {text}", None, is_match), None, options)
    match_value = partial(_match_value, query, strategy, value, deadline)
    result = _create_event_question(request, match_value, deadline, value).solve()
    if result.absorbing is False:
        raise StrategyError(f"there is no ρ under {result.strategy}. {result.notes[0].message}")
    p = result.get_mass(TRUE.name)
    interval = compute_wilson_interval(int(p * result.samples), result.samples) if result.samples else None
    return Probability(text, p, result.method, result.unexplored, result.samples, interval)


def create_failure_question(
    query: CompiledQuery,
    strategy: Strategy,
    predicate: Program,
    is_counterexample: Callable[[Value], bool],
    deadline: Deadline,
) -> DistributionQuestion:
    """The exact solvers of the probability that `predicate` fails, which is the mass of the outcome `True`.

    `is_counterexample` evaluates `predicate`, and may count its errors as failures.
    """

    def fold_predicate(grammar: Grammar) -> mpq | None:
        with suppress(NotFactored):
            return compute_feature_masses(grammar, predicate).get(FALSE.name, ZERO)
        return None

    def sum_counterexamples(grammar: Grammar) -> mpq:
        return sum((p for p, value in rank_derivations(grammar) if is_counterexample(value)), ZERO)

    def compute_mass(graph: Graph) -> mpq | None:
        grammar = get_exact_grammar(graph, strategy, deadline)
        if grammar is None:
            return None
        methods = [partial(fold_predicate, grammar)]
        if graph.finite and grammar.derivations <= _MAX_DERIVATIONS_PER_SECOND * deadline.remaining:
            methods.insert(0, partial(sum_counterexamples, grammar))
        mass = find_first(methods, deadline)
        return None if mass is None else mass / grammar.root.mass

    feature = Feature("fails", predicate, lambda success: str(is_counterexample(success.value)))
    request = DistributionRequest(query, strategy, feature, None, SolverOptions("exact"))
    return _create_event_question(request, compute_mass, deadline)


def _create_event_question(
    request: DistributionRequest,
    compute_mass: Callable[[Graph], mpq | None],
    deadline: Deadline,
    value: Value = None,
) -> DistributionQuestion:
    """For a Boolean feature. `compute_mass` gives the exact mass of `True` from the graph, or None."""

    def solve_on_graph(graph: Graph) -> Iterator[Distribution]:
        if request.strategy is not None and is_trapped(graph, deadline):
            trap_request = replace(request, feature=None, top=0)
            yield from iterate_graph_distributions(
                trap_request, partial(solve_on_tree, trap_request), deadline, graph
            )
        elif (p := compute_mass(graph)) is not None:
            yield replace(request.create_empty_result(), groups=[OutcomeGroup(p, [TRUE.name])], omitted=1 - p)

    return DistributionQuestion(request, deadline, solve_on_graph, value)


def add_outcomes(
    query: CompiledQuery, pi: Distribution, values: Iterable[Value], deadline: Deadline
) -> Distribution:
    """Return the exact `pi` with as many of its omitted `values` as the graph solves by `deadline`."""
    masses = pi.as_dict()
    for value in values:
        p = compute_exact_probability(query, None, value, deadline)
        if p is None:
            break
        masses[query.program.valuation_text.show(value)] = p
    groups = select_top_outcomes(group_by_probability(masses), None)
    return replace(pi, groups=groups, omitted=pi.omitted + sum_mass(pi.groups) - sum_mass(groups))


def compute_exact_probability(
    query: CompiledQuery, strategy: Strategy | None, value: Value, deadline: Deadline
) -> mpq | None:
    """From the shared graph. None if it is not solved by `deadline`."""
    if strategy is None or is_builtin_strategy(strategy):
        with locate_errors(query.program), suppress(TooLarge, OutOfTime):
            graph = select_graph(query, GraphUse(strategy), deadline)
            return _match_value(query, strategy, value, deadline, graph)
    return None


def _match_value(
    query: CompiledQuery, strategy: Strategy | None, value: Value, deadline: Deadline, graph: Graph
) -> mpq | None:
    grammar = get_exact_grammar(graph, strategy, deadline)
    if grammar is None:
        return None if graph.root.summary.exits or strategy else ZERO
    mass = Matcher(grammar, graph.builder.interner).compute_mass(split_valuation(value, len(query.unknowns)))
    return mass / grammar.root.mass if strategy else mass
