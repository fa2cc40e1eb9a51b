"""The scheduler's policy, on solvers that run in simulated time."""

from math import inf

import pytest

from luck_ls.inference.scheduler import Question, SamplingSolver, Scheduler, Solver
from luck_ls.util.deadline import OutOfTime


class SimulatedDeadline:
    def __init__(self, seconds):
        self.remaining = seconds

    def check(self):
        if self.remaining <= 1e-9:
            raise OutOfTime


class SimulatedWork:
    """Uses each budget in full, until `required_work` is done."""

    work_units = 0

    @property
    def is_finished(self):
        return self.work_units >= self.required_work

    def advance(self, work_units):
        used_work = min(work_units, self.required_work - self.work_units)
        self.work_units += used_work
        self.deadline.remaining -= used_work / 1_000

    def get_result(self):
        return self

    def _run(self):
        raise NotImplementedError


class ExactSolver(SimulatedWork, Solver):
    def __init__(self, deadline, required_work, rank=0, get_uncertainty=None):
        super().__init__()
        self.deadline, self.required_work, self.rank = deadline, required_work, rank
        self._get_uncertainty = get_uncertainty or (lambda solver: 0 if solver.is_finished else inf)

    @property
    def uncertainty(self):
        return self._get_uncertainty(self)


class Sampler(SimulatedWork, SamplingSolver):
    def __init__(self, deadline, work_per_sample):
        self.deadline, self._work_per_sample = deadline, work_per_sample
        self.required_work = 10_000 * work_per_sample
        super().__init__(10_000)

    @property
    def sample_count(self):
        return int(self.work_units / self._work_per_sample)


@pytest.mark.parametrize("work_per_sample", [1 / 64, 1, 50])
@pytest.mark.parametrize("required_work", [100, 200, 700, 3_000, 15_000])
def test_an_exact_result_is_delayed_by_a_quarter_at_most(required_work, work_per_sample):
    deadline = SimulatedDeadline(30)
    graph = ExactSolver(deadline, required_work)
    question = Question([graph, ExactSolver(deadline, inf, rank=1)], Sampler(deadline, work_per_sample))
    Scheduler([question], deadline).run()
    assert question.get_best_solver() is graph
    assert (30 - deadline.remaining) * 1_000 <= 1.25 * required_work


def test_a_quick_exact_result_starts_no_other_solver():
    deadline = SimulatedDeadline(30)
    fallback, sampler = ExactSolver(deadline, inf, rank=1), Sampler(deadline, 1)
    list(Scheduler([Question([ExactSolver(deadline, 100), fallback], sampler)], deadline).iterate_rounds())
    assert fallback.work_units == sampler.work_units == 0


@pytest.mark.parametrize("timeout", [1, 10, 30])
@pytest.mark.parametrize("work_per_sample", [1 / 64, 0.25, 5, 100])
def test_an_estimate_is_complete_or_has_had_much_of_the_time(timeout, work_per_sample):
    deadline = SimulatedDeadline(timeout)
    sampler = Sampler(deadline, work_per_sample)
    Scheduler([Question([ExactSolver(deadline, inf)], sampler)], deadline).run()
    assert sampler.sample_count == 10_000 or sampler.work_units >= 0.44 * timeout * 1_000


@pytest.mark.parametrize("work_per_sample", [1 / 64, 5, 300])
def test_the_first_round_gives_an_estimate(work_per_sample):
    deadline = SimulatedDeadline(30)
    question = Question([ExactSolver(deadline, inf)], Sampler(deadline, work_per_sample))
    next(Scheduler([question], deadline).iterate_rounds())
    assert question.get_best_solver() is question.sampler
    assert 30 - deadline.remaining < 0.5


def test_results_go_from_estimate_to_bounds_to_exact():
    deadline = SimulatedDeadline(30)
    failing_graph = ExactSolver(deadline, 300, get_uncertainty=lambda _: inf)
    enumeration = ExactSolver(
        deadline, 8_000, 1, lambda solver: 0 if solver.is_finished else 0.5 ** (solver.work_units / 500)
    )
    question = Question([failing_graph, enumeration], Sampler(deadline, 1))
    history = []
    for _ in Scheduler([question], deadline).iterate_rounds():
        best = question.get_best_solver()
        history.append((best is question.sampler, best.uncertainty))
    assert history == sorted(history, reverse=True)
    assert (history[0][0], history[-2][0], history[-1]) == (True, False, (False, 0))


def test_a_fallback_gets_the_last_turns_if_nothing_is_known():
    deadline = SimulatedDeadline(10)
    enumeration = ExactSolver(deadline, 1_500, rank=1)
    question = Question([ExactSolver(deadline, inf), enumeration], Sampler(deadline, 10**9))
    Scheduler([question], deadline).run()
    assert question.get_best_solver() is enumeration
