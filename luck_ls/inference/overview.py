"""π and ρ side by side, for one or more features, computed by one scheduler."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.backtracking.builtin import Local
from luck_ls.inference.distribution import DistributionQuestion, iterate_improvements
from luck_ls.inference.limits import EXTRA_PI_OUTCOMES
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.results import Distribution
from luck_ls.inference.scheduler import Scheduler
from luck_ls.util.deadline import Deadline

_MIN_DOMINANT_FAILURE = mpq(95, 100)
"""From this ∅ mass on, π says little about the values, so ρ under `local` is added."""
_ADDED_RHO_SECONDS = 1.0
"""How long an added ρ may continue after π has finished."""
_SECONDARY_SAMPLER_WEIGHT = 0.15


class Overview(NamedTuple):
    """One feature's distributions. The one that was not requested may be None."""

    pi: Distribution | None
    rho: Distribution | None

    @property
    def main(self) -> Distribution:
        """The distribution whose values are listed: ρ if there is one."""
        main = self.rho or self.pi
        assert main is not None
        return main

    @property
    def is_final(self) -> bool:
        return all(each is None or each.is_final for each in self)


def iterate_overviews(
    requests: Sequence[DistributionRequest],
    deadline: Deadline,
    *,
    with_companions: bool,
    is_progressive: bool,
) -> Generator[list[Overview]]:
    """An overview for each request, which must all have one query and strategy. The last list is final.

    `with_companions` adds π to ρ, and ρ under `local` to a π that is nearly all ∅.
    """
    requested = [DistributionQuestion(request, deadline) for request in requests]
    companions: list[DistributionQuestion] = []
    has_strategy = requests[0].strategy is not None
    if with_companions and has_strategy:
        companions = [DistributionQuestion(_make_pi_request(request), deadline) for request in requests]
        for question in companions:
            if question.sampler:
                question.sampler.weight = _SECONDARY_SAMPLER_WEIGHT
    scheduler = Scheduler([*requested, *companions], deadline)
    is_time_limited = False

    def update_questions() -> None:
        nonlocal is_time_limited
        if has_strategy or not with_companions:
            return
        solver = None if companions else requested[0].get_best_solver()
        if solver and _is_dominated_by_failure(solver.get_result()):
            companions.extend(DistributionQuestion(_make_rho_request(each), deadline) for each in requests)
            scheduler.questions += companions
        if companions and not is_time_limited and all(question.is_finished for question in requested):
            scheduler.set_deadline(deadline.at_most(_ADDED_RHO_SECONDS))
            is_time_limited = True

    for is_final in iterate_improvements(requests[0].query, scheduler, is_progressive, update_questions):
        results = [question.get_result(is_final=is_final) for question in requested]
        others: list[Distribution | None] = [None] * len(results)
        for index, question in enumerate(companions):
            if question.get_best_solver():
                others[index] = question.get_result(is_final=is_final, checks_method=False)
        if has_strategy:
            yield list(map(Overview, others, results))
        else:
            shows_rho = _is_dominated_by_failure(results[0])
            yield [
                Overview(pi, rho if shows_rho and rho and rho.absorbing is not False else None)
                for pi, rho in zip(results, others, strict=True)
            ]


def _make_pi_request(request: DistributionRequest) -> DistributionRequest:
    top = None if request.feature or request.top is None else request.top + EXTRA_PI_OUTCOMES
    return replace(request, strategy=None, top=top)


def _make_rho_request(request: DistributionRequest) -> DistributionRequest:
    return replace(request, strategy=Local())


def _is_dominated_by_failure(pi: Distribution) -> bool:
    return pi.fail >= _MIN_DOMINANT_FAILURE and not (pi.method == "exact" and pi.fail == 1)
