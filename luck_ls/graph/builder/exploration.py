"""The state of the search through one call's runs."""

from math import inf
from typing import Any

from luck_ls.graph.affine_intervals import IntervalSplit
from luck_ls.graph.builder.events import EventPath
from luck_ls.graph.builder.tracking import PlanRecorder
from luck_ls.graph.nodes import CallPattern, ReturnRow
from luck_ls.graph.opaque_values import OpaqueSubterms
from luck_ls.graph.steps import Exit
from luck_ls.ir.terms import Site

MAX_PATHS = 300_000
"""The limit on the paths of one call."""


_DRAW_HINT = "Ask about a narrower range"


class TooLarge(Exception):
    """The graph cannot be built. `reason` is a clause that describes the cause at `site`."""

    def __init__(self, site: Site, reason: str, hint: str = "") -> None:
        self.site = site
        self.reason = reason
        self.hint = hint
        """What to change, as a sentence without its full stop."""


class TooNested(TooLarge):
    pass


class Fork:
    """A choice, draw or call with several alternatives on the current path."""

    __slots__ = ("alternatives", "checkpoint", "detail", "index", "site")

    def __init__(
        self, site: Site, alternative_count: int, detail: Any, checkpoint: tuple[int, int, int]
    ) -> None:
        self.site = site
        self.alternatives = alternative_count
        self.index = 0
        """The alternative that the current run takes."""
        self.detail = detail
        """A draw's intervals, or a call's `Target`."""
        self.checkpoint = checkpoint
        """The numbers of paths, rows and exits when this alternative was first taken."""


class Exploration:
    """A depth-first search by replay: each run repeats the last up to its last unfinished fork."""

    __slots__ = (
        "callees",
        "deterministic",
        "draws",
        "events",
        "exits",
        "fork_index",
        "forks",
        "in_final_draws",
        "inlining",
        "labels",
        "level",
        "min_unused_depth",
        "observing",
        "opaque_count",
        "opaque_subterms",
        "paths",
        "pattern",
        "plan",
        "rows",
        "targets",
        "traits",
    )  # fmt: skip

    def __init__(self, pattern: CallPattern, plan: PlanRecorder | None = None) -> None:
        self.pattern = pattern
        self.plan = plan
        self.callees = pattern.signature.callees
        self.forks: list[Fork] = []
        self.paths: list[EventPath] = []
        self.rows: list[ReturnRow] = []
        self.exits: dict[Exit, int] = {}
        self.traits = 0
        """Those that the events do not show."""
        self.min_unused_depth: float = inf
        """Minimum unused depth over the explored paths; `-inf` if one reached the limit."""

    def record_depth_use(self, depth: float, sufficient_depth: float) -> None:
        """Record an operation at `depth` that behaves equally at any depth from `sufficient_depth` up."""
        if sufficient_depth == inf:
            self.min_unused_depth = -inf
        elif depth - sufficient_depth < self.min_unused_depth:
            self.min_unused_depth = depth - sufficient_depth

    @property
    def sufficient_depth(self) -> float:
        """As `CallNode.sufficient_depth`. Infinite if an exit exposes unbound data, and so its depth."""
        if self.pattern.max_depth == -inf:
            return 0
        for exit in self.exits:
            for sort, _ in exit.term.unknowns:
                if sort:
                    return inf
        return max(self.pattern.max_depth - self.min_unused_depth, 0)

    def begin_run(self) -> None:
        self.fork_index = 0
        """The number of forks that the run has passed."""
        self.events: list[tuple[Any, ...]] = []
        self.labels: list[Any] = []
        """Entries of `Store.log`, and the text of the callees' labels, if the graph records labels."""
        self.level = 0
        self.draws: list[int] = []
        """The fork of each integer draw so far."""
        self.targets: list[Any] = []
        """As `ReturnRow.callees`."""
        self.opaque_count = 0
        """The number of opaque values in the run."""
        self.opaque_subterms: OpaqueSubterms = {}
        self.deterministic = False
        """Inside a call on concrete values, which can make no choice."""
        self.inlining = False
        """Inside `fix`, which must observe every change to an unknown."""
        self.observing = False
        self.in_final_draws = False
        """Inside the final draws."""

    def add_fork(self, site: Site, alternative_count: int, detail: Any = None) -> Fork:
        self.fork_index += 1
        self.forks.append(
            Fork(site, alternative_count, detail, (len(self.paths), len(self.rows), len(self.exits)))
        )
        return self.forks[-1]

    def end_run(self) -> bool:
        """Record the run's path, and return whether another run remains."""
        self.paths.append(tuple(self.events))
        forks = self.forks
        while forks:
            fork = forks[-1]
            fork.index += 1
            if fork.index < fork.alternatives:
                fork.checkpoint = len(self.paths), len(self.rows), len(self.exits)
                if len(self.paths) > MAX_PATHS:
                    raise self.blame_widest_fork()
                return True
            forks.pop()
        return False

    def split(self, split: IntervalSplit) -> None:
        """Split the current interval of a draw, and discard the runs that used it unsplit."""
        position = self.draws[split.draw]
        fork = self.forks[position]
        low, size = fork.detail[fork.index]
        if split.starts is None and size > MAX_PATHS:
            raise TooLarge(
                fork.site,
                f"the {size:,} values of this draw must be enumerated, and the limit is {MAX_PATHS:,}",
                _DRAW_HINT,
            )
        fork.detail[fork.index : fork.index + 1] = split.get_subintervals(low, size)
        fork.alternatives = len(fork.detail)
        del self.forks[position + 1 :]
        paths, rows, exits = fork.checkpoint
        del self.paths[paths:], self.rows[rows:]
        while len(self.exits) > exits:
            self.exits.popitem()

    def blame_widest_fork(self) -> TooLarge:
        """The error for the site that contributes most to this call's path count."""
        growth: dict[Site, int] = {}
        for fork in self.forks:
            growth[fork.site] = growth.get(fork.site, 1) * max(fork.alternatives, 1)
        site = max(growth, key=growth.__getitem__)
        fork = max([fork for fork in self.forks if fork.site == site], key=lambda fork: fork.alternatives)
        effect = f"which gives one call over {len(self.paths):,} paths"
        if fork.detail is None:
            reason = f"later code depends on the option taken at each visit to this choice, {effect}"
            return TooLarge(site, reason, "Ask about a smaller size")
        if type(fork.detail) is list:
            reason = f"later code distinguishes {fork.alternatives:,} cases of this draw, {effect}"
            return TooLarge(site, reason, _DRAW_HINT)
        reason = f"later code distinguishes {fork.alternatives:,} results of this call"
        hint = (
            "Check each part where it is generated and draw its integers there, or ask about a smaller size"
        )
        return TooLarge(site, f"{reason}, {effect}", hint)
