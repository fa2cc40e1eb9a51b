"""Testing a property on a query's values: how likely a test is to fail, and a small value that does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature
from luck_ls.inference.cutoffs import find_possible_limits, find_reached_limits, widen_limits
from luck_ls.inference.limits import DEFAULT_TIMEOUT
from luck_ls.inference.probability import create_failure_question
from luck_ls.inference.requested_settings import Limit
from luck_ls.inference.results import ZERO, Distribution
from luck_ls.inference.samples import Sampler, check_edge_probability, make_rng
from luck_ls.ir.terms import Program
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.stack_inspection import ENDLESS_HINT, find_runaway_site
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.testing.counterexamples import CounterexampleSearch
from luck_ls.testing.derivations import SamplingOptions
from luck_ls.testing.property_evaluator import PropertyEvaluator
from luck_ls.testing.sketches import flatten_value
from luck_ls.testing.verdicts import Verdict
from luck_ls.util.deadline import THREAD_CLOCK, Deadline, OutOfTime, get_time
from luck_ls.util.statistics import compute_wilson_interval
from luck_ls.util.tasks import run_interleaved
from luck_ls.util.text import quote_code

_NONTERMINATION_FRACTION = 0.5
"""A test that takes this much of the time limit and does not finish is an error."""
_MAX_PROOF_UNEXPLORED = mpq(1, 10**6)
"""Wider bounds are less informative than the estimate."""
_MAX_COMPARED_FAILURES = 100


class StageLimits(NamedTuple):
    """The seconds for which each stage may run, at the default time limit."""

    initial_tests: float = 3.0
    """After this, the tests continue only while no other stage has decided the verdict."""
    proof: float = 4.0
    probe: float = 0.5
    negation: float = 1.0
    search: float = 4.0
    shrinking: float = 5.0

    def scale(self, factor: float) -> StageLimits:
        return StageLimits(*(seconds * factor for seconds in self))


DEFAULT_STAGE_LIMITS = StageLimits()


class _TestRunner:
    """Runs seeded tests."""

    def __init__(
        self, query: CompiledQuery, strategy: Strategy, program: Program, seed: int, deadline: Deadline
    ) -> None:
        self.test_count = self.failure_count = 0
        self.elapsed_seconds = 0.0
        self._failures: list[Value] = []
        self._deadline = deadline
        self._show_value = query.program.valuation_text.show
        self._evaluator = PropertyEvaluator(query, program, deadline)
        self._sampler = Sampler(query, strategy, make_rng(seed), deadline.remaining)
        self._values = iter(self._sampler)
        self._nontermination_seconds = deadline.remaining * _NONTERMINATION_FRACTION

    def get_smallest_failure(self) -> Value:
        return min(self._failures, key=lambda value: len(flatten_value(value)), default=None)

    def run_tests(self, is_done: Callable[[], bool]) -> None:
        """Until `is_done`, or the time limit. It always starts the first test."""
        while not self.test_count or not is_done():
            if self.test_count:
                self._deadline.check("{:,} tests run", self.test_count)
            start, wall_start = get_time(), monotonic()
            try:
                self._run_test()
            except LuckError as error:
                is_slow = monotonic() - wall_start >= self._nontermination_seconds
                if error.diagnostics[0].code != "time-limit" or is_slow or not self.test_count:
                    raise
                return
            self.elapsed_seconds += get_time() - start

    def _run_test(self) -> None:
        self._sampler.timeout = self._deadline.remaining
        value = next(self._values)
        try:
            fails = self._evaluator.is_counterexample(value)
        except OutOfTime as stop:
            text = quote_code(self._show_value(value))
            message = f"The property was still running at the time limit, on {text}."
            error = RunError(
                find_runaway_site(self._evaluator.program, stop), "time-limit", message, ENDLESS_HINT
            )
            raise LuckError(self._evaluator.make_diagnostic(error)) from None
        self.test_count += 1
        self.failure_count += fails
        if fails and self.failure_count <= _MAX_COMPARED_FAILURES:
            self._failures.append(value)


class PropertyTest:
    """Interleaves three tasks: the tests, the exact failure probability, and the counterexample search."""

    def __init__(
        self,
        query: CompiledQuery,
        strategy: Strategy,
        feature: Feature,
        deadline: Deadline,
        *,
        use_full_timeout: bool,
        limits: StageLimits = DEFAULT_STAGE_LIMITS,
    ) -> None:
        """With `use_full_timeout`, the proof and the shrinking have no limit but `deadline`."""
        assert feature.program is not None
        self._query = query
        self._strategy = strategy
        self._feature = feature
        self._program = feature.program
        self._deadline = deadline
        self._limits = limits.scale(deadline.remaining / DEFAULT_TIMEOUT) if use_full_timeout else limits
        self._use_full_timeout = use_full_timeout
        self._tests_finished = self._proof_finished = False
        self._proof: Distribution | None = None
        """The exact solvers' result, if it is exact or tight bounds."""
        self._cutoffs: tuple[Limit, ...] = ()
        self._has_checked_proof_cutoffs = False
        self._counterexample: tuple[CounterexampleSearch, Value] | None = None
        self._shrunk: Verdict | None = None

    def compute_verdict(self, tests: int, seed: int, edge_probability: float = 0.0) -> Verdict:
        check_edge_probability(edge_probability, self._strategy)
        runner = _TestRunner(self._query, self._strategy, self._program, seed, self._deadline)
        search = CounterexampleSearch(self._query, self._program, seed)
        edge_options = SamplingOptions(self._strategy, self._deadline.remaining, edge_probability)

        search_edges = partial(search.search_edges, edge_options, tests) if edge_probability else None

        def find_and_shrink() -> None:
            self._find_counterexample(runner, search, search_edges, seed)
            if self._counterexample:
                self._shrink(self._create_verdict(runner, tests, seed))

        tasks: list[Callable[[], None]] = [
            partial(self._run_tests, runner, tests),
            partial(self._prove, runner),
        ]
        run_interleaved([*tasks, find_and_shrink], self._deadline)
        if not runner.test_count:
            runner.run_tests(lambda: True)
        verdict = self._add_proof(self._create_verdict(runner, tests, seed))
        if self._counterexample is None and runner.failure_count:
            self._counterexample = search, runner.get_smallest_failure()
        if self._counterexample is None:
            if self._is_proved and not self._has_checked_proof_cutoffs:
                self._update_cutoffs()
            return replace(verdict, cutoffs=self._cutoffs)
        shrunk = self._shrunk or self._shrink(verdict)
        query = self._counterexample[0].query
        return replace(
            verdict,
            counterexample=shrunk.counterexample,
            value=shrunk.value,
            error=shrunk.error,
            notes=[*verdict.notes, *(note for note in shrunk.notes if note not in verdict.notes)],
            cutoffs=self._cutoffs,
            counterexample_settings=None if query is self._query else query.settings,
        )

    @property
    def _failure_probability(self) -> mpq:
        """A proved lower bound."""
        return self._proof.get_mass(TRUE.name) if self._proof else ZERO

    @property
    def _is_proved(self) -> bool:
        """Within the query's settings."""
        proof = self._proof
        is_exact = proof is not None and proof.method == "exact" and proof.absorbing is not False
        return is_exact and not self._failure_probability

    def _has_initial_tests(self, runner: _TestRunner) -> bool:
        return self._tests_finished or (
            runner.test_count > 0 and runner.elapsed_seconds >= self._limits.initial_tests
        )

    def _run_tests(self, runner: _TestRunner, tests: int) -> None:
        def is_done() -> bool:
            return runner.test_count >= tests or (
                self._has_initial_tests(runner)
                and bool(runner.failure_count or self._counterexample or self._is_proved)
            )

        try:
            runner.run_tests(is_done)
        finally:
            self._tests_finished = True

    def _prove(self, runner: _TestRunner) -> None:
        try:
            # The tests go first, since an error in one of them is reported best.
            _wait_until(lambda: self._has_initial_tests(runner))
            deadline = (
                self._deadline if self._use_full_timeout else self._deadline.at_most(self._limits.proof)
            )
            evaluator = PropertyEvaluator(self._query, self._program, deadline)
            result = create_failure_question(
                self._query, self._strategy, self._program, evaluator.is_counterexample, deadline
            ).solve(checks_method=False)
            if result.unexplored <= _MAX_PROOF_UNEXPLORED:
                self._proof = result
        finally:
            self._proof_finished = True

    def _add_proof(self, estimate: Verdict) -> Verdict:
        proof = self._proof
        if proof is None:
            return estimate
        if proof.absorbing is False:
            note = f"There is no ρ, so the figure describes these tests alone. {proof.notes[0].message}"
            return replace(estimate, notes=[note])
        return replace(
            estimate,
            method=proof.method,
            p=self._failure_probability,
            unexplored=proof.unexplored,
            interval=None,
        )

    def _find_counterexample(
        self,
        runner: _TestRunner,
        search: CounterexampleSearch,
        search_edges: Callable[[Deadline], Value] | None,
        seed: int,
    ) -> None:
        """Tries each source in order of preference. A failing test is preferred to all searches."""
        limit = self._deadline.at_most

        def iterate_candidates() -> Iterator[tuple[CounterexampleSearch, Value]]:
            _wait_until(lambda: self._has_initial_tests(runner))
            yield search, None
            proof_end = monotonic() + self._limits.proof
            _wait_until(
                lambda: self._proof_finished or bool(runner.failure_count) or monotonic() >= proof_end
            )
            yield search, None
            if not self._is_proved:
                if search_edges:
                    yield search, search_edges(limit(self._limits.search))
                yield search, search.search_negation(limit(self._limits.negation))
            if not self._proof_finished:
                yield from self._iterate_widened_candidates(seed)
                _wait_until(lambda: self._proof_finished or bool(runner.failure_count))
                yield search, None
            if self._failure_probability:
                yield (
                    search,
                    search.search_exhaustively(
                        self._deadline if self._use_full_timeout else limit(self._limits.search)
                    ),
                )
            else:
                yield from self._iterate_widened_candidates(seed)
            _wait_until(lambda: self._tests_finished)
            yield search, None

        for source, value in iterate_candidates():
            if runner.failure_count:
                source, value = search, runner.get_smallest_failure()
            if value is not None:
                self._counterexample = source, value
                return

    def _iterate_widened_candidates(self, seed: int) -> Iterator[tuple[CounterexampleSearch, Value]]:
        """Searches beyond the default limits, unless it has done so for the same `_cutoffs`."""
        previous_cutoffs = self._cutoffs
        self._update_cutoffs()
        if self._cutoffs in ((), previous_cutoffs):
            return
        queries = widen_limits(self._query, self._cutoffs, self._program)
        for query in queries:
            search = CounterexampleSearch(query, self._program, seed, is_widened=True)
            yield (
                search,
                search.search_negation(self._deadline.at_most(2 * self._limits.negation / len(queries))),
            )
            yield search, search.search_randomly(self._deadline.at_most(self._limits.search / len(queries)))

    def _update_cutoffs(self) -> None:
        """A proof stands only if the default limits are proved to restrict no run."""
        is_proved = self._is_proved
        limits = set(self._cutoffs) or find_reached_limits(
            self._query, self._deadline.at_most(self._limits.probe)
        )
        if is_proved and not limits:
            limits = find_possible_limits(self._query, self._deadline)
        self._cutoffs, self._has_checked_proof_cutoffs = tuple(sorted(limits)), is_proved

    def _shrink(self, verdict: Verdict) -> Verdict:
        assert self._counterexample is not None
        search, value = self._counterexample
        deadline = (
            self._deadline if self._use_full_timeout else self._deadline.at_most(self._limits.shrinking)
        )
        self._shrunk = search.shrink_counterexample(verdict, value, deadline)
        return self._shrunk

    def _create_verdict(self, runner: _TestRunner, tests: int, seed: int) -> Verdict:
        query = self._query
        explicit: dict[Limit, bool] = {
            "int_range": query.has_explicit_range,
            "depth": query.has_explicit_depth,
        }
        return Verdict(
            query.text,
            query.unknowns,
            self._feature.text,
            self._strategy.name,
            seed,
            "estimate",
            mpq(runner.failure_count, runner.test_count),
            samples=runner.test_count,
            interval=compute_wilson_interval(runner.failure_count, runner.test_count),
            requested_tests=tests,
            settings=query.settings,
            explicit_limits=tuple(limit for limit, is_explicit in explicit.items() if is_explicit),
            parameter_depths=tuple(
                (each.name, each.depth) for each in query.program.unknowns if each.depth is not None
            ),
        )


def _wait_until(condition: Callable[[], bool]) -> None:
    """Give the turns of the current task to the others."""
    while not condition():
        THREAD_CLOCK.suspend()
