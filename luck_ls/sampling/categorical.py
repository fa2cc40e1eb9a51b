"""Exact weighted sampling that usually consumes one float."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from gmpy2 import mpq

_CELLS = 1 << 53
"""`Random.random` gives the start of one of this many equal cells."""


class CategoricalSampler[Outcome]:
    """Partitions [0, 1) by weight. A cell that contains a boundary is a tie, resolved by more bits.

        cuts            0.33…3     0.33…4
        table       a   |    None   |   b

    To sample, read `table[bisect(cuts, rng.random())]`; if that is None, call `break_tie` with the index.
    """

    __slots__ = ("cuts", "table", "weights")

    def __init__(self, outcomes: Sequence[Outcome], weights: Sequence[int] | Sequence[mpq]) -> None:
        """Each weight is positive, and no outcome is None."""
        self.weights = weights
        self.table: list[Outcome | None] = [None] * (2 * len(outcomes) - 1)
        self.table[::2] = outcomes
        self.cuts: list[float] = []
        *boundaries, total = accumulate(weights)
        end = 0
        for boundary in boundaries:
            cell, remainder = divmod(boundary * _CELLS, total)
            start, end = max(int(cell), end), int(cell) + bool(remainder)
            self.cuts += start / _CELLS, end / _CELLS

    def select(self, uniform: float, rng: Random) -> Outcome:
        """The outcome when `rng.random()` has given `uniform`."""
        outcome = self.table[table_index := bisect(self.cuts, uniform)]
        return self.break_tie(table_index, rng) if outcome is None else outcome

    def get_interval(self, outcome: Outcome) -> tuple[float, float]:
        """The half-open interval of the values of `random` that select `outcome` without a tie."""
        table_index, cuts = self.table.index(outcome), [0.0, *self.cuts, 1.0]
        return cuts[table_index], cuts[table_index + 1]

    def break_tie(self, table_index: int, rng: Random) -> Outcome:
        outcome = self.table[2 * select_by_weight(self.weights, self.cuts[table_index - 1], rng)]
        assert outcome is not None
        return outcome


def select_by_weight(weights: Sequence[int] | Sequence[mpq], uniform: float, rng: Random) -> int:
    """The index that a `CategoricalSampler` selects when `rng.random()` gives `uniform`, without a table."""
    boundaries = list(accumulate(weights))
    cell, cell_count, total = int(uniform * _CELLS), _CELLS, boundaries[-1]
    while True:
        index = bisect(boundaries, mpq(cell * total, cell_count))
        if (cell + 1) * total <= boundaries[index] * cell_count:
            return index
        cell, cell_count = cell << 64 | rng.getrandbits(64), cell_count << 64


def sample_uniform_index(count: int, rng: Random) -> int:
    """`rng.randrange(count)`, in a third of the time."""
    bits = (count - 1).bit_length()
    while (number := rng.getrandbits(bits)) >= count:
        pass
    return number
