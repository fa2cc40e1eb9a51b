"""Tuned weights, with the distribution before and after."""

from collections import defaultdict
from collections.abc import Iterator

from gmpy2 import mpq

from luck_ls.inference.blame import quote_source
from luck_ls.render.json import Json, serialize_distribution, serialize_location
from luck_ls.render.layout import PLAIN, Layout, TableColumn, format_bar, format_heading, join_paragraphs
from luck_ls.render.locations import format_location
from luck_ls.tuning.results import Tuning
from luck_ls.tuning.targets import MAX_FACTOR, EntropyTarget, MeanTarget, SharesTarget, TuningTarget
from luck_ls.util.numbers import format_counted_noun, format_percent, format_real, is_short
from luck_ls.util.text import escape_control_characters

_MAX_LISTED_SHARES = 5
_MAX_ROWS = 40
_BAR_LENGTH = 12


def format_target(target: TuningTarget) -> str:
    if isinstance(target, MeanTarget):
        return f"a mean of {_format_number(target.mean)}"
    if isinstance(target, EntropyTarget):
        return "the greatest entropy" + (" of whole values" if target.of_values else "")
    return "the given shares" if isinstance(target, SharesTarget) else "a uniform distribution"


def _format_number(number: mpq) -> str:
    text = format_real(number)
    return text if is_short(number) and mpq(text.replace(",", "")) == number else f"≈{text}"


def summarize_tuning(tuning: Tuning) -> str:
    """In one line."""
    target, mean = tuning.target, tuning.after.mean
    if entropy := tuning.entropy:
        subject = "The estimated entropy" if entropy.method == "estimate" else "The entropy"
        change = (
            f"goes from {entropy.before:,.2f} to {entropy.after:,.2f}"
            if tuning.edits
            else f"stays at {entropy.after:,.2f}"
        )
        return " ".join([f"{subject} {change} bits.", *tuning.notes])
    if not isinstance(target, MeanTarget) or mean is None:
        reached = f"{format_percent(tuning.error)} of the probability is misplaced"
    elif target.mean:
        reached = f"the mean is {_format_number(mean)}, off by {format_percent(tuning.error)}"
    else:
        reached = f"the mean is {_format_number(mean)}"
    if tuning.method == "estimate":
        reached += f" (estimated from {format_counted_noun(tuning.after.samples or 0, 'sample')})"
    if not tuning.met:
        closest = "With the closest weights found," if tuning.edits else "No closer weights were found, and"
        return " ".join([f"Target missed. {closest} {reached}.", *_describe_reach(tuning), *tuning.notes])
    return f"Target met: {reached}." if tuning.edits else f"The weights already meet the target: {reached}."


def _describe_reach(tuning: Tuning) -> Iterator[str]:
    """What weights alone can achieve. The search is local, so only `unreachable` is stated as certain."""
    target = tuning.target
    if tuning.unreachable:
        yield "Weights alone cannot reach this target."
    if isinstance(target, MeanTarget) and tuning.mean_range:
        low, high = tuning.mean_range
        if low <= target.mean <= high:
            yield "The target is within reach, but needs a larger tolerance."
        elif not tuning.unreachable:
            yield "Weights alone cannot reach this target, as far as a local search can tell."
        means = f"{_format_number(low)} to {_format_number(high)}"
        yield f"Weights from 1 to {MAX_FACTOR:,} gave means from {means}."
    elif isinstance(target, SharesTarget):
        shares = target.sum_shares(tuning.after.get_masses())
        listed = [f"{value}={format_percent(share)}" for value, share in shares.items()][:_MAX_LISTED_SHARES]
        yield f"The closest shares are {', '.join(listed)}{', …' * (len(shares) > len(listed))}."


def format_tuning(tuning: Tuning, layout: Layout = PLAIN) -> str:
    before, after = tuning.before, tuning.after
    title = f"tuning for {format_target(tuning.target)} under {before.strategy}, {tuning.method}"
    changes = [
        [
            format_location(change.span),
            escape_control_characters(change.before),
            escape_control_characters(change.after),
            quote_source(change.span),
        ]
        for change in tuning.changes
    ]
    facts = [
        f"{name}: {_format_number(old)} before, {_format_number(new)} after"
        for name, old, new in (
            ("Mean", before.mean, after.mean),
            ("Expected steps", before.steps, after.steps),
        )
        if old is not None and new is not None
    ]
    columns = [TableColumn(), TableColumn("before"), TableColumn("after"), TableColumn("weight of")]
    return join_paragraphs(
        [format_heading(f"{before.feature} in {before.query}", title, layout)],
        list(_format_table(tuning, layout)),
        facts,
        layout.format_table(columns, changes) if changes else [],
        [escape_control_characters(summarize_tuning(tuning))],
    )


def _format_table(tuning: Tuning, layout: Layout) -> Iterator[str]:
    sides = [defaultdict(mpq, each.get_masses()) for each in (tuning.before, tuning.after)]
    values = sorted(sides[0] | sides[1], key=lambda value: -max(side[value] for side in sides))
    listed, others = values[:_MAX_ROWS], values[_MAX_ROWS:]
    scale = max(side[listed[0]] for side in sides)
    if tuning.before.mean is not None:
        listed.sort(key=mpq)
    rows = [
        [
            *[
                cell
                for side in sides
                for cell in (format_percent(side[value]), format_bar(side[value] / scale, _BAR_LENGTH))
            ],
            value,
        ]
        for value in listed
    ]
    if others:
        rest = [cell for side in sides for cell in (format_percent(sum(side[value] for value in others)), "")]
        rows.append([*rest, f"… {format_counted_noun(len(others), 'other value')}"])
    columns = [
        each
        for name in ("before", "after")
        for each in (TableColumn(name, right=True), TableColumn(role="bar"))
    ]
    yield from layout.format_table(
        [*columns, TableColumn(escape_control_characters(tuning.before.feature or ""))], rows
    )


def serialize_tuning(tuning: Tuning) -> Json:
    target, before, means, entropy = tuning.target, tuning.before, tuning.mean_range, tuning.entropy
    if isinstance(target, SharesTarget):
        target_json: Json = {"shares": {value: str(share) for value, share in target.shares.items()}}
    elif isinstance(target, EntropyTarget):
        target_json = {"entropy": "values" if target.of_values else "feature"}
    else:
        target_json = {"mean": str(target.mean)} if isinstance(target, MeanTarget) else {"uniform": True}
    return {
        "query": before.query,
        "feature": before.feature,
        "strategy": before.strategy,
        "target": target_json,
        "tolerance": str(tuning.tolerance),
        "method": tuning.method,
        **({"entropy": {"before": entropy.before, "after": entropy.after}} if entropy else {}),
        "met": tuning.met,
        "error": str(tuning.error),
        "errorBefore": str(tuning.error_before),
        "unreachable": tuning.unreachable,
        **({"reachable": {"low": str(means[0]), "high": str(means[1])}} if means else {}),
        "verdict": summarize_tuning(tuning),
        "weights": [
            {**serialize_location(change.span), "before": change.before, "after": change.after}
            for change in tuning.changes
        ],
        "edits": [{**serialize_location(edit.span), "text": edit.text} for edit in tuning.edits],
        "before": serialize_distribution(before),
        "after": serialize_distribution(tuning.after),
    }
