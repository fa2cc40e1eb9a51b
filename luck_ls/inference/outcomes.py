"""The outcome of a run, and the summary of a table of outcomes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gmpy2 import mpq, mpz

from luck_ls.inference.compiled_query import CompiledQuery, Feature, FeatureFunction, locate_errors
from luck_ls.inference.evaluation import ExpressionEvaluator
from luck_ls.inference.histograms import MAX_BINS, build_histogram
from luck_ls.inference.results import ZERO, Bin, Blame, Distribution, OutcomeGroup, ResultNote
from luck_ls.ir.printer import show_value
from luck_ls.ir.values import Value, is_tuple, split_valuation
from luck_ls.runtime.outcomes import Failure
from luck_ls.runtime.tree_nodes import Success
from luck_ls.util.deadline import Deadline
lazy from luck_ls.inference.callers import get_caller_index

_INTEGER = re.compile(r"-?[0-9]+")


def make_feature_function(
    query: CompiledQuery, feature: Feature | None, deadline: Deadline
) -> FeatureFunction | None:
    if feature is None:
        return None
    if feature.evaluate is not None:
        return feature.evaluate
    program = feature.program
    if program is None:
        return lambda success: format_labels([label for _, label in success.observed])
    evaluator = ExpressionEvaluator(program, query.settings, deadline)
    unknown_count = len(query.unknowns)

    def evaluate_feature(success: Success) -> str:
        with locate_errors(program):
            return program.result_text.show(evaluator.value(split_valuation(success.value, unknown_count)))

    return evaluate_feature


def format_labels(labels: Sequence[Value]) -> str:
    return join_labels([show_value(label) for label in labels])


def join_labels(texts: Sequence[str]) -> str:
    """A single label is printed as itself, and any other number of labels as a list."""
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def compute_size(value: Value) -> int:
    """The feature `@size`: the number of constructors with fields, other than tuples."""
    size = 0
    subterms = [value]
    for subterm in subterms:
        if type(subterm) is tuple and len(subterm) > 1:
            size += not is_tuple(subterm[0])
            subterms += subterm[1:]
    return size


def group_by_probability(masses: Mapping[str, mpq]) -> dict[mpq, list[str]]:
    groups: dict[mpq, list[str]] = {}
    for text, p in masses.items():
        groups.setdefault(p, []).append(text)
    return groups


def select_top_outcomes(groups: Mapping[mpq, Sequence[str]], top: int | None) -> list[OutcomeGroup]:
    selected = []
    for p in sorted(groups, reverse=True):
        if top == 0:
            break
        selected.append(OutcomeGroup(p, groups[p] if top is None else groups[p][:top]))
        top = None if top is None else top - len(selected[-1].values)
    return selected


def sum_mass(groups: Sequence[OutcomeGroup]) -> mpq:
    return sum((group.p * len(group.values) for group in groups), ZERO)


def add_outcome_groups(
    result: Distribution, groups: Mapping[mpq, Sequence[str]], total: mpq, top: int | None
) -> Distribution:
    """Return `result` with the `top` outcomes and the counts of `groups`, whose masses sum to `total`."""
    selected = select_top_outcomes(groups, top)
    return replace(
        result,
        groups=selected,
        omitted=total - sum_mass(selected),
        valuations=sum(map(len, groups.values())),
        collision=_compute_collision_probability(groups, total),
    )


def add_outcome_masses(
    result: Distribution, masses: Mapping[str, mpq], total: mpq, top: int | None
) -> Distribution:
    """Like `add_outcome_groups`. An integer feature also gets its mean, and its histogram if it is wide."""
    result = add_outcome_groups(result, group_by_probability(masses), total, top)
    if result.feature is None or not masses or not all(map(_INTEGER.fullmatch, masses)):
        return result
    # `int` alone refuses more than 4,300 digits.
    integer_masses = {int(mpz(text)): p for text, p in masses.items()}
    mean = sum((p * mpq(value) for value, p in integer_masses.items()), ZERO) / total
    is_binned = len(masses) > MAX_BINS and all(type(p) is mpq for p in masses.values())
    return replace(result, mean=mean, histogram=build_histogram(integer_masses) if is_binned else None)


def _compute_collision_probability(groups: Mapping[mpq, Sequence[str]], total: mpq) -> mpq | None:
    """Of two successful runs. None for symbolic masses, which are too expensive to square."""
    if not groups or any(type(p) is not mpq for p in groups):
        return None
    return sum((p * p * len(values) for p, values in groups.items()), ZERO) / total**2


def normalize_masses(result: Distribution, total: mpq) -> Distribution:
    histogram = result.histogram
    return replace(
        result,
        groups=[OutcomeGroup(group.p / total, group.values) for group in result.groups],
        omitted=result.omitted / total,
        unexplored=result.unexplored / total,
        histogram=histogram
        and histogram._replace(bins=[Bin(each.low, each.high, each.p / total) for each in histogram.bins]),
    )


def condition_on_success(pi: Distribution, expected_transitions: mpq | None) -> Distribution:
    """Return ρ under `restart`: π without ∅, renormalised. `expected_transitions` is for one run."""
    if pi.diverge:
        spans = [note.span for note in pi.notes if note.span]
        return make_trapped_result(
            pi, ResultNote("Some runs never end, and no strategy leaves one.", *spans[-1:])
        )
    if pi.fail == 1:
        return make_trapped_result(pi, ResultNote("Every run ends in ∅, most often here.", pi.blame[0].span))
    return replace(
        normalize_masses(pi, 1 - pi.fail),
        fail=ZERO,
        blame=(),
        absorbing=None if pi.unexplored else True,
        steps=None if expected_transitions is None else expected_transitions / (1 - pi.fail),
    )


def make_trapped_result(result: Distribution, *notes: ResultNote) -> Distribution:
    """The answer to the request of `result` if its strategy's chain is not absorbing."""
    return Distribution(
        result.query,
        result.unknowns,
        "exact",
        (),
        result.strategy,
        result.feature,
        absorbing=False,
        notes=notes,
    )


def build_blame(query: CompiledQuery, failures: Mapping[Failure, mpq]) -> list[Blame]:
    """Merges failures by span, since specialised code has several sites for one span."""
    merged: dict[tuple[int, int, int, str], Blame] = {}
    for (site, reason), p in failures.items():
        span = query.program.spans[site]
        key = id(span.source), span.start, span.end, reason
        if key in merged:
            merged[key] = merged[key]._replace(p=merged[key].p + p)
        else:
            merged[key] = Blame(
                span, reason, p, get_caller_index(query.program, query.settings).find_callers(site)
            )
    return sorted(merged.values(), key=lambda blame: (-blame.p, blame.span.start))
