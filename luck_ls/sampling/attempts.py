"""Attempts of `local` or `restart`, by the fastest method so far: general, specialised or traced runs."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from random import Random

from luck_ls.ir.values import Value
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.limits import StreamLimits
lazy from luck_ls.sampling.specialised import SpecialisationTooLarge, SpecialisedRuns
lazy from luck_ls.sampling.tracing.traced_runs import TracedRuns, is_traceable

type Runs = RandomRuns | SpecialisedRuns | TracedRuns

COMPILED_WORK_COST = 1 / 8
"""The time of a unit of specialised or traced work, relative to one of general runs or of the graph."""
_COMPILATION_STEP_INCREMENT = 6_000
"""Bounds one pause for specialisation, to about 0.07 s."""


class Attempts:
    """Every method gives the same distribution. A change of method depends only on earlier attempts."""

    def __init__(
        self,
        general: RandomRuns,
        rng: Random,
        limits: StreamLimits,
        *,
        direct: bool,
        on_trace_miss: Callable[[int], None],
    ) -> None:
        """With `direct`, the method never changes after the first attempt."""
        self.general = general
        self.last_runs: Runs = general
        self._rng = rng
        self._limits = limits
        self._on_trace_miss = on_trace_miss
        self._specialised: SpecialisedRuns | None = None
        self._uncompiled: SpecialisedRuns | None = None
        self._is_direct = direct
        self._traced: TracedRuns | None = None
        is_compilable = not general.edge_probability
        self._remaining_general_work = inf if not is_compilable else 0 if direct else limits.general_work
        self._may_trace = is_compilable and not direct
        self._untraced_work = self._untraced_run_count = 0
        self._has_specialised_store_use = False

    @property
    def fastest_runs(self) -> Runs:
        return self._traced or self._specialised or self.general

    @property
    def is_settled(self) -> bool:
        """Whether no faster method is still to be tried."""
        return not self._may_trace and (self._traced is not None or self._remaining_general_work == inf)

    @property
    def last_cost(self) -> float:
        """The work of the last attempt, in the units of general runs."""
        return self.last_runs.work * (1 if self.last_runs is self.general else COMPILED_WORK_COST)

    def run_attempt(self, *, is_general: bool = False) -> Value:
        """A valuation, or None for ∅. Only a general run records where it failed."""
        if self._remaining_general_work <= 0 and not self._traced:
            self._specialise()
        runs = self.last_runs = self.general if is_general else self.fastest_runs
        value = runs.generate()
        self._remaining_general_work -= runs.work
        if self._may_trace and not self._uncompiled:
            self._record_untraced_run(runs)
        return value

    def freeze_trace(self) -> None:
        """For `direct`: use traced runs if the last general run was long, and a few recordings cover most."""
        if self.general.work >= self._limits.min_direct_tracing_work:
            traced = self._create_traced_runs(self.general.work)
            self._traced = traced if traced and traced.record_and_freeze() else None

    def _specialise(self) -> None:
        """Run one increment of the compilation. The next attempt runs another, until it ends."""
        evaluator = self.general.evaluator
        runs, self._uncompiled = self._uncompiled, None
        with suppress(SpecialisationTooLarge):
            runs = runs or SpecialisedRuns(
                evaluator.program,
                evaluator.settings,
                evaluator.monitor.deadline,
                self._rng,
                retrying=self.general.retrying,
                labels=evaluator.compiler.instrumentation.labels,
                step_increment=inf if self._is_direct else _COMPILATION_STEP_INCREMENT,
                # A direct stream serves a test's few hundred values, which would not repay the compilation.
                unrolls_sizes=not self._is_direct,
            )
            if not runs.is_compiled:
                runs.advance_compilation()
            if not runs.is_compiled:
                self._uncompiled = runs
                return
            self._specialised = runs
        self._remaining_general_work = inf

    def _record_untraced_run(self, runs: Runs) -> None:
        self._untraced_work += runs.work
        self._untraced_run_count += 1
        if runs is self._specialised and runs.evaluator.store.trail:
            self._has_specialised_store_use = True
        if self._untraced_work >= self._limits.untraced_work:
            self._may_trace = False
            # Specialised code that needs no store is about as fast as a recording.
            if self._has_specialised_store_use or not self._specialised:
                self._traced = self._create_traced_runs(self._untraced_work / self._untraced_run_count)

    def _create_traced_runs(self, untraced_work: float) -> TracedRuns | None:
        evaluator = self.general.evaluator
        if not is_traceable(evaluator.program):
            return None
        return TracedRuns(
            evaluator.program,
            evaluator.settings,
            evaluator.monitor.deadline,
            self._rng,
            retrying=self.general.retrying,
            untraced_work=untraced_work,
            on_miss=self._record_trace_miss,
        )

    def _record_trace_miss(self, work: int) -> None:
        if self._traced and not self._traced.is_profitable:
            self._traced = None
        self._on_trace_miss(work)
