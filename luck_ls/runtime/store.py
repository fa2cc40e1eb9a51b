"""The constraint store: the unknowns of a run, and the rules on them that make no choice."""

import operator
from collections.abc import Callable
from typing import Any

from luck_ls.ir.terms import Site
from luck_ls.ir.values import CONS, FALSE, TRUE, Constructor, Value
from luck_ls.runtime.integers import (
    ANY_CHARACTER,
    FLIPPED,
    UNCONSTRAINED,
    IntegerConstraints,
    Trail,
    predict_merge,
    undo_changes,
)
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import Reason, RunError
from luck_ls.runtime.sorts import MAX_STRING_LENGTH, Sort
from luck_ls.runtime.unknowns import Closure, SymbolicValue, Unknown, force_value, reveal

RELATIONS = {
    "==": operator.eq,
    "/=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_NUMBER_TYPES = int, float
_allocate = object.__new__


class Store:
    """The state of a run. Each change to an unknown is recorded in `trail`, so that it can be undone."""

    def __init__(self, monitor: ResourceMonitor) -> None:
        self.monitor = monitor
        self.trail: Trail = []
        self.integers = IntegerConstraints(self.trail)
        self.clock = 0
        """The age of the youngest integer unknown."""
        self.log: list[Any] = []
        """The branches and labels that the run passed; see `InstrumentationOptions`."""
        self.failure: tuple[Site, Reason] = 0, Reason.FALSE
        """The site and reason of the latest ∅."""

    def reset(self) -> None:
        self.trail.clear()
        self.integers.linked.clear()
        self.integers.cliques.clear()
        self.log.clear()
        self.monitor.integer_memory.check_count = 0

    def undo(self, mark: int) -> None:
        """Restore the unknowns to their state when `trail` had length `mark`."""
        undo_changes(self.trail, mark)

    def fail(self, site: Site, reason: Reason = Reason.FALSE) -> Value:
        """Record a ∅, and return None, which represents it."""
        self.failure = site, reason
        return None

    def create_unknown(self, sort: Sort | None, depth: int) -> Unknown:
        """For a `String`, `depth` is its maximum length."""
        if sort is None or sort.is_character:
            self.clock += 1
            return Unknown(None, ANY_CHARACTER if sort else UNCONSTRAINED, self.clock)
        return Unknown(sort, depth + sort.is_string)

    def bind(self, unknown: Unknown, constructor: Constructor) -> Value | None:
        """Give unbound data a constructor whose fields are new unknowns. None if it has no depth left."""
        depth = unknown.state
        if depth <= 0:
            return None
        self.trail.append((unknown, depth))
        value = constructor.value
        if constructor.arity:
            for sort in unknown.sort.fields[constructor.index]:  # type: ignore[union-attr]
                # `create_unknown` inlined: this is the hottest loop of a run.
                field = _allocate(Unknown)
                field.value, field.sort = None, sort
                if sort is None:
                    field.state = UNCONSTRAINED
                    field.age = self.clock = self.clock + 1
                elif sort.ignores_depth and sort is not unknown.sort:
                    field = self.create_unknown(sort, MAX_STRING_LENGTH)
                else:
                    field.state, field.age = depth - 1, 0
                value += (field,)
        unknown.value = value
        return value

    def extend_depth(self, unknown: Unknown, depth: int) -> None:
        """Raise the depth of the unbound `unknown`, for a binding that ignores it."""
        self.trail.append((unknown, unknown.state))
        unknown.state = depth

    def is_full_string(self, value: Value) -> bool:
        """Whether the list `value` is an unbound `String` at its length limit, where `:` is not offered."""
        unknown = reveal(value)
        # A weight of the `case` can bind the list.
        return type(unknown) is not tuple and bool(unknown.sort.is_string and unknown.state <= 1)

    def get_drawable_constructors(self, sort: Sort, depth: int) -> tuple[Constructor, ...]:
        """The options in the draw of an unknown with this `sort` and `depth`."""
        return sort.completable(depth)

    def limit_domain(self, unknown: Unknown, int_range: tuple[int, int]) -> bool:
        """Narrow the infinite domain of `unknown` to `int_range`. Returns False for ∅."""
        return self.integers.limit_to_range(unknown, *int_range)

    def want(self, site: Site, value: Value, constructor: Constructor) -> Value:
        """Run a variable whose value is `value`, wanting `constructor`."""
        if type(value) is not Unknown or value.value is not None:
            value = reveal(value)
        if type(value) is Unknown:
            return self.bind(value, constructor) or self.fail(site, Reason.DEPTH)
        return value if value[0] is constructor else self.fail(site)

    def decide(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        """The value of a comparison if it is settled, else None."""
        if type(left) is not int and (type(left) is not Unknown or left.value is not None):
            left = left if type(left) is tuple else reveal(left)
        if type(right) is not int and (type(right) is not Unknown or right.value is not None):
            right = right if type(right) is tuple else reveal(right)
        if type(left) is int and type(right) is Unknown:
            relation, left, right = FLIPPED[relation], right, left
        if type(right) is int and type(left) is Unknown:
            # The commonest cases, which the domain alone decides.
            low, high, holes, pending = left.state
            if type(low) in _NUMBER_TYPES and type(high) in _NUMBER_TYPES:
                if right < low or right > high:
                    return TRUE.value if RELATIONS[relation](low, right) else FALSE.value
                if not pending and low + 1 <= right <= high - 1 and right not in holes:
                    return None
        elif left.sort if type(left) is Unknown else type(left) is tuple or not is_integer(site, left, right):
            is_equal = self._probe_equality(site, left, right)
            return None if is_equal is None else TRUE.value if is_equal == (relation == "==") else FALSE.value
        if type(left) is not Unknown:
            if type(right) is not Unknown:
                return TRUE.value if evaluate_relation(relation, left, right) else FALSE.value
            relation, left, right = FLIPPED[relation], right, left
        if type(right) is not Unknown and left.state == UNCONSTRAINED:
            return None
        if type(right) is not int and type(right) is not Unknown:
            right = right.as_bound()
        holds = self.integers.decide(relation, left, right)
        return None if holds is None else TRUE.value if holds else FALSE.value

    def _probe_equality(self, site: Site, left: Value, right: Value) -> bool | None:
        """False if `unify` would give ∅, True if it would change nothing, else None.

        It compares the values without changing the store, for as long as their unknowns are independent.
        """
        one, other = left, right
        # Lists of unknowns often differ in length, which is cheaper to find than their items' relations.
        while type(one) is type(other) is tuple and one[0] is CONS is other[0] and type(one[1]) is Unknown:
            one, other = one[2], other[2]
        if type(one) is type(other) is tuple and one[0] is not other[0]:
            return False
        pairs, changed = [(left, right)], set()
        while pairs:
            one, other = pairs.pop()
            while type(one) is Unknown and one.value is not None:
                one = one.value
            while type(other) is Unknown and other.value is not None:
                other = other.value
            if type(one) is tuple and type(other) is tuple:
                if one[0] is not other[0]:
                    return False
                if one is not other:
                    pairs += zip(one[:0:-1], other[:0:-1], strict=False)
                    self.monitor.count_step()
            elif type(one) is int and type(other) is int:
                if one != other:
                    return False
            elif type(one) is not Unknown or type(other) is not Unknown or one.sort:
                break
            elif one is not other:
                can_merge = predict_merge(one, other)
                if can_merge is False:
                    return False
                if can_merge is None or one in changed or other in changed:
                    break
                changed |= {one, other}
        else:
            return None if changed else True
        mark, linked = len(self.trail), len(self.integers.linked)
        is_different = self.unify(site, left, right) is not None
        is_changed = len(self.trail) > mark
        self.undo(mark)
        del self.integers.linked[linked:]
        return False if is_different else None if is_changed else True

    def impose(self, relation: str, left: Value, right: Value) -> Reason | None:
        """Add a comparison between two revealed integers. Returns the reason for ∅, or None."""
        if type(left) is not Unknown:
            if type(right) is not Unknown:
                return None if evaluate_relation(relation, left, right) else Reason.FALSE
            relation, left, right = FLIPPED[relation], right, left
        if type(right) is not int and isinstance(right, SymbolicValue):
            if relation == "==" and left.state == UNCONSTRAINED and right.is_storable:
                self.trail.append((left, left.state))
                left.value = right
                return None
            right = right.as_bound()
        return None if self.integers.add_comparison(relation, left, right) else Reason.EMPTY_DOMAIN

    def unify(self, site: Site, left: Value, right: Value) -> Reason | None:
        pairs = [(left, right)]
        while pairs:
            left, right = pairs.pop()
            if type(left) is not tuple:
                left = reveal(left)
            if type(right) is not tuple:
                right = reveal(right)
            if type(left) is not tuple or type(right) is not tuple:
                if is_integer(site, left, right):
                    if reason := self.impose("==", left, right):
                        return reason
                    continue
                if type(left) is tuple:
                    left, right = right, left
                if type(right) is not tuple:
                    self._alias(left, right)
                    continue
                if left.state <= 1 and left.sort.is_string and not self._fit_string(left, right):
                    return Reason.FALSE
                left = self.bind(left, right[0])
                if left is None:
                    return Reason.DEPTH
            if left is not right:
                if left[0] is not right[0]:
                    return Reason.FALSE
                pairs += zip(left[:0:-1], right[:0:-1], strict=False)
                self.monitor.count_step()
        return None

    def _fit_string(self, unknown: Unknown, string: Value) -> bool:
        """Give `unknown` the depth to equal `string`. Returns False if `unknown` is the tail of `string`."""
        depth = 1
        while type(string) is tuple and string[0] is CONS:
            depth, string = depth + 1, reveal(string[2])
        if depth > unknown.state:
            self.extend_depth(unknown, depth)
        return string is not unknown

    def assign(self, site: Site, target: Value, solution: Value) -> Value:
        """Make `target` equal to a `solution` that is known to be within its depth. None for ∅."""
        target = reveal(target)
        if type(target) is Unknown and target.sort is not None:
            self.trail.append((target, target.state))
            target.value = solution
        elif reason := self.unify(site, target, solution):
            return self.fail(site, reason)
        return True

    def _alias(self, one: Unknown, other: Unknown) -> None:
        if one is not other:
            deeper, shallower = (one, other) if one.state > other.state else (other, one)
            self.trail.append((deeper, deeper.state))
            deeper.value = shallower

    def concrete(self, value: Value) -> Value:
        """A copy without unknowns. An unbound one is kept, and prints as `_`."""
        value = reveal(value)
        if type(value) is not tuple or len(value) == 1:
            return force_value(value)
        self.monitor.count_step()
        copy = [value[0]]
        for field in value[1:]:
            copy.append(field if type(field) is int else self.concrete(field))
        return tuple(copy)


type StoreFactory = Callable[[ResourceMonitor], Store]


def is_integer(site: Site, left: Value, right: Value) -> bool:
    """Whether two revealed values that are being compared are integers, rather than data."""
    if type(left) is Closure or type(right) is Closure:
        hint = "Compare what the functions return instead."
        raise RunError(site, "function-comparison", "Functions cannot be compared.", hint)
    return left.sort is None if type(left) is Unknown else type(left) is not tuple


def evaluate_relation(relation: str, left: Value, right: Value) -> bool:
    """Compare two integers, either of which may be symbolic."""
    if type(left) is not int or type(right) is not int:
        for side in left, right:
            if type(side) is not int and (answer := side.compare(relation, left, right)) is not None:
                return bool(answer)
        left, right = force_value(left), force_value(right)
    return bool(RELATIONS[relation](left, right))
