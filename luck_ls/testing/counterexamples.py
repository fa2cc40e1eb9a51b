"""Searching for a counterexample that sampling is unlikely to find, and shrinking one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from luck_ls.backtracking.builtin import Local
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.grammar.ranking import rank_derivations
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.samples import generate_samples, make_rng
from luck_ls.ir.terms import Program
from luck_ls.ir.values import FALSE, Value
from luck_ls.runtime.outcomes import RunError
from luck_ls.sampling.direct import RandomRuns
from luck_ls.sampling.swarm import SwarmRuns
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.testing.derivations import DerivationSource, SamplingOptions
from luck_ls.testing.property_evaluator import PropertyEvaluator
from luck_ls.testing.shrinker import Shrinker
from luck_ls.testing.sketches import Derivation
from luck_ls.testing.verdicts import Verdict
from luck_ls.util.deadline import Deadline, OutOfTime

_NEGATED_RUNS = 100
_RANDOM_RUNS = 1_000
_SAMPLE_TIMEOUT_SECONDS = 1.0
_MAX_ENUMERATED = 1_000_000
_RESOURCE_ERROR_CODES = ("recursion-limit", "integer-limit")
_ACTIVITY = "searching for a counterexample"


class CounterexampleSearch:
    """Under the settings of `query`. A failed search returns None."""

    def __init__(
        self, query: CompiledQuery, property_program: Program, seed: int, *, is_widened: bool = False
    ) -> None:
        self.query = query
        self._seed = seed
        self._is_widened = is_widened
        self._property = PropertyEvaluator(query, property_program, Deadline())
        self._source = DerivationSource(query, SamplingOptions(Local(), _SAMPLE_TIMEOUT_SECONDS))
        self._generator = self._source.generator

    def search_negation(self, deadline: Deadline) -> Value:
        """The property, run as a generator of values that make it `False`, gives sketches for the query."""
        return self._find_failure(self._generate_negations(deadline), deadline)

    def search_randomly(self, deadline: Deadline) -> Value:
        """With randomly biased weights."""
        return self._find_failure(self._generate_randomly(deadline), deadline)

    def search_edges(self, options: SamplingOptions, count: int, deadline: Deadline) -> Value:
        """Among `count` samples whose integers are biased by `options.edge_probability`."""
        return self._find_failure(self._generate_edges(options, count, deadline), deadline)

    def search_exhaustively(self, deadline: Deadline) -> Value:
        return self._find_failure(self._enumerate_values(deadline), deadline)

    def shrink_counterexample(self, verdict: Verdict, value: Value, deadline: Deadline) -> Verdict:
        property_evaluator, notes = self._property, list(verdict.notes)
        property_evaluator.evaluator.deadline = Deadline()
        failure = property_evaluator.find_failure(value)
        property_evaluator.evaluator.deadline = self._generator.monitor.deadline = deadline

        def is_failure(candidate: Derivation) -> bool:
            nonlocal value
            is_same = property_evaluator.has_same_failure(failure, candidate.value)
            if is_same and candidate.order < Derivation(value).order:
                value = candidate.value
            return is_same

        try:
            Shrinker(self._generator, self._find_derivation(value, is_failure), is_failure).shrink()
        except OutOfTime:
            notes.append("Shrinking stopped at its time limit, so there may be a smaller counterexample.")
        error = property_evaluator.make_diagnostic(failure) if isinstance(failure, RunError) else None
        return replace(
            verdict,
            counterexample=self.query.program.valuation_text.show(value),
            value=value,
            error=error,
            notes=notes,
        )

    def _find_derivation(self, value: Value, is_failure: Callable[[Derivation], bool]) -> Derivation:
        """Return `value` with its `fresh` values if a guided run infers them, or else a failing sample."""
        initial = Derivation(value)
        nearest = self._generator.search_nearest(initial.sketch)
        if nearest and nearest.value_tokens == initial.value_tokens:
            return nearest
        with suppress(LuckError):
            for seed in range(self._seed, self._seed + _RANDOM_RUNS):
                self._generator.monitor.check_deadline()
                if is_failure(sample := self._source.sample(seed)):
                    return sample
        return initial

    def _find_failure(self, values: Iterator[Value], deadline: Deadline) -> Value:
        self._property.evaluator.deadline = self._generator.monitor.deadline = deadline
        with suppress(OutOfTime, TooLarge):
            for value in values:
                if value is not None and self._is_counterexample(value):
                    return value
        return None

    def _is_counterexample(self, value: Value) -> bool:
        failure = self._property.find_failure(value)
        # Widened limits give extreme values, on which a true property can exceed the evaluator's limits.
        if self._is_widened and isinstance(failure, RunError):
            return failure.code not in _RESOURCE_ERROR_CODES
        return bool(failure)

    def _generate_negations(self, deadline: Deadline) -> Iterator[Value]:
        program = self._property.program
        runs = RandomRuns(program, self.query.settings, deadline, make_rng(self._seed), retrying=True)
        runs.evaluator.entry = runs.evaluator.compiler.routine(program.entry.name, FALSE)
        for _ in range(_NEGATED_RUNS):
            deadline.check(_ACTIVITY)
            with suppress(RunError):
                negation = runs.generate()
                if negation is not None and (
                    nearest := self._generator.search_nearest(Derivation(negation).sketch)
                ):
                    yield nearest.value

    def _generate_randomly(self, deadline: Deadline) -> Iterator[Value]:
        program, settings, rng = self.query.program, self.query.settings, make_rng(self._seed)
        runs = SwarmRuns(program, settings, deadline, rng)
        for _ in range(_RANDOM_RUNS):
            deadline.check(_ACTIVITY)
            with suppress(RunError):
                yield runs.generate()

    def _generate_edges(self, options: SamplingOptions, count: int, deadline: Deadline) -> Iterator[Value]:
        strategy, timeout, edge_probability = options
        for value in islice(
            generate_samples(self.query, strategy, self._seed, timeout, edge_probability), count
        ):
            deadline.check(_ACTIVITY)
            yield value

    def _enumerate_values(self, deadline: Deadline) -> Iterator[Value]:
        graph = get_shared_graph(self.query.program, self.query.settings, deadline)
        if grammar := graph.get_grammar("restart", deadline):
            yield from (value for _, value in islice(rank_derivations(grammar), _MAX_ENUMERATED))
