"""Builds a stream's shared graph in increments, as the stream's other work adds to its budget."""

from collections.abc import Callable
from math import inf
from random import Random

from luck_ls.ir.terms import Program
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.settings import Settings
from luck_ls.sampling.limits import StreamLimits
from luck_ls.util.deadline import Deadline
lazy from luck_ls.sampling.budgeted_graph import BudgetedGraph
lazy from luck_ls.sampling.grammar_sampler import GrammarSampler


class GraphSchedule:
    def __init__(
        self,
        program: Program,
        settings: Settings,
        deadline: Deadline,
        rng: Random,
        limits: StreamLimits,
        strategy: str | None,
    ) -> None:
        """`strategy` is the name of a built-in one, or None to ask only whether any run succeeds."""
        self.budget = 0.0
        self.sampler: Callable[[], Value] | None = None
        self.no_success = False
        self.strategy = strategy
        self._program = program
        self._settings = settings
        self._deadline = deadline
        self._rng = rng
        self._max_increment = limits.max_graph_increment
        self._used_budget = 0
        self._next_budget = limits.initial_graph_budget
        self._graph: BudgetedGraph | None = None

    @property
    def missing_budget(self) -> float:
        """What `budget` lacks for the next increment. Infinite if there is none."""
        return self._next_budget - self.budget

    def stop(self) -> None:
        self._next_budget, self._graph = inf, None

    def advance(self, *, has_succeeded: bool, failed_work: float) -> None:
        """Build an increment if it is due. `failed_work` is that of the failures since the last value."""
        if self.missing_budget > 0:
            return
        graph = self._graph = self._graph or BudgetedGraph(self._program, self._settings, self.strategy)
        remaining = self._deadline.remaining
        increment = max(self._max_increment, failed_work) if has_succeeded else inf
        work = self._used_budget = int(min(self.budget, self._used_budget + increment))
        # A user's strategy runs with Python's default recursion limit.
        with raise_recursion_limit():
            is_unfinished = graph.advance(work, Deadline() if has_succeeded else self._deadline)
        if has_succeeded:
            # This work is amortised over earlier values, so it does not count toward the next one's timeout.
            self._deadline.renew(remaining)
        self._next_budget = self.budget + min(work, increment)
        self.no_success = graph.no_success
        if graph.grammar:
            self.sampler = GrammarSampler(graph.grammar, self._deadline, self._rng).generate
        if not is_unfinished:
            self.stop()
