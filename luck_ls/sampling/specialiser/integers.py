"""Specialises the rules for an integer `Virtual`.

An interval is kept as its bounds. Any other domain is a `domain_tables.Domain`, which the store narrows.
"""

from luck_ls.ir.values import FALSE, TRUE
from luck_ls.runtime.integers import NARROWING_OFFSETS, NEGATED
from luck_ls.runtime.sorts import Sort
from luck_ls.sampling.specialiser.abstract_values import (
    BOOLEAN,
    GROUND,
    INTEGER,
    AbstractValue,
    Condition,
    Dynamic,
    Integer,
    IntegerBounds,
    Structure,
    TabledDomain,
    Virtual,
)
from luck_ls.sampling.specialiser.paths import CodePath, Effect
from luck_ls.util.characters import CHARACTER_RANGE, MAX_CODE


def create_boolean(condition: str | bool) -> AbstractValue:
    return Condition(condition) if isinstance(condition, str) else Structure(TRUE if condition else FALSE)


def constrain_integer(path: CodePath, virtual: Virtual, relation: str, number: Integer) -> None:
    """Make `virtual relation number` hold."""
    interval = _get_interval(path, virtual, relation, number)
    if interval and relation != "/=":
        offsets = NARROWING_OFFSETS[relation]
        low, high = [None if offset is None else path.offset(number, offset) for offset in offsets]
        path.heap[virtual] = _intersect(path, interval, low, high)
    elif relation == "==":
        path.fail_if(_format_empty_domain(path, virtual, relation, number))
    else:
        if not interval or _format_empty_interval(path, interval, relation, number):
            path.fail_if(_format_empty_domain(path, virtual, relation, number))
        path.heap[virtual] = TabledDomain(_narrow_domain(path, virtual, relation, number))
    if relation == "==":
        path.heap[virtual] = number


def probe_integer(path: CodePath, virtual: Virtual, relation: str, number: Integer) -> AbstractValue:
    """`virtual relation number` is settled if it or its negation would give ∅."""
    interval = _get_interval(path, virtual, relation, number)
    if not interval:
        # A comparison that every character satisfies still bounds the domain, if it is added.
        path.effects |= Effect.NEEDS_PROBE if virtual.sort else Effect.NONE
        name = path.assign_pure(
            f"{path.format_domain(virtual)}['decide', {relation!r}, {path.format(number)}]"
        )
        path.fail_if(f"{name} is None")
        return Dynamic(name, GROUND, BOOLEAN)
    fails, holds = (
        _format_empty_interval(path, interval, each, number) for each in (relation, NEGATED[relation])
    )
    if holds is True or fails is True:
        return create_boolean(holds is True)
    settled = " or ".join([each for each in (holds, fails) if isinstance(each, str)])
    path.fail_if(f"not ({settled})" if settled else True)
    return create_boolean(holds if holds and fails else bool(holds))


def draw_integer(path: CodePath, virtual: Virtual) -> Integer:
    """`Evaluator.draw_integer` for a virtual. In a probe, only a single value is settled."""
    state = path.get_state(virtual)
    number: Integer
    if isinstance(state, TabledDomain):
        if path.is_probe:
            path.fail_if(f"{state.name}.state[0] != {state.name}.state[1]")
            return path.assign_integer(f"{state.name}.state[0]")
        number = Dynamic(path.assign_checked(f"draw_domain({state.name}.state)"), GROUND, INTEGER)
    else:
        assert isinstance(state, IntegerBounds)
        if state.low is None or state.high is None:
            path.fail_if(path.is_probe)
            state = _intersect(path, state, *(CHARACTER_RANGE if virtual.sort else path.context.int_range))
        assert state.low is not None and state.high is not None
        if path.is_probe:
            path.fail_if(path.compare(state.low, "!=", state.high))
            return state.low
        number = write_uniform_draw(path, state.low, state.high)
    path.heap[virtual] = number
    return number


