"""Integer unknowns: their domains, and the constraints pending between them.

Only comparisons narrow a domain, so each is an interval minus a set of excluded values, its *holes*. A
pending constraint is stored at both of its unknowns, and is removed when either is bound:

    x < y, y /= z        x: [(<, y)]    y: [(/=, z), (>, x)]    z: [(/=, y)]

The disequalities come first, so the last entry tells whether an unknown has an order constraint.
"""

from collections.abc import Iterator
from math import inf, isfinite
from typing import Any, NamedTuple

from luck_ls.ir.values import Value
from luck_ls.runtime.holes import NO_HOLES, Holes, add_hole
from luck_ls.runtime.links import Pending, add_link, create_clique_links, remove_link
from luck_ls.runtime.unknowns import Unknown
from luck_ls.util.characters import MAX_CODE

type Bound = Any
"""An `int`, an infinite `float`, or the result of `SymbolicValue.as_bound`."""
type IntegerState = tuple[Bound, Bound, Holes, Pending]
"""The minimum, the maximum, the holes strictly between them, and constraints on unbound unknowns."""
type Trail = list[tuple[Unknown, Any]]
"""Each change to an unbound unknown, with its previous state."""

UNCONSTRAINED: IntegerState = (-inf, inf, NO_HOLES, ())
ANY_CHARACTER: IntegerState = (-0.25, MAX_CODE + 0.25, NO_HOLES, ())
"""An end that no comparison has bounded is a `float`. A character's are finite, and never equal an `int`."""

