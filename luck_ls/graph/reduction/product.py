"""The graph of a query that runs a second predicate over a generated value: a product of tree automata.

A recursive consumer of an opaque value gets it suspended, so its node is keyed by the producer's grammar
symbol and not by each value. The shares of a symbol's productions depend on the strategy, so a graph is valid
for one strategy. Under `local` a retry sees the same value, so no choice may fail after reading one that is
older than itself.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.calls import TablingCallHandler, Target
from luck_ls.graph.builder.events import CALL, CHOICE, FAIL, EventPath
from luck_ls.graph.builder.exploration import Exploration, TooLarge
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.builder.growth_limit import GrowthLimit
from luck_ls.graph.builder.paths import ExplorationStore
from luck_ls.graph.canonical_terms import InternedTerm
from luck_ls.graph.lazy_values import resolve_lazy
from luck_ls.graph.nodes import CallNode, CallPattern, CallSignature, Constants, get_subterm
from luck_ls.graph.opaque_values import EXPOSED, Observation, ObservationRequired, Slot, get_opaque_value
from luck_ls.graph.probabilities import LocalProbabilitySolver, ProbabilitySolver
from luck_ls.graph.reduction.unfolding import MarginalNode, SuspendedSort, Unfolder
from luck_ls.graph.steps import FALLIBLE, INFINITE, SUSPENDS, CallSummary, Exit, SummaryColumn
from luck_ls.ir import terms as t
from luck_ls.ir.values import Constructor, Value, intern_constructors
from luck_ls.runtime.choice_points import FREELY, PROBING, Environment, Routine
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.unknowns import Unknown, reveal
from luck_ls.util.deadline import Deadline

_MAX_FORKS = 200_000
"""It bounds the time that a reduction can take from the shared graph."""
_MAX_EXITS = 1_000
_MAX_ENUMERATED_VALUES = 10_000
"""These two replace those of `GrowthLimit` once a value is suspended."""
_MAX_DATA_RESULTS = 100
_SUSPENDED = "suspended"
"""A demand that the call's opaque value be suspended."""
_INLINED = "inlined"
[_UNSETTLED] = intern_constructors("<probe>", (("unsettled", 0),))


class _ConsumersChanged(Exception):
    pass


class ProductStore(ExplorationStore):
    unfolder: Unfolder

    def decide(self, site: t.Site, relation: str, left: Value, right: Value) -> Value:
        # A trial unification forgets the links that it adds, but an unfolding during it is not undone.
        self.unfolder.new_links.clear()
        result = super().decide(site, relation, left, right)
        self.integers.linked += self.unfolder.new_links
        return result


