"""How the tests of a `case` distribute the weights of its branches."""

from collections import Counter
from math import lcm

from luck_ls.ir import terms as t

type Divisors = tuple[int, ...]
"""For each branch, the product of the divisions that earlier tests applied to its weight."""
type Shares = list[list[tuple[int, int]]]
"""As `ChoicePoint.shares`."""


class CaseWeights:
    def __init__(self) -> None:
        self._leaf_counts: dict[t.Test | t.Select, Counter[int]] = {}

    def compute_divisors(self, divisors: Divisors, test: t.Test) -> Divisors:
        """A branch that can be reached under k constructors passes a k-th of its weight to each."""
        option_counts = Counter(
            branch for option in test.options for branch in self.count_leaves(option.then)
        )
        return tuple(divisor * (option_counts[branch] or 1) for branch, divisor in enumerate(divisors))

    def compute_shares(self, divisors: Divisors, test: t.Test) -> Shares:
        """The shares of the options of `test`. `divisors` includes the divisions of `test` itself."""
        scale = lcm(*(divisors[branch] for branch in self.count_leaves(test)))
        return [
            [(branch, scale // divisors[branch]) for branch in self.count_leaves(option.then)]
            for option in test.options
        ]

    def count_leaves(self, tests: t.Test | t.Select) -> Counter[int]:
        """The number of leaves of `tests` that select each branch."""
        if tests not in self._leaf_counts:
            leaves: Counter[int] = Counter()
            if isinstance(tests, t.Select):
                leaves[tests.branch] = 1
            else:
                for option in tests.options:
                    leaves.update(self.count_leaves(option.then))
            self._leaf_counts[tests] = leaves
        return self._leaf_counts[tests]
