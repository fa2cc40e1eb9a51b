"""Finds the solutions of a `Problem` on its shared graph. It suits recursive data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from random import Random
from typing import Any

from gmpy2 import mpq

from luck_ls.counting.budget import BudgetExceeded, UncountableError, WorkBudget
from luck_ls.counting.determinization import determinize
from luck_ls.counting.early_draws import EarlyDraws
from luck_ls.counting.problems import Problem
from luck_ls.counting.term_sets import Alternative, TermSet, TermSetBuilder, TermSolutions, iterate_values
from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.arithmetic import ProbabilityArithmetic
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.graph_builder import GraphBuilder
from luck_ls.graph.canonical_terms import Ref, assemble_values
from luck_ls.graph.grammar.weighted_grammar import Grammar, count_positions, find_dependent_draws
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.probabilities import CallProbabilities, GrammarSymbol, ProbabilitySolver, Production
from luck_ls.graph.shared_graph import MAX_NESTING, Graph
from luck_ls.graph.steps import BranchStep, CallSummary
from luck_ls.ir.terms import INT, Program, QueryUnknown, Site
from luck_ls.ir.values import TRUE, Value, get_tuple_constructor, split_valuation
from luck_ls.runtime.choice_points import Routine
from luck_ls.runtime.settings import Settings
from luck_ls.sampling.grammar_sampler import GrammarSampler
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.interval_sets import unite_intervals

MAX_COUNT_BITS = 1 << 20
_MAX_EXPANSION = 2_000_000
"""The number of alternatives that one production may stand for."""
_WORK_PER_TICK = 2_000
_EDGES_PER_UNIT = 16


class GraphCounter:
    """Each `count` resumes the work of the previous one. The problem must have no outer unknowns."""

    def __init__(
        self, program: Program, settings: Settings, problem: Problem, *, draws_early: bool = False
    ) -> None:
        _, targets = problem.term.instantiate([])
        declarations = (QueryUnknown("", INT, None, problem.site),) * len(targets)
        self._builder = GraphBuilder(
            replace(program, unknowns=declarations), settings, branches=False, draw_values=False
        )
        self._site, self._target_count = problem.site, len(targets)
        evaluator = self._builder.evaluator
        evaluator.ignores_uniform = True
        self.early_draws = EarlyDraws(evaluator) if draws_early else None
        evaluator.arguments = tuple(targets)
        routine = evaluator.compiler.routine(problem.function, TRUE)
        evaluator.entry = Routine(
            "",
            TRUE,
            lambda unknowns: routine.run(tuple(assemble_values(problem.term.tokens, unknowns))),
            recursive=False,
            uses_fresh=routine.uses_fresh,
        )

    def count(self, budget: WorkBudget) -> TermSolutions:
        """Raises `BudgetExceeded`, or `TooLarge` if no budget would suffice."""
        meter = _BuildMeter(self._builder, budget)
        graph = Graph(self._builder, self._builder.build(meter, min(MAX_NESTING, int(budget.remaining) // 4)))
        solver = _DerivationCounter(self._site)
        solver.deadline = meter
        symbols = solver.solve(graph.root.summary).symbols
        if not symbols:
            return TermSolutions(TermSet.from_alternatives([]))
        tuples = _GrammarReader(self._site).get_tuples(graph.root, symbols[0])
        if graph.is_unambiguous(meter):
            return GrammarSolutions(tuples, Grammar(graph.root, symbols[0]), self._target_count)
        return TermSolutions(determinize(tuples, budget))


class GrammarSolutions(TermSolutions):
    """`grammar` gives each solution the mass 1. Sampling from it converts only the selected productions."""

    def __init__(self, tuples: TermSet, grammar: Grammar, target_count: int) -> None:
        super().__init__(tuples)
        self.grammar, self._target_count = grammar, target_count
        self._sampler = GrammarSampler(grammar, Deadline(), Random())

    def sample(self, rng: Random) -> Sequence[Value]:
        self._sampler.set_rng(rng)
        return split_valuation(self._sampler.generate(), self._target_count)


class _BuildMeter(Deadline):
    """Charges `budget` for the work of `builder`."""

    def __init__(self, builder: GraphBuilder, budget: WorkBudget) -> None:
        super().__init__()
        self._builder, self._budget = builder, budget
        self._charged = self._measure_work()

    def _measure_work(self) -> int:
        builder = self._builder
        work = 2 * builder.fork_count + _WORK_PER_TICK * builder.monitor.check_count
        return work + builder.calls.edge_count // _EDGES_PER_UNIT

    def check(self, activity: str = "", count: int = 0) -> None:
        work = self._measure_work()
        due, self._charged = work - self._charged, work
        try:
            self._budget.charge(due)
        except OutOfTime:
            # The builder would report the caller's timeout as a graph that is too large.
            raise BudgetExceeded from None


class _UnitShares(ProbabilityArithmetic):
    def shares(self, branch: BranchStep) -> Sequence[mpq]:
        return [mpq(1)] * len(branch.children)


class _DerivationCounter(ProbabilitySolver):
    """With every option at weight 1, the mass of a symbol is its number of derivations."""

    def __init__(self, site: Site) -> None:
        super().__init__(_UnitShares())
        self._site = site

    def solve(self, summary: CallSummary, live: frozenset[int] | None = None) -> CallProbabilities:
        solved = super().solve(summary, live)
        if any(symbol.mass.numerator.bit_length() > MAX_COUNT_BITS for symbol in solved.symbols):
            raise TooLarge(self._site, f"the number of solutions has over {MAX_COUNT_BITS:,} bits")
        return solved


class _GrammarReader:
    """Converts symbols to `TermSet`s on demand. Their counts are those of derivations."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._builder = TermSetBuilder()
        self._tuples: dict[tuple[CallNode, GrammarSymbol], TermSet] = {}
        self._slots: dict[tuple[CallNode, GrammarSymbol], TermSet] = {}

    def get_tuples(self, node: CallNode, symbol: GrammarSymbol) -> TermSet:
        """The tuples of the symbol's slots. An exposed slot holds `()`."""

        def expand() -> list[Alternative]:
            rows = [tuple(map(self._builder.convert, slots)) for slots in self._iterate_slots(node, symbol)]
            return [(get_tuple_constructor(len(row)), row) for row in rows]

        if (node, symbol) not in self._tuples:
            self._tuples[node, symbol] = TermSet(int(symbol.mass), expand)
        return self._tuples[node, symbol]

    def _get_only_slot(self, node: CallNode, symbol: GrammarSymbol) -> TermSet:
        def expand() -> list[Alternative]:
            alternatives: list[Alternative] = []
            for (value,) in self._iterate_slots(node, symbol):
                if type(value) is tuple:
                    alternatives.append((value[0], tuple(map(self._builder.convert, value[1:]))))
                else:
                    alternatives += self._builder.convert(value).alternatives
            return alternatives

        slot = self._slots.get((node, symbol))
        if slot is None:
            slot = self._slots[node, symbol] = TermSet(int(symbol.mass), expand, symbol)
        return slot

    def _iterate_slots(self, node: CallNode, symbol: GrammarSymbol) -> Iterator[list[Any]]:
        """The values of the slots, with independent `TermSet`s as parts."""
        for production in symbol.productions:
            step = production.step
            row, (slots, holes) = node.rows[step.row], step.template
            uses = Counter(token.index for tokens in slots for token in tokens or () if type(token) is Ref)
            repeated = [index for index, use_count in uses.items() if use_count > 1]
            children = list(dict.fromkeys(child for child, _ in holes))
            for positions, numbers in self._iterate_draws(production, row):
                child_rows = [
                    self._list_rows(row.get_callee(child, positions), production.children[child])
                    for child in children
                ]
                self._check_expansion(prod(map(len, child_rows)))
                for combination in product(*child_rows):
                    parts = [combination[children.index(child)][slot] for child, slot in holes]
                    for fixed in self._fix_repeated(parts, repeated) if repeated else (parts,):
                        yield [
                            assemble_values(tokens, fixed, each)[0]
                            if tokens
                            else get_tuple_constructor(0).value
                            for tokens, each in zip(slots, numbers, strict=True)
                        ]

    def _list_rows(self, node: CallNode, symbol: GrammarSymbol) -> list[tuple[TermSet, ...]]:
        if len(symbol.productions[0].step.template.slots) == 1:
            return [(self._get_only_slot(node, symbol),)]
        return [row for _, row in self.get_tuples(node, symbol).alternatives]

    def _fix_repeated(self, parts: list[Any], repeated: list[int]) -> Iterator[list[Any]]:
        """A set that occurs twice must have the same value in both positions."""
        self._check_expansion(prod([parts[index].count for index in repeated]))
        for values in product(
            *[[value for value, _ in iterate_values([parts[index]])] for index in repeated]
        ):
            fixed = dict(zip(repeated, values, strict=True))
            yield [fixed.get(index, part) for index, part in enumerate(parts)]

    def _iterate_draws(
        self, production: Production, row: ReturnRow
    ) -> Iterator[tuple[Sequence[int], list[list[Any]]]]:
        """A position for each draw, and each slot's integers. A draw that is only stored stays a set."""
        intervals = production.step.intervals
        symbolic = [
            (slot, index, number)
            for slot, numbers in enumerate(row.numbers)
            for index, number in enumerate(numbers)
            if type(number) is AffineInterval
        ]
        uses = Counter(number.draw for _, _, number in symbolic)
        split = find_dependent_draws(row) | {
            number.draw for _, _, number in symbolic if uses[number.draw] > 1 or abs(number.step) > 1
        }
        self._check_expansion(prod([count_positions(intervals[draw]) for draw in split]))
        for positions in product(
            *[each if draw in split else each[:1] for draw, each in enumerate(intervals)]
        ):
            numbers: list[list[Any]] = [row.get_integers(slot, positions) for slot in range(len(row.numbers))]
            for slot, index, number in symbolic:
                if number.draw not in split:
                    offset = numbers[slot][index] - number.step * positions[number.draw]
                    numbers[slot][index] = self._convert_draw(intervals[number.draw], number.step, offset)
            yield positions, numbers

    def _convert_draw(self, positions: Sequence[int], step: int, offset: int) -> TermSet:
        runs = (
            [(positions[0], positions[-1])]
            if type(positions) is range
            else [(each, each) for each in positions]
        )
        ends = [(offset + step * low, offset + step * high)[::step] for low, high in runs]
        return self._builder.get_set((unite_intervals(ends), ()))  # type: ignore[arg-type]

    def _check_expansion(self, count: int) -> None:
        if count > _MAX_EXPANSION:
            raise UncountableError(self._site, f"over {_MAX_EXPANSION:,} values of one draw must be listed")
