"""Finds the solutions of a `Problem` by symbolic execution. It suits few shapes with wide integers."""

from collections.abc import Iterator, Sequence

from luck_ls.counting.determinization import determinize
from luck_ls.counting.linear_sets import (
    LinearSolutions,
    Region,
    capture_region,
    convert_regions,
    make_disjoint,
)
from luck_ls.counting.problems import Problem
from luck_ls.counting.symbolic_runs import PathAbandoned, SymbolicRuns
from luck_ls.counting.term_sets import TermSolutions
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.calls import Diverged
from luck_ls.runtime.unknowns import Unknown

type Solutions = TermSolutions | LinearSolutions


def count_symbolically(runs: SymbolicRuns, problem: Problem) -> Solutions:
    """Raises `BudgetExceeded`."""
    regions, counter = list(find_regions(runs, problem)), runs.counter
    if any(system.constraints for _, system in regions):
        return LinearSolutions(make_disjoint(regions, counter), counter)
    return TermSolutions(determinize(convert_regions(regions, counter.budget), counter.budget))


def find_regions(runs: SymbolicRuns, problem: Problem) -> Iterator[Region]:
    """One for each successful path. They may overlap."""
    runs.evaluator.ignores_uniform = True

    def run_path() -> Region:
        values, unknowns = problem.term.instantiate(runs.store.integers.linked)
        runs.roots = targets = unknowns[: problem.target_count]
        run_problem(runs, problem, values, targets, defers_draws=True)
        return capture_region(runs, targets)

    return runs.iterate_paths(run_path)


def run_problem(
    runs: SymbolicRuns,
    problem: Problem,
    values: Sequence[Value],
    targets: Sequence[Unknown],
    *,
    defers_draws: bool,
) -> None:
    """Run the call on an instance of `problem.term`, and make the draws that complete a solution."""
    evaluator, site = runs.evaluator, problem.site
    try:
        result = evaluator.compiler.routine(problem.function, TRUE).run(
            tuple(values[: problem.argument_count])
        )
    except Diverged:
        result = None
    if result is None:
        raise PathAbandoned
    if defers_draws:
        if (deferred := runs.defer_draws([site] * len(targets), targets, must_not_fail=False)) is None:
            raise PathAbandoned
        runs.bind_deferred(deferred)
    elif any(evaluator.draw(site, target) is None for target in targets):
        raise PathAbandoned
    # The unknowns of `problem.term` have age 0, and the outer ones among them are not drawn.
    for unknown in sorted(runs.store.integers.linked, key=lambda unknown: unknown.age):
        is_pending = unknown.age and unknown.value is None and unknown.state[3]
        if is_pending and evaluator.draw(site, unknown) is None:
            raise PathAbandoned
