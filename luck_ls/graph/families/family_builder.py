"""Builds a graph in which each call with one symbolic integer argument is a family."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise
from math import gcd, isqrt
from operator import itemgetter
from typing import Any, NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.calls import TablingCallHandler, Target
from luck_ls.graph.builder.events import DRAW, EventPath, build_call_summary
from luck_ls.graph.builder.exploration import Exploration
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.builder.paths import PathRecorder
from luck_ls.graph.builder.symmetry import is_translatable
from luck_ls.graph.families.family_steps import (
    FamilyColumn,
    FamilyStepBuilder,
    FamilySummary,
    Grid,
    create_share,
)
from luck_ls.graph.families.linear_forms import (
    MAX_MAGNITUDE,
    LinearForm,
    NotParametric,
    get_coefficients,
    restore_forms,
)
from luck_ls.graph.nodes import CallPattern, Constants
from luck_ls.graph.steps import CallSummary, Exit, Step
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.runtime.choices import Weights
from luck_ls.runtime.integers import iterate_intervals
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.unknowns import Unknown

MAX_POINTWISE_RANGE = 12_000
"""A family with more parameter values is solved on buckets of them, which gives wider bounds."""
_MIN_BLOCK_POINTS = 100_000
"""A narrower family is split into pieces with about this many points in a grid, which fit a CPU cache."""
_MAX_BLOCK_COUNT = 128
_MIN_OCTAVE = 32
_MAX_ENUMERATED_SIZE = 8
_PADDING_DIVISOR = 16
MAX_FAMILY_RUNS = 40_000
_PARAMETER = "parameter"
"""The kind of the first event of a family's run: `(_PARAMETER, piece, range of the family)`."""
_NO_PARAMETER = range(1)


class _Parameter(NamedTuple):
    """Stands for the symbolic argument in the key of a family. `value` is what `get_token_value` reads."""

    value: range


def _get_parameter(exploration: Exploration) -> range:
    events = exploration.events
    parameter: range = events[0][1] if events and events[0][0] is _PARAMETER else _NO_PARAMETER
    return parameter


class _FamilyRecorder(PathRecorder):
    def get_offered_indices(self, point: ChoicePoint, weights: Weights) -> list[int]:
        return point.get_offered_indices(restore_forms(weights))

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        exploration = self.store.exploration
        low, high, holes, _ = unknown.state
        (start, size), index = self._take_interval(
            site, [(start, end - start + 1) for start, end in iterate_intervals(low, high, holes)]
        )
        width, parameter = high - low + 1 - len(holes), _get_parameter(exploration)
        if any(get_coefficients(each)[2] for each in (start, size, width)):
            # The domain depends on an earlier draw.
            next(each for each in (low, high) if get_coefficients(each)[2]).force()
        exploration.events.append((DRAW, site, create_share(size, width), index))
        if type(size) is int and size == 1:
            return start
        return LinearForm(parameter, *get_coefficients(start)[:2], 1, len(exploration.draws) - 1, size)

    def pick_parameter(self, site: Site, values: range) -> Value:
        (start, size), _ = self._take_interval(site, _split_into_blocks(values))
        piece = range(start, start + size)
        self.store.exploration.events.append((_PARAMETER, piece, values))
        return start if size == 1 else LinearForm(piece, 0, 1)

    def _take_interval(self, site: Site, intervals: list[tuple[Value, Value]]) -> tuple[tuple[Any, Any], int]:
        """The start and size of the run's interval, which may be a part of one in `intervals`; its index."""
        exploration = self.store.exploration
        fork = self.enter_fork(site) or exploration.add_fork(site, len(intervals), intervals)
        exploration.draws.append(exploration.fork_index - 1)
        return fork.detail[fork.index], fork.index


