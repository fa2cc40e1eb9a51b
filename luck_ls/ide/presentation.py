"""Query results as summaries, inlay hints, hovers and diagnostics.

All read `TrackedQuery.analysis`, which is None unless the result is valid for the current text.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from string.templatelib import Template

from gmpy2 import mpq

from luck_ls.ide.actions import HoverPart, InlineHint
from luck_ls.ide.line_checks import CheckLine, LineState, LineVerdict
from luck_ls.ide.markdown import format_code_block, format_code_span, render_markdown, render_message
from luck_ls.ide.queries import COMPUTE_TITLE, list_comment_queries
from luck_ls.ide.query_analysis import QueryAnalysis
from luck_ls.ide.result_tracker import QueryFailure, QueryRecord, TrackedFile, TrackedQuery
from luck_ls.inference.blame import format_reason
from luck_ls.inference.results import Blame, BranchUse, Distribution, DrawUse, Profile
from luck_ls.render.distribution_text import format_distribution, summarize_distribution
from luck_ls.render.layout import Layout
from luck_ls.render.profile_text import format_draw
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Source, Span
from luck_ls.util.numbers import (
    format_counted_noun,
    format_estimated_percent,
    format_fraction,
    format_percent,
    format_quantity,
    format_real,
)
from luck_ls.util.text import escape_control_characters, shorten_text

_LAYOUT = Layout(width=100)
_MAX_INLINE_VALUE_LENGTH = 30
_MAX_INLINE_ERROR_LENGTH = 80
_MAX_CALLER_LENGTH = 60
_TIMEOUT_MESSAGE = f"too slow to refresh by itself: use “{COMPUTE_TITLE}”"
_LINE_LABELS: dict[LineState, str] = {
    "unchecked": "○ not checked",
    "checking": "… checking",
    "passed": "✓ passed",
    "failed": "✗ failed",
    "undecided": "? undecided",
}


def summarize_query(query: TrackedQuery) -> str:
    """Empty if the query has not been run."""
    if query.failure:
        return _get_first_message(query.failure)
    if query.analysis:
        return summarize_analysis(query.analysis)
    return _TIMEOUT_MESSAGE if query.record else ""


def summarize_analysis(analysis: QueryAnalysis) -> str:
    return " │ ".join(_summarize_distribution(each) for each in (analysis.pi, analysis.rho) if each)


def make_hints(within: Span, file: TrackedFile, files: Sequence[TrackedFile]) -> Iterator[InlineHint]:
    """Yield the hints that end inside `within`. Others are skipped, since tooltips are slow to render."""

    def is_shown(span: Span) -> bool:
        return span.source == within.source and within.start <= span.end <= within.end

    yield from _make_query_hints(file, is_shown)
    record = _find_focused_record(within.source, files)
    if record and record.analysis:
        yield from _make_code_hints(record.analysis, is_shown)


def iterate_line_verdicts(file: TrackedFile, budget: float) -> Iterator[tuple[CheckLine, LineVerdict]]:
    sources = file.checked.sources
    return ((line, file.line_checks.get_verdict(line, budget, sources)) for line in file.check_lines)


def make_line_hint(line: CheckLine, verdict: LineVerdict) -> InlineHint:
    return InlineHint(line.span, _LINE_LABELS[verdict.state], render_message(verdict.message))


def _make_query_hints(file: TrackedFile, is_shown: Callable[[Span], bool]) -> Iterator[InlineHint]:
    active_texts = {query.text for query in file.active_queries}
    for file_query in file.file_queries:
        if file_query.text in active_texts and is_shown(file_query.rest_of_line):
            query = file.get_query(file_query.text)
            # A static error has no record, and already has a diagnostic.
            if query.record and (text := summarize_query(query)):
                label = "error: " + shorten_text(text, _MAX_INLINE_ERROR_LENGTH) if query.failure else text
                yield InlineHint(
                    file_query.rest_of_line, escape_control_characters(label), _render_query_details(query)
                )


def _make_code_hints(analysis: QueryAnalysis, is_shown: Callable[[Span], bool]) -> Iterator[InlineHint]:
    if profile := analysis.profile:
        for branch in profile.branches:
            if is_shown(branch.span):
                if profile.samples:
                    label = format_estimated_percent(branch.share) if branch.times else "not seen"
                else:
                    label = format_percent(branch.share) if branch.times else "never"
                yield InlineHint(branch.span, label, _render_branch_details(branch, profile))
    for part in _get_blame(analysis):
        if is_shown(part.span):
            label = (
                f"{_format_share(part.p / analysis.pi.fail, analysis.pi)} of ∅: {format_reason(part.reason)}"
            )
            yield InlineHint(part.span, label, _render_blame_details(part, analysis))


def make_query_hover(file: TrackedFile, offset: int) -> HoverPart | None:
    for file_query in file.file_queries if file.has_results else list_comment_queries(file.checked):
        if file_query.span.start <= offset <= file_query.span.end:
            query = file.get_query(file_query.text)
            if file_query.origin == "comment" or query.was_answered:
                return HoverPart(file_query.span, _render_query_details(query))
    return None


def make_code_hover(source: Source, offset: int, files: Sequence[TrackedFile]) -> HoverPart | None:
    """Describe the innermost field, draw, branch and ∅ at `offset`. Helix cannot show a hint's tooltip."""
    record = _find_focused_record(source, files)
    if record is None or (analysis := record.analysis) is None:
        return None
    profile = analysis.profile or Profile(analysis.pi.query, (), (), (), analysis.pi.fail)

    def find_innermost(spans: Sequence[Span]) -> Span | None:
        containing = (span for span in spans if span.start <= offset <= span.end and span.source == source)
        return min(containing, key=lambda span: span.end - span.start, default=None)

    draws, branches = [draw for draw in profile.draws if draw.values], profile.branches
    field_span = find_innermost([part.span for part in record.field_hovers])
    draw_span = find_innermost([draw.span for draw in draws])
    branch_span = find_innermost([branch.span for branch in branches])
    failure_span = find_innermost([part.span for part in _get_blame(analysis)])
    parts = [
        *(part.markdown for part in record.field_hovers if part.span == field_span),
        *(_render_draw_details(draw, profile) for draw in draws if draw.span == draw_span),
        *(_render_branch_details(branch, profile) for branch in branches if branch.span == branch_span),
        *(
            _render_blame_details(part, analysis)
            for part in _get_blame(analysis)
            if part.span == failure_span
        ),
    ]
    span = find_innermost([span for span in (field_span, draw_span, branch_span, failure_span) if span])
    return span and HoverPart(span, "\n\n".join(parts))


