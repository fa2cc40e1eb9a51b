"""Raises a default depth or integer range that would defeat the predicate. See docs/semantics.md.

Every decision comes from a fixed amount of seeded work, so a query always gets the same settings.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.limit_probe import MAX_RAISED_DEPTH, UNLIMITED_DEPTH, GreedyProbe, LimitProbe
from luck_ls.inference.requested_settings import DEFAULT_SETTINGS, Limit, RequestedSettings
from luck_ls.ir.terms import Program, Uniform
from luck_ls.ir.traversal import list_terms
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.sorts import Sort, Sorts
from luck_ls.util.deadline import Deadline
lazy from luck_ls.inference.uniform_depth import cuts_uniform_values
lazy from luck_ls.sampling.budgeted_graph import BudgetedGraph

_MAX_SORTS = 1_000
_MIN_CUT_FRACTION = 0.1
_CONCLUSIVE_CUT_COUNT = 4
_PILOT_SAMPLES, _PILOT_WORK = 30, 3_000
_MAX_SAMPLES, _SAMPLING_WORK = 300, 20_000
_GREEDY_ATTEMPTS, _GREEDY_WORK = 24, 20_000
_ATTEMPT_WORK = 5_000
_GRAPH_WORK = 60_000
_SEARCH_WORK = 120_000
_MAX_DOUBLINGS: dict[Limit, int] = {"int_range": 128, "depth": 11}
_REASONS: dict[Limit, Reason] = {"int_range": Reason.INTEGER_RANGE, "depth": Reason.DEPTH}


def resolve_settings(text: str, program: Program, requested: RequestedSettings) -> CompiledQuery:
    int_range, depth = requested
    settings = Settings(
        int_range or DEFAULT_SETTINGS.int_range, DEFAULT_SETTINGS.depth if depth is None else depth
    )
    query = CompiledQuery(
        text,
        program,
        settings,
        has_explicit_range=int_range is not None,
        has_explicit_depth=depth is not None,
    )
    limits = get_default_limits(query)
    used_depths = _sample_used_depths(query) if "depth" in limits else []
    has_value = any(used <= settings.depth for used in used_depths)
    if limits and not has_value and (doublings := find_sufficient_doublings(query, limits)):
        query = double_limits(query, {limit: count + 1 for limit, count in doublings.items()})
        if "depth" in limits and "int_range" in doublings:
            used_depths = _sample_used_depths(query)
    cut_count = sum(used > query.settings.depth for used in used_depths)
    is_cut = cut_count >= max(1, _MIN_CUT_FRACTION * len(used_depths))
    has_uniform = "depth" in limits and _has_uniform(program)
    if (is_cut or has_uniform) and (max_depth := _find_max_depth(query)):
        # The margin is for a deeper value that the attempts missed.
        max_depth = max([max_depth, *used_depths])
        raised = min(2 * max_depth // 10 * 10, MAX_RAISED_DEPTH)
        deeper = replace(query, settings=query.settings._replace(depth=raised))
        if not has_uniform or (max_depth > query.settings.depth and cuts_uniform_values(query, deeper)):
            return deeper
    return query


def _has_uniform(program: Program) -> bool:
    return any(type(term) is Uniform for term in list_terms(program))


def get_default_limits(query: CompiledQuery) -> set[Limit]:
    """The limits that the user did not set, less a depth that the unknowns' types cannot exceed."""
    limits: set[Limit] = set() if query.has_explicit_range else {"int_range"}
    sorts = Sorts(query.program.datatypes)
    roots = (sorts.of(unknown.type) for unknown in query.program.unknowns if unknown.depth is None)
    if not query.has_explicit_depth and _may_exceed_depth(roots, query.settings.depth):
        limits.add("depth")
    return limits


def _may_exceed_depth(roots: Iterable[Sort | None], depth: int) -> bool:
    level = {sort for sort in roots if sort and not sort.ignores_depth}
    for _ in range(depth):
        if not level or len(level) > _MAX_SORTS:
            break
        level = {
            field
            for sort in level
            for fields in sort.fields
            for field in fields
            if field and not field.ignores_depth
        }
    return bool(level)


def _sample_used_depths(query: CompiledQuery) -> list[int]:
    """The depths that samples of `local` need without a depth limit. Empty if some exceed every bound."""
    probe = LimitProbe(query.program, query.settings._replace(depth=UNLIMITED_DEPTH))
    depths: list[int] = []
    while len(depths) < _MAX_SAMPLES and probe.budget.used < _SAMPLING_WORK:
        succeeds = probe.run_attempt(_ATTEMPT_WORK)
        if probe.store.max_level > MAX_RAISED_DEPTH or probe.has_error or probe.is_deterministic:
            return []
        # An interrupted attempt counts only if it is already too deep.
        if succeeds is not False and (
            (used := probe.measure_used_depth()) > query.settings.depth or succeeds
        ):
            depths.append(used)
        cut_count = sum(used > query.settings.depth for used in depths)
        has_pilot = len(depths) >= _PILOT_SAMPLES or probe.budget.used >= _PILOT_WORK
        if cut_count >= _CONCLUSIVE_CUT_COUNT + 2 * _MIN_CUT_FRACTION * len(depths) or (
            has_pilot and not cut_count and (depths or probe.store.max_level <= query.settings.depth)
        ):
            break
    return depths


