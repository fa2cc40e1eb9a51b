"""Long chains of `||`, which nest to the left."""

from luck_ls.ir import terms as t

_MIN_REBALANCED_LENGTH = 16


class DisjunctionBalancer:
    """Rewrites a chain of `||` as a balanced tree, which is valid in a probe, where `||` is associative.

    A run probes every prefix of a chain, and in a left-nested chain each probe takes linear time to reach
    the first operand. The prefixes share their subtrees, as in a Fenwick tree.
    """

    def __init__(self) -> None:
        self._balanced: dict[t.Or, t.Or] = {}

    def get_balanced(self, term: t.Or) -> t.Or:
        if term not in self._balanced:
            self._balance(term)
        return self._balanced[term]

    def _balance(self, term: t.Or) -> None:
        levels = [term]
        while isinstance(leftmost := levels[-1].left, t.Or):
            levels.append(leftmost)
        if len(levels) < _MIN_REBALANCED_LENGTH:
            self._balanced[term] = term
            return
        # Each entry is (operand count, balanced tree, the prefix of the chain that ends with that tree).
        trees: list[tuple[int, t.Term, t.Term]] = [(1, leftmost, leftmost)]
        for level in reversed(levels):
            size, tree = 1, level.right
            while trees and trees[-1][0] == size:
                size, tree = 2 * size, self._join(level, trees.pop()[1], tree)
            prefix = self._join(level, trees[-1][2], tree) if trees else tree
            assert isinstance(prefix, t.Or)
            self._balanced.setdefault(level, prefix)
            trees.append((size, tree, prefix))

    def _join(self, level: t.Or, left: t.Term, right: t.Term) -> t.Or:
        joined = t.Or(level.site, left, right)
        self._balanced[joined] = joined
        return joined
