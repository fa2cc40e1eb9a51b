"""Exact arithmetic on columns: one operation for all positions of a draw, instead of one step for each."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partialmethod, reduce
from itertools import filterfalse, repeat
from operator import add, mul, sub, truediv
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.arithmetic import ColumnStore, ProbabilityArithmetic
from luck_ls.graph.series import Series
from luck_ls.graph.steps import CallSummary, SummaryColumn

_ZERO, _ONE = mpq(0), mpq(1)


class Vector:
    """A rational or a `Series` for each position of a draw. A scalar operand applies to every position."""

    __slots__ = ("items",)

    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def _apply(self, operator: Callable[[Any, Any], Any], other: Any) -> Vector:
        return Vector(
            list(map(operator, self.items, other.items if type(other) is Vector else repeat(other)))
        )

    __truediv__ = partialmethod(_apply, truediv)

    def __add__(self, other: Any) -> Vector:
        return self._apply(add, other) if other else self

    def __mul__(self, other: Any) -> Any:
        return self if other == 1 else other and self._apply(mul, other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> Vector:
        return Vector(list(map(sub, repeat(other), self.items)))

    def total(self) -> Vector:
        items = self.items
        return self if type(items[0]) is mpq else Vector([series.total() for series in items])


class _VectorStore(ColumnStore):
    def __init__(self) -> None:
        self._rows: dict[CallSummary, Mapping[Any, Any]] = {}

    def gather(
        self, column: SummaryColumn, compute: Callable[[CallSummary], Mapping[Any, Any]]
    ) -> dict[Any, Any]:
        for summary in filterfalse(self._rows.__contains__, column.summaries):
            self._rows[summary] = compute(summary)
        rows = list(map(self._rows.__getitem__, column.summaries))
        samples: dict[Hashable, Any] = {}
        for row in rows:
            samples |= row
        vectors: dict[Hashable, Any] = {}
        for key, sample in samples.items():
            zero = Series.create_zero() if type(sample) is Series else _ZERO
            items = [row.get(key, zero) for row in rows]
            is_constant = zero is _ZERO and items[0] == sample and items.count(sample) == len(items)
            vectors[key] = sample if is_constant else Vector(items)
        return vectors


class VectorArithmetic(ProbabilityArithmetic):
    keeps_columns = True

    def create_store(self) -> ColumnStore:
        return _VectorStore()

    def average(self, number: Any) -> Any:
        return sum(number.items, _ZERO) / len(number.items) if type(number) is Vector else number

    def average_product(self, p: Any, factors: Sequence[Any]) -> Any:
        scalars = [factor for factor in factors if type(factor) is Series]
        columns = [factor.items for factor in factors if type(factor) is Vector]
        if not columns:
            return reduce(mul, scalars or [Series()]).scale(self.average(p), 0)
        size = len(columns[0])
        rows = zip(*columns, strict=True)
        # Hashing a fraction is slow, so a common weight is factored out.
        common_weight, row_weights = (_ONE, p.items) if type(p) is Vector else (p, repeat(1, size))
        # Products are the cost, and a symmetric recursion has each pair of factors twice.
        weights: dict[tuple[Series, ...], Any] = {}
        for series, weight in zip(rows, row_weights, strict=True):
            key = series if series in weights else series[::-1]
            weights[key] = weights[key] + weight if key in weights else weight
        sums: dict[Any, Series] = {}
        for series, weight in weights.items():
            term = reduce(mul, series)
            sums[weight] = sums[weight] + term if weight in sums else term
        total = reduce(add, [term.scale(common_weight * weight / size, 0) for weight, term in sums.items()])
        return reduce(mul, scalars, total)


class MassVectorArithmetic(VectorArithmetic):
    """For π, which has no steps."""

    counts_steps = False
