"""The summaries of families, and the steps that refer to them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.graph.builder.events import CALL, EventPath, StepBuilder
from luck_ls.graph.families.linear_forms import (
    FormWeight,
    LinearForm,
    NotParametric,
    get_coefficients,
    restore_forms,
)
from luck_ls.graph.steps import BranchStep, CallSummary, Step, SummaryColumn
from luck_ls.ir.values import Value

type Size = tuple[int, int]
"""A linear function of the parameter: a constant and a slope."""


class LinearShare(NamedTuple):
    """The probability `part / total` of an option, or of an interval of a draw, over `parameter`."""

    parameter: range
    part: Size
    total: Size


def create_share(part: Value, total: Value) -> mpq | LinearShare:
    """Both are positive: integers, or linear forms of the parameter alone."""
    forms = [each for each in (part, total) if type(each) is LinearForm]
    if not forms:
        return mpq(part, total)
    sizes = get_coefficients(part)[:2], get_coefficients(total)[:2]
    return mpq(1) if sizes[0] == sizes[1] else LinearShare(forms[0].parameter, *sizes)


class Grid(NamedTuple):
    """The pairs of a parameter value and a position in one interval of a draw."""

    parameter: range
    size: Size

    @property
    def end_sizes(self) -> list[int]:
        """The number of positions at the first and at the last parameter value."""
        return [self.size[0] + self.size[1] * each for each in (self.parameter[0], self.parameter[-1])]

    @property
    def max_size(self) -> int:
        return max(self.end_sizes)

    @property
    def point_count(self) -> int:
        return (self.parameter.stop - self.parameter.start) * sum(self.end_sizes) // 2


class FamilySummary(CallSummary):
    """It has no steps of its own. Each piece is the summary for one range of the parameter."""

    __slots__ = ("pieces", "ranges")

    pieces: tuple[CallSummary, ...]
    ranges: tuple[range, ...]


class FamilyColumn(SummaryColumn):
    """A call of `family` whose parameter is a linear form on the caller's `grid`."""

    __slots__ = ("coefficients", "family", "grid")

    def __init__(
        self, draw: int, family: FamilySummary, grid: Grid, coefficients: tuple[int, int, int]
    ) -> None:
        super().__init__(draw, family.pieces, family.traits)
        self.family = family
        self.grid = grid
        self.coefficients = coefficients


class FamilyStepBuilder(StepBuilder):
    """For the draw events `(DRAW, site, share, interval)`. Every draw with columns stays compact."""

    def build_step(
        self, paths: Sequence[EventPath], index: int, intervals: tuple[Sequence[int], ...]
    ) -> Step:
        step = super().build_step(paths, index, intervals)
        if type(step) is BranchStep and step.point and FormWeight in map(type, step.written):
            weights = step.point.option_weights(restore_forms(step.written))
            offered = [weight for weight in weights if weight > 0]
            shares: list[Any] = [create_share(weight, sum(offered)) for weight in offered]
            step.shares = shares
        return step

    def _build_draw_step(
        self, groups: Sequence[Sequence[EventPath]], index: int, intervals: tuple[Sequence[int], ...]
    ) -> Step:
        children: list[Step] = []
        compact_children, outer_draw = [], self._compact_draw
        for group in groups:
            if any(_is_column_of(event, len(intervals)) for path in group for event in path[index:]):
                if outer_draw is not None:
                    raise NotParametric
                self._compact_draw = len(intervals)
                compact_children.append(len(children))
            children.append(self.build_step(group, index + 1, (*intervals, ())))
            self._compact_draw = outer_draw
        site, shares = groups[0][0][index][1], [group[0][index][2] for group in groups]
        return BranchStep(site, shares, [1] * len(children), children, compact_children=compact_children)


def _is_column_of(event: tuple[Any, ...], draw: int) -> bool:
    return event[0] == CALL and type(event[1]) is FamilyColumn and event[1].draw == draw
