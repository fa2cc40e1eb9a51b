"""Suspended values: a producer's output, represented by its grammar symbol until a consumer reads it.

The producer's call is replaced by its *marginal*, which has the same exits, failures and steps but no value.
Reading a suspended value *unfolds* it: one production of the symbol is drawn, by its share of the symbol's
mass, and the production's children are suspended in turn.

    isShallow 2 t       t = ⟨isShallow 2⟩
    case t of …         t = Empty with 1/3, or Node ?key ⟨isShallow 1⟩ ⟨isShallow 1⟩ with 2/3
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.events import CALL
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.builder.paths import ExplorationStore, PathRecorder
from luck_ls.graph.canonical_terms import CanonicalTerm, Ref, assemble_values, has_integers
from luck_ls.graph.disjointness import prove_disjoint_sides
from luck_ls.graph.grammar.weighted_grammar import count_positions, enumerate_positions, find_dependent_draws
from luck_ls.graph.lazy_values import LazySort, LazyValue
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.probabilities import GrammarSymbol, LocalProbabilitySolver, ProbabilitySolver, Production
from luck_ls.graph.steps import (
    ABSOLUTE,
    DISCARDS,
    FALLIBLE,
    FRESH,
    OVERLAPPING,
    SUSPENDS,
    BranchStep,
    CallSummary,
    Exit,
    FailStep,
    ReturnStep,
    Step,
    Template,
)
from luck_ls.graph.translation import TranslatedNode
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.holes import NO_HOLES
from luck_ls.runtime.integers import UNCONSTRAINED
from luck_ls.runtime.outcomes import Failure, Reason
from luck_ls.runtime.unknowns import Unknown, reveal

_MAX_OPTIONS = 5_000
_EMPTY_TEMPLATE = Template((), ())
_EMPTY_ROWS = [ReturnRow((), (), _EMPTY_TEMPLATE)]
_EMPTY_EXIT = Exit((), (), CanonicalTerm((), (), ()), ())


class SuspendedValue(LazyValue):
    __slots__ = ()
    is_integer = False

    def force(self) -> Value:
        unknown = self.unknown
        if unknown.value is self:
            sort = unknown.sort
            assert isinstance(sort, SuspendedSort)
            # This is not on the trail, because undoing a trial unification must not undo the draw.
            unknown.value = sort.unfolder.unfold(sort.node, sort.symbol)[sort.slot]
        return reveal(unknown)


@dataclass(frozen=True, slots=True)
class SuspendedSort(LazySort):
    unfolder: Unfolder
    node: CallNode
    symbol: GrammarSymbol
    slot: int

    def create_value(self, unknown: Unknown) -> LazyValue:
        return SuspendedValue(unknown)


class MarginalNode(CallNode):
    __slots__ = ("sorts",)

    sorts: dict[Exit, SuspendedSort]
    """The sort of the opaque slot of each exit that has one."""


class _Option(NamedTuple):
    production: Production
    positions: Sequence[int]
    """For each draw of the production. Only those of enumerated draws are meaningful."""
    repeated_draws: Sequence[int]
    """The draws that are made again, as intervals."""


class Unfolder:
    def __init__(
        self, store: ExplorationStore, recorder: PathRecorder, solver: ProbabilitySolver, site: Site
    ) -> None:
        """`solver` is that of the strategy, on which the shares of the productions depend."""
        self.draw_terms: dict[CallNode, CanonicalTerm] = {}
        """The unknowns that each node of a deferred draw stands for."""
        self.new_links: list[Unknown] = []
        """The linked integers that unfolding has created."""
        self.marginals: dict[CallNode, MarginalNode] = {}
        self._store = store
        self._recorder = recorder
        self._solver = solver
        self._site = site
        self._options: dict[tuple[GrammarSymbol, CallNode], tuple[CallNode, list[_Option]]] = {}

    def get_marginal(self, node: CallNode) -> MarginalNode:
        """Each exit of `node` has at most one opaque slot."""
        if node not in self.marginals:
            self.marginals[node] = self._build_marginal(node)
        return self.marginals[node]

    def _build_marginal(self, node: CallNode) -> MarginalNode:
        deadline = self._solver.deadline = self._store.monitor.deadline
        probabilities, exits = self._solver.solve(node.summary), node.summary.exits
        failures: defaultdict[Failure, mpq] = defaultdict(mpq)
        if not isinstance(self._solver, LocalProbabilitySolver):
            for step, p in probabilities.iterate_reached_steps(deadline):
                if type(step) is FailStep:
                    failures[step.failure] += p
        elif probabilities.backtrack_mass:
            failures[Failure(self._site, Reason.FALSE)] = probabilities.backtrack_mass
        traits = FALLIBLE if failures else 0
        if node.summary.traits & (OVERLAPPING | FRESH) and not prove_disjoint_sides(node, deadline):
            traits |= OVERLAPPING | DISCARDS
        # The solver counts one step at each `FailStep`.
        steps = probabilities.steps - sum(failures.values())
        masses = [symbol.mass for symbol in probabilities.symbols]
        marginal = MarginalNode(self._create_summary(exits, masses, failures, steps, traits), _EMPTY_ROWS)
        marginal.sorts = {
            exit: SuspendedSort(self, node, symbol, slot)
            for exit, symbol in zip(exits, probabilities.symbols, strict=True)
            for slot, answers in enumerate(exit.observed)
            if answers is not None
        }
        return marginal

    def _create_summary(
        self,
        exits: tuple[Exit, ...],
        masses: Sequence[mpq],
        failures: dict[Failure, mpq],
        steps: mpq,
        traits: int,
    ) -> CallSummary:
        """A call that is one draw among `exits` and `failures`, and counts as `steps` steps."""
        children: list[Step] = [ReturnStep(index, _EMPTY_TEMPLATE, 0, ()) for index in range(len(exits))]
        children += [FailStep(failure, 0) for failure in failures]
        shares = [*masses, *failures.values()]
        root = BranchStep(self._site, shares, [1] * len(shares), children, transitions=steps)
        return CallSummary(exits, lambda _: root, traits | SUSPENDS)

    def unfold(self, node: CallNode, symbol: GrammarSymbol) -> list[Value]:
        """Draw a production of `symbol`, and return the value of each slot."""
        exploration = self._store.exploration
        if (symbol, node) not in self._options:
            self._options[symbol, node] = self._list_options(node, symbol)
        selector, options = self._options[symbol, node]
        production, positions, repeated_draws = options[0]
        if len(options) > 1 or repeated_draws:
            fork = self._recorder.enter_fork(self._site) or exploration.add_fork(self._site, len(options))
            exploration.events.append((CALL, selector.summary, fork.index, exploration.level, False))
            exploration.targets.append(selector)
            production, positions, repeated_draws = options[fork.index]

        step = production.step
        row, template = node.rows[step.row], step.template
        drawn = list(positions)
        for draw in repeated_draws:
            domain = 0, count_positions(step.intervals[draw]) - 1, NO_HOLES, ()
            drawn[draw] = self._recorder.pick_integer(self._site, Unknown(None, domain))
        tokens = [token for slot in template.slots for token in slot or ()]
        is_aliased = sum(type(token) is Ref for token in tokens) > len(template.holes)
        if is_aliased or any(row.numbers) or has_integers(tokens):
            exploration.traits |= ABSOLUTE
        holes = self._create_holes(production, row, positions)
        return [
            slot and assemble_values(slot, holes, [_substitute(number, drawn) for number in numbers])[0]
            for slot, numbers in zip(template.slots, row.numbers, strict=True)
        ]

    def _create_holes(self, production: Production, row: ReturnRow, positions: Sequence[int]) -> list[Value]:
        holes = production.step.template.holes
        first_deferred = len(production.children) - len(production.deferred_steps)
        values: dict[int, Sequence[Value] | dict[int, Value]] = {}
        slots = dict(holes)
        for child, hole_count in Counter([child for child, _ in holes]).items():
            node, symbol = row.get_callee(child, positions), production.children[child]
            if child >= first_deferred:
                values[child] = self._restore_unknowns(node)
            elif hole_count > 1:
                # The slots of one call are not independent.
                values[child] = self.unfold(node, symbol)
            else:
                sort = SuspendedSort(self, node, symbol, slots[child])
                values[child] = {slots[child]: sort.create_unknown()}
        return [values[child][slot] for child, slot in holes]

    def _restore_unknowns(self, node: CallNode) -> list[Value]:
        """The unknowns that the producer left unbound, in place of their deferred draw."""
        store, links_before = self._store, len(self._store.integers.linked)
        term = self.draw_terms[node.base if type(node) is TranslatedNode else node]
        values, unknowns = term.instantiate(store.integers.linked)
        self.new_links += store.integers.linked[links_before:]
        for unknown in unknowns:
            if unknown.sort is None:
                unknown.age = store.clock = store.clock + 1
                store.exploration.traits |= 0 if unknown.state == UNCONSTRAINED else ABSOLUTE
        return values

    def _list_options(self, node: CallNode, symbol: GrammarSymbol) -> tuple[CallNode, list[_Option]]:
        """The options of an unfolding, and a node with one exit for each."""
        options: list[_Option] = []
        shares, repeated_steps = [], mpq(0)
        for production in symbol.productions:
            step, row = production.step, node.rows[production.step.row]
            if () in step.intervals:
                raise TooLarge(self._site, "the draws of a family have no positions to unfold")
            stored = find_dependent_draws(row, range(len(row.numbers)))
            enumerated = find_dependent_draws(row)
            enumerated |= {draw for draw in stored if type(step.intervals[draw]) is not range}
            all_positions, multiplicity = enumerate_positions(step, enumerated)
            mass = prod([child.mass for child in production.children], start=production.weight * multiplicity)
            share, repeated_draws = mass / symbol.mass, sorted(stored - enumerated)
            for positions in all_positions:
                if len(options) >= _MAX_OPTIONS:
                    raise TooLarge(self._site, f"a suspended value has over {_MAX_OPTIONS:,} productions")
                options.append(_Option(production, positions, repeated_draws))
                shares.append(share)
                repeated_steps += share * len(repeated_draws)
        # The marginal has counted the producer's steps, so those of the repeated draws are subtracted.
        summary = self._create_summary((_EMPTY_EXIT,) * len(options), shares, {}, -repeated_steps, 0)
        return CallNode(summary, _EMPTY_ROWS), options


def _substitute(number: int | AffineInterval, positions: Sequence[int | AffineInterval]) -> Value:
    if isinstance(number, int):
        return number
    position = positions[number.draw]
    if isinstance(position, int):
        return number.first + number.step * position
    return AffineInterval(
        position.draw, position.size, number.first + number.step * position.first, number.step
    )
