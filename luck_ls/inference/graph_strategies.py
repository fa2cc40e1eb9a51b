"""Which built-in strategies a graph solves, and their metrics. Its functions raise `OutOfTime`."""

from contextlib import suppress
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.backtracking.builtin import Restart
from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.grammar.weighted_grammar import Grammar
from luck_ls.graph.shared_graph import (
    Graph,
    get_shared_graph,
)
from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.util.deadline import Deadline, OutOfTime


def is_trapped(graph: Graph, deadline: Deadline) -> bool:
    """Whether no built-in strategy is absorbing: no run succeeds, or some run never ends."""
    return not graph.root.summary.exits or (
        not graph.finite and bool(graph.compute_non_success_mass(deadline).endless)
    )


def select_graph_strategy(graph: Graph, strategy: Strategy | None, deadline: Deadline) -> str | None:
    """The name under which `graph` solves the built-in `strategy`, or π. None if it cannot."""
    if strategy is None or is_trapped(graph, deadline):
        return Restart.name
    name = graph.resolve_strategy(strategy.name)
    return name if name == Restart.name or graph.finite else None


def get_exact_grammar(graph: Graph, strategy: Strategy | None, deadline: Deadline) -> Grammar | None:
    """A grammar whose masses are π, or ρ once divided by the root's mass. None if the graph has none."""
    name = select_graph_strategy(graph, strategy, deadline)
    if name is None or (strategy and is_trapped(graph, deadline)):
        return None
    if not graph.finite and graph.compute_non_success_mass(deadline).unexplored:
        return None
    return graph.get_grammar(name, deadline)


class StrategyMetrics(NamedTuple):
    absorbing: bool | None
    steps: mpq | None = None
    bhattacharyya: float | None = None
    kl: float | None = None


def compute_graph_metrics(graph: Graph, strategy: Strategy, deadline: Deadline) -> StrategyMetrics | None:
    """Of a built-in strategy. None if the graph cannot solve it."""
    if is_trapped(graph, deadline):
        return StrategyMetrics(absorbing=False)
    name = select_graph_strategy(graph, strategy, deadline)
    grammar = get_exact_grammar(graph, strategy, deadline)
    if name is None or grammar is None:
        return None
    metrics = StrategyMetrics(True, graph.compute_steps(name, deadline))
    if name == Restart.name:
        return metrics._replace(bhattacharyya=0.0, kl=0.0)
    if not graph.is_unambiguous(deadline):
        return metrics
    bhattacharyya, kl = grammar.compute_distances()
    return metrics._replace(bhattacharyya=bhattacharyya, kl=kl)


def compute_strategy_metrics(query: CompiledQuery, name: str, deadline: Deadline) -> StrategyMetrics | None:
    """Of the built-in strategy `name`, without sampling. None if the graph cannot solve it in time."""
    with locate_errors(query.program), suppress(TooLarge, OutOfTime):
        graph = get_shared_graph(query.program, query.settings, deadline)
        return compute_graph_metrics(graph, load_strategy(name), deadline)
    return None
