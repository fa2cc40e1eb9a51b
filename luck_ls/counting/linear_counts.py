"""Counts and samples the solutions of any linear system.

A connected system has a closed form if it is a tree (`constraint_trees`), or if it only says that its
variables are distinct. Any other loses a variable: by an equation, or else by a split on its values.
The parts are memoized.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from math import perm, prod
from random import Random
from typing import Protocol

from luck_ls.counting.budget import WorkBudget
from luck_ls.counting.constraint_trees import build_constraint_tree
from luck_ls.counting.linear_systems import LinearSystem, Variable
from luck_ls.counting.piecewise import Piecewise
from luck_ls.sampling.categorical import sample_uniform_index
from luck_ls.util.interval_sets import (
    Intervals,
    complement_intervals,
    count_integers,
    get_nth_integer,
    iterate_integers,
)

_MAX_CACHED_COMPONENTS = 200_000
_MIN_WORK_PER_VALUE = 3

type _Equation = tuple[Variable, Variable, int, int]
"""The arguments of `LinearSystem.substitute`."""


class CountedSystem(Protocol):
    count: int

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        """Add a uniformly random solution to `values`. `count` must be positive."""


class _DistinctValues:
    """`variables` take different values of one `domain`."""

    def __init__(self, variables: list[Variable], domain: Intervals) -> None:
        self._variables, self._domain = variables, domain
        self._size = count_integers(domain)
        self.count = perm(self._size, len(variables))

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        # A partial Fisher-Yates shuffle, which stores only the moved indices.
        moved: dict[int, int] = {}
        for position, variable in enumerate(self._variables):
            index = position + sample_uniform_index(self._size - position, rng)
            values[variable] = get_nth_integer(self._domain, moved.get(index, index))
            moved[index] = moved.get(position, position)


class _Product:
    def __init__(self, factors: list[CountedSystem]) -> None:
        self._factors = factors
        self.count = prod([factor.count for factor in factors])

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        for factor in self._factors:
            factor.sample(rng, values)


class _Substitution:
    def __init__(self, reduced: CountedSystem, equation: _Equation) -> None:
        self._reduced, self._equation = reduced, equation
        self.count = reduced.count

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        self._reduced.sample(rng, values)
        variable, other, factor, offset = self._equation
        values[variable] = factor * values[other] + offset


class DisjointUnion:
    def __init__(self, parts: list[CountedSystem]) -> None:
        self._parts = [part for part in parts if part.count]
        self._ends = list(accumulate([part.count for part in self._parts]))
        self.count = self._ends[-1] if self._ends else 0

    def sample(self, rng: Random, values: dict[Variable, int]) -> None:
        self._parts[bisect_right(self._ends, sample_uniform_index(self.count, rng))].sample(rng, values)


class LinearCounter:
    """Its methods raise `BudgetExceeded`."""

    def __init__(self, budget: WorkBudget) -> None:
        self.budget = budget
        self._components: dict[object, CountedSystem] = {}

    def count(self, system: LinearSystem | None) -> int:
        return self.solve(system).count

    def is_satisfiable(self, system: LinearSystem | None) -> bool:
        """Where there is no closed form, it stops at the first solution."""
        components = self._decompose(system)
        return components is not None and all(map(self._is_component_satisfiable, components))

    def _is_component_satisfiable(self, component: LinearSystem) -> bool:
        if not component.constraints:
            return True
        if solved := self._find_closed_form(component):
            return solved.count > 0
        variable = _select_split_variable(component)
        values = iterate_integers(component.domains[variable])
        return any(self.is_satisfiable(component.fix(variable, value)) for value in values)

    def solve(self, system: LinearSystem | None) -> CountedSystem:
        if (components := self._decompose(system)) is None:
            return DisjointUnion([])
        factors = [self._solve_component(component) for component in components]
        return factors[0] if len(factors) == 1 else _Product(factors)

    def compute_marginal(self, system: LinearSystem | None, variable: Variable) -> Piecewise:
        """The number of solutions for each value of `variable`."""
        weight, factor = Piecewise([]), 1
        for component in self._decompose(system) or ():
            if variable not in component.domains:
                factor *= self._solve_component(component).count
            elif _is_all_distinct(component):
                domain = component.domains[variable]
                count = self._solve_component(component).count
                weight = Piecewise.from_intervals(domain, count // count_integers(domain))
            elif tree := build_constraint_tree(component, variable, self.budget):
                weight = tree.root_weight
            else:
                parts = self._split_by_value(component, variable)
                weight = Piecewise.from_points([(value, part.count) for value, part in parts.items()])
        return weight if factor == 1 else weight.scale(factor)

    def get_cumulative_count(self, system: LinearSystem, variable: Variable) -> Callable[[int], int]:
        """The function from a bound to the number of solutions in which `variable` is below it."""
        component = next(each for each in self._decompose(system) or () if variable in each.domains)
        if tree := build_constraint_tree(component, variable, self.budget):
            return tree.root_weight.scale(self.count(system) // tree.count).cumulative
        low = system.domains[variable][0][0]
        return cache(
            lambda bound: self.count(system.restrict({variable: 1}, ((low - 1, max(bound, low) - 1),)))
        )

    def _decompose(self, system: LinearSystem | None) -> list[LinearSystem] | None:
        if system is None:
            return None
        self.budget.charge(1 + len(system.domains) // 4 + sum(map(len, system.constraints)))
        system = system.simplify()
        return None if system is None else system.split_components()

    def _solve_component(self, component: LinearSystem) -> CountedSystem:
        solved = self._find_closed_form(component)
        if solved is None:
            if equation := _find_equation(component):
                solved = _Substitution(self.solve(component.substitute(*equation)), equation)
            else:
                parts = self._split_by_value(component, _select_split_variable(component))
                solved = DisjointUnion(list(parts.values()))
            self._components[_get_key(component)] = solved
        return solved

    def _find_closed_form(self, component: LinearSystem) -> CountedSystem | None:
        """Or any cached result."""
        solved = self._components.get(key := _get_key(component))
        if solved is None:
            if _is_all_distinct(component):
                solved = _DistinctValues(list(component.domains), next(iter(component.domains.values())))
            elif (solved := build_constraint_tree(component, None, self.budget)) is None:
                return None
            if len(self._components) > _MAX_CACHED_COMPONENTS:
                self._components.clear()
            self._components[key] = solved
        return solved

    def _split_by_value(self, component: LinearSystem, variable: Variable) -> dict[int, CountedSystem]:
        domain = component.domains[variable]
        self.budget.require(_MIN_WORK_PER_VALUE * count_integers(domain))
        return {value: self.solve(component.fix(variable, value)) for value in iterate_integers(domain)}


def _find_equation(component: LinearSystem) -> _Equation | None:
    """One that gives a variable in terms of one other."""
    for form, allowed in component.constraints.items():
        if len(form) == 2 and allowed[0][0] == allowed[-1][1]:
            for (variable, sign), (other, coefficient) in form, form[::-1]:
                if abs(sign) == 1:
                    return variable, other, -sign * coefficient, sign * allowed[0][0]
    return None


def _get_key(component: LinearSystem) -> object:
    return tuple(component.domains.items()), frozenset(component.constraints.items())


def _is_all_distinct(component: LinearSystem) -> bool:
    """Whether the variables share one domain, and the constraints are just `/=` between each two."""
    variable_count = len(component.domains)
    domain, *others = set(component.domains.values())
    if others or 2 * len(component.constraints) != variable_count * (variable_count - 1):
        return False
    span = domain[-1][1] - domain[0][0]
    return all(
        [coefficient for _, coefficient in form] == [1, -1]
        and complement_intervals(allowed, -span, span) == ((0, 0),)
        for form, allowed in component.constraints.items()
    )


def _select_split_variable(component: LinearSystem) -> Variable:
    """One that prevents a closed form: by its coefficient, or else by its number of constraints."""
    scores: Counter[Variable] = Counter()
    for form in component.constraints:
        for variable, coefficient in form:
            scores[variable] += 1 if abs(coefficient) == 1 else len(component.constraints) + 1
    candidates = [variable for variable in component.domains if scores[variable] > 1] or component.domains
    return next(
        (each for each in candidates if count_integers(component.domains[each]) > 1), next(iter(candidates))
    )
