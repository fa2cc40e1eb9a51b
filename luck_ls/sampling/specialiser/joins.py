"""Merges the states of forked paths."""

from collections.abc import Sequence

from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    AbstractValue,
    Dynamic,
    Integer,
    IntegerBounds,
    TabledDomain,
    Virtual,
    create_dynamic,
    get_constructors,
    merge_constructors,
)
from luck_ls.sampling.specialiser.outputs import export_virtual
from luck_ls.sampling.specialiser.paths import CodePath, Fork, Live, Unreachable, Writer


def write_branches(path: CodePath, branches: Sequence[tuple[str, Writer]], live: Live) -> AbstractValue:
    """An `if` statement from (condition, writer) pairs. The last condition is implied."""
    if len(branches) == 1:
        return branches[0][1](path)
    forks = [path.run_fork(write) for _, write in branches]
    result = join_forks(path, forks, live)
    add_branches(
        path, [(condition, child) for (condition, _), (child, _) in zip(branches, forks, strict=True)]
    )
    if result is None:
        raise Unreachable
    return result


def add_branches(path: CodePath, branches: Sequence[tuple[str, CodePath]]) -> None:
    for index, (condition, child) in enumerate(branches):
        if index < len(branches) - 1:
            path.add_block(f"{'elif' if index else 'if'} {condition}", child)
        elif child.lines or not index:
            path.add_block("else" if index else None, child)
        else:
            path.effects |= child.effects


def join_forks(path: CodePath, forks: Sequence[Fork], live: Live) -> AbstractValue | None:
    """Merge the results and heaps of `forks` into `path`, by appending assignments to each fork.

    The caller then adds their code. Returns None if control reaches the end of none.
    """
    children = [child for child, result in forks if result is not None]
    results = [child.resolve(result) for child, result in forks if result is not None]
    if not children:
        return None
    if len(children) == 1:
        path.adopt_state(children[0])
        return results[0]
    merged_result = _merge_values(children, results)
    live += (merged_result,)
    # Exporting data can materialise the integers in it, so they come last.
    for virtual, state in sorted(path.heap.items(), key=lambda item: item[0].is_integer):
        if any(child.heap[virtual] is not state for child in children):
            path.heap[virtual] = _merge_virtual(path, virtual, children, live)
    return merged_result


def _merge_virtual(
    path: CodePath, virtual: Virtual, children: Sequence[CodePath], live: Live
) -> AbstractValue | IntegerBounds | TabledDomain:
    if not virtual.is_output and virtual not in path.find_reachable(live):
        return 0
    states = [child.heap[virtual] for child in children]
    if not all(isinstance(state, IntegerBounds | TabledDomain) for state in states):
        return _merge_values(children, [export_virtual(child, virtual, live) for child in children])
    intervals = [state for state in states if isinstance(state, IntegerBounds)]
    lows, highs = [each.low for each in intervals], [each.high for each in intervals]
    if len(intervals) == len(states) and all(each.count(None) in (0, len(states)) for each in (lows, highs)):
        return IntegerBounds(_merge_bounds(children, lows), _merge_bounds(children, highs))
    domain = _merge_values(children, [Dynamic(child.format_domain(virtual)) for child in children])
    return TabledDomain(path.format(domain))


def _merge_bounds(children: Sequence[CodePath], bounds: Sequence[Integer | None]) -> Integer | None:
    finite = [bound for bound in bounds if bound is not None]
    merged = _merge_values(children, finite) if finite else None
    assert isinstance(merged, int | Dynamic | None)
    return merged


def _merge_values(children: Sequence[CodePath], values: Sequence[AbstractValue]) -> AbstractValue:
    if all(value == values[0] for value in values):
        return values[0]
    name, unknown_types = children[0].create_name(), GROUND
    for child, value in zip(children, values, strict=True):
        child.add(f"{name} = {child.format(value)}")
        unknown_types |= child.find_unknown_types(value)
    return create_dynamic(name, unknown_types, merge_constructors(*map(get_constructors, values)))
