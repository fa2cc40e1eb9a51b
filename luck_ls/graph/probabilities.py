"""The probabilities of a call summary's steps under π, `local` or `hopeless`.

Between restarts, each of these enters a step at most once, so a strategy changes only the probability that an
option is tried. One traversal with those probabilities gives every mass and the grammar.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from math import prod
from typing import Any, NamedTuple

from gmpy2 import mpq

from luck_ls.graph.arithmetic import RATIONALS, ColumnStore, ProbabilityArithmetic
from luck_ls.graph.opaque_values import DeferredObservation, Observation
from luck_ls.graph.retry_order import compute_try_probabilities
from luck_ls.graph.steps import (
    FALLIBLE,
    INFINITE,
    BranchStep,
    CallStep,
    CallSummary,
    FailStep,
    ReturnStep,
    Step,
    StopStep,
    SummaryColumn,
    VisitStep,
)
from luck_ls.ir.terms import Site
from luck_ls.runtime.outcomes import Failure
from luck_ls.util.deadline import Deadline

SOLVING_ACTIVITY = "solving the shared graph"
"""The activity of the most frequent deadline checks."""
_ZERO, _ONE = mpq(0), mpq(1)


class Production(NamedTuple):
    """The runs that end at one `ReturnStep`."""

    weight: mpq
    """The probability of the options on the path, for one value of each draw."""
    prior: mpq
    """`weight` under π."""
    width: int
    """The number of combinations of values of the draws on the path."""
    children: tuple[GrammarSymbol, ...]
    """The symbols of the calls on the path."""
    step: ReturnStep
    deferred_steps: tuple[mpq, ...]
    """The expected steps of each deferred draw. Deferred draws are the last children."""


class GrammarSymbol:
    """The runs of a call summary that reach one exit."""

    __slots__ = ("mass", "order", "productions", "visits")

    def __init__(self, order: int) -> None:
        self.order = order
        """A topological index: greater than that of each descendant."""
        self.mass = _ZERO
        self.productions: list[Production] = []
        self.visits: dict[tuple[int, Observation], defaultdict[Site, mpq]] = {}
        """For each slot and observation, the visits to each branch, weighted by mass."""


class ColumnSymbol(GrammarSymbol):
    """The symbols of one exit over a `SummaryColumn`. Its mass is a vector, and it has no productions."""

    __slots__ = ("_column", "_exit", "_solver")

    def __init__(self, solver: ProbabilitySolver, column: SummaryColumn, exit: int, mass: mpq) -> None:
        super().__init__(0)
        self.mass = mass
        self._solver = solver
        self._column = column
        self._exit = exit

    def gather(
        self,
        stores: defaultdict[Hashable, ColumnStore],
        key: Hashable,
        compute: Callable[[GrammarSymbol], Mapping[Any, Any]],
    ) -> dict[Any, Any]:
        """As `ColumnStore.gather`. `key` identifies `compute` among the users of `stores`."""
        return stores[key, self._exit].gather(
            self._column, lambda summary: compute(self._solver.solve(summary).symbols[self._exit])
        )


def count_branch_visits(
    branches: Sequence[Site | DeferredObservation], children: Sequence[GrammarSymbol]
) -> dict[Site, mpq]:
    """The expected visits to each branch under π, given that the calls ended in `children`."""
    times: defaultdict[Site, mpq] = defaultdict(mpq)
    for entry in branches:
        if not isinstance(entry, DeferredObservation):
            times[entry] += 1
        elif (child := children[entry.hole[0]]).mass:
            for site, total in child.visits.get((entry.hole[1], entry.observation), {}).items():
                times[site] += total / child.mass
    return times


class CallProbabilities:
    """One call summary under one strategy. Each amount is an expected count for one call."""

    __slots__ = ("backtrack_mass", "calls", "column", "order", "reached", "steps", "symbols")

    def __init__(self) -> None:
        self.order = 0
        self.backtrack_mass = _ZERO
        """Under `local`, the probability that the call fails."""
        self.column: SummaryColumn | None = None
        """If it is set, each number is a vector over this column."""
        self.symbols: list[GrammarSymbol] = []
        self.steps = _ZERO
        """Transitions, with those of its calls but not of deferred draws."""
        self.calls: list[tuple[CallProbabilities, mpq]] = []
        self.reached: list[tuple[FailStep | StopStep | VisitStep | BranchStep, mpq]] = []
        """Terminal steps, visits without `DeferredObservation`, and draws with recorded values."""

    def iterate_reached_steps(
        self, deadline: Deadline
    ) -> Iterator[tuple[FailStep | StopStep | VisitStep | BranchStep, mpq]]:
        """`reached` for this call and all of its descendants."""
        call_counts = {self: _ONE}
        # Callers have a greater order, so the count of a call is complete when it leaves the heap.
        heap = [(-self.order, self)]
        while heap:
            probabilities = heappop(heap)[1]
            times = call_counts.pop(probabilities)
            for callee, share in probabilities.calls:
                deadline.check()
                if callee in call_counts:
                    call_counts[callee] += times * share
                else:
                    call_counts[callee] = times * share
                    heappush(heap, (-callee.order, callee))
            for step, share in probabilities.reached:
                deadline.check()
                yield step, times * share


type _PartialProduction = tuple[mpq, mpq, int, tuple[GrammarSymbol, ...], tuple[mpq, ...]]
"""The fields of a `Production` but its step, for a prefix of a path. A named tuple is too slow to create."""
_EMPTY_PREFIX: _PartialProduction = _ONE, _ONE, 1, (), ()


class ProbabilitySolver:
    """Under π. A ∅ takes a step, as it does under `restart`."""

    failure_takes_step = True

    def __init__(self, arithmetic: ProbabilityArithmetic = RATIONALS) -> None:
        self.arithmetic = arithmetic
        self.shares = arithmetic.shares
        self._column_store = arithmetic.create_store() if arithmetic.keeps_columns else None
        self.deadline = Deadline()
        self._results: dict[tuple[CallSummary, frozenset[int] | None], CallProbabilities] = {}

    def solve(self, summary: CallSummary, live: frozenset[int] | None = None) -> CallProbabilities:
        """`live` is the set of exits after which the run can succeed, if not all; only `hopeless` uses it."""
        probabilities = self._results.get((summary, live))
        if probabilities is None:
            self.deadline.check("{:,} call summaries solved", len(self._results))
            if isinstance(summary, SummaryColumn):
                probabilities = self._solve_column(summary)
            else:
                probabilities = self._solve_summary(summary, live)
            self._results[summary, live] = probabilities
        return probabilities

    def find_failures(self) -> set[Failure]:
        """Those in the summaries that have been solved."""
        steps = (step for result in self._results.values() for step, _ in result.reached)
        return {step.failure for step in steps if type(step) is FailStep}

    def _solve_summary(self, summary: CallSummary, live: frozenset[int] | None) -> CallProbabilities:
        root = summary.build_compact_root() if self._column_store else summary.root
        adjustment = self._compute_adjustment(root, summary.traits, live)
        probabilities = CallProbabilities()
        probabilities.symbols = [GrammarSymbol(0) for _ in summary.exits]
        self._walk(probabilities, adjustment, root, _ONE, _EMPTY_PREFIX)
        probabilities.order = len(self._results)
        round_number = self.arithmetic.round_number
        for symbol in probabilities.symbols:
            symbol.order, symbol.mass = probabilities.order, round_number(symbol.mass)
        if adjustment.backtrack_mass is not None:
            probabilities.backtrack_mass = round_number(adjustment.backtrack_mass)
            if len(summary.exits) == 1 and not adjustment.backtrack_mass and not summary.traits & INFINITE:
                # An interval would only enclose 1.
                probabilities.symbols[0].mass = _ONE
        return probabilities

    def _solve_column(self, column: SummaryColumn) -> CallProbabilities:
        def get_numbers(summary: CallSummary) -> dict[int | str, mpq]:
            result = self.solve(summary)
            numbers: dict[int | str, mpq] = {"steps": result.steps, "backtrack": result.backtrack_mass}
            numbers |= enumerate([symbol.mass for symbol in result.symbols])
            return {key: number for key, number in numbers.items() if number}

        assert self._column_store
        vectors = defaultdict(mpq, self._column_store.gather(column, get_numbers))
        probabilities = CallProbabilities()
        probabilities.column = column
        probabilities.steps, probabilities.backtrack_mass = vectors["steps"], vectors["backtrack"]
        probabilities.symbols = [
            ColumnSymbol(self, column, exit, vectors[exit]) for exit in range(len(column.exits))
        ]
        return probabilities

    def _compute_adjustment(
        self, root: Step, traits: int, live: frozenset[int] | None
    ) -> _StrategyAdjustment:
        return _NO_ADJUSTMENT

    def _walk_compact_child(
        self,
        probabilities: CallProbabilities,
        adjustment: _StrategyAdjustment,
        step: Step,
        reach: mpq,
        partial: _PartialProduction,
    ) -> None:
        """Walk all positions of a draw at once, then add the mean of each result to `probabilities`."""
        inner, average = CallProbabilities(), self.arithmetic.average
        inner.symbols = [GrammarSymbol(0) for _ in probabilities.symbols]
        self._walk(inner, adjustment, step, _ONE, partial)
        probabilities.steps += reach * average(inner.steps)
        probabilities.calls += [(callee, reach * p) for callee, p in inner.calls if callee.column]
        probabilities.calls += [
            (callee, reach * average(p)) for callee, p in inner.calls if not callee.column
        ]
        probabilities.reached += [(each, reach * average(p)) for each, p in inner.reached]
        for symbol, part in zip(probabilities.symbols, inner.symbols, strict=True):
            symbol.mass += reach * average(part.mass)
            symbol.productions += part.productions

    def _walk(
        self,
        probabilities: CallProbabilities,
        adjustment: _StrategyAdjustment,
        step: Step,
        reach: mpq,
        partial: _PartialProduction,
    ) -> None:
        weight, prior, width, children, deferred_steps = partial
        if type(step) is ReturnStep:
            symbol = probabilities.symbols[step.exit]
            symbol.mass = reach if symbol.mass is _ZERO else symbol.mass + reach
            symbol.productions.append(Production(weight, prior, width, children, step, deferred_steps))
            for slot, observation, branches in step.logs:
                visits = symbol.visits.setdefault((slot, observation), defaultdict(mpq))
                for site, times in count_branch_visits(branches, children).items():
                    visits[site] += reach * times
        elif type(step) is CallStep:
            # Fractions can grow to millions of digits, and then a single step is slow.
            self.deadline.check(SOLVING_ACTIVITY)
            callee = self.solve(step.summary, None if step.deferred else adjustment.live.get(step))
            if step.deferred:
                deferred_steps += (callee.steps,)
            elif callee.steps is not _ZERO:
                probabilities.steps += reach * callee.steps
            probabilities.calls.append((callee, reach))
            for exit, child in enumerate(step.children):
                symbol = callee.symbols[exit]
                extended = weight, prior, width, (*children, symbol), deferred_steps
                self._walk(probabilities, adjustment, child, reach * symbol.mass, extended)
        elif type(step) is BranchStep:
            self.deadline.check(SOLVING_ACTIVITY)
            shares = self.shares(step)
            try_probabilities, steps = adjustment.branches.get(step) or (shares, step.transitions)
            if self.arithmetic.counts_steps:
                probabilities.steps += reach if steps == 1 else reach * steps
            if step.lows:
                probabilities.reached.append((step, reach))
            # Products dominate the time. Those with 1, and those that are known to be equal, are skipped.
            is_prior = prior is weight and try_probabilities is shares
            for index, child in enumerate(step.children):
                p, count = try_probabilities[index], step.counts[index]
                child_weight = p if weight is _ONE else weight * p
                child_reach = child_weight if reach is weight else reach * p
                child_prior = child_weight if is_prior else prior * shares[index]
                extended = child_weight, child_prior, width * count, children, deferred_steps
                walk = self._walk_compact_child if index in step.compact_children else self._walk
                walk(
                    probabilities,
                    adjustment,
                    child,
                    child_reach if count == 1 else child_reach * count,
                    extended,
                )
        elif type(step) is VisitStep:
            for site, times in count_branch_visits(step.branches, children).items():
                probabilities.reached.append((VisitStep((site,), step.then), reach * times))
            self._walk(probabilities, adjustment, step.then, reach, partial)
        else:
            assert isinstance(step, FailStep | StopStep)
            probabilities.reached.append((step, reach))
            if self.arithmetic.counts_steps and self.failure_takes_step:
                probabilities.steps += reach


class _StrategyAdjustment:
    """The differences between a strategy and π in one call summary."""

    def __init__(self) -> None:
        self.branches: dict[BranchStep, tuple[Sequence[mpq], mpq]] = {}
        """The probability that each option is tried, and the expected steps from and to the branch."""
        self.live: dict[CallStep, frozenset[int]] = {}
        self.backtrack_mass: mpq | None = None
        """The probability that the call fails, if the strategy computes it."""


_NO_ADJUSTMENT = _StrategyAdjustment()


class LocalProbabilitySolver(ProbabilitySolver):
    def _compute_adjustment(
        self, root: Step, traits: int, live: frozenset[int] | None
    ) -> _StrategyAdjustment:
        adjustment = _StrategyAdjustment()
        masses = self._compute_backtrack_mass(adjustment, root) if traits & FALLIBLE else {}
        adjustment.backtrack_mass = masses.get(0, _ZERO)
        return adjustment

    def _compute_backtrack_mass(self, adjustment: _StrategyAdjustment, step: Step) -> dict[int, mpq]:
        """The probability of backtracking from `step` to the choice at each level; 0 is the caller."""
        total: dict[int, mpq] = {}
        if type(step) is ReturnStep:
            return total
        if type(step) is FailStep:
            return {step.level: _ONE}
        if type(step) is VisitStep:
            return self._compute_backtrack_mass(adjustment, step.then)
        self.deadline.check(SOLVING_ACTIVITY)
        if type(step) is CallStep:
            callee = self.solve(step.summary)
            try_probabilities: Sequence[mpq] = [symbol.mass for symbol in callee.symbols]
            if callee.backtrack_mass:
                total[step.level] = callee.backtrack_mass
            child_masses = [self._compute_backtrack_mass(adjustment, child) for child in step.children]
        elif type(step) is BranchStep:
            child_masses = [self._compute_backtrack_mass(adjustment, child) for child in step.children]
            try_probabilities = self.shares(step)
            if step.level is None:
                for index in step.compact_children:
                    masses = child_masses[index].items()
                    child_masses[index] = {level: self.arithmetic.average(p) for level, p in masses}
                try_probabilities = [
                    share * count for share, count in zip(try_probabilities, step.counts, strict=True)
                ]
            elif any(
                backtrack_probabilities := [
                    backtrack_mass.pop(step.level + 1, _ZERO) for backtrack_mass in child_masses
                ]
            ):
                try_probabilities = compute_try_probabilities(
                    try_probabilities, backtrack_probabilities, self.deadline
                )
                exhausted = prod(backtrack_probabilities, start=_ONE)
                adjustment.branches[step] = try_probabilities, sum(try_probabilities, exhausted)
                if exhausted:
                    total[step.level] = exhausted
        else:
            return total
        for index, backtrack_mass in enumerate(child_masses):
            for level, p in backtrack_mass.items():
                mass = try_probabilities[index] * p
                total[level] = total[level] + mass if level in total else mass
        return total


class HopelessProbabilitySolver(ProbabilitySolver):
    """A live option is never abandoned, and a hopeless one is searched exhaustively.

    The mass of an exit that is not live is therefore the expected number of visits to it.
    """

    failure_takes_step = False

    def _compute_adjustment(
        self, root: Step, traits: int, live: frozenset[int] | None
    ) -> _StrategyAdjustment:
        adjustment = _StrategyAdjustment()
        self._is_live(adjustment, root, live)
        return adjustment

    def _is_live(self, adjustment: _StrategyAdjustment, step: Step, exits: frozenset[int] | None) -> bool:
        if type(step) is ReturnStep:
            return exits is None or step.exit in exits
        if type(step) is VisitStep:
            return self._is_live(adjustment, step.then, exits)
        if not isinstance(step, CallStep | BranchStep):
            return False
        live = [self._is_live(adjustment, child, exits) for child in step.children]
        if all(live):
            return bool(live)
        if type(step) is CallStep:
            adjustment.live[step] = frozenset([exit for exit, is_live in enumerate(live) if is_live])
        elif type(step) is BranchStep:
            options = list(zip(self.shares(step), step.counts, live, strict=True))
            live_mass = sum([share * count for share, count, is_live in options if is_live], _ZERO)
            try_probabilities = [
                share / (live_mass if is_live else share + live_mass) for share, _, is_live in options
            ]
            steps = [
                try_probability * count * (1 if is_live else 2)
                for try_probability, (_, count, is_live) in zip(try_probabilities, options, strict=True)
            ]
            adjustment.branches[step] = try_probabilities, sum(steps, _ZERO)
        return any(live)
