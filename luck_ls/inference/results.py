"""The result types of a query's distribution. Probabilities are exact rationals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gmpy2 import mpq

from luck_ls.ir.representation import format_repr
from luck_ls.runtime.outcomes import Reason
from luck_ls.syntax.source import Span
from luck_ls.util.rendering import Renderable

type InferenceMethod = Literal["exact", "bounds", "estimate"]
ZERO = mpq(0)
MAX_SOLVED_UNEXPLORED = mpq(1, 10**9)
"""Bounds that are this tight count as a solution: the method `exact` accepts them."""


class OutcomeGroup(NamedTuple):
    """Outcomes of equal probability. Even a million outcomes have few distinct probabilities."""

    p: mpq
    values: Sequence[str]
    interval: tuple[float, float] | None = None
    """For an estimate, the confidence interval of each. With 95% confidence, all such intervals hold."""


class Outcome(NamedTuple):
    value: str
    p: mpq
    interval: tuple[float, float] | None = None


class Blame(NamedTuple):
    """The part of the ∅ mass that one span causes, for one reason."""

    span: Span
    reason: Reason
    p: mpq
    callers: tuple[Span, ...] = ()
    """If `span` is in a helper function, the calls that lead to it, the most frequent first."""


class Bin(NamedTuple):
    """The integers from `low` to `high`, inclusive."""

    low: int
    high: int
    p: mpq
    interval: tuple[float, float] | None = None

    def __repr__(self) -> str:
        return format_repr(self)


class Histogram(NamedTuple):
    bins: Sequence[Bin]
    """Adjacent, from the minimum to the maximum. Their masses sum to the mass of the successes."""
    quantiles: Mapping[int, int]
    """For a percentage of the successes, the least value that at least so many do not exceed."""

    def __repr__(self) -> str:
        return format_repr(self)


class ResultNote(NamedTuple):
    message: str
    span: Span | None = None


@dataclass(frozen=True)
class Distribution(Renderable):
    """π, or ρ if there is a strategy.

    The outcomes, `omitted`, `fail`, `diverge` and `unexplored` sum to exactly 1, unless the chain is
    not absorbing. Under `bounds` each true value lies between its figure and that plus `unexplored`.
    Under `estimate` the figures are frequencies among `samples`.
    """

    query: str
    unknowns: tuple[str, ...]
    method: InferenceMethod
    groups: Sequence[OutcomeGroup]
    """By falling probability."""
    strategy: str | None = None
    feature: str | None = None
    omitted: mpq = ZERO
    fail: mpq = ZERO
    diverge: mpq = ZERO
    unexplored: mpq = ZERO
    samples: int | None = None
    absorbing: bool | None = None
    """None without a strategy, or if it was not determined."""
    steps: mpq | None = None
    blame: Sequence[Blame] = ()
    """By falling mass."""
    valuations: int | None = None
    """The number of distinct outcomes, if it is known."""
    collision: mpq | None = None
    """The probability that two samples are equal, if that is known."""
    mean: mpq | None = None
    """Of an integer feature, over the runs that succeed, if that is known."""
    notes: Sequence[ResultNote] = ()
    """Why the answer is not exact, or where a strategy is trapped."""
    histogram: Histogram | None = None
    """Of an integer feature with many values."""
    mean_interval: tuple[float, float] | None = None
    """For an estimate, the 95% confidence interval of `mean`."""
    seen_once: Sequence[str] = ()
    """For an estimate, outcomes that occurred in one sample only. Their mass is in `omitted`."""
    seen_once_count: int = 0
    """The number of such outcomes, of which `seen_once` lists at most `top`."""
    sizes: Histogram | None = None
    """The distribution of `@size`, for an estimate without a feature in which most samples differ."""
    is_final: bool = True
    """False for an intermediate result, which the scheduler is still improving."""

    def __repr__(self) -> str:
        return format_repr(self)

    @property
    def outcomes(self) -> Iterator[Outcome]:
        return (Outcome(value, group.p, group.interval) for group in self.groups for value in group.values)

    def as_dict(self) -> dict[str, mpq]:
        return {value: group.p for group in self.groups for value in group.values}

    def get_masses(self) -> dict[str, mpq]:
        """`as_dict`, with the frequencies of `seen_once`. For computation, and not for display."""
        return self.as_dict() | dict.fromkeys(self.seen_once, mpq(1, self.samples or 1))

    def get_mass(self, outcome: str) -> mpq:
        return self.get_masses().get(outcome, ZERO)


class TraceStep(NamedTuple):
    """Option `m` of `n`, taken with probability `q`."""

    m: int
    n: int
    q: mpq
    span: Span
    label: str

    def __repr__(self) -> str:
        return format_repr(self)


class Trace(NamedTuple):
    choices: tuple[TraceStep, ...]
    p: mpq
    value: str | None
    """None for ∅."""
    failure: tuple[Span, Reason] | None


@dataclass(frozen=True)
class Traces(Renderable):
    query: str
    unknowns: tuple[str, ...]
    traces: Sequence[Trace]
    """In the tree's order if the list is complete, and otherwise by falling probability."""
    diverge: mpq = ZERO
    unexplored: mpq = ZERO
    """The mass of the traces that are not listed, because of the limits."""


class BranchUse(NamedTuple):
    span: Span
    """The branch's pattern."""
    times: mpq
    """The expected number of times that a run takes it."""
    share: mpq
    """`times` as a fraction of the total for its `case`. 0 if the `case` is never reached."""


class DrawUse(NamedTuple):
    span: Span
    times: mpq
    """The expected number of draws in one run."""
    values: Sequence[tuple[int, int, mpq]]
    """`(low, high, share)` in increasing order. `share` is the fraction of draws for each integer.

    In an estimate the ranges are bins, and the share is the mean over a bin's integers.
    """

    def __repr__(self) -> str:
        return format_repr(self)


@dataclass(frozen=True)
class Profile(Renderable):
    """The branches, draws and failures of one run without backtracking."""

    query: str
    branches: Sequence[BranchUse]
    draws: Sequence[DrawUse]
    blame: Sequence[Blame]
    fail: mpq
    method: Literal["exact", "estimate"] = "exact"
    samples: int | None = None
    """For an estimate, whose figures are means over this many runs."""
    notes: Sequence[ResultNote] = ()
    """Why it is not exact."""
    is_final: bool = True
