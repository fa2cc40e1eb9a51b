"""Warnings about the shape of ρ under `local`."""

from collections import Counter
from itertools import batched
from math import exp, floor, log

from gmpy2 import mpq

from luck_ls.backtracking.distances import compute_distances
from luck_ls.backtracking.loader import load_strategy
from luck_ls.inference.graph_strategies import compute_strategy_metrics
from luck_ls.inference.outcomes import compute_size
from luck_ls.inference.results import ZERO
from luck_ls.lint.context import LintContext, abbreviate_value, format_estimate, format_share
from luck_ls.util.numbers import format_integer, format_percent, format_real
from luck_ls.util.text import quote_code

_LOCAL, _RESTART = load_strategy("local"), load_strategy("restart")
_MAJORITY = mpq(1, 2)
_MIN_SIZE_SPREAD = 2
_BATCH_SIZE = 100
_MAX_LISTED = 500
_MIN_DOMINATED_VALUES = 4
_MIN_SINGLETON_FRACTION = 0.03
"""If this many samples are unique, the query has many more values than were sampled."""
_MIN_DIVERGENCE = 0.5
_MIN_DIVERGENCE_SAMPLES = 200


def check_trivial(context: LintContext) -> None:
    """A value is trivial if it has the minimum size, and at most one node for each unknown."""
    sizes = [compute_size(value) for value in context.profiler.values]
    minimum = min(sizes, default=0)
    if not sizes or minimum > len(context.query.unknowns) or sizes.count(minimum) < len(sizes) * _MAJORITY**2:
        return
    rho = context.compute_feature_distribution(_LOCAL, "@size")
    masses = {int(size): p for size, p in rho.get_masses().items()}
    if masses.get(minimum, 0) < _MAJORITY or max(masses) < minimum + _MIN_SIZE_SPREAD:
        return
    mean = ""
    if rho.mean and rho.method == "exact":
        mean = f", and the mean size is {format_real(rho.mean)} of a possible {format_integer(max(masses))}"
    example = context.profiler.values[sizes.index(minimum)]
    hint = "Give the recursive branch more weight. Tuning the feature `@size` to a mean finds the weights."
    related = context.find_likeliest_option(example)
    if context.pi.fail >= _MAJORITY:
        pi = context.compute_feature_distribution(None, "@size")
        if pi.get_masses().get(str(minimum), ZERO) < _MAJORITY**2:
            hint = "The weights favour larger values, but those mostly end in ∅. Make them fail less often."
            related = context.get_failure_notes(1)
    context.add_warning(
        "trivial-values",
        f"{'Most' if masses[minimum] > _MAJORITY else 'Half of the'} values are trivial: under local, "
        f"{format_share(masses[minimum], rho)} are as small as {abbreviate_value(context, example)}{mean}.",
        hint,
        related,
    )


