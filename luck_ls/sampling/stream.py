"""Values that follow a strategy's ρ, from attempts until the shared graph or conditional draws are faster.

A switch happens between values, or between the attempts of a strategy whose restart clears its memory.
The next value is independent of the history at both points, so each value follows ρ exactly.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf
from random import Random
from typing import NamedTuple

from luck_ls.backtracking.builtin import Hopeless, Local, Restart, is_builtin_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.backtracking.traps import TrappedRunError
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit, reduce_gc_frequency
from luck_ls.runtime.outcomes import Failure, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.tree_nodes import Node
from luck_ls.sampling.attempts import COMPILED_WORK_COST, Attempts, Runs
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.graph_schedule import GraphSchedule
from luck_ls.sampling.limits import DEFAULT_LIMITS, StreamLimits
from luck_ls.util.deadline import Deadline
lazy from luck_ls.backtracking.simulator import StrategySimulator

_GRAPH_SHARE = 1 / 8
"""The share of the work that the graph would save which goes to its budget."""
_MAX_ROUTINE_FAILURES = 8
"""All the work of further consecutive failures goes to the graph's budget."""
_MAX_GRAPH_LINKS = 8
"""If an integer has more pending constraints, the graph is too large and its work is underestimated."""
_WORK_PER_STEP = 4
_MIN_WASTE_RATIO = 10
"""Draws are conditioned only if failed runs take this many times the work of successful ones."""
_GENERAL_RUN_INTERVAL = 64
"""Among consecutive failed attempts, one in this many is a general run, which records its failure."""
_MAX_UNMETERED_VALUES = 1_000


class Conditioning(NamedTuple):
    """The result of `counting.conditional_sampling.condition_draws`."""

    generate: Callable[[], Value] | None
    is_final: bool
    """False if more work could give a sampler."""


class NoSuccess(Exception):
    """It is proved that every run ends in ∅, or not at all."""


class _ValueDeadline(Deadline):
    """Restarts at its first use for each value of a batch. Reading the clock for each one would be slower."""

    def __init__(self) -> None:
        super().__init__()
        self.start_batch([], inf)

    def start_batch(self, batch: list[Value], timeout: float) -> None:
        self._batch, self._timeout, self._value_count = batch, timeout, len(batch)
        self.renew(timeout)

    @property
    def remaining(self) -> float:
        self._follow_batch()
        return super().remaining

    def check(self, activity: str = "", count: int = 0) -> None:
        self._follow_batch()
        super().check(activity, count)

    def _follow_batch(self) -> None:
        if len(self._batch) != self._value_count:
            self.start_batch(self._batch, self._timeout)


