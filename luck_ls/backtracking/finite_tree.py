"""A fully expanded choice tree."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from typing import cast

from gmpy2 import mpq

from luck_ls.backtracking.limits import MAX_TREE_DEPTH, MAX_TREE_NODES, ChainLimitError
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Choice, Node, Success
from luck_ls.util.deadline import Deadline

_PROBE_COUNT = 16


class FiniteTree:
    """Nodes are indexed breadth-first, so a parent precedes its children, which are contiguous."""

    def __init__(self, root: Node, deadline: Deadline, limit: int = MAX_TREE_NODES) -> None:
        _check_estimated_size(root, limit, deadline)
        self.nodes = nodes = [root]
        self.parents = parents = [0]
        self.q: list[mpq] = [mpq(1)]
        """The probability of the edge into each node."""
        self.successes: list[int] = []
        self.failures: list[int] = []
        self.endless: list[int] = []
        self._first_child: list[int] = []
        for index, node in enumerate(nodes):
            if not index & 255:
                deadline.check("{:,} nodes of the choice tree expanded", index)
            self._first_child.append(len(nodes))
            content = node.content
            if type(content) is Choice:
                if len(nodes) + content.width > limit:
                    raise ChainLimitError(f"the choice tree has more than {limit:,} nodes")
                if node.depth >= MAX_TREE_DEPTH:
                    raise ChainLimitError(f"the choice tree is more than {MAX_TREE_DEPTH:,} choices deep")
                nodes += map(node.child, range(content.width))
                parents += [index] * content.width
                self.q += get_option_probabilities(content)
            elif type(content) is Success:
                self.successes.append(index)
            else:
                (self.failures if type(content) is Failure else self.endless).append(index)
        self._first_child.append(len(nodes))

    def get_children(self, index: int) -> range:
        return range(self._first_child[index], self._first_child[index + 1])

    def propagate_mass(self, root_mass: mpq, edge_factors: Sequence[mpq]) -> list[mpq]:
        """Return the mass at each node: its parent's mass times its entry in `edge_factors`."""
        masses = [root_mass]
        for parent, factor in zip(self.parents[1:], edge_factors[1:], strict=True):
            masses.append(masses[parent] * factor)
        return masses

    def select_success_masses(self, masses: Sequence[mpq]) -> list[tuple[Node, mpq]]:
        return [(self.nodes[index], masses[index]) for index in self.successes]

    @cached_property
    def pi(self) -> dict[str, mpq]:
        """The probability of each valuation under π."""
        return sum_by_valuation(self.select_success_masses(self.propagate_mass(mpq(1), self.q)))

    @cached_property
    def conditioned_pi(self) -> dict[str, mpq]:
        """P: π without ∅, renormalised."""
        total = sum(self.pi.values())
        return {text: p / total for text, p in self.pi.items()}


def get_option_probabilities(choice: Choice) -> Sequence[mpq]:
    return choice.weighted or [mpq(1, choice.width)] * choice.width


def get_success(leaf: Node) -> Success:
    return cast(Success, leaf.content)


def sum_by_valuation(leaves: Iterable[tuple[Node, mpq]]) -> dict[str, mpq]:
    return sum_by_key((get_success(leaf).text, p) for leaf, p in leaves)


def sum_by_key(masses: Iterable[tuple[str, mpq]]) -> dict[str, mpq]:
    sums: dict[str, mpq] = {}
    for text, p in masses:
        sums[text] = sums[text] + p if text in sums else p
    return sums


def _check_estimated_size(root: Node, limit: int, deadline: Deadline) -> None:
    """Raise `ChainLimitError` early if random paths show that the tree is far above `limit` nodes.

    The expected product of the widths along a uniformly random path is at most the number of leaves (Knuth),
    so by Markov's inequality a tree within the limit is rejected with probability below 1/1,000.
    """
    rng = Random(0)
    for _ in range(_PROBE_COUNT):
        node, estimated_leaves = root, 1
        while width := node.width:
            deadline.check()
            estimated_leaves *= width
            if estimated_leaves > 1000 * _PROBE_COUNT * limit:
                raise ChainLimitError(f"random paths put the choice tree far above {limit:,} nodes")
            node = node.child(rng.randrange(width))
