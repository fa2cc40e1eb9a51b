"""The distributions of all fields: exact from a grammar, or counted in samples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod

from gmpy2 import mpq

from luck_ls.fields.masses import FieldMasses
from luck_ls.fields.paths import FieldPath, Observation, PathTree, Placeholder, iterate_observations
from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import assemble_values
from luck_ls.graph.grammar.weighted_grammar import Grammar, enumerate_positions, find_dependent_draws
from luck_ls.graph.nodes import CallNode
from luck_ls.graph.probabilities import GrammarSymbol, Production
from luck_ls.ir.values import Value
from luck_ls.util.deadline import Deadline


class FieldTables:
    """The weight of each observation, summed over `value_count` values."""

    def __init__(self, paths: PathTree, *, is_exact: bool = False) -> None:
        self.paths = paths
        self.is_exact = is_exact
        self.value_count = 0
        self.weights: Counter[tuple[FieldPath, Observation]] = Counter()
        """Rationals in an exact table."""

    def add_value(self, unknowns: Sequence[Value]) -> None:
        self.value_count += 1
        for root, value in zip(self.paths.roots, unknowns, strict=True):
            self.weights.update(iterate_observations(root, value))

    @cached_property
    def masses(self) -> dict[FieldPath, FieldMasses]:
        """Read it after the last update. Types with one constructor are omitted."""
        tables: defaultdict[FieldPath, dict[int | range, int]] = defaultdict(dict)
        for (path, observation), weight in self.weights.items():
            assert not isinstance(observation, Placeholder)
            tables[path][observation] = weight
        return {path: FieldMasses(table) for path, table in tables.items() if len(path.constructors) != 1}


def count_observations(paths: PathTree, values: Iterable[Sequence[Value]]) -> FieldTables:
    tables = FieldTables(paths)
    for unknowns in values:
        tables.add_value(unknowns)
    return tables


type _Demands = defaultdict[tuple[int, FieldPath, int], mpq]
"""For a slot of a call, a path and a list index: how often a value has that slot there, on average."""


class GrammarFold:
    """Computes expected observation counts from the root of a grammar down, as outside probabilities."""

    def __init__(self, paths: PathTree, grammar: Grammar, deadline: Deadline, *, is_uniform: bool) -> None:
        """With `is_uniform`, all derivations have the same weight."""
        self._grammar = grammar
        self._deadline = deadline
        self._is_uniform = is_uniform
        self._inside = (
            grammar.compute_inside_weights(lambda _: 1)
            if is_uniform
            else {symbol: symbol.mass for symbol in grammar.symbols}
        )
        self._tables = FieldTables(paths, is_exact=True)
        self._tables.value_count = 1
        self._demands: defaultdict[GrammarSymbol, defaultdict[CallNode, _Demands]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(mpq))
        )
        for slot, root in enumerate(paths.roots):
            self._demands[grammar.root][grammar.node][slot, root, 0] = mpq(1)

    def compute_tables(self) -> FieldTables:
        for symbol in reversed(self._grammar.symbols):
            nodes = self._demands.pop(symbol, defaultdict())
            for production in symbol.productions if nodes else ():
                weight = prod([self._inside[child] for child in production.children], start=mpq(1))
                weight *= (1 if self._is_uniform else production.weight) / self._inside[symbol]
                for node, demands in nodes.items() if weight else ():
                    self._expand_production(production, node, demands, weight)
        return self._tables

    def _expand_production(self, production: Production, node: CallNode, demands: _Demands, p: mpq) -> None:
        step, row = production.step, node.rows[production.step.row]
        numbers = [number for slot in row.numbers for number in slot]
        # The other draws stay ranges, however wide.
        draws = find_dependent_draws(row).union(
            number.draw for number in numbers if type(number) is AffineInterval and abs(number.step) != 1
        )
        combinations, other_count = enumerate_positions(step, draws)
        holes = [Placeholder(hole) for hole in step.template.holes]
        weights = [(demand, count * p * other_count) for demand, count in demands.items()]
        for positions in combinations:
            self._deadline.check("summing fields over the shared graph")
            for (slot, path, list_index), weight in weights:
                integers = [
                    _get_range(number, step.intervals[number.draw])
                    if type(number) is AffineInterval and number.draw not in draws
                    else value
                    for number, value in zip(
                        row.numbers[slot], row.get_integers(slot, positions), strict=True
                    )
                ]
                (value,) = assemble_values(step.template.slots[slot] or (), holes, integers)
                for subpath, observation in iterate_observations(path, value, list_index):
                    if isinstance(observation, Placeholder):
                        child, child_slot = observation.key
                        callee = self._demands[production.children[child]][row.get_callee(child, positions)]
                        callee[child_slot, subpath, observation.list_index] += weight
                    else:
                        self._tables.weights[subpath, observation] += weight


def _get_range(number: AffineInterval, positions: Sequence[int]) -> range:
    low, high = sorted(number.first + number.step * each for each in (positions[0], positions[-1]))
    return range(low, high + 1)
