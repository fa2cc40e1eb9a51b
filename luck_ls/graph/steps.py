"""Call summaries: the tree of steps that a call takes, without its integers.

`bst 4 0 8` and `bst 4 10 18` make the same choices with the same probabilities, so they share one
`CallSummary`. A result that does not depend on the integers is computed once for each summary. The level of a
step is the number of the call's own choices that are open there.

    Branch ─ 1/5 ─ Return                                  a choice, or a draw
           └ 4/5 ─ Branch ─ 1/7 ─ Call ─ Call ─ Return     a Call has a next step for each exit of its summary
                          └ 1/7 ─ …
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.graph.canonical_terms import CanonicalTerm, TermToken
from luck_ls.graph.exposure import HiddenField
from luck_ls.graph.opaque_values import DeferredObservation, Observation
from luck_ls.ir.terms import Site
from luck_ls.runtime.choice_points import ChoicePoint
from luck_ls.runtime.outcomes import Failure


@dataclass(frozen=True, slots=True, eq=False)
class Exit:
    """A class of successful runs that the caller cannot distinguish. Equal exits are interned."""

    observed: tuple[tuple[Any, ...] | None, ...]
    """For each slot, the answers to the caller's observations; None if it is exposed."""
    exposed: tuple[int, ...]
    """The unknowns of the call that lie in exposed slots."""
    term: CanonicalTerm
    """The result, followed by the value of each unknown in `exposed`."""
    ages: tuple[int, ...]
    labels: tuple[str, ...] = ()
    """The text of each `collect` and `#TRACE` of the run, if the graph records those."""
    hidden: tuple[HiddenField, ...] = ()
    """One for each `NUMBER` in `term`. Their values are extra slots of the template."""


class Template(NamedTuple):
    """The values of a call's opaque slots. `Ref(i)` stands for `holes[i]`: a callee index and its slot."""

    slots: tuple[tuple[TermToken, ...] | None, ...]
    holes: tuple[tuple[int, int], ...]


class ObservationLog(NamedTuple):
    """The branches taken to evaluate `observation`. They are counted each time a caller reads it."""

    slot: int
    observation: Observation
    branches: Sequence[Site | DeferredObservation]


@dataclass(slots=True, eq=False)
class BranchStep:
    site: Site
    shares: Sequence[mpq]
    """The probability of one option of each child."""
    counts: Sequence[int]
    """How many options each child stands for. Only an integer draw has more than 1."""
    children: Sequence[Step]
    level: int | None = None
    """None for a draw, which is never open."""
    point: ChoicePoint | None = None
    written: Sequence[Any] = ()
    """The written weights of `point`."""
    lows: Sequence[int] = ()
    """The minimum value of each child of an integer draw, if the graph records draw values."""
    compact_children: Collection[int] = ()
    """The indices of the children whose calls have a `SummaryColumn` over this draw."""
    transitions: mpq | int = 1
    """The expected number of a strategy's steps that a draw stands for."""


@dataclass(slots=True, eq=False)
class CallStep:
    summary: CallSummary
    """Below a compact child of a draw, it may be a `SummaryColumn`."""
    children: Sequence[Step]
    level: int
    deferred: bool
    """True for a final draw that is recorded early. It cannot fail, and no other step depends on it."""


@dataclass(slots=True, eq=False)
class VisitStep:
    branches: Sequence[Any]
    """Each a site, or a `DeferredObservation`."""
    then: Step


@dataclass(slots=True, eq=False)
class FailStep:
    failure: Failure
    level: int


@dataclass(slots=True, eq=False)
class StopStep:
    endless: Site | None
    """The site where the run diverges. None for unexplored mass."""


@dataclass(slots=True, eq=False)
class ReturnStep:
    exit: int
    template: Template
    row: int
    """The index in `CallNode.rows`."""
    intervals: tuple[Sequence[int], ...]
    """For each integer draw on the path, the positions in its interval that this step represents."""
    logs: Sequence[ObservationLog] = ()


type Step = BranchStep | CallStep | VisitStep | FailStep | StopStep | ReturnStep


FALLIBLE = 1
"""A run can end other than at an exit."""
INFINITE = 2
"""A run can diverge, or can pass through a solved cycle."""
OVERLAPPING = 4
"""A run can make a choice whose options may lead to the same values."""
FRESH = 16
"""A run may create unknowns that do not reach its arguments."""
DISCARDS = 32
"""A successful run drew a value, or got an opaque one from a call, that its arguments do not contain."""
SUSPENDS = 1024
"""A run can suspend a value, or unfold a suspended one."""
ABSOLUTE = 8
"""A run depends on the integer range, or a template has integers that translation cannot reach."""


class CallSummary:
    __slots__ = ("_build_steps", "_root", "exits", "serial", "traits")

    def __init__(
        self,
        exits: tuple[Exit, ...],
        build_steps: Callable[[bool], Step],
        traits: int = 0,
        serial: int = 0,
    ) -> None:
        """`build_steps` takes whether to keep columns. It runs on demand."""
        self.exits = exits
        self.traits = traits
        """The union of those flags over this summary and its callees."""
        self.serial = serial
        """Its index among the summaries of a finite graph."""
        self._build_steps = build_steps
        self._root: Step | None = None

    @property
    def root(self) -> Step:
        """A draw that calls depend on has a child for each combination of the callees' summaries."""
        if self._root is None:
            self._root = self._build_steps(False)
        return self._root

    def build_compact_root(self) -> Step:
        """As `root`, but the outermost such draw on a path is not expanded: its calls have columns."""
        return self._build_steps(True)


class SummaryColumn:
    """The summaries of a call whose arguments depend on a draw: one for each position in its interval."""

    __slots__ = ("draw", "exits", "summaries", "traits")

    def __init__(self, draw: int, summaries: tuple[CallSummary, ...], traits: int) -> None:
        self.draw = draw
        self.summaries = summaries
        self.exits = summaries[0].exits
        self.traits = traits
