"""ρ under `restart`, `local` and `hopeless`, in one bottom-up and one top-down pass.

The strategies differ only in the backtrack target after a failure: the root, the innermost open choice or
the parent. In each, a run enters a node at most once between restarts, and a restart clears the memory.
"""

from collections.abc import Callable
from math import prod

from gmpy2 import mpq

from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.graph.retry_order import compute_try_probabilities
from luck_ls.runtime.tree_nodes import Node
from luck_ls.util.deadline import Deadline

type BacktrackTarget = Callable[[Node], Node | None]
"""Maps a failed node to the choice at which to try another option, or to None to restart."""

_ZERO, _ONE = mpq(0), mpq(1)


def solve_closed_form(
    tree: FiniteTree, get_backtrack_target: BacktrackTarget, deadline: Deadline
) -> tuple[list[mpq], mpq]:
    """Return each node's expected entry count from its parent, and the expected steps.

    `tree` must have a success and no endless run.
    """
    entry_probabilities = list(tree.q)
    # Conditional on entering a node: the probability that it fails, and of backtracking to each ancestor.
    failure_probabilities = dict.fromkeys(tree.failures, _ONE)
    exits = {index: {get_backtrack_target(tree.nodes[index]): _ONE} for index in tree.failures}
    for index in reversed(range(len(tree.nodes))):
        children = tree.get_children(index)
        if not children or exits.keys().isdisjoint(children):
            continue
        deadline.check("{:,} nodes of the choice tree left to solve", index)
        node = tree.nodes[index]
        child_exits = [exits.pop(child, {}) for child in children]
        return_probabilities = [exit_row.pop(node, _ZERO) for exit_row in child_exits]
        node_exits: dict[Node | None, mpq] = {}
        if any(return_probabilities):
            options = slice(children.start, children.stop)
            entry_probabilities[options] = compute_try_probabilities(
                tree.q[options], return_probabilities, deadline
            )
            if all(return_probabilities):
                node_exits[get_backtrack_target(node)] = failure_probabilities[index] = prod(
                    return_probabilities, start=_ONE
                )
        for child, exit_row in zip(children, child_exits, strict=True):
            for target, p in exit_row.items():
                node_exits[target] = node_exits.get(target, _ZERO) + entry_probabilities[child] * p
        if node_exits:
            exits[index] = node_exits

    attempts = 1 / (1 - exits.get(0, {}).get(None, _ZERO))
    entry_counts = tree.propagate_mass(attempts, entry_probabilities)
    backtrack_steps = sum(entry_counts[index] * p for index, p in failure_probabilities.items())
    return entry_counts, sum(entry_counts[1:], _ZERO) + backtrack_steps
