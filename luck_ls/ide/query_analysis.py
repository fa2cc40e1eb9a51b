"""The analysis results of one query, and the remapping of their spans after an edit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from gmpy2 import mpq

from luck_ls.inference.limits import DEFAULT_TOP
from luck_ls.inference.results import Blame, Distribution, OutcomeGroup, Profile
from luck_ls.syntax.source import Span
lazy from luck_ls.inference.scheduler import estimate_interval_width

MAX_SHOWN_OUTCOMES = DEFAULT_TOP
"""The number of outcomes that the editor keeps for each distribution."""

# Bounds this tight determine every displayed percentage.
_MAX_CONVERGED_UNEXPLORED = mpq(1, 10**6)


@dataclass(frozen=True)
class QueryAnalysis:
    pi: Distribution
    rho: Distribution | None = None
    profile: Profile | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """The JSON fields that give the depth and integer range."""

    @property
    def is_exact(self) -> bool:
        return self.pi.method == "exact" and (self.rho is None or self.rho.method == "exact")

    @property
    def is_converged(self) -> bool:
        """Whether more time cannot change any displayed figure."""
        return all(
            each.method != "estimate" and each.unexplored < _MAX_CONVERGED_UNEXPLORED
            for each in filter(None, (self.pi, self.rho))
        )

    @property
    def is_empty(self) -> bool:
        return all(each.unexplored == 1 for each in filter(None, (self.pi, self.rho)))

    def is_worse_than(self, other: QueryAnalysis) -> bool:
        pairs = [(self.pi, other.pi), *([(self.rho, other.rho)] if self.rho and other.rho else [])]
        # ρ decides first, because tests sample from it.
        new, old = zip(*(map(_measure_uncertainty, pair) for pair in reversed(pairs)), strict=True)
        return bool(new > old)

    def truncate_outcomes(self, count: int) -> QueryAnalysis:
        """Keep the top `count` outcomes. π also keeps ρ's values, for a side-by-side table."""
        rho = self.rho and _truncate_outcomes(self.rho, count)
        rho_values = {outcome.value for outcome in rho.outcomes} if rho else set()
        return replace(self, pi=_truncate_outcomes(self.pi, count, rho_values), rho=rho)

    @property
    def spans(self) -> list[Span]:
        """The spans that π and ρ refer to."""
        distributions = [each for each in (self.pi, self.rho) if each]
        blame_spans = [
            span for each in distributions for part in each.blame for span in (part.span, *part.callers)
        ]
        return [*blame_spans, *(note.span for each in distributions for note in each.notes if note.span)]

    def remap_spans(self, span_map: Mapping[Span, Span]) -> QueryAnalysis:
        """Return a copy with each span replaced by its entry in `span_map`."""
        return QueryAnalysis(
            _remap_distribution(self.pi, span_map),
            self.rho and _remap_distribution(self.rho, span_map),
            self.profile and remap_profile(self.profile, span_map),
            self.settings,
        )


def _measure_uncertainty(distribution: Distribution) -> mpq | float:
    if distribution.samples:
        return estimate_interval_width(distribution.samples)
    return distribution.unexplored


def remap_profile(profile: Profile, span_map: Mapping[Span, Span]) -> Profile:
    return replace(
        profile,
        branches=[use._replace(span=span_map[use.span]) for use in profile.branches],
        draws=[use._replace(span=span_map[use.span]) for use in profile.draws],
        blame=[_remap_blame(part, span_map) for part in profile.blame],
        notes=(),
    )


def _remap_blame(blame: Blame, span_map: Mapping[Span, Span]) -> Blame:
    callers = tuple(span_map[caller] for caller in blame.callers if caller in span_map)
    return blame._replace(span=span_map[blame.span], callers=callers)


def _remap_distribution(distribution: Distribution, span_map: Mapping[Span, Span]) -> Distribution:
    return replace(
        distribution,
        blame=[_remap_blame(part, span_map) for part in distribution.blame],
        notes=[note._replace(span=note.span and span_map.get(note.span)) for note in distribution.notes],
    )


def _truncate_outcomes(
    distribution: Distribution, count: int, required_values: Collection[str] = ()
) -> Distribution:
    ties: list[OutcomeGroup] = []
    omitted, seen_once = distribution.omitted, distribution.seen_once[:count]
    for tie in distribution.groups:
        kept = [*tie.values[:count], *(value for value in tie.values[count:] if value in required_values)]
        omitted += tie.p * (len(tie.values) - len(kept))
        if kept:
            ties.append(tie._replace(values=kept))
        count = max(count - len(tie.values), 0)
    return replace(distribution, groups=ties, omitted=omitted, seen_once=seen_once)
