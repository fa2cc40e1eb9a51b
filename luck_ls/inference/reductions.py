"""Selects the shared graph of a query, or a reduced one if that grows."""

from typing import NamedTuple

from luck_ls.backtracking.builtin import Local
from luck_ls.backtracking.strategy import Strategy
from luck_ls.graph.builder.edge_limits import UNLIMITED_EDGES, EdgeBudget, EdgeBudgetExceeded
from luck_ls.graph.builder.growth_limit import Growth
from luck_ls.graph.shared_graph import Graph, get_shared_graph
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.requests import DistributionRequest
from luck_ls.util.deadline import Deadline
lazy from luck_ls.graph.reduction.selection import find_reduced_graph


class GraphUse(NamedTuple):
    """What a reduced graph must keep."""

    strategy: Strategy | None
    needs_values: bool = True


class ProductBudgetExceeded(EdgeBudgetExceeded):
    """The graph with too many edges is a product."""


class _Reduced(Exception):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph


def get_graph_use(request: DistributionRequest) -> GraphUse | None:
    """None if only the shared graph can answer `request`."""
    feature = request.feature
    needs_values = request.top != 0 if feature is None else feature.evaluate is not None
    return None if request.query.labels else GraphUse(request.strategy, needs_values)


def select_graph(
    query: CompiledQuery, use: GraphUse | None, deadline: Deadline, edge_budget: EdgeBudget = UNLIMITED_EDGES
) -> Graph:
    """As `get_shared_graph`. With a `use`, the graph may be a reduced one."""

    def try_reductions(growth: Growth) -> None:
        assert use
        try:
            graph = find_reduced_graph(
                query.program,
                query.settings,
                deadline,
                growth,
                edge_budget,
                is_local=type(use.strategy) is Local,
                needs_values=use.needs_values,
            )
        except EdgeBudgetExceeded:
            raise ProductBudgetExceeded from None
        if graph:
            raise _Reduced(graph)

    try:
        on_growth = try_reductions if use else None
        return get_shared_graph(
            query.program, query.settings, deadline, edge_budget=edge_budget, on_growth=on_growth
        )
    except _Reduced as reduced:
        return reduced.graph
