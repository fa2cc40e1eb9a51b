"""Choice trees built from a description instead of a program, and strategies for testing them."""

from fractions import Fraction
from pathlib import Path
from random import Random
from typing import NamedTuple

from gmpy2 import mpq
from hypothesis import settings
from hypothesis import strategies as st

from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.strategy import Follow, Strategy
from luck_ls.backtracking.traps import format_address
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.tree_nodes import Choice, Endless, Node, Success

BACKOFF = f"{Path(__file__).parents[2] / 'examples' / 'strategies' / 'backoff.py'}:Backoff"
BUILTINS = ["restart", "parent", "local", "hopeless", "hopeless:0", "hopeless:1", "hopeless:2"]
FAIL, LOOP = "∅", "…"

seeded_settings = settings(max_examples=150, derandomize=True, deadline=None, database=None)


class Fork(NamedTuple):
    options: tuple
    """Pairs of a weight and a subtree. A leaf is a valuation's text, FAIL or LOOP."""
    draw: bool = False
    closes: int = 0
    """The number of open choices that close on entry to this one."""


def make_fork(*subtrees, draw=False):
    return Fork(tuple((1, subtree) for subtree in subtrees), draw)


def build_tree(description):
    descriptions = {}

    def expand(node):
        parent = node.parent
        if parent is None:
            current, innermost = description, None
        else:
            current = descriptions[parent].options[node.index][1]
            innermost = parent.open_choice if descriptions[parent].draw else parent
        if not isinstance(current, Fork):
            leaves = {FAIL: Failure(0, Reason.FALSE), LOOP: Endless(0)}
            node.fill(leaves.get(current, Success(current, current)), innermost)
            return
        for _ in range(current.closes):
            innermost = innermost and innermost.open_choice
        descriptions[node] = current
        weights = [weight for weight, _ in current.options]
        total = sum(weights)
        weighted = None if len(set(weights)) == 1 else tuple(mpq(weight, total) for weight in weights)
        node.fill(Choice(0, len(weights), weighted, str), innermost)

    return Node(None, 0, expand)


def make_random_tree(seed, size):
    """Return a tree with about `size` choices. Some siblings have equal shapes, as they do below a draw."""
    rng = Random(seed)

    def make_subtree(size):
        if size <= 0:
            return rng.choice([FAIL, FAIL, FAIL, "A", "B", "C", "D"])
        width = rng.choice([2, 2, 3, 4])
        cuts = sorted(rng.randrange(size) for _ in range(width - 1))
        sizes = [high - low for low, high in zip([0, *cuts], [*cuts, size - 1], strict=True)]
        options = [(rng.choice([1, 1, 2, 5]), make_subtree(part)) for part in sizes]
        if rng.random() < 0.3:
            weight, first = options[0]
            options[1] = weight, relabel_leaves(first)
        return Fork(tuple(options), rng.random() < 0.25, rng.choice([0, 0, 0, 1, 2]))

    def relabel_leaves(tree):
        if isinstance(tree, Fork):
            return tree._replace(
                options=tuple((weight, relabel_leaves(child)) for weight, child in tree.options)
            )
        return tree if tree == FAIL else rng.choice("ABCDE")

    return make_subtree(size)


def generate_trees(max_size):
    return st.builds(make_random_tree, st.integers(0, 10**9), st.integers(0, max_size))


class DelegatingStrategy(Strategy):
    """Delegates to a built-in strategy, so that the general solver is used instead of a closed form."""

    def __init__(self, spec):
        self.inner = load_strategy(spec)

    def initial_memory(self, root):
        return self.inner.initial_memory(root)

    def transitions(self, node, memory):
        return self.inner.transitions(node, memory)


class RandomJumpStrategy(Strategy):
    """Jumps to pseudo-random nodes, which gives chains with overlapping cycles."""

    def __init__(self, seed):
        self.seed = seed

    def initial_memory(self, root):
        return 0

    def transitions(self, node, memory):
        rng = Random(f"{self.seed} {format_address(node)} {memory}")
        if not node.failed and rng.random() < 0.6:
            return Follow(rng.randrange(2))
        weights = [rng.randrange(1, 4) for _ in range(rng.randrange(1, 4))]
        return [(self.choose_target(node, rng), rng.randrange(2), Fraction(w, sum(weights))) for w in weights]

    def choose_target(self, node, rng):
        for _ in range(rng.randrange(4)):
            node = node.parent or node
        while node.width and rng.random() < 0.4:
            node = node.child(rng.randrange(node.width))
        return node
