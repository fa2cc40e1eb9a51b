"""The entropy of whole values, in bits, as a function of the weights' factors."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import log
from typing import Any

from luck_ls.graph.grammar.weighted_grammar import Grammar, get_production_mass
from luck_ls.graph.probabilities import GrammarSymbol
from luck_ls.graph.shared_graph import Graph
from luck_ls.testing.sketches import flatten_value
from luck_ls.tuning.circuit import CircuitEvaluator, Vector
from luck_ls.tuning.models import CircuitArithmetic
from luck_ls.tuning.recorded_runs import RecordedRun
from luck_ls.tuning.sampled_search import ObjectiveFactory, Statistics
from luck_ls.tuning.targets import EntropyObjective
from luck_ls.tuning.weights import WeightedChoice
from luck_ls.util.deadline import Deadline

_MAX_SINGLETON_FRACTION = 0.05
"""If at most this fraction of a batch occurs once, the batch covers nearly all of the probability."""


class GraphEntropyModel:
    """Its one output is the entropy of the derivations: that of the values, if `graph` is unambiguous."""

    def __init__(
        self, graph: Graph, strategy: str, choices: Sequence[WeightedChoice], deadline: Deadline
    ) -> None:
        arithmetic = CircuitArithmetic(choices)
        grammar = Graph(graph.builder, graph.root, arithmetic).get_grammar(strategy, deadline)
        assert grammar is not None
        circuit = arithmetic.circuit
        nats = circuit.add_logarithm(grammar.root.mass) - _compute_mean_log_weight(grammar, arithmetic)
        self._evaluator = CircuitEvaluator(circuit, [nats])

    def compute_probabilities(self, factors: Vector) -> Vector:
        self._factors = factors
        return self._evaluator.run(factors) / log(2)

    def compute_gradient(self, partials: Vector) -> Vector:
        return self._evaluator.compute_gradient(partials / log(2)) * self._factors


def _compute_mean_log_weight(grammar: Grammar, arithmetic: CircuitArithmetic) -> Any:
    """The expected logarithm of the product of a derivation's weights."""
    means: dict[GrammarSymbol, Any] = {}
    for symbol in grammar.symbols:
        grammar.deadline.check("summing over the shared graph")
        total: Any = 0
        for production in symbol.productions:
            if mass := get_production_mass(production):
                own = arithmetic.circuit.add_logarithm(production.weight)
                total = mass * sum([means[child] for child in production.children], own) + total
        means[symbol] = total / symbol.mass if symbol.mass else 0
    return means[grammar.root]


class ValueEntropyMeasure:
    """Estimates the entropy of whole values from a batch.

    Few values are simply counted. Otherwise the estimate is the entropy of each choice in the successful
    traces, given its site and weights, plus that of the draws. That is an overestimate if several traces give
    one value, or if the context of a choice predicts its outcome.
    """

    def __init__(self) -> None:
        self._counts_values: bool | None = None
        """Fixed by the first batch, so that all estimates are comparable."""

    def __call__(self, runs: Sequence[RecordedRun]) -> tuple[Statistics, ObjectiveFactory]:
        if self._counts_values is not False:
            values = [tuple(flatten_value(run.value)) for run in runs]
            singleton_count = sum(count == 1 for count in Counter(values).values())
            self._counts_values = self._counts_values or singleton_count <= _MAX_SINGLETON_FRACTION * len(
                runs
            )
            if self._counts_values:
                return [{value: 1} for value in values], lambda keys: EntropyObjective([0] * len(keys))
        return [{**Counter(run.outcomes), None: run.draw_bits} for run in runs], _create_choice_objective


def _create_choice_objective(keys: Sequence[Hashable]) -> EntropyObjective:
    return EntropyObjective([key[0] if isinstance(key, tuple) else None for key in keys])
