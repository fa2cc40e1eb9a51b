"""π or ρ as frequencies among seeded random runs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from random import Random

from gmpy2 import mpq, mpz

from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.backtracking.limits import MAX_RUN_STEPS
from luck_ls.backtracking.traps import TrappedRunError
from luck_ls.inference.histograms import build_histogram
from luck_ls.inference.outcomes import (
    add_outcome_masses,
    build_blame,
    compute_size,
    make_feature_function,
    make_trapped_result,
    sum_mass,
)
from luck_ls.inference.requests import DistributionRequest, ResumeCache
from luck_ls.inference.results import Distribution, Histogram, ResultNote
from luck_ls.inference.scheduler import SamplingSolver, Uncertainty
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Success
from luck_ls.util.deadline import Deadline, OutOfTime, get_time
from luck_ls.util.statistics import (
    compute_count_mean_interval,
    compute_simultaneous_interval,
    compute_wilson_interval,
)
lazy from luck_ls.backtracking.simulation import StepLimitError
lazy from luck_ls.backtracking.simulator import StrategySimulator
lazy from luck_ls.inference.samples import Sampler
lazy from luck_ls.inference.strategy_results import describe_trap
lazy from luck_ls.sampling.direct import RandomRuns
lazy from luck_ls.sampling.stream import NoSuccess

_MIN_LONG_RUN_FRACTION = 0.1
"""Of the sampling time. Dropping an interrupted run biases the sample only if the run was long."""
_MIN_UNIQUE_FRACTION = 0.5
"""If this many of the successful samples were seen once, the result includes their sizes."""
_MIN_MEAN_SAMPLES = 30
_MIN_RESUMED_SAMPLES = 30


@dataclass
class _SampleCounts:
    draw_run: Callable[[], Success | Failure | None] | None = None
    """Returns None for a run that was cut off."""
    total: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    failures: Counter[Failure] = field(default_factory=Counter)
    sizes: Counter[int] = field(default_factory=Counter)
    cutoff_count: int = 0
    step_count: int | None = None
    """Only simulated runs count their steps."""


_CACHE = ResumeCache[_SampleCounts](8)


class DistributionEstimator(SamplingSolver[Distribution]):
    def __init__(self, request: DistributionRequest, deadline: Deadline) -> None:
        self._request = request
        self._deadline = deadline
        counts = _CACHE.pop_state(request)
        self._counts = counts if counts and counts.total <= request.options.samples else _SampleCounts()
        self._trap_notes: list[ResultNote] = []
        super().__init__(request.options.samples)

    @property
    def sample_count(self) -> int:
        return self._counts.total

    @property
    def uncertainty(self) -> Uncertainty:
        counts = self._counts
        if self._trap_notes:
            return 0
        if counts.total == counts.cutoff_count:
            return inf
        cutoff_fraction = counts.cutoff_count / counts.total
        return cutoff_fraction + (1 - cutoff_fraction) * super().uncertainty

    def stop(self) -> None:
        super().stop()
        counts = self._counts
        # Among a few runs, the interrupted one always counts as long, which a resumed estimate would inherit.
        is_worth_resuming = counts.total >= (_MIN_RESUMED_SAMPLES if counts.cutoff_count else 1)
        if is_worth_resuming and not self._trap_notes:
            _CACHE.store_state(self._request, self._counts)

    def get_result(self) -> Distribution:
        request, counts, total = self._request, self._counts, self._counts.total
        result = request.create_empty_result()
        if self._trap_notes:
            return make_trapped_result(result, *self._trap_notes)
        failures = {failure: mpq(count, total) for failure, count in counts.failures.items()}
        has_steps = counts.step_count is not None and not counts.cutoff_count
        cutoff_note = ResultNote("Runs that were cut off by the limit on steps or time count as unexplored.")
        return replace(
            add_outcome_counts(result, counts.outcomes, counts.sizes, total, request.top),
            fail=mpq(counts.failures.total(), total),
            unexplored=mpq(counts.cutoff_count, total),
            steps=mpq(counts.step_count or 0, total) if has_steps else None,
            blame=build_blame(request.query, failures),
            notes=[cutoff_note] if counts.cutoff_count else [],
        )

    def _run(self) -> None:
        spans = self._request.query.program.spans
        try:
            self._draw_samples()
        except TooDeep as error:
            # The runs that did finish are a biased sample.
            self._counts = _SampleCounts()
            self.obstacle = ResultNote(f"In some runs {error.clause}.", spans[error.site])
        except TrappedRunError as error:
            self._trap_notes = describe_trap(error.trap, spans)
        except NoSuccess:
            self._trap_notes = [ResultNote("Every run ends in ∅, so no strategy can reach a value.")]

    def _draw_samples(self) -> None:
        request, counts = self._request, self._counts
        evaluate_feature = make_feature_function(request.query, request.feature, self._deadline)
        draw_run = counts.draw_run = counts.draw_run or _create_run_source(request, counts)
        start = get_time()
        while counts.total < self.max_samples:
            self._deadline.check("{:,} runs sampled", counts.total)
            run_start = get_time()
            try:
                run = draw_run()
                if type(run) is Success and evaluate_feature:
                    counts.outcomes[evaluate_feature(run)] += 1
                elif type(run) is Success:
                    counts.outcomes[
                        run.text or self._request.query.program.valuation_text.show(run.value)
                    ] += 1
                    counts.sizes[compute_size(run.value)] += 1
                elif type(run) is Failure:
                    counts.failures[run] += 1
                else:
                    counts.cutoff_count += 1
            except OutOfTime:
                if get_time() - run_start > _MIN_LONG_RUN_FRACTION * (get_time() - start):
                    counts.cutoff_count += 1
                    counts.total += 1
                raise
            counts.total += 1


def _create_run_source(
    request: DistributionRequest, counts: _SampleCounts
) -> Callable[[], Success | Failure | None]:
    """The source has no deadline of its own, since it outlives the request. Cancelling the task stops it."""
    strategy, rng = request.strategy, Random(0)
    program, settings, labels = request.query.program, request.query.settings, request.query.labels

    if strategy is None:
        runs = RandomRuns(program, settings, Deadline(), rng, labels=labels)

        def draw_without_backtracking() -> Success | Failure:
            value = runs.generate()
            if value is None:
                return Failure(*runs.store.failure)
            return Success(value, "", runs.evaluator.get_labels() if labels else ())

        return draw_without_backtracking

    if type(strategy) in (Local, Restart):
        stream = Sampler(request.query, strategy, rng, inf).stream
        return lambda: Success(stream.generate(), "", stream.labels() if labels else ())

    simulate = StrategySimulator(program, settings, labels=labels)

    def draw_by_simulation() -> Success | None:
        try:
            run = simulate(strategy, rng, Deadline(), max_steps=MAX_RUN_STEPS)
        except StepLimitError:
            return None
        counts.step_count = (counts.step_count or 0) + run.steps
        return run.success

    return draw_by_simulation


def add_outcome_counts(
    result: Distribution, outcomes: Counter[str], sizes: Counter[int], total: int, top: int | None
) -> Distribution:
    """Return `result` as the estimate from `total` runs. An outcome that was seen once gets no figure."""
    success_count = outcomes.total()
    success = mpq(success_count, total)
    frequencies = {count: mpq(count, total) for count in set(outcomes.values())}
    result = add_outcome_masses(
        result, {text: frequencies[count] for text, count in outcomes.items()}, success, top
    )
    groups = [
        group._replace(interval=compute_simultaneous_interval(count, total))
        for group in result.groups
        if (count := int(group.p * total)) > 1
    ]
    unique_values = [text for text, count in outcomes.items() if count == 1]
    has_sizes = sizes.keys() - {0} and len(unique_values) >= _MIN_UNIQUE_FRACTION * success_count
    size_histogram = (
        build_histogram({size: mpq(count, total) for size, count in sizes.items()}) if has_sizes else None
    )
    has_mean = result.mean is not None and success_count >= _MIN_MEAN_SAMPLES
    return replace(
        result,
        method="estimate",
        groups=groups,
        omitted=success - sum_mass(groups),
        samples=total,
        valuations=None,
        collision=None,
        mean=result.mean if has_mean else None,
        mean_interval=compute_count_mean_interval({mpz(text): count for text, count in outcomes.items()})
        if has_mean
        else None,
        histogram=_add_bin_intervals(result.histogram, total),
        sizes=_add_bin_intervals(size_histogram, total),
        seen_once=unique_values[:top],
        seen_once_count=len(unique_values),
    )


def _add_bin_intervals(histogram: Histogram | None, total: int) -> Histogram | None:
    return histogram and histogram._replace(
        bins=[
            each._replace(interval=compute_wilson_interval(int(each.p * total), total))
            for each in histogram.bins
        ]
    )
