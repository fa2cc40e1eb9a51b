"""The runs of a call as sequences of events, and their conversion to a call summary.

Events are plain tuples, because they are created and hashed for every node. Steps are built only for a new
summary.

    (CHOICE, point, written weights, option, level)
    (PICK, site, width, option)                        the draw of a constructor
    (DRAW, site, width, interval, size, least value or None)
    (CALL, summary or column, exit or None, level, deferred)
    (VISIT, log)
    (FAIL, site, reason, level)    (ENDLESS, site)    (RETURN, exit, template, row, observation logs)
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.canonical_terms import has_integers
from luck_ls.graph.steps import (
    ABSOLUTE,
    FALLIBLE,
    INFINITE,
    OVERLAPPING,
    BranchStep,
    CallStep,
    CallSummary,
    Exit,
    FailStep,
    ReturnStep,
    Step,
    StopStep,
    SummaryColumn,
    Template,
    VisitStep,
)
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.runtime.outcomes import Failure

CHOICE, PICK, DRAW, CALL, VISIT, FAIL, ENDLESS, RETURN = range(8)
type EventPath = tuple[tuple[Any, ...], ...]


def build_call_summary(
    exits: tuple[Exit, ...], paths: Sequence[EventPath], traits: int = 0, serial: int = 0
) -> CallSummary:
    """The paths are in the order of a depth-first search."""
    for path in paths:
        for event in path:
            kind = event[0]
            if kind == CALL:
                traits |= event[1].traits
            elif kind == CHOICE:
                traits |= OVERLAPPING if event[1].overlaps else 0
            elif kind == RETURN:
                traits |= ABSOLUTE if _has_constant_integers(event[2]) else 0
            elif kind in (FAIL, ENDLESS):
                traits |= FALLIBLE if kind == FAIL else FALLIBLE | INFINITE
    return CallSummary(exits, partial(_build_steps, paths), traits, serial)


@lru_cache(maxsize=1024)
def _has_constant_integers(template: Template) -> bool:
    return any(has_integers(tokens) for tokens in template.slots if tokens)


def _build_steps(paths: Sequence[EventPath], keeps_columns: bool) -> Step:
    return StepBuilder(keeps_columns).build_step(paths, 0, ())


@lru_cache(maxsize=4096)
def _get_probabilities(point: ChoicePoint, weights: tuple[int, ...]) -> list[mpq]:
    return point.probabilities(weights)


class StepBuilder:
    def __init__(self, keeps_columns: bool) -> None:
        self._keeps_columns = keeps_columns
        self._compact_draw: int | None = None
        """The draw on the current path whose columns are kept."""
        self._columns: dict[int, dict[int, list[SummaryColumn]]] = {}

    def build_step(
        self, paths: Sequence[EventPath], index: int, intervals: tuple[Sequence[int], ...]
    ) -> Step:
        """The step at event `index` of `paths`, which agree on all earlier events."""
        kind, *fields = paths[0][index]
        if kind == RETURN:
            return ReturnStep(fields[0], fields[1], fields[2], intervals, fields[3])
        if kind == VISIT:
            return VisitStep(fields[0], self.build_step(paths, index + 1, intervals))
        if kind in (FAIL, ENDLESS):
            return FailStep(Failure(fields[0], fields[1]), fields[2]) if kind == FAIL else StopStep(fields[0])

        is_one_group = paths[0][index] == paths[-1][index]
        groups = [paths] if is_one_group else [[*group] for _, group in groupby(paths, itemgetter(index))]
        if kind == DRAW:
            return self._build_draw_step(groups, index, intervals)
        if kind == CALL:
            callee, exit, level, deferred = fields
            if type(callee) is SummaryColumn and callee.draw != self._compact_draw:
                callee = callee.summaries[intervals[callee.draw][0]]
            continuations = (
                [] if exit is None else [self.build_step(group, index + 1, intervals) for group in groups]
            )
            return CallStep(callee, continuations, level, deferred)
        children = [self.build_step(group, index + 1, intervals) for group in groups]
        ones = [1] * len(children)
        if kind == PICK:
            return BranchStep(fields[0], [mpq(1, fields[1])] * len(children), ones, children)
        point, written, _, level = fields
        return BranchStep(
            point.site, _get_probabilities(point, written), ones, children, level, point, written
        )

    def _build_draw_step(
        self, groups: Sequence[Sequence[EventPath]], index: int, intervals: tuple[Sequence[int], ...]
    ) -> Step:
        """A branch with one child for each set of positions whose callees have equal summaries."""
        counts, lows, compact_children = [], [], []
        children: list[Step] = []
        for group in groups:
            _, site, width, _, size, low = group[0][index]
            columns = {
                column: None for path in group for column in self._get_columns(path).get(len(intervals), ())
            }
            if columns and self._keeps_columns and self._compact_draw is None:
                self._compact_draw = len(intervals)
                compact_children.append(len(children))
                counts.append(size)
                children.append(self.build_step(group, index + 1, (*intervals, range(size))))
                self._compact_draw = None
                continue
            positions_by_summaries: dict[Any, list[int]] = {}
            for position, summaries in enumerate(zip(*[column.summaries for column in columns], strict=True)):
                # `lows` can describe only contiguous positions.
                positions_by_summaries.setdefault(summaries if low is None else position, []).append(position)
            for positions in positions_by_summaries.values() if columns else [range(size)]:
                counts.append(len(positions) if columns else size)
                children.append(self.build_step(group, index + 1, (*intervals, positions)))
                if low is not None:
                    lows.append(low + positions[0])
        return BranchStep(
            site,
            [mpq(1, width)] * len(children),
            counts,
            children,
            lows=lows,
            compact_children=compact_children,
        )

    def _get_columns(self, path: EventPath) -> dict[int, list[SummaryColumn]]:
        found = self._columns.get(id(path))
        if found is None:
            found = self._columns[id(path)] = {}
            for event in path:
                if event[0] == CALL and type(event[1]) is SummaryColumn:
                    found.setdefault(event[1].draw, []).append(event[1])
        return found
