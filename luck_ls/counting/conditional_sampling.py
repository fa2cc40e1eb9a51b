"""Samples the draws of a query conditionally on its linear conditions, instead of rejecting them.

ρ under `restart` is π conditioned on success. So is ρ under `local`, if no run fails inside an open choice.
Symbolic execution gives each successful path as a linear system, whose solutions can be counted and sampled.
"""

from collections.abc import Iterator, Sequence
from math import prod
from random import Random
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.counting.budget import BudgetExceeded, WorkBudget
from luck_ls.counting.linear_counts import CountedSystem, LinearCounter
from luck_ls.counting.linear_systems import LinearSystem, Variable
from luck_ls.counting.symbolic_runs import LinearValue, SymbolicRuns
from luck_ls.graph.canonical_terms import NUMBER, assemble_values
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import Diverged
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import OptionSet
from luck_ls.runtime.monitor import ResourceMonitor
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.sampling.stream import Conditioning
from luck_ls.util.deadline import Deadline

_RUN_WORK_PER_UNIT = 4
"""The units of `RandomRuns.work` in one unit of a `WorkBudget`."""
_COMPARISONS_PER_UNIT = 2
"""The integer solver makes many comparisons of symbolic bounds on a path that has few forks."""

type _LinearForm = tuple[int, tuple[tuple[Variable, int], ...]]
"""A constant, and the coefficient of each variable."""


class _LookaheadComplete(Exception):
    pass


class _RetryingPaths(SymbolicRuns):
    """Omits each option that fails before any further choice or draw. `local` always retries those."""

    _is_in_lookahead = False

    def check_new_fork(self) -> None:
        if self._is_in_lookahead:
            raise _LookaheadComplete

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        self.check_new_fork()
        return super().pick_integer(site, unknown)

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        self.check_new_fork()
        indices = [index for index in option_set.indices if self._can_continue(options[index], environment)]
        if not indices:
            return None
        total = sum(probability for index, probability in option_set.data if index in indices)
        viable = OptionSet(option_set.point, option_set.weights, indices, self.choose)
        viable.data = [(index, share / total) for index, share in option_set.data if index in indices]
        return super().choose(viable, options, environment)

    def _can_continue(self, option: Code, environment: Environment) -> bool:
        self.counter.budget.charge(1)
        mark, probability, depth = len(self.store.trail), self.probability, self._loop_detector.depth
        # Every fork in the lookahead is new, also while the path is being replayed.
        forks, self._forks = self._forks, self._forks[: self.fork_count]
        self._is_in_lookahead = True
        try:
            return option(environment) is not None
        except _LookaheadComplete:
            return True
        finally:
            self.store.undo(mark)
            self._is_in_lookahead, self._forks = False, forks
            self.probability, self._loop_detector.depth = probability, depth


class _Region(NamedTuple):
    """The runs of one path on which each domain that depends on earlier draws has a similar size."""

    solutions: CountedSystem
    shape: list[Constructor | None]
    numbers: list[_LinearForm]
    sizes: list[_LinearForm]
    min_size_product: int


class _ConditionalSampler:
    def __init__(self, regions: Sequence[_Region], masses: Sequence[mpq], rng: Random) -> None:
        self._regions = CategoricalSampler(regions, masses)
        self._rng = rng

    def generate(self) -> Value:
        """Rejection makes a solution's probability inversely proportional to its domain sizes."""
        regions, rng = self._regions, self._rng
        while True:
            region = regions.select(rng.random(), rng)
            values: dict[Variable, int] = {}
            region.solutions.sample(rng, values)
            size_product = prod(_evaluate_forms(region.sizes, values))
            if sample_uniform_index(size_product, rng) < region.min_size_product:
                return assemble_values(region.shape, (), _evaluate_forms(region.numbers, values))[0]


def condition_draws(
    program: Program, settings: Settings, deadline: Deadline, rng: Random, work: float, *, retrying: bool
) -> Conditioning:
    """Try to build a sampler of ρ that rejects no draw: under `local` if `retrying`, otherwise `restart`."""
    budget = WorkBudget(ResourceMonitor(program, deadline, "sampling"), work / _RUN_WORK_PER_UNIT)
    runs = (_RetryingPaths if retrying else SymbolicRuns)(program, settings, LinearCounter(budget))
    regions, masses = [], []
    try:
        for value in runs.iterate_paths(runs.evaluator.generate):
            budget.charge(runs.comparison_count // _COMPARISONS_PER_UNIT)
            if value is None and retrying and runs.open_choice_count:
                return Conditioning(None, is_final=True)
            for region in () if value is None else _split_path(runs, value):
                regions.append(region)
                masses.append(runs.probability * region.solutions.count / region.min_size_product)
    except BudgetExceeded:
        return Conditioning(None, is_final=False)
    except Diverged, RunError, RecursionError:
        # Direct runs raise the error with the correct probability.
        return Conditioning(None, is_final=True)
    budget.remaining = float("inf")
    return Conditioning(
        _ConditionalSampler(regions, masses, rng).generate if regions else None, is_final=True
    )


def _split_path(runs: SymbolicRuns, value: Value) -> Iterator[_Region]:
    shape: list[Constructor | None] = []
    numbers, stack = [], [value]
    while stack:
        subterm = stack.pop()
        if type(subterm) is tuple:
            shape.append(subterm[0])
            stack += subterm[:0:-1]
        else:
            shape.append(NUMBER)
            numbers.append(_convert_to_form(subterm))
    sizes = [*map(_convert_to_form, runs.domain_sizes)]
    for system, min_size_product in _split_by_sizes(runs.counter, runs.system, runs.domain_sizes):
        yield _Region(runs.counter.solve(system), shape, numbers, sizes, min_size_product)


def _split_by_sizes(
    counter: LinearCounter, system: LinearSystem, sizes: Sequence[LinearValue]
) -> Iterator[tuple[LinearSystem, int]]:
    """Yield parts of `system` in which each of `sizes` varies by under 2x, with their least product."""
    if not sizes:
        yield system, 1
        return
    size = sizes[0]
    low, high = [bound + size.constant for bound in system.get_bounds(size.terms)]
    low = max(low, 1)
    while low <= high:
        part = system.restrict(size.terms, ((low - size.constant, 2 * low - 1 - size.constant),))
        if part and counter.count(part):
            for subpart, product in _split_by_sizes(counter, part, sizes[1:]):
                yield subpart, low * product
        low *= 2


def _convert_to_form(value: int | LinearValue) -> _LinearForm:
    return (value, ()) if isinstance(value, int) else (value.constant, tuple(value.terms.items()))


def _evaluate_forms(forms: Sequence[_LinearForm], values: dict[Variable, int]) -> list[int]:
    results = []
    for result, terms in forms:
        for variable, coefficient in terms:
            result += coefficient * values[variable]
        results.append(result)
    return results