def _find_max_depth(query: CompiledQuery) -> int | None:
    """The greatest depth that any attempt reaches, or None if it exceeds `MAX_RAISED_DEPTH`."""
    probe = GreedyProbe(query.program, query.settings._replace(depth=UNLIMITED_DEPTH))
    for _ in range(_GREEDY_ATTEMPTS):
        succeeds = probe.run_attempt(2 * _ATTEMPT_WORK)
        is_descending = probe.budget.used - probe.store.work_at_max_level < _ATTEMPT_WORK // 4
        if succeeds is None and is_descending:
            return None
        if probe.budget.used > _GREEDY_WORK:
            break
    return probe.store.max_level


def double_limits(query: CompiledQuery, doublings: dict[Limit, int]) -> CompiledQuery:
    settings = query.settings
    if count := doublings.get("int_range"):
        end = max(1, *map(abs, settings.int_range)) << count
        settings = settings._replace(int_range=(-end, end))
    if count := doublings.get("depth"):
        settings = settings._replace(depth=max(1, settings.depth) << count)
    return replace(query, settings=settings)


def find_sufficient_doublings(query: CompiledQuery, limits: Collection[Limit]) -> dict[Limit, int]:
    """How often to double each of `limits` for `query` to have a value.

    Empty if it has one already, or if no doubling is found to help.
    """
    probe = LimitProbe(query.program, query.settings)
    if probe.find_success(_PILOT_WORK) or probe.has_error:
        return {}
    reasons = probe.store.reasons
    reached = {"int_range": probe.store.uses_int_range, "depth": reasons[Reason.DEPTH] > 0}
    candidates = [limit for limit in sorted(limits) if reached[limit]]
    if not reasons or not (candidates or ("depth" in limits and not probe.is_deterministic)):
        return {}
    if candidates and probe.find_success(_SAMPLING_WORK):
        return {}
    # Random attempts can fail long before they reach the depth, so only the graph shows its effect.
    has_value = False if probe.is_deterministic else _decide_on_graph(query)
    if has_value:
        return {}
    if has_value is False:
        candidates = sorted(limits)
    else:
        # Values may exist but be rare, so only a limit that is a major cause of ∅ is worth a search.
        candidates = [
            each for each in candidates if reasons[_REASONS[each]] >= _MIN_CUT_FRACTION * reasons.total()
        ]
    candidates.sort(key=lambda limit: -reasons[_REASONS[limit]])
    search = _DoublingSearch(query, uses_graph=has_value is False)
    for subset in [[limit] for limit in candidates] + [candidates] * (len(candidates) > 1):
        if doublings := search.find_doublings(subset):
            return doublings
    return {}


def _decide_on_graph(query: CompiledQuery) -> bool | None:
    """Whether `query` has a value, or None if its graph is too large."""
    graph = BudgetedGraph(query.program, query.settings, "restart", ignores_uniform=True)
    graph.advance(_GRAPH_WORK, Deadline())
    return False if graph.no_success else True if graph.grammar else None


class _DoublingSearch:
    def __init__(self, query: CompiledQuery, *, uses_graph: bool) -> None:
        self._query = query
        self._uses_graph = uses_graph
        self._work = 0

    def find_doublings(self, limits: list[Limit]) -> dict[Limit, int]:
        """All of `limits` double together, and then each is lowered to its own minimum."""
        self._work = 0
        if self._has_value({limit: _MAX_DOUBLINGS[limit] for limit in limits}) is False:
            return {}
        for count in range(1, max(_MAX_DOUBLINGS[limit] for limit in limits) + 1):
            doublings = {limit: min(count, _MAX_DOUBLINGS[limit]) for limit in limits}
            if self._has_value(doublings):
                for limit in limits if len(limits) > 1 else ():
                    while doublings[limit] > 1 and self._has_value(doublings | {limit: doublings[limit] - 1}):
                        doublings[limit] -= 1
                return doublings
            if self._work > _SEARCH_WORK:
                break
        return {}

    def _has_value(self, doublings: dict[Limit, int]) -> bool | None:
        query = double_limits(self._query, doublings)
        probe = LimitProbe(query.program, query.settings)
        succeeds = probe.find_success(_PILOT_WORK + 4 * min(query.settings.depth, _PILOT_WORK))
        self._work += probe.budget.used
        if succeeds or probe.is_deterministic:
            return succeeds
        has_value = _decide_on_graph(query) if self._uses_graph else None
        self._work += _GRAPH_WORK // 2 if self._uses_graph and has_value is None else 0
        return has_value
