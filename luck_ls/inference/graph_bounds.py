"""Proved bounds on a feature's distribution, from the shared graph in interval arithmetic."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gmpy2 import mpq

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.families.family_builder import MAX_POINTWISE_RANGE, FamilyBuilder
from luck_ls.graph.families.grid_arithmetic import GridArithmetic
from luck_ls.graph.families.linear_forms import NotParametric
from luck_ls.graph.features.feature_fold import NotFactored, compute_feature_masses
from luck_ls.graph.intervals import OutOfRange, get_bounds
from luck_ls.graph.shared_graph import Graph, get_max_nesting
from luck_ls.graph.steps import FALLIBLE, INFINITE
from luck_ls.inference.outcomes import add_outcome_masses, build_blame
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import MAX_SOLVED_UNEXPLORED, ZERO, Distribution, ResultNote
from luck_ls.ir.terms import Number, Program
from luck_ls.runtime.outcomes import RunError
from luck_ls.util.deadline import Deadline, get_time
lazy from luck_ls.graph.reduction.product_families import ProductFamilyBuilder

_NOTE = ResultNote("The exact fractions are very long, so these are bounds from interval arithmetic.")
_MAX_USEFUL_UNEXPLORED = mpq(1, 100)
"""Wider bounds are worse than an estimate."""
_RESOLUTIONS = (1, 4, 16, 64)
"""Each gives bounds about 4 times narrower than the previous one, in up to 16 times the time."""
_MAX_SECONDS_TO_REFINE = 1.0


def iterate_family_bounds(
    request: DistributionRequest, feature: Program | None, deadline: Deadline, *, is_product: bool = False
) -> Iterator[tuple[Distribution, int]]:
    """Narrowing bounds, each with the number of edges that the ordinary graph would have."""
    query, name = request.query, request.strategy.name if request.strategy else "restart"
    builder = (
        ProductFamilyBuilder(query.program, query.settings, is_local=name == "local")
        if is_product
        else FamilyBuilder(query.program, query.settings)
    )
    with suppress(NotParametric, OutOfRange, RunError, TooLarge):
        root = builder.build(deadline, get_max_nesting(query.settings))
        if not builder.calls.point_count or root.summary.traits & INFINITE or not root.summary.exits:
            return
        constant = feature and feature.entry.body
        if type(constant) is Number and not request.strategy and not root.summary.traits & FALLIBLE:
            # `expect fail == 0` has a constant feature, and bounds could not decide it.
            result, masses = request.create_empty_result(), {str(constant.value): mpq(1)}
            yield add_outcome_masses(result, masses, mpq(1), request.top), builder.estimated_edge_count
            return
        is_pointwise = builder.max_range_size <= MAX_POINTWISE_RANGE
        for resolution in [None] if is_pointwise else _RESOLUTIONS:
            graph, start = Graph(builder, root, GridArithmetic(resolution)), get_time()
            # The bounds of the success mass are cheap, and those of the feature cannot be much narrower.
            low, high = get_bounds(graph.solve_probabilities(name, deadline).symbols[0].mass)
            if high - low <= _MAX_USEFUL_UNEXPLORED * (high if request.strategy else 1):
                bounds = compute_feature_bounds(request, feature, graph, name, deadline)
                if bounds and bounds.unexplored <= _MAX_USEFUL_UNEXPLORED:
                    notes = bounds.notes if is_pointwise else [_describe_buckets(builder.max_range_size)]
                    yield replace(bounds, notes=notes), builder.estimated_edge_count
                if not bounds or bounds.unexplored <= MAX_SOLVED_UNEXPLORED:
                    return
            if get_time() - start > _MAX_SECONDS_TO_REFINE:
                return


def _describe_buckets(range_size: int) -> ResultNote:
    return ResultNote(
        f"A call is made with {range_size:,} values of one integer, so these are bounds from buckets of "
        f"them. A range of up to {MAX_POINTWISE_RANGE:,} values gives narrower bounds."
    )


def compute_feature_bounds(
    request: DistributionRequest,
    feature: Program | None,
    graph: Graph,
    strategy_name: str,
    deadline: Deadline,
) -> Distribution | None:
    """`graph` is finite, in interval arithmetic. None if `feature` reads integers, or nothing succeeds.

    Without a feature, all successes are in `omitted`.
    """
    try:
        grammar = graph.get_grammar(strategy_name, deadline)
        if grammar is None:
            return None
        masses = compute_feature_masses(grammar, feature) if feature else {"": grammar.root.mass}
        failures = {} if request.strategy else graph.compute_non_success_mass(deadline).failures
        max_success = get_bounds(grammar.root.mass)[1]
        # Dividing by the upper bound of the success mass keeps each quotient a lower bound.
        divisor = max_success if request.strategy else mpq(1)
        lower_masses = {value: low / divisor for value, p in masses.items() if (low := get_bounds(p)[0])}
        lower_failures = {failure: low for failure, p in failures.items() if (low := get_bounds(p)[0])}
    except NotFactored, OutOfRange:
        return None
    success = sum(lower_masses.values(), ZERO)
    if not success:
        return None
    fail = ZERO if request.strategy else max(sum(lower_failures.values(), ZERO), 1 - max_success)
    result = add_outcome_masses(request.create_empty_result(), lower_masses, success, request.top)
    unexplored = 1 - success - fail
    return replace(
        result,
        method="bounds",
        fail=fail,
        unexplored=unexplored,
        blame=build_blame(request.query, lower_failures),
        absorbing=True if request.strategy else None,
        valuations=None,
        collision=None,
        mean=None,
        notes=[_NOTE],
    )
