"""Counts the solutions of a call, by whichever method finishes first, and caches them."""

from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from math import inf

from luck_ls.counting.budget import COUNTING_ACTIVITY, BudgetExceeded, UncountableError, WorkBudget
from luck_ls.counting.early_draws import allows_early_draws
from luck_ls.counting.graph_counting import GraphCounter
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.problems import Problem, encode_problem
from luck_ls.counting.symbolic_counting import Solutions, count_symbolically
from luck_ls.counting.symbolic_runs import SymbolicRuns
from luck_ls.graph.builder.exploration import TooLarge, TooNested
from luck_ls.graph.canonical_terms import TermInterner
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.terms import Program
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionSet
from luck_ls.util.deadline import Deadline

MAX_WORK = 128_000
"""Of the last round; the preferred method gets `_PREFERENCE` times as much. See `WorkBudget`."""
_INITIAL_WORK = 2_000
_GROWTH_FACTOR = 4
_MAX_CACHED_PROGRAMS = 4
_MAX_CACHED_PROBLEMS = 10_000
_PREFERENCE = 4
_FEW_PATHS = 32
_MIN_UNEVEN_WORK = 8_000
_DEFAULT_REASON = "there are too many different runs"

type _Result = tuple[int, Solutions | UncountableError]
"""With the work of its round."""


class SolutionCounter:
    """For one program and its settings. Use it under `raise_recursion_limit`."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program, self.settings = program, settings
        self.interner = TermInterner()
        self._results: dict[Hashable, _Result] = {}

    def count(self, problem: Problem, deadline: Deadline, max_work: int = MAX_WORK) -> Solutions:
        """Raises `RunError` for an error in any run, and `UncountableError` past `max_work`."""
        tokens, unknowns, links = problem.term
        key = problem.site, tokens, tuple([(sort and sort.key, state) for sort, state in unknowns]), links
        work, result = self._results.get(key, (0, None))
        if result is None or (isinstance(result, UncountableError) and work < max_work):
            work, result = self._run_methods(problem, deadline, max_work)
            if len(self._results) >= _MAX_CACHED_PROBLEMS:
                self._results.clear()
                self.interner = TermInterner()
            self._results[key] = work, result
        if isinstance(result, UncountableError):
            raise result.with_traceback(None)
        # The answer for a `max_work` must not depend on what is cached.
        if work > max_work:
            raise UncountableError(problem.site, _DEFAULT_REASON)
        return result

    def encode_query(self) -> Problem:
        """The problem whose solutions are the valuations of the query."""
        budget = WorkBudget(ResourceMonitor(self.program, Deadline()), inf)
        unknowns = SymbolicRuns(
            self.program, self.settings, LinearCounter(budget)
        ).evaluator.create_query_arguments()
        entry = self.program.entry
        return encode_problem(entry.body.site, entry.name, unknowns, self.interner)[0]

    def _run_methods(self, problem: Problem, deadline: Deadline, max_work: int) -> _Result:
        """Each round gives the methods more work. The one that suits the number of paths gets the most."""
        deadline = deadline.get_wall_clock()
        budget = WorkBudget(ResourceMonitor(self.program, deadline, COUNTING_ACTIVITY), 0)
        runs = SymbolicRuns(self.program, self.settings, LinearCounter(budget))
        graph_counters = None
        reason, work, symbolic_factor = _DEFAULT_REASON, _INITIAL_WORK, 1
        try:
            while work <= max_work:
                budget.remaining = symbolic_factor * work
                with suppress(BudgetExceeded, RecursionError):
                    return work, count_symbolically(runs, problem)
                symbolic_factor = _PREFERENCE if runs.path_count <= _FEW_PATHS else 1
                if graph_counters is None:
                    graph_counters = self._create_graph_counters(problem)
                for graph_counter in graph_counters[:]:
                    budget.remaining = (
                        _PREFERENCE * work // (symbolic_factor if work > _MIN_UNEVEN_WORK else 1)
                    )
                    try:
                        with suppress(BudgetExceeded):
                            return work, graph_counter.count(budget)
                    except (TooLarge, UncountableError) as error:
                        reason = error.reason
                        if not isinstance(error, TooNested):
                            graph_counters.remove(graph_counter)
                    if graph_counter.early_draws and not graph_counter.early_draws.has_drawn:
                        # So far it has done just what the other one would.
                        break
                deadline.check(COUNTING_ACTIVITY)
                work *= _GROWTH_FACTOR
        finally:
            # The result outlives this call, and uses `budget` to find the solution at a rank.
            budget.remaining, budget.monitor.deadline = inf, Deadline()
        return max_work, UncountableError(problem.site, reason)

    def _create_graph_counters(self, problem: Problem) -> list[GraphCounter]:
        if problem.has_outer_unknowns:
            return []
        variants = (True, False) if allows_early_draws(self.program, problem.function) else (False,)
        return [GraphCounter(self.program, self.settings, problem, draws_early=each) for each in variants]


_counters: OrderedDict[Hashable, SolutionCounter] = OrderedDict()


def get_solution_counter(program: Program, settings: Settings) -> SolutionCounter:
    """Programs that lower to the same terms share a counter."""
    key = compute_fingerprint(program), settings
    counter = _counters[key] = _counters.pop(key) if key in _counters else SolutionCounter(program, settings)
    if len(_counters) > _MAX_CACHED_PROGRAMS:
        _counters.popitem(last=False)
    return counter


def count_query_solutions(
    program: Program, settings: Settings, deadline: Deadline, max_work: int = MAX_WORK
) -> SolutionSet | None:
    """The valuations of the query, each as a sequence with a value for each unknown.

    None if they cannot be counted in `max_work`. Raises `OutOfTime`, and `RunError` for an error in any run.
    """
    counter = get_solution_counter(program, settings)
    try:
        return counter.count(counter.encode_query(), deadline, max_work)
    except UncountableError:
        return None
