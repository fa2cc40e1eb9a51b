"""Rational functions of some symbols, in lowest terms. Their operators also accept rationals."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, total_ordering
from math import prod
from typing import Any

import sympy
from flint import fmpz_mpoly, fmpz_mpoly_ctx
from gmpy2 import mpq
from sympy.printing.str import StrPrinter

from luck_ls.util.deadline import Deadline

type _Terms = dict[tuple[int, ...], int]
"""The coefficient of each vector of exponents."""


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        """`sympify` would read `gamma` as a function, and `stop'` not at all."""
        name: str = symbol.name
        plain = name.isidentifier() and not keyword.iskeyword(name)
        return name if plain and isinstance(sympy.sympify(name), sympy.Symbol) else f"Symbol({name!r})"


def format_expression(expression: sympy.Expr) -> str:
    return str(_Printer().doprint(expression))


def strip_symbol_calls(text: str) -> str:
    """For display: replace each `Symbol('name')` that `format_expression` wrote by `name`."""
    return re.sub(r"""Symbol\((['"])(.*?)\1\)""", r"\2", text)


def evaluate_expression(expression: sympy.Expr, values: Mapping[str, int]) -> int:
    return int(expression.subs({symbol: values[symbol.name] for symbol in expression.free_symbols}))


class FormulaField:
    """Its generators are the symbols, their `floor` expressions, and the variable of a series."""

    def __init__(
        self, generators: Sequence[sympy.Expr], values: Mapping[str, int], deadline: Deadline
    ) -> None:
        self.deadline = deadline
        self.generators = generators
        self.texts = [format_expression(generator) for generator in generators]
        self.ring = fmpz_mpoly_ctx.get(("x", len(generators) + 1), "deglex")
        self.one = self.ring.constant(1)
        self._points: dict[tuple[tuple[str, int], ...], list[int]] = {}
        self.values = values
        """Formulas are compared by their value at this point."""

    def __reduce__(self) -> tuple[Any, ...]:
        # FLINT's contexts and polynomials cannot be pickled.
        return FormulaField, (self.generators, self.values, Deadline())

    def get_point(self, values: Mapping[str, int]) -> list[int]:
        key = tuple(values.items())
        if key not in self._points:
            self._points[key] = [*[evaluate_expression(each, values) for each in self.generators], 1]
        return self._points[key]

    def polynomial(self, expression: sympy.Expr) -> Formula:
        terms = sympy.Poly(expression, *self.generators).terms()
        return Formula(self, self.ring.from_dict({(*powers, 0): int(c) for powers, c in terms}), self.one)

    def of(self, number: Any) -> Formula:
        if isinstance(number, Formula):
            return number
        return Formula(self, self.one * int(number.numerator), self.one * int(number.denominator))

    def reduce_fraction(self, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> Formula:
        self.deadline.check("simplifying formulas")
        common = numerator.gcd(denominator)
        return Formula(self, numerator / common, denominator / common)


@total_ordering
class Formula:
    """`str` gives the factorised form. `sympy.sympify` accepts both that string and the formula."""

    def __init__(self, field: FormulaField, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        self._field = field
        self._numerator = numerator
        self._denominator = denominator
        """Its leading coefficient is positive."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_formula, (self._field, _get_terms(self._numerator), _get_terms(self._denominator))

    def __add__(self, other: Any) -> Formula:
        if not other:
            return self
        other = self._field.of(other)
        common = self._denominator.gcd(other._denominator)
        self_cofactor, other_cofactor = self._denominator / common, other._denominator / common
        part = self._field.reduce_fraction(
            self._numerator * other_cofactor + other._numerator * self_cofactor, common
        )
        return (
            Formula(self._field, part._numerator, part._denominator * self_cofactor * other_cofactor)
            if part
            else self._field.of(0)
        )

    def __mul__(self, other: Any) -> Formula:
        if type(other) is not Formula and other == 1:
            return self
        field, other = self._field, self._field.of(other)
        one, two = (
            field.reduce_fraction(self._numerator, other._denominator),
            field.reduce_fraction(other._numerator, self._denominator),
        )
        return Formula(field, one._numerator * two._numerator, one._denominator * two._denominator)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Formula:
        return Formula(self._field, -self._numerator, self._denominator)

    def __sub__(self, other: Any) -> Formula:
        return self + -self._field.of(other)

    def __rsub__(self, other: Any) -> Formula:
        return -self + self._field.of(other)

    def __truediv__(self, other: Any) -> Formula:
        return self * (1 / self._field.of(other))

    def __rtruediv__(self, other: Any) -> Formula:
        sign = 1 if self._numerator.leading_coefficient() > 0 else -1
        return Formula(self._field, self._denominator * sign, self._numerator * sign) * self._field.of(other)

    def __pow__(self, power: int) -> Formula:
        return Formula(self._field, self._numerator**power, self._denominator**power)

    def __bool__(self) -> bool:
        return not self._numerator.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Formula | mpq | int):
            return NotImplemented
        formula = self._field.of(other)
        return bool(self._numerator == formula._numerator and self._denominator == formula._denominator)

    def __hash__(self) -> int:
        return hash(self._value)

    def __lt__(self, other: Any) -> bool:
        return bool(self._value < self._field.of(other)._value)

    @cached_property
    def _value(self) -> mpq:
        return self.at(self._field.values)

    def at(self, values: Mapping[str, int]) -> mpq:
        point = self._field.get_point(values)
        return mpq(int(self._numerator(*point)), int(self._denominator(*point)))

    def total(self) -> Formula:
        return self

    def _sympy_(self) -> sympy.Expr:
        symbols = [sympy.sympify(text) for text in self._field.texts]

        def factorised(polynomial: fmpz_mpoly) -> list[sympy.Expr]:
            content, factors = polynomial.factor()
            sums = [
                (
                    sympy.Add(*[int(c) * prod(map(pow, symbols, map(int, n))) for n, c in factor.terms()]),
                    power,
                )
                for factor, power in factors
            ]
            return [sympy.Integer(int(content)), *[each ** int(power) for each, power in sums]]

        return sympy.Mul(*factorised(self._numerator), *[1 / each for each in factorised(self._denominator)])

    def __repr__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        # sympy's printer is a hundred times slower, and refuses very long coefficients.
        (sign, numerator), (denominator_sign, denominator) = (
            self._format_factors(self._numerator),
            self._format_factors(self._denominator),
        )
        text = "-" * (sign != denominator_sign) + "*".join(numerator or ["1"])
        if not denominator:
            return text[1:-1] if len(numerator) == 1 and text[0] + text[-1] == "()" else text
        return f"{text}/{denominator[0]}" if len(denominator) == 1 else f"{text}/({'*'.join(denominator)})"

    def _format_factors(self, polynomial: fmpz_mpoly) -> tuple[bool, list[str]]:
        """Whether the sign is negative, and the factors. Each is non-negative at the reference values."""
        content, factors = polynomial.factor()
        point = self._field.get_point(self._field.values)
        negated, texts = bool(content < 0), [] if abs(content) == 1 else [str(abs(content))]
        for factor, power in sorted(factors, key=lambda each: (len(each[0]), each[0].coeffs())):
            if factor(*point) < 0:
                factor, negated = -factor, negated != bool(power % 2)
            terms = [
                self._format_term(*term) for term in sorted(factor.terms(), key=lambda term: term[1] < 0)
            ]
            text = terms[0] if len(terms) == 1 else f"({' + '.join(terms).replace('+ -', '- ')})"
            texts.append(_format_power(text, power))
        return negated, texts

    def _format_term(self, powers: Sequence[Any], coefficient: Any) -> str:
        parts = [
            _format_power(text, power)
            for text, power in zip(self._field.texts, powers, strict=False)
            if power
        ]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, str(abs(coefficient)))
        return "-" * bool(coefficient < 0) + "*".join(parts)


def _get_terms(polynomial: fmpz_mpoly) -> _Terms:
    return {tuple(map(int, powers)): int(coefficient) for powers, coefficient in polynomial.terms()}


def _restore_formula(field: FormulaField, numerator: _Terms, denominator: _Terms) -> Formula:
    return Formula(field, field.ring.from_dict(numerator), field.ring.from_dict(denominator))


def _format_power(text: str, power: Any) -> str:
    return text if power == 1 else f"{text}**{power}"


class FormulaSeries:
    """Implements the interface of `exact.series.Series`, over an unreduced common denominator."""

    def __init__(self, field: FormulaField, low: int, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        self._field = field
        self._low = low
        self._numerator = numerator
        self._denominator = denominator

    def __mul__(self, other: FormulaSeries) -> FormulaSeries:
        low = self._low + other._low
        return FormulaSeries(
            self._field, low, self._numerator * other._numerator, self._denominator * other._denominator
        )

    def __add__(self, other: FormulaSeries) -> FormulaSeries:
        low, count = min(self._low, other._low), self._field.ring.gens()[-1]
        common = self._denominator.gcd(other._denominator)
        self_cofactor, other_cofactor = self._denominator / common, other._denominator / common
        numerator = self._numerator * (other_cofactor * count ** (self._low - low))
        numerator += other._numerator * (self_cofactor * count ** (other._low - low))
        return FormulaSeries(self._field, low, numerator, self._denominator * other_cofactor)

    def scale(self, factor: Any, shift: int) -> FormulaSeries:
        factor = self._field.of(factor)
        return self * FormulaSeries(self._field, shift, factor._numerator, factor._denominator)

    def total(self) -> Formula:
        return self._field.reduce_fraction(
            self._numerator.subs({len(self._field.generators): 1}), self._denominator
        )

    def items(self) -> Iterator[tuple[int, Formula]]:
        by_count: dict[int, dict[tuple[Any, ...], Any]] = {}
        for (*powers, count), coefficient in self._numerator.terms():
            by_count.setdefault(int(count), {})[*powers, 0] = coefficient
        for count, terms in sorted(by_count.items()):
            yield (
                self._low + count,
                self._field.reduce_fraction(self._field.ring.from_dict(terms), self._denominator),
            )
