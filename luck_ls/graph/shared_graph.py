"""The shared choice graph of a query."""

from collections import OrderedDict, defaultdict
from functools import cache
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.graph.arithmetic import RATIONALS, ProbabilityArithmetic
from luck_ls.graph.builder.edge_limits import UNLIMITED_EDGES, EdgeBudget, EdgeBudgetExceeded
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.builder.growth_limit import GrowthHandler, GrowthLimit
from luck_ls.graph.disjointness import prove_disjoint_sides
from luck_ls.graph.grammar.weighted_grammar import Grammar
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.probabilities import (
    SOLVING_ACTIVITY,
    CallProbabilities,
    HopelessProbabilitySolver,
    LocalProbabilitySolver,
    ProbabilitySolver,
)
from luck_ls.graph.steps import FALLIBLE, FRESH, INFINITE, OVERLAPPING, FailStep, StopStep
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.terms import Program, Site
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.settings import Settings
from luck_ls.util.deadline import Deadline, OutOfTime

STRATEGY_SOLVERS = {
    "restart": ProbabilitySolver,
    "local": LocalProbabilitySolver,
    "hopeless": HopelessProbabilitySolver,
}
"""π has the masses of `restart` before renormalisation."""

DEFAULT_NESTING = 2_000
"""Deeper nesting usually indicates a recursion that never repeats, which has no finite graph."""
MAX_NESTING = 250_000
MAX_EXPANDED_EDGES = 2_000_000
"""The limit on the positions of all columns if each becomes a production, which bounds their memory."""

_MAX_CACHED_GRAPHS = 8
_MAX_CACHED_RUNS = 300_000


class TooLargeToExpand(OutOfTime):
    """The graph has over `MAX_EXPANDED_EDGES` edges, so only its compact form can be solved."""


class NonSuccessMass(NamedTuple):
    """The mass of π that is at no valuation."""

    failures: dict[Failure, mpq]
    endless: dict[Site, mpq]
    unexplored: mpq


class Graph:
    """Use it under `raise_recursion_limit`. Its methods raise `OutOfTime`."""

    is_reduced = False

    def __init__(
        self, builder: GraphBuilder, root: CallNode, arithmetic: ProbabilityArithmetic = RATIONALS
    ) -> None:
        self.builder = builder
        self.arithmetic = arithmetic
        self.root = root
        self._solvers = {name: solver(arithmetic) for name, solver in STRATEGY_SOLVERS.items()}
        self._grammars: dict[CallProbabilities, Grammar] = {}
        self._compact_graphs: dict[type[ProbabilityArithmetic], Graph] = {}
        self._unambiguous: bool | None = None
        self._non_success_mass: NonSuccessMass | None = None

    @property
    def has_values(self) -> bool:
        """Whether its grammar has the integers of the valuations."""
        return True

    @property
    def fallible(self) -> bool:
        return bool(self.root.summary.traits & FALLIBLE)

    @property
    def finite(self) -> bool:
        """Whether the choice tree is finite. If not, only the masses of π are valid."""
        return not self.root.summary.traits & INFINITE

    def is_unambiguous(self, deadline: Deadline) -> bool:
        """Whether different traces are proved to end in different valuations."""
        if self._unambiguous is None:
            needs_proof = self.root.summary.traits & (OVERLAPPING | FRESH)
            self._unambiguous = self.finite and (not needs_proof or prove_disjoint_sides(self.root, deadline))
        return self._unambiguous

    def resolve_strategy(self, name: str) -> str | None:
        """The key in `STRATEGY_SOLVERS` for the built-in strategy `name`. Without ∅, each is `restart`."""
        if not self.fallible:
            return "restart"
        if name == "hopeless" and self.builder.factorizes_draws:
            return None
        return name if name in STRATEGY_SOLVERS else None

    def solve_probabilities(self, strategy: str, deadline: Deadline) -> CallProbabilities:
        if self.builder.calls.edge_count > MAX_EXPANDED_EDGES and not self.arithmetic.keeps_columns:
            raise TooLargeToExpand
        solver = self._solvers[self.resolve_strategy(strategy) or strategy]
        solver.deadline = deadline
        return solver.solve(self.root.summary)

    def get_grammar(self, strategy: str, deadline: Deadline) -> Grammar | None:
        """None if no run succeeds."""
        probabilities = self.solve_probabilities(strategy, deadline)
        if not probabilities.symbols or not probabilities.symbols[0].mass:
            return None
        if probabilities not in self._grammars:
            self._grammars[probabilities] = Grammar(self.root, probabilities.symbols[0], self.arithmetic)
        self._grammars[probabilities].deadline = deadline
        return self._grammars[probabilities]

    def compute_non_success_mass(self, deadline: Deadline) -> NonSuccessMass:
        if self._non_success_mass is None:
            self._non_success_mass = self._sum_non_success_mass(deadline)
        return self._non_success_mass

    def _sum_non_success_mass(self, deadline: Deadline) -> NonSuccessMass:
        failures: defaultdict[Failure, mpq] = defaultdict(mpq)
        endless: defaultdict[Site, mpq] = defaultdict(mpq)
        unexplored = mpq(0)
        if self.arithmetic.keeps_columns:
            failures_by_site = self._compute_sole_failure(deadline) or self._sum_failures_bottom_up(deadline)
            return NonSuccessMass(failures_by_site, {}, unexplored)
        for step, p in (
            self.solve_probabilities("restart", deadline).iterate_reached_steps(deadline)
            if self.fallible
            else ()
        ):
            if type(step) is FailStep:
                failures[step.failure] += p
            elif type(step) is StopStep and step.endless is not None:
                endless[step.endless] += p
            elif type(step) is StopStep:
                unexplored += p
        return NonSuccessMass(dict(failures), dict(endless), unexplored)

    def _compute_sole_failure(self, deadline: Deadline) -> dict[Failure, mpq] | None:
        """The complement of an exact success mass, if the graph has one kind of ∅. It saves a fold."""
        success = sum(
            [symbol.mass for symbol in self.solve_probabilities("restart", deadline).symbols], mpq(0)
        )
        failures = self._solvers["restart"].find_failures()
        if len(failures) != 1 or type(success) is not mpq or success == 1:
            return None
        return {failures.pop(): 1 - success}

    def _sum_failures_bottom_up(self, deadline: Deadline) -> dict[Failure, mpq]:
        """A column can gather the results of its summaries, but cannot pass a mass down to each."""
        solver, store, average = (
            self._solvers["restart"],
            self.arithmetic.create_store(),
            self.arithmetic.average,
        )

        @cache
        def sum_failures(probabilities: CallProbabilities) -> dict[Failure, mpq]:
            deadline.check(SOLVING_ACTIVITY)
            if probabilities.column:
                return store.gather(probabilities.column, lambda summary: sum_failures(solver.solve(summary)))
            masses: defaultdict[Failure, mpq] = defaultdict(mpq)
            for step, p in probabilities.reached:
                if type(step) is FailStep:
                    masses[step.failure] += p
            for callee, p in probabilities.calls:
                for failure, mass in sum_failures(callee).items():
                    masses[failure] += average(p * mass)
            return {failure: self.arithmetic.round_number(mass) for failure, mass in masses.items() if mass}

        return sum_failures(self.solve_probabilities("restart", deadline)) if self.fallible else {}

    def get_compact_graph(self, arithmetic: type[ProbabilityArithmetic]) -> Graph:
        """This finite graph in an arithmetic that keeps columns, under `restart` and `local`.

        It gives masses, steps and the distribution of a feature that reads no integer.
        """
        if arithmetic not in self._compact_graphs:
            self._compact_graphs[arithmetic] = type(self)(self.builder, self.root, arithmetic())
        return self._compact_graphs[arithmetic]

    def compute_steps(self, strategy: str, deadline: Deadline) -> mpq | None:
        """Expected steps. None if a draw was factorized, or if a deferred one lost its order before a ∅."""
        builder, grammar = self.builder, self.get_grammar(strategy, deadline)
        if grammar is None or not self.finite:
            return None
        if builder.factorizes_draws or (builder.defers_draws and builder.final_draws_can_fail):
            return None
        deferred_steps = grammar.deferred_steps if builder.defers_draws else 0
        return self.solve_probabilities(strategy, deadline).steps / grammar.root.mass + deferred_steps


