"""The answer of `luck fields`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gmpy2 import mpq

from luck_ls.fields.paths import FieldKind
from luck_ls.inference.results import ResultNote
from luck_ls.ir.representation import format_repr
from luck_ls.syntax.source import Span
from luck_ls.util.rendering import Renderable

MIN_REPORTED_SKEW = 0.25


class FieldBin(NamedTuple):
    """The integers, lengths or code points from `low` to `high`, or the constructor with that index."""

    label: str
    low: int
    high: int
    p: mpq
    uniform: mpq | None


@dataclass(frozen=True)
class Field:
    path: str
    kind: FieldKind
    type: str
    per_value: mpq
    """The mean number of its occurrences in one value. The bins are shares of all occurrences."""
    bins: Sequence[FieldBin]
    mean: mpq | None
    uniform_mean: mpq | None
    skew: float | None
    """The largest difference from uniform in the probability of any range of values, or any constructor."""
    is_positional: bool
    """Whether the path is through one position of a list."""
    occurrences: Sequence[Span]
    """The variables and record accessors that stand for it."""

    def __repr__(self) -> str:
        return format_repr(self)


class UniformReference(NamedTuple):
    method: Literal["exact", "estimate"]
    samples: int | None
    solutions: int


@dataclass(frozen=True)
class Fields(Renderable):
    query: str
    unknowns: tuple[str, ...]
    strategy: str
    samples: int | None
    """None if the fields are exact."""
    uniform: UniformReference | None
    """None if the solutions cannot be counted."""
    fields: Sequence[Field]
    notes: Sequence[ResultNote] = ()

    @property
    def method(self) -> Literal["exact", "estimate"]:
        return "exact" if self.samples is None else "estimate"

    def __getitem__(self, path: str) -> Field:
        return {field.path: field for field in self.fields}[path]

    def __repr__(self) -> str:
        return format_repr(self)
