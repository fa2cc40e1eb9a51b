"""Interleaves the solvers of one or more questions, with doubling budgets.

In each round the primary solver, which is the exact solver of lowest rank, gets the round's budget. Samplers
and the other exact solvers get small fractions of it, so an exact answer is delayed by little. Samplers get
the end of the time limit if they need it to reach their sample count.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, suppress
from math import inf, sqrt, ulp
from typing import Any

from gmpy2 import mpq

from luck_ls.inference.results import ResultNote
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.tasks import Task

type Uncertainty = mpq | float
"""The width of a result's bounds or intervals: 0 if it is exact, and `inf` if there is no result."""

INCOMPLETE = ulp(0.0)
"""The uncertainty of a result whose figures are exact, if another solver may give more of them."""

WORK_UNITS_PER_SECOND = 1_000
"""A work unit is one millisecond in which a solver runs."""

_INITIAL_BUDGET = 128
_MAX_BUDGET = 512
_SAMPLING_FRACTION = 0.15
_FALLBACK_FRACTION = 0.05
_RESERVED_FRACTION = 0.45
"""Of the time limit: the total that samplers get if they cannot reach their sample count sooner."""
_LAST_RESORT_FRACTION = 0.15
"""The end of the time limit goes to the fallback solvers of any question that still has no useful result."""
_MAX_USEFUL_UNCERTAINTY = 0.5
_FIRST_ESTIMATE_STEP = 25
_MAX_FIRST_SAMPLE_WORK = 500
"""For a caller that shows each round: the work that a sampler may use at once to get its first sample."""
_MAX_WORK_BEFORE_SAMPLING = 1_000
"""For a caller that shows only the final result, which is often exact by then."""
_MAX_WORK_WITHOUT_SAMPLE = 1_000
"""After this, no time is reserved for a sampler that has no sample."""


class Solver[R](ABC):
    """A resumable computation of one result, which `_run` improves in place."""

    rank = 0
    """Exact solvers of rank 0 use the shared graph, and never run in the background."""
    obstacle: ResultNote | None = None
    """Why it has no exact result."""
    building_work: float | None = None
    """Its `work_units` when it had built the shared graph."""

    def __init__(self) -> None:
        self._task = Task(self._run)

    @property
    def is_finished(self) -> bool:
        return self._task.is_finished

    @property
    def is_conclusive(self) -> bool:
        """Whether its result makes the solvers of higher rank unnecessary."""
        return self.is_finished and self.uncertainty < inf

    @property
    def is_folding(self) -> bool:
        """Whether it is probably about to finish: folds seldom take longer than building the graph."""
        if self.building_work is None or self.is_finished:
            return False
        return self.work_units < 2 * (self.building_work + _INITIAL_BUDGET)

    @property
    def work_units(self) -> float:
        return self._task.elapsed_seconds * WORK_UNITS_PER_SECOND

    @property
    @abstractmethod
    def uncertainty(self) -> Uncertainty: ...

    def advance(self, work_units: float) -> None:
        self._task.advance(work_units / WORK_UNITS_PER_SECOND)

    @abstractmethod
    def get_result(self) -> R:
        """Requires a finite `uncertainty`."""

    def stop(self) -> None:
        self._task.cancel()

    @abstractmethod
    def _run(self) -> None:
        """Runs as a `Task`: each deadline check may suspend it, or raise `OutOfTime` after `stop`."""


class FunctionSolver[R](Solver[R]):
    """Its result is the last one that `iterate_results` has yielded."""

    def __init__(
        self,
        iterate_results: Callable[[Solver[R]], Iterable[R]],
        get_uncertainty: Callable[[R], Uncertainty] = lambda _: 0,
        rank: int = 0,
    ) -> None:
        """`iterate_results` receives this solver, and may set its `obstacle` and `rank`."""
        super().__init__()
        self.rank = rank
        self._iterate_results = iterate_results
        self._get_uncertainty = get_uncertainty
        self._result: R | None = None

    @property
    def uncertainty(self) -> Uncertainty:
        return inf if self._result is None else self._get_uncertainty(self._result)

    def get_result(self) -> R:
        assert self._result is not None
        return self._result

    def _run(self) -> None:
        for result in self._iterate_results(self):
            self._result = result


