"""The number types in which probabilities are computed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.series import Series
from luck_ls.graph.steps import BranchStep, CallSummary, SummaryColumn


class ProbabilityArithmetic:
    """Rational probabilities from the written weights.

    A subclass solves a built graph with another number type. The type must be hashable, support arithmetic
    with rationals, and have a `total()` method that returns the number itself.
    """

    keeps_columns = False
    """Whether draws stay compact. If so, a number below a compact draw may be a vector over its positions."""
    counts_steps = True

    def shares(self, branch: BranchStep) -> Sequence[mpq]:
        return branch.shares

    def unit_series(self) -> Any:
        """The count 0, with mass 1."""

        return Series()

    def round_number(self, number: Any) -> Any:
        """The form in which a call's result is stored."""
        return number

    def average(self, number: Any) -> Any:
        """The mean of a vector over its positions. A scalar is returned as it is."""
        return number

    def average_product(self, p: Any, factors: Sequence[Any]) -> Any:
        """The mean over the positions of `p` times the product of the series in `factors`."""
        raise NotImplementedError

    def create_store(self) -> ColumnStore:
        raise NotImplementedError


class ColumnStore:
    """Caches a table of numbers or series for each summary, and transposes the tables of a column."""

    def gather(
        self, column: SummaryColumn, compute: Callable[[CallSummary], Mapping[Any, Any]]
    ) -> dict[Any, Any]:
        """For each key of any `compute(summary)`, its vector over `column`. A missing entry counts as 0."""
        raise NotImplementedError


RATIONALS = ProbabilityArithmetic()
