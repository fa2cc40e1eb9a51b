"""Solutions as a union of *regions*: values of one shape, whose integers satisfy a linear system."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from heapq import merge
from itertools import accumulate
from random import Random
from typing import NamedTuple

from luck_ls.counting.budget import BudgetExceeded, WorkBudget
from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_systems import LinearSystem, Variable
from luck_ls.counting.symbolic_runs import LinearValue, SymbolicRuns
from luck_ls.counting.term_sets import TermSet, TermSetBuilder, create_row_set
from luck_ls.graph.canonical_terms import NUMBER, assemble_values
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.solutions import Continuations, Selector, SolutionSet
from luck_ls.runtime.unknowns import resolve
from luck_ls.sampling.categorical import sample_uniform_index
from luck_ls.util.interval_sets import count_integers, iterate_integers

_MAX_CONVERSION_WORK = 20_000
_MAX_LISTED_SOLUTIONS = 100_000

type Shape = tuple[Constructor | None, ...]
"""Some values in preorder, with `NUMBER` for each integer."""


class Region(NamedTuple):
    shape: Shape
    system: LinearSystem
    """Variable i is the integer at the ith `NUMBER`. There are no others."""

    def iterate_solutions(self, *, is_reversed: bool = False) -> Iterator[tuple[list[int], list[Value]]]:
        """In order, each after its sort key."""
        for numbers in _iterate_assignments(self.system, 0, is_reversed):
            remaining = iter(numbers)
            key = [next(remaining) if token is None else token.index for token in self.shape]
            yield key, assemble_values(self.shape, (), numbers)


def _iterate_assignments(
    system: LinearSystem, variable: Variable, is_reversed: bool
) -> Iterator[tuple[int, ...]]:
    if variable == len(system.domains):
        yield ()
        return
    for value in iterate_integers(system.domains[variable], is_reversed=is_reversed):
        rest: LinearSystem | None = system
        if system.constraints:
            rest = (fixed := system.fix(variable, value)) and fixed.simplify()
        if rest:
            for numbers in _iterate_assignments(rest, variable + 1, is_reversed):
                yield value, *numbers


def capture_region(runs: SymbolicRuns, values: Sequence[Value]) -> Region:
    """What `values`, which hold no unbound unknown, can be on the current path. It may fork the path."""
    shape: list[Constructor | None] = []
    indices: dict[Variable, Variable] = {}
    pending = list(reversed(values))
    while pending:
        value = resolve(pending.pop())
        runs.monitor.count_step()
        if type(value) is tuple:
            shape.append(value[0])
            pending += value[:0:-1]
            continue
        shape.append(NUMBER)
        variable = value.get_variable() if type(value) is LinearValue else None
        if variable is None or variable in indices:
            variable = runs.define_variable(value)
        indices[variable] = len(indices)
    runs.counter.budget.charge(len(shape) // 8)
    # Each value of a hidden variable gives a region. Those may overlap, like any two paths.
    while True:
        system = runs.system.simplify()
        assert system is not None
        components = [
            each for each in system.split_components() if not indices.keys().isdisjoint(each.domains)
        ]
        hidden = [variable for each in components for variable in each.domains if variable not in indices]
        if not hidden:
            break
        runs.system = system
        runs.split_by_value({min(hidden, key=lambda variable: _count_free_values(system, variable)): 1})
    renamed: LinearSystem | None = LinearSystem({indices[each]: system.domains[each] for each in indices}, {})
    for form, allowed in [item for each in components for item in each.constraints.items()]:
        renamed = renamed and renamed.restrict({indices[each]: factor for each, factor in form}, allowed)
    assert renamed is not None
    return Region(tuple(shape), renamed)


def _count_free_values(system: LinearSystem, variable: Variable) -> tuple[bool, int]:
    """A sort key that puts fixed variables last."""
    count = count_integers(system.domains[variable])
    return count == 1, count


def make_disjoint(regions: Iterable[Region], counter: LinearCounter) -> list[Region]:
    """Regions with the same union, none of them empty."""
    by_shape: dict[Shape, list[LinearSystem]] = {}
    disjoint = []
    for shape, system in regions:
        earlier = by_shape.setdefault(shape, [])
        counter.budget.charge(len(earlier) // 8)
        parts = [system]
        for other in earlier:
            if _bounds_intersect(system, other):
                parts = [rest for part in parts for rest in _subtract_system(part, other, counter)]
        earlier.append(system)
        disjoint += [Region(shape, part) for part in parts]
    return disjoint


def _bounds_intersect(one: LinearSystem, other: LinearSystem) -> bool:
    pairs = zip(one.domains.values(), other.domains.values(), strict=True)
    return all(left[0][0] <= right[-1][1] and right[0][0] <= left[-1][1] for left, right in pairs)


def _subtract_system(
    system: LinearSystem, removed: LinearSystem, counter: LinearCounter
) -> list[LinearSystem]:
    """Part i satisfies the constraints of `removed` before the ith, and violates that one."""
    parts, common = [], system
    for terms, allowed in removed.iterate_constraints():
        parts.append(common.exclude(terms, allowed))
        if (restricted := common.restrict(terms, allowed)) is None:
            return [system]
        common = restricted
    return (
        [part for part in parts if part and counter.is_satisfiable(part)]
        if counter.is_satisfiable(common)
        else [system]
    )


def convert_regions(regions: Iterable[Region], budget: WorkBudget) -> TermSet:
    """As tuples in a `TermSet`, by splitting on variables until no constraint remains."""
    builder, rows = TermSetBuilder(), []
    for shape, system in regions:
        pending: list[LinearSystem | None] = [system]
        while pending:
            budget.charge(1 + len(shape) // 2)
            if not (part := pending.pop()) or not (part := part.simplify()):
                continue
            if part.constraints:
                variable = min(
                    next(iter(part.constraints)), key=lambda term: _count_free_values(part, term[0])
                )[0]
                budget.require(count_integers(part.domains[variable]))
                pending += [part.fix(variable, value) for value in iterate_integers(part.domains[variable])]
            else:
                sets = [builder.get_set((domain, ())) for domain in part.domains.values()]
                rows.append(tuple(map(builder.convert, assemble_values(shape, (), sets))))
    return create_row_set(rows)


class LinearSolutions(SolutionSet):
    def __init__(self, regions: list[Region], counter: LinearCounter) -> None:
        """`regions` must be disjoint and not empty."""
        self.regions = regions
        self.counter = counter
        self._solved = [counter.solve(region.system) for region in regions]
        self._ends = list(accumulate([solved.count for solved in self._solved]))
        self.count = self._ends[-1]
        self._listed: list[Sequence[Value]] = []
        self._unlisted = iterate_regions(regions)

    @cached_property
    def tuples(self) -> TermSet | None:
        """The same solutions, or None if that takes too many alternatives."""
        with suppress(BudgetExceeded):
            budget = WorkBudget(self.counter.budget.monitor, _MAX_CONVERSION_WORK)
            return convert_regions(self.regions, budget)
        return None

    def sample(self, rng: Random) -> Sequence[Value]:
        index = bisect_right(self._ends, sample_uniform_index(self.count, rng)) if len(self._ends) > 1 else 0
        shape, system = self.regions[index]
        values: dict[Variable, int] = {}
        self._solved[index].sample(rng, values)
        return assemble_values(shape, (), [values[variable] for variable in system.domains])

    def get_solution(self, rank: int) -> Sequence[Value]:
        # Listing is much faster than unranking, so it serves the callers that go through the ranks in order.
        if rank == len(self._listed) < _MAX_LISTED_SOLUTIONS:
            self._listed.append(next(self._unlisted))
        return self._listed[rank] if rank < len(self._listed) else super().get_solution(rank)

    def descend(self, select: Selector) -> Sequence[Value]:
        regions, position = self.regions, 0
        numbers: list[int] = []
        while position < len(regions[0].shape):
            if token := regions[0].shape[position]:
                masses = [0] * len(token.siblings)
                for shape, system in regions:
                    masses[shape[position].index] += self.counter.count(system)  # type: ignore[union-attr]
                cumulative = [0, *accumulate(masses)]
                index = select(Continuations(cumulative.__getitem__, 0, len(masses) - 1, token.siblings))
                regions = [region for region in regions if region.shape[position] is token.siblings[index]]
            else:
                regions = self._select_integer(regions, numbers, select)
            position += 1
        return assemble_values(regions[0].shape, (), numbers)

    def _select_integer(self, regions: list[Region], numbers: list[int], select: Selector) -> list[Region]:
        """Append the next integer to `numbers`. Returns the regions that remain."""
        variable = len(numbers)
        counts = [self.counter.get_cumulative_count(system, variable) for _, system in regions]
        low = min(system.domains[variable][0][0] for _, system in regions)
        high = max(system.domains[variable][-1][1] for _, system in regions)
        value = select(Continuations(lambda bound: sum([count(bound) for count in counts]), low, high, ()))
        numbers.append(value)
        return [
            Region(shape, fixed)
            for (shape, system), count in zip(regions, counts, strict=True)
            if count(value + 1) > count(value) and (fixed := system.fix(variable, value))
        ]


def iterate_regions(regions: Iterable[Region], *, is_reversed: bool = False) -> Iterator[list[Value]]:
    """The solutions of disjoint `regions`, in order."""
    solutions = [region.iterate_solutions(is_reversed=is_reversed) for region in regions]
    return (values for _, values in merge(*solutions, key=lambda solution: solution[0], reverse=is_reversed))
