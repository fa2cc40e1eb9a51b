"""Deciding expectations. A verdict comes from an exact figure, from bounds, or from a sequential test."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Literal

from gmpy2 import mpq

from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature
from luck_ls.inference.distribution import DistributionQuestion
from luck_ls.inference.requests import DistributionRequest, SolverOptions
from luck_ls.inference.results import ZERO, Distribution, InferenceMethod
from luck_ls.inference.sequential import ERROR_RATE, Bounds, ConfidenceSequence
from luck_ls.lint.expectation_parser import ParsedExpectation
from luck_ls.lint.observations import MeasureSampler
from luck_ls.lint.static_checks import compile_expectation_feature, relocate_diagnostic
from luck_ls.runtime.store import RELATIONS
from luck_ls.syntax.diagnostics import Diagnostic, LuckError, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.util.deadline import Deadline
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_percent,
    format_percent_range,
    format_quantity,
    format_real,
)
from luck_ls.util.tasks import find_first

ExpectationVerdict = Literal["passed", "failed", "undecided"]

CONFIDENCE = f"{1 - ERROR_RATE:.1%}"

_EXACT_PROBABILITY_SECONDS, _EXACT_MEAN_SECONDS = 2.0, 5.0
"""The time before a statistical verdict is accepted: longer for a mean, whose test is asymptotic."""
_TIGHT_BOUNDS = mpq(1, 10**6)
"""Sampling cannot improve on bounds that are this narrow."""


@dataclass(frozen=True)
class Expectation:
    """The verdict on an expectation. It is true only if it passed, so it can be asserted."""

    span: Span
    verdict: ExpectationVerdict
    message: str
    value: mpq | None = None
    """Under `bounds`, the true value is between `value` and `value + unexplored`. None if unknown."""
    method: InferenceMethod | None = None
    unexplored: mpq = ZERO
    samples: int | None = None
    interval: Bounds | None = None
    """For an estimate: contains the true value with 99.9% confidence."""
    fixes: tuple[QuickFix, ...] = ()
    """For a failed `-- expect` line: edits after which it passes."""

    @property
    def is_statistical(self) -> bool:
        return self.method == "estimate" and self.verdict != "undecided"

    def __bool__(self) -> bool:
        return self.verdict == "passed"

    def __str__(self) -> str:
        return f"{self.verdict}: {self.message}"

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "message": self.message,
            "value": None if self.value is None else str(self.value),
            "method": self.method,
            "unexplored": str(self.unexplored),
            "statistical": self.is_statistical,
            "samples": self.samples,
            "interval": self.interval and [str(end) for end in self.interval],
        }

    @property
    def diagnostic(self) -> Diagnostic | None:
        if self.verdict == "failed":
            hint = (
                " ".join(f"{fix.title}." for fix in self.fixes) or "Change the weights, or the expectation."
            )
            return Diagnostic("failed-expectation", self.span, self.message, hint, fixes=self.fixes)
        if self.verdict == "undecided":
            hint = "Allow more time, use a smaller query, or widen the margin around the true value."
            return Diagnostic("undecided-expectation", self.span, self.message, hint, "warning")
        if self.is_statistical:
            return Diagnostic("statistical-expectation", self.span, self.message, severity="information")
        return None


def decide_expectation(
    checked: CheckedModule,
    query: CompiledQuery,
    expectation: ParsedExpectation,
    deadline: Deadline,
    *,
    max_exact_seconds: float = inf,
) -> Expectation:
    """`max_exact_seconds` bounds the time before sampling starts; 0 disables the exact solvers.

    Raises `LuckError` for an error in the expectation's expression, or in a run.
    """
    feature = compile_expectation_feature(checked, query.program, expectation)
    try:
        return _ExpectationChecker(query, expectation, feature, deadline).find_verdict(
            max_exact_seconds=max_exact_seconds
        )
    except LuckError as error:
        span = expectation.expression or expectation.span
        raise LuckError(
            *(relocate_diagnostic(each, "<feature>", span) for each in error.diagnostics)
        ) from None


class _ExpectationChecker:
    """Tries the exact solvers first, and then interleaves them with a sequential test."""

    def __init__(
        self, query: CompiledQuery, expectation: ParsedExpectation, feature: Feature, deadline: Deadline
    ) -> None:
        self._query = query
        self._expectation = expectation
        self._feature = feature
        self._deadline = deadline
        self._strategy = load_strategy(expectation.strategy) if expectation.strategy else None
        self._may_be_trapped = expectation.strategy == "parent"
        self._solved = self._sampled = _make_undecided(expectation)

    def find_verdict(self, max_exact_seconds: float) -> Expectation:
        deadline = self._deadline
        if max_exact_seconds:
            seconds = _EXACT_PROBABILITY_SECONDS if self._expectation.is_probability else _EXACT_MEAN_SECONDS
            seconds = min(seconds, max_exact_seconds, deadline.remaining / 2)
            for solve in self._solve, self._solve_by_pi:
                stage = deadline.at_most(seconds)
                if (result := solve(stage)) is not None:
                    # Samples cannot improve on tight bounds, but the exact figure may need only more time.
                    is_interrupted = result.verdict == "undecided" and not stage.remaining
                    final = self._solve(deadline) if is_interrupted else None
                    return result if final is None else final
                seconds /= 2
        solvers = [self._sample, lambda: self._solve(deadline)] if max_exact_seconds else [self._sample]
        if (result := find_first(solvers, deadline)) is not None:
            return result
        return self._sampled if self._sampled.method else self._solved

    @cached_property
    def _sampler(self) -> MeasureSampler:
        return MeasureSampler(self._query, self._strategy, self._expectation, self._feature, self._deadline)

    def _compute_bounds(self, strategy: Strategy | None, deadline: Deadline) -> Distribution:
        request = DistributionRequest(self._query, strategy, self._feature, None, SolverOptions("exact"))
        return DistributionQuestion(request, deadline).solve(checks_method=False)

    def _solve(self, deadline: Deadline) -> Expectation | None:
        distribution = self._compute_bounds(self._strategy, deadline)
        self._may_be_trapped &= not distribution.absorbing
        result = _judge_distribution(self._expectation, distribution)
        self._solved = result if result.method else self._solved
        has_tight_bounds = result.method == "bounds" and result.unexplored < _TIGHT_BOUNDS
        return result if result.verdict != "undecided" or has_tight_bounds else None

    def _solve_by_pi(self, deadline: Deadline) -> Expectation | None:
        if self._expectation.measure != "P" or self._expectation.strategy in (None, "parent"):
            return None
        return _judge_by_pi_bounds(self._expectation, self._compute_bounds(None, deadline))

    def _sample(self) -> Expectation | None:
        while self._sampled.verdict == "undecided" and self._sampler.advance_to_checkpoint():
            if interval := self._sampler.sequence.compute_interval():
                result = _judge_interval(self._expectation, self._sampler.sequence, interval)
                if result and self._may_be_trapped:
                    # Samples cannot show that ρ exists.
                    return None
                self._sampled = result
        return None if self._sampled.verdict == "undecided" else self._sampled


def _judge_by_pi_bounds(expectation: ParsedExpectation, pi: Distribution) -> Expectation | None:
    """Backtracking only redistributes the ∅ mass, so ρ is between π and π plus that mass."""
    if pi.method == "estimate" or pi.diverge or not pi.groups:
        return None
    bounds = replace(pi, method="bounds", fail=ZERO, unexplored=pi.unexplored + pi.fail)
    decided = _judge_distribution(expectation, bounds)
    return None if decided.verdict == "undecided" else decided


def _judge_distribution(expectation: ParsedExpectation, distribution: Distribution) -> Expectation:
    name = _format_measure(expectation)
    if distribution.absorbing is False:
        reason = " ".join(note.message for note in distribution.notes[:1])
        return Expectation(expectation.span, "failed", f"{name} does not exist, as there is no ρ. {reason}")
    if expectation.measure == "mean" and distribution.method == "exact" and not distribution.groups:
        return Expectation(expectation.span, "failed", f"{name} does not exist, as no run succeeds.")
    value, unexplored = _get_measure(expectation, distribution), distribution.unexplored
    if value is None or unexplored == 1 or distribution.method == "estimate":
        return _make_undecided(expectation)
    verdict = _compare_interval(expectation, value, value + unexplored)
    if unexplored:
        formatted = f"within {format_percent_range((float(value), float(value + unexplored)))}"
    else:
        formatted = (
            f"{format_fraction(value)} ({format_percent(value)})"
            if expectation.is_probability
            else format_quantity(value)
        )
    return Expectation(
        expectation.span,
        verdict,
        _format_message(expectation, formatted, verdict),
        value,
        distribution.method,
        unexplored,
    )


def _judge_interval(
    expectation: ParsedExpectation, sequence: ConfidenceSequence, interval: Bounds
) -> Expectation:
    (low, high), value, count = interval, sequence.get_estimate(), sequence.sample_count
    verdict = _compare_interval(expectation, low, high)
    if expectation.is_probability:
        formatted, ends = format_estimated_percent(value), format_percent_range((float(low), float(high)))
    else:
        formatted, ends = f"≈{format_real(value)}", f"{format_real(low)} to {format_real(high)}"
    basis = f"{ends} with {CONFIDENCE} confidence, from {format_counted_noun(count, 'sample')}"
    label = "The estimate is" if verdict == "undecided" else "This verdict is statistical:"
    message = f"{_format_message(expectation, formatted, verdict)} {label} {basis}."
    return Expectation(
        expectation.span, verdict, message, value, "estimate", samples=count, interval=interval
    )


def _compare_interval(expectation: ParsedExpectation, low: mpq, high: mpq) -> ExpectationVerdict:
    verdicts = {
        _evaluate_on_interval(relation, low, high, limit) for relation, limit in expectation.conditions
    }
    return "failed" if False in verdicts else "undecided" if None in verdicts else "passed"


def _format_message(expectation: ParsedExpectation, formatted: str, verdict: ExpectationVerdict) -> str:
    ending = {
        "passed": "which is",
        "failed": "but is expected to be",
        "undecided": "which leaves it undecided whether it is",
    }[verdict]
    return f"{_format_measure(expectation)} is {formatted}, {ending} {expectation.expected}."


def _get_measure(expectation: ParsedExpectation, distribution: Distribution) -> mpq | None:
    if expectation.event:
        relation, limit = expectation.event
        return sum(
            (p for text, p in distribution.get_masses().items() if RELATIONS[relation](mpq(text), limit)),
            ZERO,
        )
    if expectation.measure == "P":
        return distribution.get_masses().get("True", ZERO)
    if expectation.measure == "fail":
        return distribution.fail
    # Unexplored runs may have any value, so they leave a mean unbounded.
    if distribution.method == "bounds":
        return None
    return distribution.mean if expectation.measure == "mean" else distribution.steps


def _evaluate_on_interval(relation: str, low: mpq, high: mpq, limit: mpq) -> bool | None:
    """True if the relation holds on all of `low..high`, False if on none of it, else None."""
    results = {RELATIONS[relation](each, limit) for each in (low, high, min(max(limit, low), high))}
    return bool(results.pop()) if len(results) == 1 else None


def _format_measure(expectation: ParsedExpectation) -> str:
    return f"`{expectation.name}` under {expectation.strategy or 'π'}"


def _make_undecided(expectation: ParsedExpectation) -> Expectation:
    message = (
        f"{_format_measure(expectation)} was not found in time, so it "
        f"is undecided whether it is {expectation.expected}."
    )
    return Expectation(expectation.span, "undecided", message)
