"""The result types of comparisons and of Markov chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gmpy2 import mpfr, mpq

from luck_ls.backtracking.traps import ChainTrap, get_parent_choice, get_path
from luck_ls.inference.results import ResultNote
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.tree_nodes import Choice, Endless
from luck_ls.syntax.source import Span
from luck_ls.util.rendering import Renderable
from luck_ls.util.statistics import ConfidenceInterval

_MAX_TRAP_LOCATIONS = 5

type Cost = float | mpfr
"""An `mpfr` only if it is finite and past the range of a float."""


@dataclass(frozen=True)
class TrapReport:
    """States that a run can reach and never leave, none of them a success."""

    message: str
    """One sentence, with no location."""
    path: Sequence[tuple[Span, str]]
    """The choices that lead into the trap, each with the option taken."""
    choices: Sequence[Span]
    """The choices inside it, without duplicates."""
    failures: Sequence[tuple[Span, Reason]]
    endless: Span | None = None
    """The span of the non-terminating call, if that is the trap."""

    @property
    def spans(self) -> list[Span]:
        """The spans to report. Never empty."""
        return [self.endless] if self.endless else [*self.choices] or [span for span, _ in self.failures]


class ProbabilityShift(NamedTuple):
    """How a strategy changes the probability of one value."""

    value: str
    p: mpq
    """Under π without ∅, renormalised."""
    rho: mpq
    interval: ConfidenceInterval | None = None
    """Of `rho`, for an estimate."""


@dataclass(frozen=True)
class StrategyRow:
    """None stands for a figure that does not exist or is not known, and then `note` or `trap` says why."""

    strategy: str
    method: Literal["exact", "estimate", "unknown"]
    absorbing: bool | None = None
    """None if it is not proved either way."""
    steps: mpq | None = None
    bhattacharyya: float | None = None
    kl: float | None = None
    """A distance is infinite if a user's strategy never yields some value that π does."""
    cost: Cost | None = None
    moved: Sequence[ProbabilityShift] = ()
    """The values whose probability changed most, by falling difference."""
    activated_only_upon_backtracking: bool | None = None
    at_least_pi: bool | None = None
    """Whether ρ(V) ≥ π(V) for every V; None unless each was compared exactly."""
    trap: TrapReport | None = None
    samples: int | None = None
    """This and the 95% intervals are for an estimate."""
    steps_interval: ConfidenceInterval | None = None
    bhattacharyya_interval: ConfidenceInterval | None = None
    kl_interval: ConfidenceInterval | None = None
    cost_interval: tuple[Cost, Cost] | None = None
    note: str = ""


@dataclass(frozen=True)
class Comparison(Renderable):
    query: str
    unknowns: tuple[str, ...]
    distance: str
    """`kl` or `bhattacharyya`: the one in the cost."""
    step_cost: float
    """λ."""
    rows: Sequence[StrategyRow]
    """In the order asked for. After a search for B, the last is `hopeless:B` at the best one."""
    cheapest: str | None
    """Among the rows that have a cost; the first of them in a tie."""
    best_bound: int | None = None
    """The cheapest B, if there was a search."""
    bounds: Sequence[StrategyRow] = ()
    """Every `hopeless:B` that the search tried, by rising B."""
    notes: Sequence[str] = ()
    """The limitations of `cheapest` and `best_bound`."""
    is_final: bool = True


class ChainState(NamedTuple):
    kind: Literal["choice", "failure", "endless", "success"]
    node: str
    """The options that lead to it, as in `/0/2`. The root is `/`."""
    label: str
    """The start of a choice's source, a ∅ with its reason, or a valuation."""
    memory: str
    span: Span | None
    """None for a success."""
    trapped: bool = False


class MatrixEntry(NamedTuple):
    row: int
    column: int
    p: mpq


@dataclass(frozen=True)
class ChainReport(Renderable):
    """A strategy's Markov chain. Its rows sum to 1 and its states are finite, or there is no report."""

    query: str
    strategy: str
    transient: Sequence[ChainState]
    """The states that are not at a success. The first is the initial one, unless the root is a success."""
    final: Sequence[ChainState]
    """The states at a success."""
    q: Sequence[MatrixEntry]
    """The entries other than 0, from `transient` to `transient`."""
    r: Sequence[MatrixEntry]
    """The same, from `transient` to `final`."""
    absorbing: bool
    only_successes_absorb: bool
    """False if some other state leads only to itself."""
    activated_only_upon_backtracking: bool | None
    at_least_pi: bool | None
    steps: mpq | None
    trap: TrapReport | None


def make_trap_report(trap: ChainTrap, spans: Sequence[Span]) -> TrapReport:
    entry = min(trap.nodes, key=lambda node: node.depth)
    path = [
        (spans[get_parent_choice(step).site], get_parent_choice(step).label(step.index))
        for step in get_path(entry)
    ]
    if type(entry.content) is Endless:
        message = "Some runs never end, and make no further choice."
        return TrapReport(message, path, (), (), spans[entry.content.site])

    contents = [node.content for node in trap.nodes]
    choices = dict.fromkeys(content.site for content in contents if type(content) is Choice)
    failures = dict.fromkeys(content for content in contents if type(content) is Failure)
    if trap.no_success:
        message = "Every run ends in ∅, so no strategy can reach a value."
    elif choices:
        message = (
            "A run that reaches this choice cycles forever: the strategy has no path from it to a value."
        )
    else:
        message = "A run that fails here stays at ∅: the strategy never returns to a choice."
    return TrapReport(
        message,
        path,
        [spans[site] for site in choices],
        [(spans[site], reason) for site, reason in failures],
    )


def describe_trap(trap: ChainTrap, spans: Sequence[Span]) -> list[ResultNote]:
    report = make_trap_report(trap, spans)
    first, *others = report.spans
    notes = [ResultNote(report.message, first)]
    for span, label in report.path[-_MAX_TRAP_LOCATIONS:]:
        notes.append(ResultNote(f"The path to the trap takes {label} here.", span))
    if report.choices:
        for span in others[:_MAX_TRAP_LOCATIONS]:
            notes.append(ResultNote("This choice is in the trap too.", span))
        for span, _ in report.failures[:_MAX_TRAP_LOCATIONS]:
            notes.append(ResultNote("Runs in the trap fail here.", span))
    return notes
