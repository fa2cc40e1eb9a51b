"""The call handler of graph construction: a call becomes a node, and the run continues at each exit."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import inf
from typing import Any, NamedTuple, Protocol

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.arguments import ArgumentEncoder
from luck_ls.graph.builder.columns import ColumnBuilder
from luck_ls.graph.builder.concrete_calls import ConcreteCalls
from luck_ls.graph.builder.demands import compute_extended_demand
from luck_ls.graph.builder.edge_limits import MAX_EDGES, UNLIMITED_EDGES, EdgeBudgetExceeded
from luck_ls.graph.builder.events import CALL
from luck_ls.graph.builder.exploration import MAX_PATHS, TooLarge
from luck_ls.graph.builder.paths import PathRecorder
from luck_ls.graph.builder.scans import ListScanner, ends_unordered, find_scanned_parameter
from luck_ls.graph.builder.symmetry import SymmetryFinder
from luck_ls.graph.builder.tracking import TrackedValue, get_current_value
from luck_ls.graph.canonical_terms import (
    CanonicalTerm,
    InternedTerm,
    TermInterner,
)
from luck_ls.graph.exposure import OpaqueInteger
from luck_ls.graph.lazy_values import is_unbound
from luck_ls.graph.nodes import (
    EVERYTHING,
    UNDECIDED,
    CallNode,
    CallPattern,
    CallSignature,
    Constants,
    Demand,
    get_subterm,
)
from luck_ls.graph.opaque_values import (
    Observation,
    ObservationRequired,
    OpaqueSubterm,
    OpaqueValue,
    Slot,
    evaluate_call,
    get_opaque_value,
    get_predicate_call,
)
from luck_ls.graph.steps import CallSummary, Exit, SummaryColumn
from luck_ls.ir.terms import Program, Site
from luck_ls.ir.values import TRUE, Value
from luck_ls.runtime.calls import CallHandler, LoopDetector
from luck_ls.runtime.choice_points import FREELY, PROBING, Code, Environment, Routine
from luck_ls.runtime.choices import Draw
from luck_ls.runtime.unknowns import SymbolicValue, Unknown, resolve, reveal


class DeadEnd(Exception):
    """The run made a call that has no exit."""


class Target(NamedTuple):
    callee: Any
    """As in `ReturnRow.callees`."""
    summary_or_column: CallSummary | SummaryColumn
    exits: Sequence[Exit]


class NodeProvider(Protocol):
    def get_node(self, site: Site, pattern: CallPattern, numbers: Constants) -> CallNode:
        """The node of a call that is not part of a cycle, built if necessary."""

    def get_target(self, site: Site, pattern: CallPattern, numbers: Constants) -> Target:
        """The node of a call, built if necessary, with its exits."""


class TablingCallHandler(CallHandler):
    """Replaces a call by its node in the graph where it can, and otherwise runs it inline."""

    intercepts_calls = True

    def __init__(
        self,
        recorder: PathRecorder,
        loop_detector: LoopDetector,
        provider: NodeProvider,
        interner: TermInterner,
        *,
        branches: bool,
        labels: bool,
    ) -> None:
        self.interner = interner
        self.tracks_ages = False
        """Required by `fresh`: age orders only the draws of unknowns that are not in the valuation."""
        self.tabled: set[str] = set()
        """Functions that were found to be part of a cycle."""
        self.inlined: set[str] = set()
        """Functions whose labels are not settled when they return."""
        self.edge_count = 0
        self.edge_budget = UNLIMITED_EDGES
        self.symmetry_finder: SymmetryFinder | None = None
        self._recorder = recorder
        self._store = recorder.store
        self._loop_detector = loop_detector
        self._provider = provider
        self._branch_log = self._store.log if branches else None
        self._signatures: dict[tuple[Routine, Demand], CallSignature] = {}
        self._columns = ColumnBuilder()
        self._has_log = branches or labels
        self._concrete = ConcreteCalls(self._store, loop_detector, interner, memoizes=not self._has_log)
        self._scanner = ListScanner(self._store, loop_detector, self._concrete)
        self._arguments = ArgumentEncoder(interner, self._concrete)
        self._scanned_parameters: dict[str, int] = {}
        self._draw_routines: dict[tuple[Site, bool], Routine] = {}

    def reset(self) -> None:
        self._loop_detector.reset()

    def enable_read_sets(self, program: Program) -> None:
        for name, function in program.functions.items():
            if not self._has_log and (index := find_scanned_parameter(function)) is not None:
                self._scanned_parameters[name] = index
        self._arguments.uses_read_sets, self._arguments.hides_order = True, bool(self._scanned_parameters)

    def disable_read_sets(self) -> None:
        self._arguments.uses_read_sets, self._scanned_parameters = False, {}

    def forget_nodes(self) -> None:
        for signature in self._signatures.values():
            signature.clear_nodes()

    def forget_answers(self, routine: Routine) -> None:
        """Discard the nodes whose exits may hold a saturated answer of `routine`."""
        for signature in self._signatures.values():
            tests = [each.test for _, each in signature.demand if isinstance(each, Observation)]
            if any(test and test.routine is routine for test in tests):
                signature.clear_nodes()

    def run_iteration(self, body: Code, environment: Environment) -> Value:
        exploration = self._store.exploration
        was_inlining, exploration.inlining = exploration.inlining, True
        result = body(environment)
        exploration.inlining = was_inlining
        return result

    def wrap_draw(self, draw: Draw) -> Draw:
        self._draw_inline = draw
        return self._draw

    def get_signature(self, routine: Routine, demand: Demand = ()) -> CallSignature:
        found = self._signatures.get((routine, demand))
        if found is None:
            found = self._signatures[routine, demand] = CallSignature(routine, demand)
        return found

    def get_pattern(
        self, signature: CallSignature, term: CanonicalTerm, unknowns: Sequence[Unknown]
    ) -> CallPattern:
        ages: tuple[int, ...] = ()
        if self.tracks_ages and len(unknowns) == 1:
            ages = (0,) if unknowns[0].sort else (-1,)
        elif self.tracks_ages:
            # Negative ages are older than those of the unknowns that the call creates.
            order = {
                age: rank - len(unknowns) for rank, age in enumerate(sorted(_get_integer_ages(unknowns)))
            }
            ages = tuple([0 if unknown.sort else order[unknown.age] for unknown in unknowns])
        return signature.patterns.get((term, ages)) or self._add_pattern(signature, term, ages)

    def shift_pattern(self, pattern: CallPattern, offset: int, numbers: Constants) -> CallPattern:
        """`pattern` with `offset` added to each depth. `numbers` is one of its calls."""
        unknowns = tuple([(sort, state + offset if sort else state) for sort, state in pattern.term.unknowns])
        shifted = self._add_pattern(pattern.signature, pattern.term._replace(unknowns=unknowns), pattern.ages)
        self._decide_symmetry(shifted, numbers)
        return shifted

    def _decide_symmetry(self, pattern: CallPattern, numbers: Sequence[Any]) -> None:
        if pattern.symmetry is UNDECIDED:
            pattern.symmetry = self.symmetry_finder and self.symmetry_finder.find_symmetry(pattern, numbers)

    def _add_pattern(
        self, signature: CallSignature, term: CanonicalTerm, ages: tuple[int, ...]
    ) -> CallPattern:
        pattern = signature.patterns.get((term, ages))
        if pattern is None:
            pattern = signature.patterns[term, ages] = CallPattern(signature, term, ages, self.interner)
        return pattern

    def extend_demand(self, required: ObservationRequired) -> None:
        """Add the observation in `required` to the demand on the callee that produced the value."""
        caller = self._store.exploration.pattern.signature
        site, signature, _ = required.slot.origin
        routine, callee = signature.routine, None
        if routine.recursive:
            current = caller.callees.get((site, routine)) or signature
            callee = self.get_signature(routine, compute_extended_demand(current, required))
        caller.callees = {**caller.callees, (site, routine): callee}

    def call(self, site: Site, routine: Routine, arguments: Environment) -> Value:
        exploration = self._store.exploration
        if routine.function in self._scanned_parameters and not routine.uses_fresh:
            index = self._scanned_parameters[routine.function]
            if ends_unordered(arguments[index]):
                return self._scanner.run_scan(site, routine, arguments, index)
        if exploration.deterministic:
            return self._loop_detector.call(site, routine, arguments)
        has_unknown, plan = False, exploration.plan
        for argument in arguments:
            if type(argument) is Unknown and argument.value is None:
                has_unknown = True
        operands = None if has_unknown or routine.uses_fresh else self._concrete.get_operands(arguments, plan)
        if operands is not None:
            return self._concrete.call(site, routine, operands)
        if exploration.opaque_count and routine.recursive and not has_unknown:
            test = get_predicate_call(routine, arguments, exploration.opaque_subterms, self.interner)
            if test:
                return evaluate_call(self._store, *test)
        if routine.mode is PROBING or exploration.inlining or exploration.observing:
            return self._loop_detector.call(site, routine, arguments)

        tabled = routine.function in self.tabled
        if tabled:
            signature: CallSignature | None = self.get_signature(routine, EVERYTHING)
        elif (site, routine) in exploration.callees:
            signature = exploration.callees[site, routine]
        else:
            signature = exploration.callees[site, routine] = self.get_signature(routine)
        if signature is None or routine.function in self.inlined:
            return self._loop_detector.call(site, routine, arguments)

        # If a read set hid every unknown, the call would look deterministic.
        encode = self._arguments.encode
        encoder = encode(routine, arguments, plan, is_tabled=tabled, hides_unknowns=has_unknown)
        if encoder is None:
            return self._loop_detector.call(site, routine, arguments)
        if not encoder.indices and not routine.uses_fresh:
            return self._concrete.run(site, routine, arguments)
        term = encoder.build_term()
        if term is None and has_unknown and self._arguments.uses_read_sets:
            # A pending constraint may lead to an unknown that the read set hid.
            encoder = encode(routine, arguments, plan, is_tabled=tabled, hides_unknowns=False) or encoder
            term = encoder.build_term()
        numbers = encoder.numbers or []
        interval = None
        for number in numbers:
            if isinstance(number, AffineInterval):
                interval = number
        if term is None or (interval and not (routine.recursive and self._fits_column(interval))):
            return self._loop_detector.call(site, routine, arguments)
        if interval and tabled:
            interval.force()

        unknowns = list(encoder.indices)
        pattern = self.get_pattern(signature, term, unknowns)
        fork = self._recorder.enter_fork(site)
        if fork is None:
            target = self._find_target(site, pattern, numbers, interval)
            fork = exploration.add_fork(site, len(target.exits), target)
        callee, summary_or_column, exits = fork.detail
        exploration.events.append(
            (CALL, summary_or_column, fork.index if exits else None, exploration.level, False)
        )
        if not exits:
            raise DeadEnd
        exploration.targets.append(callee)
        return self._take_exit(site, pattern, arguments, unknowns, exits[fork.index])

    def _find_target(
        self, site: Site, pattern: CallPattern, operands: Sequence[Any], interval: AffineInterval | None
    ) -> Target:
        plan, numbers = self._store.exploration.plan, tuple(operands)
        is_tracked = plan is not None and TrackedValue in map(type, operands)
        if plan and is_tracked:
            is_tracked = not interval and pattern.signature.routine.function not in self.tabled
            numbers = tuple(map(get_current_value if is_tracked else plan.pin, operands))
        self._decide_symmetry(pattern, numbers)
        if interval:
            if plan:
                plan.edge_count += interval.size
            return self._get_column_target(site, pattern, numbers, interval)
        if not plan or not is_tracked:
            return self._provider.get_target(site, pattern, numbers)
        node = self._provider.get_node(site, pattern, numbers)
        reference: Any = plan.add_call(site, pattern, tuple(operands), node)
        return Target(reference, reference, node.summary.exits)

    def _fits_column(self, interval: AffineInterval) -> bool:
        edge_count, budget = self.edge_count + interval.size, self.edge_budget
        if edge_count > budget.total or min(edge_count, self._loop_detector.choice_count) > budget.with_forks:
            raise EdgeBudgetExceeded
        return interval.size <= MAX_PATHS

    def _get_column_target(
        self, site: Site, pattern: CallPattern, numbers: Sequence[Any], interval: AffineInterval
    ) -> Target:
        self.edge_count += interval.size
        if self.edge_count > MAX_EDGES:
            reason = f"the calls that depend on a draw have over {MAX_EDGES:,} combinations of arguments"
            raise TooLarge(site, reason, "Ask about a narrower range")
        nodes, column, sufficient_depth = self._columns.build_column(
            pattern, numbers, interval, partial(self._provider.get_node, site, pattern)
        )
        self._store.exploration.record_depth_use(pattern.min_depth, sufficient_depth)
        return Target((interval.draw, nodes), column, column.exits)

    def _take_exit(
        self,
        site: Site,
        pattern: CallPattern,
        arguments: Environment,
        unknowns: Sequence[Unknown],
        exit: Exit,
    ) -> Value:
        exploration, trail = self._store.exploration, self._store.trail
        if exit.labels:
            exploration.labels += exit.labels
        opaque_slots = []
        for index, answers in enumerate(exit.observed):
            if answers is not None:
                address, members, observations = pattern.slots[index]
                known_answers = dict(zip(observations, answers, strict=True)) if observations else {}
                origin = site, pattern.signature, address
                slot = Slot((len(exploration.targets) - 1, index), known_answers, origin, self._branch_log)
                part = get_subterm(arguments, address)
                slot.is_integer = type(part) is Unknown and part.sort is None
                opaque_slots.append((slot, part, members))

        result = exit.term.tokens[0]
        if len(exit.term.tokens) == 1 and type(result) is InternedTerm:
            result = result.value
        else:
            result = self._expose_values(site, pattern, unknowns, exit)

        for slot, part, members in opaque_slots:
            exploration.opaque_count += 1
            placeholder: OpaqueValue | OpaqueSubterm = OpaqueValue(slot)
            if type(part) is not Unknown:
                exploration.opaque_subterms[id(part)] = OpaqueValue(slot), part
                placeholder = OpaqueSubterm(slot)
            for index in members:
                unknown = unknowns[index]
                if unknown.value is None or is_unbound(unknown):
                    trail.append((unknown, unknown.state))
                    unknown.value = placeholder
        return result

    def _expose_values(
        self, site: Site, pattern: CallPattern, unknowns: Sequence[Unknown], exit: Exit
    ) -> Value:
        """Bind the `unknowns` that `exit` exposes, and return the call's result."""
        exploration, trail = self._store.exploration, self._store.trail
        hidden_values = []
        for index, hidden in enumerate(exit.hidden, len(pattern.slots)):
            hole = len(exploration.targets) - 1, index
            slot = Slot(hole, dict(hidden.answers), (site, pattern.signature, hidden.field))
            hidden_values.append(OpaqueInteger(slot) if hidden.is_integer else OpaqueValue(slot))
            exploration.opaque_count += 1

        values, created = exit.term.instantiate(self._store.integers.linked, hidden_values)
        if exploration.plan and any(unknown.sort for unknown in created):
            exploration.plan.has_absolute_depths = True
        if exit.ages:
            unknowns_by_age = dict(zip(pattern.ages, unknowns, strict=True))
            for unknown, age in zip(created, exit.ages, strict=True):
                unknown.age = unknowns_by_age[age].age if age < 0 else self._store.clock + age
            self._store.clock += len(created)
        for position, index in enumerate(exit.exposed, 1):
            unknown = unknowns[index]
            trail.append((unknown, unknown.state))
            unknown.value = values[position]
        return values[0]

    def get_draw_routine(self, site: Site, in_final_draws: bool) -> Routine:
        """The anonymous routine that draws data, so that draws are tabled like other recursions."""
        if (site, in_final_draws) not in self._draw_routines:

            def run(arguments: Environment) -> Value:
                self._store.exploration.in_final_draws = in_final_draws
                if type(unknown := resolve(arguments[0])) is Unknown and unknown.sort:
                    self._store.exploration.record_depth_use(
                        unknown.state, _get_depth_for_all_constructors(unknown)
                    )
                for argument in arguments:
                    if self._draw_inline(site, argument) is None:
                        return None
                return TRUE.value

            self._draw_routines[site, in_final_draws] = Routine(
                "", FREELY, run, recursive=True, uses_fresh=False
            )
        return self._draw_routines[site, in_final_draws]

    def _draw(self, site: Site, value: Value) -> Value:
        if type(value) is TrackedValue and value.is_integer:
            return value
        value = resolve(value)
        exploration = self._store.exploration
        if type(value) is Unknown and value.sort is None:
            return self._draw_inline(site, value)
        if type(value) is int or id(value) in self.interner.by_identity:
            return value
        if type(value) is OpaqueInteger and not exploration.in_final_draws:
            raise value.require_exposure()
        if isinstance(value, SymbolicValue) and value.is_integer:
            return value
        # The callee has drawn, or deferred the draws of, all unknowns in an opaque value.
        if exploration.in_final_draws and (
            type(value) is OpaqueSubterm or get_opaque_value(value, exploration.opaque_subterms)
        ):
            return value
        return (
            None
            if self.call(site, self.get_draw_routine(site, exploration.in_final_draws), (value,)) is None
            else value
        )

    def reveal_undrawn(self, site: Site, value: Value) -> Value:
        if get_opaque_value(value, self._store.exploration.opaque_subterms):
            # The callee would have exposed a value with undrawn unknowns.
            return self._draw(site, value) and TRUE.value
        value = reveal(value)
        return value.force() if type(value) is OpaqueInteger else value


def _get_depth_for_all_constructors(unknown: Unknown) -> float:
    """Infinity if the depth of `unknown` excludes a constructor."""
    sort = unknown.sort
    assert sort is not None
    if sort.completable(unknown.state) != sort.constructors:
        return inf
    return next(depth for depth in count(1) if sort.completable(depth) == sort.constructors)


def _get_integer_ages(unknowns: Sequence[Unknown]) -> list[int]:
    return [unknown.age for unknown in unknowns if unknown.sort is None]