class SampleStream:
    """Call `generate` under `override_limits()`.

    It raises `NoSuccess`, `TrappedRunError`, `OutOfTime` and `RunError`.
    """

    def __init__(
        self,
        program: Program,
        settings: Settings,
        strategy: Strategy,
        rng: Random,
        *,
        labels: bool,
        direct: bool,
        edge_probability: float = 0.0,
        limits: StreamLimits = DEFAULT_LIMITS,
        condition_draws: Callable[..., Conditioning] | None = None,
    ) -> None:
        """With `direct`, each value of `local` or `restart` depends only on the state of `rng`."""
        self.deadline = _ValueDeadline()
        self.failures: Counter[Failure] = Counter()
        """The failures since the last value."""
        self.generate: Callable[[], Value] = self._run_metered
        # A runaway recursion in a user's strategy must hit Python's default limit.
        self.override_limits = raise_recursion_limit if is_builtin_strategy(strategy) else reduce_gc_frequency
        self._strategy = strategy
        self._rng = rng
        self._limits = limits
        self._general = RandomRuns(
            program,
            settings,
            self.deadline,
            rng,
            retrying=type(strategy) is Local,
            labels=labels,
            edge_probability=edge_probability,
            uses_cliques=True,
        )
        self.attempts = Attempts(
            self._general, rng, limits, direct=direct, on_trace_miss=self._record_trace_miss
        )
        self._observed: tuple[tuple[Site, Value], ...] | None = None
        # The graph has no labels, and a seed must give the same values whether or not they are requested.
        needs_runs = edge_probability or self._general.evaluator.compiler.calls.has_labels
        may_use_graph = is_builtin_strategy(strategy) and not (direct or needs_runs)
        self._graph = GraphSchedule(
            program, settings, self.deadline, rng, limits, strategy.name if may_use_graph else None
        )
        self._conditional_sampler: Callable[[], Value] | None = None
        self._condition_draws = None if needs_runs else condition_draws
        self._next_conditioning_work = limits.initial_conditioning_work if self._condition_draws else inf
        self._wasted_work = 0
        """The work of all failed runs, less `_MIN_WASTE_RATIO` times that of the successful ones."""
        self._has_succeeded = False
        self._failed_work = 0.0
        """The work of the failures since the last value."""
        self._trial = _Trial(self._general, 0 if direct else limits.trial_count)
        self._unmetered_count = 0
        self._run_fastest = self._general.generate
        if direct and self._condition_draws:
            self.generate = self._calibrate
        if type(strategy) not in (Local, Restart):
            self._simulator = StrategySimulator(program, settings, labels=labels)
            self.generate = self._simulate
            if may_use_graph and type(strategy) is Hopeless and strategy.bound is None:
                # One `hopeless` run can take longer than building the graph, and cannot be abandoned.
                self._graph.budget = limits.initial_graph_budget

    @property
    def on_graph(self) -> bool:
        return self.generate is self._graph.sampler

    def labels(self) -> tuple[tuple[Site, Value], ...]:
        """The labels of the last value's run."""
        return self.attempts.last_runs.evaluator.get_labels() if self._observed is None else self._observed

    def fill_batch(self, batch: list[Value], size: int, timeout: float) -> None:
        """Append `size` values. `timeout` is for each one."""
        self.deadline.start_batch(batch, timeout)
        for _ in range(size):
            batch.append(self.generate())

    def _run_unmetered(self) -> Value:
        """The trial has measured the mean work of a value, so only a sequence of failures needs metering."""
        self._unmetered_count -= 1
        if self._unmetered_count >= 0:
            if (value := self._run_fastest()) is not None:
                return value
            for _ in range(_MAX_ROUTINE_FAILURES):
                self.deadline.check()
                if (value := self._run_fastest()) is not None:
                    return value
        return self._run_metered()

    def _run_metered(self) -> Value:
        attempts, trial = self.attempts, self._trial
        self._graph.budget += trial.take_credit(self._unmetered_count)
        self._unmetered_count = failure_count = 0
        while not (exact_sampler := self._get_exact_sampler()):
            value = attempts.run_attempt(is_general=(failure_count + 1) % _GENERAL_RUN_INTERVAL == 0)
            runs, cost = attempts.last_runs, attempts.last_cost
            if attempts.is_settled and trial.runs is not attempts.fastest_runs:
                trial = self._trial = _Trial(attempts.fastest_runs, trial.size)
            routine_credit = 0 if trial.is_finished else _GRAPH_SHARE * cost
            if attempts.is_settled:
                trial.record_attempt(cost, value)
            if value is not None:
                if not trial.is_finished and self._has_dense_constraints():
                    self._graph.strategy = None
                self._wasted_work -= _MIN_WASTE_RATIO * runs.work
                self._record_success(routine_credit)
                if trial.is_finished and runs is trial.runs:
                    self._stop_metering()
                return value
            failure_count += 1
            is_routine = self._has_succeeded and failure_count <= _MAX_ROUTINE_FAILURES
            failure = Failure(*self._general.store.failure) if runs is self._general else None
            self._record_failure(failure, routine_credit if is_routine else cost)
            self._wasted_work += runs.work
            if self._wasted_work >= self._next_conditioning_work:
                self._try_conditioning()
        return exact_sampler()

    def _stop_metering(self) -> None:
        if self._wasted_work < 0:
            self._next_conditioning_work = inf
        self._unmetered_count = self._trial.grant_values(self._graph.missing_budget)
        self._run_fastest, self.generate = self._trial.runs.generate, self._run_unmetered

    def _record_trace_miss(self, work: int) -> None:
        self._graph.budget += _GRAPH_SHARE * COMPILED_WORK_COST * work
        self.generate = self._run_metered

    def _has_dense_constraints(self) -> bool:
        linked = self.attempts.last_runs.evaluator.store.integers.linked
        return any(len(unknown.state[3]) > _MAX_GRAPH_LINKS for unknown in linked)

    def _calibrate(self) -> Value:
        """The first value of a `direct` stream. Trial runs with a fixed seed select the sampling method."""
        state, self.generate = self._rng.getstate(), self._run_metered
        self._rng.seed(0)
        try:
            with suppress(RunError):
                if self._are_runs_wasteful():
                    self._try_conditioning()
                if not self._conditional_sampler:
                    self.attempts.freeze_trace()
        finally:
            self._rng.setstate(state)
            self._next_conditioning_work = inf
        return self._run_metered()

    def _are_runs_wasteful(self) -> bool:
        runs, wasted_work = self._general, 0
        while abs(wasted_work) < self._limits.initial_conditioning_work:
            wasted_work += (1 if runs.generate() is None else -_MIN_WASTE_RATIO) * runs.work
        return wasted_work > 0

    def _try_conditioning(self) -> None:
        assert self._condition_draws
        evaluator, limits = self._general.evaluator, self._limits
        work = max(limits.min_conditioning_budget, self._failed_work)
        self._conditional_sampler, is_final = self._condition_draws(
            evaluator.program,
            evaluator.settings,
            self.deadline,
            self._rng,
            work,
            retrying=self._general.retrying,
        )
        # A retry has more work only if the current value takes longer.
        can_retry = not is_final and not self._has_succeeded and work < limits.max_conditioning_budget
        self._next_conditioning_work = self._wasted_work + work / COMPILED_WORK_COST if can_retry else inf

    def _simulate(self) -> Value:
        if exact_sampler := self._get_exact_sampler():
            return exact_sampler()
        try:
            success, steps = self._simulator(
                self._strategy, self._rng, self.deadline, observer=self._observe_node
            )
        except TrappedRunError:
            # Report a trap only after checking whether the query is satisfiable at all.
            if self.failures and not self._has_succeeded:
                self._record_failure(None, self._limits.initial_graph_budget)
            raise
        self._record_success(steps * _WORK_PER_STEP)
        self._observed = success.observed
        return success.value

    def _observe_node(self, node: Node, _: object) -> None:
        if type(node.content) is Failure:
            self._record_failure(node.content, 2 * _WORK_PER_STEP)

    def _record_success(self, credit: float) -> None:
        self._has_succeeded = True
        self._graph.budget += credit
        self.failures.clear()
        self._failed_work = 0
        if self._graph.strategy is None:
            self._graph.stop()

    def _record_failure(self, failure: Failure | None, credit: float) -> None:
        if failure:
            self.failures[failure] += 1
        self.deadline.check()
        self._graph.budget += credit
        self._failed_work += credit
        self._graph.advance(has_succeeded=self._has_succeeded, failed_work=self._failed_work)
        if self._graph.no_success:
            raise NoSuccess

    def _get_exact_sampler(self) -> Callable[[], Value] | None:
        """A sampler in which no run fails."""
        self._graph.advance(has_succeeded=self._has_succeeded, failed_work=self._failed_work)
        if sampler := self._conditional_sampler or self._graph.sampler:
            self.generate = sampler
        return sampler


