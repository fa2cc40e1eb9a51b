"""Results as JSON data, the same for the command and the language server. See docs/cli.md.

Exact numbers are strings in lowest terms. Lines and columns count from 1, in code points.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gmpy2 import mpfr, mpq

from luck_ls.inference.compiled_query import CompiledQuery
from luck_ls.inference.requested_settings import Limit, get_raised_limits
from luck_ls.inference.results import (
    Blame,
    Distribution,
    Histogram,
    OutcomeGroup,
    Profile,
    ResultNote,
    Trace,
    Traces,
)
from luck_ls.inference.strategy_results import (
    ChainReport,
    ChainState,
    Comparison,
    ProbabilityShift,
    StrategyRow,
    TrapReport,
)
from luck_ls.runtime.outcomes import Reason
from luck_ls.runtime.settings import Settings
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Span
from luck_ls.util.statistics import ConfidenceInterval

type Json = dict[str, Any]

LIMIT_JSON_NAMES: dict[Limit, str] = {"int_range": "intRange", "depth": "depth"}
_VALUES_PER_CHUNK = 1024
_UNESCAPED = bytes(range(32, 127)).translate(None, b'"\\')


def serialize_location(span: Span) -> Json:
    """The end is just past the span's last character."""
    line, column = span.source.get_position(span.start)
    end_line, end_column = span.source.get_position(span.end)
    return {
        "file": span.source.name,
        "line": line + 1,
        "column": column + 1,
        "endLine": end_line + 1,
        "endColumn": end_column + 1,
    }


def serialize_settings(settings: Settings) -> Json:
    return {"intRange": list(settings.int_range), "depth": settings.depth}


def serialize_query_settings(query: CompiledQuery) -> Json:
    """The fields that the command and the server add to every answer about `query`."""
    raised = [LIMIT_JSON_NAMES[limit] for limit in get_raised_limits(query)]
    return serialize_settings(query.settings) | {"raised": raised}


def serialize_diagnostic(diagnostic: Diagnostic) -> Json:
    return {
        **serialize_location(diagnostic.span),
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "hint": diagnostic.hint,
        "related": [{**serialize_location(span), "message": message} for span, message in diagnostic.related],
    }


def serialize_distribution(distribution: Distribution) -> Json:
    outcomes: list[Json] = []
    for group in distribution.groups:
        shared = _serialize_group(group)
        outcomes += [{"value": value, **shared} for value in group.values]
    fields: Json = {
        "query": distribution.query,
        "unknowns": list(distribution.unknowns),
        "strategy": distribution.strategy,
        "method": distribution.method,
        "outcomes": outcomes,
        "omitted": str(distribution.omitted),
        "fail": str(distribution.fail),
        "diverge": str(distribution.diverge),
        "unexplored": str(distribution.unexplored),
    }
    if distribution.strategy is not None:
        fields |= {"absorbing": distribution.absorbing, "steps": _serialize_rational(distribution.steps)}
    optional_fields = {
        "feature": distribution.feature,
        "samples": distribution.samples,
        # A string, because counts soon pass what a JSON reader keeps exactly.
        "valuations": _serialize_rational(distribution.valuations),
        "collision": _serialize_rational(distribution.collision),
        "mean": _serialize_rational(distribution.mean),
        "meanInterval": _serialize_interval(distribution.mean_interval),
        "histogram": _serialize_histogram(distribution.histogram),
        "sizes": _serialize_histogram(distribution.sizes),
        "seenOnce": {"count": distribution.seen_once_count, "values": list(distribution.seen_once)}
        if distribution.seen_once_count
        else None,
        "final": None if distribution.is_final else False,
    }
    return {
        **fields,
        **_drop_none_fields(optional_fields),
        "blame": [_serialize_blame(blame) for blame in distribution.blame],
        "notes": [_serialize_note(note) for note in distribution.notes],
    }


