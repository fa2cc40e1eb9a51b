"""Samplers for the final draws of a constraint network in which a draw can fail.

A network is a list of unbound integers, in the order of their draws, that is closed under pending
constraints. `sample` returns their values, or None for ∅.
"""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random

from luck_ls.ir.values import Value
from luck_ls.runtime.integers import IntegerState
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.sampling.tracing.disequalities import Outcome

type _Neighbours = list[tuple[int, ...]]
type _OrderedNeighbours = list[tuple[tuple[int, bool, bool], ...]]
"""For each member: the other end of an order constraint, whether that is greater, and whether strictly."""

_MAX_BITSET_WIDTH = 4_096
_MAX_LISTED_DOMAIN = 1 << 12


class SolverNetwork:
    """Restores the unknowns to `states`, and draws them with the evaluator's `draw`."""

    def __init__(
        self, members: Sequence[Unknown], states: Sequence[IntegerState], draw: Callable[[Unknown], Value]
    ) -> None:
        self._members, self._states, self._draw = members, states, draw

    def sample(self) -> list[int] | None:
        for member, state in zip(self._members, self._states, strict=True):
            member.value, member.state = None, state
        values = []
        for member in self._members:
            if (value := self._draw(member)) is None:
                return None
            values.append(value)
        return values


class BitsetNetwork:
    """Arc consistency, specialised to `states` that satisfy `fits_bitset`."""

    def __init__(self, members: Sequence[Unknown], states: Sequence[IntegerState], rng: Random) -> None:
        self._indices = indices = {member: index for index, member in enumerate(members)}
        self._rng = rng
        self._minimum = minimum = min(state[0] for state in states)
        self._domains = [
            (2 << high - minimum) - (1 << low - minimum) - sum([1 << hole - minimum for hole in holes])
            for low, high, holes, _ in states
        ]
        self._roots = list(range(len(members)))
        self._unequal: _Neighbours = []
        self._ordered: _OrderedNeighbours = []
        for *_, pending in states:
            links = [(indices[other], relation) for relation, other in pending]
            self._unequal.append(tuple([other for other, relation in links if relation == "/="]))
            ordered = [
                (other, relation[0] == "<", len(relation) == 1)
                for other, relation in links
                if relation != "/="
            ]
            self._ordered.append(tuple(ordered))

    def sample(self) -> list[int] | None:
        return self._draw_members(self._roots, self._unequal, self._ordered)

    def _draw_members(
        self, roots: list[int], unequal: _Neighbours, ordered: _OrderedNeighbours
    ) -> list[int] | None:
        """`roots` has, for each member, the one that it is merged into, or itself."""
        domains, rng = self._domains.copy(), self._rng
        for root in roots:
            domain = domains[root]
            if not domain & domain - 1:
                continue
            if domain < _MAX_LISTED_DOMAIN:
                bits = _list_bits(domain)
                domains[root] = bits[sample_uniform_index(len(bits), rng)]
            else:
                domains[root] = _select_bit(domain, rng)
            queue = [root]
            for changed in queue:
                domain = domains[changed]
                if not domain & domain - 1:
                    for other in unequal[changed]:
                        if domains[other := roots[other]] & domain:
                            narrowed = domains[other] = domains[other] ^ domain
                            if not narrowed:
                                return None
                            if ordered[other] or not narrowed & narrowed - 1:
                                queue.append(other)
                for other, is_greater, gap in ordered[changed]:
                    support = (
                        -((domain & -domain) << gap) if is_greater else (1 << domain.bit_length() - gap) - 1
                    )
                    if domains[other := roots[other]] & ~support:
                        narrowed = domains[other] = domains[other] & support
                        if not narrowed:
                            return None
                        queue.append(other)
        offset = self._minimum - 1
        return [domains[root].bit_length() + offset for root in roots]


class MergingNetwork(BitsetNetwork):
    """Before its draws it runs `disequalities`, each given by its pairs and its tables of outcomes."""

    def __init__(
        self,
        disequalities: Sequence[tuple[Sequence[tuple[Unknown, Unknown]], list[CategoricalSampler[Outcome]]]],
        members: Sequence[Unknown],
        states: Sequence[IntegerState],
        rng: Random,
    ) -> None:
        super().__init__(members, states, rng)
        indices = self._indices
        self._disequalities = [
            ([(indices[one], indices[other], 1 << index) for index, (one, other) in enumerate(pairs)], tables)
            for pairs, tables in disequalities
        ]
        self._class_masks = [1 << root for root in self._roots]
        self._unequal_masks = [sum([1 << other for other in others]) for others in self._unequal]

    def sample(self) -> list[int] | None:
        rng, roots, unequal, ordered = self._rng, self._roots, self._unequal.copy(), self._ordered.copy()
        class_masks, unequal_masks = self._class_masks.copy(), self._unequal_masks.copy()
        for pairs, tables in self._disequalities:
            merged_mask = 0
            for one, other, bit in pairs:
                if unequal_masks[one := roots[one]] & class_masks[other := roots[other]]:
                    break
                if one == other:
                    merged_mask |= bit
            else:
                if (outcome := tables[merged_mask].select(rng.random(), rng)) is False:
                    return None
                for index, is_merge in outcome:
                    one, other, _ = pairs[index]
                    one, other = roots[one], roots[other]
                    if is_merge:
                        roots = [one if root == other else root for root in roots]
                        class_masks[one] |= class_masks[other]
                        unequal_masks[one] |= unequal_masks[other]
                        unequal[one] += unequal[other]
                        ordered[one] += ordered[other]
                    else:
                        unequal_masks[one] |= class_masks[other]
                        unequal_masks[other] |= class_masks[one]
                        unequal[one] += (other,)
                        unequal[other] += (one,)
        return self._draw_members(roots, unequal, ordered)


def fits_bitset(states: Sequence[IntegerState]) -> bool:
    """Whether these finite domains lie in one short interval."""
    return bool(max(state[1] for state in states) - min(state[0] for state in states) < _MAX_BITSET_WIDTH)


@cache
def _list_bits(domain: int) -> list[int]:
    return [1 << index for index in range(domain.bit_length()) if domain >> index & 1]


def _select_bit(domain: int, rng: Random) -> int:
    lowest = domain & -domain
    width = domain.bit_length() - lowest.bit_length() + 1
    while not (bit := lowest << sample_uniform_index(width, rng)) & domain:
        pass
    return bit
