"""The interface that every backtracking strategy implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.runtime.tree_nodes import Node

__all__ = ["Follow", "Memory", "Node", "Strategy", "StrategyError", "Transition", "Transitions"]

type Memory = Any
"""Any immutable, hashable value. States with the same node and equal memories are one state."""

type Transition = tuple[Node, Memory, mpq | Fraction | int]


class Follow(NamedTuple):
    """Go to a child by the tree's probabilities. This lists no children, so a draw may be of any width."""

    memory: Memory
    excluding: Collection[int] = ()
    """The indices of children to leave out. The others' probabilities are renormalised."""


type Transitions = Follow | Iterable[Transition]


class Strategy(ABC):
    """Turns a choice tree into a Markov chain whose states are pairs of a node and a memory.

    Both methods must be pure: the solver evaluates each state once, in any order.
    """

    name: str
    """The name in reports. Defaults to the class name, also for a subclass of a built-in strategy."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def initial_memory(self, root: Node) -> Memory:
        return None

    @abstractmethod
    def transitions(self, node: Node, memory: Memory) -> Transitions:
        """Return the transitions from a choice or a ∅ leaf. It is not called for other leaves."""

    def describe(self, memory: Memory) -> str | None:
        """Return a short label for `memory` in a drawing of the chain, or None to use `repr`."""
        return None


class StrategyError(Exception):
    """A strategy cannot be loaded, or violates the interface."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line
        """1-based."""

    def __str__(self) -> str:
        if self.path is None:
            return self.message
        return f"{self.path}:{self.line or 1}:1: {self.message}"
