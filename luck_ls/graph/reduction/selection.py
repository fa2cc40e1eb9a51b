"""Tries the reductions once the shared graph starts to list values.

Every limit counts work, so the graph that answers a question does not depend on the clock.
"""

from functools import lru_cache

from gmpy2 import mpq

from luck_ls.graph.builder.edge_limits import EdgeBudget
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.growth_limit import Growth
from luck_ls.graph.reduction.product import ProductBuilder
from luck_ls.graph.reduction.slicing import SlicingBuilder
from luck_ls.graph.shared_graph import Graph, get_max_nesting
from luck_ls.ir import terms as t
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.traversal import list_terms
from luck_ls.runtime.settings import Settings
from luck_ls.util.deadline import Deadline

type _Attempt = Graph | Growth | None
"""A reduced graph, or else `Growth.DRAWS` if the attempt enumerated a draw."""

_MAX_CACHED_QUERIES = 4


class ReducedGraph(Graph):
    """It gives π and `restart`, or else `local`, and no distance between strategies."""

    builder: ProductBuilder
    is_reduced = True

    @property
    def has_values(self) -> bool:
        return self.builder.keeps_values

    def resolve_strategy(self, name: str) -> str | None:
        resolved = super().resolve_strategy(name)
        return None if resolved == "hopeless" else resolved

    def compute_steps(self, strategy: str, deadline: Deadline) -> mpq | None:
        return super().compute_steps(strategy, deadline) if self.builder.counts_steps else None


def find_reduced_graph(
    program: t.Program,
    settings: Settings,
    deadline: Deadline,
    growth: Growth,
    edge_budget: EdgeBudget,
    *,
    is_local: bool,
    needs_values: bool,
) -> Graph | None:
    """None if no reduction gives a small graph. Unless `needs_values` is set, it may lack the integers."""
    if not is_reducible(program):
        return None
    attempts = _get_attempts(compute_fingerprint(program), settings, is_local)

    def attempt(builder_type: type[ProductBuilder]) -> _Attempt:
        if builder_type not in attempts:
            builder = builder_type(program, settings, is_local=is_local)
            if builder_type is ProductBuilder:
                builder.calls.edge_budget = edge_budget
            try:
                attempts[builder_type] = ReducedGraph(
                    builder, builder.build(deadline, get_max_nesting(settings))
                )
            except TooLarge:
                # A timeout is raised again here, so that it is not cached as a failure.
                deadline.check()
                attempts[builder_type] = Growth.DRAWS if builder.growth_limit.enumerated_count else None
        return attempts[builder_type]

    result = attempt(ProductBuilder) if growth is Growth.RESULTS else growth
    if result is Growth.DRAWS and not needs_values:
        result = attempt(SlicingBuilder)
    return result if isinstance(result, Graph) else None


@lru_cache(maxsize=_MAX_CACHED_QUERIES)
def _get_attempts(*key: object) -> dict[type[ProductBuilder], _Attempt]:
    return {}


def is_reducible(program: t.Program) -> bool:
    """`uniform` counts on a graph of its own, and `fix` must see whether a domain has changed."""
    return not any(isinstance(term, t.Uniform | t.Fix) for term in list_terms(program))
