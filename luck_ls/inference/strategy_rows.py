"""The solvers of one strategy's row in a comparison."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from heapq import nlargest
from math import inf
from random import Random
from statistics import fmean
from sys import float_info
from typing import NamedTuple

from gmpy2 import mpfr, mpq

from luck_ls.backtracking.builtin import Local, Restart, is_builtin_strategy
from luck_ls.backtracking.distances import BatchEstimate, compute_distances, estimate_distances
from luck_ls.backtracking.estimation import BATCH_COUNT, RhoEstimator
from luck_ls.backtracking.exact_solver import BACKTRACK_TARGETS, StrategySolution, StrategySolver
from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.backtracking.limits import MAX_RUN_STEPS, ChainLimitError, ChainLimits
from luck_ls.backtracking.simulation import StepLimitError, simulate_run
from luck_ls.backtracking.simulator import StrategySimulator
from luck_ls.backtracking.strategy import Strategy
from luck_ls.backtracking.traps import TrappedRunError
from luck_ls.graph.shared_graph import Graph
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.graph_solver import iterate_graph_results
from luck_ls.inference.graph_strategies import compute_graph_metrics
from luck_ls.inference.instrumented_runs import InstrumentedRuns
from luck_ls.inference.reductions import GraphUse
from luck_ls.inference.requests import SolverOptions
from luck_ls.inference.results import ResultNote
from luck_ls.inference.scheduler import (
    INCOMPLETE,
    FunctionSolver,
    Question,
    SamplingSolver,
    Solver,
    Uncertainty,
)
from luck_ls.inference.strategy_results import (
    Cost,
    ProbabilityShift,
    StrategyRow,
    TrapReport,
    make_trap_report,
)
from luck_ls.inference.tree_solver import create_tree_root
from luck_ls.runtime.limits import TooDeep
from luck_ls.util.deadline import Deadline
from luck_ls.util.tasks import Task

_MIN_RUNS = 30
_MIN_RUNS_FOR_DISTANCES = 300
_MAX_RUNS_FOR_TRAP = 1_000
_MAX_SHIFTS = 5


class CostModel(NamedTuple):
    distance: str
    """A field of `Distances`."""
    step_cost: float

    def add_cost(self, row: StrategyRow) -> StrategyRow:
        distance = getattr(row, self.distance)
        if distance is None or row.steps is None:
            return row
        return replace(row, cost=self.compute_cost(distance, row.steps))

    def compute_cost(self, distance: float, steps: mpq | float) -> Cost:
        return _narrow_to_float(distance + mpfr(self.step_cost) * steps)

    def compute_cost_interval(
        self, distance: BatchEstimate, batch_steps: Sequence[float]
    ) -> tuple[Cost, Cost]:
        # In units of `scale`, so that a large `step_cost` cannot overflow the variance.
        scale = max(self.step_cost, 1.0)
        scaled = BatchEstimate([each / scale for each in distance.batch_values], distance.max_bias / scale)
        low, high = scaled.add_batch_values(self.step_cost / scale * steps for steps in batch_steps).interval
        return _narrow_to_float(mpfr(scale) * low), _narrow_to_float(mpfr(scale) * high)


def _narrow_to_float(number: mpfr) -> Cost:
    """A finite `number` past the range of a float stays an `mpfr`, so that costs remain comparable."""
    return number if float_info.max < number < inf else float(number)


class SharedTree:
    """The expanded choice tree of a comparison. The owner must call `close`."""

    def __init__(self, query: CompiledQuery, limits: ChainLimits, deadline: Deadline) -> None:
        self.query = query
        self.deadline = deadline
        self.solver: StrategySolver | None = None
        self.obstacle = "the choice tree was not expanded in the time available"
        """Why there is no `solver`, as a clause."""
        self._max_nodes = limits.max_tree_nodes
        self._task = Task(self._expand)

    def wait_for_solver(self) -> StrategySolver | None:
        """Continues the expansion in the time slices of the calling task."""
        while not self._task.is_finished:
            self.deadline.check()
            self._task.advance(inf)
        return self.solver

    def close(self) -> None:
        self._task.cancel()

    def check_size(self, graph: Graph) -> None:
        """Abandon the expansion if `graph` has more successful traces than the tree may have nodes."""
        if self._task.is_finished or not graph.finite:
            return
        grammar = graph.get_grammar(Restart.name, self.deadline)
        if grammar and grammar.has_more_derivations(self._max_nodes):
            self._task.cancel()
            self.obstacle = f"the choice tree has more than {self._max_nodes:,} nodes"

    def _expand(self) -> None:
        try:
            root = create_tree_root(self.query, self.deadline)
            self.solver = StrategySolver(FiniteTree(root, self.deadline, self._max_nodes))
        except ChainLimitError as error:
            self.obstacle = str(error)


class _GraphRowSolver(FunctionSolver[StrategyRow]):
    @property
    def is_conclusive(self) -> bool:
        return False


class RowQuestion(Question[StrategyRow]):
    def __init__(
        self, tree: SharedTree, strategy: Strategy, model: CostModel, options: SolverOptions, max_states: int
    ) -> None:
        """`max_states` limits the merged chain of `hopeless:B`."""
        self._tree = tree
        self._strategy = strategy
        self._model = model
        self._max_states = max_states
        self._method = options.method
        self._chain_obstacle = "the chain could not be solved in time"
        self._partial_row = StrategyRow(
            strategy.name, "unknown", activated_only_upon_backtracking=is_builtin_strategy(strategy) or None
        )
        """What the graph has given so far."""
        self._tree_solver = FunctionSolver(self._iterate_tree_rows, rank=1)
        exact_solvers: list[Solver[StrategyRow]] = [self._tree_solver]
        if is_builtin_strategy(strategy) and tree.solver is None:
            # A reduced graph gives no distances, which only `restart` does not need.
            use = GraphUse(strategy, needs_values=False) if type(strategy) is Restart else None
            iterate = partial(
                iterate_graph_results, tree.query, self._iterate_graph_rows, tree.deadline, use=use
            )
            exact_solvers.append(_GraphRowSolver(iterate, lambda _: INCOMPLETE))
        self._estimator = _RowEstimator(tree, strategy, model, options.samples)
        super().__init__(
            [] if options.method == "estimate" else exact_solvers,
            None if options.method == "exact" else self._estimator,
        )

    def get_result(self) -> StrategyRow:
        if self._tree_solver.uncertainty == 0:
            return self._model.add_cost(self._tree_solver.get_result())
        row, solver = self._partial_row, self._tree.solver
        obstacle = self._chain_obstacle if solver else self._tree.obstacle
        if self._method == "estimate":
            obstacle = "the method is `estimate`"
        if solver and type(self._strategy) in BACKTRACK_TARGETS:
            row = replace(row, absorbing=solver.is_absorbing_under_restart)
        if row.absorbing is False:
            trap = self._estimator.trap
            return replace(row, method="exact", trap=trap, note="Some runs never reach a value.")
        if row.steps is None:
            row = self._estimator.complete_row(row, obstacle)
        elif row.kl is None:
            row = replace(row, note=f"The distances are unknown: {obstacle}.")
        return self._model.add_cost(row)

    def _iterate_graph_rows(self, graph: Graph) -> Iterator[StrategyRow]:
        self._tree.check_size(graph)
        if metrics := compute_graph_metrics(graph, self._strategy, self._tree.deadline):
            self._partial_row = replace(self._partial_row, method="exact", **metrics._asdict())
            if metrics.absorbing is False:
                # A simulated run can locate the trap.
                self._estimator.max_samples = min(self._estimator.max_samples, _MAX_RUNS_FOR_TRAP)
            if metrics.steps is not None:
                yield self._partial_row

    def _iterate_tree_rows(self, row_solver: Solver[StrategyRow]) -> Iterator[StrategyRow]:
        if solver := self._tree.wait_for_solver():
            try:
                yield self._convert_solution(
                    solver.solve(self._strategy, self._tree.deadline, self._max_states)
                )
            except ChainLimitError as error:
                self._chain_obstacle = str(error)
        obstacle = self._chain_obstacle if solver else self._tree.obstacle
        row_solver.obstacle = ResultNote(f"Under {self._strategy.name}, {obstacle}.")

    def _convert_solution(self, solution: StrategySolution) -> StrategyRow:
        row = StrategyRow(
            self._strategy.name,
            "exact",
            solution.absorbing,
            solution.steps,
            activated_only_upon_backtracking=solution.activated_only_upon_backtracking,
            at_least_pi=solution.at_least_pi,
        )
        if solution.trap is not None:
            return replace(row, trap=make_trap_report(solution.trap, self._tree.query.program.spans))
        pi, rho = solution.tree.conditioned_pi, solution.rho
        shifts = (ProbabilityShift(text, p, rho.get(text, mpq(0))) for text, p in pi.items())
        largest = nlargest(_MAX_SHIFTS, shifts, key=lambda shift: abs(shift.rho - shift.p))
        bhattacharyya, kl = compute_distances(pi, rho)
        return replace(
            row, bhattacharyya=bhattacharyya, kl=kl, moved=[each for each in largest if each.p != each.rho]
        )


class _RowEstimator(SamplingSolver[StrategyRow]):
    """Estimates the steps from simulated runs, and the distances too if the whole tree is expanded."""

    def __init__(self, tree: SharedTree, strategy: Strategy, model: CostModel, max_samples: int) -> None:
        self.trap: TrapReport | None = None
        self._tree = tree
        self._strategy = strategy
        self._model = model
        self._steps: list[int] = []
        self._is_cut_off = False
        self._distance_row: StrategyRow | None = None
        """The latest row with distances. It is recomputed whenever the sample count has doubled."""
        self._distance_note = "Too few runs ended in time to estimate the distances."
        super().__init__(max_samples)

    @property
    def sample_count(self) -> int:
        return len(self._steps)

    @property
    def uncertainty(self) -> Uncertainty:
        return super().uncertainty if len(self._steps) >= _MIN_RUNS and not self._is_cut_off else inf

    def get_result(self) -> StrategyRow:
        return self._distance_row or self._estimate_steps()

    def complete_row(self, row: StrategyRow, obstacle: str) -> StrategyRow:
        """Add the estimates that `row` lacks. `obstacle` says why they are not exact."""
        if self.trap:
            return replace(row, method="exact", absorbing=False, trap=self.trap)
        if self.uncertainty == inf:
            cause = (
                "a simulated run passed the limit on steps or depth"
                if self._is_cut_off
                else "too few simulated runs ended in time"
            )
            return replace(row, note=f"The steps are unknown: {obstacle}, and {cause}.")
        estimate = replace(
            self.get_result(),
            absorbing=row.absorbing,
            activated_only_upon_backtracking=row.activated_only_upon_backtracking,
            note=f"Estimated, because {obstacle}.",
        )
        if type(self._strategy) is Restart:
            row = replace(row, bhattacharyya=0.0, kl=0.0)
        if (distance := getattr(row, self._model.distance)) is not None and estimate.steps_interval:
            low, high = (self._model.compute_cost(distance, end) for end in estimate.steps_interval)
            return replace(estimate, bhattacharyya=row.bhattacharyya, kl=row.kl, cost_interval=(low, high))
        if self._distance_row:
            return estimate
        if self._tree.solver:
            return replace(estimate, note=f"{estimate.note} {self._distance_note}")
        return replace(
            estimate, note=f"The steps are estimated and the distances unknown, because {obstacle}."
        )

    def _run(self) -> None:
        try:
            self._simulate_without_tree()
            if self._tree.solver:
                self._simulate_on_tree(self._tree.solver.tree)
        except StepLimitError, TooDeep:
            self._is_cut_off = True
        except TrappedRunError as error:
            self.trap = make_trap_report(error.trap, self._tree.query.program.spans)

    def _simulate_without_tree(self) -> None:
        count_steps = _create_step_counter(self._tree.query, self._strategy, self._tree.deadline)
        while len(self._steps) < self.max_samples and not self._tree.solver:
            self._tree.deadline.check("{:,} runs simulated", len(self._steps))
            self._steps.append(count_steps())

    def _simulate_on_tree(self, tree: FiniteTree) -> None:
        deadline, rng, estimator = self._tree.deadline, Random(0), RhoEstimator(tree)
        steps = self._steps = []
        next_update = _MIN_RUNS_FOR_DISTANCES
        while len(steps) < self.max_samples:
            deadline.check("{:,} runs simulated", len(steps))
            run = simulate_run(
                tree.nodes[0],
                self._strategy,
                rng,
                deadline,
                max_steps=MAX_RUN_STEPS,
                observer=estimator.record_step,
            )
            estimator.finish_run()
            steps.append(run.steps)
            is_due = len(steps) in (next_update, self.max_samples) and len(steps) >= _MIN_RUNS_FOR_DISTANCES
            if is_due and type(self._strategy) is not Restart:
                next_update *= 2
                self._distance_row = self._estimate_distances(tree, estimator)

    def _estimate_steps(self) -> StrategyRow:
        steps = self._steps
        return StrategyRow(
            self._strategy.name,
            "estimate",
            steps=mpq(sum(steps), len(steps)),
            samples=len(steps),
            steps_interval=BatchEstimate(steps).interval,
        )

    def _estimate_distances(self, tree: FiniteTree, estimator: RhoEstimator) -> StrategyRow | None:
        valuations = list(tree.conditioned_pi.items())
        pi = [float(p) for _, p in valuations]
        batches = estimator.compute_batch_estimates(self._tree.deadline)
        distances = estimate_distances(pi, batches, self._tree.deadline)
        if distances is None:
            self._distance_note = "Some values are too rare under it to estimate the distances."
            return None
        batch_steps = [fmean(self._steps[batch::BATCH_COUNT]) for batch in range(BATCH_COUNT)]
        rho_batches = list(zip(*batches, strict=True))
        shifts = []
        for index in nlargest(
            _MAX_SHIFTS, range(len(pi)), key=lambda index: abs(fmean(rho_batches[index]) - pi[index])
        ):
            rho = BatchEstimate(rho_batches[index])
            shifts.append(
                ProbabilityShift(*valuations[index], mpq(Fraction(f"{rho.value:.6g}")), rho.interval)
            )
        return replace(
            self._estimate_steps(),
            bhattacharyya=distances.bhattacharyya.value,
            kl=distances.kl.value,
            bhattacharyya_interval=distances.bhattacharyya.interval,
            kl_interval=distances.kl.interval,
            cost_interval=self._model.compute_cost_interval(
                getattr(distances, self._model.distance), batch_steps
            ),
            moved=shifts,
        )


def _create_step_counter(query: CompiledQuery, strategy: Strategy, deadline: Deadline) -> Callable[[], int]:
    """Returns a function that does one random run of `strategy`, and returns its number of steps."""
    simulator, rng = StrategySimulator(query.program, query.settings), Random(0)

    def simulate_chain() -> int:
        return simulator(strategy, rng, deadline, max_steps=MAX_RUN_STEPS).steps

    if type(strategy) not in (Local, Restart):
        return simulate_chain
    runs = InstrumentedRuns(query, deadline, retrying=type(strategy) is Local)

    def run_directly() -> int:
        step_count = 0
        try:
            while runs.generate() is None:
                deadline.check()
                step_count += runs.step_count
                if step_count > MAX_RUN_STEPS:
                    raise StepLimitError
        except TooDeep, StepLimitError:
            # The simulation is much slower, but it can prove and locate a trap.
            for _ in range(_MIN_RUNS):
                simulate_chain()
            raise
        return step_count + runs.step_count

    return run_directly
