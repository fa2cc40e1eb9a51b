"""Samples together with their choices, from which their likelihood under other weights follows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log2
from random import Random
from typing import NamedTuple

import numpy as np

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import OptionSet
from luck_ls.runtime.integers import count_values
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.direct import RandomRuns
from luck_ls.tuning.circuit import Vector
from luck_ls.tuning.weights import WeightedChoice
from luck_ls.util.deadline import Deadline


class RecordedRun(NamedTuple):
    value: Value
    labels: tuple[tuple[Site, Value], ...]
    exponents: Mapping[int, int]
    """The likelihood is proportional to the product of `RecordingRuns.forms` to these powers. It includes
    the options that failed and the attempts that were restarted."""
    outcomes: Sequence[tuple[int, int]]
    """The context and option index of each choice in the successful trace."""
    draw_bits: float
    """The total entropy of the draws in the successful trace."""


class _Context(NamedTuple):
    """A choice point with one tuple of written weights."""

    number: int
    indices: tuple[int, ...]
    coefficients: Sequence[Vector]
    """For each option, its weight as a linear form."""
    weights: Sequence[float]
    form_indices: dict[tuple[int, ...], int]
    """By a set of options, the index in `RecordingRuns.forms` of its total weight."""


class RecordingRuns(RandomRuns):
    """Follows `local` if `retrying` and otherwise `restart`, with `factors` in place of the written ones."""

    def __init__(
        self,
        query: CompiledQuery,
        choices: Sequence[WeightedChoice],
        factors: Vector,
        rng: Random,
        deadline: Deadline,
        *,
        retrying: bool,
    ) -> None:
        super().__init__(query.program, query.settings, deadline, rng, retrying=retrying, labels=query.labels)
        self.forms: list[Vector] = []
        """Linear forms in the factors. The last coefficient is the constant term."""
        self._inputs = np.append(factors, 1.0)
        self._units = units = np.eye(len(self._inputs))
        self._scales: dict[Site, dict[int, Vector]] = {}
        rows = iter(units)
        for choice in choices:
            scales = {weight.position: next(rows) / weight.factor for weight in choice.weights}
            self._scales |= dict.fromkeys(choice.sites, scales)
        self._context_count = 0
        self._exponents: Counter[int] = Counter()
        self._events: list[tuple[int, int] | float] = []
        """The outcomes of the current trace's choices, and the entropies of its draws."""

    def record_run(self) -> RecordedRun:
        self._exponents = Counter()
        value = None
        while value is None:
            self.monitor.check_deadline()
            self._events.clear()
            value = self.generate()
        outcomes = [event for event in self._events if isinstance(event, tuple)]
        draw_bits = sum(event for event in self._events if isinstance(event, float))
        return RecordedRun(value, self.evaluator.get_labels(), self._exponents, outcomes, draw_bits)

    def precompute(self, option_set: OptionSet) -> _Context:  # type: ignore[override]
        point, written = option_set.point, option_set.weights
        scales = self._scales.get(point.site, {}) if point.weight_sites else {}
        if scales and point.shares is not None and min(written) < 0:
            message = "A negative weight is added to others, so new weights would change which values occur."
            raise RunError(point.site, "cannot-tune", message, "Use `max 0` on the weight.")
        forms = [float(weight) * scales.get(index, self._units[-1]) for index, weight in enumerate(written)]
        coefficients = point.option_weights(forms)
        self._context_count += 1
        weights = [float(form @ self._inputs) for form in coefficients]
        return _Context(self._context_count, tuple(option_set.indices), coefficients, weights, {})

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        context: _Context = option_set.data
        remaining = context.indices
        while remaining:
            (index,) = self._rng.choices(remaining, [context.weights[each] for each in remaining])
            self._exponents[self._get_form_index(context, (index,))] += 1
            self._exponents[self._get_form_index(context, remaining)] -= 1
            marks = len(self.store.trail), len(self.store.log), len(self._events)
            self._events.append((context.number, index))
            result = options[index](environment)
            if result is not None or not self.retrying:
                return result
            self.store.undo(marks[0])
            del self.store.log[marks[1] :], self._events[marks[2] :]
            self.monitor.count_step()
            remaining = tuple([each for each in remaining if each != index])
        return None

    def _get_form_index(self, context: _Context, indices: tuple[int, ...]) -> int:
        if indices not in context.form_indices:
            context.form_indices[indices] = len(self.forms)
            self.forms.append(np.sum([context.coefficients[index] for index in indices], axis=0))
        return context.form_indices[indices]

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        self._events.append(log2(count_values(unknown.state)))
        return super().pick_integer(site, unknown)

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        self._events.append(log2(draw.solutions.count))
        return super().pick_solution(draw)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        self._events.append(log2(len(constructors)))
        return super().pick_constructor(site, unknown, constructors)