def _split_into_blocks(values: range) -> list[tuple[int, int]]:
    """The start and size of each initial piece of a family."""
    start, stop = values.start, values.stop
    if stop - start <= MAX_POINTWISE_RANGE:
        cuts, area = [start], max(2 * _MIN_BLOCK_POINTS, (stop - start) ** 2 // _MAX_BLOCK_COUNT)
        while cuts[-1] < stop:
            # The grid of a block has about as many cells in a row as there are values before its end.
            cuts.append(start + isqrt((cuts[-1] - start) ** 2 + area) + 1)
    else:
        octaves = [_MIN_OCTAVE << shift for shift in range(max(-start, stop).bit_length())]
        cuts = [*[-each for each in reversed(octaves)], *octaves]
    cuts = [start, *[cut for cut in cuts if start < cut < stop], stop]
    return [(low, high - low) for low, high in pairwise(cuts)]


class FamilyCallHandler(TablingCallHandler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.point_count = 0
        """In the grids of the calls that a family makes below a draw."""
        self.stride = 0
        """The greatest common divisor of the multiples of a draw that are passed as parameters."""
        self.ranges: dict[object, range] = {}
        """The parameter values of each family, by its signature and its other arguments."""

    def _fits_column(self, interval: AffineInterval) -> bool:
        return True

    def _get_column_target(
        self, site: Site, pattern: CallPattern, numbers: Sequence[Any], interval: AffineInterval
    ) -> Target:
        key = list(numbers)
        if symmetry := pattern.symmetry:
            for index in symmetry.indices:
                key[index] = numbers[index] - numbers[symmetry.indices[0]]
        forms = [each for each in key if type(each) is LinearForm]
        for form in forms:
            if form.step and type(form.size) is int and form.size <= _MAX_ENUMERATED_SIZE:
                form.force()
        if len(forms) > 1:
            raise NotParametric
        others = tuple([each for each in key if type(each) is not LinearForm])
        parameter = self._get_range((pattern.signature, others), forms[0]) if forms else _NO_PARAMETER
        constants: Any = tuple([_Parameter(parameter) if type(each) is LinearForm else each for each in key])
        node = self._provider.get_target(site, pattern, constants).callee
        if symmetry and not is_translatable(node, others):
            raise NotParametric
        if not forms:
            return Target(node, node.summary, node.summary.exits)
        [form] = forms
        grid = Grid(form.parameter, get_coefficients(form.size)[:2])
        self.stride = gcd(self.stride, form.step)
        if form.step and form.parameter is not _NO_PARAMETER:
            self.point_count += grid.point_count
        column = FamilyColumn(form.draw, node.summary, grid, get_coefficients(form))
        return Target(node, column, column.exits)

    def _get_range(self, key: object, form: LinearForm) -> range:
        """A range that includes the values of `form`. It is generous, since a new range means a new node."""
        size, size_slope, _ = get_coefficients(form.size)
        ends = [
            form.first + form.slope * parameter + form.step * position
            for parameter in (form.parameter[0], form.parameter[-1])
            for position in (0, size + size_slope * parameter - 1)
        ]
        if max(map(abs, ends)) > MAX_MAGNITUDE:
            raise NotParametric
        low, high, known = min(ends), max(ends) + 1, self.ranges.get(key)
        if known is None:
            known = self._store.exploration.events[0][2] if form.slope or size_slope else range(low, high)
        padding = (known.stop - known.start) // _PADDING_DIVISOR
        self.ranges[key] = range(
            known.start if known.start <= low else low - padding,
            known.stop if known.stop >= high else high + padding,
        )
        return self.ranges[key]


class FamilyBuilder(GraphBuilder):
    """`build` also raises `NotParametric`, and `RunError` for parameter values that no run may reach."""

    recorder_type = _FamilyRecorder
    call_handler_type = FamilyCallHandler
    calls: FamilyCallHandler
    _recorder: _FamilyRecorder

    def __init__(self, program: Program, settings: Settings) -> None:
        super().__init__(program, settings, branches=False, draw_values=False)

    @property
    def max_range_size(self) -> int:
        return max([each.stop - each.start for each in self.calls.ranges.values()], default=0)

    @property
    def estimated_edge_count(self) -> int:
        """Of the ordinary graph, which reaches only one in `stride` of the parameter values."""
        return self.calls.point_count // max(self.calls.stride, 1)

    def get_target(self, site: Site, pattern: CallPattern, numbers: Constants) -> Target:
        if self.calls.tabled:
            raise NotParametric
        if _Parameter not in map(type, numbers):
            return super().get_target(site, pattern, numbers)
        node = pattern.nodes.get(numbers) or self._build_node(site, pattern, numbers)
        self._store.exploration.record_depth_use(pattern.min_depth, node.sufficient_depth)
        return Target(node, node.summary, node.summary.exits)

    def _run(self, site: Site, pattern: CallPattern, constants: list[Value]) -> None:
        if self.runs > MAX_FAMILY_RUNS:
            raise NotParametric
        pick = partial(self._recorder.pick_parameter, site)
        super()._run(site, pattern, [pick(each) if type(each) is range else each for each in constants])

    def _create_summary(
        self, exits: tuple[Exit, ...], paths: Sequence[EventPath], traits: int
    ) -> CallSummary:
        traits = build_call_summary(exits, paths, traits).traits
        if paths[0][0][0] is not _PARAMETER:
            return CallSummary(exits, partial(_build_steps, paths, 0), traits)
        pieces = {event[1]: list(group) for event, group in groupby(paths, itemgetter(0))}
        family = FamilySummary(exits, partial(_build_steps, paths, 1), traits)
        family.ranges = tuple(pieces)
        family.pieces = tuple(
            [CallSummary(exits, partial(_build_steps, each, 1), traits) for each in pieces.values()]
        )
        return family


def _build_steps(paths: Sequence[EventPath], start: int, keeps_columns: bool) -> Step:
    """`start` is 1 in a family, whose first event and first draw is the parameter."""
    return FamilyStepBuilder(keeps_columns).build_step(paths, start, ((),) * start)
