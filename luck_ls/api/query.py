"""A generator: a predicate with some of its arguments unknown."""

import operator
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from random import getrandbits
from typing import Any

lazy from hypothesis.strategies import SearchStrategy

from luck_ls.api.classes import Classes
from luck_ls.inference.compiled_query import LABELS, CompiledQuery, Feature, locate_errors
from luck_ls.inference.limits import (
    DEFAULT_SAMPLES,
    DEFAULT_TESTS,
    DEFAULT_TIMEOUT,
    DEFAULT_TOLERANCE,
    DEFAULT_TOP,
    DEFAULT_TRACES,
    DEFAULT_WHY_TRACES,
)
from luck_ls.inference.requested_settings import Limit, get_raised_limits
from luck_ls.inference.results import Distribution, Profile, Traces
from luck_ls.ir.lowering import lower_feature, lower_property
from luck_ls.ir.text import TextDecoder
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.util.deadline import Deadline, Progress
lazy from luck_ls.api.hypothesis_strategy import QueryStrategy, ValueSource
lazy from luck_ls.api.reader import SourceText, read_valuation
lazy from luck_ls.backtracking.loader import load_strategy
lazy from luck_ls.backtracking.strategy import Strategy
lazy from luck_ls.counting.enumeration import enumerate_valuations
lazy from luck_ls.explain.explanation import Explanation, explain_value, make_type_error
lazy from luck_ls.fields.analysis import FieldLimits, compute_fields
lazy from luck_ls.fields.results import Fields
lazy from luck_ls.inference.chains import build_chain_report
lazy from luck_ls.inference.comparison import iterate_comparisons
lazy from luck_ls.inference.distribution import DistributionQuestion, iterate_distributions
lazy from luck_ls.inference.overview import Overview, iterate_overviews
lazy from luck_ls.inference.probability import Probability, add_outcomes, compute_probability
lazy from luck_ls.inference.profile import iterate_profiles
lazy from luck_ls.inference.requests import DistributionRequest, RequestedMethod, SolverOptions
lazy from luck_ls.inference.samples import (
    AnnotatedSample,
    check_edge_probability,
    generate_annotated_samples,
    generate_samples,
)
lazy from luck_ls.inference.strategy_results import ChainReport, Comparison
lazy from luck_ls.inference.traces import list_traces
lazy from luck_ls.lint.expectation_parser import parse_expectation
lazy from luck_ls.lint.expectations import Expectation, decide_expectation
lazy from luck_ls.lint.query_lint import lint_query
lazy from luck_ls.lint.suggestions import tune_or_suggest
lazy from luck_ls.render.dot import format_chain_dot, format_tree_dot
lazy from luck_ls.runtime.call_graph import CallGraph
lazy from luck_ls.testing.derivations import SamplingOptions
lazy from luck_ls.testing.properties import PropertyTest
lazy from luck_ls.testing.verdicts import Verdict
lazy from luck_ls.tuning.formulas import compute_formulas
lazy from luck_ls.tuning.results import Formulas, Tuning
lazy from luck_ls.tuning.targets import make_target, parse_tolerance

_EXTEND_PI_SECONDS = 3.0


