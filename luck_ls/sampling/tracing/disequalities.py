"""Disequalities between data values of one shape, such as two pairs of unknown integers.

If corresponding integers have equal finite domains, making the values differ narrows nothing. It only merges
some pairs of integers and links another, with probabilities that depend on which pairs are already merged.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, Literal, NamedTuple

from gmpy2 import mpq

from luck_ls.ir.terms import Site
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.choices import Constrain
from luck_ls.runtime.holes import NO_HOLES
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, resolve
from luck_ls.sampling.categorical import CategoricalSampler
from luck_ls.sampling.direct import RandomRuns

type Shape = Any
"""A value with None for each pair of unknowns, and 0 for each integer that both sides share."""
type Outcome = tuple[tuple[int, bool], ...] | Literal[False]
"""False for ∅. Otherwise the index of each pair that changes, and whether it is merged instead of linked."""

_MAX_PAIRS = 5
_MAX_SUBTERMS = 32


class Disequality(NamedTuple):
    site: Site
    left: Value
    right: Value
    shape: Shape
    pairs: list[tuple[Unknown, Unknown]]


class _ShapeMismatch(Exception):
    pass


def match_disequality(site: Site, left: Value, right: Value) -> Disequality | None:
    """None unless the values differ only in a few pairs of integers with equal finite domains."""
    pairs, subterm_count = [], 0

    def get_shape(one: Value, other: Value) -> Shape:
        nonlocal subterm_count
        subterm_count += 1
        one, other = resolve(one), resolve(other)
        if subterm_count > _MAX_SUBTERMS or type(one) is not type(other):
            raise _ShapeMismatch
        if type(one) is tuple and one[0] is other[0]:
            return (one[0], *map(get_shape, one[1:], other[1:])) if len(one) > 1 else one
        if type(one) is int and one == other:
            return 0
        if type(one) is not Unknown or one.sort or not all(map(has_finite_bounds, (one, other))):
            raise _ShapeMismatch
        if one.state[:3] != other.state[:3]:
            raise _ShapeMismatch
        if one is other:
            return 0
        pairs.append((one, other))
        return None

    try:
        shape = get_shape(left, right)
    except _ShapeMismatch:
        return None
    return Disequality(site, left, right, shape, pairs) if shape and 0 < len(pairs) <= _MAX_PAIRS else None


def has_finite_bounds(unknown: Unknown) -> bool:
    """Whether both bounds are numbers, and so are the same in every run."""
    return type(unknown.state[0]) is type(unknown.state[1]) is int


def require_different(store: Store, constrain: Constrain, site: Site, left: Value, right: Value) -> bool:
    """Run `left /= right && True`, wanting `True`. Returns False for ∅."""
    settled = store.decide(site, "/=", left, right)
    return settled is TRUE.value if settled else constrain(site, "/=", left, right) is not None


class OutcomeEnumerator(RandomRuns):
    """Finds the outcomes of `require_different` by running it with every sequence of options."""

    def wrap_constrain(self, constrain: Constrain) -> Constrain:
        self._constrain = constrain
        return constrain

    def build_tables(self, shape: Shape, pair_count: int) -> list[CategoricalSampler[Outcome]]:
        """By the bit mask of the pairs that are already merged. No pair is already linked."""
        return [
            self._build_table(shape, merged[::-1]) for merged in product((False, True), repeat=pair_count)
        ]

    def select_option(self, options: CategoricalSampler[int]) -> int:
        indices: list[Any] = options.table[::2]
        if len(self._taken) < len(self._prefix):
            index = self._prefix[len(self._taken)]
        else:
            index = indices[0]
            self._prefixes += [[*self._taken, other] for other in indices[1:]]
        self._taken.append(index)
        self._probability *= mpq(options.weights[indices.index(index)], sum(options.weights))
        return index

    def _build_table(self, shape: Shape, merged: tuple[bool, ...]) -> CategoricalSampler[Outcome]:
        probabilities: Counter[Outcome] = Counter()
        self._prefixes: list[list[int]] = [[]]
        while self._prefixes:
            self._prefix = self._prefixes.pop()
            self._taken: list[int] = []
            self._probability = mpq(1)
            outcome = self._run_disequality(shape, merged)
            probabilities[outcome] += self._probability
        return CategoricalSampler(list(probabilities), list(probabilities.values()))

    def _run_disequality(self, shape: Shape, merged: tuple[bool, ...]) -> Outcome:
        self.store.reset()
        ones, others = ([Unknown(None, (0, 1, NO_HOLES, ())) for _ in merged] for _ in range(2))
        others = [
            one if is_merged else other for one, other, is_merged in zip(ones, others, merged, strict=True)
        ]
        left, right = _instantiate_shape(shape, iter(ones)), _instantiate_shape(shape, iter(others))
        if not require_different(
            self.store, self._constrain, self.evaluator.program.entry.body.site, left, right
        ):
            return False
        return tuple(
            (index, resolve(one) is resolve(other))
            for index, (one, other) in enumerate(zip(ones, others, strict=True))
            if not merged[index] and (resolve(one) is resolve(other) or one.state[3])
        )


def _instantiate_shape(shape: Shape, unknowns: Iterator[Unknown]) -> Value:
    if type(shape) is tuple and len(shape) > 1:
        return shape[0], *[_instantiate_shape(field, unknowns) for field in shape[1:]]
    return next(unknowns) if shape is None else shape