def check_duplicates(context: LintContext) -> None:
    """With few values, duplicates are unavoidable, so only a dominant value is reported."""
    texts = context.sample_texts
    counts = Counter(texts)
    if "trivial-values" in context.warnings or len(texts) < _BATCH_SIZE:
        return
    batches = [batch for batch in batched(texts, _BATCH_SIZE, strict=False) if len(batch) == _BATCH_SIZE]
    distinct_count = sum(len(set(batch)) for batch in batches) / len(batches)
    if distinct_count > _BATCH_SIZE * 0.6:
        return
    if rho := context.compute_exact_distribution(_LOCAL, None, _MAX_LISTED):
        # An omitted value counts as always new, so the number of duplicates is a lower bound.
        distinct_count = sum(1 - (1 - float(each.p)) ** _BATCH_SIZE for each in rho.outcomes)
        distinct_count += _BATCH_SIZE * float(rho.omitted)
        top, top_p, _ = next(rho.outcomes)
        has_many_values, value_count = bool(rho.omitted), rho.valuations or len(rho.as_dict())
        share, bound, count_prefix = format_percent(top_p), "at least", "" if rho.valuations else "at least "
    else:
        ((top, top_count),) = counts.most_common(1)
        top_p, value_count = mpq(top_count, len(texts)), len(counts)
        has_many_values = [*counts.values()].count(1) >= _MIN_SINGLETON_FRACTION * len(texts)
        share, bound, count_prefix = format_estimate(top_p), "about", "at least "
    values = f"{count_prefix}{format_integer(value_count)} values"
    if has_many_values and distinct_count < _BATCH_SIZE * _MAJORITY:
        message = (
            f"Most samples are duplicates: under local, {bound} {floor(_BATCH_SIZE - distinct_count)} in "
            f"{_BATCH_SIZE} repeat an earlier one on average, though there are {values}. "
            f"The likeliest, {quote_code(top)}, has {share}."
        )
        hint = "Move weight to the branches that have many values. Tuning can even out a feature."
    elif top_p > _MAJORITY and value_count >= _MIN_DOMINATED_VALUES:
        message = f"One of {values} dominates: under local, {quote_code(top)} has {share}."
        hint = "With so few values, consider testing each one once. To sample them evenly, use `uniform`."
    else:
        return
    related = (
        context.find_likeliest_option(context.profiler.values[texts.index(top)]) if top in counts else []
    )
    context.add_warning("duplicate-values", message, hint, related)


def check_backtracking(context: LintContext) -> None:
    pi = context.pi
    # ρ is at least π, which keeps the divergence below -log(1 - ∅).
    if not 1 - exp(-_MIN_DIVERGENCE) <= pi.fail < 1:
        return
    divergence = _compute_exact_divergence(context)
    measure = "the KL divergence is" if divergence is not None else "the KL divergence of the sizes is about"
    if divergence is None:
        divergence = _estimate_size_divergence(context)
    if divergence >= _MIN_DIVERGENCE:
        context.add_warning(
            "skewed-backtracking",
            f"Backtracking takes ρ far from π: under local {measure} {format_real(divergence)}, "
            f"because {format_share(pi.fail, pi)} of runs end in ∅ and are repaired nearby.",
            "Give a branch weight 0 where it cannot succeed, or sample with the strategy `restart`.",
            context.get_failure_notes(1),
        )


def _compute_exact_divergence(context: LintContext) -> float | None:
    if context.pi.method != "exact":
        return None
    metrics = compute_strategy_metrics(context.query, _LOCAL.name, context.create_exact_deadline())
    if metrics and metrics.kl is not None:
        return metrics.kl
    # Several traces give one value, so the divergence needs every value.
    if len(set(context.sample_texts)) > _MAX_LISTED:
        return None
    p, rho = (context.compute_exact_distribution(each, None, _MAX_LISTED) for each in (_RESTART, _LOCAL))
    return compute_distances(p.as_dict(), rho.as_dict()).kl if p and rho and not rho.omitted else None


def _estimate_size_divergence(context: LintContext) -> float:
    """Estimates a lower bound: the divergence of the best split into smaller and larger values."""
    pi = context.compute_feature_distribution(None, "@size")
    masses = sorted((int(size), float(p / (1 - pi.fail))) for size, p in pi.get_masses().items())
    sizes = [compute_size(value) for value in context.profiler.values]
    if min(len(sizes), (pi.samples or _MIN_DIVERGENCE_SAMPLES**2) * (1 - pi.fail)) < _MIN_DIVERGENCE_SAMPLES:
        return 0.0
    divergence = p = 0.0
    for bound, mass in masses:
        p += mass
        # The pseudo-counts keep the logarithms finite.
        rho = (sum(size <= bound for size in sizes) + 1) / (len(sizes) + 2)
        terms = [a * log(a / b) for a, b in ((p, rho), (1 - p, 1 - rho)) if a > 0]
        divergence = max(divergence, sum(terms))
    return divergence
