"""The warning that an unweighted choice, or the order of draws, takes a field far from uniform."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from math import log
from random import Random
from statistics import StatisticsError, correlation
from typing import NamedTuple, SupportsFloat

from luck_ls.counting.counter import count_query_solutions
from luck_ls.fields.analysis import build_bins, format_range
from luck_ls.fields.masses import Discrepancy, FieldMasses, find_discrepancy
from luck_ls.fields.paths import FieldPath, PathTree, iterate_observations
from luck_ls.fields.results import MIN_REPORTED_SKEW
from luck_ls.ir import terms
from luck_ls.ir.traversal import list_terms
from luck_ls.ir.values import Value, split_valuation
from luck_ls.lint.context import LintContext, format_estimate
from luck_ls.lint.edits import Candidate, EditGenerator
from luck_ls.lint.sampling_profiler import SamplingProfiler
from luck_ls.syntax.diagnostics import QuickFix
from luck_ls.syntax.source import Span
from luck_ls.util.deadline import Deadline, OutOfTime

_MIN_OBSERVATIONS = 100
_UNIFORM_SAMPLES = 1_000
_MAX_COUNTING_WORK = 8_000
_MAX_COMPARED_FIELDS = 12
_MIN_ENTROPY_LOSS = 0.1
_MIN_WEIGHT_EFFECT = 0.2
_POSITION_PENALTY = 0.1
"""One position of a list is reported only if it is clearly worse than all together."""
_MIN_CORRELATION = 0.5
_MIN_DRAW_ORDER_SKEW = 0.5
"""Any two linked draws are somewhat skewed, so this is above `MIN_REPORTED_SKEW`."""


class _Measure(NamedTuple):
    """A field, or whether two fields are equal, as 1 or 0."""

    path: FieldPath
    other: FieldPath | None = None

    def find_discrepancy(self, masses: FieldMasses, reference: FieldMasses) -> Discrepancy:
        if self.other:
            return Discrepancy(1, 1, masses.get_mass(1, 1), reference.get_mass(1, 1))
        return find_discrepancy(masses, reference, is_ordered=not self.path.constructors)

    def describe_event(self, event: Discrepancy) -> str:
        if self.other:
            return f"`{self.path.name}` equals `{self.other.name}`"
        relation = "is" if event.low == event.high else "is in"
        return f"`{self.path.name}` {relation} {format_range(self.path, event.low, event.high)}"


type _Tables = dict[_Measure, FieldMasses]


def check_field_skew(context: LintContext) -> None:
    if len(context.profiler.values) >= _MIN_OBSERVATIONS:
        _SkewCheck(context).report_worst_field()


class _SkewCheck:
    """The tests go from cheap to expensive, and each is skipped if no field remains."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._paths = PathTree(context.checked, context.query.program)
        self._has_regex = any(type(term) is terms.Matches for term in list_terms(context.query.program))

    def report_worst_field(self) -> None:
        context = self._context
        tables = self._tabulate_values(context.profiler.values)
        tables = {measure: masses for measure, masses in tables.items() if _may_be_skewed(measure, masses)}
        if not context.profiler.choice_sites.isdisjoint(context.profiler.weighted_sites):
            for bias in 0, 1:
                tables = tables and self._remove_weighted_fields(tables, bias)
        uniform = tables and self._tabulate_solutions()
        skewed = {
            measure: measure.find_discrepancy(masses, uniform[measure])
            for measure, masses in tables.items()
            if measure in uniform and _is_skewed(measure, masses, uniform[measure])
        }
        if not skewed:
            return
        measure, event = max(
            skewed.items(), key=lambda item: item[1].size - _POSITION_PENALTY * bool(item[0].path.pooled)
        )
        message = (
            f"{measure.describe_event(event)} in {format_estimate(event.p)} of cases under local, "
            f"but in {format_estimate(event.reference)} among all solutions."
        )
        if cause := self._find_cause(measure, event):
            related = cause, "This choice has no weights, so it ignores how many solutions each option has."
        elif event.size < _MIN_DRAW_ORDER_SKEW:
            return
        else:
            program = context.query.program
            span = program.spans[program.entry.body.site]
            related = span, "Each draw here is uniform, however few solutions it leaves for later draws."
        fixes = list(self._measure_fixes(cause, measure, event))
        hint = (
            " ".join(f"{fix.title}." for fix in fixes) or "`uniform (…)` makes all solutions equally likely."
        )
        context.add_warning("skewed-field", message, hint, [related], *fixes)

    def _iterate_measures(self, unknowns: Sequence[Value]) -> Iterator[tuple[_Measure, int]]:
        """Shapes are exempt: under the uniform distribution, nearly every value has the maximum size."""
        singles = []
        for root, value in zip(self._paths.roots, unknowns, strict=True):
            for path, observation in iterate_observations(root, value):
                is_scalar = path.kind != "length" and not any(each.arity for each in path.constructors)
                # `matches` weights its strings by length.
                if is_scalar and not (self._has_regex and path.kind == "character"):
                    assert isinstance(observation, int)
                    yield _Measure(path), observation
                    if not path.is_repeated and not path.pooled:
                        singles.append((path, observation))
        for (first, left), (second, right) in combinations(singles[:_MAX_COMPARED_FIELDS], 2):
            if first.sort is second.sort:
                yield _Measure(first, second), left == right

    def _tabulate(self, samples: Iterable[Sequence[Value]]) -> _Tables:
        counts: defaultdict[_Measure, dict[int | range, int]] = defaultdict(dict)
        totals = Counter(each for unknowns in samples for each in self._iterate_measures(unknowns))
        for (measure, observation), count in totals.items():
            counts[measure][observation] = count
        return {
            measure: FieldMasses(table)
            for measure, table in counts.items()
            if sum(table.values()) >= _MIN_OBSERVATIONS
        }

    def _tabulate_values(self, values: Iterable[Value]) -> _Tables:
        return self._tabulate(split_valuation(value, len(self._paths.roots)) for value in values)

    def _tabulate_solutions(self) -> _Tables:
        """Empty if they are not counted quickly."""
        query, deadline, rng = self._context.query, self._context.create_sampling_deadline(), Random(0)
        samples: list[Sequence[Value]] = []
        with suppress(OutOfTime):
            solutions = count_query_solutions(query.program, query.settings, deadline, _MAX_COUNTING_WORK)
            deadline = self._context.create_sampling_deadline()
            while solutions and len(samples) < _UNIFORM_SAMPLES:
                deadline.check()
                samples.append(solutions.sample(rng))
        self._context.deadline.check()
        return self._tabulate(samples)

    def _remove_weighted_fields(self, tables: _Tables, bias: int) -> _Tables:
        """Keeps the fields whose distribution stays the same when the written weights change."""
        profiler = self._context.create_profiler(self._context.query, bias=bias)
        biased = self._tabulate_values(profiler.values)
        return {
            measure: masses
            for measure, masses in tables.items()
            if measure in biased
            and measure.find_discrepancy(masses, biased[measure]).size < _MIN_WEIGHT_EFFECT
        }

    def _find_cause(self, measure: _Measure, event: Discrepancy) -> Span | None:
        """The unweighted choice with the option that correlates best with `event`."""
        profiler = self._context.profiler
        event_counts = [
            sum(
                each == measure and event.low <= observation <= event.high
                for each, observation in self._iterate_measures(
                    split_valuation(value, len(self._paths.roots))
                )
            )
            for value in profiler.values
        ]
        scores = []
        for option in set().union(*profiler.unweighted_options):
            with suppress(StatisticsError):
                option_counts = [counts[option] for counts in profiler.unweighted_options]
                scores.append((abs(correlation(event_counts, option_counts)), option[0]))
        score, site = max(scores, default=(0, 0))
        return self._context.query.program.spans[site] if score >= _MIN_CORRELATION else None

    def _measure_fixes(self, cause: Span | None, measure: _Measure, event: Discrepancy) -> Iterator[QuickFix]:
        """Of each kind, the first edit that removes at least two thirds of the discrepancy."""
        context, deadline = self._context, self._context.create_fix_deadline()
        generator = EditGenerator(context.checked, context.query, deadline)
        early_draws = generator.iterate_early_draws([cause] if cause else [], context.profiler)
        for candidates in early_draws, generator.iterate_uniform_edits(cause):
            with suppress(OutOfTime):
                for candidate in candidates:
                    p = self._measure_event(candidate, measure, event, deadline)
                    if p is not None and abs(p - float(event.reference)) <= event.size / 3:
                        yield candidate.describe_fix(
                            f"from {format_estimate(event.p)} to {format_estimate(p)}"
                        )
                        break

    def _measure_event(
        self, candidate: Candidate, measure: _Measure, event: Discrepancy, deadline: Deadline
    ) -> float | None:
        masses = self._tabulate_values(SamplingProfiler(candidate.query, deadline).values).get(measure)
        return float(masses.get_mass(event.low, event.high)) if masses else None


def _may_be_skewed(measure: _Measure, masses: FieldMasses) -> bool:
    """A field that is even over its own values is never reported."""
    if measure.other:
        return bool(masses.get_mass(1, 1) >= MIN_REPORTED_SKEW)
    even = FieldMasses({range(masses.minimum, masses.maximum + 1): 1})
    return (
        masses.minimum == masses.maximum
        or measure.find_discrepancy(masses, even).size >= MIN_REPORTED_SKEW / 2
    )


def _is_skewed(measure: _Measure, masses: FieldMasses, uniform: FieldMasses) -> bool:
    """It must also be less diverse than under `uniform`, which can itself concentrate on a few values."""
    event = measure.find_discrepancy(masses, uniform)
    if measure.other:
        return bool(event.p - event.reference >= MIN_REPORTED_SKEW)
    bins = build_bins(measure.path, masses, uniform)
    loss = _compute_entropy(each.uniform for each in bins) - _compute_entropy(each.p for each in bins)
    return event.size >= MIN_REPORTED_SKEW and loss >= _MIN_ENTROPY_LOSS


def _compute_entropy(shares: Iterable[SupportsFloat | None]) -> float:
    return -sum(float(share) * log(float(share)) for share in shares if share)
