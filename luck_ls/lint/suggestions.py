"""Measured edits for a failed expectation, and for a tuning target that weights cannot reach."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gmpy2 import mpq

from luck_ls.backtracking.loader import load_strategy
from luck_ls.backtracking.strategy import Strategy
from luck_ls.inference.compiled_query import CompiledQuery, Feature
from luck_ls.inference.distribution import compute_distribution
from luck_ls.inference.requests import DEFAULT_OPTIONS, SolverOptions
from luck_ls.inference.results import ZERO, Distribution
from luck_ls.ir.lowering import lower_feature, lower_query
from luck_ls.lint.edits import Candidate, EditGenerator
from luck_ls.lint.expectation_parser import ParsedExpectation
from luck_ls.lint.expectations import decide_expectation
from luck_ls.lint.sampling_profiler import SamplingProfiler
from luck_ls.syntax.diagnostics import LuckError, QuickFix
from luck_ls.typecheck.checker import CheckedModule, check_edited
from luck_ls.util.deadline import Deadline, OutOfTime
from luck_ls.util.numbers import format_percent, format_real
lazy from luck_ls.tuning.results import Tuning
lazy from luck_ls.tuning.targets import MeanTarget, SharesTarget, TuningTarget, UniformTarget
lazy from luck_ls.tuning.tuner import tune_weights

_KIND_SECONDS = 2.0
_CANDIDATE_SECONDS = 1.0
_TUNING_MARGIN = mpq(1, 20)
"""The distance of a tuning target from a one-sided bound: absolute for `P`, and relative for `mean`."""


def _list_edit_kinds(
    checked: CheckedModule, query: CompiledQuery, deadline: Deadline
) -> list[Iterator[Candidate]]:
    generator = EditGenerator(checked, query, deadline)
    profiler = SamplingProfiler(query, deadline.at_most(_CANDIDATE_SECONDS))
    choices = {query.program.spans[site] for site in profiler.choice_sites - profiler.weighted_sites}
    early_draws = generator.iterate_early_draws(choices, profiler)
    return [generator.iterate_draw_moves(), early_draws, generator.iterate_uniform_edits()]


def find_expectation_fixes(
    checked: CheckedModule, query: CompiledQuery, expectation: ParsedExpectation, deadline: Deadline
) -> Iterator[QuickFix]:
    """Of each kind of edit, the first after which `expectation` passes."""
    for candidates in (
        *_list_edit_kinds(checked, query, deadline),
        _tune(checked, query, expectation, deadline),
    ):
        kind_deadline = deadline.at_most(_KIND_SECONDS)
        with suppress(OutOfTime):
            for candidate in candidates:
                with suppress(LuckError):
                    timeout = deadline.at_most(_CANDIDATE_SECONDS)
                    result = decide_expectation(candidate.checked, candidate.query, expectation, timeout)
                    if result and result.value is not None:
                        value = (format_percent if expectation.is_probability else format_real)(result.value)
                        prefix = "" if result.method == "exact" else "about "
                        yield candidate.describe_fix(f"`{expectation.name}` becomes {prefix}{value}")
                        break
                kind_deadline.check()


def _tune(
    checked: CheckedModule, query: CompiledQuery, expectation: ParsedExpectation, deadline: Deadline
) -> Iterator[Candidate]:
    if expectation.expression is None or expectation.strategy is None:
        return
    with suppress(LuckError):
        text = " ".join([expectation.expression.text, *map(str, expectation.event or ())])
        feature = Feature(text, lower_feature(checked, query.program, text))
        strategy, timeout = load_strategy(expectation.strategy), deadline.at_most(_KIND_SECONDS)
        tuning = tune_weights(
            checked, query, strategy, feature, *_select_target(expectation), DEFAULT_OPTIONS, timeout
        )
        if tuning.edits:
            edited = check_edited(checked, tuning.edits)
            edited_query = replace(query, program=lower_query(edited, query.text)[1])
            yield Candidate(
                QuickFix("Tune the weights", tuple(tuning.edits)), expectation.span, edited, edited_query
            )


def _select_target(expectation: ParsedExpectation) -> tuple[TuningTarget, mpq]:
    """A target and a tolerance within which the conditions of `expectation` hold."""
    (relation, low), (_, high) = expectation.conditions[0], expectation.conditions[-1]
    if len(expectation.conditions) == 1 and relation != "==":
        width = 2 * _TUNING_MARGIN * (1 if expectation.is_probability else abs(low) or 1)
        low, high = (low - width, low) if relation[0] == "<" else (low, low + width)
    if expectation.is_probability:
        low, high = max(low, ZERO), min(high, mpq(1))
        return SharesTarget({"True": (low + high) / 2}), (high - low) / 4
    return MeanTarget((low + high) / 2), (high - low) / 4 / (abs(low + high) / 2 or 1)


def tune_or_suggest(
    checked: CheckedModule,
    query: CompiledQuery,
    strategy: Strategy,
    feature: Feature,
    target: TuningTarget,
    tolerance: mpq,
    options: SolverOptions,
    deadline: Deadline,
) -> Tuning:
    """`tune_weights`. If weights miss the target, its notes or error name edits that come closer."""

    def suggest_edits(closest_error: mpq | None) -> list[str]:
        if feature.program is None or not isinstance(target, MeanTarget | SharesTarget | UniformTarget):
            return []
        timeout = deadline.at_most(2 * _KIND_SECONDS)
        return _suggest_tuning_edits(checked, query, strategy, feature.text, target, closest_error, timeout)

    try:
        tuning = tune_weights(checked, query, strategy, feature, target, tolerance, options, deadline)
    except LuckError as error:
        diagnostic = error.diagnostics[0]
        if diagnostic.code == "cannot-tune" and (suggestions := suggest_edits(None)):
            raise LuckError(replace(diagnostic, hint=" ".join(suggestions))) from None
        raise
    return tuning if tuning.met else replace(tuning, notes=[*tuning.notes, *suggest_edits(tuning.error)])


def _suggest_tuning_edits(
    checked: CheckedModule,
    query: CompiledQuery,
    strategy: Strategy,
    feature: str,
    target: TuningTarget,
    closest_error: mpq | None,
    deadline: Deadline,
) -> list[str]:
    """A sentence for each kind of edit that at least halves `closest_error`, or else the present error."""

    def compute_feature(module: CheckedModule, compiled: CompiledQuery) -> Distribution:
        program = lower_feature(module, compiled.program, feature)
        timeout = deadline.at_most(_CANDIDATE_SECONDS)
        return compute_distribution(compiled, strategy, Feature(feature, program), None, timeout)

    def compute_error(result: Distribution) -> mpq | None:
        masses = dict.fromkeys(before.get_masses(), ZERO) | result.get_masses()
        if not masses or result.unexplored or (isinstance(target, MeanTarget) and result.mean is None):
            return None
        return mpq(target.create_objective(list(masses)).compute_error(list(masses.values())))

    suggestions = []
    with suppress(OutOfTime, LuckError):
        before = compute_feature(checked, query)
        baseline = closest_error or compute_error(before)
        for candidates in _list_edit_kinds(checked, query, deadline) if baseline else ():
            for candidate in candidates:
                with suppress(LuckError):
                    after = compute_feature(candidate.checked, candidate.query)
                    if baseline and (error := compute_error(after)) is not None and error <= baseline / 2:
                        effect = f"{'' if after.method == 'exact' else 'about '}{format_percent(error)}"
                        suggestions.append(
                            f"{candidate.fix.title}: the distance from the target becomes {effect}."
                        )
                        break
    return suggestions
