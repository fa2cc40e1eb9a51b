"""The probability of one valuation, by parsing it with the grammar."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gmpy2 import mpq

from luck_ls.graph.canonical_terms import NUMBER, InternedTerm, Ref, TermInterner, get_token_value
from luck_ls.graph.grammar.weighted_grammar import Grammar, enumerate_positions, find_dependent_draws
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.probabilities import GrammarSymbol, Production
from luck_ls.graph.steps import ReturnStep
from luck_ls.ir.values import Value


class Matcher:
    def __init__(self, grammar: Grammar, interner: TermInterner) -> None:
        self._grammar = grammar
        self._interner = interner
        self._cache: dict[tuple[CallNode, GrammarSymbol, tuple[Any, ...]], mpq] = {}

    def compute_mass(self, unknowns: Sequence[Value]) -> mpq:
        """The total mass of the derivations of these values of the query's unknowns."""
        tokens = [self._interner.get_token(value) for value in unknowns]
        return self._compute_symbol_mass(self._grammar.node, self._grammar.root, dict(enumerate(tokens)))

    def _compute_symbol_mass(self, node: CallNode, symbol: GrammarSymbol, expected: dict[int, Any]) -> mpq:
        """`expected` maps some slots to an integer or an `InternedTerm`."""
        if not expected:
            return symbol.mass
        key = node, symbol, tuple(expected.items())
        total = self._cache.get(key)
        if total is None:
            self._grammar.deadline.check("finding a value's probability")
            total = mpq(0)
            for production in symbol.productions:
                total += self._compute_production_mass(production, node.rows[production.step.row], expected)
            self._cache[key] = total
        return total

    def _compute_production_mass(
        self, production: Production, row: ReturnRow, expected: dict[int, Any]
    ) -> mpq:
        child_targets: list[dict[int, Any]] = [{} for _ in production.children]
        intervals = list(production.step.intervals)
        total = mpq(0)
        for slot, token in expected.items():
            if not self._match(production.step, row, slot, get_token_value(token), child_targets, intervals):
                return total
        instances, multiplicity = enumerate_positions(
            replace(production.step, intervals=tuple(intervals)), find_dependent_draws(row)
        )
        for positions in instances:
            p = production.weight * multiplicity
            for index, child in enumerate(production.children):
                p *= p and self._compute_symbol_mass(
                    row.get_callee(index, positions), child, child_targets[index]
                )
            total += p
        return total

    def _match(
        self,
        step: ReturnStep,
        row: ReturnRow,
        slot: int,
        value: Value,
        child_targets: list[dict[int, Any]],
        intervals: list[Sequence[int]],
    ) -> bool:
        """Match `value`: record the children's values in `child_targets`, and narrow `intervals`."""
        numbers = iter(row.numbers[slot])
        parts = [value]
        for token in step.template.slots[slot] or ():
            part = parts.pop()
            if token is NUMBER:
                number = next(numbers)
                if isinstance(number, int):
                    matches = number == part
                else:
                    position, rest = divmod(part - number.first, number.step)
                    matches = not rest and position in intervals[number.draw]
                    intervals[number.draw] = [position]
            elif type(token) is Ref:
                child, inner = step.template.holes[token.index]
                token_of_part = self._interner.get_token(part)
                matches = child_targets[child].setdefault(inner, token_of_part) == token_of_part
            elif type(token) is InternedTerm:
                matches = token.value is part
            else:
                matches = part[0] is token
                parts += part[:0:-1]
            if not matches:
                return False
        return True
