"""Sets of integers, as sorted closed intervals that neither overlap nor touch."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

type Intervals = tuple[tuple[int, int], ...]


def unite_intervals(intervals: Iterable[tuple[int, int]]) -> Intervals:
    """The union of non-empty `intervals`, which may be in any order."""
    united: list[tuple[int, int]] = []
    for low, high in sorted(intervals):
        if united and low <= united[-1][1] + 1:
            united[-1] = united[-1][0], max(high, united[-1][1])
        else:
            united.append((low, high))
    return tuple(united)


def clip_intervals(intervals: Intervals, low: int, high: int) -> Intervals:
    if low > high or not intervals:
        return ()
    if low <= intervals[0][0] and intervals[-1][1] <= high:
        return intervals
    return tuple(
        [(max(start, low), min(end, high)) for start, end in intervals if start <= high and low <= end]
    )


def intersect_intervals(one: Intervals, other: Intervals) -> Intervals:
    if len(other) == 1:
        return clip_intervals(one, *other[0])
    return tuple([part for low, high in other for part in clip_intervals(one, low, high)])


def complement_intervals(intervals: Intervals, low: int, high: int) -> Intervals:
    """The integers from `low` to `high` that are not in `intervals`."""
    padded = [(low - 1, low - 1), *clip_intervals(intervals, low, high), (high + 1, high + 1)]
    return tuple([(end + 1, start - 1) for (_, end), (start, _) in pairwise(padded) if end + 1 < start])


def invert_intervals(intervals: Intervals, factor: int, offset: int = 0) -> Intervals:
    """The integers x for which `factor * x + offset` is in `intervals`. `factor` is not 0."""
    if factor == 1:
        return tuple([(low - offset, high - offset) for low, high in intervals]) if offset else intervals
    if factor < 0:
        return invert_intervals(tuple([(-high, -low) for low, high in reversed(intervals)]), -factor, -offset)
    bounds = [(-((offset - low) // factor), (high - offset) // factor) for low, high in intervals]
    return unite_intervals([(low, high) for low, high in bounds if low <= high])


def count_integers(intervals: Intervals) -> int:
    return sum([high - low + 1 for low, high in intervals])


def iterate_integers(intervals: Intervals, *, is_reversed: bool = False) -> Iterator[int]:
    if is_reversed:
        return chain.from_iterable([range(high, low - 1, -1) for low, high in reversed(intervals)])
    return chain.from_iterable([range(low, high + 1) for low, high in intervals])


def contains_integer(intervals: Intervals, value: int) -> bool:
    return any(low <= value <= high for low, high in intervals)


def get_nth_integer(intervals: Intervals, index: int) -> int:
    for low, high in intervals:
        if index <= high - low:
            return low + index
        index -= high - low + 1
    raise IndexError(index)


def partition_intervals[Label](
    labelled: Iterable[tuple[Intervals, Label]],
) -> Iterator[tuple[int, int, list[Label]]]:
    """Cut the union of the sets at every end point. Yields (low, high, labels of the sets that cover it)."""
    changes: dict[int, list[tuple[int, Label]]] = {}
    for index, (intervals, label) in enumerate(labelled):
        for low, high in intervals:
            changes.setdefault(low, []).append((index, label))
            changes.setdefault(high + 1, []).append((index, label))
    active: dict[int, Label] = {}
    for start, end in pairwise(sorted(changes)):
        for index, label in changes[start]:
            if index in active:
                del active[index]
            else:
                active[index] = label
        if active:
            yield start, end - 1, list(active.values())