class _Trial:
    """Measures the work for each value that a walk of the graph would save, compared with `runs`."""

    def __init__(self, runs: Runs, size: int) -> None:
        self.runs = runs
        self.size = size
        self.is_finished = False
        self._value_count = self._granted_count = 0
        self._saved_work = 0.0

    @property
    def _credit_per_value(self) -> float:
        return _GRAPH_SHARE * max(0, self._saved_work) / self.size

    def record_attempt(self, cost: float, value: Value) -> None:
        if self._value_count < self.size:
            self._saved_work += cost
            if value is not None:
                # The limit bounds the traversal of a value with shared parts.
                constructor_count = _count_constructors(value, 2 * cost / COMPILED_WORK_COST)
                self._saved_work -= COMPILED_WORK_COST * constructor_count
                self._value_count += 1
                self.is_finished = self._value_count == self.size

    def grant_values(self, missing_budget: float) -> int:
        """The number of values to generate without metering, so that they earn at most `missing_budget`."""
        credit = self._credit_per_value
        self._granted_count = int(min(missing_budget / credit if credit else inf, _MAX_UNMETERED_VALUES))
        return self._granted_count

    def take_credit(self, unused_count: int) -> float:
        """The graph's budget from the granted values that were used, and from the next value."""
        used_count, self._granted_count = self._granted_count - max(0, unused_count), 0
        return self._credit_per_value * (used_count + 1) if self.is_finished else 0


def _count_constructors(value: Value, limit: float) -> int:
    """The count stops at about `limit`."""
    subterms = [value] if type(value) is tuple else []
    for subterm in subterms:
        if len(subterms) >= limit:
            break
        subterms += [field for field in subterm if type(field) is tuple]
    return len(subterms)
