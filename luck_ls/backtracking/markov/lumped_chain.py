"""ρ under `hopeless:B`, on a chain whose equivalent states are merged.

A set S of hopeless nodes matters only through the tree that remains without them, up to swapping siblings
of equal probability and shape. Nodes that such swaps exchange form an *orbit*; by symmetry they have equal
mass under ρ. A *safe* subtree has no ∅ and needs no states: a run in it follows π to the end.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.backtracking.finite_tree import FiniteTree
from luck_ls.backtracking.markov.chain import NO_SUCCESSORS, MarkovChain
from luck_ls.backtracking.markov.elimination import compute_expected_visits
from luck_ls.util.deadline import Deadline

_ROOT_CONTEXT = -1

type _State = tuple[int, int, int] | int
"""(context, remainder, failure count), or the orbit from which a run entered a safe subtree."""


class _Interner[T: Hashable]:
    """Maps equal values to one small integer, so that nested values hash in constant time."""

    def __init__(self) -> None:
        self.values: list[T] = []
        self._indices: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        index = self._indices.setdefault(value, len(self.values))
        if index == len(self.values):
            self.values.append(value)
        return index


class _Orbit(NamedTuple):
    q: mpq
    safe: mpq
    """The total probability of the safe children."""
    failed: bool
    members: list[int]


def count_max_failures(tree: FiniteTree) -> int:
    """Return the maximum number of ∅ leaves in one `hopeless` run. With that bound, no run restarts."""
    hopeful = set(tree.successes)
    hopeless_failures, hopeful_failures = Counter(tree.failures), Counter[int]()
    for index in reversed(range(1, len(tree.nodes))):
        parent = tree.parents[index]
        failure_count = hopeless_failures.get(index, 0) + hopeful_failures.get(index, 0)
        if index in hopeful:
            hopeful.add(parent)
            if failure_count > hopeful_failures.get(parent, 0):
                hopeful_failures[parent] = failure_count
        else:
            hopeless_failures[parent] += failure_count
    return hopeless_failures[0] + hopeful_failures[0]


class BoundedHopelessSolver:
    """Reusable for any number of bounds. The tree must have a success, a ∅ and no endless run."""

    def __init__(self, tree: FiniteTree, deadline: Deadline) -> None:
        self._tree = tree
        self._orbits: list[_Orbit] = []
        # A remainder is a subtree without its hopeless nodes: its orbit and a multiset of child remainders.
        self._remainders = _Interner[tuple[int, frozenset[tuple[int, int]]]]()
        # A subtree's context is its parent's context, and its parent's remainder without the subtree.
        self._contexts = _Interner[tuple[int, int]]()
        self._orbit_of = self._find_orbits(deadline)
        initial_remainders: dict[int, int] = {}
        for orbit in reversed(range(len(self._orbits))):
            children = self._get_unsafe_children(self._orbits[orbit].members[0])
            counts = Counter(initial_remainders[self._orbit_of[child]] for child in children)
            initial_remainders[orbit] = self._remainders((orbit, frozenset(counts.items())))
        self._root_remainder = initial_remainders[0]

    def solve(self, bound: int, limit: int, deadline: Deadline) -> tuple[list[mpq], mpq]:
        """Return the probability of entering each safe node, and the expected steps."""
        initial: _State = (_ROOT_CONTEXT, self._root_remainder, 0)
        chain = MarkovChain(initial, lambda state: self._get_successors(state, bound), limit, deadline)
        steps = mpq(0)
        entry_factors: dict[int, mpq] = {}
        for state, visits in zip(chain.states, compute_expected_visits(chain, deadline), strict=True):
            if isinstance(state, int):
                orbit = self._orbits[state]
                entry_factors.update(dict.fromkeys(orbit.members, visits / len(orbit.members) / orbit.safe))
            else:
                steps += visits
        tree = self._tree
        entry_probabilities = [mpq(0)] * len(tree.nodes)
        for index, parent in enumerate(tree.parents):
            if index in self._orbit_of:
                continue
            if parent in self._orbit_of:
                entry_probabilities[index] = entry_factors[parent] * tree.q[index]
            else:
                entry_probabilities[index] = entry_probabilities[parent] * tree.q[index]
                steps += entry_probabilities[index]
        return entry_probabilities, steps

    def _find_orbits(self, deadline: Deadline) -> dict[int, int]:
        """Return the orbit of each node that has a ∅ below it."""
        tree = self._tree
        shapes = _Interner[tuple[tuple[mpq, int], ...]]()
        shape_of = dict.fromkeys(tree.failures, shapes(()))
        for index in reversed(range(len(tree.nodes))):
            child_shapes = [
                (tree.q[child], shape_of[child]) for child in tree.get_children(index) if child in shape_of
            ]
            if child_shapes:
                deadline.check()
                shape_of[index] = shapes(tuple(sorted(child_shapes)))

        orbits = _Interner[tuple[int, mpq, int]]()
        orbit_of: dict[int, int] = {}
        for index in sorted(shape_of):
            q, shape = tree.q[index], shape_of[index]
            orbit = orbit_of[index] = orbits((orbit_of.get(tree.parents[index], _ROOT_CONTEXT), q, shape))
            if orbit == len(self._orbits):
                unsafe = shapes.values[shape]
                self._orbits.append(_Orbit(q, mpq(1) - sum(p for p, _ in unsafe), not unsafe, []))
            self._orbits[orbit].members.append(index)
        return orbit_of

    def _get_unsafe_children(self, index: int) -> list[int]:
        return [child for child in self._tree.get_children(index) if child in self._orbit_of]

    def _get_successors(self, state: _State, bound: int) -> tuple[Sequence[_State], Sequence[mpq]]:
        if isinstance(state, int):
            return NO_SUCCESSORS
        context, remainder, failures = state
        orbit, children = self._remainders.values[remainder]
        _, safe, failed, _ = self._orbits[orbit]
        if failed or not (safe or children):
            context, remainder = self._contexts.values[context]
            if failed and failures == bound:
                return [(_ROOT_CONTEXT, self._rebuild_root_remainder(context, remainder), 0)], [mpq(1)]
            return [(context, remainder, failures + failed)], [mpq(1)]

        next_states: list[_State] = [orbit] if safe else []
        weights = [safe] if safe else []
        for child, count in children:
            child_context = self._contexts((context, self._adjust_child_count(remainder, child, -1)))
            next_states.append((child_context, child, failures))
            weights.append(count * self._orbits[self._remainders.values[child][0]].q)
        total = sum(weights)
        return next_states, [weight / total for weight in weights]

    def _rebuild_root_remainder(self, context: int, remainder: int) -> int:
        while context != _ROOT_CONTEXT:
            context, siblings = self._contexts.values[context]
            remainder = self._adjust_child_count(siblings, remainder, +1)
        return remainder

    def _adjust_child_count(self, remainder: int, child: int, delta: int) -> int:
        orbit, children = self._remainders.values[remainder]
        counts = dict(children)
        if count := counts.pop(child, 0) + delta:
            counts[child] = count
        return self._remainders((orbit, frozenset(counts.items())))
