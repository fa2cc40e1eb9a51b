"""Searches for weights that give a feature a target mean or distribution, or the greatest entropy."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from time import monotonic
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.backtracking.strategy import Strategy
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.features.feature_fold import NotFactored
from luck_ls.inference.compiled_query import LABELS, CompiledQuery, Feature, locate_errors
from luck_ls.inference.outcomes import make_feature_function
from luck_ls.inference.requests import SolverOptions
from luck_ls.inference.results import ZERO, Distribution
from luck_ls.runtime.tree_nodes import Success
from luck_ls.syntax.diagnostics import apply_edits
from luck_ls.tuning.entropy import GraphEntropyModel, ValueEntropyMeasure
from luck_ls.tuning.models import GraphModel, Model, RerunModel
from luck_ls.tuning.refusals import make_query_error
from luck_ls.tuning.results import Change, EntropyChange, Tuning
from luck_ls.tuning.sampled_search import MIN_BATCH_SIZE, Measure, SampledSearch
from luck_ls.tuning.search import Factors, WeightSearch
from luck_ls.tuning.targets import EntropyObjective, EntropyTarget, MeanTarget, SharesTarget, TuningTarget
from luck_ls.tuning.tunable_query import MAX_VALUES, TunableQuery
from luck_ls.tuning.weights import create_weight_edits, group_factor_indices
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.util.deadline import Deadline, OutOfTime


def tune_weights(
    checked: CheckedModule,
    query: CompiledQuery,
    strategy: Strategy,
    feature: Feature,
    target: TuningTarget,
    tolerance: mpq,
    options: SolverOptions,
    deadline: Deadline,
) -> Tuning:
    tunable = TunableQuery(checked, query, strategy, feature, options)
    tuner = _Tuner(tunable)
    start_time = monotonic()
    before = tunable.solve_initial(deadline.at_most(deadline.remaining / 3))
    # Solving the program with the new weights costs about as much as `before` did.
    spare_seconds = deadline.remaining - 2 * (monotonic() - start_time)
    search_deadline = deadline.at_most(
        min(deadline.remaining * 0.6, max(spare_seconds, deadline.remaining / 2))
    )
    if before.method == "exact" and before.omitted:
        message = f"The feature has more values than the limit of {MAX_VALUES:,} for tuning."
        raise make_query_error(query, "cannot-tune", message, "Choose a coarser feature, such as @size.")
    if isinstance(target, MeanTarget) and before.mean is None:
        message = "The feature has no mean, as its values are not integers."
        raise make_query_error(
            query, "cannot-tune", message, "Give each value a share, or use a uniform target."
        )
    try:
        if isinstance(target, EntropyTarget):
            result = tuner.maximize_entropy(target, before, float(tolerance) / 2, search_deadline)
        elif _compute_error(target, before) <= tolerance:
            result = _SearchResult(tunable.start)
        elif before.method == "exact":
            result = tuner.search_exactly(target, before, tolerance, search_deadline)
        else:
            result = tuner.search_by_sampling(target, float(tolerance), search_deadline)
    except OverflowError:
        message = "A weight or a value of the feature is past the limit of 1e308 for tuning."
        raise make_query_error(query, "cannot-tune", message, "Use smaller numbers.") from None

    notes = ["The time limit cut the search short."] if result.timed_out else []
    after = (
        before if result.factors == tunable.start else tunable.solve(result.factors, deadline, before.method)
    )
    if before.method == "exact" and tunable.changes_support(result.factors, before, after, deadline):
        after, result = before, _SearchResult(tunable.start)
        notes = ["A negative weight is added to others, so new weights would change which values occur."]
    entropy = None
    if isinstance(target, EntropyTarget):
        entropy = result.entropy or EntropyChange(
            _compute_entropy(before), _compute_entropy(after), before.method
        )
    error_before, error = (_compute_error(target, each, before, after) for each in (before, after))
    is_missed = error > tolerance

    obstacles = (
        list(_find_obstacles(target, list(before.as_dict()), tolerance)) if before.method == "exact" else []
    )
    if result.is_constant:
        obstacles.insert(0, "No weight in this file affects the feature.")
    mean_range = None
    if is_missed and result.extreme_factors:
        with suppress(OutOfTime):
            extremes = [
                after if each == result.factors else tunable.solve(each, deadline)
                for each in result.extreme_factors
            ]
            means = [each.mean for each in (before, after, *extremes) if each.mean is not None]
            mean_range = min(means), max(means)

    changes = [
        Change(weight.owner, weight.format_factor(weight.factor), weight.format_factor(factor))
        for weight, factor in zip(tunable.weights, result.factors, strict=True)
        if factor != weight.factor
    ]
    edits = create_weight_edits(tunable.weights, result.factors)
    return Tuning(
        target,
        tolerance,
        before,
        after,
        error_before,
        error,
        changes,
        checked.source,
        edits,
        apply_edits(checked.source.text, edits),
        notes=[*obstacles, *notes] if is_missed or entropy else [],
        unreachable=is_missed and bool(obstacles),
        mean_range=mean_range,
        entropy=entropy,
    )


def _compute_error(target: TuningTarget, distribution: Distribution, *others: Distribution) -> mpq:
    """Estimates can lack values, so the support is that of `distribution` and `others` together."""
    if isinstance(target, EntropyTarget):
        return ZERO
    values = list(dict.fromkeys(value for each in (distribution, *others) for value in each.get_masses()))
    return mpq(target.create_objective(values).compute_error(_get_masses(distribution, values)))


def _compute_entropy(distribution: Distribution) -> float:
    masses = list(distribution.get_masses().values())
    return 0.0 - EntropyObjective([0] * len(masses)).compute_error(masses)


def _find_obstacles(target: TuningTarget, values: Sequence[str], tolerance: mpq) -> Iterator[str]:
    """Reasons why no distribution over `values` is within `tolerance` of `target`."""
    if isinstance(target, SharesTarget):
        absent = target.find_absent_values(values)
        if sum(target.shares[value] for value in absent) > tolerance:
            yield from (f"The feature is never {value}, whatever the weights." for value in absent)
    elif isinstance(target, MeanTarget) and _clamp_mean(target, values, tolerance)[1] <= 0:
        low, high = min(map(mpq, values)), max(map(mpq, values))
        yield (
            f"The feature is always {low}."
            if low == high
            else f"The feature's values run from {low} to {high}."
        )


def _clamp_mean(target: MeanTarget, values: Sequence[str], tolerance: mpq) -> tuple[MeanTarget, mpq]:
    """The nearest target in the range of `values`, and the equivalent tolerance, which may be negative.

    An error relative to a distant target hardly varies with the weights, which would end the search early.
    """
    mean = min(max(target.mean, min(map(mpq, values))), max(map(mpq, values)))
    margin = tolerance * (abs(target.mean) or 1) - abs(target.mean - mean)
    return MeanTarget(mean), margin / (abs(mean) or 1)


def _get_masses(distribution: Distribution, values: Sequence[str]) -> list[mpq]:
    masses = distribution.get_masses()
    return [masses.get(value, ZERO) for value in values]


class _SearchResult(NamedTuple):
    factors: Factors
    timed_out: bool = False
    is_constant: bool = False
    """Whether the feature's distribution is independent of the factors."""
    extreme_factors: Sequence[Factors] = ()
    """For a missed mean: the factors with the least and the greatest mean found."""
    entropy: EntropyChange | None = None
    """For the entropy of whole values."""