def stream_distribution_json(
    distribution: Distribution, labels: Distribution | None = None, *, settings: Json | None = None
) -> Iterator[str]:
    """The text of `json.dumps(serialize_distribution(distribution))`, without an object for each outcome."""
    fields = serialize_distribution(replace(distribution, groups=())) | (settings or {})
    if labels is not None:
        fields["labels"] = serialize_distribution(labels)
    # Quotes inside JSON strings are escaped, so this first occurs as the field itself.
    before, _, after = json.dumps(fields).partition('"outcomes": []')
    yield before + '"outcomes": ['
    separator = ""
    for group in distribution.groups:
        closing = '", ' + json.dumps(_serialize_group(group))[1:]
        between = closing + ', {"value": "'
        for start in range(0, len(group.values), _VALUES_PER_CHUNK):
            values = _escape_string(group.values[start : start + _VALUES_PER_CHUNK])
            yield f'{separator}{{"value": "{between.join(values)}{closing}'
            separator = ", "
    yield "]" + after


def serialize_traces(traces: Traces) -> Json:
    return {
        "query": traces.query,
        "unknowns": list(traces.unknowns),
        "traces": [serialize_trace(trace) for trace in traces.traces],
        "diverge": str(traces.diverge),
        "unexplored": str(traces.unexplored),
    }


def serialize_profile(profile: Profile) -> Json:
    return {
        "query": profile.query,
        "method": profile.method,
        **_drop_none_fields({"samples": profile.samples, "final": None if profile.is_final else False}),
        "branches": [
            {**serialize_location(branch.span), "times": str(branch.times), "share": str(branch.share)}
            for branch in profile.branches
        ],
        "draws": [
            {
                **serialize_location(draw.span),
                "times": str(draw.times),
                "values": [
                    [_serialize_rational(low), _serialize_rational(high), str(share)]
                    for low, high, share in draw.values
                ],
            }
            for draw in profile.draws
        ],
        "blame": [_serialize_blame(blame) for blame in profile.blame],
        "fail": str(profile.fail),
        "notes": [_serialize_note(note) for note in profile.notes],
    }


def serialize_comparison(comparison: Comparison) -> Json:
    return {
        "query": comparison.query,
        "unknowns": list(comparison.unknowns),
        "distance": comparison.distance,
        "stepCost": comparison.step_cost,
        "strategies": [_serialize_strategy(row) for row in comparison.rows],
        "cheapest": comparison.cheapest,
        "bestBound": comparison.best_bound,
        "bounds": [_serialize_strategy(row) for row in comparison.bounds],
        "notes": [{"message": note} for note in comparison.notes],
        **({} if comparison.is_final else {"final": False}),
    }


def serialize_chain(chain: ChainReport) -> Json:
    """`q` and `r` are sparse: each entry is `[row, column, p]`."""
    return {
        "query": chain.query,
        "strategy": chain.strategy,
        "absorbing": chain.absorbing,
        "onlySuccessesAbsorb": chain.only_successes_absorb,
        "activatedOnlyUponBacktracking": chain.activated_only_upon_backtracking,
        "atLeastPi": chain.at_least_pi,
        "steps": _serialize_rational(chain.steps),
        "transient": [_serialize_state(state) for state in chain.transient],
        "final": [_serialize_state(state) for state in chain.final],
        "q": [[row, column, str(p)] for row, column, p in chain.q],
        "r": [[row, column, str(p)] for row, column, p in chain.r],
        "trap": _serialize_trap(chain.trap),
    }


def _escape_string(texts: Sequence[str]) -> Sequence[str]:
    """For use between quotes. Luck values need no escapes, and checking is quicker than escaping."""
    together = "".join(texts)
    if together.isascii() and not together.encode().translate(None, _UNESCAPED):
        return texts
    return [json.dumps(text)[1:-1] for text in texts]