class SamplingSolver[R](Solver[R]):
    """Finishes when `sample_count` reaches `max_samples`."""

    weight = 1.0
    """Its part of the sampling work, relative to the other samplers."""

    def __init__(self, max_samples: int) -> None:
        super().__init__()
        self.max_samples = max_samples
        self._initial_sample_count = self.sample_count

    @property
    @abstractmethod
    def sample_count(self) -> int: ...

    @property
    def uncertainty(self) -> Uncertainty:
        return estimate_interval_width(self.sample_count) if self.sample_count else inf

    def estimate_remaining_work(self) -> float:
        if drawn_count := self.sample_count - self._initial_sample_count:
            return (self.max_samples - self.sample_count) * self.work_units / drawn_count
        return inf if self.work_units < _MAX_WORK_WITHOUT_SAMPLE else 0


def estimate_interval_width(sample_count: int) -> float:
    """Of a 95% interval around 1/2, to first order. It is always below 1."""
    return 2 / sqrt(sample_count + 4)


class Question[R]:
    """Solvers that compute the same result."""

    def __init__(self, exact_solvers: Sequence[Solver[R]], sampler: SamplingSolver[R] | None) -> None:
        self.exact_solvers = exact_solvers
        self.sampler = sampler
        self.solvers = [*exact_solvers, *filter(None, [sampler])]

    @property
    def is_finished(self) -> bool:
        if any(solver.uncertainty == 0 for solver in self.solvers):
            return True
        for solver in sorted(self.exact_solvers, key=lambda solver: solver.rank):
            if not solver.is_finished:
                return False
            if solver.is_conclusive:
                return True
        return not self.needs_samples

    @property
    def needs_samples(self) -> bool:
        """False once the sampler has finished, or there are bounds that it cannot improve on."""
        if self.sampler is None or self.sampler.is_finished:
            return False
        final_width = estimate_interval_width(self.sampler.max_samples)
        return all(solver.uncertainty > final_width for solver in self.exact_solvers)

    @property
    def obstacles(self) -> list[ResultNote]:
        return [solver.obstacle for solver in self.solvers if solver.obstacle]

    def get_best_solver(self) -> Solver[R] | None:
        """Bounds that the sampler may still overtake are withheld, so that the method never alternates."""
        candidates = [self.sampler] if self.sampler and self.needs_samples else self.solvers
        best = min(candidates, key=lambda solver: solver.uncertainty, default=None)
        return best if best and best.uncertainty < inf else None


