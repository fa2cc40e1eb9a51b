"""A query, ready to be analysed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from luck_ls.ir.terms import Program
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.tree_nodes import Success
from luck_ls.syntax.diagnostics import Diagnostic, LuckError


@dataclass(frozen=True, eq=False)
class CompiledQuery:
    text: str
    program: Program
    settings: Settings
    labels: bool = False
    """Whether the leaves of its choice tree record what `collect` and `#TRACE` observed."""
    has_explicit_range: bool = False
    """Whether the user set `settings.int_range`. An explicit limit is final; a default may be exceeded."""
    has_explicit_depth: bool = False

    @property
    def unknowns(self) -> tuple[str, ...]:
        return tuple(unknown.name for unknown in self.program.unknowns)


type FeatureFunction = Callable[[Success], str]


@dataclass(frozen=True, eq=False)
class Feature:
    """An expression over a query's unknowns: its program takes the same ones, in the same order."""

    text: str
    program: Program | None
    """None for `LABELS`, or if only `evaluate` defines the feature."""
    evaluate: FeatureFunction | None = None
    """Gives the outcome of one run, instead of the evaluation of `program`."""


LABELS = "@labels"
"""The feature whose value is what a run's `collect` and `#TRACE` observed."""


@contextmanager
def locate_errors(program: Program) -> Iterator[None]:
    """Convert a `RunError` of `program` to a `LuckError` with its source span."""
    try:
        yield
    except RunError as error:
        diagnostic = Diagnostic(error.code, program.spans[error.site], error.message, error.hint)
        raise LuckError(diagnostic) from None