class Query:
    """`Module.query` makes one. Its values are those of its unknowns: a tuple, unless there is just one."""

    def __init__(
        self, checked: CheckedModule, compiled: CompiledQuery, classes: Classes, recreate: Callable[[], Query]
    ) -> None:
        """`recreate` is a picklable call that returns an equivalent query."""
        self.checked = checked
        self.compiled = compiled
        self._classes = classes
        self._recreate = recreate

    def __repr__(self) -> str:
        return f"<Luck query {self.text}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.call, (self._recreate,)

    @property
    def text(self) -> str:
        return self.compiled.text

    @property
    def unknowns(self) -> tuple[str, ...]:
        return self.compiled.unknowns

    @property
    def depth(self) -> int:
        return self.compiled.settings.depth

    @property
    def int_range(self) -> tuple[int, int]:
        return self.compiled.settings.int_range

    @property
    def raised(self) -> list[Limit]:
        """Which of `"int_range"` and `"depth"` are above their defaults, to fit the predicate."""
        return get_raised_limits(self.compiled)

    @property
    def has_labels(self) -> bool:
        """Whether it can reach a `collect` or `#TRACE`, whose labels are the feature `@labels`."""
        return CallGraph(self.compiled.program).has_labels

    def compile_feature(self, text: str) -> Feature:
        """A Luck expression over the unknowns, or one of `@size`, `@depth`, `@count C` and `@labels`."""
        if text.strip() == LABELS:
            return Feature(LABELS, None)
        return Feature(text, lower_feature(self.checked, self.compiled.program, text))

    @raise_recursion_limit()
    def distribution(
        self,
        strategy: str | Strategy | None = None,
        *,
        feature: str | None = None,
        top: int | None = DEFAULT_TOP,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float | None = None,
        use_full_timeout: bool | None = None,
        progress: Progress | None = None,
    ) -> Distribution:
        """π, or ρ under a strategy. `top=None` lists every outcome. Asking again resumes an inexact result.

        Bounds stop at 30 equal digits, unless `use_full_timeout`, which a `timeout` implies.
        """
        options = SolverOptions(
            method, samples, timeout is not None if use_full_timeout is None else use_full_timeout
        )
        request = self._create_request(strategy, feature, top, options)
        return DistributionQuestion(request, _create_deadline(timeout, progress)).solve()

    def distributions(
        self,
        strategy: str | Strategy | None = None,
        *,
        feature: str | None = None,
        top: int | None = DEFAULT_TOP,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> Generator[Distribution]:
        """Each improvement of `distribution`: estimates, then bounds, then the result with `is_final`."""
        options = SolverOptions(method, samples, use_full_timeout=timeout is not None)
        request = self._create_request(strategy, feature, top, options)
        return _raise_limit_per_item(iterate_distributions(request, _create_deadline(timeout, progress)))

    def iterate_overviews(
        self,
        strategy: str | Strategy | None = None,
        *,
        features: Sequence[str | None] = (None,),
        top: int | None = DEFAULT_TOP,
        options: SolverOptions | None = None,
        with_companions: bool = True,
        is_progressive: bool = True,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> Generator[list[Overview]]:
        """Like `distributions`, with an overview for each of `features`, as the command and editor show it.

        `with_companions` adds π to ρ, and ρ under `local` to a π that is nearly all ∅.
        """
        resolved = None if strategy is None else _resolve_strategy(strategy)
        requests = [
            self._create_request(resolved, each, top, options or SolverOptions()) for each in features
        ]
        deadline = _create_deadline(timeout, progress)
        updates = iterate_overviews(
            requests, deadline, with_companions=with_companions, is_progressive=is_progressive
        )
        with closing(_raise_limit_per_item(updates)) as limited_updates:
            for (pi, rho), *others in limited_updates:
                # The graph is not read between rounds, when a suspended solver may be using it.
                if pi and rho and Overview(pi, rho).is_final:
                    pi = self.extend_pi(pi, rho, timeout=_EXTEND_PI_SECONDS)
                yield [Overview(pi, rho), *others]

    @raise_recursion_limit()
    def _create_request(
        self, strategy: str | Strategy | None, feature: str | None, top: int | None, options: SolverOptions
    ) -> DistributionRequest:
        return DistributionRequest(
            self.compiled,
            None if strategy is None else _resolve_strategy(strategy),
            None if feature is None else self.compile_feature(feature),
            top,
            options,
        )

    @raise_recursion_limit()
    def extend_pi(
        self, pi: Distribution, rho: Distribution, *, timeout: float = DEFAULT_TIMEOUT
    ) -> Distribution:
        """`pi`, extended to list the values that `rho` lists, where their π can be found exactly."""
        if pi.method != "exact" or pi.feature is not None or not pi.omitted:
            return pi
        listed = pi.as_dict()

        def iterate_missing_values() -> Iterator[Value]:
            for outcome in rho.outcomes:
                if outcome.value not in listed:
                    # A value can be longer than a program may be.
                    with suppress(LuckError):
                        yield self.read_raw_value(SourceText(outcome.value))

        return add_outcomes(self.compiled, pi, iterate_missing_values(), Deadline(timeout))

    @raise_recursion_limit()
    def probability(
        self,
        value: object,
        strategy: str | Strategy | None = None,
        *,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Probability:
        """The probability of one value, in Python or as Luck source, under π or under a strategy's ρ."""
        resolved = None if strategy is None else _resolve_strategy(strategy)
        return compute_probability(
            self.compiled,
            resolved,
            self.read_raw_value(value),
            Deadline(timeout),
            SolverOptions(method, samples),
        )

    @raise_recursion_limit()
    def value(self, text: str) -> Any:
        """Luck source, such as an outcome of `distribution`, as a Python value."""
        return self._get_converter()(self.read_raw_value(SourceText(text)))

    @property
    def _valuation_text(self) -> TextDecoder:
        return self.compiled.program.valuation_text

    def _get_converter(self) -> Callable[[Value], Any]:
        """The function from a valuation in `ir.values` form to Python."""
        to_python, decoder = self._classes.to_python, self._valuation_text
        return (lambda value: to_python(decoder.decode(value))) if decoder.has_text else to_python

    def read_raw_value(self, value: object) -> Value:
        """A valuation in `ir.values` form, from Python or Luck source. A wrong type raises `TypeError`."""
        return read_valuation(self.checked, self._classes, self.compiled, value)

    @raise_recursion_limit()
    def test(
        self,
        expression: str,
        strategy: str | Strategy = "local",
        *,
        tests: int = DEFAULT_TESTS,
        seed: int | None = None,
        edge_probability: float = 0.0,
        timeout: float | None = None,
        use_full_timeout: bool | None = None,
        progress: Progress | None = None,
    ) -> Verdict:
        """Test a Boolean expression over the unknowns. A failure is in the result, and is not raised.

        The proof stops after a few seconds, unless `use_full_timeout`, which a `timeout` implies.
        `edge_probability` adds a search among `tests` more values, which are biased as in `samples`.
        """
        if tests < 1:
            raise ValueError(f"tests must be 1 or more, not {tests}")
        verdict = PropertyTest(
            self.compiled,
            _resolve_strategy(strategy),
            Feature(expression.strip(), lower_property(self.checked, self.compiled.program, expression)),
            Deadline(DEFAULT_TIMEOUT if timeout is None else timeout, progress),
            use_full_timeout=timeout is not None if use_full_timeout is None else use_full_timeout,
        ).compute_verdict(tests, getrandbits(31) if seed is None else seed, edge_probability)
        if verdict.counterexample is not None:
            verdict = replace(verdict, value=self._get_converter()(verdict.value))
        return verdict

    @raise_recursion_limit()
    def fields(
        self,
        strategy: str | Strategy = "local",
        *,
        timeout: float | None = None,
        use_full_timeout: bool | None = None,
        progress: Progress | None = None,
    ) -> Fields:
        """The distribution of each field of the values under ρ, beside the uniform one over the solutions.

        The exact computation stops after 2 seconds, unless `use_full_timeout`, which a `timeout` implies.
        """
        deadline = Deadline(DEFAULT_TIMEOUT if timeout is None else timeout, progress)
        limits = FieldLimits()
        if timeout is not None if use_full_timeout is None else use_full_timeout:
            limits = FieldLimits(stage_seconds=deadline.remaining / 3)
        return compute_fields(self.checked, self.compiled, _resolve_strategy(strategy), limits, deadline)

    @raise_recursion_limit()
    def why(
        self,
        value: object,
        strategy: str | Strategy | None = None,
        *,
        limit: int = DEFAULT_WHY_TRACES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Explanation:
        """The probability and traces of a value, in Python or as Luck source, or what excludes it."""
        try:
            raw = self.read_raw_value(value)
        except TypeError:
            if isinstance(value, str):
                raise make_type_error(self.compiled, value) from None
            raise
        resolved = None if strategy is None else _resolve_strategy(strategy)
        return explain_value(self.compiled, raw, resolved, limit, Deadline(timeout, progress))

    @raise_recursion_limit()
    def expect(
        self, expectation: str, *, timeout: float = DEFAULT_TIMEOUT, progress: Progress | None = None
    ) -> Expectation:
        """Decide an expectation such as `P(nodes tree >= 5) >= 30%`. The result is true only if it passed."""
        span = Source("<expectation>", expectation.strip()).full_span
        return decide_expectation(
            self.checked, self.compiled, parse_expectation(span), Deadline(timeout, progress)
        )

    @raise_recursion_limit()
    def health(
        self, *, timeout: float = DEFAULT_TIMEOUT, progress: Progress | None = None
    ) -> list[Diagnostic]:
        """Its health warnings, and `unfinished-health-check` if a check reached `timeout`."""
        span = Source("<query>", self.text).full_span
        warnings, is_complete = lint_query(self.checked, self.compiled, span, Deadline(timeout, progress))
        if is_complete:
            return warnings
        message = "The health check did not finish, so warnings may be missing."
        hint = "Raise `timeout`, or use a smaller query."
        return [*warnings, Diagnostic("unfinished-health-check", span, message, hint, "information")]

    @raise_recursion_limit()
    def traces(
        self,
        *,
        limit: int = DEFAULT_TRACES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Traces:
        return list_traces(self.compiled, limit, Deadline(timeout, progress))

    @raise_recursion_limit()
    def profile(
        self,
        *,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Profile:
        """How often a run takes each branch, what each draw gives, and where runs end in ∅."""
        options, deadline = SolverOptions(method, samples), Deadline(timeout, progress)
        (profile,) = iterate_profiles(self.compiled, options, deadline, is_progressive=False)
        return profile

    def profiles(
        self,
        *,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Generator[Profile]:
        """Each improvement of `profile`. The last has `is_final`."""
        options, deadline = SolverOptions(method, samples), Deadline(timeout, progress)
        return _raise_limit_per_item(iterate_profiles(self.compiled, options, deadline))

    @raise_recursion_limit()
    def formulas(
        self,
        symbols: str | Sequence[str],
        strategy: str | Strategy | None = None,
        *,
        feature: str | None = None,
        top: int | None = DEFAULT_TOP,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Formulas:
        """`distribution`, with these constants left as symbols where they are weights."""
        return compute_formulas(
            self.checked,
            self.compiled,
            [symbols] if isinstance(symbols, str) else symbols,
            None if strategy is None else _resolve_strategy(strategy),
            None if feature is None else self.compile_feature(feature),
            top,
            Deadline(timeout, progress),
        )

    @raise_recursion_limit()
    def tune(
        self,
        feature: str | None = None,
        *,
        mean: object = None,
        uniform: bool = False,
        shares: Mapping[Any, object] | None = None,
        entropy: bool = False,
        strategy: str | Strategy = "local",
        tolerance: object = DEFAULT_TOLERANCE,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Tuning:
        """Weights that give a feature a mean, a uniform distribution, or a share for each of some values.

        With `entropy`, they maximise the entropy of `feature`, or of whole values if it is None.
        A number may be a text such as `"1/3"` or `"30%"`. No file changes until the result's `write()`.
        """
        return tune_or_suggest(
            self.checked,
            self.compiled,
            _resolve_strategy(strategy),
            self.compile_feature("@size" if feature is None else feature),
            make_target(mean, uniform, shares, entropy, has_feature=feature is not None),
            parse_tolerance(tolerance),
            SolverOptions(method, samples),
            Deadline(timeout, progress),
        )

    @raise_recursion_limit()
    def compare(
        self,
        strategies: Sequence[str | Strategy] = (),
        *,
        distance: str = "kl",
        step_cost: float = 0.01,
        with_builtins: bool = False,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Comparison:
        """Each strategy's distance from π, expected steps and cost.

        With no strategies, or `with_builtins`, this covers the built-in ones and finds the best `hopeless:B`.
        """
        (comparison,) = iterate_comparisons(
            self.compiled,
            [_resolve_strategy(strategy) for strategy in strategies],
            distance,
            step_cost,
            Deadline(timeout, progress),
            with_builtins=with_builtins,
            options=SolverOptions(method, samples),
            is_progressive=False,
        )
        return comparison

    def comparisons(
        self,
        strategies: Sequence[str | Strategy] = (),
        *,
        distance: str = "kl",
        step_cost: float = 0.01,
        with_builtins: bool = False,
        method: RequestedMethod = "auto",
        samples: int = DEFAULT_SAMPLES,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> Generator[Comparison]:
        """Each improvement of `compare`. The last has `is_final`."""
        comparisons = iterate_comparisons(
            self.compiled,
            [_resolve_strategy(strategy) for strategy in strategies],
            distance,
            step_cost,
            Deadline(timeout, progress),
            with_builtins=with_builtins,
            options=SolverOptions(method, samples),
        )
        return _raise_limit_per_item(comparisons)

    @raise_recursion_limit()
    def chain(
        self,
        strategy: str | Strategy = "local",
        *,
        limit: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> ChainReport:
        """A strategy's Markov chain: its states, Q and R. Past `limit` states, this raises `LuckError`."""
        return build_chain_report(
            self.compiled, _resolve_strategy(strategy), limit, Deadline(timeout, progress)
        )

    def dot(
        self,
        strategy: str | Strategy | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
    ) -> str:
        """The choice tree, or a strategy's chain, in Graphviz's DOT."""
        if strategy is None:
            return format_tree_dot(self.traces(timeout=timeout, progress=progress))
        return format_chain_dot(self.chain(strategy, timeout=timeout, progress=progress))

    @raise_recursion_limit()
    def sample(
        self,
        n: int,
        strategy: str | Strategy = "local",
        *,
        seed: int | None = None,
        edge_probability: float = 0.0,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> list[Any]:
        """The first `n` of `samples`."""
        if n < 0:
            raise ValueError(f"n must be 0 or more, not {n}")
        return list(
            islice(self.samples(strategy, seed=seed, edge_probability=edge_probability, timeout=timeout), n)
        )

    def samples(
        self,
        strategy: str | Strategy = "local",
        *,
        seed: int | None = None,
        edge_probability: float = 0.0,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Iterator[Any]:
        """An infinite stream of Python values that follow ρ. The time limit is for each one.

        With `edge_probability`, that share of integer draws is instead an end of the domain, or 0.
        """
        return map(
            self._get_converter(),
            self.generate_raw_samples(
                strategy, seed=seed, edge_probability=edge_probability, timeout=timeout
            ),
        )

    def enumerate(self, *, timeout: float = DEFAULT_TIMEOUT) -> Iterator[Any]:
        """Every value once, by increasing `@size`, lazily. The time limit is for each one."""
        return map(self._get_converter(), self.enumerate_raw(timeout=timeout))

    def enumerate_raw(self, *, timeout: float = DEFAULT_TIMEOUT) -> Iterator[Value]:
        """The valuations of `enumerate` in `ir.values` form."""
        program, deadline = self.compiled.program, Deadline(timeout)
        values = _raise_limit_per_item(enumerate_valuations(program, self.compiled.settings, deadline))
        with locate_errors(program):
            for value in values:
                yield value
                deadline.renew(timeout)

    def hypothesis(
        self,
        strategy: str | Strategy = "local",
        *,
        edge_probability: float = 0.0,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> SearchStrategy[Any]:
        """For `@given`. Its values are distributed as `samples`, and shrink to other values of the query."""
        if find_spec("hypothesis") is None:
            raise ModuleNotFoundError("this needs Hypothesis: install luck-ls[hypothesis]", name="hypothesis")
        options = SamplingOptions(_resolve_strategy(strategy), timeout, edge_probability)
        check_edge_probability(edge_probability, options.strategy)
        return QueryStrategy(self._create_value_source(), options, self._get_converter())

    def _create_value_source(self) -> ValueSource:
        return ValueSource.from_query(self.compiled)

    def generate_raw_samples(
        self,
        strategy: str | Strategy = "local",
        *,
        seed: int | None = None,
        edge_probability: float = 0.0,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Iterator[Value]:
        """An infinite stream of valuations in `ir.values` form. The time limit is for each one."""
        return generate_samples(self.compiled, _resolve_strategy(strategy), seed, timeout, edge_probability)

    def generate_annotated_samples(
        self,
        strategy: str | Strategy = "local",
        *,
        features: Sequence[str] = (),
        seed: int | None = None,
        edge_probability: float = 0.0,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Iterator[AnnotatedSample]:
        """Raw samples, each with its text, `features`, and the labels of `collect` and `#TRACE`."""
        compiled_features = [self.compile_feature(text) for text in features]
        return generate_annotated_samples(
            self.compiled, _resolve_strategy(strategy), compiled_features, seed, timeout, edge_probability
        )


def _create_deadline(timeout: float | None, progress: Progress | None) -> Deadline:
    return Deadline(DEFAULT_TIMEOUT if timeout is None else timeout, progress)


def _raise_limit_per_item[T](items: Generator[T]) -> Generator[T]:
    """The caller's code between two items runs with its own recursion limit."""
    try:
        while True:
            with raise_recursion_limit():
                item = next(items, None)
            if item is None:
                return
            yield item
    finally:
        with raise_recursion_limit():
            items.close()


def _resolve_strategy(strategy: str | Strategy) -> Strategy:
    return load_strategy(strategy) if isinstance(strategy, str) else strategy