class ProductCallHandler(TablingCallHandler):
    _provider: ProductBuilder

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.unobservable_functions: set[str] = set()
        """Those that a producer could not evaluate as an observation."""
        self.copying_functions: set[str] = set()
        """Those whose results would list the values of a suspended argument. They get an exposure instead."""
        self._get_tabled_probe = cache(_create_tabled_probe)

    def call(self, site: t.Site, routine: Routine, arguments: Environment) -> Value:
        exploration = self._store.exploration
        if not routine.recursive or exploration.observing or exploration.deterministic:
            return super().call(site, routine, arguments)
        if exploration.opaque_count and self._is_consumer(routine.function, len(arguments)):
            for argument in arguments:
                opaque = get_opaque_value(resolve_lazy(argument), exploration.opaque_subterms)
                # The address of a hidden field starts with a constructor.
                if opaque and opaque.number is None and type(opaque.slot.origin[2][0]) is int:
                    raise ObservationRequired(opaque.slot, _SUSPENDED)
        if routine.mode is PROBING and any(map(_is_suspended, arguments)):
            result = super().call(site, self._get_tabled_probe(routine), arguments)
            return None if result is _UNSETTLED.value else result
        return super().call(site, routine, arguments)

    def _is_consumer(self, function: str, arity: int) -> bool:
        """A function of the value alone is cheaper as an observation, which keeps a producer's symmetry."""
        return function not in self.copying_functions and (
            arity > 1 or function in self.unobservable_functions
        )

    def forget_demands(self) -> None:
        self.forget_nodes()
        for signature in self._signatures.values():
            signature.callees = {}

    def extend_demand(self, required: ObservationRequired) -> None:
        site, signature, _ = required.slot.origin
        caller, routine = self._store.exploration.pattern.signature, signature.routine
        if required.requirement == _INLINED:
            caller.callees = {**caller.callees, (site, routine): None}
        elif required.requirement != _SUSPENDED or not routine.recursive:
            super().extend_demand(required)
        elif _suspends(signature):
            # The call has several opaque values.
            super().extend_demand(ObservationRequired(required.slot, EXPOSED))
        else:
            suspending = self.get_signature(routine, (((), _SUSPENDED),))
            caller.callees = {**caller.callees, (site, routine): suspending}

    def _get_column_target(
        self, site: t.Site, pattern: CallPattern, numbers: Sequence[Any], interval: AffineInterval
    ) -> Target:
        if _suspends(pattern.signature):
            interval.force()
        return super()._get_column_target(site, pattern, numbers, interval)

    def _take_exit(
        self,
        site: t.Site,
        pattern: CallPattern,
        arguments: Environment,
        unknowns: Sequence[Unknown],
        exit: Exit,
    ) -> Value:
        exploration = self._store.exploration
        node = exploration.targets[-1]
        if type(node) is not MarginalNode or exit not in node.sorts:
            return super()._take_exit(site, pattern, arguments, unknowns, exit)
        sort = node.sorts[exit]
        address = pattern.slots[sort.slot].address
        unknown = get_subterm(arguments, address)
        if type(unknown) is not Unknown:
            # Inlining a call on a partly bound value leaves calls on its unbound parts.
            raise ObservationRequired(Slot((0, 0), {}, (site, pattern.signature, address)), _INLINED)
        result = super()._take_exit(site, pattern, arguments, unknowns, exit)
        exploration.opaque_count -= 1
        unknown.value = sort.create_unknown()
        return result

    def _draw(self, site: t.Site, value: Value) -> Value:
        value = resolve_lazy(value)
        if not self._store.exploration.in_final_draws:
            value = reveal(value) if _is_suspended(value) else value
        elif site == self._provider.site and self._provider.suspends_values and _is_linked(value):
            raise TooLarge(site, "integers are drawn by age, which an unfolding does not restore")
        return super()._draw(site, value)


class ProductBuilder(GraphBuilder):
    store_type = ProductStore
    call_handler_type = ProductCallHandler
    calls: ProductCallHandler
    growth_limit: GrowthLimit
    _store: ProductStore

    def __init__(
        self, program: t.Program, settings: Settings, *, is_local: bool, uses_symmetry: bool = True
    ) -> None:
        super().__init__(program, settings, branches=False, draw_values=False, uses_symmetry=uses_symmetry)
        self._is_local = is_local
        solver = self._solver = LocalProbabilitySolver() if is_local else ProbabilitySolver()
        self.site = program.entry.body.site
        self.keeps_values = True
        """False if a range stands for drawn integers."""
        self.counts_steps = True
        """False if a draw may have had a single value, which takes no step."""
        self._unfolder = self._store.unfolder = Unfolder(self._store, self._recorder, solver, self.site)
        self._query_callees = self._query.callees

    @property
    def suspends_values(self) -> bool:
        return bool(self._unfolder.marginals)

    def _give_up(self) -> None:
        raise TooLarge(self.site, "the reduced graph is too large")

    def build(self, deadline: Deadline, max_nesting: int) -> CallNode:
        while True:
            self._unfolder.marginals.clear()
            self.growth_limit = GrowthLimit(lambda _: self._give_up())
            try:
                return super().build(deadline, max_nesting)
            except _ConsumersChanged:
                self.calls.forget_demands()
                self._query.callees = self._query_callees

    def get_target(self, site: t.Site, pattern: CallPattern, numbers: Constants) -> Target:
        target = super().get_target(site, pattern, numbers)
        node, summary, exits = target
        if summary.traits & INFINITE or self.calls.tabled:
            raise TooLarge(site, "a run may not end")
        if not pattern.signature.routine.function:
            self._unfolder.draw_terms.setdefault(node, pattern.term)
        is_suspended = _suspends(pattern.signature) and all(map(_has_one_opaque_value, exits))
        return self._suspend(target) if is_suspended else target

    def _suspend(self, target: Target) -> Target:
        self.growth_limit.max_exits = _MAX_EXITS
        self.growth_limit.max_enumerated_values = _MAX_ENUMERATED_VALUES
        marginal = self._unfolder.get_marginal(target.callee)
        return Target(marginal, marginal.summary, target.exits)

    def _can_backtrack(self, callee: CallSummary | SummaryColumn) -> bool:
        """Whether a ∅ can leave the call under `local`."""
        self._solver.deadline = self.monitor.deadline
        summaries = set(callee.summaries) if isinstance(callee, SummaryColumn) else [callee]
        return any(each.traits & FALLIBLE and self._solver.solve(each).backtrack_mass for each in summaries)

    def explore(self, site: t.Site, pattern: CallPattern, numbers: Constants) -> Exploration:
        exploration = super().explore(site, pattern, numbers)
        has_suspended = any(isinstance(sort, SuspendedSort) for sort, _ in pattern.term.unknowns)
        if pattern.signature.routine.recursive:
            self._update_consumers(exploration, has_suspended)
        paths = exploration.paths if self._is_local and self.suspends_values else ()
        if any(_retries_after_unfolding(path, has_suspended, self._can_backtrack) for path in paths):
            raise TooLarge(site, "a choice is retried on a value that it has read")
        return exploration

    def _run(self, site: t.Site, pattern: CallPattern, constants: list[Value]) -> None:
        if self.fork_count > _MAX_FORKS:
            self._give_up()
        super()._run(site, pattern, constants)

    def _update_consumers(self, exploration: Exploration, has_suspended: bool) -> None:
        """Raises `_ConsumersChanged` if `exploration` shows that a function is treated in the wrong way."""
        calls, function = self.calls, exploration.pattern.signature.routine.function
        if has_suspended and function not in calls.copying_functions and _copies_arguments(exploration.exits):
            calls.copying_functions.add(function)
            raise _ConsumersChanged
        if any(exit.exposed for exit in exploration.exits):
            observed = {
                requirement.test.routine.function
                for each in (*self._explorations, exploration)
                for _, requirement in each.pattern.signature.demand
                if isinstance(requirement, Observation) and requirement.test
            }
            if not observed <= calls.unobservable_functions:
                calls.unobservable_functions |= observed
                raise _ConsumersChanged