class Scheduler:
    def __init__(self, questions: Iterable[Question[Any]], deadline: Deadline) -> None:
        self.questions = list(questions)
        """In order of priority. More may be appended between rounds."""
        self._sampling_credit = self._fallback_credit = 0.0
        self.set_deadline(deadline)

    def set_deadline(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._total_work = self._remaining_work

    def run(self) -> None:
        for _ in self.iterate_rounds(needs_early_estimate=False):
            pass

    def iterate_rounds(self, *, needs_early_estimate: bool = True) -> Generator[None]:
        """Yields after each round. When it ends or is closed, every solver has stopped."""
        budget = min(_INITIAL_BUDGET, self._total_work / 8)
        try:
            with suppress(OutOfTime):
                while self._get_open_questions():
                    if self._run_round(budget, needs_early_estimate):
                        budget = min(2 * budget, _MAX_BUDGET)
                    yield
        finally:
            with ExitStack() as stack:
                for question in self.questions:
                    for solver in question.solvers:
                        stack.callback(solver.stop)

    @property
    def _remaining_work(self) -> float:
        return self._deadline.remaining * WORK_UNITS_PER_SECOND

    def _get_open_questions(self) -> list[Question[Any]]:
        return [question for question in self.questions if not question.is_finished]

    def _get_samplers(self) -> list[SamplingSolver[Any]]:
        """The one that is due comes first."""
        samplers = (each.sampler for each in self._get_open_questions() if each.needs_samples)
        return sorted(filter(None, samplers), key=lambda sampler: sampler.work_units / sampler.weight)

    def _get_exact_solvers(self) -> list[Solver[Any]]:
        """The one that is due comes first. Those of rank 0 run in sequence, since they share one graph."""
        solvers = (solver for each in self._get_open_questions() for solver in each.exact_solvers)
        return sorted(
            (solver for solver in solvers if not solver.is_finished),
            key=lambda solver: (solver.rank, solver.rank and solver.work_units),
        )

    def _run_round(self, budget: float, needs_early_estimate: bool) -> bool:
        """Returns whether the primary solver is unfinished."""
        primary, max_work = self._select_primary()
        used_work = self._advance(primary, min(budget, max_work))
        if primary.is_folding:
            return True
        if needs_early_estimate or primary.work_units > _MAX_WORK_BEFORE_SAMPLING:
            self._sampling_credit += _SAMPLING_FRACTION * used_work
        self._fallback_credit += _FALLBACK_FRACTION * used_work
        # Most queries are solved in one round, and then no other solver is even started.
        if primary.is_finished and used_work <= _INITIAL_BUDGET:
            return False
        if needs_early_estimate:
            self._draw_first_samples()
        samplers = [sampler for sampler in self._get_samplers() if sampler is not primary]
        self._sampling_credit = self._spend_credit(self._sampling_credit, samplers)
        if self._fallback_credit >= budget / 16:
            fallbacks = [
                each for each in self._get_fallbacks(self._get_open_questions()) if each is not primary
            ]
            self._fallback_credit = self._spend_credit(self._fallback_credit, fallbacks)
        return not primary.is_finished

    def _select_primary(self) -> tuple[Solver[Any], float]:
        """The solver, and the work after which another one becomes due."""
        max_work = inf
        if self._total_work < inf and (last_resorts := self._get_fallbacks(self._get_unanswered_questions())):
            last_resort_work = _LAST_RESORT_FRACTION * self._total_work
            max_work = self._remaining_work - last_resort_work
            if max_work < 1:
                return last_resorts[0], last_resort_work / 4
        exact_solvers, samplers = self._get_exact_solvers(), self._get_samplers()
        spare_work = self._remaining_work - self._compute_reserved_work(samplers)
        if samplers and (not exact_solvers or spare_work < 1):
            return samplers[0], max_work
        return exact_solvers[0], min(max_work, spare_work)

    def _get_unanswered_questions(self) -> list[Question[Any]]:
        return [
            question
            for question in self._get_open_questions()
            if all(solver.uncertainty > _MAX_USEFUL_UNCERTAINTY for solver in question.solvers)
        ]

    def _get_fallbacks(self, questions: Iterable[Question[Any]]) -> list[Solver[Any]]:
        """The exact solvers that may run in the background. The one that is due comes first."""
        solvers = (solver for question in questions for solver in question.exact_solvers)
        return sorted(
            (solver for solver in solvers if solver.rank > 0 and not solver.is_finished),
            key=lambda solver: solver.work_units,
        )

    def _compute_reserved_work(self, samplers: Sequence[SamplingSolver[Any]]) -> float:
        if not samplers or self._total_work == inf:
            return 0
        allowance = _RESERVED_FRACTION * self._total_work - sum(sampler.work_units for sampler in samplers)
        # The factor allows for a sampler that slows down.
        return max(0, min(allowance, 1.5 * sum(sampler.estimate_remaining_work() for sampler in samplers)))

    def _draw_first_samples(self) -> None:
        """Most of this work is the compilation of the program, so the credit is spent after it."""
        for sampler in self._get_samplers():
            while sampler.weight >= 1 and not sampler.sample_count and not sampler.is_finished:
                if sampler.work_units >= _MAX_FIRST_SAMPLE_WORK:
                    break
                self._advance(sampler, _FIRST_ESTIMATE_STEP)

    def _spend_credit(self, credit: float, solvers: Sequence[Solver[Any]]) -> float:
        """Returns the remaining credit, which is negative if the solver ran past its budget."""
        if not solvers or credit <= 0:
            return min(credit, 0)
        return credit - self._advance(solvers[0], credit)

    def _advance(self, solver: Solver[Any], work_units: float) -> float:
        self._deadline.check()
        previous_work = solver.work_units
        solver.advance(min(work_units, self._remaining_work))
        return solver.work_units - previous_work
