"""Converts a successful run to an exit, which the caller sees, and a template of the opaque values."""

from collections.abc import Sequence
from typing import Any

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.builder.calls import NodeProvider, TablingCallHandler
from luck_ls.graph.builder.clusters import Cluster, find_private_clusters
from luck_ls.graph.builder.events import CALL, RETURN
from luck_ls.graph.builder.exploration import Exploration
from luck_ls.graph.builder.labels import evaluate_labels
from luck_ls.graph.builder.paths import ExplorationStore
from luck_ls.graph.builder.tracking import TrackedValue
from luck_ls.graph.canonical_terms import NUMBER, TermEncoder, TermToken, ref
from luck_ls.graph.exposure import Exposure, FieldHider, HiddenField, OpaqueInteger
from luck_ls.graph.lazy_values import resolve_lazy
from luck_ls.graph.nodes import EVERYTHING, CallNode, CallPattern, ReturnRow, get_subterm
from luck_ls.graph.opaque_values import (
    BY_FIELD,
    EXPOSED,
    ILL_TYPED_ERRORS,
    Observation,
    ObservationRequired,
    OpaqueSubterm,
    OpaqueValue,
    Unobservable,
    make_observed_value,
    observe_value,
)
from luck_ls.graph.saturation import AnswerLimits, LowerBound
from luck_ls.graph.steps import DISCARDS, FALLIBLE, FRESH, Exit, ObservationLog, Template
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.calls import Diverged, LoopDetector
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.unknowns import SymbolicValue, Unknown


class _TemplateBuilder:
    """The parts of a `Template` that are collected slot by slot."""

    __slots__ = (
        "clusters",
        "deferred_draws",
        "exposed_unknowns",
        "hidden_values",
        "holes",
        "numbers",
        "tokens",
    )

    def __init__(
        self,
        exposed_unknowns: dict[Unknown, int],
        clusters: dict[Unknown, Cluster],
        hidden_values: list[Value],
    ) -> None:
        self.hidden_values = hidden_values
        self.exposed_unknowns = exposed_unknowns
        """The unbound unknowns that the exit exposes."""
        self.clusters = clusters
        self.holes: dict[Any, int] = {}
        """By `Slot.hole`, or by an unknown that is still unbound."""
        self.deferred_draws: dict[Cluster, CallNode] = {}
        self.tokens: list[tuple[TermToken, ...] | None] = []
        self.numbers: list[Sequence[Any]] = []


def _discards_values(exploration: Exploration, builder: _TemplateBuilder) -> bool:
    stored = {each.draw for slot in builder.numbers for each in slot if type(each) is AffineInterval}
    forks = [exploration.forks[index] for index in exploration.draws]
    if any(fork.detail[fork.index][1] > 1 and draw not in stored for draw, fork in enumerate(forks)):
        return True
    return sum(type(hole) is tuple for hole in builder.holes) < exploration.opaque_count


