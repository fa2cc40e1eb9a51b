"""Limits on the edges of a graph: the values of its draws, once for each call that depends on them."""

from math import inf
from typing import NamedTuple

MAX_EDGES = 30_000_000
"""The limit on the positions of all columns, which bounds their memory."""


class EdgeBudget(NamedTuple):
    total: float
    with_forks: float = inf
    """A lower limit that applies once as many forks were passed, since split columns are expensive."""


UNLIMITED_EDGES = EdgeBudget(inf)


class EdgeBudgetExceeded(Exception):
    """The graph exceeds `TablingCallHandler.edge_budget`. The build can resume."""
