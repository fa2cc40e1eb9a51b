"""Finite sets of values, as grammars without cycles.

A set is a union of *alternatives*: a constructor with a set for each field, or some integers.

    T(0, 3) = Empty | Node {1} T(0, 1) T(1, 3) | Node {2} T(0, 2) T(2, 3)

Counting, sampling and ordering require that the alternatives of each set are disjoint; see `determinization`.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import prod
from random import Random
from typing import Any

from luck_ls.ir.values import Constructor, Value, construct_value, get_tuple_constructor
from luck_ls.runtime.solutions import Continuations, Selector, SolutionSet
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.util.interval_sets import Intervals, count_integers, get_nth_integer, partition_intervals

type Row = tuple[TermSet, ...]
type Alternative = tuple[Constructor, Row] | tuple[Intervals, tuple[()]]


class TermSet:
    def __init__(self, count: int, expand: Callable[[], list[Alternative]], shape_key: object = None) -> None:
        """`expand` is called when the alternatives are first needed. None of them may be empty."""
        self.shape_key = shape_key or self
        """Equal for sets that differ only in their integers."""
        self.count = count
        self._expand = expand
        self.only_value: Value = None
        """Caches the value of a set that has just one."""

    @staticmethod
    def from_alternatives(alternatives: list[Alternative]) -> TermSet:
        return TermSet(sum(map(count_alternative, alternatives)), lambda: alternatives)

    @staticmethod
    def from_intervals(intervals: Intervals) -> TermSet:
        return TermSet.from_alternatives([(intervals, ())])

    @cached_property
    def alternatives(self) -> list[Any]:
        return self._expand()

    @cached_property
    def _sampler(self) -> CategoricalSampler[Any]:
        return CategoricalSampler(self.alternatives, list(map(count_alternative, self.alternatives)))

    def sample(self, rng: Random) -> Value:
        """A set with one value uses no randomness, so the cache `only_value` does not affect a seed."""
        if self.count == 1:
            head, fields = self.alternatives[0]
        else:
            sampler = self._sampler
            head, fields = sampler.table[index := bisect(sampler.cuts, rng.random())] or sampler.break_tie(
                index, rng
            )
        if fields:
            value: Value = (head,)
            for field in fields:
                value += (field.sample(rng) if field.only_value is None else field.only_value,)
        elif type(head) is tuple:
            value = get_nth_integer(head, sample_uniform_index(count_integers(head), rng))
        else:
            value = head.value
        if self.count == 1:
            self.only_value = value
        return value


def count_alternative(alternative: Alternative) -> int:
    head, fields = alternative
    return prod([field.count for field in fields]) if isinstance(head, Constructor) else count_integers(head)


class TermSetBuilder:
    """Creates one object for each set of integers and for each product."""

    def __init__(self) -> None:
        self._sets: dict[Alternative, TermSet] = {}

    def get_set(self, alternative: Any) -> TermSet:
        if alternative not in self._sets:
            self._sets[alternative] = TermSet.from_alternatives([alternative])
        return self._sets[alternative]

    def convert(self, value: Value) -> TermSet:
        """The set for `value`, any part of which may be a `TermSet`."""
        if type(value) is TermSet:
            return value
        if type(value) is int:
            return self.get_set((((value, value),), ()))
        return self.get_set((value[0], tuple([self.convert(field) for field in value[1:]])))


class TermSolutions(SolutionSet):
    """`tuples` has one tuple for each solution; see `create_row_set`."""

    def __init__(self, tuples: TermSet) -> None:
        self.tuples = tuples
        self.count = tuples.count

    def sample(self, rng: Random) -> Sequence[Value]:
        return self.tuples.sample(rng)[1:]  # type: ignore[no-any-return]

    def descend(self, select: Selector) -> Sequence[Value]:
        return _descend_rows([(row, 1, self.tuples) for _, row in self.tuples.alternatives], select)[0]


def create_row_set(rows: Sequence[Row]) -> TermSet:
    return TermSet.from_alternatives([(get_tuple_constructor(len(row)), row) for row in rows])


def _descend_rows(rows: list[tuple[Row, int, TermSet]], select: Selector) -> tuple[list[Value], set[TermSet]]:
    """Select a value for each column. A row has the weight of each of its tuples, and the set that owns it.

    Also returns the owners of the rows that contain the result.
    """
    values = []
    for column in range(len(rows[0][0])):
        weights: dict[TermSet, int] = {}
        for row, weight, _ in rows:
            for later in row[column + 1 :]:
                weight *= later.count
            weights[row[column]] = weights.get(row[column], 0) + weight
        value, containing = _descend_sets(weights, select)
        rows = [entry for entry in rows if entry[0][column] in containing]
        values.append(value)
    return values, {owner for _, _, owner in rows}


def _list_entries(sets: Iterable[TermSet]) -> list[tuple[Any, Row, TermSet]]:
    """Each alternative, with the set that owns it."""
    return [(head, fields, owner) for owner in sets for head, fields in owner.alternatives]


def _descend_sets(weights: dict[TermSet, int], select: Selector) -> tuple[Value, set[TermSet]]:
    """Select a value from sets that may overlap. Each value has the total weight of the sets that hold it."""
    entries = _list_entries(weights)
    if not isinstance(first := entries[0][0], Constructor):
        return _descend_integers([(head, owner) for head, _, owner in entries], weights, select)
    masses = [0] * len(first.siblings)
    for head, fields, owner in entries:
        masses[head.index] += weights[owner] * count_alternative((head, fields))
    cumulative = [0, *accumulate(masses)]
    constructor = first.siblings[
        select(Continuations(cumulative.__getitem__, 0, len(masses) - 1, first.siblings))
    ]
    rows = [(fields, weights[owner], owner) for head, fields, owner in entries if head is constructor]
    values, containing = _descend_rows(rows, select)
    return construct_value(constructor, values), containing


def _descend_integers(
    entries: list[tuple[Intervals, TermSet]], weights: dict[TermSet, int], select: Selector
) -> tuple[int, set[TermSet]]:
    parts = list(partition_intervals(entries))
    lows = [low for low, _, _ in parts]
    densities = [sum([weights[owner] for owner in owners]) for _, _, owners in parts]
    bases = [
        0,
        *accumulate([(high - low + 1) * each for (low, high, _), each in zip(parts, densities, strict=True)]),
    ]

    def count_below(bound: int) -> int:
        index = max(bisect(lows, bound) - 1, 0)
        low, high, _ = parts[index]
        return bases[index] + densities[index] * max(min(bound, high + 1) - low, 0)

    value = select(Continuations(count_below, lows[0], parts[-1][1], ()))
    return value, set(parts[bisect(lows, value) - 1][2])


def iterate_values(sets: Sequence[TermSet]) -> Iterator[tuple[Value, set[TermSet]]]:
    """Each value of the union of `sets` in order, with the sets that hold it."""
    entries = _list_entries(sets)
    if entries and not isinstance(entries[0][0], Constructor):
        for low, high, owners in partition_intervals([(head, owner) for head, _, owner in entries]):
            containing = set(owners)
            for value in range(low, high + 1):
                yield value, containing
        return
    for constructor in sorted({head for head, _, _ in entries}, key=lambda head: head.index):
        rows = [(fields, owner) for head, fields, owner in entries if head is constructor]
        yield from _iterate_rows(constructor.value, rows)


def _iterate_rows(prefix: Value, rows: list[tuple[Row, TermSet]]) -> Iterator[tuple[Value, set[TermSet]]]:
    if not rows[0][0]:
        yield prefix, {owner for _, owner in rows}
        return
    rests: dict[TermSet, list[tuple[Row, TermSet]]] = {}
    for row, owner in rows:
        rests.setdefault(row[0], []).append((row[1:], owner))
    for value, containing in iterate_values(list(rests)):
        yield from _iterate_rows((*prefix, value), [rest for first in containing for rest in rests[first]])
