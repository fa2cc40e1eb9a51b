"""A feature's distribution as a function of the weights' factors."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from gmpy2 import mpq

from luck_ls.graph.arithmetic import ProbabilityArithmetic
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.graph.shared_graph import Graph
from luck_ls.graph.steps import BranchStep
from luck_ls.ir.terms import Program
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.tuning.circuit import Circuit, CircuitEvaluator, Vector
from luck_ls.tuning.weights import WeightedChoice
from luck_ls.util.deadline import Deadline

_RESOLUTION = 10**9
_RELATIVE_STEP = 1e-4


class Model(Protocol):
    def compute_probabilities(self, factors: Vector) -> Vector: ...

    def compute_gradient(self, partials: Vector) -> Vector:
        """A function's gradient in the log factors, given its `partials` in the last probabilities."""


class GraphModel:
    """Compiles the shared graph to a circuit. Raises `NotFactored`."""

    def __init__(
        self,
        graph: Graph,
        strategy: str,
        feature: Program,
        choices: Sequence[WeightedChoice],
        values: Sequence[str],
        deadline: Deadline,
    ) -> None:
        arithmetic = CircuitArithmetic(choices)
        grammar = Graph(graph.builder, graph.root, arithmetic).get_grammar(strategy, deadline)
        assert grammar is not None
        masses = compute_feature_masses(grammar, feature)
        self._evaluator = CircuitEvaluator(arithmetic.circuit, [masses[value] for value in values])

    def compute_probabilities(self, factors: Vector) -> Vector:
        masses = self._evaluator.run(factors)
        self._factors, self._total = factors, masses.sum()
        masses /= self._total
        self._p = masses
        return masses

    @np.errstate(all="ignore")
    def is_accurate_at(self, factors: Sequence[int], expected: Sequence[mpq]) -> bool:
        """False if the floats underflow or overflow, as they do where a run almost never succeeds."""
        actual = self.compute_probabilities(np.array(factors, float))
        return np.allclose(actual, [float(p) for p in expected], rtol=1e-6, atol=1e-12)

    def compute_gradient(self, partials: Vector) -> Vector:
        gradient = self._evaluator.compute_gradient((partials - partials @ self._p) / self._total)
        gradient *= self._factors
        return gradient


class CircuitArithmetic(ProbabilityArithmetic):
    def __init__(self, choices: Sequence[WeightedChoice]) -> None:
        self.circuit = Circuit(sum(len(choice.weights) for choice in choices))
        inputs = iter(self.circuit.inputs)
        self._scales: dict[int, Mapping[int, Any]] = {}
        """The multiplier of each written weight, by the choice's site and the weight's position."""
        for choice in choices:
            scales = {weight.position: next(inputs) / weight.factor for weight in choice.weights}
            self._scales |= dict.fromkeys(choice.sites, scales)
        self._shares: dict[tuple[ChoicePoint, Sequence[int]], Sequence[Any]] = {}

    def shares(self, branch: BranchStep) -> Sequence[Any]:
        point, written = branch.point, branch.written
        if point is None or not point.weight_sites or point.site not in self._scales:
            return branch.shares
        if (point, written) not in self._shares:
            scales = self._scales[point.site]
            scaled = [scales.get(index, 1) * mpq(weight) for index, weight in enumerate(written)]
            self._shares[point, written] = point.probabilities(written, scaled)
        return self._shares[point, written]

    def unit_series(self) -> Any:
        return self.circuit.unit_series


class RerunModel:
    """The fallback where there is no circuit: finite differences, with one exact solution per factor."""

    def __init__(self, solve: Callable[[Sequence[int]], Sequence[mpq]], start: Sequence[int]) -> None:
        self._solve = solve
        p = solve(start)
        self._affects_result = [
            solve([*start[:index], factor + 1, *start[index + 1 :]]) != p
            for index, factor in enumerate(start)
        ]

    def _solve_scaled(self, factors: Vector) -> Vector:
        return np.array([float(p) for p in self._solve([round(each * _RESOLUTION) for each in factors])])

    def compute_probabilities(self, factors: Vector) -> Vector:
        self._factors, self._p = factors, self._solve_scaled(factors)
        return self._p

    def compute_gradient(self, partials: Vector) -> Vector:
        gradient = np.zeros(len(self._factors))
        for index in np.flatnonzero(self._affects_result):
            perturbed = self._factors.copy()
            perturbed[index] *= 1 + _RELATIVE_STEP
            gradient[index] = partials @ (self._solve_scaled(perturbed) - self._p) / _RELATIVE_STEP
        return gradient