def _create_tabled_probe(probe: Routine) -> Routine:
    """An ordinary routine with the results of `probe`. Inlining it would unfold the whole value."""
    return Routine(
        probe.function,
        FREELY,
        lambda arguments: _UNSETTLED.value if (result := probe.run(arguments)) is None else result,
        recursive=True,
        uses_fresh=False,
    )


def _is_suspended(value: Value) -> bool:
    return type(value := resolve_lazy(value)) is Unknown and isinstance(value.sort, SuspendedSort)


def _is_linked(value: Value) -> bool:
    return type(value) is Unknown and value.sort is None and bool(value.state[3])


def _suspends(signature: CallSignature) -> bool:
    return ((), _SUSPENDED) in signature.demand


def _has_one_opaque_value(exit: Exit) -> bool:
    return not exit.hidden and len(exit.observed) - exit.observed.count(None) <= 1


def _copies_arguments(exits: Collection[Exit]) -> bool:
    """Whether the results are data that distinguishes the values of the arguments."""
    heads = [exit.term.tokens[0] for exit in exits]
    heads = [
        head.value[0] if type(head) is InternedTerm and type(head.value) is tuple else head for head in heads
    ]
    builds_data = any(type(head) is Constructor and head.arity for head in heads)
    return builds_data and (len(exits) > _MAX_DATA_RESULTS or any(exit.exposed for exit in exits))


def _retries_after_unfolding(
    path: EventPath, has_suspended: bool, can_backtrack: Callable[[CallSummary | SummaryColumn], bool]
) -> bool:
    """Whether `path` can fail inside a choice after reading a value that was suspended before that choice."""
    follows_suspension: list[bool] = []
    """For each open choice."""
    read_level = None
    """The level of the outermost open choice that has read such a value."""
    for kind, *fields in path:
        if kind not in (CHOICE, CALL, FAIL) or (kind == CALL and fields[3]):
            continue
        level = fields[3] if kind == CHOICE else fields[2]
        del follows_suspension[level:]
        if read_level is not None and read_level >= level:
            read_level = None
        if kind == CHOICE:
            follows_suspension.append(has_suspended)
            continue
        if kind == CALL and fields[0].traits & SUSPENDS:
            has_suspended = True
            if any(follows_suspension):
                read_level = follows_suspension.index(True)
        if read_level is not None and (kind == FAIL or can_backtrack(fields[0])):
            return True
    return False
