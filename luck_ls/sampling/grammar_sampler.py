"""Values from the grammar of the shared graph, where no run fails.

Traversing the graph's own objects is dominated by cache misses, so each visited call gets a compact
`DispatchTable`. The tables are only a cache: clearing them changes no random choice.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from luck_ls.graph.grammar.weighted_grammar import Grammar, count_positions, get_production_mass
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.probabilities import GrammarSymbol, Production
from luck_ls.graph.translation import find_shifted_fields, split_shift
from luck_ls.ir.values import Value, make_valuation
from luck_ls.sampling.categorical import CategoricalSampler, sample_uniform_index
from luck_ls.sampling.codegen import CompiledProduction, ConstructorCompiler, DispatchTable, ValueConstructor
from luck_ls.util.deadline import Deadline

_MAX_EXPANDED_ENTRIES = 256
"""The entries of a symbol, one for each value of a production's draws. Wider ones draw when selected."""
_MAX_CACHE_WORDS = 8_000_000
_WORDS_PER_OBJECT = 8


class _Entry(NamedTuple):
    production: Production
    positions: Sequence[int] | None
    """The positions of the production's draws, or None if they are drawn on selection."""


class GrammarSampler:
    """Use it under `raise_recursion_limit`. It raises `OutOfTime`."""

    def __init__(self, grammar: Grammar, deadline: Deadline, rng: Random) -> None:
        self._grammar = grammar
        self._rng = rng
        self._shifted_fields = find_shifted_fields(grammar.node)
        self._compiler = ConstructorCompiler(
            rng.random, self._fill_table, deadline.check, self._shifted_fields
        )
        self._samplers: dict[GrammarSymbol, tuple[CategoricalSampler[_Entry], list[float]]] = {}
        self._constructors: dict[int, tuple[ValueConstructor, Sequence[int]]] = {}
        """By the identity of a production: its code, and the children that fill its holes."""
        self._has_one_unknown = _count_slots(grammar.root) == 1
        self._clear_cache()

    def set_rng(self, rng: Random) -> None:
        """Lets streams with different generators share the tables."""
        self._rng = rng
        self._compiler.set_random(rng.random)

    def generate(self) -> Value:
        if self._cache_words > _MAX_CACHE_WORDS:
            self._clear_cache()
        table = self._root
        selected = table[index := bisect(table[0], self._rng.random())] or self._fill_table(table, index)
        slots = selected[0](selected, 0) if self._shifted_fields else selected[0](selected)
        return slots if self._has_one_unknown else make_valuation(slots)

    def _clear_cache(self) -> None:
        self._cache_words = 0
        self._tables: dict[tuple[GrammarSymbol, CallNode], DispatchTable] = {}
        self._root = self._create_table(self._grammar.root, self._grammar.node)

    def _create_table(self, symbol: GrammarSymbol, node: CallNode) -> DispatchTable:
        """Its last two items are for `_fill`."""
        if symbol not in self._samplers:
            sampler = _create_sampler(symbol)
            # The leading 0.0 offsets each index by one, since item 0 of the table is the list of cuts.
            self._samplers[symbol] = sampler, [0.0, *sampler.cuts]
        sampler, cuts = self._samplers[symbol]
        table = self._tables[symbol, node] = [cuts, *[None] * len(cuts), sampler, node]
        self._cache_words += len(table) + 3 * _WORDS_PER_OBJECT
        return table

    def _fill_table(self, table: DispatchTable, index: int) -> CompiledProduction:
        sampler, node = table[-2:]
        entry = sampler.table[index - 1]
        production, positions = entry or sampler.break_tie(index - 1, self._rng)
        if positions is None:
            drawn = [
                interval[sample_uniform_index(count_positions(interval), self._rng)]
                for interval in production.step.intervals
            ]
            return self._compile_production(production, node, drawn)
        compiled = self._compile_production(production, node, positions)
        if entry:
            table[index] = compiled
            self._cache_words += len(compiled) + _WORDS_PER_OBJECT
        return compiled

    def _compile_production(
        self, production: Production, node: CallNode, positions: Sequence[int]
    ) -> CompiledProduction:
        construct, children = self._constructors.get(id(production)) or self._compile_constructor(production)
        row = node.rows[production.step.row]
        compiled: list[object] = [construct]
        for slot in range(len(row.numbers)):
            compiled += row.get_integers(slot, positions)
        for child in children:
            symbol = production.children[child]
            callee, offset = split_shift(row.get_callee(child, positions), self._shifted_fields)
            compiled.append(self._tables.get((symbol, callee)) or self._create_table(symbol, callee))
            if self._shifted_fields:
                compiled.append(offset)
        return tuple(compiled)

    def _compile_constructor(self, production: Production) -> tuple[ValueConstructor, Sequence[int]]:
        template = production.step.template
        slots = {child: _count_slots(production.children[child]) for child, _ in template.holes}
        result = self._constructors[id(production)] = (
            self._compiler.compile_template(template, slots),
            tuple(slots),
        )
        return result


def _create_sampler(symbol: GrammarSymbol) -> CategoricalSampler[_Entry]:
    entries: list[_Entry] = []
    masses = []
    for production in symbol.productions:
        mass, width = get_production_mass(production), production.width
        if mass and (width == 1 or len(entries) + width <= _MAX_EXPANDED_ENTRIES):
            entries += [_Entry(production, positions) for positions in product(*production.step.intervals)]
            masses += [mass / width] * width
        elif mass:
            entries.append(_Entry(production, None))
            masses.append(mass)
    return CategoricalSampler(entries, masses)


def _count_slots(symbol: GrammarSymbol) -> int:
    return len(symbol.productions[0].step.template.slots)