NEGATED = {"==": "/=", "/=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
FLIPPED = {"==": "==", "/=": "/=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
NARROWING_OFFSETS = {"<": (None, -1), "<=": (None, 0), ">": (1, None), ">=": (0, None), "==": (0, 0)}
"""A comparison with a number narrows a domain to these offsets from it. None leaves that end as it is."""


class Clique(NamedTuple):
    """Unknowns that were made pairwise different, and the pending constraints that each had then."""

    members: list[Unknown]
    links: list[Pending]


def is_unbounded(state: IntegerState) -> bool:
    """Whether a draw first narrows the domain to the integer range, or to the range of characters."""
    return type(state[0]) is float or type(state[1]) is float


def is_unbounded_character(state: IntegerState) -> bool:
    return any(type(end) is float and isfinite(end) for end in state[:2])


def count_values(state: IntegerState) -> int:
    """The size of a finite domain."""
    return int(state[1] - state[0] + 1 - len(state[2]))


def list_connected(unknown: Unknown) -> list[Unknown]:
    """The unbound `unknown`, and then those that pending constraints connect to it."""
    members, visited = [unknown], {unknown}
    for member in members:
        for _, other in member.state[3]:
            if other not in visited:
                visited.add(other)
                members.append(other)
    return members


def get_nth_value(low: int, holes: Holes, index: int) -> int:
    value = low + index
    for hole in sorted(holes):
        if hole > value:
            break
        value += 1
    return value


def iterate_intervals(low: int, high: int, holes: Holes) -> Iterator[tuple[int, int]]:
    for hole in sorted(holes):
        if low < hole:
            yield low, hole - 1
        low = hole + 1
    yield low, high


def undo_changes(trail: Trail, mark: int) -> None:
    """Restore the state in which `trail` had length `mark`."""
    while len(trail) > mark:
        unknown, state = trail.pop()
        unknown.state, unknown.value = state, None


class IntegerConstraints:
    """The integer solver of a `Store`. A mutating method returns False for ∅, without undoing its changes."""

    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        self.linked: list[Unknown] = []
        """A superset of the unknowns that have a pending constraint."""
        self.cliques: list[Clique] = []
        """The results of `add_clique`, including those that have been undone."""

    def add_clique(self, members: list[Unknown]) -> None:
        """Add a disequality between each two of `members`, which are unbound and unlinked."""
        links = create_clique_links(members)
        for member, pending in zip(members, links, strict=True):
            self._relink(member, pending)
        self.cliques.append(Clique(members, links))

    def add_comparison(self, relation: str, left: Unknown, right: Value) -> bool:
        """Add a comparison between an unbound unknown and a number or another one."""
        if type(right) is Unknown:
            return self._merge(left, right) if relation == "==" else self._link(relation, left, right)
        if relation == "/=":
            state = left.state
            if not state[3] or state[0] < right < state[1]:
                return self._exclude(left, right)
            return self._exclude(left, right) and (left.state is state or self._propagate([left]))
        low_offset, high_offset = NARROWING_OFFSETS[relation]
        low = -inf if low_offset is None else right + low_offset if low_offset else right
        high = inf if high_offset is None else right + high_offset if high_offset else right
        return self.narrow(left, low, high)

    def decide(self, relation: str, left: Unknown, right: Value) -> bool | None:
        """The value of a comparison if exactly one of it and its negation would give ∅, else None."""
        if type(right) is Unknown and relation in ("==", "/="):
            if left is right:
                return relation == "=="
            # Both have several values, so they can differ.
            can_merge = predict_merge(left, right)
            if can_merge is None:
                can_merge = self._is_satisfiable("==", left, right)
            return None if can_merge else relation == "/="
        possible = self._is_satisfiable(relation, left, right)
        return None if possible == self._is_satisfiable(NEGATED[relation], left, right) else possible

    def _is_satisfiable(self, relation: str, left: Unknown, right: Value) -> bool:
        """Whether `add_comparison` would succeed."""
        low, high, holes, pending = left.state
        if type(right) is Unknown:
            if left is not right and (left.state is UNCONSTRAINED or right.state is UNCONSTRAINED):
                return True
            if relation not in ("==", "/=") and left is not right and not right.state[3]:
                # Narrowing an unlinked unknown affects no other, so only its most favourable value matters.
                end = right.state[relation[0] == "<"]
                if type(end) is int:
                    return self._is_satisfiable(relation, left, end)
        elif not pending:
            if relation == "==":
                return bool(low <= right <= high and not (holes and right in holes))
            if relation[0] == "<":
                return bool(low + (relation == "<") <= right)
            return bool(relation == "/=" or high - (relation == ">") >= right)
        mark, linked = len(self.trail), len(self.linked)
        possible = self.add_comparison(relation, left, right)
        undo_changes(self.trail, mark)
        del self.linked[linked:]
        return possible

    def narrow(self, unknown: Unknown, low: Bound, high: Bound) -> bool:
        state = unknown.state
        return self._intersect(unknown, low, high) and (
            not state[3] or unknown.state is state or self._propagate([unknown])
        )

    def limit_to_range(self, unknown: Unknown, low: int, high: int) -> bool:
        """Narrow an infinite domain, and those that constraints connect to it, to the integer range."""
        infinite = [member for member in list_connected(unknown) if is_unbounded(member.state)]
        return all(self._intersect(member, low, high) for member in infinite) and self._propagate(infinite)

    def find_oldest_linked(self) -> Unknown | None:
        constrained = (unknown for unknown in self.linked if unknown.value is None and unknown.state[3])
        return min(constrained, key=lambda unknown: unknown.age, default=None)

    def _intersect(self, unknown: Unknown, low: Bound, high: Bound) -> bool:
        if unknown.value is not None:
            return bool(low <= unknown.value <= high)
        state = old_low, old_high, holes, pending = unknown.state
        if old_low > low:
            low = old_low
        if old_high < high:
            high = old_high
        if low == old_low and high == old_high:
            return True
        if holes:
            while low in holes:
                low += 1
            while high in holes:
                high -= 1
            holes = frozenset([hole for hole in holes if low < hole < high])
        if low > high:
            return False
        self.trail.append((unknown, state))
        unknown.state = low, high, holes, pending
        if low == high:
            unknown.value = low
        return True

    def _exclude(self, unknown: Unknown, number: int) -> bool:
        if unknown.value is not None:
            return bool(unknown.value != number)
        state = low, high, holes, pending = unknown.state
        if low < number < high:
            if number not in holes:
                self.trail.append((unknown, state))
                unknown.state = low, high, add_hole(holes, number), pending
            return True
        if number == low:
            return self._intersect(unknown, number + 1, high)
        return bool(number != high) or self._intersect(unknown, low, number - 1)

    def _propagate(self, queue: list[Unknown]) -> bool:
        """Restore arc consistency, after the bounds of the unknowns in `queue` have changed."""
        for unknown in queue:
            low, high, _, pending = unknown.state
            is_bound = unknown.value is not None
            if not is_bound and (not pending or pending[-1][0] == "/="):
                continue
            disequality = "/=", unknown
            for relation, other in pending:
                if relation == "/=":
                    if not is_bound:
                        continue
                    if other.value is not None:
                        if other.value == low:
                            return False
                        continue
                    # `_relink` and `_exclude` as one change: this is the hottest loop of an all-different.
                    state = other_low, other_high, holes, links = other.state
                    links = remove_link(links, disequality)
                    self.trail.append((other, state))
                    if other_low < low < other_high:
                        other.state = (
                            other_low,
                            other_high,
                            holes if low in holes else add_hole(holes, low),
                            links,
                        )
                        continue
                    state = other.state = other_low, other_high, holes, links
                    if not self._exclude(other, low):
                        return False
                    if other.state is not state:
                        queue.append(other)
                    continue
                if is_bound and other.value is None:
                    self._relink(other, remove_link(other.state[3], (FLIPPED[relation], unknown)))
                if relation[0] == "<":
                    minimum = low + 1 if relation == "<" else low
                    if other.state[0] >= minimum:
                        continue
                    if not self._intersect(other, minimum, inf):
                        return False
                else:
                    maximum = high - 1 if relation == ">" else high
                    if other.state[1] <= maximum:
                        continue
                    if not self._intersect(other, -inf, maximum):
                        return False
                queue.append(other)
        return True

    def _relink(self, unknown: Unknown, pending: Pending) -> None:
        state = unknown.state
        self.trail.append((unknown, state))
        unknown.state = state[0], state[1], state[2], pending
        if pending and not state[3]:
            self.linked.append(unknown)

    def _link(self, relation: str, left: Unknown, right: Unknown) -> bool:
        if left is right:
            return relation in ("<=", ">=")
        if relation[0] == ">":
            relation, left, right = FLIPPED[relation], right, left
        pending, other_pending = left.state[3], right.state[3]
        link, reverse_link = (relation, right), (FLIPPED[relation], left)
        if reverse_link in other_pending:
            return True
        if relation != "/=" and _has_strict_order_path(right, left, relation == "<"):
            return False
        self._relink(left, add_link(pending, link))
        self._relink(right, add_link(other_pending, reverse_link))
        # Both have several values, so a disequality has nothing to propagate.
        return relation == "/=" or self._propagate([left, right])

    def _merge(self, kept: Unknown, merged: Unknown) -> bool:
        if kept is merged:
            return True
        if merged.age < kept.age:
            kept, merged = merged, kept
        low, high, holes, pending = merged.state
        self.trail.append((merged, merged.state))
        merged.value = kept
        kept_low, kept_high, _, kept_pending = kept.state
        has_inherited_order = False
        for relation, other in pending:
            old_link, new_link = (FLIPPED[relation], merged), (FLIPPED[relation], kept)
            if other is kept:
                if relation not in ("<=", ">="):
                    return False
                kept_pending = remove_link(kept_pending, old_link)
            elif (relation, other) in kept_pending:
                self._relink(other, remove_link(other.state[3], old_link))
            else:
                self._relink(other, add_link(remove_link(other.state[3], old_link), new_link))
                kept_pending = add_link(kept_pending, (relation, other))
                has_inherited_order |= relation != "/="
        if pending:
            self._relink(kept, kept_pending)
        is_same_interval = _is_same_bound(low, kept_low) and _is_same_bound(high, kept_high)
        if is_same_interval and not holes and not is_unbounded(kept.state):
            return True
        if has_inherited_order and _has_strict_order_path(kept, kept, False):
            return False
        is_consistent = self._intersect(kept, low, high) and all(self._exclude(kept, hole) for hole in holes)
        return is_consistent and self._propagate([kept])


def predict_merge(left: Unknown, right: Unknown) -> bool | None:
    """Whether two different unbound unknowns can be made equal. None if only propagation can tell.

    True also means that the merge narrows no other unknown, so merges of disjoint pairs succeed together.
    """
    low, high, holes, pending = left.state
    other_low, other_high, other_holes, other_pending = right.state
    if other_pending and ("/=", left) in other_pending:
        return False
    is_ordered = (pending and pending[-1][0] != "/=") or (other_pending and other_pending[-1][0] != "/=")
    if type(low) is type(high) is type(other_low) is type(other_high) is int:
        # Finite minima increase along each `<`, so a merge of equal domains closes no strict cycle.
        if low == other_low and high == other_high and (holes is other_holes or holes == other_holes):
            return True
        common_count = min(high, other_high) - max(low, other_low) + 1
        if common_count <= 0:
            return False
        return True if not is_ordered and common_count > len(holes) + len(other_holes) + 1 else None
    return (
        True if not is_ordered and low is other_low and high is other_high and holes is other_holes else None
    )


def _is_same_bound(one: Bound, other: Bound) -> bool:
    """A sufficient condition, which does not inspect a symbolic bound."""
    return one is other or (type(one) is type(other) is int and one == other)


def _has_strict_order_path(start: Unknown, goal: Unknown, strict: bool) -> bool:
    """Whether a path of `<` and `<=` leads from `start` to `goal`, with a `<` unless `strict` is set."""
    seen = {(start, strict)}
    stack = [(start, strict)]
    while stack:
        unknown, strict = stack.pop()
        if unknown is goal and strict:
            return True
        for relation, other in unknown.state[3]:
            if relation[0] == "<" and (step := (other, strict or relation == "<")) not in seen:
                seen.add(step)
                stack.append(step)
    return False
