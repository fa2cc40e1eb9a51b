"""Symbolic execution: a drawn integer is a variable, and a comparison on it adds a linear constraint.

One *path* stands for all the runs that make the same choices and agree on every comparison. The ordinary
rules run on `LinearValue`s, whose comparisons fork the path if both answers have solutions.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partialmethod
from typing import Any

from gmpy2 import mpq

from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_systems import LinearSystem, Terms, Variable
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import Constructor, Value
from luck_ls.runtime.calls import LoopDetector
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import ChoiceHandler, OptionSet
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solutions import SolutionDraw
from luck_ls.runtime.store import RELATIONS, Store
from luck_ls.runtime.unknowns import Closure, SymbolicValue, Unknown, force_value, resolve
from luck_ls.util.interval_sets import (
    Intervals,
    clip_intervals,
    complement_intervals,
    unite_intervals,
)

_MAX_COEFFICIENT_BITS = 256
_WORK_PER_PATH = 5


class PathAbandoned(Exception):
    """The path stands for no run, or for none of interest."""


class LinearValue(SymbolicValue):
    """`constant` plus the sum of `terms`."""

    __slots__ = ("constant", "runs", "terms")

    def __init__(self, runs: SymbolicRuns, terms: Terms, constant: int = 0) -> None:
        self.runs = runs
        self.terms = terms
        self.constant = constant

    def get_variable(self) -> Variable | None:
        """None unless the value is just one variable."""
        return None if self.constant or list(self.terms.values()) != [1] else next(iter(self.terms))

    def force(self) -> int:
        return self.runs.split_by_value(self.terms) + self.constant

    def as_bound(self) -> Value:
        return self

    def calculate(self, operator: str, left: Value, right: Value) -> Value | None:
        if operator in "+-":
            return self.runs.combine(left, 1, right, 1 if operator == "+" else -1)
        factor = right if left is self else left
        if (
            operator == "*"
            and type(factor) is int
            and all((each * factor).bit_length() < _MAX_COEFFICIENT_BITS for each in self.terms.values())
        ):
            return self.runs.combine(self, factor, 0, 0)
        return None

    def compare(self, operator: str, left: Value, right: Value) -> bool:
        if type(right) is float:
            return bool(RELATIONS[operator](self.runs.get_bounds(left)[0], right))
        difference = self.runs.combine(left, 1, right, -1)
        if type(difference) is int:
            return bool(RELATIONS[operator](difference, 0))
        return self.runs.decide(difference, operator)

    def _compare_with(self, operator: str, other: Value) -> bool:
        return self.compare(operator, self, other)

    __lt__ = partialmethod(_compare_with, "<")
    __le__ = partialmethod(_compare_with, "<=")
    __gt__ = partialmethod(_compare_with, ">")
    __ge__ = partialmethod(_compare_with, ">=")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | LinearValue) and self._compare_with("==", other)

    def __hash__(self) -> int:
        """A hole in a domain must be a number."""
        return hash(self.force())

    def __add__(self, other: int) -> LinearValue:
        return LinearValue(self.runs, self.terms, self.constant + other)

    def __sub__(self, other: int) -> LinearValue:
        return self + -other


class _Fork:
    __slots__ = ("current", "remaining")

    def __init__(self, options: Sequence[Any]) -> None:
        self.remaining = iter(options)
        self.current = next(self.remaining)


class SymbolicRuns(ChoiceHandler):
    """Visits the paths in depth-first order, by running each from the start. Raises `BudgetExceeded`."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        counter: LinearCounter,
        store: Store | None = None,
        **log_options: bool,
    ) -> None:
        super().__init__(store or Store(counter.budget.monitor))
        self.counter = counter
        self._loop_detector = LoopDetector(self.store)
        self.evaluator = Evaluator(program, settings, self.store, self, self._loop_detector, **log_options)
        self._forks: list[_Fork] = []
        self._begin_path()

    def _begin_path(self) -> None:
        self.evaluator.reset()
        self.system = LinearSystem({}, {})
        """It has at least one solution."""
        self.probability = mpq(1)
        self.domain_sizes: list[LinearValue] = []
        """The probability of one solution of `system` is `probability` over the product of these."""
        self.open_choice_count = 0
        self.fork_count = self.comparison_count = 0
        self.roots: Sequence[Value] = ()
        """The values that the path generates, if its caller has set them."""

    def iterate_paths[Result](self, run: Callable[[], Result]) -> Iterator[Result]:
        """The result of `run` on each path. While a result is current, the attributes describe its path."""
        forks = self._forks = []
        self.path_count = 0
        while True:
            self.path_count += 1
            self._begin_path()
            self.counter.budget.charge(_WORK_PER_PATH)
            with suppress(PathAbandoned):
                yield run()
            while forks and (option := next(forks[-1].remaining, None)) is None:
                forks.pop()
            if not forks:
                return
            forks[-1].current = option

    def fork[Option](self, list_options: Callable[[], Sequence[Option]]) -> Option:
        """The option that this path takes. `list_options` is called only by the first path that gets here."""
        self._loop_detector.choice_count += 1
        self.counter.budget.charge(1)
        if self.fork_count == len(self._forks):
            self.check_new_fork()
            self._forks.append(_Fork(list_options()))
        self.fork_count += 1
        return self._forks[self.fork_count - 1].current  # type: ignore[no-any-return]

    def check_new_fork(self) -> None:
        """Called where a path first reaches a fork. It may raise `PathAbandoned`."""

    def precompute(self, option_set: OptionSet) -> list[tuple[int, mpq]]:
        return list(zip(option_set.indices, option_set.point.probabilities(option_set.weights), strict=True))

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        index, probability = self.fork(lambda: option_set.data)
        self.probability *= probability
        self.open_choice_count += 1
        result = options[index](environment)
        if result is not None:
            self.open_choice_count -= 1
        return result

    def pick_constructor(
        self, site: Site, unknown: Unknown, constructors: Sequence[Constructor]
    ) -> Constructor:
        self.probability /= len(constructors)
        return self.fork(lambda: constructors)

    def pick_integer(self, site: Site, unknown: Unknown) -> Value:
        low, high, holes, _ = unknown.state
        size = self.combine(high + 1 - len(holes), 1, low, -1)
        if type(size) is int:
            self.probability /= size
        else:
            self.domain_sizes.append(size)
        self._loop_detector.choice_count += 1
        return self.create_variable(unknown)

    def draw_solution(self, draw: SolutionDraw) -> Value:
        run_choices = draw.factorize() if draw.solutions.count > 1 else None
        return run_choices() if run_choices else super().draw_solution(draw)

    def pick_solution(self, draw: SolutionDraw) -> Sequence[Value]:
        count = draw.solutions.count
        self.counter.budget.require(_WORK_PER_PATH * count)
        self.probability /= count
        return draw.solutions.get_solution(self.fork(lambda: range(count)))

    def create_variable(self, unknown: Unknown) -> LinearValue:
        """A variable with the finite domain of `unknown`, without its pending constraints."""
        low, high, holes, _ = unknown.state
        excluded = unite_intervals([(hole, hole) for hole in map(force_value, holes)])
        domain = complement_intervals(excluded, self.get_bounds(low)[0], self.get_bounds(high)[1])
        value = self.add_variable(domain)
        self.assume(low, "<=", value)
        self.assume(value, "<=", high)
        return value

    def add_variable(self, domain: Intervals) -> LinearValue:
        variable: Variable = len(self.system.domains)
        self.system = self.system.add_variable(variable, domain)
        return LinearValue(self, {variable: 1})

    def define_variable(self, value: int | LinearValue) -> Variable:
        """A new variable that equals `value`."""
        self.assume(self.add_variable((self.get_bounds(value),)), "==", value)
        return len(self.system.domains) - 1

    def defer_draws(
        self, sites: Sequence[Site], values: Sequence[Value], *, must_not_fail: bool
    ) -> list[Unknown] | None:
        """Draw `values` as the end of a run does, except for linked integers, which are returned.

        Drawing those would fork whenever a domain shrinks to one value. None stands for ∅. Nothing is
        deferred if some linked integer is not in `values`, or with `must_not_fail` if a draw could give ∅:
        arc consistency rules that out for `<` and `<=` on finite domains.
        """
        unknowns: dict[Unknown, Site] = {}
        for site, value in zip(sites, values, strict=True):
            unknowns |= {each: site for each in list_unbound([value]) if each not in unknowns}
        linked = dict.fromkeys(
            each for each in self.store.integers.linked if each.value is None and each.state[3]
        )
        can_defer = linked.keys() <= unknowns.keys()
        if must_not_fail and linked:
            first = next((each for each in unknowns if each in linked), None)
            can_defer &= all(relation != "/=" for each in linked for relation, _ in each.state[3]) and (
                not any(map(_is_infinite, linked)) or (_is_infinite(first) and _is_connected(list(linked)))
            )
        for unknown, site in unknowns.items():
            if not (can_defer and unknown in linked):
                if self.evaluator.draw(site, unknown) is None:
                    return None
            elif _is_infinite(unknown) and self.evaluator.limit_domain(site, unknown) is None:
                return None
        return [each for each in linked if each.value is None] if can_defer else []

    def bind_deferred(self, deferred: Sequence[Unknown]) -> None:
        """Make each a variable, and its pending constraints part of `system`. It adds no probabilities."""
        for unknown in deferred:
            unknown.value = self.create_variable(unknown)
        for unknown in deferred:
            for relation, other in unknown.state[3]:
                if relation[0] != ">":
                    self.assume(unknown.value, relation, other.value)
        if deferred and not self.counter.is_satisfiable(self.system):
            raise PathAbandoned

    def combine(self, left: Value, left_factor: int, right: Value, right_factor: int) -> Value:
        """A linear combination, as an `int` if no variable remains."""
        terms: dict[Variable, int] = {}
        constant = 0
        for side, factor in (left, left_factor), (right, right_factor):
            if type(side) is LinearValue:
                constant += factor * side.constant
                for variable, coefficient in side.terms.items():
                    terms[variable] = terms.get(variable, 0) + factor * coefficient
            else:
                constant += factor * force_value(side)
        terms = {variable: coefficient for variable, coefficient in terms.items() if coefficient}
        return LinearValue(self, terms, constant) if terms else constant

    def get_bounds(self, value: int | LinearValue) -> tuple[int, int]:
        if isinstance(value, int):
            return value, value
        low, high = self.system.get_bounds(value.terms)
        return low + value.constant, high + value.constant

    def assume(self, left: Value, relation: str, right: Value) -> None:
        """Add a constraint without a fork. `left` or `right` must hold a variable that the other lacks."""
        difference = self.combine(left, 1, right, -1)
        self._set_system(
            self.system.restrict(difference.terms, self._solve_relation(difference, relation)[0])
        )

    def decide(self, difference: LinearValue, relation: str) -> bool:
        """Whether `difference` is in `relation` to 0, on this path."""
        self.comparison_count += 1
        allowed, bounds = self._solve_relation(difference, relation)
        if not allowed or allowed == (bounds,):
            return bool(allowed)

        def list_answers() -> list[tuple[bool, LinearSystem]]:
            holds, fails = (step(difference.terms, allowed) for step in (system.restrict, system.exclude))
            if holds is None or not self.counter.is_satisfiable(holds):
                return [(False, system)]
            if fails is None or not self.counter.is_satisfiable(fails):
                return [(True, system)]
            return [(True, holds), (False, fails)]

        system = self.system
        answer, self.system = self.fork(list_answers)
        return answer

    def split_by_value(self, terms: Terms) -> int:
        """Fork on each value of the sum of `terms`."""
        low, high = self.system.get_bounds(terms)
        if low == high:
            return low
        self.counter.budget.require(_WORK_PER_PATH * (high - low + 1))
        value = self.fork(lambda: range(low, high + 1))
        system = self.system.restrict(terms, ((value, value),))
        self._set_system(
            system if system and (not system.constraints or self.counter.is_satisfiable(system)) else None
        )
        return value

    def _solve_relation(self, difference: LinearValue, relation: str) -> tuple[Intervals, tuple[int, int]]:
        """The values of the terms for which `difference` is in `relation` to 0, and the terms' bounds."""
        low, high = bounds = self.system.get_bounds(difference.terms)
        zero = -difference.constant
        ranges = (low, zero - 1, -1), (zero, zero, 0), (zero + 1, high, 1)
        allowed = [
            (start, end) for start, end, sign in ranges if start <= end and RELATIONS[relation](sign, 0)
        ]
        return clip_intervals(unite_intervals(allowed), low, high), bounds

    def _set_system(self, system: LinearSystem | None) -> None:
        if system is None:
            raise PathAbandoned
        self.system = system


def list_unbound(values: Sequence[Value]) -> list[Unknown]:
    """From left to right."""
    unbound: dict[Unknown, None] = {}
    pending = list(reversed(values))
    while pending:
        value = resolve(pending.pop())
        if type(value) is tuple:
            pending += value[:0:-1]
        elif type(value) is Closure:
            pending += value.arguments[::-1]
        elif type(value) is Unknown:
            unbound[value] = None
    return list(unbound)


def _is_infinite(unknown: Unknown | None) -> bool:
    return unknown is not None and unknown.value is None and float in map(type, unknown.state[:2])


def _is_connected(linked: list[Unknown]) -> bool:
    return len(find_connected(linked[:1])) == len(linked)


def find_connected(unknowns: Sequence[Unknown]) -> list[Unknown]:
    """`unknowns`, and then all that pending constraints connect to them."""
    connected, seen = list(unknowns), set(unknowns)
    for unknown in connected:
        for _, other in unknown.state[3] if unknown.sort is None else ():
            if other not in seen:
                seen.add(other)
                connected.append(other)
    return connected
