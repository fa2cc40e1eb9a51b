"""A backtracking strategy of your own. docs/strategies.md explains the interface.

Try it with:

    luck compare examples/bst.luck "bst 2 0 3" --strategy examples/strategies/backoff.py:Backoff
"""

from luck_ls.backtracking.strategy import Follow, Node, Strategy, Transitions


class Backoff(Strategy):
    """Step back one choice at the first ∅, two at the second, four at the third, and so on.

    It repairs a shallow failure as cheaply as `parent` does, but no subtree can trap it: it soon retreats
    as far as the root. The memory is how far the next retreat goes.
    """

    def initial_memory(self, root: Node) -> int:
        return 1

    def transitions(self, node: Node, memory: int) -> Transitions:
        if not node.failed:
            return Follow(memory)
        for _ in range(memory):
            node = node.parent or node
        # Starting afresh at the root keeps the memories, and so the states, finite.
        return [(node, 1 if node.parent is None else 2 * memory, 1)]

    def describe(self, memory: int) -> str:
        return f"next retreat {memory}"
