"""The likeliest derivations of a grammar, found lazily (Huang and Chiang, *Better k-best parsing*)."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import count
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.graph.grammar.weighted_grammar import Grammar, build_slot_values, count_positions
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.probabilities import GrammarSymbol, Production
from luck_ls.ir.values import Value, make_valuation


class _DerivationClass(NamedTuple):
    """Derivations that differ only in their integers, and so are equally likely."""

    p: mpq
    size: int
    production: Production
    children: tuple[_DerivationClass, ...]


def rank_derivations(grammar: Grammar) -> Iterator[tuple[mpq, Value]]:
    ranking = _Ranking(grammar)
    for rank in count():
        derivation_class = ranking.get_ranked(grammar.root, rank)
        if derivation_class is None:
            return
        for index in range(derivation_class.size):
            grammar.deadline.check("ranking the likeliest values")
            yield derivation_class.p, make_valuation(_build_values(grammar.node, derivation_class, index))


class _Ranking:
    def __init__(self, grammar: Grammar) -> None:
        self._ranked: dict[GrammarSymbol, list[_DerivationClass]] = {}
        self._pending: dict[GrammarSymbol, list[tuple[mpq, int, tuple[int, ...]]]] = {}
        """Candidates: minus the probability, a production, and a rank for each of its children."""
        self._last: dict[GrammarSymbol, tuple[int, tuple[int, ...]]] = {}
        """The last candidate taken, whose successors are not in the heap yet."""
        ranked = self._ranked
        for symbol in grammar.symbols:
            grammar.deadline.check("ranking the likeliest values")
            pending = self._pending[symbol] = []
            for index, production in enumerate(symbol.productions):
                p = -production.weight
                for child in production.children:
                    p *= ranked[child][0].p
                pending.append((p, index, (0,) * len(production.children)))
            heapify(pending)
            ranked[symbol] = []
            self.get_ranked(symbol, 0)

    def get_ranked(self, symbol: GrammarSymbol, rank: int) -> _DerivationClass | None:
        ranked, pending = self._ranked[symbol], self._pending[symbol]
        while len(ranked) <= rank:
            if symbol in self._last:
                index, ranks = self._last.pop(symbol)
                self._add_successors(symbol, index, ranks)
            if not pending:
                return None
            p, index, ranks = heappop(pending)
            self._last[symbol] = index, ranks
            production = symbol.productions[index]
            children = [
                self._ranked[child][index] for child, index in zip(production.children, ranks, strict=True)
            ]
            size = production.width
            for child in children:
                size *= child.size
            ranked.append(_DerivationClass(-p, size, production, tuple(children)))
        return ranked[rank]

    def _add_successors(self, symbol: GrammarSymbol, index: int, ranks: tuple[int, ...]) -> None:
        production = symbol.productions[index]
        for position, child in enumerate(production.children):
            if self.get_ranked(child, ranks[position] + 1) is not None:
                next_ranks = (*ranks[:position], ranks[position] + 1, *ranks[position + 1 :])
                p = -production.weight
                for each, rank in zip(production.children, next_ranks, strict=True):
                    p *= self._ranked[each][rank].p
                heappush(self._pending[symbol], (p, index, next_ranks))
            # Raising only ranks up to the first raised one reaches each candidate by one route.
            if ranks[position]:
                return


def _build_values(node: CallNode, derivation_class: _DerivationClass, index: int) -> list[Value]:
    """The slot values of one derivation in a class. `index` has a digit for each draw and child."""
    step = derivation_class.production.step
    digits = []
    for size in reversed(
        [*map(count_positions, step.intervals), *[child.size for child in derivation_class.children]]
    ):
        index, digit = divmod(index, size)
        digits.append(digit)
    positions = [intervals[digits.pop()] for intervals in step.intervals]
    row = node.rows[step.row]
    child_values = [
        _build_values(row.get_callee(index, positions), child, digits.pop())
        for index, child in enumerate(derivation_class.children)
    ]
    return build_slot_values(step, row, positions, child_values)
