"""The search for factors: gradient descent over the reals, then rounding to the smallest integers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from math import gcd, inf, log

import numpy as np
from gmpy2 import mpq
from scipy.optimize import minimize

from luck_ls.tuning.circuit import Vector
from luck_ls.tuning.models import Model
from luck_ls.tuning.targets import MAX_FACTOR, Objective
from luck_ls.util.deadline import Deadline, OutOfTime

type Factors = tuple[int, ...]

_ROUNDING_LIMITS = 3, 6, 10, 20, 40, 100, 300, MAX_FACTOR
"""The largest factor in each successive rounding attempt."""
_MAX_DESCENT_EVALUATIONS = 60
_MAX_NEIGHBORS = 4
_MAX_UNIT_MOVES = 8
_RESTART_COUNT = 8
_RESTART_SECONDS = 3.0
_DESCENT_FRACTION = 0.7
"""Of the time. The rest is for rounding, without which the descent gives no result."""
_STEP_RATIOS = MAX_FACTOR, 4, 1.5, 1.1, 1.02, 1.0
"""The step sizes of the coordinate search. Each step changes its factor by at least 1."""
_EPSILON = 1e-9


class _ToleranceReached(Exception):
    pass


def scale_slack(slack: float, error: float) -> float:
    """`slack` is absolute for an error up to 1 in magnitude, and relative beyond."""
    return slack * max(1.0, abs(error))


class WeightSearch:
    """Each of `groups` holds the indexes of one choice's factors, of which only the ratios matter."""

    def __init__(
        self,
        model: Model,
        objective: Objective,
        start: Factors,
        groups: Sequence[Sequence[int]],
        tolerance: float,
        deadline: Deadline,
    ) -> None:
        self._model = model
        self._objective = objective
        self._start = start
        self._groups = [list(group) for group in groups]
        self._tolerance = tolerance
        self._deadline = deadline
        self._errors: dict[Factors, float] = {}
        self._best_logs = np.array([log(factor) for factor in start])
        """The logarithms of the best real factors so far."""
        self._best_real_error = inf
        self.timed_out = False

    # Floats may overflow at extreme weights. The error at such a point is infinite.
    @np.errstate(all="ignore")
    def run(self) -> Factors:
        """The first factors within the tolerance, or else those with the least error."""
        if not self._groups:
            return self._start
        self._run_stage(partial(self._compute_error, self._start))
        self._run_stage(
            partial(self._descend, self._deadline.at_most(_DESCENT_FRACTION * self._deadline.remaining))
        )
        self._run_stage(self._round)
        self._run_stage(self._refine)
        if not self.timed_out:
            # Restarts are optional, so reaching their limit does not set `timed_out`.
            deadline, self._deadline = self._deadline, self._deadline.at_most(_RESTART_SECONDS)
            with suppress(OutOfTime):
                self._restart()
            self._deadline = deadline
        return self._select_factors()

    @np.errstate(all="ignore")
    def minimize_error(self, slack: float) -> Factors:
        """For an objective without a goal: small factors whose error is within `slack` of the least found."""
        if self._groups:
            self._run_stage(
                partial(self._descend, self._deadline.at_most(_DESCENT_FRACTION * self._deadline.remaining))
            )
        self._tolerance = self._best_real_error + scale_slack(slack, self._best_real_error)
        return self.round_factors(self._best_logs)

    @np.errstate(all="ignore")
    def round_factors(self, logs: Vector) -> Factors:
        """`start` if it is within the tolerance, or else the smallest factors near `exp(logs)` that are."""
        self._best_logs = logs
        self._run_stage(partial(self._compute_error, self._start))
        if self._groups and not self.is_within_tolerance():
            self._run_stage(self._round)
        return self._select_factors()

    def _restart(self) -> None:
        """Coordinate searches from random points, as the error can have several local minima."""
        rng = np.random.default_rng(0)
        for _ in range(_RESTART_COUNT):
            if self.is_within_tolerance():
                return
            factors = np.exp(rng.uniform(log(10), log(MAX_FACTOR), len(self._start)))
            self._search_coordinates(tuple(map(round, factors)))

    def _run_stage(self, stage: Callable[[], object]) -> None:
        try:
            with suppress(_ToleranceReached):
                stage()
        except OutOfTime:
            self.timed_out = True

    @np.errstate(all="ignore")
    def is_constant(self) -> bool:
        """Whether random other factors give the same distribution as `start`."""
        start = np.array(self._start, float)
        others = np.random.default_rng(0).uniform(1, 2, len(start))
        with suppress(OutOfTime):
            p, q = self._model.compute_probabilities(start), self._model.compute_probabilities(others)
            return np.allclose(p, q, rtol=_EPSILON, atol=0)
        return False

    def is_within_tolerance(self) -> bool:
        return min(self._errors.values(), default=inf) <= self._tolerance

    @np.errstate(all="ignore")
    def select_best(self, candidates: Sequence[Factors]) -> Factors:
        """The result of `run`, unless one of `candidates` has a smaller error."""
        with suppress(OutOfTime):
            for factors in candidates:
                self._compute_error(factors)
        return self._select_factors()

    def _select_factors(self) -> Factors:
        """Of equally good candidates the earliest is selected, which has the smallest factors."""
        least_error = min(self._errors.values(), default=inf)
        threshold = self._tolerance if least_error <= self._tolerance else least_error + _EPSILON
        return next((factors for factors, error in self._errors.items() if error <= threshold), self._start)

    def _compute_error(self, factors: Factors) -> float:
        if factors not in self._errors:
            self._deadline.check("{:,} sets of integer weights tried", len(self._errors))
            self._errors[factors] = self._measure_error(
                self._model.compute_probabilities(np.array(factors, float))
            )
        return self._errors[factors]

    def _measure_error(self, p: Vector) -> float:
        return float(mpq(self._objective.compute_error(p.tolist()))) if np.isfinite(p).all() else inf

    def _compute_loss(self, p: Vector) -> tuple[float, Vector]:
        loss, partials = self._objective.compute_loss(p)
        return loss, np.nan_to_num(self._model.compute_gradient(np.array(partials)))

    def _descend(self, deadline: Deadline) -> None:
        start = self._best_logs.copy()
        radius = np.zeros(len(self._start))
        for group in self._groups:
            low, high = start[group].min(), start[group].max()
            start[group] -= (low + high) / 2
            radius[group] = max(log(MAX_FACTOR), high - low) / 2
        scale = 0.0

        def evaluate_loss(logs: Vector) -> tuple[float, Vector]:
            nonlocal scale
            deadline.check("following the gradient")
            p = self._model.compute_probabilities(np.exp(logs))
            error = self._measure_error(p)
            if error == inf:
                return inf, np.zeros(len(logs))
            if error < self._best_real_error:
                self._best_logs, self._best_real_error = logs.copy(), error
            if error <= self._tolerance / 10:
                raise _ToleranceReached
            value, gradient = self._compute_loss(p)
            # The optimiser's first step is the gradient itself, which is negligible on a plateau.
            scale = scale or float(np.linalg.norm(gradient)) or 1.0
            return value / scale, gradient / scale

        options = {"maxfun": _MAX_DESCENT_EVALUATIONS, "ftol": 1e-6}
        bounds = list(zip(np.where(radius, -radius, start), np.where(radius, radius, start), strict=True))
        minimize(evaluate_loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    def _round(self) -> None:
        for limit in _ROUNDING_LIMITS:
            factors = list(self._start)
            for group in self._groups:
                ratio = _round_ratios(self._best_logs[group], limit, [self._start[index] for index in group])
                for index, factor in zip(group, ratio, strict=True):
                    factors[index] = factor
            if self._improve_by_unit_moves(tuple(factors), limit) <= self._tolerance:
                return

    def _refine(self) -> None:
        """Coordinate search on the error itself.

        The descent minimises only a surrogate loss, and stops where the gradient vanishes at large ratios.
        """
        if not self._errors or self.is_within_tolerance():
            return
        self._search_coordinates(self._select_factors())
        # The same ratios with large factors allow finer steps.
        scaled = list(self._select_factors())
        for group in self._groups:
            multiplier = max(1, MAX_FACTOR // max(scaled[index] for index in group))
            for index in group:
                scaled[index] *= multiplier
        self._search_coordinates(tuple(scaled))

    def _search_coordinates(self, best: Factors) -> None:
        self._compute_error(best)
        improved = True
        while improved:
            improved = False
            for ratio, index, direction in product(_STEP_RATIOS, range(len(best)), (1, -1)):
                while self._errors[best] > self._tolerance:
                    factor = round(best[index] * ratio**direction)
                    factor = best[index] + direction if factor == best[index] else factor
                    candidate = *best[:index], min(max(factor, 1), MAX_FACTOR), *best[index + 1 :]
                    if self._compute_error(candidate) >= self._errors[best] - _EPSILON:
                        break
                    best, improved = candidate, True

    def _improve_by_unit_moves(self, factors: Factors, limit: int) -> float:
        """Returns the error after up to `_MAX_UNIT_MOVES` changes of one factor by 1."""
        if factors in self._errors:
            return self._errors[factors]
        for _ in range(_MAX_UNIT_MOVES):
            error = self._compute_error(factors)
            if error <= self._tolerance or error == inf:
                break
            better = next(
                (
                    neighbor
                    for neighbor in self._generate_neighbors(factors, limit)
                    if self._compute_error(neighbor) < error - _EPSILON
                ),
                None,
            )
            if better is None:
                break
            factors = better
        return self._compute_error(factors)

    def _generate_neighbors(self, factors: Factors, limit: int) -> Iterator[Factors]:
        """The unit moves with the least predicted loss."""
        loss, gradient = self._compute_loss(self._model.compute_probabilities(np.array(factors, float)))
        moves = []
        for group in self._groups:
            for index in group:
                moved = factors[index] + (1 if gradient[index] < 0 else -1)
                if abs(gradient[index]) > _EPSILON and 1 <= moved <= limit:
                    # The loss is roughly quadratic, so it is 0 where its tangent equals `-loss`.
                    moves.append(
                        (abs(2 * loss + gradient[index] * log(moved / factors[index])), index, moved, group)
                    )
        for _, index, moved, group in sorted(moves)[:_MAX_NEIGHBORS]:
            neighbor = [*factors[:index], moved, *factors[index + 1 :]]
            common = gcd(*[neighbor[each] for each in group])
            yield tuple(factor // common if each in group else factor for each, factor in enumerate(neighbor))


def _round_ratios(logs: Vector, limit: int, written: Sequence[int]) -> Sequence[int]:
    """`written`, or the smallest integers up to `limit`, whichever ratios are nearest to `exp(logs)`."""
    candidates = np.maximum(np.rint(np.outer(np.arange(1, limit + 1), np.exp(logs - logs.max()))), 1)
    variances = np.round((np.log([[*map(float, written)], *candidates]) - logs).var(axis=1), 12)
    nearest = int(variances.argmin())
    return [int(factor) for factor in candidates[nearest - 1]] if nearest else written
