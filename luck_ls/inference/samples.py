"""Values that follow a strategy's ρ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from time import monotonic
from typing import Any, NamedTuple

from luck_ls.backtracking.builtin import Local, Restart
from luck_ls.backtracking.strategy import Strategy, StrategyError
from luck_ls.backtracking.traps import TrappedRunError
from luck_ls.inference.compiled_query import CompiledQuery, Feature, locate_errors
from luck_ls.inference.outcomes import make_feature_function
from luck_ls.ir.printer import show_value
from luck_ls.ir.terms import Call, Fix, Observe, Partial, Program, Site
from luck_ls.ir.traversal import get_subterms
from luck_ls.ir.values import Value
from luck_ls.runtime.call_graph import CallGraph
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.runtime.tree_nodes import Success
from luck_ls.sampling.limits import DEFAULT_LIMITS, StreamLimits
from luck_ls.sampling.stream import Conditioning, NoSuccess, SampleStream
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.text import collapse_whitespace
lazy from luck_ls.counting import conditional_sampling
lazy from luck_ls.inference import sampling_errors

_BATCH_SECONDS = 0.002
_MAX_BATCH_SIZE = 256


class Sampler:
    """The values depend on `rng` alone: a timeout only raises `LuckError`.

    With `direct` it never moves to the shared graph. Under `local` and `restart`, each `draw` then
    depends only on what `rng` returns during it.
    """

    def __init__(
        self,
        query: CompiledQuery,
        strategy: Strategy,
        rng: Random,
        timeout: float,
        *,
        direct: bool = False,
        edge_probability: float = 0.0,
        limits: StreamLimits = DEFAULT_LIMITS,
    ) -> None:
        check_edge_probability(edge_probability, strategy)
        self._query = query
        self._strategy = strategy
        self.timeout = timeout
        self.stream = SampleStream(
            query.program,
            query.settings,
            strategy,
            rng,
            labels=query.labels,
            direct=direct,
            edge_probability=edge_probability,
            limits=limits,
            condition_draws=_condition_draws,
        )

    def draw(self) -> Value:
        batch: list[Value] = []
        self._fill_batch(batch, 1)
        return batch[0]

    def labels(self) -> tuple[tuple[Site, Value], ...]:
        """The labels of the run of the last `draw`. Requires `query.labels`."""
        with locate_errors(self._query.program), raise_recursion_limit():
            return self.stream.labels()

    def __iter__(self) -> Iterator[Value]:
        """Fast values are drawn in batches. An error is raised after the values that precede it."""
        size = 1
        while True:
            batch: list[Value] = []
            start_time = monotonic()
            try:
                self._fill_batch(batch, size)
            except Exception:
                yield from batch
                raise
            is_fast = monotonic() - start_time < _BATCH_SECONDS
            size = min(2 * size, _MAX_BATCH_SIZE) if is_fast else max(1, size // 2)
            yield from batch

    def _fill_batch(self, batch: list[Value], size: int) -> None:
        stream = self.stream
        with locate_errors(self._query.program), stream.override_limits():
            try:
                stream.fill_batch(batch, size, self.timeout)
            except (OutOfTime, TrappedRunError, NoSuccess) as error:
                raise self._make_error(error) from None

    def _make_error(self, error: Exception) -> Exception:
        failures = self.stream.failures
        if isinstance(error, OutOfTime):
            return sampling_errors.make_timeout_error(self._query, self.timeout, failures, error)
        if isinstance(error, TrappedRunError):
            return sampling_errors.make_trap_error(self._query, self._strategy.name, error.trap)
        return sampling_errors.make_unsatisfiable_error(self._query, failures)


def _condition_draws(*arguments: Any, retrying: bool) -> Conditioning:
    """Defers the import of the counting package until a stream needs it."""
    return conditional_sampling.condition_draws(*arguments, retrying=retrying)


def check_edge_probability(edge_probability: float, strategy: Strategy) -> None:
    if not 0 <= edge_probability <= 1:
        raise ValueError(f"edge_probability must be from 0 to 1, not {edge_probability}")
    if edge_probability and type(strategy) not in (Local, Restart):
        raise StrategyError(f"An edge probability needs the strategy local or restart, not {strategy.name}.")


def generate_samples(
    query: CompiledQuery,
    strategy: Strategy,
    seed: int | None,
    timeout: float,
    edge_probability: float = 0.0,
) -> Iterator[Value]:
    """An endless stream. The time limit is for each value."""
    return iter(Sampler(query, strategy, make_rng(seed), timeout, edge_probability=edge_probability))


def make_rng(seed: int | None) -> Random:
    # Random would take a seed's absolute value.
    return Random(seed if seed is None or seed >= 0 else str(seed))


class AnnotatedSample(NamedTuple):
    value: Value
    """With its text decoded."""
    text: str
    features: dict[str, str]
    """From the text of each feature, and of each label that the run passed, to its value as Luck source."""


def generate_annotated_samples(
    query: CompiledQuery,
    strategy: Strategy,
    features: Sequence[Feature],
    seed: int | None,
    timeout: float,
    edge_probability: float = 0.0,
) -> Iterator[AnnotatedSample]:
    """The values are those of `generate_samples`."""
    formatter = LabelFormatter(query.program)
    labelled = replace(query, labels=formatter.has_labels)
    sampler = Sampler(labelled, strategy, make_rng(seed), timeout, edge_probability=edge_probability)
    deadline = Deadline()
    feature_functions = {
        feature.text: make_feature_function(query, feature, deadline) for feature in features
    }
    while True:
        value = sampler.draw()
        decoded = query.program.valuation_text.decode(value)
        success = Success(value, show_value(decoded), sampler.labels() if formatter.has_labels else ())
        feature_texts = formatter.format_labels(success.observed)
        deadline.renew(timeout)
        with raise_recursion_limit():
            feature_texts |= {
                text: evaluate(success) for text, evaluate in feature_functions.items() if evaluate
            }
        yield AnnotatedSample(decoded, success.text, feature_texts)


class LabelFormatter:
    def __init__(self, program: Program) -> None:
        labels = CallGraph(program).labels
        self.has_labels = bool(labels)
        self._names = {site: collapse_whitespace(program.spans[label].text) for site, label in labels.items()}
        self._repeatable = _find_repeatable_labels(program, self._names)

    def format_labels(self, observed: Iterable[tuple[Site, Value]]) -> dict[str, str]:
        """From the text of each label in `observed` to its value as Luck source."""
        texts: dict[str, list[str]] = {}
        for site, label in observed:
            texts.setdefault(self._names[site], []).append(show_value(label))
        return {
            name: f"[{', '.join(each)}]" if name in self._repeatable else each[0]
            for name, each in texts.items()
        }


def _find_repeatable_labels(program: Program, names: Mapping[Site, str]) -> set[str]:
    """The label names that one run may record more than once. These are lists in every sample."""
    # Upper bounds on executions in one run, where 2 stands for any greater count.
    call_counts = Counter({program.entry.name: 1})
    label_counts: Counter[str] = Counter()
    # A function is visited once for each of its first two calls.
    stack = [(program.entry.body, 1)] if names else []
    while stack:
        term, count = stack.pop()
        if type(term) is Observe:
            label_counts[names[term.site]] += count
        elif type(term) is Call or type(term) is Partial:
            added = min(2 if type(term) is Partial else count, 2 - call_counts[term.function])
            if added:
                call_counts[term.function] += added
                stack.append((program.functions[term.function].body, added))
        stack += [(child, 2 if type(term) is Fix else count) for child in get_subterms(term)]
    return {name for name, count in label_counts.items() if count > 1}
