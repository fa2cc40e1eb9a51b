"""Finds the first trace of a solution, whose labels and branches `uniform` reports."""

from collections.abc import Sequence
from math import inf
from typing import Any

from luck_ls.counting.budget import WorkBudget
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.problems import Problem
from luck_ls.counting.symbolic_counting import run_problem
from luck_ls.counting.symbolic_runs import PathAbandoned, SymbolicRuns
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Constructor, Value, make_valuation
from luck_ls.runtime.choice_points import PROBING, Code, Environment, Routine
from luck_ls.runtime.choices import OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import count_values, get_nth_value
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.guided import GoalStore


class FirstTraceSearch(SymbolicRuns):
    """Tries the options in order, with concrete draws, and abandons a run that deviates from the solution."""

    store: GoalStore

    def __init__(self, outer: Evaluator) -> None:
        options = outer.compiler.instrumentation
        super().__init__(
            outer.program,
            outer.settings,
            LinearCounter(WorkBudget(outer.monitor, inf)),
            GoalStore(outer.monitor, is_exact=True),
            logs_branches=options.branches,
            logs_labels=options.labels,
        )
        self.evaluator.ignores_uniform = True

    def find_log(self, problem: Problem, solution: Sequence[Value]) -> list[Any]:
        """Entries for `Store.log`, with the labels already evaluated."""

        def run_path() -> None:
            values, unknowns = problem.term.instantiate(self.store.integers.linked)
            targets = tuple(unknowns[: problem.target_count])
            self.store.set_goals(targets, make_valuation(solution))
            run_problem(self, problem, values, targets, defers_draws=False)
            self._check_goals()

        next(self.iterate_paths(run_path))
        entries = list(self.store.log)
        return [self._evaluate_label(*entry) if type(entry) is tuple else entry for entry in entries]

    def _evaluate_label(
        self, site: Site, label: Routine, arguments: Environment
    ) -> tuple[Site, Routine, Environment]:
        """An entry that does not refer to this search's unknowns."""
        value = self.store.concrete(label.run(arguments))
        return site, Routine("", PROBING, lambda _: value, recursive=False, uses_fresh=False), ()

    def _check_goals(self) -> None:
        if self.store.measure_deviation():
            raise PathAbandoned

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        self._check_goals()
        return super().choose(option_set, options, environment)

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        self._check_goals()
        return super().pick_constructor(site, unknown, constructors)

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        self._check_goals()
        if (goal := self.store.goals.get(unknown)) is not None:
            return goal
        low, _, holes, _ = unknown.state
        return get_nth_value(low, holes, self.fork(lambda: range(count_values(unknown.state))))
