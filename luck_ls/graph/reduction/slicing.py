"""The graph of a query, sliced by a question that does not depend on the drawn integers.

A draw gives an `IntegerRange`, so its values are not enumerated by arithmetic or by a call. Where a run does
depend on one, that draw is cut at the constant or made precise, and the graph is built again.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import InternedTerm, get_token_value
from luck_ls.graph.lazy_values import resolve_lazy
from luck_ls.graph.nodes import CallNode, CallPattern
from luck_ls.graph.opaque_values import Unobservable
from luck_ls.graph.reduction.integer_ranges import (
    Bounds,
    IntegerRange,
    Origin,
    UncertainDomain,
    UndrawnInteger,
    ValuesRequired,
    compare_bounds,
    create_range,
    get_bounds,
)
from luck_ls.graph.reduction.joins import outline_joins
from luck_ls.graph.reduction.product import ProductBuilder, ProductCallHandler, ProductStore
from luck_ls.graph.steps import Exit
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import FALSE, TRUE, Value
from luck_ls.runtime.choice_points import PROBING, Environment, Routine
from luck_ls.runtime.choices import Draw
from luck_ls.runtime.holes import NO_HOLES
from luck_ls.runtime.integers import FLIPPED, UNCONSTRAINED, is_unbounded, list_connected
from luck_ls.runtime.outcomes import Reason, RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.unknowns import Unknown, force_value, resolve, reveal
from luck_ls.util.deadline import Deadline

_MAX_REFINEMENTS = 16
_MAX_PRECISE_DOMAINS = 3
"""Once this many domains of a site are precise, all are."""


class SlicingStore(ProductStore):
    """Adds the comparisons of an unknown with a range, and those of an `UndrawnInteger`."""

    def decide(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        left, right = reveal(resolve_lazy(left)), reveal(resolve_lazy(right))
        if not _needs_domain_rules(left, right):
            return super().decide(site, relation, left, right)
        relation, variable, other = _orient(relation, left, right)
        if type(variable) is Unknown and variable.state == UNCONSTRAINED:
            return None
        domain, bounds = _get_operands(variable, other)
        answer = compare_bounds(relation, domain.hull, bounds)
        if answer is not None:
            return TRUE.value if answer else FALSE.value
        # Each outcome must be possible, whatever the ends of the domain are.
        low, high = domain.minimum.high, domain.maximum.low
        low_margin, high_margin = relation in ("<", ">="), relation in (">", "<=")
        is_unsettled = low < high and low + low_margin <= bounds.low and bounds.high + high_margin <= high
        if is_unsettled and _is_interval(variable) and not _is_variable(other):
            return None
        raise ValuesRequired(domain.hull.origins | bounds.origins)

    def impose(self, relation: str, left: Value, right: Value) -> Reason | None:
        if not _needs_domain_rules(left, right):
            return super().impose(relation, left, right)
        relation, variable, other = _orient(relation, left, right)
        if relation == "==" and type(variable) is Unknown and variable.state == UNCONSTRAINED:
            self.rebind(variable, resolve_lazy(other))
            return None
        domain, bounds = _get_operands(variable, other)
        answer = compare_bounds(relation, domain.hull, bounds)
        if answer:
            return None
        if answer is False and type(variable) is Unknown:
            return Reason.EMPTY_DOMAIN
        if _is_interval(variable) and not _is_variable(other):
            if relation == "==" and type(variable) is Unknown:
                if domain.hull.low <= bounds.low and bounds.high <= domain.hull.high:
                    self.rebind(variable, other)
                    return None
            elif narrowed := _narrow_domain(domain, relation, bounds):
                self.rebind(resolve_lazy(variable), narrowed.create_unknown())
                return None
        raise ValuesRequired(domain.hull.origins | bounds.origins)

    def rebind(self, unknown: Unknown, value: Value) -> None:
        if self.exploration.observing:
            raise Unobservable
        self.trail.append((unknown, unknown.state))
        unknown.value = value


class SlicingCallHandler(ProductCallHandler):
    _provider: SlicingBuilder

    def wrap_draw(self, draw: Draw) -> Draw:
        return super().wrap_draw(partial(self._provider.draw_range, draw))

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        if routine.function in self._provider.joins:
            return self._provider.run_join(site, routine, arguments)
        return super().call(site, routine, arguments)

    def _draw(self, site: Site, value: Value) -> Value:
        value = resolve(resolve_lazy(value))
        return self._draw_inline(site, value) if type(value) is UndrawnInteger else super()._draw(site, value)

    def _take_exit(
        self,
        site: Site,
        pattern: CallPattern,
        arguments: Environment,
        unknowns: Sequence[Unknown],
        exit: Exit,
    ) -> Value:
        result = super()._take_exit(site, pattern, arguments, unknowns, exit)
        if pattern.signature.routine.recursive or type(result) not in (int, IntegerRange):
            return result
        return self._provider.widen_result(site, self._store.exploration.targets[-1].summary.exits) or result

    def reveal_undrawn(self, site: Site, value: Value) -> Value:
        value = super().reveal_undrawn(site, resolve_lazy(value))
        return value.force() if type(value) is UndrawnInteger else value


class SlicingBuilder(ProductBuilder):
    store_type = SlicingStore
    call_handler_type = SlicingCallHandler
    _store: SlicingStore

    def __init__(self, program: Program, settings: Settings, *, is_local: bool) -> None:
        program, self.joins = outline_joins(program)
        super().__init__(program, settings, is_local=is_local, uses_symmetry=False)
        # A probe reaches the call handler only if its function is in a group.
        self.evaluator.compiler.calls.group |= dict.fromkeys(self.joins, -1)
        self._refinement_count = 0
        self._cuts: defaultdict[Origin, set[int]] = defaultdict(set)
        self._precise_origins: set[Origin] = set()
        self._precise_domain_counts: Counter[Site] = Counter()

    def build(self, deadline: Deadline, max_nesting: int) -> CallNode:
        while True:
            try:
                return super().build(deadline, max_nesting)
            except ValuesRequired as required:
                self._refine(required)
            except RunError:
                # It may lie in an arm of a join that no run takes.
                self._give_up()

    def _refine(self, required: ValuesRequired) -> None:
        self._refinement_count += 1
        if self._refinement_count > _MAX_REFINEMENTS:
            self._give_up()
        origin = min(required.origins, key=lambda origin: (origin.high - origin.low, origin))
        if required.cuts:
            self._cuts[origin].update(required.cuts)
        else:
            self._precise_origins.add(origin)
            self._precise_domain_counts[origin.site] += 1
        self.counts_steps = self.keeps_values = True
        self.calls.forget_nodes()

    def _is_precise(self, origin: Origin) -> bool:
        return (
            origin in self._precise_origins
            or self._precise_domain_counts[origin.site] >= _MAX_PRECISE_DOMAINS
        )

    def widen_result(self, site: Site, exits: Sequence[Exit]) -> Value:
        """One range for the integer results of all `exits`, so that a list of them has one form; or None."""
        tokens = {exit.term.tokens[0] for exit in exits}
        if len(tokens) == 1 or not all(type(token) in (int, InternedTerm) for token in tokens):
            return None
        return self._join_bounds(site, [get_bounds(get_token_value(token)) for token in tokens])

    def run_join(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        def probe(function: str, values: Environment) -> Value:
            return self.evaluator.compiler.routine(function, PROBING).run(values)

        results = None if self.keeps_values else self.joins[routine.function].evaluate_arms(probe, arguments)
        joined = self._join_bounds(site, results) if results else None
        return routine.run(arguments) if joined is None else joined

    def _join_bounds(self, site: Site, results: Sequence[Bounds]) -> Value:
        origin = Origin(site, min([each.low for each in results]), max([each.high for each in results]))
        if self._is_precise(origin):
            return None
        self.keeps_values = False
        return create_range(Bounds(origin.low, origin.high, frozenset([origin])))

    def draw_range(self, draw: Draw, site: Site, value: Value) -> Value:
        """The rule `draw`, except that an integer becomes a range."""
        value = reveal(value)
        if type(value) is UndrawnInteger:
            hull = value.domain.hull
            if type(hull.low) is float or type(hull.high) is float:
                value.force()
            self._store.rebind(value.unknown, create_range(hull))
            self.counts_steps = self.keeps_values = False
            return resolve(value.unknown)
        if type(value) is not Unknown or value.sort is not None:
            return draw(site, value)
        # A final draw that no other depends on is never enumerated.
        if self._store.exploration.in_final_draws and not value.state[3]:
            return draw(site, value)
        if is_unbounded(value.state) and self.evaluator.limit_domain(site, value) is None:
            return None
        if value.value is not None:
            return value.value
        origin = Origin(site, *map(force_value, value.state[:2]))
        if self._is_precise(origin):
            return draw(site, value)
        if value.state[3]:
            is_erased = self._erase_constraints(value, frozenset([origin]))
            return self.draw_range(draw, site, value) if is_erased else draw(site, value)
        number = draw(site, value)
        if type(number) is AffineInterval:
            for cut in self._cuts.get(origin, ()):
                # It raises `IntervalSplit` if the cut is inside the interval.
                number.compare("<", number, cut)
            self.keeps_values = False
            value.value = create_range(get_bounds(number)._replace(origins=frozenset([origin])), is_draw=True)
        return value.value

    def _erase_constraints(self, unknown: Unknown, origins: frozenset[Origin]) -> bool:
        """Replace the integers linked to `unknown` by independent ones, if no order of draws can fail."""
        members = list_connected(unknown)
        if not _is_backtrack_free(members):
            return False
        for member in members:
            hull = Bounds(force_value(member.state[0]), force_value(member.state[1]), origins)
            self._store.rebind(member, UncertainDomain(hull, hull).create_unknown())
        return True


def _is_backtrack_free(members: list[Unknown]) -> bool:
    """Arc consistency suffices for order constraints, and a domain with a value to spare for `/=`."""
    states = [member.state for member in members]
    if any(map(is_unbounded, states)):
        return False
    relations = {relation for state in states for relation, _ in state[3]}
    if relations == {"/="}:
        return all(
            force_value(high) - force_value(low) - len(holes) >= len(pending)
            for low, high, holes, pending in states
        )
    return "/=" not in relations and not any(state[2] for state in states)


def _is_variable(value: Value) -> bool:
    return type(value) in (Unknown, UndrawnInteger)


def _needs_domain_rules(left: Value, right: Value) -> bool:
    types = type(left), type(right)
    return UndrawnInteger in types or (IntegerRange in types and Unknown in types)


def _orient(relation: str, left: Value, right: Value) -> tuple[str, Value, Value]:
    """The comparison with an unknown on its left if there is one, and otherwise an `UndrawnInteger`."""
    is_flipped = type(right) is Unknown or not _is_variable(left)
    return (FLIPPED[relation], right, left) if is_flipped else (relation, left, right)


def _is_interval(variable: Value) -> bool:
    return type(variable) is UndrawnInteger or variable.state[2:] == (NO_HOLES, ())


def _get_operands(variable: Value, other: Value) -> tuple[UncertainDomain, Bounds]:
    bounds = other.domain.hull if type(other) is UndrawnInteger else get_bounds(other)
    if type(variable) is UndrawnInteger:
        return variable.domain, bounds
    low, high = map(force_value, variable.state[:2])
    return UncertainDomain(Bounds(low, low), Bounds(high, high)), bounds


def _narrow_domain(domain: UncertainDomain, relation: str, limit: Bounds) -> UncertainDomain | None:
    """None if `relation` is not an order, or if the domain could become empty."""
    minimum, maximum = domain.minimum, domain.maximum
    offset = {"<": -1, ">": 1}.get(relation, 0)
    low, high = limit.low + offset, limit.high + offset
    if relation[0] == "<" and minimum.high <= low:
        narrowed = Bounds(min(maximum.low, low), min(maximum.high, high), maximum.origins | limit.origins)
        return UncertainDomain(minimum, narrowed)
    if relation[0] == ">" and high <= maximum.low:
        narrowed = Bounds(max(minimum.low, low), max(minimum.high, high), minimum.origins | limit.origins)
        return UncertainDomain(narrowed, maximum)
    return None
