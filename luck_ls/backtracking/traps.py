"""Evidence that a chain is not absorbing."""

from collections.abc import Sequence
from typing import NamedTuple

from luck_ls.runtime.tree_nodes import Choice, Node


class ChainTrap(NamedTuple):
    """A reachable closed set of states that contains no success."""

    nodes: Sequence[Node]
    """Without duplicates."""
    no_success: bool = False
    """Whether the tree is known to have no success, so that no strategy is absorbing."""


class TrappedRunError(Exception):
    """A simulated run entered a trap, which proves that the chain is not absorbing."""

    def __init__(self, trap: ChainTrap) -> None:
        super().__init__("the chain is not absorbing")
        self.trap = trap


def get_path(node: Node) -> list[Node]:
    """Return the path from the root, exclusive, to `node`, inclusive."""
    path = []
    while node.parent is not None:
        path.append(node)
        node = node.parent
    return path[::-1]


def format_address(node: Node) -> str:
    """Return the option indices that lead to `node`, as in `/0/2`. The root is `/`."""
    return "/" + "/".join(str(step.index) for step in get_path(node))


def get_parent_choice(node: Node) -> Choice:
    assert node.parent is not None
    choice = node.parent.content
    assert type(choice) is Choice
    return choice
