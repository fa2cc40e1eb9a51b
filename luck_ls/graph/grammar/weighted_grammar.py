"""The successful runs of a query as a weighted tree grammar, and folds over it.

A symbol has probabilities but no integers. Paired with a `CallNode` of its summary, a production generates
values: `node.rows[step.row]` has the integers and callees, and `step.template` the constructors.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from math import exp, fsum, log, prod

from gmpy2 import mpq

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.arithmetic import RATIONALS, ColumnStore, ProbabilityArithmetic
from luck_ls.graph.canonical_terms import Ref, assemble_values
from luck_ls.graph.nodes import CallNode, ReturnRow
from luck_ls.graph.probabilities import ColumnSymbol, GrammarSymbol, Production
from luck_ls.graph.steps import ReturnStep, Template
from luck_ls.ir.values import Value
from luck_ls.util.deadline import Deadline

_ZERO = mpq(0)


class Grammar:
    """Each derivation is a trace. Distinct derivations have distinct values if the graph is unambiguous."""

    def __init__(
        self, node: CallNode, root: GrammarSymbol, arithmetic: ProbabilityArithmetic = RATIONALS
    ) -> None:
        self.node = node
        self.arithmetic = arithmetic
        self.root = root
        """Its slots are the query's unknowns. Its mass is the success probability of one attempt."""
        self.deadline = Deadline()
        self._stores: defaultdict[Hashable, ColumnStore] = defaultdict(arithmetic.create_store)

    @cached_property
    def symbols(self) -> list[GrammarSymbol]:
        """In topological order, children first."""
        found, visited = [self.root], {self.root}
        for symbol in found:
            for production in symbol.productions:
                for child in production.children:
                    if child not in visited:
                        visited.add(child)
                        found.append(child)
        return sorted(found, key=lambda symbol: symbol.order)

    def compute_inside_weights(
        self, weight_of: Callable[[Production], mpq | int]
    ) -> dict[GrammarSymbol, mpq]:
        """For each symbol, the sum over its derivations of the product of their productions' weights."""
        sums: dict[GrammarSymbol, mpq] = {}
        for symbol in self.symbols:
            total = _ZERO
            for production in symbol.productions:
                self.deadline.check("summing over the shared graph")
                term = weight_of(production) * production.width
                for child in production.children:
                    term *= sums[child]
                total += term
            sums[symbol] = total
        return sums

    @cached_property
    def derivations(self) -> int:
        return int(self.compute_inside_weights(lambda _: 1)[self.root])

    def has_more_derivations(self, limit: int) -> bool:
        """Whether `derivations` exceeds `limit`. It stops at the first symbol whose count does."""
        counts: dict[GrammarSymbol, int] = {}

        def count_derivations(symbol: GrammarSymbol) -> int:
            if symbol not in counts:
                total = 0
                for production in symbol.productions:
                    if total <= limit:
                        total += production.width * prod(
                            [count_derivations(each) for each in production.children]
                        )
                counts[symbol] = min(total, limit + 1)
            return counts[symbol]

        return count_derivations(self.root) > limit

    @cached_property
    def collision(self) -> mpq | None:
        """The probability that two successful runs have the same derivation; None unless it is rational."""
        if self.arithmetic is not RATIONALS:
            return None
        return (
            self.compute_inside_weights(lambda production: production.weight**2)[self.root]
            / self.root.mass**2
        )

    @cached_property
    def deferred_steps(self) -> mpq:
        """The expected steps of the deferred draws, in a run that succeeds."""
        slots = range(len(self.root.productions[0].step.template.slots))
        return self._compute_deferred_steps(self.root, frozenset(slots), {})

    def _compute_deferred_steps(
        self, symbol: GrammarSymbol, retained_slots: frozenset[int], cache: dict[object, mpq]
    ) -> mpq:
        """Only slots in the valuation are drawn; a slot that `fresh` created may not be."""
        if isinstance(symbol, ColumnSymbol):
            vectors = symbol.gather(
                self._stores,
                retained_slots,
                lambda each: {0: self._compute_deferred_steps(each, retained_slots, cache)},
            )
            return vectors[0]
        if (symbol, retained_slots) not in cache:
            total = _ZERO
            for production in symbol.productions:
                steps = _ZERO
                for child, inner in _find_child_slots(production.step.template, retained_slots):
                    deferred_index = child - len(production.children) + len(production.deferred_steps)
                    if deferred_index >= 0:
                        steps += production.deferred_steps[deferred_index]
                    else:
                        steps += self._compute_deferred_steps(production.children[child], inner, cache)
                if steps:
                    total += self.arithmetic.average(steps * get_production_mass(production))
            cache[symbol, retained_slots] = total / symbol.mass
        return cache[symbol, retained_slots]

    def compute_distances(self) -> tuple[float, float]:
        """The Bhattacharyya distance and KL divergence from π without ∅, over derivations."""
        priors = self.compute_inside_weights(lambda production: production.prior)
        overlap: dict[GrammarSymbol, float] = {}
        divergence: dict[GrammarSymbol, float] = {}
        for symbol in self.symbols:
            self.deadline.check("summing over the shared graph")
            overlaps, divergences = [], []
            for production in symbol.productions:
                children = production.children
                p = production.prior * production.width * prod([priors[child] for child in children])
                p /= priors[symbol]
                log_p, log_ratio = _log(p), _log(p * symbol.mass / get_production_mass(production))
                overlaps.append(log_p - log_ratio / 2 + fsum([overlap[child] for child in children]))
                divergences.append(exp(log_p) * (log_ratio + fsum([divergence[child] for child in children])))
            # In logarithms, since the overlap of a large symbol can be below the smallest float.
            largest = max(overlaps)
            overlap[symbol] = largest + log(fsum([exp(each - largest) for each in overlaps]))
            divergence[symbol] = fsum(divergences)
        return max(0.0, -overlap[self.root]), max(0.0, divergence[self.root])


