"""Seeded observations of an expectation's measure."""

from collections.abc import Callable
from random import Random

from luck_ls.backtracking.simulator import StrategySimulator
from luck_ls.backtracking.strategy import Strategy
from luck_ls.backtracking.traps import TrappedRunError
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.evaluation import ExpressionEvaluator
from luck_ls.inference.samples import Sampler
from luck_ls.inference.sequential import ConfidenceSequence, MeanSequence, ProbabilitySequence
from luck_ls.ir.values import TRUE, Value, split_valuation
from luck_ls.lint.expectation_parser import ParsedExpectation
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.store import RELATIONS
from luck_ls.sampling.direct import RandomRuns
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.util.deadline import Deadline, OutOfTime

_SEED = 0
_MAX_RUNS = 1_000_000
_FIRST_CHECKPOINT = 1_000
_BATCH_DIVISOR = 8
_LIMIT_CODES = ("time-limit", "recursion-limit")


class MeasureSampler:
    """Resumable. Checkpoints are at fixed run counts, so that decisions are reproducible."""

    def __init__(
        self,
        query: CompiledQuery,
        strategy: Strategy | None,
        expectation: ParsedExpectation,
        feature: Feature,
        deadline: Deadline,
    ) -> None:
        assert feature.program is not None
        self.sequence: ConfidenceSequence = (
            ProbabilitySequence() if expectation.measure in ("P", "fail") else MeanSequence()
        )
        self._query = query
        self._expectation = expectation
        self._deadline = deadline
        self._feature_program = feature.program
        self._evaluator = ExpressionEvaluator(feature.program, query.settings, deadline)
        self._generate = self._create_generator(strategy)
        self._run_count = 0
        self._checkpoint = _FIRST_CHECKPOINT
        self._is_interrupted = False

    def advance_to_checkpoint(self) -> bool:
        """False if sampling cannot continue. Raises `LuckError`."""
        if self._is_interrupted or self._run_count >= _MAX_RUNS:
            return False
        # Sampling must not resume after an interrupted run: omitting long runs would bias the sample.
        self._is_interrupted = True
        with locate_errors(self._query.program):
            try:
                while self._run_count < self._checkpoint:
                    self._deadline.check("{:,} runs sampled", self._run_count)
                    if (observation := self._observe_run()) is not None:
                        self.sequence.add_observation(observation)
                    self._run_count += 1
            except OutOfTime, TooDeep, TrappedRunError:
                return False
            except LuckError as error:
                if error.diagnostics[0].code in _LIMIT_CODES:
                    return False
                raise
        self._is_interrupted = False
        self._checkpoint += self._checkpoint // _BATCH_DIVISOR
        return True

    def _create_generator(self, strategy: Strategy | None) -> Callable[[], Value]:
        """Each call returns a valuation, None for ∅, or the step count for the measure `steps`."""
        program, settings, rng = self._query.program, self._query.settings, Random(_SEED)
        if strategy is None:
            return RandomRuns(program, settings, self._deadline, rng).generate
        if self._expectation.measure == "steps":
            simulate = StrategySimulator(program, settings)
            return lambda: simulate(strategy, rng, self._deadline).steps
        sampler = Sampler(self._query, strategy, rng, self._deadline.remaining)

        def draw_value() -> Value:
            sampler.timeout = self._deadline.remaining
            return sampler.draw()

        return draw_value

    def _observe_run(self) -> int | None:
        """None for a run that the measure excludes: a ∅ under `mean`."""
        expectation, value = self._expectation, self._generate()
        if expectation.measure == "steps":
            return int(value)
        if expectation.measure == "fail":
            return value is None
        if value is None:
            return 0 if expectation.measure == "P" else None
        with locate_errors(self._feature_program):
            result = self._evaluator.value(split_valuation(value, len(self._query.unknowns)))
        if expectation.event:
            relation, limit = expectation.event
            return bool(RELATIONS[relation](result, limit))
        return result is TRUE.value if expectation.measure == "P" else int(result)
