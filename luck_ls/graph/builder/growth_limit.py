"""Notices early that a graph grows by listing values, so that a reduction can be tried."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from luck_ls.graph.affine_intervals import IntervalSplit
from luck_ls.graph.builder.exploration import Exploration

_MAX_EXITS = 300
_MAX_PATHS = 10_000
_MAX_ENUMERATED_VALUES = 5_000


class Growth(Enum):
    RESULTS = auto()
    """One call has many exits or paths."""
    DRAWS = auto()
    """Many values of draws have been enumerated."""


type GrowthHandler = Callable[[Growth], None]


class GrowthLimit:
    def __init__(self, on_growth: GrowthHandler, previous: GrowthLimit | None = None) -> None:
        """`on_growth` is called at most once for each `Growth`. The build continues unless it raises.

        If the handler of `previous` raised, `on_growth` gets the same `Growth` at the first check.
        """
        self.max_exits: float = _MAX_EXITS
        self.max_enumerated_values: float = _MAX_ENUMERATED_VALUES
        self.enumerated_count = 0
        self._unhandled: Growth | None = previous._unhandled if previous else None
        self._on_growth = on_growth

    def check(self, exploration: Exploration, split: IntervalSplit | None = None) -> None:
        """Call it after each run, and before each `split`."""
        if split and split.starts is None:
            fork = exploration.forks[exploration.draws[split.draw]]
            self.enumerated_count += fork.detail[fork.index][1]
        if self.enumerated_count > self.max_enumerated_values:
            self.max_enumerated_values, self._unhandled = inf, Growth.DRAWS
        elif len(exploration.exits) > self.max_exits or len(exploration.paths) > max(
            self.max_exits, _MAX_PATHS
        ):
            self.max_exits, self._unhandled = inf, Growth.RESULTS
        if self._unhandled:
            self._on_growth(self._unhandled)
            self._unhandled = None
