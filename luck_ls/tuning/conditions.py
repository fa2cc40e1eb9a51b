"""The path conditions under which formulas are valid, simplified to an interval per symbol."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf

import sympy

from luck_ls.ir.terms import Site
from luck_ls.runtime.integers import FLIPPED
from luck_ls.tuning.rational_functions import format_expression, strip_symbol_calls

_OPERATORS = {"==": "=", "!=": "/="}
"""The display form of the sympy operators that are not displayed as they are."""


@dataclass
class _IntegerDomain:
    low: int
    high: int | float
    excluded: set[int] = field(default_factory=set)

    def restrict(self, relation: str, bound: sympy.Rational) -> None:
        """Keep the integers `x` that satisfy `x relation bound`."""
        floor, ceiling = int(sympy.floor(bound)), int(sympy.ceiling(bound))
        if relation in ("==", ">=", ">"):
            self.low = max(self.low, floor + 1 if relation == ">" else ceiling)
        if relation in ("==", "<=", "<"):
            self.high = min(self.high, ceiling - 1 if relation == "<" else floor)
        if relation == "/=" and floor == ceiling:
            self.excluded.add(floor)
        while self.low in self.excluded:
            self.low += 1
        while self.high in self.excluded:
            self.high -= 1

    def get_holes(self) -> list[int]:
        return sorted(value for value in self.excluded if self.low < value < self.high)


class PathConditions:
    """A symbol ranges over the positive integers, or is fixed if its reference value is not positive."""

    def __init__(self, reference_values: Mapping[str, int]) -> None:
        self._reference_values = reference_values
        self.symbols = {
            name: sympy.Symbol(name, integer=True, positive=value > 0)
            for name, value in reference_values.items()
        }
        self.use_sites: dict[str, dict[Site | None, None]] = {name: {} for name in reference_values}
        """For each symbol, the ordered set of non-weight uses that restrict it. None is an unknown site."""
        self._domains = {
            name: _IntegerDomain(1, inf) if value > 0 else _IntegerDomain(value, value)
            for name, value in reference_values.items()
        }
        self._other_relations: dict[sympy.Rel, None] = {}
        """Those that are not linear in a single symbol."""

    def fix_symbol(self, name: str) -> None:
        self._domains[name].restrict("==", sympy.Integer(self._reference_values[name]))

    def is_fixed(self, name: str) -> bool:
        return self._domains[name].low == self._domains[name].high

    def add_comparison(
        self,
        relation: str,
        left: sympy.Expr | None,
        right: sympy.Expr | None,
        site: Site | None,
        *,
        is_use: bool = True,
    ) -> None:
        """Require `left relation right`. An operand of None is an untracked expression in any symbol."""
        if left is None or right is None:
            names = list(self.symbols)
            for name in names:
                self.fix_symbol(name)
        else:
            names = self._add_relation(relation, left - right)
        for name in names if is_use else ():
            self.use_sites[name][site] = None

    def _add_relation(self, relation: str, difference: sympy.Expr) -> list[str]:
        """Require `difference relation 0`. Returns the symbols that this restricts."""
        constant, variable_part = difference.as_coeff_Add()
        condition = sympy.Rel(variable_part, -constant, "!=" if relation == "/=" else relation)
        if not isinstance(condition, sympy.Rel):
            # It holds for all values that the symbols' assumptions allow.
            return []
        coefficient, term = (condition.lhs - condition.rhs).as_coeff_Add()[1].as_coeff_Mul()
        if term.is_Symbol:
            bound = -(condition.lhs - condition.rhs).as_coeff_Add()[0] / coefficient
            relation = "/=" if condition.rel_op == "!=" else condition.rel_op
            self._domains[term.name].restrict(relation if coefficient > 0 else FLIPPED[relation], bound)
        else:
            self._other_relations[condition.canonical] = None
        return [symbol.name for symbol in condition.free_symbols]

    def _get_other_relations(self) -> list[sympy.Rel]:
        return [
            relation
            for relation in self._other_relations
            if not all(self.is_fixed(symbol.name) for symbol in relation.free_symbols)
        ]

    def get_relations(self) -> Iterator[sympy.Rel]:
        """All conditions except `symbol > 0`."""
        for name, domain in self._domains.items():
            symbol = self.symbols[name]
            if self.is_fixed(name):
                yield sympy.Eq(symbol, domain.low, evaluate=False)
                continue
            if domain.low > 1:
                yield symbol > domain.low - 1
            if domain.high < inf:
                yield symbol < domain.high + 1
            yield from (sympy.Ne(symbol, value) for value in domain.get_holes())
        yield from self._get_other_relations()

    def format_domain(self) -> str:
        parts = []
        for name, domain in self._domains.items():
            if self.is_fixed(name):
                parts.append(f"{name} = {domain.low}")
            elif domain.high < inf:
                parts.append(f"{domain.low - 1} < {name} < {domain.high + 1}")
            else:
                parts.append(f"{name} > {domain.low - 1}")
            parts += [f"{name} /= {value}" for value in domain.get_holes()]
        for relation in self._get_other_relations():
            operator = _OPERATORS.get(relation.rel_op, relation.rel_op)
            parts.append(f"{format_expression(relation.lhs)} {operator} {format_expression(relation.rhs)}")
        return strip_symbol_calls(" and ".join(parts))