class _Tuner:
    """Selects a model and a search for each kind of target."""

    def __init__(self, tunable: TunableQuery) -> None:
        self._tunable = tunable
        self._start = tunable.start
        self._groups = group_factor_indices(tunable.choices)
        self._batch_size = max(MIN_BATCH_SIZE, tunable.options.samples // 10)

    def maximize_entropy(
        self, target: EntropyTarget, before: Distribution, slack: float, deadline: Deadline
    ) -> _SearchResult:
        """Rounding to small factors may lose the fraction `slack` of the entropy."""
        model: Model | None = None
        if before.method == "exact" and target.of_values:
            model, objective = self._create_entropy_model(deadline), EntropyObjective([None])
        elif before.method == "exact":
            model, objective = (
                self._create_model(before, deadline),
                EntropyObjective([0] * len(before.as_dict())),
            )
        if model is None:
            return self._maximize_sampled_entropy(target, slack, deadline)
        search = WeightSearch(model, objective, self._start, self._groups, -inf, deadline)
        factors = search.minimize_error(slack)
        if not target.of_values:
            return _SearchResult(factors, search.timed_out)
        bits = [
            float(model.compute_probabilities(np.array(each, float))[0]) for each in (self._start, factors)
        ]
        return _SearchResult(factors, search.timed_out, entropy=EntropyChange(bits[0], bits[1], "exact"))

    def _maximize_sampled_entropy(
        self, target: EntropyTarget, slack: float, deadline: Deadline
    ) -> _SearchResult:
        search = self._create_sampled_search(
            ValueEntropyMeasure() if target.of_values else self._create_measure(target, deadline)
        )
        if not target.of_values:
            factors = search.run(-inf, slack, (self._batch_size, self._batch_size), deadline)
            return _SearchResult(factors, search.timed_out)

        def estimate_entropy(factors: Factors) -> float:
            point = np.array(factors, float)
            return 0.0 - search.sample_batch(point, self._batch_size, deadline).compute_error(point)

        start_time = monotonic()
        bits_before = estimate_entropy(self._start)
        # The tuned generator's values are larger, so its estimate takes longer.
        search_seconds = max(deadline.remaining - 3 * (monotonic() - start_time), deadline.remaining / 2)
        factors = search.run(
            -inf, slack, (self._batch_size, self._batch_size), deadline.at_most(search_seconds)
        )
        bits_after = bits_before if factors == self._start else estimate_entropy(factors)
        return _SearchResult(
            factors, search.timed_out, entropy=EntropyChange(bits_before, bits_after, "estimate")
        )

    def search_by_sampling(self, target: TuningTarget, tolerance: float, deadline: Deadline) -> _SearchResult:
        search = self._create_sampled_search(self._create_measure(target, deadline))
        # Half of the tolerance is left for the sampling error of the final estimate.
        factors = search.run(
            tolerance / 4,
            tolerance / 4,
            (self._batch_size, max(self._batch_size, self._tunable.options.samples)),
            deadline,
        )
        return _SearchResult(factors, search.timed_out)

    def _create_sampled_search(self, measure: Measure) -> SampledSearch:
        if self._tunable.options.method == "exact" or type(self._tunable.strategy) not in (Local, Restart):
            message = "This query can only be tuned by sampling, which needs the strategy local or restart."
            hint = "Use one of those strategies without the exact method, or use a smaller query."
            raise make_query_error(self._tunable.query, "cannot-tune", message, hint)
        query = replace(self._tunable.query, labels=self._tunable.feature.text == LABELS)
        return SampledSearch(
            query, self._tunable.choices, measure, retrying=type(self._tunable.strategy) is Local
        )

    def _create_measure(self, target: TuningTarget, deadline: Deadline) -> Measure:
        evaluate_feature = make_feature_function(
            self._tunable.query, self._tunable.feature, Deadline(2 * deadline.remaining)
        )
        assert evaluate_feature is not None
        return lambda runs: (
            [{evaluate_feature(Success(run.value, "", run.labels)): 1} for run in runs],
            target.create_objective,
        )

    def search_exactly(
        self, target: TuningTarget, before: Distribution, tolerance: mpq, deadline: Deadline
    ) -> _SearchResult:
        values = list(before.as_dict())
        model = self._create_model(before, deadline)
        if isinstance(target, MeanTarget):
            target, tolerance = _clamp_mean(target, values, tolerance)
        # The margin makes a target that is met in floats also met in rationals.
        float_tolerance = float(max(tolerance, ZERO)) * (1 - 1e-9)
        search = WeightSearch(
            model, target.create_objective(values), self._start, self._groups, float_tolerance, deadline
        )
        factors = search.run()
        if search.timed_out or search.is_within_tolerance():
            return _SearchResult(factors, search.timed_out)
        if factors == self._start and search.is_constant():
            return _SearchResult(factors, is_constant=True)
        if not isinstance(target, MeanTarget):
            return _SearchResult(factors)
        extremes = []
        for bound in min(map(mpq, values)), max(map(mpq, values)):
            if bound == target.mean:
                extremes.append(factors)
                continue
            extreme_search = WeightSearch(
                model, MeanTarget(bound).create_objective(values), self._start, self._groups, 0, deadline
            )
            extremes.append(extreme_search.run())
            if extreme_search.timed_out:
                return _SearchResult(factors)
        return _SearchResult(search.select_best(extremes), extreme_factors=extremes)

    @np.errstate(all="ignore")
    def _create_entropy_model(self, deadline: Deadline) -> Model | None:
        if (solved := self._tunable.get_graph(deadline)) and solved[0].is_unambiguous(deadline):
            model = GraphEntropyModel(*solved, self._tunable.choices, deadline)
            if np.isfinite(model.compute_probabilities(np.array(self._start, float))).all():
                return model
        return None

    def _create_model(self, before: Distribution, deadline: Deadline) -> Model:
        feature, values = self._tunable.feature.program, list(before.as_dict())
        if feature is not None and (solved := self._tunable.get_graph(deadline)):
            with locate_errors(self._tunable.query.program), suppress(TooLarge, NotFactored, OverflowError):
                model = GraphModel(*solved, feature, self._tunable.choices, values, deadline)
                if model.is_accurate_at(self._start, _get_masses(before, values)):
                    return model
        return RerunModel(
            lambda factors: _get_masses(self._tunable.solve(factors, deadline), values), self._start
        )