def collect_query_diagnostics(file: TrackedFile) -> Iterator[Diagnostic]:
    """Yield the runtime errors of the queries, and the diagnostics of their inspections."""
    if not file.has_results:
        return
    for file_query in file.file_queries:
        query = file.get_query(file_query.text)
        if (record := query.record_with_diagnostics) and record.failure:
            query.locate_record()
            for error in record.failure.diagnostics:
                yield replace(error, span=file_query.span, related=((error.span, error.message),), fixes=())
    for query in file.active_queries:
        if record := query.record_with_diagnostics:
            for findings in record.inspections.values():
                yield from findings.diagnostics if findings.annotation_key == query.annotation_key else ()


def _summarize_distribution(distribution: Distribution) -> str:
    text = summarize_distribution(distribution)
    top_outcome = next(distribution.outcomes, None)
    if top_outcome is None or distribution.method != "exact":
        return text
    value = shorten_text(top_outcome.value, _MAX_INLINE_VALUE_LENGTH)
    return f"{text}; likeliest {value} at {format_fraction(top_outcome.p)}"


def _get_first_message(problem: QueryFailure) -> str:
    return problem.diagnostics[0].message if problem.diagnostics else problem.message


def _render_query_details(query: TrackedQuery) -> str:
    if query.failure:
        return render_markdown(t"No distribution: {_get_first_message(query.failure)}")
    query.locate_record()
    if (analysis := query.analysis) is None:
        since = " since the last change" if query.was_answered else " yet"
        return f"Not computed{since}. Use **{COMPUTE_TITLE}**, which is a lens and a code action."
    analysis = _shorten_file_names(analysis)
    if analysis.rho is None:
        return format_code_block(format_distribution(analysis.pi, layout=_LAYOUT))
    text = format_distribution(analysis.rho, analysis.pi, _LAYOUT)
    if analysis.rho.absorbing is False:
        text += "\n\n" + format_distribution(analysis.pi, layout=_LAYOUT)
    return format_code_block(text)


