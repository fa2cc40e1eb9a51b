"""Direct code for the prelude's `elem`, `permutationOf` and `distinct`.

The source of the first two scans a concrete list with a choice at each item. None of those choices fails, so
under every strategy the result is a uniform position, or a uniform order of the positions.
"""

from collections.abc import Callable, Sequence

from luck_ls.ir import terms as t
from luck_ls.ir.values import CONS, NIL, Value
from luck_ls.runtime.compiler import DISTINCT, get_source_name
from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    INTEGER,
    AbstractValue,
    Dynamic,
    IntegerBounds,
    Structure,
    UnboundData,
    Virtual,
)
from luck_ls.sampling.specialiser.paths import CodePath, Effect
from luck_ls.sampling.specialiser.traversals import get_depth_test


class _ItemCache:
    """The items of the last list at one call, which is usually the same in every run."""

    def __init__(self) -> None:
        self._source: Value = NIL.value
        self._items: list[Value] = []

    def get_items(self, source: Value) -> list[Value]:
        if source is not self._source:
            self._source, self._items = source, []
            while source[0] is CONS:
                _, item, source = source
                self._items.append(item)
        return self._items


def write_intrinsic(path: CodePath, function: t.Function, arguments: Sequence[AbstractValue]) -> bool:
    """Write a call of `function` that wants `True`. Returns False, with no code, if its source must run."""
    match get_source_name(function), [*map(path.resolve, arguments)]:
        case "Prelude.elem", [Virtual() as item, source] if path.is_ground(source):
            # Otherwise some items may be impossible, and the choices of others are then retried.
            if path.get_state(item) != IntegerBounds() and not (item.sort and item.sort.is_string):
                return False
            items = _write_items(path, source)
            path.fail_if(f"not {items}")
            name = path.assign(f"{path.namespace.add_constant(_select_item)}({items}, getrandbits)")
            path.heap[item] = Dynamic(name, GROUND, INTEGER if item.is_integer else None)
            return True
        case "Prelude.permutationOf", [source, Virtual() as output] if path.is_ground(source):
            state, items = path.get_state(output), _write_items(path, source)
            assert output.sort and isinstance(state, UnboundData)
            item_sort = output.sort.fields[CONS.index][0]
            if item_sort and not item_sort.ignores_depth:
                fits = f"{get_depth_test(path.context, item_sort)}(item, {path.format(state.depth)} - 1)"
                path.fail_if(f"not all([{fits} for item in {items}])")
            path.heap[output] = Dynamic(
                path.assign(f"{path.namespace.add_constant(_shuffle_items)}({items}, getrandbits)")
            )
            return True
    return False


def format_shortcut(path: CodePath, function: t.Function, arguments: Sequence[AbstractValue]) -> str | None:
    """A Python condition that runs a call of `function` that wants `True`, or is false if its source must."""
    if get_source_name(function) != DISTINCT:
        return None
    items = path.resolve(arguments[0])
    if not isinstance(items, Dynamic | Structure):
        return None
    if not path.is_ground(items):
        path.effects |= Effect.CHANGES_STORE | Effect.LINKS_UNKNOWNS
    return f"link_distinct({path.format(items)})"


def _write_items(path: CodePath, source: AbstractValue) -> str:
    return path.assign(f"{path.namespace.add_constant(_ItemCache().get_items)}({path.format(source)})")


def _select_item(items: list[Value], getrandbits: Callable[[int], int]) -> Value:
    while (index := getrandbits((len(items) - 1).bit_length())) >= len(items):
        pass
    return items[index]


def _shuffle_items(items: list[Value], getrandbits: Callable[[int], int]) -> Value:
    """A Fisher-Yates shuffle that builds the list as it goes."""
    remaining, result = items.copy(), NIL.value
    for last in reversed(range(len(items))):
        bit_count = last.bit_length()
        while (index := getrandbits(bit_count)) > last:
            pass
        result = CONS, remaining[index], result
        remaining[index] = remaining[last]
    return result
