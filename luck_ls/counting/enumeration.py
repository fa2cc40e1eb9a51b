"""Every valuation of a query once, by increasing size. Size is that of `@size`."""

from collections.abc import Generator, Iterator, Sequence
from itertools import count, groupby
from math import inf

from luck_ls.counting.budget import UncountableError, WorkBudget
from luck_ls.counting.counter import count_query_solutions, get_solution_counter
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_sets import LinearSolutions, Region, iterate_regions
from luck_ls.counting.symbolic_counting import find_regions
from luck_ls.counting.symbolic_runs import PathAbandoned, SymbolicRuns
from luck_ls.counting.term_sets import Alternative, Row, TermSet, TermSolutions, iterate_values
from luck_ls.ir.printer import show_value
from luck_ls.ir.terms import Program
from luck_ls.ir.values import Constructor, Value, is_tuple, make_valuation
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.unknowns import resolve
from luck_ls.util.deadline import Deadline

_MAX_COUNTING_WORK = 8_000
_MAX_FORKS_PER_RUN = 20_000


def enumerate_valuations(program: Program, settings: Settings, deadline: Deadline) -> Generator[Value]:
    """If the solutions can be counted quickly, those of one size are in the order of `uniform`."""
    solutions = count_query_solutions(program, settings, deadline, _MAX_COUNTING_WORK)
    if isinstance(solutions, LinearSolutions):
        for _, regions in groupby(sorted(solutions.regions, key=_measure_region), _measure_region):
            yield from map(make_valuation, iterate_regions(regions))
    elif isinstance(solutions, TermSolutions):
        for layer in _SizeIndex(deadline).iterate_layers(solutions.tuples):
            yield from (make_valuation(row[1:]) for row, _ in iterate_values([layer]))
    else:
        yield from SizeBoundedRuns(program, settings, deadline).iterate_valuations()


def _measure_constructor(head: object) -> int:
    return int(isinstance(head, Constructor) and head.arity > 0 and not is_tuple(head))


def _measure_region(region: Region) -> int:
    return sum(map(_measure_constructor, region.shape))


class _SizeIndex:
    """Restricts a `TermSet` to the values of one size."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._bounds: dict[object, tuple[int, int]] = {}
        self._layers: dict[tuple[TermSet, int], TermSet] = {}

    def iterate_layers(self, values: TermSet) -> Iterator[TermSet]:
        low, high = self._get_bounds(values) if values.count else (0, -1)
        return (self._get_layer(values, size) for size in range(low, high + 1))

    def _get_bounds(self, values: TermSet) -> tuple[int, int]:
        if values.shape_key not in self._bounds:
            self._deadline.check()
            lows, highs = [], []
            for head, fields in values.alternatives:
                low = high = _measure_constructor(head)
                for field in fields:
                    field_low, field_high = self._get_bounds(field)
                    low, high = low + field_low, high + field_high
                lows.append(low)
                highs.append(high)
            self._bounds[values.shape_key] = min(lows), max(highs)
        return self._bounds[values.shape_key]

    def _get_layer(self, values: TermSet, size: int) -> TermSet:
        if self._get_bounds(values) == (size, size):
            return values
        if (values, size) not in self._layers:
            self._deadline.check()
            alternatives: list[Alternative] = []
            for head, fields in values.alternatives:
                alternatives += [
                    (head, row) for row in self._split_size(fields, size - _measure_constructor(head))
                ]
            self._layers[values, size] = TermSet.from_alternatives(alternatives)
        return self._layers[values, size]

    def _split_size(self, fields: Row, size: int) -> list[Row]:
        """The layers of `fields` for each way in which their sizes sum to `size`."""
        if not fields:
            return [] if size else [()]
        (low, high), *others = map(self._get_bounds, fields)
        rows = []
        for first_size in range(
            max(low, size - sum([each[1] for each in others])),
            min(high, size - sum([each[0] for each in others])) + 1,
        ):
            if (first := self._get_layer(fields[0], first_size)).count:
                rows += [(first, *rest) for rest in self._split_size(fields[1:], size - first_size)]
        return rows


class SizeBoundedRuns(SymbolicRuns):
    """Iterative deepening, for solutions that cannot be counted: a path ends once its value is too large."""

    def __init__(self, program: Program, settings: Settings, deadline: Deadline) -> None:
        super().__init__(
            program, settings, LinearCounter(WorkBudget(ResourceMonitor(program, deadline), inf))
        )
        self._problem = get_solution_counter(program, settings).encode_query()
        self._max_size = 0
        self._has_larger_paths = False

    def iterate_valuations(self) -> Iterator[Value]:
        for self._max_size in count():
            self._has_larger_paths = False
            seen = set()
            for region in find_regions(self, self._problem):
                size = _measure_region(region)
                self._has_larger_paths |= size > self._max_size
                for _, values in region.iterate_solutions() if size == self._max_size else ():
                    self.monitor.check_deadline()
                    if (key := show_value(valuation := make_valuation(values))) not in seen:
                        seen.add(key)
                        yield valuation
            if not self._has_larger_paths:
                return

    def check_new_fork(self) -> None:
        if self.fork_count > _MAX_FORKS_PER_RUN + 10 * self._max_size:
            raise UncountableError(
                self._problem.site, "a run makes choices without end, and its value does not grow"
            )
        if self._exceeds_size(self.roots):
            self._has_larger_paths = True
            raise PathAbandoned

    def _exceeds_size(self, values: Sequence[Value]) -> bool:
        size, parts = 0, list(values)
        while parts and size <= self._max_size:
            if type(part := resolve(parts.pop())) is tuple:
                size += _measure_constructor(part[0])
                parts += part[1:]
        return size > self._max_size
