"""Incremental construction of the shared graph, with budgets in work units instead of seconds.

Whether a stream has the graph at its nth value therefore depends only on the program and the seed. For the
same reason the cache of `get_shared_graph` is not used. One unit is about the cost of binding one unknown.
"""

from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.grammar.weighted_grammar import Grammar
from luck_ls.graph.probabilities import CallProbabilities, ProbabilitySolver
from luck_ls.graph.shared_graph import DEFAULT_NESTING, STRATEGY_SOLVERS, Graph
from luck_ls.graph.steps import CallSummary
from luck_ls.ir.terms import Program
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.util.deadline import Deadline, OutOfTime, WorkMeter

_MAX_WORK = 4_000_000
"""Bounds the memory and time spent on a program that has no small graph."""
_WORK_PER_TICK, _WORK_PER_FORK = 25_000, 7
_EDGES_PER_UNIT, _BITS_PER_UNIT = 4, 100


class _BuilderMeter(WorkMeter):
    """Also counts the work of `builder`."""

    work_per_check = 20

    def __init__(self, builder: GraphBuilder) -> None:
        super().__init__()
        self._builder = builder

    @property
    def is_exhausted(self) -> bool:
        builder = self._builder
        work = _WORK_PER_FORK * builder.fork_count + _WORK_PER_TICK * builder.monitor.check_count
        return self.used + work + builder.calls.edge_count // _EDGES_PER_UNIT > self.limit


def _create_metered_solver(solver_class: type[ProbabilitySolver], meter: WorkMeter) -> ProbabilitySolver:
    """Charges `meter` by the size of each result: denominators can double in length at each call depth."""

    class MeteredSolver(solver_class):  # type: ignore[valid-type,misc]
        def solve(self, summary: CallSummary, live: frozenset[int] | None = None) -> CallProbabilities:
            result: CallProbabilities = super().solve(summary, live)
            numbers = [result.steps, *[symbol.mass for symbol in result.symbols]]
            meter.charge(sum([1 + number.denominator.bit_length() // _BITS_PER_UNIT for number in numbers]))
            return result

    return MeteredSolver()


class BudgetedGraph:
    """Use it under `raise_recursion_limit`."""

    def __init__(
        self, program: Program, settings: Settings, strategy: str | None, *, ignores_uniform: bool = False
    ) -> None:
        """`strategy` is the name of a built-in one, or None to ask only whether any run succeeds."""
        self.grammar: Grammar | None = None
        self.no_success = False
        self._strategy = strategy
        self._builder = GraphBuilder(program, settings, branches=False, draw_values=False)
        self._builder.evaluator.ignores_uniform = ignores_uniform
        self._meter = _BuilderMeter(self._builder)
        self._solver: ProbabilitySolver | None = None

    def advance(self, work: int, deadline: Deadline) -> bool:
        """Continue until the total work reaches `work`. Returns whether a larger budget could help."""
        meter = self._meter
        meter.limit, meter.wall_clock = min(work, _MAX_WORK), deadline
        try:
            self._solve_graph(Graph(self._builder, self._builder.build(meter, DEFAULT_NESTING)))
        except TooLarge, OutOfTime:
            deadline.check()
            return meter.is_exhausted and work < _MAX_WORK
        except RunError:
            pass  # Direct runs raise it with the correct probability.
        return False

    def _solve_graph(self, graph: Graph) -> None:
        self.no_success = not graph.root.summary.exits
        if self.no_success or self._strategy is None or not graph.finite:
            return
        # With no ∅ to backtrack from, every built-in strategy follows π.
        if name := graph.resolve_strategy(self._strategy):
            self._solver = self._solver or _create_metered_solver(STRATEGY_SOLVERS[name], self._meter)
            self._solver.deadline = self._meter.wall_clock
            self.grammar = Grammar(graph.root, self._solver.solve(graph.root.summary).symbols[0])