class ExitRecorder:
    """Ends a successful run of a call with a `RETURN` event."""

    def __init__(
        self,
        evaluator: Evaluator,
        store: ExplorationStore,
        calls: TablingCallHandler,
        loop_detector: LoopDetector,
        provider: NodeProvider,
        answer_limits: AnswerLimits,
    ) -> None:
        self.answer_limits = answer_limits
        self._evaluator = evaluator
        self._store = store
        self._calls = calls
        self._loop_detector = loop_detector
        self._provider = provider
        self._interner = calls.interner
        self.defers_draws = False
        self.records_labels = False
        self.hiding_functions: set[str] = set()
        """Those whose exposure is partial. That costs explorations, so it starts once one has many exits."""
        self._exits: dict[tuple[Any, ...], Exit] = {}
        self._draw_patterns: dict[object, CallPattern] = {}

    def record_return(
        self,
        site: Site,
        arguments: Sequence[Value],
        unknowns: Sequence[Unknown],
        result: Value,
        *,
        is_root: bool,
    ) -> None:
        exploration = self._store.exploration
        labels = exploration.labels and evaluate_labels(self._evaluator, self._store, is_root=is_root)
        parts = []
        observed: list[tuple[Any, ...] | None] = []
        logs: list[ObservationLog] = []
        for index, (address, _, observations) in enumerate(exploration.pattern.slots):
            parts.append(get_subterm(arguments, address))
            observed.append(
                observations and self._evaluate_observations(site, parts[-1], observations, index, logs)
            )

        signature = exploration.pattern.signature
        hides_fields = signature.routine.function in self.hiding_functions and signature.demand != EVERYTHING
        exposure = signature.exposure if hides_fields else None
        while True:
            exit, builder = self._build_exit(observed, unknowns, result, tuple(labels), exposure)
            for index, part in enumerate([*parts, *builder.hidden_values]):
                if index < len(parts) and observed[index] is None:
                    builder.tokens.append(None)
                    builder.numbers.append(())
                elif not self._add_template_slot(site, builder, part):
                    if exposure and index >= len(parts):
                        exposure = exposure.extend(exit.hidden[index - len(parts)].field, EXPOSED)
                    else:
                        observed[index] = None
                    break
            else:
                break

        holes = list(builder.holes)
        if exploration.traits & FRESH and _discards_values(exploration, builder):
            exploration.traits |= DISCARDS
        for cluster, node in builder.deferred_draws.items():
            self.defers_draws = True
            for slot, unknown in enumerate(cluster):
                holes[builder.holes[unknown]] = len(exploration.targets), slot
            exploration.events.append((CALL, node.summary, 0, exploration.level, True))
            exploration.targets.append(node)
        number = exploration.exits.setdefault(exit, len(exploration.exits))
        template = Template(tuple(builder.tokens), tuple(holes))
        exploration.events.append((RETURN, number, template, len(exploration.rows), tuple(logs)))
        exploration.rows.append(ReturnRow(exploration.targets, builder.numbers, template))

    def _evaluate_observations(
        self,
        site: Site,
        part: Value,
        observations: Sequence[Observation],
        slot: int,
        logs: list[ObservationLog],
    ) -> tuple[Any, ...] | None:
        """The answers to `observations`, or None if one has no answer and `part` must be exposed."""
        exploration = self._store.exploration
        mark, depth = len(self._store.trail), self._loop_detector.depth
        exploration.observing, exploration.in_final_draws = True, False
        try:
            answers: list[Any] = []
            for observation in observations:
                answer = observe_value(self._evaluator, site, part, observation, exploration.opaque_subterms)
                if observation.test and type(answer) in (int, LowerBound):
                    answers.append(self.answer_limits.saturate(observation.test.routine, answer))
                else:
                    answers.append(make_observed_value(answer, self._interner))
                if len(self._store.trail) > mark or (self._store.log and self.records_labels):
                    return None
                if self._store.log:
                    logs.append(ObservationLog(slot, observation, tuple(self._store.log)))
                    self._store.log.clear()
            return tuple(answers)
        except (Unobservable, RunError, Diverged, *ILL_TYPED_ERRORS):
            return None
        finally:
            self._store.undo(mark)
            self._store.log.clear()
            exploration.observing, self._loop_detector.depth = False, depth

    def _build_exit(
        self,
        observed: Sequence[tuple[Any, ...] | None],
        unknowns: Sequence[Unknown],
        result: Value,
        labels: tuple[str, ...],
        exposure: Exposure | None,
    ) -> tuple[Exit, _TemplateBuilder]:
        """The exit, and an empty template builder for its opaque slots."""
        encoder = TermEncoder(self._interner)
        encoder.add(result)
        exposed: tuple[int, ...] = ()
        hidden: list[tuple[HiddenField, Value]] = []
        if None in observed:
            slots = zip(self._store.exploration.pattern.slots, observed, strict=True)
            exposed = tuple(
                sorted({index for slot, answer in slots if answer is None for index in slot.unknowns})
            )
            values = [unknowns[index] for index in exposed]
            if exposure:
                hider = FieldHider(self._evaluator.program, self._store, exposure, self._is_atomic)
                values, hidden = list(map(hider.hide_fields, values)), hider.hidden
            for value in values:
                encoder.add(value)
        clusters: dict[Unknown, Cluster] = {}
        if self._store.integers.linked:
            # Unknowns that `fresh` creates are drawn by age, not by position.
            clusters = {} if self._calls.tracks_ages else find_private_clusters(unknowns, encoder.indices)
            for unknown in sorted(self._store.integers.linked, key=lambda unknown: unknown.age):
                is_pending = unknown.value is None and unknown.state[3]
                if is_pending and unknown not in encoder.indices and unknown not in clusters:
                    encoder.add(unknown)
        term = encoder.build_term()
        assert term is not None
        ages: tuple[int, ...] = ()
        if self._calls.tracks_ages and encoder.indices:
            local_ages = sorted(unknown.age for unknown in encoder.indices if unknown.age > 0)
            ranks = {age: rank for rank, age in enumerate(local_ages, 1)}
            ages = tuple([ranks.get(unknown.age, unknown.age) for unknown in encoder.indices])
        key = tuple(observed), exposed, term, ages, labels, tuple([field for field, _ in hidden])
        exit = self._exits.get(key)
        if exit is None:
            exit = self._exits[key] = Exit(*key)
        return exit, _TemplateBuilder(encoder.indices, clusters, [value for _, value in hidden])

    def _is_atomic(self, value: Value) -> bool:
        return id(value) in self._store.exploration.opaque_subterms or id(value) in self._interner.by_identity

    def _add_template_slot(self, site: Site, builder: _TemplateBuilder, value: Value) -> bool:
        """Add a slot for `value`. Returns False if it cannot be opaque."""
        opaque_subterms, interner, holes = (
            self._store.exploration.opaque_subterms,
            self._interner.by_identity,
            builder.holes,
        )
        tokens: list[TermToken] = []
        numbers: list[Any] = []
        parts = [value]
        while parts:
            part = parts.pop()
            if type(part) is not tuple:
                part = resolve_lazy(part)
            if type(part) is tuple:
                if id(part) in opaque_subterms:
                    tokens.append(ref(holes.setdefault(opaque_subterms[id(part)][0].slot.hole, len(holes))))
                elif len(part) > 1 and id(part) in interner:
                    tokens.append(interner[id(part)])
                else:
                    tokens.append(part[0])
                    parts += part[:0:-1]
            elif type(part) is OpaqueValue:
                if part.path:
                    raise part.require_exposure()
                tokens.append(ref(holes.setdefault(part.slot.hole, len(holes))))
            elif type(part) is OpaqueInteger:
                tokens.append(ref(holes.setdefault(part.slot.hole, len(holes))))
            elif type(part) is OpaqueSubterm:
                raise ObservationRequired(part.slot, BY_FIELD)
            elif type(part) is Unknown:
                cluster = builder.clusters.get(part, (part,))
                if (
                    part in builder.exposed_unknowns
                    or (node := self._get_final_draw_node(site, cluster)).summary.traits & FALLIBLE
                ):
                    return False
                builder.deferred_draws[cluster] = node
                tokens.append(ref(holes.setdefault(part, len(holes))))
            elif type(part) is TrackedValue:
                tokens.append(NUMBER)
                numbers.append(part.recorder.add_stored_integer(part))
            elif type(part) is not int and part.token and part.is_storable:
                tokens.append(part.token)
            else:
                tokens.append(NUMBER)
                must_force = (
                    type(part) is not int and isinstance(part, SymbolicValue) and not part.is_storable
                )
                numbers.append(part.force() if must_force else part)
        builder.tokens.append(tuple(tokens))
        builder.numbers.append(numbers)
        return True

    def _get_final_draw_node(self, site: Site, cluster: Cluster) -> CallNode:
        query_unknowns = self._evaluator.program.unknowns
        site = query_unknowns[0].site if query_unknowns else site
        key = (site, cluster[0].sort, cluster[0].state) if len(cluster) == 1 else None
        pattern = self._draw_patterns.get(key) or self._get_final_draw_pattern(site, cluster)
        if key:
            self._draw_patterns[key] = pattern
        node: CallNode = self._provider.get_target(site, pattern, ()).callee
        return node

    def _get_final_draw_pattern(self, site: Site, cluster: Cluster) -> CallPattern:
        encoder, calls = TermEncoder(self._interner), self._calls
        for unknown in cluster:
            encoder.add(unknown)
        term = encoder.build_term()
        assert term is not None
        return calls.get_pattern(calls.get_signature(calls.get_draw_routine(site, True)), term, cluster)
