"""What a choice handler sees of `uniform` and `matches`. The `counting` package implements it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from luck_ls.ir.printer import show_integer
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.store import Store


class Continuations(NamedTuple):
    """The solutions that share a prefix, by their next integer or by the index of their next constructor."""

    count_below: Callable[[int], int]
    low: int
    high: int
    constructors: Sequence[Constructor]
    """All of the type's. Empty at an integer."""

    def find_option(self, rank: int) -> int:
        return invert_cumulative(self.count_below, self.low, self.high, rank)

    def count_at(self, option: int) -> int:
        return self.count_below(option + 1) - self.count_below(option)


type Selector = Callable[[Continuations], int]


class SolutionSet:
    """Finitely many tuples of values, ordered by their constructors and integers from left to right."""

    count: int

    def sample(self, rng: Random) -> Sequence[Value]:
        raise NotImplementedError

    def descend(self, select: Selector) -> Sequence[Value]:
        """Build a solution in preorder. `select` returns an option that has a solution."""
        raise NotImplementedError

    @cached_property
    def first(self) -> Sequence[Value]:
        return self.get_solution(0)

    def get_solution(self, rank: int) -> Sequence[Value]:
        def select(continuations: Continuations) -> int:
            nonlocal rank
            option = continuations.find_option(rank)
            rank -= continuations.count_below(option)
            return option

        return self.descend(select)

    def find_nearest(self, sketches: Sequence[Value]) -> tuple[int, Sequence[Value], bool]:
        """The rank and values of the solution that follows `sketches` for longest, and whether it is equal.

        None in a sketch asks for the smallest value.
        """
        pending = list(reversed(sketches))
        rank, is_equal = 0, True

        def select(continuations: Continuations) -> int:
            nonlocal rank, is_equal
            goal = pending.pop()
            if constructors := continuations.constructors:
                expected = goal[0] if type(goal) is tuple else None
                offered = [each for each in constructors if continuations.count_at(each.index)]
                selected = min(offered, key=lambda each: (each is not expected, each.arity))
                fields = goal[1:] if expected else ()
                pending.extend(reversed([*fields, *[None] * selected.arity][: selected.arity]))
                option = selected.index
                is_equal &= selected is expected
            else:
                option = _find_nearest_integer(continuations, goal if type(goal) is int else 0)
                is_equal &= type(goal) is int and option == goal
            rank += continuations.count_below(option)
            return option

        values = self.descend(select)
        return rank, values, is_equal


class SolutionDraw(NamedTuple):
    """The draw that makes `targets` equal to one of `solutions`."""

    site: Site
    targets: Sequence[Value]
    solutions: SolutionSet
    factorize: Callable[[], Callable[[], Value] | None]
    """Returns code with the same distribution that makes many small choices, if there is such code."""

    def bind(self, store: Store, values: Sequence[Value]) -> Value:
        for target, value in zip(self.targets, values, strict=True):
            if store.assign(self.site, target, value) is None:
                return None
        return True


def label_solution(rank: int) -> str:
    return f"solution {show_integer(rank + 1)}"


def invert_cumulative(count_below: Callable[[int], int], low: int, high: int, rank: int) -> int:
    """The greatest x from `low` to `high` with `count_below(x) <= rank`. `bisect` stops at 2**63."""
    while low < high:
        middle = (low + high + 1) // 2
        if count_below(middle) <= rank:
            low = middle
        else:
            high = middle - 1
    return low


def _find_nearest_integer(continuations: Continuations, goal: int) -> int:
    below, total = continuations.count_below(goal), continuations.count_below(continuations.high + 1)
    neighbors = [continuations.find_option(rank) for rank in (below, below - 1) if 0 <= rank < total]
    return min(neighbors, key=lambda option: abs(option - goal))
