"""Whether the depth or the integer range restricts a query, and wider settings to search with."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.shared_graph import Graph, get_shared_graph
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.default_limits import get_default_limits
from luck_ls.inference.requested_settings import Limit
from luck_ls.ir import terms
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.best_first import BestFirstSearch
from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Reason, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.sorts import Sort
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.swarm import SwarmRuns
from luck_ls.util.deadline import Deadline, OutOfTime

_GRAPH_SECONDS = 5.0
_PROBE_RUNS = 100
_EMPTY_RANGE = 1, 0
_WIDER_DEPTHS = (2, 4, 16, 128)
"""Factors of the default depth."""
_WIDEST_RANGE = 2**63


def find_reached_limits(query: CompiledQuery, deadline: Deadline) -> set[Limit]:
    """The default limits that restrict one of a few seeded runs."""
    candidates = get_default_limits(query)
    reached_limits: set[Limit] = set()
    create_store = partial(_LimitRecordingStore, reached_limits)
    probe = SwarmRuns(query.program, query.settings, deadline, Random(0), create_store)
    with suppress(OutOfTime):
        for _ in range(_PROBE_RUNS):
            if candidates <= reached_limits:
                break
            deadline.check()
            with suppress(RunError):
                probe.generate()
    return candidates & reached_limits


def find_possible_limits(query: CompiledQuery, deadline: Deadline) -> set[Limit]:
    """The default limits, less those proved to restrict no run."""
    candidates = get_default_limits(query)
    reached_limits: set[Limit] = set()
    create_store = partial(_LimitRecordingStore, reached_limits)
    with suppress(OutOfTime, RunError):
        with suppress(TooLarge):
            graph_deadline = deadline.at_most(_GRAPH_SECONDS)
            if "int_range" in candidates and not _draws_unbounded_integer(query, graph_deadline):
                candidates.remove("int_range")
            if "depth" in candidates and not _depends_on_depth(query, graph_deadline):
                candidates.remove("depth")
            return candidates
        tree = ChoiceTree(query.program, query.settings, deadline, create_store=create_store)
        search = BestFirstSearch(tree)
        for _ in search.iterate_leaves(deadline):
            if candidates <= reached_limits:
                break
        if not search.unexplored:
            return candidates & reached_limits
    return candidates


def widen_limits(
    query: CompiledQuery, limits: Iterable[Limit], property_program: terms.Program
) -> list[CompiledQuery]:
    """In increasing order. The integer literals of both programs suggest the ranges."""
    functions = (*query.program.functions.values(), *property_program.functions.values())
    literals = [
        abs(term.value) for each in functions for term in walk_terms(each.body) if type(term) is terms.Number
    ]
    default = max(map(abs, query.settings.int_range))
    largest = max(default, *literals, 1)
    ends = 2 * default, 4 * largest, 1_000 * largest, max(_WIDEST_RANGE, 1_000 * largest)
    levels = [
        Settings((-end, end), factor * query.settings.depth)
        for end, factor in zip(ends, _WIDER_DEPTHS, strict=True)
    ]
    return [
        replace(query, settings=query.settings._replace(**{name: getattr(level, name) for name in limits}))
        for level in levels
    ]


def _draws_unbounded_integer(query: CompiledQuery, deadline: Deadline) -> bool:
    """Under an empty range, the first such draw of a run is a ∅ with its own reason."""
    graph = get_shared_graph(query.program, query.settings._replace(int_range=_EMPTY_RANGE), deadline)
    return Reason.INTEGER_RANGE in _get_failure_reasons(graph, deadline)


def _depends_on_depth(query: CompiledQuery, deadline: Deadline) -> bool:
    """A draw omits constructors that are too deep without any ∅, so the derivations are compared too."""
    settings = query.settings
    graph = get_shared_graph(query.program, settings, deadline)
    if graph.root.sufficient_depth <= settings.depth:
        return False
    if Reason.DEPTH in _get_failure_reasons(graph, deadline) or not graph.finite:
        return True
    deeper = get_shared_graph(query.program, settings._replace(depth=2 * settings.depth + 1), deadline)
    first, second = (each.get_grammar("restart", deadline) for each in (graph, deeper))
    if first is None or second is None or not deeper.finite:
        return True
    return (first.derivations, first.root.mass) != (second.derivations, second.root.mass)


def _get_failure_reasons(graph: Graph, deadline: Deadline) -> Iterator[Reason]:
    return (failure.reason for failure in graph.compute_non_success_mass(deadline).failures)


class _LimitRecordingStore(Store):
    """Adds to `reached_limits` each limit that removes an option or causes a ∅."""

    def __init__(self, reached_limits: set[Limit], monitor: ResourceMonitor) -> None:
        super().__init__(monitor)
        self._reached_limits = reached_limits

    def fail(self, site: terms.Site, reason: Reason = Reason.FALSE) -> Value:
        if reason is Reason.DEPTH:
            self._reached_limits.add("depth")
        return super().fail(site, reason)

    def get_drawable_constructors(self, sort: Sort, depth: int) -> tuple[Constructor, ...]:
        constructors = super().get_drawable_constructors(sort, depth)
        if len(constructors) < len(sort.constructors):
            self._reached_limits.add("depth")
        return constructors

    def limit_domain(self, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        self._reached_limits.add("int_range")
        return super().limit_domain(unknown, int_range)