def _drop_none_fields(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _serialize_real(number: float | mpfr | None) -> float | str | None:
    # JSON has no infinite number. JavaScript's `Number` and Python's `float` both read this string.
    if number == math.inf:
        return "Infinity"
    return f"{number:.16g}" if isinstance(number, mpfr) else number


def _serialize_interval(interval: ConfidenceInterval | None) -> list[float | str | None] | None:
    return None if interval is None else [_serialize_real(end) for end in interval]


def _serialize_rational(number: mpq | int | None) -> str | None:
    return None if number is None else str(mpq(number) if isinstance(number, int) else number)


def _serialize_group(group: OutcomeGroup) -> Json:
    return _drop_none_fields({"p": str(group.p), "interval": _serialize_interval(group.interval)})


def _serialize_histogram(histogram: Histogram | None) -> Json | None:
    if histogram is None:
        return None
    bins = [
        {
            "low": _serialize_rational(each.low),
            "high": _serialize_rational(each.high),
            "p": str(each.p),
            "interval": _serialize_interval(each.interval),
        }
        for each in histogram.bins
    ]
    quantiles = {str(percent): _serialize_rational(value) for percent, value in histogram.quantiles.items()}
    return {"bins": list(map(_drop_none_fields, bins)), "quantiles": quantiles}


def _serialize_failure(span: Span, reason: Reason) -> Json:
    return {**serialize_location(span), "reason": reason.value}


def _serialize_blame(blame: Blame) -> Json:
    callers = {"callers": [serialize_location(caller) for caller in blame.callers]} if blame.callers else {}
    return {**_serialize_failure(blame.span, blame.reason), "p": str(blame.p), **callers}


def _serialize_note(note: ResultNote) -> Json:
    return {**({} if note.span is None else serialize_location(note.span)), "message": note.message}


def serialize_trace(trace: Trace) -> Json:
    fields: Json = {
        "choices": [[step.m, step.n, str(step.q)] for step in trace.choices],
        "p": str(trace.p),
        "value": trace.value,
        "labels": [step.label for step in trace.choices],
    }
    if trace.failure is not None:
        fields["failure"] = _serialize_failure(*trace.failure)
    return fields


def _serialize_strategy(row: StrategyRow) -> Json:
    estimate_fields = {
        "samples": row.samples,
        "stepsInterval": _serialize_interval(row.steps_interval),
        "bhattacharyyaInterval": _serialize_interval(row.bhattacharyya_interval),
        "klInterval": _serialize_interval(row.kl_interval),
        "costInterval": _serialize_interval(row.cost_interval),
    }
    return {
        "strategy": row.strategy,
        "absorbing": row.absorbing,
        "method": row.method,
        "steps": _serialize_rational(row.steps),
        "bhattacharyya": _serialize_real(row.bhattacharyya),
        "kl": _serialize_real(row.kl),
        "cost": _serialize_real(row.cost),
        **_drop_none_fields(estimate_fields),
        "moved": [_serialize_shift(shift) for shift in row.moved],
        "activatedOnlyUponBacktracking": row.activated_only_upon_backtracking,
        "atLeastPi": row.at_least_pi,
        "trap": _serialize_trap(row.trap),
        "note": row.note,
    }


def _serialize_shift(shift: ProbabilityShift) -> Json:
    return _drop_none_fields(
        {
            "value": shift.value,
            "p": str(shift.p),
            "rho": str(shift.rho),
            "interval": _serialize_interval(shift.interval),
        }
    )


def _serialize_trap(trap: TrapReport | None) -> Json | None:
    if trap is None:
        return None
    return {
        "message": trap.message,
        "path": [{**serialize_location(span), "label": label} for span, label in trap.path],
        "choices": [serialize_location(span) for span in trap.choices],
        "failures": [_serialize_failure(span, reason) for span, reason in trap.failures],
        "endless": None if trap.endless is None else serialize_location(trap.endless),
    }


def _serialize_state(state: ChainState) -> Json:
    return {
        "kind": state.kind,
        "node": state.node,
        "label": state.label,
        "memory": state.memory,
        "trapped": state.trapped,
        **({} if state.span is None else serialize_location(state.span)),
    }
