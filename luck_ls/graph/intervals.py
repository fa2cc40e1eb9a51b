"""Interval arithmetic on non-negative numbers, with NumPy arrays for columns and series.

Every operation rounds outwards, so the true value lies in the interval. One operation has a relative error of
at most 2⁻⁵³, and a sum of n non-negative products, in any order, of about n times that. Both hold only
without underflow, so a positive bound is kept at or above `MIN_BOUND`, whose square is a normal float.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import reduce
from math import isfinite
from operator import attrgetter, iadd, mul
from typing import Any

import numpy as np
from gmpy2 import mpq

from luck_ls.graph.arithmetic import ColumnStore, ProbabilityArithmetic
from luck_ls.graph.steps import CallSummary, SummaryColumn

_UNIT_ERROR = 2.0**-52
"""Twice the error of one operation, which covers the terms of higher order."""
MIN_BOUND = 1e-150
_HUGE = 1e150
_NEGLIGIBLE_RATIO = 1e-30
_MAX_GATHERED_COUNT = 2_048
_MAX_SERIAL_PRODUCT = 200_000
"""In multiplications. OpenBLAS starts threads for a larger product, which cost more than they save."""
_MIN_BLOCK_ROWS = 8
_ZERO = mpq(0)
_get_serial = attrgetter("serial")


class OutOfRange(Exception):
    """A number or a count is too large for this representation."""


def widen(low: Any, high: Any, operation_count: int = 1) -> tuple[Any, Any]:
    """Bounds of the true values, given results that were each rounded `operation_count` times."""
    error = (operation_count + 1) * _UNIT_ERROR
    low, high = low * (1 - error), high * (1 + error)
    if type(high) is not np.ndarray:
        return low if low >= MIN_BOUND else 0.0, MIN_BOUND if 0 < high < MIN_BOUND else high
    if low.min() < MIN_BOUND:
        low[low < MIN_BOUND] = 0.0
        np.maximum(high, MIN_BOUND, out=high, where=high > 0)
    return low, high


def round_down(low: Any, operation_count: int = 1) -> Any:
    """As `widen`, for a lower bound alone."""
    low = low * (1 - (operation_count + 1) * _UNIT_ERROR)
    return low * (low >= MIN_BOUND)


class FloatInterval:
    """`low` and `high` are floats, or arrays with one element for each position of a draw."""

    __slots__ = ("high", "low")

    def __init__(self, low: Any, high: Any) -> None:
        self.low = low
        self.high = high

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, FloatInterval | mpq | int):
            return NotImplemented
        if not other:
            return self
        other = convert_to_interval(other)
        return FloatInterval(*widen(self.low + other.low, self.high + other.high))

    def __mul__(self, other: Any) -> Any:
        if type(other) is not FloatInterval:
            if not isinstance(other, mpq | int):
                return NotImplemented
            if other == 0 or other == 1:
                return other and self
            other = convert_to_interval(other)
        return FloatInterval(*widen(self.low * other.low, self.high * other.high))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: FloatInterval | mpq) -> Any:
        return self * (mpq(1) / other)

    def __rtruediv__(self, other: mpq) -> Any:
        if not np.all(self.low):
            raise OutOfRange
        return FloatInterval(*widen(1 / self.high, 1 / self.low)) * other

    def __rsub__(self, other: int) -> FloatInterval:
        """Only for `1 - p`, where p is a probability."""
        return FloatInterval(*widen(np.maximum(other - self.high, 0.0), np.maximum(other - self.low, 0.0)))

    def total(self) -> FloatInterval:
        return self

    def get_bounds(self) -> tuple[mpq, mpq]:
        if not isfinite(self.high):
            raise OutOfRange
        return mpq(float(self.low)), mpq(float(self.high))


def convert_to_interval(number: Any) -> FloatInterval:
    if type(number) is FloatInterval:
        return number
    if number > _HUGE:
        raise OutOfRange
    value = float(number)
    return (
        FloatInterval(0.0, 2 * MIN_BOUND)
        if number and value < MIN_BOUND
        else FloatInterval(*widen(value, value, 2))
    )


def get_bounds(number: FloatInterval | mpq) -> tuple[mpq, mpq]:
    return number.get_bounds() if isinstance(number, FloatInterval) else (number, number)


class LowerSeries:
    """Lower bounds of a `Series`; a result needs no more, since its total mass is bounded separately.

    The last axis is the count minus `start`. Leading axes, such as the position in a column, broadcast.
    """

    __slots__ = ("low", "start")

    def __init__(self, start: int, low: Any) -> None:
        self.start = start
        self.low = low

    @property
    def stop(self) -> int:
        return self.start + int(self.low.shape[-1])

    def __mul__(self, other: LowerSeries) -> LowerSeries:
        term_count = min(self.low.shape[-1], other.low.shape[-1])
        return LowerSeries(self.start + other.start, round_down(_convolve(self.low, other.low), term_count))

    def __add__(self, other: LowerSeries) -> LowerSeries:
        start, rows = min(self.start, other.start), self.low.shape[:-1] or other.low.shape[:-1]
        low = np.zeros((*rows, max(self.stop, other.stop) - start))
        for each in self, other:
            low[..., each.start - start : each.stop - start] += each.low
        return LowerSeries(start, round_down(low))

    def scale(self, factor: Any, shift: int) -> LowerSeries:
        if factor == 1:
            return LowerSeries(self.start + shift, self.low)
        low = convert_to_interval(factor).low
        return LowerSeries(
            self.start + shift, round_down(self.low * (low[:, None] if type(low) is np.ndarray else low))
        )

    def trim(self) -> LowerSeries:
        """Drop the counts at both ends that are negligible in every row."""
        is_kept = self.low > _NEGLIGIBLE_RATIO * self.low.max(-1, keepdims=True)
        kept = np.flatnonzero(is_kept.reshape(-1, is_kept.shape[-1]).any(0)).tolist() or [0]
        return LowerSeries(self.start + kept[0], self.low[..., kept[0] : kept[-1] + 1])

    def total(self) -> FloatInterval:
        return _bound_from_below(round_down(self.low.sum(-1), self.low.shape[-1]))

    def items(self) -> Iterator[tuple[int, FloatInterval]]:
        counts = enumerate(self.low.tolist() if self.low.ndim == 1 else self.low.T, self.start)
        return ((count, _bound_from_below(low)) for count, low in counts if np.any(low))


def _bound_from_below(low: Any) -> FloatInterval:
    """The interval of a probability that is at least `low`."""
    return FloatInterval(low, np.ones_like(low) if type(low) is np.ndarray else 1.0)


def _convolve(left: Any, right: Any) -> Any:
    """Along the last axis, by direct summation: the error of an FFT is not relative to each element."""
    if left.ndim == right.ndim == 1:
        return np.convolve(left, right)
    if left.shape[-1] > right.shape[-1]:
        left, right = right, left
    size = right.shape[-1]
    result = np.zeros((*(left.shape[:-1] or right.shape[:-1]), left.shape[-1] + size - 1))
    for index in range(left.shape[-1]):
        result[..., index : index + size] += left[..., index, None] * right
    return result


def sum_convolutions(left: Any, right: Any) -> Any:
    """Convolve along the last axis and sum along the one before it, by matrix products."""
    rows, columns = left.shape[-1], right.shape[-1]
    size = max(_MIN_BLOCK_ROWS, _MAX_SERIAL_PRODUCT // (rows * columns))
    blocks = (slice(start, start + size) for start in range(0, left.shape[-2], size))
    products = reduce(iadd, (left[..., each, :].mT @ right[..., each, :] for each in blocks))
    # Reading padded rows with a length that is shorter by 1 aligns the antidiagonals.
    padded = np.zeros((*products.shape[:-2], rows, rows + columns))
    padded[..., :columns] = products
    shifted = padded.reshape(*products.shape[:-2], -1)[..., : rows * (rows + columns - 1)]
    return shifted.reshape(*products.shape[:-2], rows, -1).sum(-2)


class _Matrix:
    """The bounds of one key: a row for each summary in a store, and a column for each count."""

    def __init__(self, is_series: bool) -> None:
        self.is_series = is_series
        self.bounds = np.zeros((1 if is_series else 2, 64, 1))
        self.width = 1

    def reserve(self, row_count: int) -> None:
        bound_count, rows, columns = self.bounds.shape
        if row_count > rows or self.width > columns:
            old = self.bounds
            self.bounds = np.zeros(
                (bound_count, max(rows, 2 * row_count), max(columns, self.width + self.width // 4))
            )
            self.bounds[:, :rows, :columns] = old


class _IntervalStore(ColumnStore):
    def __init__(self, serials: dict[SummaryColumn, Any]) -> None:
        self._serials = serials
        self._rows = np.zeros(0, np.int32)
        """By the serial of a summary: its row, counting from 1, or 0 if it has none yet."""
        self._widths = np.zeros(64, np.int32)
        """By row: the number of counts that it uses."""
        self._row_count = 1
        self._matrices: dict[Hashable, _Matrix] = {}

    def gather(
        self, column: SummaryColumn, compute: Callable[[CallSummary], Mapping[Any, Any]]
    ) -> dict[Any, Any]:
        serials = self._serials.get(column)
        if serials is None:
            serials = self._serials[column] = np.fromiter(map(_get_serial, column.summaries), np.int32)
        self._rows = _extend(self._rows, serials.max() + 1)
        for position in np.flatnonzero(self._rows[serials] == 0).tolist():
            summary = column.summaries[position]
            if not self._rows[summary.serial]:
                self._add_row(summary.serial, compute(summary))
        rows = self._rows[serials]
        width = self._widths[rows].max()
        vectors: dict[Hashable, Any] = {}
        for key, matrix in self._matrices.items():
            matrix.reserve(self._row_count)
            if matrix.is_series:
                vectors[key] = LowerSeries(0, matrix.bounds[0, rows, :width])
            elif matrix.bounds[1, rows, 0].any():
                vectors[key] = FloatInterval(*matrix.bounds[:, rows, 0])
        return vectors

    def _add_row(self, serial: int, numbers: Mapping[Hashable, Any]) -> None:
        row = self._rows[serial] = self._row_count
        self._row_count += 1
        self._widths = _extend(self._widths, self._row_count)
        for key, number in numbers.items():
            is_series = type(number) is LowerSeries
            matrix = self._matrices.get(key) or self._matrices.setdefault(key, _Matrix(is_series))
            start, end = (number.start, number.stop) if is_series else (0, 1)
            if start < 0 or end > _MAX_GATHERED_COUNT:
                raise OutOfRange
            matrix.width = max(matrix.width, end)
            matrix.reserve(self._row_count)
            if is_series:
                matrix.bounds[0, row, start:end] = number.low
            else:
                bounds = convert_to_interval(number)
                matrix.bounds[:, row, 0] = bounds.low, bounds.high
            self._widths[row] = max(self._widths[row], end)


def _extend(array: Any, size: int) -> Any:
    return array if len(array) >= size else np.pad(array, (0, 2 * size - len(array)))


class IntervalArithmetic(ProbabilityArithmetic):
    """Its operations raise `OutOfRange`."""

    keeps_columns = True
    counts_steps = False

    def __init__(self) -> None:
        self._serials: dict[SummaryColumn, Any] = {}

    def unit_series(self) -> LowerSeries:
        return LowerSeries(0, np.ones(1))

    def round_number(self, number: Any) -> Any:
        return number if number == 0 or number == 1 else convert_to_interval(number)

    def create_store(self) -> ColumnStore:
        return _IntervalStore(self._serials)

    def average(self, number: Any) -> Any:
        if type(number) is not FloatInterval or type(number.high) is not np.ndarray:
            return number
        size = len(number.high)
        low, high = float(number.low.sum()), float(number.high.sum())
        return FloatInterval(*widen(low / size, high / size, size + 1)) if high else _ZERO

    def average_product(self, p: Any, factors: Sequence[Any]) -> Any:
        scalars = [factor for factor in factors if factor.low.ndim == 1]
        columns = [factor for factor in factors if factor.low.ndim == 2]
        if not columns:
            return reduce(mul, scalars or [self.unit_series()]).scale(self.average(p), 0)
        size = len(columns[0].low)
        if type(p) is FloatInterval and type(p.high) is np.ndarray:
            columns[0], p = columns[0].scale(p, 0), mpq(1)
        last = columns.pop()
        low = sum_convolutions(reduce(mul, columns).low, last.low) if columns else last.low.sum(0)
        total = LowerSeries(0, round_down(low, size + last.low.shape[1]))
        return reduce(mul, scalars, total.scale(p / size, 0))
