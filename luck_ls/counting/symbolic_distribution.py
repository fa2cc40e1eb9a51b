"""π by symbolic execution, for a query with few paths whose integers are linked or summed."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.counting.budget import BudgetExceeded
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_sets import LinearSolutions, capture_region
from luck_ls.counting.linear_systems import LinearSystem
from luck_ls.counting.path_masses import Mass, sum_reciprocals
from luck_ls.counting.symbolic_runs import LinearValue, SymbolicRuns
from luck_ls.graph.canonical_terms import assemble_values
from luck_ls.ir.terms import Program
from luck_ls.ir.values import Value
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import PROBING
from luck_ls.runtime.choices import ChoiceHandler
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Failure, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import resolve


class Path(NamedTuple):
    outcome: Any
    """A `Failure`; or the value of the feature, which may be a `LinearValue`; or else a `Region`."""
    system: LinearSystem
    probability: mpq
    domain_sizes: Sequence[LinearValue]
    """As in `SymbolicRuns`."""
    is_flat: bool = False
    """Whether all the valuations of the path are equally likely."""
    has_open_choice: bool = False


class _DeferredDrawIsRead(Exception):
    pass


class SymbolicDistribution(SymbolicRuns):
    """Raises `BudgetExceeded` for any query that it cannot solve, and `Diverged`."""

    def __init__(
        self, program: Program, settings: Settings, counter: LinearCounter, feature: Program | None
    ) -> None:
        super().__init__(program, settings, counter)
        self._feature = None
        if feature is not None:
            store = Store(ResourceMonitor(feature, self.monitor.deadline))
            self._feature = Evaluator(feature, settings, store, ChoiceHandler(store), CallHandler())

    def list_paths(self, on_path: Callable[[Path], None]) -> list[Path]:
        try:
            return self._collect_paths(on_path, defers=True)
        except _DeferredDrawIsRead:
            return self._collect_paths(on_path, defers=False)

    def _collect_paths(self, on_path: Callable[[Path], None], *, defers: bool) -> list[Path]:
        paths = []
        for path in self.iterate_paths(lambda: self._run_path(defers=defers)):
            on_path(path)
            paths.append(path)
        return paths

    def _run_path(self, *, defers: bool) -> Path:
        evaluator = self.evaluator
        unknowns = evaluator.create_query_arguments()
        deferred = None
        if evaluator.entry.run(unknowns) is not None:
            sites = [declaration.site for declaration in evaluator.program.unknowns]
            deferred = self.defer_draws(sites, unknowns, must_not_fail=True) if defers else []
        if deferred is None or (not deferred and evaluator.run_final_draws(unknowns) is None):
            failure = Failure(*self.store.failure)
            return Path(
                failure, self.system, self.probability, self.domain_sizes, False, self.open_choice_count > 0
            )
        # The probabilities of the deferred draws sum to 1, so the mass is that of the system before them.
        drawn = self.system
        self.bind_deferred(deferred)
        fork_count = self.fork_count
        outcome = self._evaluate_feature(unknowns) if self._feature else capture_region(self, unknowns)
        if deferred and (self.fork_count > fork_count or type(outcome) is LinearValue):
            raise _DeferredDrawIsRead
        is_flat = not deferred and not self.domain_sizes
        return Path(outcome, drawn if deferred else self.system, self.probability, self.domain_sizes, is_flat)

    def _evaluate_feature(self, values: Sequence[Value]) -> Value:
        assert self._feature is not None
        routine = self._feature.compiler.routine(self._feature.program.entry.name, PROBING)
        try:
            result = routine.run(tuple(values))
        except RunError:
            # The other solvers report it, with its location in the feature.
            result = None
        if result is None:
            raise BudgetExceeded
        result = resolve(result)
        return (
            result if type(result) is LinearValue and not self.domain_sizes else self.store.concrete(result)
        )

    def draw_solution(self, draw: SolutionDraw) -> Value:
        solutions = draw.solutions
        if not isinstance(solutions, LinearSolutions):
            return super().draw_solution(draw)
        shape, system = self.fork(lambda: solutions.regions)
        self.probability /= solutions.count
        first = len(self.system.domains)
        numbers = [self.add_variable(domain) for domain in system.domains.values()]
        shifted = {
            tuple([(first + variable, factor) for variable, factor in form]): allowed
            for form, allowed in system.constraints.items()
        }
        self.system = LinearSystem(self.system.domains, self.system.constraints | shifted)
        return draw.bind(self.store, assemble_values(shape, (), numbers))

    def compute_mass(self, path: Path) -> Mass:
        return sum_reciprocals(path.system, path.domain_sizes, self.counter).scale(path.probability)

    def iterate_outcomes(self, path: Path) -> Iterator[tuple[Value, Mass]]:
        """Each outcome of the path with its mass. A `LinearValue` has one for each of its values."""
        if type(path.outcome) is not LinearValue:
            yield path.outcome, self.compute_mass(path)
            return
        self.system = path.system
        variable = path.outcome.get_variable()
        variable = self.define_variable(path.outcome) if variable is None else variable
        marginal = self.counter.compute_marginal(self.system, variable)
        for low, high, _ in marginal.iterate_pieces():
            self.counter.budget.charge(high - low + 1)
            for value in range(low, high + 1):
                if p := marginal(value) * path.probability:
                    yield value, Mass(p, p)
