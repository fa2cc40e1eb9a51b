"""Conjunctions of linear constraints on integer variables with finite domains.

Every constraint says that a linear form lies in a set of intervals. That covers all six comparisons, and
merges those on one form:

    a <= b && b - a <= 10        a - b ∈ [-10, 0]
"""

from collections.abc import Iterator, Mapping
from math import gcd
from typing import NamedTuple

from luck_ls.util.interval_sets import (
    Intervals,
    clip_intervals,
    complement_intervals,
    contains_integer,
    intersect_intervals,
    invert_intervals,
)

type Variable = int
type Terms = Mapping[Variable, int]
"""The coefficient of each variable, none of them 0."""
type Form = tuple[tuple[Variable, int], ...]
"""Terms in the order of their variables. The coefficients are coprime, and the first is positive."""

_MAX_PROPAGATION_ROUNDS = 4


class LinearSystem(NamedTuple):
    """Immutable. A method that adds a constraint returns None if it finds that there is no solution."""

    domains: dict[Variable, Intervals]
    constraints: dict[Form, Intervals]
    """Each on two or more variables."""

    def add_variable(self, variable: Variable, domain: Intervals) -> LinearSystem:
        return LinearSystem({**self.domains, variable: domain}, self.constraints)

    def get_bounds(self, terms: Terms) -> tuple[int, int]:
        """Bounds on the sum of `terms`, which need not be tight."""
        low, high = _bound_terms(self.domains, terms)
        if len(terms) > 1 and self.constraints:
            form, factor = _normalize_terms(terms)
            if allowed := self.constraints.get(form):
                start, end = sorted((factor * allowed[0][0], factor * allowed[-1][1]))
                return max(low, start), min(high, end)
        return low, high

    def restrict(self, terms: Terms, allowed: Intervals) -> LinearSystem | None:
        """Add the constraint that the sum of `terms` is in `allowed`."""
        restricted = LinearSystem(dict(self.domains), dict(self.constraints))
        return restricted if restricted._add_constraint(terms, allowed) else None

    def exclude(self, terms: Terms, excluded: Intervals) -> LinearSystem | None:
        return self.restrict(terms, complement_intervals(excluded, *_bound_terms(self.domains, terms)))

    def fix(self, variable: Variable, value: int) -> LinearSystem | None:
        return self.restrict({variable: 1}, ((value, value),))

    def substitute(
        self, variable: Variable, other: Variable, factor: int, offset: int
    ) -> LinearSystem | None:
        """Replace `variable` by `factor * other + offset`."""
        reduced = LinearSystem(
            {each: domain for each, domain in self.domains.items() if each != variable}, {}
        )
        for terms, allowed in self.iterate_constraints():
            rest = dict(terms)
            coefficient = rest.pop(variable, 0)
            rest[other] = rest.get(other, 0) + coefficient * factor
            rest = {each: value for each, value in rest.items() if value}
            if not reduced._add_constraint(rest, invert_intervals(allowed, 1, coefficient * offset)):
                return None
        return reduced

    def iterate_constraints(self) -> Iterator[tuple[Terms, Intervals]]:
        """Including the domains."""
        for variable, domain in self.domains.items():
            yield {variable: 1}, domain
        for form, allowed in self.constraints.items():
            yield dict(form), allowed

    def simplify(self) -> LinearSystem | None:
        """Tighten the domains, substitute fixed variables, and drop the constraints that then always hold."""
        domains, constraints = dict(self.domains), self.constraints
        for _ in range(_MAX_PROPAGATION_ROUNDS):
            if not constraints:
                break
            previous = dict(domains)
            if not all(_tighten_domains(domains, form, allowed) for form, allowed in constraints.items()):
                return None
            # Alternating the direction carries a bound along a whole chain in two rounds.
            constraints = dict(reversed(constraints.items()))
            if domains == previous:
                break
        simplified = LinearSystem(domains, {})
        is_consistent = all(
            simplified._add_constraint(dict(form), each) for form, each in constraints.items()
        )
        return simplified if is_consistent else None

    def split_components(self) -> list[LinearSystem]:
        """Systems on disjoint variables whose conjunction is this one."""
        groups = {variable: [variable] for variable in self.domains}
        for form in self.constraints:
            group = groups[form[0][0]]
            for variable, _ in form[1:]:
                if (other := groups[variable]) is not group:
                    group += other
                    groups |= dict.fromkeys(other, group)
        components: dict[Variable, LinearSystem] = {}
        for variable, domain in self.domains.items():
            components.setdefault(groups[variable][0], LinearSystem({}, {})).domains[variable] = domain
        for form, allowed in self.constraints.items():
            components[groups[form[0][0]][0]].constraints[form] = allowed
        return list(components.values())

    def _add_constraint(self, terms: Terms, allowed: Intervals) -> bool:
        """`restrict`, in place."""
        domains = self.domains
        free, constant = {}, 0
        for variable, coefficient in terms.items():
            domain = domains[variable]
            if domain[0][0] == domain[-1][1]:
                constant += coefficient * domain[0][0]
            else:
                free[variable] = coefficient
        if not free:
            return contains_integer(allowed, constant)
        form, factor = _normalize_terms(free)
        allowed = invert_intervals(allowed, factor, constant)
        if len(form) == 1:
            allowed = domains[form[0][0]] = intersect_intervals(domains[form[0][0]], allowed)
            return bool(allowed)
        bounds = _bound_terms(domains, dict(form))
        allowed = clip_intervals(allowed, *bounds)
        if allowed != (bounds,):
            allowed = self.constraints[form] = intersect_intervals(
                self.constraints.get(form, allowed), allowed
            )
        return bool(allowed)


def _normalize_terms(terms: Terms) -> tuple[Form, int]:
    """A form, and the factor that turns it into `terms`."""
    ordered = sorted(terms.items())
    factor = gcd(*terms.values()) * (1 if ordered[0][1] > 0 else -1)
    return tuple([(variable, coefficient // factor) for variable, coefficient in ordered]), factor


def _bound_terms(domains: Mapping[Variable, Intervals], terms: Terms) -> tuple[int, int]:
    low = high = 0
    for variable, coefficient in terms.items():
        domain = domains[variable]
        start, end = coefficient * domain[0][0], coefficient * domain[-1][1]
        if coefficient < 0:
            start, end = end, start
        low, high = low + start, high + end
    return low, high


def _tighten_domains(domains: dict[Variable, Intervals], form: Form, allowed: Intervals) -> bool:
    """Remove from `domains` the values at either end that the constraint rules out."""
    low, high = _bound_terms(domains, dict(form))
    slack_above, slack_below = allowed[-1][1] - low, high - allowed[0][0]
    for variable, coefficient in form:
        domain = domains[variable]
        rise, fall = slack_above // abs(coefficient), slack_below // abs(coefficient)
        if coefficient < 0:
            rise, fall = fall, rise
        domain = domains[variable] = clip_intervals(domain, domain[-1][1] - fall, domain[0][0] + rise)
        if not domain:
            return False
    return True
