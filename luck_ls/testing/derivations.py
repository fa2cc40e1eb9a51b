"""Sampling and guided runs of one query, with the derivations that shrinking needs."""

from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple

from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.samples import Sampler
from luck_ls.testing.fresh_values import InstrumentedProgram
from luck_ls.testing.repair import GuidedGenerator
from luck_ls.testing.sketches import Derivation
from luck_ls.util.deadline import Deadline


class SamplingOptions(NamedTuple):
    strategy: Strategy
    timeout: float
    """For each value, in seconds."""
    edge_probability: float = 0.0


class DerivationSource:
    """Not thread-safe. Each component is compiled on first use."""

    def __init__(self, query: CompiledQuery, options: SamplingOptions) -> None:
        self._query = query
        self._options = options
        self._instrumented = InstrumentedProgram(query.program)
        self._rng = Random()

    @cached_property
    def generator(self) -> GuidedGenerator:
        return GuidedGenerator(self._instrumented, self._query.settings, Deadline())

    @cached_property
    def _sampler(self) -> Sampler:
        query = replace(self._query, program=self._instrumented.program, labels=self._instrumented.has_labels)
        return Sampler(
            query,
            self._options.strategy,
            self._rng,
            self._options.timeout,
            direct=True,
            edge_probability=self._options.edge_probability,
        )

    def sample(self, seed: int | bytes) -> Derivation:
        """The result depends only on `seed`."""
        self._rng.seed(seed)
        value = self._sampler.draw()
        labels = self._sampler.labels() if self._instrumented.has_labels else ()
        return self._instrumented.create_derivation(value, labels)
