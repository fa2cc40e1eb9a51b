"""The cells of a grid, and the entries of a callee's table that each cell covers.

A row is a bucket of parameter values. In a *pointwise* grid each bucket is one value and each cell is one
position. Otherwise a cell is a range of u, where a draw among n positions is `floor(u * n)` for a uniform u
in [0, 1). The probability of that cell is then the same for each n in the bucket.
"""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided

from luck_ls.graph.families.family_steps import Grid

type Resolution = int | None
"""The number of buckets in each octave, a power of 2. None for pointwise grids."""

_RELATIVE_MARGIN = 2.0**-48
"""Exceeds the rounding error of a linear form, relative to the magnitudes of its terms."""
_MAX_OCTAVES = 44
"""Each edge of a cell, and 1 minus it, must be an exact float."""


def get_bucket_starts(values: range, resolution: Resolution) -> range:
    if resolution is None or 0 in values:
        return values
    return values[:: max(1, min(abs(values[0]), abs(values[-1])) // resolution)]


def get_bucket_ends(values: range, resolution: Resolution) -> list[tuple[int, int]]:
    """The minimum and the maximum of each bucket."""
    starts = get_bucket_starts(values, resolution)
    return [(start, min(start + starts.step, values.stop) - 1) for start in starts]


@lru_cache(maxsize=4)
def compute_cell_weights(grid: Grid, resolution: Resolution) -> Any:
    """The probability of each cell, within one rounding. It is 0 for a position past the end of its row."""
    if resolution is not None:
        widths = np.diff(_get_cell_edges(grid, resolution))
        return np.broadcast_to(widths, (len(get_bucket_starts(grid.parameter, resolution)), len(widths)))
    sizes = np.array([grid.size[0] + grid.size[1] * each for each in grid.parameter])[:, None]
    return (np.arange(grid.max_size) < sizes) / sizes


def _get_cell_edges(grid: Grid, resolution: int) -> Any:
    """Geometric towards both ends, where a callee's range is narrow and its probabilities change fastest."""
    octave_count = min(_MAX_OCTAVES, grid.max_size.bit_length())
    mantissas = 1 + np.arange(resolution) / resolution
    half = np.ldexp(mantissas, np.arange(-octave_count - 1, -1)[:, None]).ravel()
    return np.concatenate([[0], half, [0.5], 1 - half[::-1], [1]])


class Selection(Protocol):
    def select(self, table: Any, extremum: np.ufunc) -> Any:
        """For each row and cell, the `extremum` of the rows of `table` that it covers. Read-only."""


class _PointSelection:
    def __init__(self, grid: Grid, coefficients: tuple[int, int, int], ranges: tuple[range, ...]) -> None:
        first, slope, step = coefficients
        self._shape = len(grid.parameter), grid.max_size
        # The cell axis gets a positive stride, which BLAS requires.
        sign = -1 if step < 0 else 1
        self._steps = sign * slope, sign * step
        row_span = self._steps[0] * (self._shape[0] - 1)
        self._origin = max(0, -row_span)
        length = abs(row_span) + abs(step) * (self._shape[1] - 1) + 1
        start = first + slope * grid.parameter.start - ranges[0].start
        self._indices = start + sign * (np.arange(length) - self._origin)

    def select(self, table: Any, extremum: np.ufunc) -> Any:
        # An index is out of range only in a cell of weight 0.
        line = table.take(self._indices, axis=0, mode="clip")
        strides = *[step * line.strides[0] for step in self._steps], *line.strides[1:]
        return as_strided(line[self._origin :], (*self._shape, *line.shape[1:]), strides, writeable=False)


class _BucketSelection:
    def __init__(
        self, grid: Grid, coefficients: tuple[int, int, int], ranges: tuple[range, ...], resolution: int
    ) -> None:
        first, slope, step = map(float, coefficients)
        parameters = np.array(get_bucket_ends(grid.parameter, resolution), float).T[:, :, None]
        edges = _get_cell_edges(grid, resolution) if step else np.zeros(2)
        sizes = float(grid.size[0]) + float(grid.size[1]) * parameters
        # The form is bilinear in the parameter and u, so its extrema are at the corners of a cell.
        values = first + slope * parameters + step * sizes * edges
        size_terms = abs(float(grid.size[0])) + abs(float(grid.size[1]) * parameters)
        margin = _RELATIVE_MARGIN * (abs(first) + abs(slope * parameters) + abs(step) * (size_terms + 1))
        lows, highs = (values - margin).min(0), (values + margin).max(0)
        lows, highs = np.minimum(lows[:, :-1], lows[:, 1:]), np.maximum(highs[:, :-1], highs[:, 1:])
        # `floor` lowers the position by less than 1.
        lows, highs = np.ceil(lows - max(step, 0)), np.floor(highs - min(step, 0))
        starts = np.array([start for each in ranges for start in get_bucket_starts(each, resolution)], float)
        firsts, lasts = [(starts.searchsorted(each, "right") - 1).clip(0) for each in (lows, highs)]
        spans, self._indices = np.unique(firsts * len(starts) + lasts, return_inverse=True)
        self._limits = np.stack([spans // len(starts), spans % len(starts) + 1], axis=1).ravel()

    def select(self, table: Any, extremum: np.ufunc) -> Any:
        # `reduceat` needs an index past the last row.
        extrema = extremum.reduceat(np.concatenate([table, table[:1]]), self._limits)[::2]
        return extrema[self._indices]


def create_selection(
    grid: Grid, coefficients: tuple[int, int, int], ranges: tuple[range, ...], resolution: Resolution
) -> Selection:
    if resolution is None:
        return _PointSelection(grid, coefficients, ranges)
    return _BucketSelection(grid, coefficients, ranges, resolution)