def _shorten_file_names(analysis: QueryAnalysis) -> QueryAnalysis:
    """Replace absolute paths by base names, which leaves room on each line for the reason for a ∅."""
    short_sources = {
        span.source: Source(Path(span.source.name).name, span.source.text) for span in analysis.spans
    }
    span_map = {span: span._replace(source=short_sources[span.source]) for span in analysis.spans}
    return replace(analysis, profile=None).remap_spans(span_map)


def _find_focused_record(source: Source, files: Sequence[TrackedFile]) -> QueryRecord | None:
    """Return the focused query's result from the first of `files` that has one and contains `source`."""
    for file in files:
        if (
            file.has_results
            and source in file.checked.sources
            and file.focused_query
            and file.focused_query.analysis
        ):
            return file.focused_query.locate_record()
    return None


def _get_blame(analysis: QueryAnalysis) -> Sequence[Blame]:
    """Lower bounds do not give a share of ∅."""
    return analysis.pi.blame if analysis.pi.method != "bounds" and analysis.pi.fail else ()


def _format_share(p: mpq, result: Distribution | Profile) -> str:
    return format_estimated_percent(p) if result.samples else format_percent(p)


def _format_probability(p: mpq, result: Distribution | Profile) -> str:
    return format_estimated_percent(p) if result.samples else format_fraction(p)


def _format_mean(times: mpq, profile: Profile) -> str:
    return f"≈{format_real(times)}" if profile.samples else format_quantity(times)


def _describe_run(result: Distribution | Profile) -> Template:
    basis = f" (estimated from {format_counted_noun(result.samples, 'run')})" if result.samples else ""
    return t"one run of {result.query:code} without backtracking{basis}"


def _render_branch_details(branch: BranchUse, profile: Profile) -> str:
    if not branch.times and profile.samples:
        runs = format_counted_noun(profile.samples, "run")
        return render_markdown(t"This branch was not taken in {runs} of {profile.query:code}.")
    if not branch.times:
        return render_markdown(t"This branch is never taken by {profile.query:code}.")
    percent = "" if profile.samples else f" ({format_percent(branch.share)})"
    return render_markdown(
        t"This branch gets {_format_probability(branch.share, profile)}{percent} of its `case`. "
        t"Times taken in " + _describe_run(profile) + t": {_format_mean(branch.times, profile)} on average."
    )


def _render_blame_details(part: Blame, analysis: QueryAnalysis) -> str:
    pi, callers = (
        analysis.pi,
        ", ".join(format_code_span(shorten_text(each.text, _MAX_CALLER_LENGTH)) for each in part.callers),
    )
    return render_markdown(
        t"∅ ({format_reason(part.reason)}): "
        + _describe_run(pi)
        + t" fails here with probability {_format_probability(part.p, pi)}. "
        + t"That is {_format_share(part.p / pi.fail, pi)} of all its ∅."
    ) + (f" Called from {callers}." if callers else "")


def _render_draw_details(draw: DrawUse, profile: Profile) -> str:
    title = t"Draws here in " + _describe_run(profile) + t": {_format_mean(draw.times, profile)} on average."
    table = format_draw(draw, _LAYOUT, is_exact=profile.method == "exact")
    return render_markdown(title + t"\n\n{table:block}")
