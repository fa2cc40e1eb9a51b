"""Searches for weights by sampling, where there is no exact distribution.

Each round draws a batch at the current weights. Importance weighting turns the batch into a model of the
nearby weights, and the search moves as far as that model is reliable.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import log
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from luck_ls.inference.compiled_query import CompiledQuery, locate_errors
from luck_ls.tuning.circuit import Vector
from luck_ls.tuning.recorded_runs import RecordedRun, RecordingRuns
from luck_ls.tuning.search import Factors, WeightSearch, scale_slack
from luck_ls.tuning.targets import MAX_FACTOR, Objective
from luck_ls.tuning.weights import WeightedChoice, group_factor_indices
from luck_ls.util.deadline import Deadline, OutOfTime

MIN_BATCH_SIZE = 100
_MAX_ROUNDS = 12
_MAX_LOG_STEP = 1.0
_MIN_EFFECTIVE_FRACTION = 0.25
"""Of a batch, by Kish's effective sample size. Below it, the importance weights are too uneven to trust."""
_MAX_DESCENT_EVALUATIONS = 30

type Statistics = Sequence[Mapping[Any, float]]
"""For each run of a batch, a sparse vector whose mean is the argument of an objective."""
type ObjectiveFactory = Callable[[Sequence[Any]], Objective]
"""Its argument lists the keys that occur in the statistics."""
type Measure = Callable[[Sequence[RecordedRun]], tuple[Statistics, ObjectiveFactory]]


def _create_matrix(rows: Sequence[Mapping[int, float]], column_count: int) -> csr_array:
    offsets = np.cumsum([0, *map(len, rows)])
    columns = [column for row in rows for column in row]
    entries = [float(entry) for row in rows for entry in row.values()]
    return csr_array((entries, columns, offsets), shape=(len(rows), column_count))


class BatchModel:
    """The mean statistics as a function of the factors, from `runs` that were drawn at `factors`."""

    def __init__(
        self, runs: Sequence[RecordedRun], forms: Sequence[Vector], factors: Vector, measure: Measure
    ):
        statistics, create_objective = measure(runs)
        columns = {
            key: index for index, key in enumerate(dict.fromkeys(key for row in statistics for key in row))
        }
        self.objective = create_objective(list(columns))
        self._statistics = _create_matrix(
            [{columns[key]: entry for key, entry in row.items()} for row in statistics], len(columns)
        )
        self._forms = np.array(forms).reshape(len(forms), len(factors) + 1)
        self._exponents = _create_matrix([run.exponents for run in runs], len(forms))
        self._base_likelihoods = self._compute_log_likelihoods(factors)

    def _compute_log_likelihoods(self, factors: Vector) -> Vector:
        self._factors, self._form_values = factors, self._forms @ np.append(factors, 1.0)
        result: Vector = self._exponents @ np.log(self._form_values)
        return result

    def compute_means(self, factors: Vector) -> Vector:
        log_ratios = self._compute_log_likelihoods(factors) - self._base_likelihoods
        ratios = np.exp(log_ratios - log_ratios.max())
        self._importance = ratios / ratios.sum()
        means: Vector = self._importance @ self._statistics
        return means

    def compute_probabilities(self, factors: Vector) -> Vector:
        """`compute_means`, or NaN where the batch is not representative."""
        means = self.compute_means(factors)
        effective_size = 1 / (self._importance @ self._importance)
        return means if effective_size >= _MIN_EFFECTIVE_FRACTION * len(self._importance) else means * np.nan

    def compute_gradient(self, partials: Vector) -> Vector:
        scores = self._statistics @ partials
        by_form = (self._importance * (scores - self._importance @ scores)) @ self._exponents
        gradient: Vector = (by_form / self._form_values) @ self._forms[:, :-1] * self._factors
        return gradient

    def compute_error(self, factors: Vector) -> float:
        means = self.compute_probabilities(factors)
        return float(self.objective.compute_error(means.tolist())) if np.isfinite(means).all() else np.inf


class SampledSearch:
    """The result depends only on the arguments, unless the deadline cuts the search short."""

    def __init__(
        self, query: CompiledQuery, choices: Sequence[WeightedChoice], measure: Measure, *, retrying: bool
    ) -> None:
        self._query = query
        self._choices = choices
        self._measure = measure
        self._retrying = retrying
        self._groups = group_factor_indices(choices)
        self._start = tuple(weight.factor for choice in choices for weight in choice.weights)
        self._rng = Random(0)
        self.timed_out = False

    def sample_batch(self, factors: Vector, size: int, deadline: Deadline) -> BatchModel:
        """Raises `OutOfTime` if there is no time for `MIN_BATCH_SIZE` samples."""
        runs: list[RecordedRun] = []
        recorder = RecordingRuns(
            self._query, self._choices, factors, self._rng, deadline, retrying=self._retrying
        )
        with locate_errors(self._query.program):
            try:
                while len(runs) < size:
                    deadline.check("{:,} samples drawn", len(runs))
                    runs.append(recorder.record_run())
            except OutOfTime:
                self.timed_out = True
                if len(runs) < MIN_BATCH_SIZE:
                    raise
            return BatchModel(runs, recorder.forms, factors, self._measure)

    @np.errstate(all="ignore")
    def run(self, goal: float, slack: float, batch_sizes: tuple[int, int], deadline: Deadline) -> Factors:
        """Lower the error to `goal`, or until a round gains less than `slack`. Rounding may lose `slack`.

        `batch_sizes` has the size of each round's batch, and that of the final one.
        """
        if not self._groups:
            return self._start
        logs = np.array([log(factor) for factor in self._start])
        model = None
        with suppress(OutOfTime):
            for _ in range(_MAX_ROUNDS):
                model = self.sample_batch(np.exp(logs), batch_sizes[0], deadline)
                previous_error, logs = model.compute_error(np.exp(logs)), self._take_step(model, logs)
                error = model.compute_error(np.exp(logs))
                if error <= goal or previous_error - error < scale_slack(slack, error) / 2:
                    break
            model = self.sample_batch(np.exp(logs), batch_sizes[1], deadline)
            logs = self._take_step(model, logs)
        if model is None:
            return self._start
        error = model.compute_error(np.exp(logs))
        tolerance = max(goal, error) + scale_slack(slack, error)
        search = WeightSearch(model, model.objective, self._start, self._groups, tolerance, Deadline())
        return search.round_factors(logs)

    def _take_step(self, model: BatchModel, logs: Vector) -> Vector:
        def evaluate_loss(point: Vector) -> tuple[float, Vector]:
            loss, partials = model.objective.compute_loss(model.compute_means(np.exp(point)))
            return loss, np.nan_to_num(model.compute_gradient(np.array(partials)))

        # The optimiser's first step is the gradient itself, which is negligible on a plateau.
        scale = float(np.linalg.norm(evaluate_loss(logs)[1])) or 1.0
        target = minimize(
            lambda point: tuple(each / scale for each in evaluate_loss(point)),
            logs,
            jac=True,
            method="L-BFGS-B",
            bounds=[(each - _MAX_LOG_STEP, each + _MAX_LOG_STEP) for each in logs],
            options={"maxfun": _MAX_DESCENT_EVALUATIONS},
        ).x
        for group in self._groups:
            target[group] = np.maximum(target[group], target[group].max() - log(MAX_FACTOR))
        error = model.compute_error(np.exp(logs))
        for fraction in 1, 1 / 2, 1 / 4, 1 / 8:
            if model.compute_error(np.exp(point := logs + fraction * (target - logs))) < error:
                result: Vector = point
                return result
        return logs