def write_uniform_draw(path: CodePath, low: Integer, high: Integer) -> Integer:
    """`sample_uniform_index`, inline."""
    if low == high:
        return low
    index = path.create_name()
    if isinstance(low, int) and isinstance(high, int):
        maximum, bit_count = hex(high - low), str((high - low).bit_length())
        can_exceed = bool((high - low) & (high - low + 1))
    else:
        maximum = path.assign(f"{path.format(high)} - {path.format(low)}" if low else path.format(high))
        bit_count, can_exceed = f"{maximum}.bit_length()", True
    draw = f"getrandbits({bit_count})"
    path.add(f"while ({index} := {draw}) > {maximum}: pass" if can_exceed else f"{index} = {draw}")
    return path.assign_integer(f"{index} + {path.format(low)}" if low else index)


def write_enumeration_draw(path: CodePath, sort: Sort) -> str:
    """An expression for a uniform choice among the constructors of `sort`, which have no fields."""
    index = path.format(write_uniform_draw(path, 0, len(sort.constructors) - 1))
    return f"{path.namespace.add_constant(tuple([each.value for each in sort.constructors]))}[{index}]"


def _get_interval(path: CodePath, virtual: Virtual, relation: str, number: Integer) -> IntegerBounds | None:
    """The bounds of `virtual`, if they are enough to decide the comparison."""
    state = path.get_state(virtual)
    if not isinstance(state, IntegerBounds):
        return None
    # A missing bound counts as infinite, which is wrong near either end of `Char`.
    if virtual.sort is None or None not in (state.low, state.high):
        return state
    if relation in ("==", "/=") and state == IntegerBounds():
        return state
    return state if isinstance(number, int) and 0 < number < MAX_CODE else None


def _narrow_domain(path: CodePath, virtual: Virtual, relation: str, number: Integer) -> str:
    key = path.format(number) if relation == "/=" else f"{relation!r}, {path.format(number)}"
    return path.assign_pure(f"{path.format_domain(virtual)}[{key}]")


def _format_empty_domain(path: CodePath, virtual: Virtual, relation: str, number: Integer) -> str:
    if relation == "==":
        return f"{_narrow_domain(path, virtual, '/=', number)} is {path.format_domain(virtual)}"
    return f"{_narrow_domain(path, virtual, relation, number)} is None"


def _format_empty_interval(
    path: CodePath, interval: IntegerBounds, relation: str, number: Integer
) -> str | bool:
    """Whether narrowing `interval` by the comparison would leave no value."""
    if relation == "/=":
        conditions = [_format_empty_interval(path, interval, part, number) for part in "<>"]
    else:
        low_offset, high_offset = NARROWING_OFFSETS[relation]
        sides = (interval.high, "<", low_offset), (interval.low, ">", high_offset)
        conditions = [
            path.compare(bound, operator + "=" * abs(offset), number)
            for bound, operator, offset in sides
            if bound is not None and offset is not None
        ]
    absorbing = relation != "/="
    if absorbing in conditions:
        return absorbing
    dynamic = [each for each in conditions if isinstance(each, str)]
    return f"({(' or ' if absorbing else ' and ').join(dynamic)})" if dynamic else not absorbing


def _intersect(
    path: CodePath, interval: IntegerBounds, low: Integer | None, high: Integer | None
) -> IntegerBounds:
    """Fails if the intersection is empty."""
    low, high = _select_bound(path, interval.low, ">", low), _select_bound(path, interval.high, "<", high)
    if low is not None and high is not None and low != high:
        path.fail_if(path.compare(low, ">", high))
    return IntegerBounds(low, high)


def _select_bound(path: CodePath, old: Integer | None, operator: str, new: Integer | None) -> Integer | None:
    if old is None or new is None:
        return new if old is None else old
    keeps_old = path.compare(old, operator, new)
    if isinstance(keeps_old, bool):
        return old if keeps_old else new
    return path.assign_integer(f"{path.format(old)} if {keeps_old} else {path.format(new)}")
