"""The state that the health checks of one query share."""

from dataclasses import replace
from functools import cached_property, partial

from gmpy2 import mpq

from luck_ls.backtracking.strategy import Strategy
from luck_ls.explain.blame import find_weight_site, get_program_span
from luck_ls.inference.blame import format_reason
from luck_ls.inference.compiled_query import CompiledQuery, Feature
from luck_ls.inference.distribution import DistributionQuestion, compute_distribution
from luck_ls.inference.requests import DistributionRequest, RequestedMethod, SolverOptions
from luck_ls.inference.results import Distribution
from luck_ls.ir.lowering import lower_feature
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.lint.sampling_profiler import SamplingProfiler
from luck_ls.runtime.choice_points import Environment
from luck_ls.runtime.choices import OptionSet
from luck_ls.sampling.guided import TraceSearch
from luck_ls.syntax.diagnostics import Diagnostic, QuickFix
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.numbers import format_fraction, format_percent
from luck_ls.util.text import shorten_text

_MAX_VALUE_LENGTH = 80
_MAX_UNEXPLORED = mpq(1, 100)
_SAMPLES = 2_000
_MIN_SAMPLES = 100
_EXACT_SECONDS = 1.0
_FIX_SECONDS = 3.0


class LintContext:
    """Each figure is exact if that takes at most `_EXACT_SECONDS`, and otherwise an estimate."""

    def __init__(self, checked: CheckedModule, query: CompiledQuery, span: Span, deadline: Deadline) -> None:
        self.checked = checked
        self.query = query
        self.span = span
        self.deadline = deadline
        self.warnings: dict[str, list[Diagnostic]] = {}
        self.is_complete = True
        """False if `deadline` passed before a figure had even an estimate."""
        self._exact_seconds = min(_EXACT_SECONDS, deadline.remaining / 5)
        self._tries_exact = True

    @cached_property
    def pi(self) -> Distribution:
        """Without its outcomes."""
        result = self.measure_failures(self.checked, self.query, self.deadline)
        self.is_complete &= _is_informative(result)
        self._tries_exact = result.method != "estimate"
        return result

    @cached_property
    def profiler(self) -> SamplingProfiler:
        return self.create_profiler(self.query)

    @cached_property
    def sample_texts(self) -> list[str]:
        return [self.query.program.valuation_text.show(value) for value in self.profiler.values]

    def create_profiler(self, query: CompiledQuery, *, bias: int | None = None) -> SamplingProfiler:
        profiler = SamplingProfiler(query, self.create_sampling_deadline(), bias=bias)
        self.deadline.check()
        return profiler

    def create_exact_deadline(self) -> Deadline:
        return self.deadline.at_most(self._exact_seconds)

    def create_sampling_deadline(self) -> Deadline:
        """For seeded work that has its own limit, which normally ends it first."""
        return self.deadline.at_most(3 * self._exact_seconds)

    def create_fix_deadline(self) -> Deadline:
        return self.deadline.at_most(_FIX_SECONDS)

    def measure_failures(
        self, checked: CheckedModule, query: CompiledQuery, deadline: Deadline
    ) -> Distribution:
        constant = Feature("0", lower_feature(checked, query.program, "0"))
        return self._compute_distribution(query, None, constant, deadline)

    def compute_feature_distribution(self, strategy: Strategy | None, feature: str) -> Distribution:
        """Raises `OutOfTime`."""
        result = self._compute_distribution(
            self.query, strategy, self._compile_feature(feature), self.deadline
        )
        if not _is_informative(result):
            raise OutOfTime
        return result

    def compute_exact_distribution(
        self, strategy: Strategy | None, feature: str | None, top: int | None
    ) -> Distribution | None:
        if self.pi.method != "exact":
            return None
        compiled = None if feature is None else self._compile_feature(feature)
        request = DistributionRequest(self.query, strategy, compiled, top, SolverOptions("exact"))
        result = DistributionQuestion(request, self.create_exact_deadline()).solve(checks_method=False)
        return result if result.method == "exact" and result.groups else None

    def _compile_feature(self, text: str) -> Feature:
        return Feature(text, lower_feature(self.checked, self.query.program, text))

    def _compute_distribution(
        self, query: CompiledQuery, strategy: Strategy | None, feature: Feature, deadline: Deadline
    ) -> Distribution:
        compute = partial(compute_distribution, query, strategy, feature, None)
        method: RequestedMethod = "auto" if self._tries_exact else "estimate"
        result = compute(deadline.at_most(self._exact_seconds), method=method, samples=_SAMPLES)
        if _is_informative(result):
            return result
        estimate = compute(deadline, method="estimate", samples=_MIN_SAMPLES)
        return replace(estimate, notes=[*result.notes, *estimate.notes])

    def get_failure_notes(self, limit: int) -> list[tuple[Span, str]]:
        notes = []
        for part in self.pi.blame[:limit]:
            share = format_share(part.p, self.pi)
            notes.append((part.span, f"{format_reason(part.reason).capitalize()}, in {share} of runs."))
            notes += [(caller, "It is called from here.") for caller in part.callers[:1]]
        return notes

    def find_likeliest_option(self, value: Value) -> list[tuple[Span, str]]:
        """A note on the likeliest option in a trace of `value`."""
        search = _OptionRecorder(self.query.program, self.query.settings, value)
        if not any(search.find_traces(self.create_exact_deadline())) or not search.options:
            return []
        q, site = max(search.options, key=lambda option: option[0])
        return [(self.query.program.spans[site], f"This is taken with probability {format_fraction(q)}.")]

    def add_warning(
        self, code: str, message: str, hint: str, related: list[tuple[Span, str]], *fixes: QuickFix
    ) -> None:
        notes = tuple((get_program_span(self.query.program, span), note) for span, note in related)
        warning = Diagnostic(code, self.span, message, hint, "warning", notes, fixes)
        self.warnings.setdefault(code, []).append(warning)


class _OptionRecorder(TraceSearch):
    """Records the probability and the weight's site of each option that the last run took."""

    def begin_run(self, unknowns: Environment) -> None:
        self.options: list[tuple[mpq, Site]] = []
        super().begin_run(unknowns)

    def record_option(self, option_set: OptionSet, index: int) -> None:
        site = find_weight_site(option_set.point, option_set.weights, index)[1]
        self.options.append((option_set.data[index], site))


def _is_informative(result: Distribution) -> bool:
    return result.unexplored <= _MAX_UNEXPLORED and (result.samples is None or result.samples >= _MIN_SAMPLES)


def format_estimate(p: mpq | float) -> str:
    return "under 1%" if p < 0.005 else f"about {min(float(p), 0.99):.0%}"


def format_share(p: mpq, distribution: Distribution) -> str:
    if distribution.method == "estimate":
        return format_estimate(p)
    return (
        format_percent(p)
        if format_percent(p) == format_percent(p + distribution.unexplored)
        else f"at least {int(p * 100)}%"
    )


def abbreviate_value(context: LintContext, value: Value) -> str:
    return f"`{shorten_text(context.query.program.valuation_text.show(value), _MAX_VALUE_LENGTH)}`"
