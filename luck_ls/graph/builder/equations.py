"""The least solution of x = F(x), where F has polynomials with positive coefficients.

Newton's method from 0 stays below that solution (Etessami and Yannakakis, *Recursive Markov chains*),
and any u with F(u) ≤ u lies above it. So each answer is exact, or else a pair of proved bounds.
"""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from math import prod

from gmpy2 import mpq

from luck_ls.util.components import find_strongly_connected_components
from luck_ls.util.deadline import Deadline

type Variable = Hashable
type Polynomial = Sequence[tuple[mpq, Sequence[Variable]]]
type System = Mapping[Variable, Polynomial]
type Vector = dict[Variable, mpq]

_ZERO, _ONE = mpq(0), mpq(1)
_GRID = 1 << 320
_CONVERGED = mpq(1, 1 << 140)
_MAX_ROUNDS = 400
_GUESSED_DENOMINATOR = 1 << 60


def solve_least_fixed_point(system: System, deadline: Deadline) -> tuple[Vector, Vector]:
    """Lower and upper bounds of probabilities. A variable that is missing from them is 0."""
    system = _remove_zero_variables(system)
    lower: Vector = {}
    upper: Vector = {}
    uses = {name: [each for _, factors in terms for each in factors] for name, terms in system.items()}
    for component in find_strongly_connected_components(uses):
        exact = all(lower.get(each) == upper.get(each) for name in component for each in uses[name])
        lower_bounds, upper_bounds = _solve(_substitute(system, component, lower), deadline, exact=exact)
        if not exact:
            _, upper_bounds = _solve(_substitute(system, component, upper), deadline, exact=False)
        lower |= lower_bounds
        upper |= {name: min(bound, _ONE) for name, bound in upper_bounds.items()}
    return lower, upper


def _remove_zero_variables(system: System) -> System:
    users: dict[Variable, list[Variable]] = {}
    for name, terms in system.items():
        for _, factors in terms:
            for factor in factors:
                users.setdefault(factor, []).append(name)
    positive: set[Variable] = set()
    queue = list(system)
    for name in queue:
        if name not in positive and any(c and positive.issuperset(factors) for c, factors in system[name]):
            positive.add(name)
            queue += users.get(name, ())
    return {
        name: [(c, factors) for c, factors in terms if c and positive.issuperset(factors)]
        for name, terms in system.items()
        if name in positive
    }


def _substitute(system: System, component: Sequence[Variable], solved: Vector) -> System:
    return {
        name: [
            (
                c * prod(solved[each] for each in factors if each in solved),
                [x for x in factors if x not in solved],
            )
            for c, factors in system[name]
        ]
        for name in component
    }


def _solve(system: System, deadline: Deadline, *, exact: bool) -> tuple[Vector, Vector]:
    linear = all(len(factors) <= 1 for terms in system.values() for _, factors in terms)
    x = dict.fromkeys(system, _ZERO)
    ones = dict.fromkeys(system, _ONE)
    for _ in range(_MAX_ROUNDS):
        residual = {name: value - x[name] for name, value in _evaluate_system(system, x).items()}
        newton_step = _Elimination(system, x, deadline).solve(residual)
        if newton_step is None:
            break
        if linear:
            return newton_step, newton_step
        before, x = x, {name: max(x[name], _round_down(x[name] + newton_step[name])) for name in x}
        if max(x[name] - before[name] for name in x) < _CONVERGED:
            break

    guess = {name: _find_simple_fraction(value) for name, value in x.items()}
    solves = _evaluate_system(system, guess) == guess
    if solves and exact and _Elimination(system, guess, deadline).at_most_critical:
        return guess, guess
    if direction := _Elimination(system, x, deadline).solve(ones):
        for bits in (130, 100, 60, 30):
            upper_bounds = {name: _round_down(x[name] + direction[name] / (1 << bits)) for name in x}
            if all(
                value <= upper_bounds[name] for name, value in _evaluate_system(system, upper_bounds).items()
            ):
                return x, upper_bounds
    return x, guess if solves else ones


def _evaluate_system(system: System, x: Vector) -> Vector:
    return {
        name: sum((c * prod(x[each] for each in factors) for c, factors in terms), _ZERO)
        for name, terms in system.items()
    }


def _round_down(value: mpq) -> mpq:
    return mpq(value.numerator * _GRID // value.denominator, _GRID)


def _find_simple_fraction(value: mpq) -> mpq:
    return mpq(Fraction(int(value.numerator), int(value.denominator)).limit_denominator(_GUESSED_DENOMINATOR))


class _Elimination:
    """I − J, for the Jacobian J at a point, in triangular form.

    J has no negative entry, so its spectral radius is below 1 just if every pivot is positive. If the
    system is strongly connected, the radius is 1 just if only the last is not, and is 0. Either way a
    solution at that point is the least, by convexity.
    """

    def __init__(self, system: System, x: Vector, deadline: Deadline) -> None:
        rows: dict[Variable, Vector] = {name: {name: _ONE} for name in system}
        users: dict[Variable, dict[Variable, None]] = {name: {} for name in system}
        for name, terms in system.items():
            for c, factors in terms:
                for position, factor in enumerate(factors):
                    slope = c * prod(x[each] for index, each in enumerate(factors) if index != position)
                    rows[name][factor] = rows[name].get(factor, _ZERO) - slope
                    users[factor][name] = None
        self._pivot_rows: dict[Variable, Vector] = {}
        self._operations: list[tuple[Variable, Variable, mpq]] = []
        for name in system:
            deadline.check("solving a cycle of {:,} equations", len(system))
            row = rows.pop(name)
            if row[name] <= 0:
                self._invertible, self.at_most_critical = False, not rows and row[name] == 0
                return
            self._pivot_rows[name] = row
            for user in users[name]:
                if user in rows:
                    factor = rows[user].pop(name) / row[name]
                    self._operations.append((user, name, factor))
                    for other, entry in row.items():
                        if other != name:
                            rows[user][other] = rows[user].get(other, _ZERO) - factor * entry
                            users[other][user] = None
        self._invertible = self.at_most_critical = True

    def solve(self, right_side: Vector) -> Vector | None:
        if not self._invertible:
            return None
        right_side = dict(right_side)
        for user, name, factor in self._operations:
            right_side[user] -= factor * right_side[name]
        solution: Vector = {}
        for name, row in reversed(self._pivot_rows.items()):
            rest = sum((entry * solution[other] for other, entry in row.items() if other != name), _ZERO)
            solution[name] = (right_side[name] - rest) / row[name]
        return solution
