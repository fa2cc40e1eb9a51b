"""The order in which a choice tries its options: exact weighted sampling without replacement.

Options are numbered from 1. An `OptionTable` is a list, so that generated code needs one subscript:

    number = table[getrandbits(CELL_BITS)] or select_option(table)
    table = table[CELL_COUNT + number] or remove_option(table, number)        # if that option fails

Each option has the whole number of cells that its probability covers. The other cells hold 0, and
`select_option` divides their probability. The items after the cells cache the tables of remaining options.
"""

from bisect import bisect
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from random import Random
from typing import Any

from luck_ls.sampling.categorical import sample_uniform_index

type OptionTable = list[Any]

CELL_BITS = 7
CELL_COUNT = 1 << CELL_BITS
MAX_CACHED_TABLES = 8_000
MAX_OPTIONS = 64
"""The dispatch on an option is linear in their number."""

NO_OPTIONS: OptionTable = [None]
LAST_OPTION: OptionTable = [NO_OPTIONS] * (CELL_COUNT + 1 + MAX_OPTIONS)
"""The table of a test that is settled: if its option fails, none remains."""


class OptionSelector:
    """Caches up to `max_tables` tables. A table depends only on its weights, so caching changes no value."""

    def __init__(self, rng: Random, max_tables: int = MAX_CACHED_TABLES) -> None:
        self.free_table_count = max_tables
        self._rng = rng
        self._tables: dict[tuple[tuple[int, int], ...], OptionTable] = {(): NO_OPTIONS}

    def get_table(self, weights: dict[int, int]) -> OptionTable:
        """`weights` are positive, by option number."""
        key = tuple(weights.items())
        table = self._tables.get(key)
        if table is None:
            table = _build_table(weights)
            if self.free_table_count > 0:
                self.free_table_count -= 1
                self._tables[key] = table
        return table

    def select_option(self, table: OptionTable) -> int:
        _, numbers, boundaries = table[CELL_COUNT]
        number: int = numbers[bisect(boundaries, sample_uniform_index(boundaries[-1], self._rng))]
        return number

    def remove_option(self, table: OptionTable, number: int) -> OptionTable:
        weights = table[CELL_COUNT][0].copy()
        del weights[number]
        remaining = self.get_table(weights)
        if self.free_table_count > 0 or not weights:
            table[CELL_COUNT + number] = remaining
        return remaining


def _build_table(weights: dict[int, int]) -> OptionTable:
    total = sum(weights.values())
    table: OptionTable = []
    remainders = []
    for number, weight in weights.items():
        cell_count, remainder = divmod(weight << CELL_BITS, total)
        table += [number] * cell_count
        remainders.append(remainder)
    table += [0] * (CELL_COUNT + 1 + max(weights) - len(table))
    table[CELL_COUNT] = weights, tuple(weights), tuple(accumulate(remainders))
    return table


class OptionTables(dict[Hashable, OptionTable]):
    """The tables of one choice, by the values of its weights that are not constants."""

    def __init__(
        self, selector: OptionSelector, compute_weights: Callable[[Sequence[int]], dict[int, int]]
    ) -> None:
        self._selector = selector
        self._compute_weights = compute_weights

    def __missing__(self, key: Any) -> OptionTable:
        table = self._selector.get_table(self._compute_weights(key if type(key) is tuple else (key,)))
        if self._selector.free_table_count > 0 and len(self) < MAX_CACHED_TABLES:
            self[key] = table
        return table
