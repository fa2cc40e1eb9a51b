"""The probability of a symbolic path: the sum over its solutions of 1 over the sizes of the domains."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpq_poly
from gmpy2 import mpq

from luck_ls.counting.linear_counts import LinearCounter
from luck_ls.counting.linear_systems import LinearSystem
from luck_ls.counting.piecewise import Piecewise
from luck_ls.counting.symbolic_runs import LinearValue
from luck_ls.util.interval_sets import count_integers, iterate_integers

_MAX_EXACT_TERMS = 2_000
"""A longer harmonic sum is a fraction of thousands of digits, so it is enclosed instead."""
_PRECISION_BITS = 128


class Mass(NamedTuple):
    """Proved bounds, which are equal if the mass is exact."""

    low: mpq
    high: mpq

    def add(self, other: Mass) -> Mass:
        return Mass(self.low + other.low, self.high + other.high)

    def scale(self, factor: mpq) -> Mass:
        return Mass(self.low * factor, self.high * factor)


NO_MASS, ALL_MASS = Mass(mpq(0), mpq(0)), Mass(mpq(1), mpq(1))


def sum_reciprocals(
    system: LinearSystem | None, sizes: Sequence[LinearValue], counter: LinearCounter
) -> Mass:
    """The sum over the solutions of `system` of 1 over the product of `sizes`, which are positive there."""
    if system is None or (system := system.simplify()) is None:
        return NO_MASS
    domains = system.domains
    variables = sorted({each for size in sizes for each in size.terms if count_integers(domains[each]) > 1})
    if len(variables) > 1:
        counter.budget.require(count_integers(domains[variables[0]]))
        total = NO_MASS
        for value in iterate_integers(domains[variables[0]]):
            total = total.add(sum_reciprocals(system.fix(variables[0], value), sizes, counter))
        return total
    divisor = fmpq_poly([1])
    for size in sizes:
        fixed = sum(
            [factor * domains[each][0][0] for each, factor in size.terms.items() if each not in variables]
        )
        divisor *= fmpq_poly([size.constant + fixed, *[size.terms.get(each, 0) for each in variables]])
    if not variables:
        count = counter.count(system)
        return Mass(p := count / _convert_rational(divisor(0)), p) if count else NO_MASS
    total = NO_MASS
    for low, high, weight in counter.compute_marginal(system, variables[0]).iterate_pieces():
        total = total.add(_sum_quotients(weight, divisor, low, high, counter))
    return total


def _sum_quotients(
    weight: fmpq_poly, divisor: fmpq_poly, low: int, high: int, counter: LinearCounter
) -> Mass:
    """The sum of `weight(x) / divisor(x)` for x from `low` to `high`."""
    quotient, remainder = divmod(weight, divisor)
    cumulative = Piecewise([(low, quotient), (high + 1, fmpq_poly())]).cumulative
    exact = _convert_rational(cumulative.polynomials[-1](high + 1)) if cumulative.starts else mpq(0)
    if remainder.degree() < 0:
        return Mass(exact, exact)
    if high - low < _MAX_EXACT_TERMS or divisor.degree() > 1:
        counter.budget.charge((high - low) // 2 + (high - low) ** 2 // 20_000)
        points = [x for x in range(low, high + 1) if divisor(x)]
        p = _convert_rational(sum([weight(x) / divisor(x) for x in points], fmpq()))
        return Mass(p, p)
    # The divisor is `|slope|` times the distance from its root, and digamma sums the reciprocals of that.
    slope = divisor.leading_coefficient()
    nearest = min(divisor(low), divisor(high)) / abs(slope)
    factor = remainder(0) / abs(slope)
    with ctx.workprec(_PRECISION_BITS + 2 * int((abs(factor) + nearest).ceil()).bit_length()):
        ball = (arb(nearest + (high - low + 1)).digamma() - arb(nearest).digamma()) * arb(factor)
        return Mass(exact + _convert_endpoint(ball.lower()), exact + _convert_endpoint(ball.upper()))


def _convert_rational(number: fmpq) -> mpq:
    return mpq(int(number.p), int(number.q))


def _convert_endpoint(point: arb) -> mpq:
    mantissa, exponent = point.man_exp()
    return int(mantissa) * mpq(2) ** int(exponent)