_graph_cache: OrderedDict[object, GraphBuilder | Graph] = OrderedDict()


def get_shared_graph(
    program: Program,
    settings: Settings,
    deadline: Deadline,
    *,
    nesting: int = DEFAULT_NESTING,
    branches: bool = False,
    draw_values: bool = False,
    labels: bool = False,
    on_growth: GrowthHandler | None = None,
    edge_budget: EdgeBudget = UNLIMITED_EDGES,
) -> Graph:
    """Raises `TooLarge` or `EdgeBudgetExceeded`. Recent graphs, finished or not, are cached.

    `on_growth` is the handler of a `GrowthLimit`. The build can resume if it raises.
    """
    key = compute_fingerprint(program), settings, branches, draw_values, labels
    found = _graph_cache.pop(key, None) or GraphBuilder(
        program, settings, branches=branches, draw_values=draw_values, labels=labels
    )
    try:
        if isinstance(found, GraphBuilder):
            found.calls.edge_budget = edge_budget
            found.growth_limit = GrowthLimit(on_growth, found.growth_limit) if on_growth else None
            found = Graph(found, found.build(deadline, get_max_nesting(settings, nesting)))
        if found.builder.calls.edge_count > edge_budget.total:
            raise EdgeBudgetExceeded
        return found
    finally:
        _store_in_cache(key, found)


def get_max_nesting(settings: Settings, nesting: int = DEFAULT_NESTING) -> int:
    return max(nesting, min(2 * settings.depth, MAX_NESTING))


def _store_in_cache(key: object, latest: GraphBuilder | Graph) -> None:
    if isinstance(latest, Graph) or latest.runs <= _MAX_CACHED_RUNS:
        _graph_cache[key] = latest
    sizes = [(each.builder if isinstance(each, Graph) else each).runs for each in _graph_cache.values()]
    while len(sizes) > _MAX_CACHED_GRAPHS or sum(sizes[:-1]) > _MAX_CACHED_RUNS:
        _graph_cache.popitem(last=False)
        del sizes[0]