@lru_cache(maxsize=1024)
def _find_child_slots(template: Template, slots: frozenset[int]) -> list[tuple[int, frozenset[int]]]:
    """Each child that fills a hole in `slots`, with its slots that do."""
    child_slots: defaultdict[int, frozenset[int]] = defaultdict(frozenset)
    for token in [token for slot in slots for token in template.slots[slot] or () if type(token) is Ref]:
        child, slot = template.holes[token.index]
        child_slots[child] |= {slot}
    return [*child_slots.items()]


def get_production_mass(production: Production) -> mpq:
    mass = production.weight * production.width
    for child in production.children:
        mass *= child.mass
    return mass


def _log(number: mpq) -> float:
    return (
        log(number) if 1e-300 < number < 1e300 else log(int(number.numerator)) - log(int(number.denominator))
    )


def count_positions(intervals: Sequence[int]) -> int:
    # len() stops at 2**63.
    return intervals.stop - intervals.start if isinstance(intervals, range) else len(intervals)


def find_dependent_draws(row: ReturnRow, slots: Collection[int] = ()) -> set[int]:
    """The draws that the row's callees depend on, or the integers of some of its slots."""
    draws = {callee[0] for callee in row.callees if type(callee) is tuple}
    return draws.union(
        number.draw for slot in slots for number in row.numbers[slot] if type(number) is AffineInterval
    )


def enumerate_positions(step: ReturnStep, draws: Collection[int]) -> tuple[Iterator[tuple[int, ...]], int]:
    """Every combination of positions of `draws`, and the number of combinations of the other draws."""
    choices = [intervals if draw in draws else intervals[:1] for draw, intervals in enumerate(step.intervals)]
    others = prod(
        [count_positions(intervals) for draw, intervals in enumerate(step.intervals) if draw not in draws]
    )
    return product(*choices), others


def build_slot_values(
    step: ReturnStep, row: ReturnRow, positions: Sequence[int], child_slots: Sequence[Sequence[Value]]
) -> list[Value]:
    """The values of a production's opaque slots, from those of its children. An exposed slot is None."""
    holes = [child_slots[child][slot] for child, slot in step.template.holes]
    return [
        tokens and assemble_values(tokens, holes, row.get_integers(slot, positions))[0]
        for slot, tokens in enumerate(step.template.slots)
    ]
