"""Enumerates the leaves of a choice tree in order of decreasing probability."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import log

from gmpy2 import mpq

from luck_ls.runtime.choice_tree import ChoiceTree
from luck_ls.runtime.limits import TooDeep
from luck_ls.runtime.tree_nodes import Choice, Node
from luck_ls.util.deadline import Deadline, OutOfTime

MAX_NODES = 2_000_000
_INITIAL_EXPANSION_TIMEOUT = 0.1
_TIMEOUT_PENALTY = log(1000)


class BestFirstSearch:
    """Iteration stops at the deadline, and can resume with a later one.

    A node whose expansion times out may not terminate, so it is requeued with a lower priority.
    """

    def __init__(self, tree: ChoiceTree) -> None:
        self.unexplored = mpq(1)
        self.too_deep: TooDeep | None = None
        """Set if some run was left unexplored because it nests too deeply."""
        self.node_count = 0
        self._tree = tree
        self._expansion_timeout = _INITIAL_EXPANSION_TIMEOUT
        self._postponed: set[Node] = set()
        self._order = count(0, -1)
        # Ties go to the newest node, so that the options of a wide draw are expanded incrementally.
        self._frontier: list[tuple[float, int, Node, mpq]] = [(0.0, 1, tree.root, mpq(1))]

    @property
    def can_resume(self) -> bool:
        return bool(self._frontier) and self.node_count < MAX_NODES

    def iterate_leaves(self, deadline: Deadline) -> Iterator[tuple[Node, mpq]]:
        while self.can_resume:
            try:
                deadline.check("{:,} nodes of the choice tree explored", self.node_count)
            except OutOfTime:
                return
            cost, _, node, probability = heappop(self._frontier)
            self.node_count += 1
            if node not in self._postponed and (parent := node.parent) is not None:
                parent_content = parent.content
                if (
                    type(parent_content) is Choice
                    and parent_content.weighted is None
                    and node.index + 1 < parent_content.width
                ):
                    self._enqueue(cost, parent.child(node.index + 1), probability)
            if not node.is_expanded:
                self._tree.monitor.deadline = deadline.at_most(self._expansion_timeout)
            try:
                content = node.content
            except OutOfTime:
                self._expansion_timeout *= 3
                self._postponed.add(node)
                self._enqueue(cost + _TIMEOUT_PENALTY, node, probability)
                continue
            except TooDeep as error:
                self.too_deep = error
                continue
            if type(content) is Choice:
                for index, edge_probability in enumerate(content.weighted or (mpq(1, content.width),)):
                    edge_cost = log(int(edge_probability.denominator)) - log(int(edge_probability.numerator))
                    self._enqueue(cost + edge_cost, node.child(index), probability * edge_probability)
            else:
                self.unexplored -= probability
                yield node, probability

    def _enqueue(self, cost: float, node: Node, probability: mpq) -> None:
        heappush(self._frontier, (cost, next(self._order), node, probability))
