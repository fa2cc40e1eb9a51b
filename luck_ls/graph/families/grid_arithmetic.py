"""Interval arithmetic on families. A number of a piece is a scalar, or a vector over its buckets.

Below a draw, a number has a value for each cell of the grid. It stays an expression until it is averaged, so
the memory is that of a few grids however many numbers the solver keeps.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from luck_ls.graph.arithmetic import ColumnStore
from luck_ls.graph.families.cells import (
    Resolution,
    Selection,
    compute_cell_weights,
    create_selection,
    get_bucket_ends,
    get_bucket_starts,
)
from luck_ls.graph.families.family_steps import FamilyColumn, FamilySummary, Grid, LinearShare
from luck_ls.graph.intervals import (
    MIN_BOUND,
    FloatInterval,
    IntervalArithmetic,
    LowerSeries,
    OutOfRange,
    convert_to_interval,
    round_down,
    sum_convolutions,
    widen,
)
from luck_ls.graph.steps import BranchStep, CallSummary, SummaryColumn

type _Factor = Callable[[], FloatInterval]
"""Computes bounds with an element for each row and cell."""

_ONE = mpq(1)
_MAX_CACHED_GRIDS = 16
_MAX_TABLE_ELEMENTS = 20_000_000
_MAX_SERIES_ELEMENTS = 200_000
"""In the rows of a grid whose series are multiplied at once."""


class _Term(NamedTuple):
    coefficient: Any
    """A scalar, or a vector over the rows."""
    factors: tuple[_Factor, ...] = ()


class _Cells(NamedTuple):
    grid: Grid
    evaluate: Callable[[_CellNumber], FloatInterval]
    """`_evaluate_cells`, with the bounded cache of the arithmetic."""


class _CellNumber:
    """A sum of `terms`."""

    __slots__ = ("cells", "terms")

    def __init__(self, cells: _Cells, *terms: _Term) -> None:
        self.cells = cells
        self.terms = terms

    def __add__(self, other: Any) -> _CellNumber:
        if type(other) is _CellNumber:
            return _CellNumber(self.cells, *self.terms, *other.terms)
        return _CellNumber(self.cells, *self.terms, _Term(other)) if other else self

    def __mul__(self, other: Any) -> Any:
        if type(other) is _CellNumber:
            left, right = self.get_term(), other.get_term()
            term = _Term(left.coefficient * right.coefficient, left.factors + right.factors)
            return _CellNumber(self.cells, term)
        if other == 0 or other == 1:
            return other and self
        coefficient, factors = self.get_term()
        return _CellNumber(self.cells, _Term(coefficient * other, factors))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: int) -> _CellNumber:
        return _CellNumber(self.cells, _Term(_ONE, (lambda: other - self.cells.evaluate(self),)))

    def total(self) -> _CellNumber:
        return self

    def get_term(self) -> _Term:
        """A sum becomes one factor, because expanding products of sums takes exponential time."""
        return self.terms[0] if len(self.terms) == 1 else _Term(_ONE, (partial(self.cells.evaluate, self),))


def _evaluate_cells(number: _CellNumber) -> FloatInterval:
    products = (
        reduce(mul, [factor() for factor in factors], _add_cell_axis(coefficient))
        for coefficient, factors in number.terms
    )
    total: FloatInterval = reduce(add, products)
    return total


def _add_cell_axis(number: Any) -> Any:
    is_vector = type(number) is FloatInterval and type(number.high) is np.ndarray
    return FloatInterval(number.low[:, None], number.high[:, None]) if is_vector else number


def _select_cells(selection: Selection, table: FloatInterval) -> FloatInterval:
    return FloatInterval(selection.select(table.low, np.minimum), selection.select(table.high, np.maximum))


class _CellSeries(NamedTuple):
    """For each cell, the series in the rows of `table` that it covers."""

    cells: _Cells
    selection: Selection
    table: LowerSeries

    def total(self) -> _CellNumber:
        return _CellNumber(
            self.cells, _Term(_ONE, (partial(_select_cells, self.selection, self.table.total()),))
        )


class _FamilyStore(ColumnStore):
    def __init__(self, arithmetic: GridArithmetic) -> None:
        self._arithmetic = arithmetic
        self._tables: dict[FamilySummary, dict[Any, Any]] = {}

    def gather(
        self, column: SummaryColumn, compute: Callable[[CallSummary], Mapping[Any, Any]]
    ) -> dict[Any, Any]:
        assert isinstance(column, FamilyColumn)
        family, arithmetic = column.family, self._arithmetic
        if family not in self._tables:
            pieces = [compute(piece) for piece in family.pieces]
            row_counts = [len(get_bucket_starts(each, arithmetic.resolution)) for each in family.ranges]
            tables = self._tables[family] = {
                key: _concatenate_pieces([piece.get(key, 0) for piece in pieces], row_counts)
                for key in {key: None for piece in pieces for key in piece}
            }
            arithmetic.element_count += sum(table.low.size for table in tables.values() if table is not _ONE)
            if arithmetic.element_count > _MAX_TABLE_ELEMENTS:
                raise OutOfRange
        cells = _Cells(column.grid, arithmetic.evaluate_cells)
        selection = arithmetic.get_selection(
            column.grid, column.coefficients, family.ranges, arithmetic.resolution
        )
        has_draw = column.coefficients[2] != 0
        return {
            key: _select(cells, selection, table, has_draw=has_draw)
            for key, table in self._tables[family].items()
        }


def _concatenate_pieces(numbers: Sequence[Any], row_counts: Sequence[int]) -> Any:
    """A table with one row for each bucket of the family."""
    if all(number == 1 for number in numbers):
        return _ONE
    rows = np.cumsum([0, *row_counts])
    if series := [each for each in numbers if type(each) is LowerSeries]:
        start = min(each.start for each in series)
        table = np.zeros((rows[-1], max(each.stop for each in series) - start))
        for index, each in enumerate(numbers):
            if each:
                table[rows[index] : rows[index + 1], each.start - start : each.stop - start] = each.low
        return LowerSeries(start, table).trim()
    low, high = np.zeros((2, rows[-1]))
    for index, each in enumerate(map(convert_to_interval, numbers)):
        low[rows[index] : rows[index + 1]], high[rows[index] : rows[index + 1]] = each.low, each.high
    return FloatInterval(low, np.minimum(high, 1))


def _select(cells: _Cells, selection: Selection, table: Any, *, has_draw: bool) -> Any:
    """The value of `table` at each cell, or at each row if the call depends on no draw."""
    if table is _ONE:
        return table
    if type(table) is LowerSeries:
        if has_draw:
            return _CellSeries(cells, selection, table)
        return LowerSeries(table.start, selection.select(table.low, np.minimum)[:, 0])
    if has_draw:
        return _CellNumber(cells, _Term(_ONE, (partial(_select_cells, selection, table),)))
    bounds = _select_cells(selection, table)
    return FloatInterval(bounds.low[:, 0], bounds.high[:, 0])


class GridArithmetic(IntervalArithmetic):
    def __init__(self, resolution: Resolution) -> None:
        super().__init__()
        self.resolution = resolution
        self.get_selection = cache(create_selection)
        self.evaluate_cells = lru_cache(_MAX_CACHED_GRIDS)(_evaluate_cells)
        self.element_count = 0
        """In the tables of all families."""

    def create_store(self) -> ColumnStore:
        return _FamilyStore(self)

    def shares(self, branch: BranchStep) -> Sequence[Any]:
        shares: Sequence[Any] = branch.shares
        return [self._compute_share(each) if type(each) is LinearShare else each for each in shares]

    def _compute_share(self, share: LinearShare) -> FloatInterval:
        """The quotient of two positive linear functions is monotonic, so a bucket's ends bound it."""
        (part, part_slope), (total, total_slope) = share.part, share.total
        quotients = np.array(
            [
                [(part + part_slope * end) / (total + total_slope * end) for end in ends]
                for ends in get_bucket_ends(share.parameter, self.resolution)
            ]
        )
        return FloatInterval(*widen(quotients.min(1), quotients.max(1)))

    def average(self, number: Any) -> Any:
        if type(number) is not _CellNumber:
            return number
        weights = compute_cell_weights(number.cells.grid, self.resolution)
        total = mpq(0)
        for coefficient, factors in number.terms:
            if not factors:
                total += coefficient
                continue
            bounds = [factor() for factor in factors]
            while len(bounds) > 2:
                bounds.append(bounds.pop() * bounds.pop())
            subscripts = f"ij{',ij' * len(bounds)}->i"
            low = np.einsum(subscripts, weights, *[each.low for each in bounds])
            # A product of three positive bounds can underflow to 0.
            high = np.einsum(subscripts, weights, *[each.high for each in bounds]).clip(MIN_BOUND)
            if number.cells.grid.parameter.stop - number.cells.grid.parameter.start == 1:
                low, high = float(low[0]), float(high[0])
            total += FloatInterval(*widen(low, high, weights.shape[1] + 3)) * coefficient
        return total

    def average_product(self, p: Any, factors: Sequence[Any]) -> Any:
        columns = [factor for factor in factors if type(factor) is _CellSeries]
        others = [factor for factor in factors if type(factor) is not _CellSeries]
        if not columns:
            return reduce(mul, others or [self.unit_series()]).scale(self.average(p), 0)
        grid = columns[0].cells.grid
        weights = compute_cell_weights(grid, self.resolution)
        coefficient, cell_factors = p.get_term() if type(p) is _CellNumber else _Term(p)
        for factor in cell_factors:
            weights = round_down(weights * factor().low)
        columns.sort(key=lambda column: column.table.low.shape[1])
        tables = [column.selection.select(column.table.low, np.minimum) for column in columns]
        block_size = max(1, _MAX_SERIES_ELEMENTS // tables[-1][0].size)
        blocks = [slice(row, row + block_size) for row in range(0, len(weights), block_size)]
        low = np.concatenate(
            [_sum_products(weights[rows], [each[rows] for each in tables]) for rows in blocks]
        )
        start = sum(column.table.start for column in columns)
        series = LowerSeries(start, low[0] if grid.parameter.stop - grid.parameter.start == 1 else low)
        return reduce(mul, others, series.scale(coefficient, 0))


def _sum_products(weights: Any, tables: Sequence[Any]) -> Any:
    """For each row, the weighted sum over its cells of the product of the series in `tables`."""
    left = weights[..., None]
    if len(tables) > 1:
        first = LowerSeries(0, tables[0] * left)
        left = reduce(mul, [LowerSeries(0, table) for table in tables[1:-1]], first).low
    return round_down(sum_convolutions(left, tables[-1]), weights.shape[1] + left.shape[-1] + 2)
