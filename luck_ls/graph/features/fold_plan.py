"""Selects the algorithm with which a feature is folded over a grammar.

A fold starts with the cheapest plan. Each field of a plan is an assumption about the feature; the fold raises
`PlanConflict` when the feature violates one, and `refine_plan` selects the next plan.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from luck_ls.runtime.choice_points import Routine


class NotFactored(Exception):
    """The feature observes too much of a value at once, or cannot run on opaque subterms."""


class Conflict(Enum):
    READS_INTEGERS = auto()
    """The feature reads an integer, which call summaries omit."""
    NOT_ADDITIVE = auto()
    """The series observation is used other than in a sum."""
    BUILDS_DATA = auto()
    """A routine returns recursive data, so its table would be as large as the list of all values."""
    NOT_TABULABLE = auto()
    """A table or request exceeds its limit, or an observation has no answer."""


class PlanConflict(Exception):
    def __init__(self, conflict: Conflict, routine: Routine | None = None) -> None:
        self.conflict = conflict
        self.routine = routine


@dataclass(frozen=True)
class FoldPlan:
    uses_series: bool
    """Whether one additive observation is kept as the exponent of a `Series`."""
    is_sum: bool
    """Whether the feature only adds up its observations, so that a table keeps just their total."""
    data_builders: frozenset[Routine] | None
    """Routines whose results stay opaque. None if every result is tabulated."""
    reads_integers: bool = False
    """If False, there is one table for each call summary; if True, one for each node."""
    non_additive: frozenset[Routine] = frozenset()


def refine_plan(plan: FoldPlan, conflict: Conflict, routine: Routine | None) -> FoldPlan:
    """The plan to use after `routine` caused `conflict`. Raises `NotFactored` if none remains."""
    match conflict:
        case Conflict.READS_INTEGERS:
            return replace(plan, reads_integers=True)
        case Conflict.NOT_ADDITIVE | Conflict.NOT_TABULABLE if plan.is_sum:
            return replace(plan, is_sum=False)
        case Conflict.NOT_ADDITIVE if routine:
            return replace(plan, non_additive=plan.non_additive | {routine})
        case Conflict.BUILDS_DATA if routine and plan.data_builders is not None:
            return replace(plan, data_builders=plan.data_builders | {routine})
        case Conflict.NOT_TABULABLE if plan.data_builders:
            return replace(plan, data_builders=None)
    raise NotFactored
