"""Calls whose arguments depend on a draw, made for every position of the draw's interval at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain, repeat
from operator import or_
from typing import Any, NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval, IntervalSplit
from luck_ls.graph.nodes import CallNode, CallPattern, Constants
from luck_ls.graph.steps import CallSummary, Exit, SummaryColumn
from luck_ls.graph.translation import TranslatedColumn


class _Line(NamedTuple):
    """Nodes, with the attributes that a column needs in parallel lists, which are fast to slice and scan."""

    nodes: list[CallNode]
    summaries: list[CallSummary]
    exits: list[tuple[Exit, ...]]
    traits: list[int]
    depths: list[float]

    @classmethod
    def create(cls, nodes: list[CallNode]) -> _Line:
        summaries = [node.summary for node in nodes]
        exits, traits = [each.exits for each in summaries], [each.traits for each in summaries]
        return cls(nodes, summaries, exits, traits, [node.sufficient_depth for node in nodes])


class ColumnBuilder:
    def __init__(self) -> None:
        self._columns: dict[tuple[int, tuple[CallSummary, ...]], SummaryColumn] = {}
        self._lines: dict[tuple[CallPattern, tuple[Any, ...]], tuple[int, _Line]] = {}
        """By the arguments with None for the one that varies: its first value, and the nodes from there."""

    def build_column(
        self,
        pattern: CallPattern,
        numbers: Sequence[Any],
        interval: AffineInterval,
        get_node: Callable[[Constants], CallNode],
    ) -> tuple[Sequence[CallNode] | TranslatedColumn, SummaryColumn, float]:
        """The nodes, their summaries and their greatest sufficient depth. Raises `IntervalSplit`."""
        for number in numbers:
            if type(number) is AffineInterval and number.draw != interval.draw:
                raise IntervalSplit(min(number.draw, interval.draw), None)
        symmetry = pattern.symmetry
        line = symmetry and self._find_origins(pattern, numbers, interval.size, get_node)
        callees: Sequence[CallNode] | TranslatedColumn
        if line:
            anchor = numbers[symmetry.indices[0]]
            offset = anchor if type(anchor) is int else anchor.values
            callees = TranslatedColumn(line.nodes, dict.fromkeys(symmetry.fields, offset))
        else:
            nodes: list[Any] = list(map(pattern.nodes.get, _iterate_keys(numbers, interval.size)))
            line = _Line.create(
                nodes if all(nodes) else list(map(get_node, _iterate_keys(numbers, interval.size)))
            )
            callees = line.nodes
        summaries = tuple(line.summaries)
        column = self._columns.get((interval.draw, summaries))
        if column is None:
            exits = line.exits
            if exits.count(exits[0]) < len(exits):
                starts = [index for index in range(1, len(exits)) if exits[index] != exits[index - 1]]
                raise IntervalSplit(interval.draw, starts)
            column = self._columns[interval.draw, summaries] = SummaryColumn(
                interval.draw, summaries, reduce(or_, set(line.traits))
            )
        return callees, column, max(line.depths)

    def _find_origins(
        self,
        pattern: CallPattern,
        numbers: Sequence[Any],
        size: int,
        get_node: Callable[[Constants], CallNode],
    ) -> _Line | None:
        """The node with anchor 0 for each position. None if one of the calls is not translatable."""
        symmetry = pattern.symmetry
        normalized = symmetry.normalize(numbers)

        def get_origins(positions: range) -> _Line | None:
            origins = []
            for position in positions:
                if (key := _get_key(normalized, position)) not in symmetry.origins:
                    get_node(_get_key(numbers, position))
                    if key not in symmetry.origins:
                        return None
                origins.append(symmetry.origins[key])
            return _Line.create(origins)

        varying = [each for each in normalized if type(each) is AffineInterval]
        if len(varying) != 1 or abs(varying[0].step) != 1:
            return get_origins(range(size))
        # Columns along one argument overlap almost entirely, so each is a slice of one growing line.
        first, step = varying[0].first, varying[0].step
        low, high = min(first, first + step * (size - 1)), max(first, first + step * (size - 1)) + 1
        line_key = pattern, tuple([None if each is varying[0] else each for each in normalized])
        start, line = self._lines.get(line_key) or (low, _Line.create([]))
        if high < start or low > start + len(line.nodes):
            start, line = low, _Line.create([])
        end = start + len(line.nodes)
        if low < start or high > end:
            before = get_origins(range((low - first) * step, (start - first) * step, step))
            after = get_origins(range((end - first) * step, (high - first) * step, step))
            if before is None or after is None:
                return None
            start, line = min(low, start), _Line._make(map(_concatenate, before, line, after))
            self._lines[line_key] = start, line
        return _Line._make([items[low - start : high - start][::step] for items in line])


def _concatenate(*lists: Any) -> list[Any]:
    return list(chain(*lists))


def _get_key(numbers: Sequence[Any], position: int) -> Constants:
    return tuple([each.values[position] if type(each) is AffineInterval else each for each in numbers])


def _iterate_keys(numbers: Sequence[Any], size: int) -> Iterator[Constants]:
    columns = [each.values if type(each) is AffineInterval else repeat(each, size) for each in numbers]
    return zip(*columns, strict=True)
