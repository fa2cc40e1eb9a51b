"""ρ from simulated runs, where a chain is too large to solve."""

from collections import defaultdict

from luck_ls.backtracking.finite_tree import FiniteTree, get_success
from luck_ls.backtracking.strategy import Follow
from luck_ls.backtracking.transitions import ExplicitTransitions
from luck_ls.runtime.tree_nodes import Node
from luck_ls.util.deadline import Deadline

BATCH_COUNT = 10


class RhoEstimator:
    """Estimates all of ρ from far fewer runs than there are valuations.

    Let h(node) be π conditioned on reaching that node. A step that follows the tree preserves the expected h,
    so ρ is h(root) plus the expected sum, over a run's other steps, of the change in the expected h. That sum
    is stored as a coefficient of h for each node, and propagated to the leaves at the end. The estimator is
    unbiased, and each run contributes to every valuation below the nodes that it backtracks to.
    """

    def __init__(self, tree: FiniteTree) -> None:
        self._tree = tree
        self._run_coefficients: list[tuple[Node, float]] = []
        self._batches = [defaultdict[Node, float](float) for _ in range(BATCH_COUNT)]
        self._run_count = 0

    def record_step(self, node: Node, moves: Follow | ExplicitTransitions) -> None:
        if isinstance(moves, Follow):
            remaining_mass = 1 - sum(map(node.probability, moves.excluding))
            self._run_coefficients.append((node, float(1 / remaining_mass - 1)))
            self._run_coefficients += [
                (node.child(option), -float(node.probability(option) / remaining_mass))
                for option in moves.excluding
            ]
        else:
            self._run_coefficients.append((node, -1.0))
            self._run_coefficients += [(target, float(p)) for (target, _), p in zip(*moves, strict=True)]

    def finish_run(self) -> None:
        """Add the current run's coefficients to the next batch, round-robin."""
        batch = self._batches[self._run_count % BATCH_COUNT]
        batch[self._tree.nodes[0]] += 1
        for node, coefficient in self._run_coefficients:
            batch[node] += coefficient
        self._run_coefficients.clear()
        self._run_count += 1

    def compute_batch_estimates(self, deadline: Deadline) -> list[list[float]]:
        """Return each batch's normalised estimate, in the order of the tree's `pi`."""
        tree = self._tree
        column = {text: index for index, text in enumerate(tree.pi)}
        columns = [column[get_success(tree.nodes[node_index]).text] for node_index in tree.successes]
        node_indices = {node: node_index for node_index, node in enumerate(tree.nodes)}
        edge_probabilities = [0.0, *map(float, tree.q[1:])]
        estimates = []
        for batch in self._batches:
            deadline.check()
            masses = [0.0] * len(edge_probabilities)
            for node, coefficient in batch.items():
                masses[node_indices[node]] = coefficient
            for node_index, parent in enumerate(tree.parents):
                masses[node_index] += masses[parent] * edge_probabilities[node_index]
            estimate = [0.0] * len(column)
            for node_index, index in zip(tree.successes, columns, strict=True):
                estimate[index] += masses[node_index]
            total = sum(estimate) or 1.0
            estimates.append([mass / total for mass in estimate])
        return estimates
