"""Keeps the choices of `distinct` on tuples or records out of a recording, whose paths they multiply.

A disequality is deferred if the run has just probed it, and no choice is open. It is left out of the store,
and the compiled code probes it and then runs it. A later probe may therefore be unsettled here and settled in
a real run. That makes no difference if the rest of the run only defers more disequalities: skipping a settled
conjunction equals skipping each of its conjuncts. After anything else the run is recorded without deferral.
"""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain
from random import Random

from luck_ls.ir.terms import Fix, Program, Site
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import Code, Environment
from luck_ls.runtime.choices import Constrain, OptionSet
from luck_ls.runtime.integers import list_connected
from luck_ls.runtime.outcomes import RunError
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, resolve
from luck_ls.sampling.tracing.disequalities import (
    Disequality,
    OutcomeEnumerator,
    has_finite_bounds,
    match_disequality,
    require_different,
)
from luck_ls.sampling.tracing.final_draws import FinalDrawWriter
from luck_ls.sampling.tracing.networks import MergingNetwork, fits_bitset
from luck_ls.sampling.tracing.recorder import Recorder
from luck_ls.sampling.tracing.recording import Recording, RecordingLocked
from luck_ls.util.components import find_strongly_connected_components
from luck_ls.util.deadline import Deadline

type _Probe = tuple[Site, Value, Value]

MIN_DEFERRED_COUNT = 4
"""The paths of fewer disequalities are few, and their code is faster."""
_DISEQUALITY_CODE_LENGTH = 20


class _DeferralError(Exception):
    """The run did something other than defer a disequality, after it had deferred one."""


class _ProbeTrackingStore(Store):
    last_probe: _Probe | None = None
    """The last comparison that was probed, if it was not settled."""
    has_probed_unknown = False
    """Whether an operand of a probe has been an unbound unknown."""

    def decide(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        result = super().decide(site, relation, left, right)
        self.last_probe = None if result else (site, left, right)
        self.has_probed_unknown |= Unknown in (type(resolve(left)), type(resolve(right)))
        return result


class DeferringRecorder(Recorder):
    store: _ProbeTrackingStore

    def __init__(
        self, program: Program, settings: Settings, deadline: Deadline, rng: Random, *, retrying: bool
    ) -> None:
        super().__init__(
            program, settings, deadline, rng, retrying=retrying, create_store=_ProbeTrackingStore
        )
        self._build_tables = cache(
            OutcomeEnumerator(program, settings, deadline, rng, retrying=retrying).build_tables
        )
        # `fix` observes whether the store has changed.
        self._has_fix = any(type(term) is Fix for term in list_terms(program))
        self._may_defer = False
        self._deferred: list[Disequality] = []
        self._open_choice_count = 0
        self._trail_mark = 0
        """The length of the trail at the first deferral."""
        self._outcomes: tuple[list[int], list[int]] = [], []
        """The options and values at that point, from which the run can be recorded again."""

    def record_run(self, options: Sequence[int], values: Sequence[int]) -> tuple[Value, Recording | None]:
        self._may_defer, self._deferred, self._open_choice_count = not self._has_fix, [], 0
        try:
            return super().record_run(options, values)
        except _DeferralError, RecordingLocked:
            self._may_defer, self._deferred = False, []
            return super().record_run(*self._outcomes)

    def run_predicate(self, unknowns: Environment) -> bool:
        try:
            is_consistent = super().run_predicate(unknowns)
        except RunError:
            self._check_nothing_deferred()
            raise
        if self._deferred and not (is_consistent and self._can_compile_deferred()):
            raise _DeferralError
        self.recording.is_locked = False
        return is_consistent

    def write_final_draws(self, writer: FinalDrawWriter, valuation: Value) -> bool:
        if self._deferred:
            comparisons = [
                (each.pairs, self._build_tables(each.shape, len(each.pairs))) for each in self._deferred
            ]
            writer.add_network(self._collect_members(), partial(MergingNetwork, comparisons))
        return super().write_final_draws(writer, valuation)

    def run_final_draws(self, unknowns: Environment) -> list[Value] | None:
        self._may_defer, deferred, self._deferred = False, self._deferred, []
        is_consistent = all(require_different(self.store, self._constrain, *each[:3]) for each in deferred)
        return super().run_final_draws(unknowns) if is_consistent else None

    def choose(self, option_set: OptionSet, options: Sequence[Code], environment: Environment) -> Value:
        self._check_nothing_deferred()
        self._open_choice_count += 1
        result = super().choose(option_set, options, environment)
        self._open_choice_count -= 1
        return result

    def run_only_option(
        self, option_set: OptionSet, options: Sequence[Code], environment: Environment
    ) -> Value:
        self._check_nothing_deferred()
        return super().run_only_option(option_set, options, environment)

    def wrap_constrain(self, constrain: Constrain) -> Constrain:
        self._constrain = constrain
        return self._constrain_or_defer

    def _constrain_or_defer(self, site: Site, relation: str, left: Value, right: Value) -> Value:
        store, recording = self.store, self.recording
        probe, store.last_probe = store.last_probe, None
        disequality = probe and relation == "/=" and self._match_probed(probe, site, left, right)
        if disequality and recording.choice_count < len(recording.options):
            # The replayed run made more choices, so it has already failed to defer this one.
            self._may_defer = False
        if not (disequality and self._may_defer):
            self._check_nothing_deferred()
            return self._constrain(site, relation, left, right)
        if not self._deferred:
            self._trail_mark, recording.is_locked = len(store.trail), True
            self._outcomes = recording.options.copy(), recording.values.copy()
            store.has_probed_unknown = False
        self._deferred.append(disequality)
        recording.count_code(_DISEQUALITY_CODE_LENGTH)
        if not recording.is_active:
            raise _DeferralError
        return True

    def _match_probed(self, probe: _Probe, site: Site, left: Value, right: Value) -> Disequality | None:
        """The disequality of `left` and `right`, if it can be deferred and `probe` compared the same."""
        if not self._may_defer or self._open_choice_count or not self.recording.is_active:
            return None
        disequality = match_disequality(site, left, right) if type(resolve(left)) is tuple else None
        probed = disequality and match_disequality(*probe)
        return (
            disequality
            if disequality and probed and (probed.site, probed.pairs) == (site, disequality.pairs)
            else None
        )

    def _check_nothing_deferred(self) -> None:
        if self._deferred:
            raise _DeferralError

    def _collect_members(self) -> set[Unknown]:
        members: set[Unknown] = set()
        pairs = [pair for disequality in self._deferred for pair in disequality.pairs]
        for unknown in chain.from_iterable(pairs):
            if unknown not in members:
                members.update(list_connected(unknown))
        return members

    def _can_compile_deferred(self) -> bool:
        if len(self.store.trail) > self._trail_mark or self.store.has_probed_unknown:
            return False
        members = self._collect_members()
        return (
            len(self._deferred) >= MIN_DEFERRED_COUNT
            and all(map(has_finite_bounds, members))
            and fits_bitset([member.state for member in members])
            and _are_pairs_independent(self._deferred)
        )


def _are_pairs_independent(disequalities: list[Disequality]) -> bool:
    """Whether no sequence of merges can connect two pairs of the same disequality."""
    partners: dict[Unknown, list[Unknown]] = {}
    for disequality in disequalities:
        for one, other in disequality.pairs:
            partners.setdefault(one, []).append(other)
            partners.setdefault(other, []).append(one)
    components = find_strongly_connected_components(partners)
    indices = {unknown: index for index, component in enumerate(components) for unknown in component}
    return all(len({indices[one] for one, _ in each.pairs}) == len(each.pairs) for each in disequalities)
