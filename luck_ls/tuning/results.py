"""The results of `Query.formulas` and `Query.tune`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.inference.results import Distribution, InferenceMethod
from luck_ls.syntax.diagnostics import Edit
from luck_ls.syntax.source import Source, Span
from luck_ls.tuning.targets import TuningTarget
from luck_ls.util.rendering import Renderable
lazy from luck_ls.syntax.source_writer import write_source


@dataclass(frozen=True)
class Formulas(Renderable):
    distribution: Distribution
    """Each figure that depends on a symbol is a `Formula`. Outcomes are sorted at `reference_values`."""
    symbols: Mapping[str, int]
    """The value of each constant in the program."""
    conditions: Mapping[str, Any]
    """The sympy relations, by their text, that the symbols must satisfy in addition to being positive."""
    reference_values: Mapping[str, int]
    """A point at which the formulas hold: `symbols`, with 1 for a weight that is not positive."""
    domain: str
    """All conditions as display text, such as `0 < stop < 9`."""

    def holds_at(self, values: Mapping[str, int]) -> bool:
        values = {**self.symbols, **values}
        if any(values[name] < min(1, reference) for name, reference in self.reference_values.items()):
            return False
        return all(
            condition.subs({symbol: values[symbol.name] for symbol in condition.free_symbols})
            for condition in self.conditions.values()
        )

    def at(self, values: Mapping[str, int] | None = None) -> Distribution:
        """Substitute `values`, which default to `symbols`. Raises ValueError outside of `domain`."""
        values = {**self.symbols, **(values or {})}
        if len(values) > len(self.symbols) or not self.holds_at(values):
            message = f"The formulas do not hold at {values}; they hold where {self.domain}."
            raise ValueError(" ".join([message, *(note.message for note in self.distribution.notes)]))

        def substitute(figure: Any) -> Any:
            return figure if figure is None or isinstance(figure, mpq | int) else figure.at(values)

        distribution = self.distribution
        return replace(
            distribution,
            groups=[group._replace(p=substitute(group.p)) for group in distribution.groups],
            blame=[blame._replace(p=substitute(blame.p)) for blame in distribution.blame],
            **{
                name: substitute(getattr(distribution, name))
                for name in ("omitted", "fail", "diverge", "steps", "mean")
            },
        )


class Change(NamedTuple):
    span: Span
    """The pattern of a branch, or a side of `||`."""
    before: str
    after: str


class EntropyChange(NamedTuple):
    """In bits. An exact entropy is rounded to a float."""

    before: float
    after: float
    method: InferenceMethod


@dataclass(frozen=True)
class Tuning(Renderable):
    """The distributions are of the feature, or else of `@size`. `after` is from the edited text."""

    target: TuningTarget
    tolerance: mpq
    before: Distribution
    after: Distribution
    error_before: mpq
    error: mpq
    """The relative error of a mean, or the total variation distance of a distribution. 0 for entropy."""
    changes: Sequence[Change]
    source: Source
    edits: Sequence[Edit]
    """The edits to `source`, sorted by offset."""
    text: str
    """The source with the edits."""
    notes: Sequence[str] = ()
    """For a missed target, the reasons."""
    unreachable: bool = False
    """Whether it is certain that no weights meet the target. `notes` then says why."""
    mean_range: tuple[mpq, mpq] | None = None
    """For a missed mean: the least and the greatest mean that the search found weights for."""
    entropy: EntropyChange | None = None
    """Only for the entropy target."""

    @property
    def method(self) -> InferenceMethod:
        """`"estimate"` if `error` or `entropy` comes from samples."""
        return self.entropy.method if self.entropy else self.after.method

    @property
    def met(self) -> bool:
        return bool(self.error <= self.tolerance)

    def write(self, *, force: bool = False) -> None:
        """Apply the edits to the file.

        Raises ValueError if the target is missed, unless `force` is set. Raises OSError if the write fails
        or the file has changed since it was loaded. The file is unchanged after either error.
        """
        if not self.met and not force:
            raise ValueError("The target was missed. Pass force=True to write the closest weights found.")
        if self.edits:
            write_source(self.source, self.text)
