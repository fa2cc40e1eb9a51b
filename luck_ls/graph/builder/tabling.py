"""Tabling of calls that can reach themselves.

All of their arguments are exposed. Each call is explored with the exits found so far, and again when a callee
gains an exit. The paths give one equation for each call and outcome. A solved call becomes an ordinary node
with one draw among its outcomes; the remaining mass diverges.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from gmpy2 import mpq

from luck_ls.graph.builder.calls import Target
from luck_ls.graph.builder.equations import Variable, Vector, solve_least_fixed_point
from luck_ls.graph.builder.events import build_call_summary
from luck_ls.graph.builder.exploration import Exploration
from luck_ls.graph.nodes import CallNode, CallPattern, Constants, ReturnRow
from luck_ls.graph.probabilities import ProbabilitySolver
from luck_ls.graph.steps import (
    ABSOLUTE,
    FALLIBLE,
    INFINITE,
    BranchStep,
    CallStep,
    CallSummary,
    Exit,
    FailStep,
    ReturnStep,
    Step,
    StopStep,
    Template,
    VisitStep,
)
from luck_ls.ir.terms import Site
from luck_ls.runtime.outcomes import Failure
from luck_ls.util.deadline import Deadline

type _NonSuccess = Failure | Site | None
"""An outcome other than an exit: a ∅, or `StopStep.endless`."""
type _Explore = Callable[[Site, CallPattern, Constants], Exploration]


class _Member:
    explored: Exploration

    def __init__(self, site: Site, pattern: CallPattern, numbers: Constants) -> None:
        self.site = site
        self.pattern = pattern
        self.numbers = numbers
        self.placeholder = CallSummary((), lambda _: StopStep(None))
        """Represents the call in its callers' steps. Only its exits are meaningful."""
        self.callers: dict[_Member, None] = {}


class CycleTable:
    def __init__(self, explore: _Explore, deadline: Deadline) -> None:
        self._explore = explore
        self._deadline = deadline
        self._members: dict[tuple[CallPattern, Constants], _Member] = {}
        self._pending: dict[_Member, None] = {}
        self._exploring: _Member | None = None

    def get_target(self, site: Site, pattern: CallPattern, numbers: Constants) -> Target:
        member = self._members.get((pattern, numbers))
        if member is None:
            member = self._members[pattern, numbers] = _Member(site, pattern, numbers)
            self._pending[member] = None
        if self._exploring:
            member.callers[self._exploring] = None
        return Target(None, member.placeholder, member.placeholder.exits)

    def solve(self, site: Site, pattern: CallPattern, numbers: Constants) -> None:
        """Add a node for this call, and for each call of the same cycle that it reaches."""
        self.get_target(site, pattern, numbers)
        while self._pending:
            member = self._exploring = self._pending.popitem()[0]
            member.explored = self._explore(member.site, member.pattern, member.numbers)
            exits = tuple(dict.fromkeys([*member.placeholder.exits, *member.explored.exits]))
            if len(exits) > len(member.placeholder.exits):
                member.placeholder.exits = exits
                self._pending |= member.callers

        equations = _Equations(list(self._members.values()), self._deadline)
        lower, upper = solve_least_fixed_point(equations.system, self._deadline)
        for member in self._members.values():
            member.pattern.nodes[member.numbers] = _build_solved_node(
                member, list(equations.non_success_outcomes), lower, upper
            )


class _Equations:
    """Builds the system whose variables are pairs of a member's placeholder and an outcome."""

    def __init__(self, members: Sequence[_Member], deadline: Deadline) -> None:
        self.system: defaultdict[Variable, list[tuple[mpq, tuple[Variable, ...]]]] = defaultdict(list)
        self.non_success_outcomes: dict[_NonSuccess, None] = {}
        self._solver = ProbabilitySolver()
        self._solver.deadline = deadline
        self._members = {member.placeholder for member in members}
        self._calls: list[tuple[CallSummary, CallSummary, mpq, tuple[Variable, ...]]] = []
        for member in members:
            steps = build_call_summary(tuple(member.explored.exits), member.explored.paths)
            self._walk(member.placeholder, steps.exits, steps.root, mpq(1), ())
        for caller, callee, p, factors in self._calls:
            for outcome in self.non_success_outcomes:
                self.system[caller, outcome].append((p, (*factors, (callee, outcome))))

    def _walk(
        self, owner: CallSummary, exits: Sequence[Exit], step: Step, p: mpq, factors: tuple[Variable, ...]
    ) -> None:
        if type(step) is ReturnStep:
            self.system[owner, exits[step.exit]].append((p, factors))
        elif type(step) is VisitStep:
            self._walk(owner, exits, step.then, p, factors)
        elif type(step) is BranchStep:
            for share, count, child in zip(step.shares, step.counts, step.children, strict=True):
                self._walk(owner, exits, child, p * share * count, factors)
        elif type(step) is CallStep and step.summary in self._members:
            self._calls.append((owner, step.summary, p, factors))
            for exit, child in zip(step.summary.exits, step.children, strict=True):
                self._walk(owner, exits, child, p, (*factors, (step.summary, exit)))
        elif type(step) is CallStep:
            probabilities = self._solver.solve(step.summary)
            for terminal, share in probabilities.iterate_reached_steps(self._solver.deadline):
                if isinstance(terminal, FailStep | StopStep):
                    self._walk(owner, exits, terminal, p * share, factors)
            for symbol, child in zip(probabilities.symbols, step.children, strict=True):
                self._walk(owner, exits, child, p * symbol.mass, factors)
        elif isinstance(step, FailStep | StopStep):
            outcome = step.failure if isinstance(step, FailStep) else step.endless
            self.non_success_outcomes[outcome] = None
            self.system[owner, outcome].append((p, factors))


def _build_solved_node(
    member: _Member, non_success_outcomes: Sequence[_NonSuccess], lower: Vector, upper: Vector
) -> CallNode:
    placeholder, zero = member.placeholder, mpq(0)
    template = Template((None,) * len(member.pattern.slots), ())
    exit_steps: list[tuple[mpq, Step]] = [
        (lower.get((placeholder, exit), zero), ReturnStep(index, template, 0, ()))
        for index, exit in enumerate(placeholder.exits)
    ]
    non_success_steps: list[tuple[mpq, Step]] = [
        (
            lower.get((placeholder, outcome), zero),
            FailStep(outcome, 0) if isinstance(outcome, Failure) else StopStep(outcome),
        )
        for outcome in non_success_outcomes
    ]
    upper_total = sum(
        (
            upper.get((placeholder, terminal), zero)
            for terminal in (*placeholder.exits, *non_success_outcomes)
        ),
        zero,
    )
    non_success_steps.append((max(zero, 1 - upper_total), StopStep(member.site)))
    non_success_steps.append((1 - sum((p for p, _ in exit_steps + non_success_steps), zero), StopStep(None)))
    non_success_steps = [(p, step) for p, step in non_success_steps if p]
    shares, children = zip(*exit_steps, *non_success_steps, strict=True)
    root = BranchStep(member.site, shares, [1] * len(shares), children)
    traits = INFINITE | ABSOLUTE | (FALLIBLE if non_success_steps else 0)
    return CallNode(
        CallSummary(placeholder.exits, lambda _: root, traits),
        [ReturnRow((), [()] * len(member.pattern.slots), template)],
    )
