"""Caches query results, and tracks which are valid for the current text.

A result is stored under a key of its program's fingerprint and its settings, and is shown only while the
query has that key. A fingerprint ignores positions and unreachable code, so most edits keep the key and
only shift the result's spans.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from luck_ls.ide.actions import HoverPart
from luck_ls.ide.diagnostic_offsets import remap_diagnostics, remap_span
from luck_ls.ide.line_checks import CheckLine, LineChecks, list_check_lines
from luck_ls.ide.queries import FileQuery, list_file_queries
from luck_ls.ide.query_analysis import QueryAnalysis, remap_profile
from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.inference.results import Profile
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_query
from luck_ls.lint.static_checks import get_lint_cache_key
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Span
from luck_ls.typecheck.checker import CheckedModule
from luck_ls.typecheck.comments import QueryComment
from luck_ls.typecheck.dependency_cache import DependencyCache

ResultState = Literal["none", "current", "stale", "failed"]

_fingerprints = DependencyCache[str]()


class QueryOptions(NamedTuple):
    settings: RequestedSettings
    strategy: str | None
    strategy_version: Hashable = None
    """Changes with the file that defines a user's strategy."""


class ResultKey(NamedTuple):
    fingerprint: str
    options: QueryOptions


@dataclass(eq=False)
class QuerySnapshot:
    """A valid query in one version of the file."""

    checked: CheckedModule
    text: str
    key: ResultKey

    @cached_property
    def spans(self) -> Sequence[Span]:
        """Lowers the query, which is too slow to do for every query after each edit."""
        return lower_query(self.checked, self.text)[1].spans


class QueryFailure(NamedTuple):
    """The error that prevents a query from having a result."""

    message: str
    diagnostics: Sequence[Diagnostic] = ()


class InspectionResult(NamedTuple):
    """The result of one inspection."""

    diagnostics: Sequence[Diagnostic]
    annotation_key: Hashable
    """The query's annotations when inspected. `diagnostics` are shown only while these are unchanged."""
    timeout: float
    """0 if an edit has outdated a diagnostic."""


@dataclass
class QueryRecord:
    """All results computed for one cache key."""

    lowered: QuerySnapshot
    """The version of the query that the spans of `analysis` and `failure` refer to."""
    analysis: QueryAnalysis | None = None
    failure: QueryFailure | None = None
    """If both this and `analysis` are None, the query timed out."""
    timeout: float = 0
    """The longest timeout of a finished request. It also applies to the profile, fields and inspections."""
    profile_timeout: float = 0
    """The longest timeout with which the profile has been attempted."""
    field_hovers: Sequence[HoverPart] = ()
    fields_timeout: float = 0
    inspections: dict[Hashable, InspectionResult] = field(default_factory=dict)
    checked: CheckedModule | None = None
    """The module that the spans of `field_hovers` and `inspections` refer to."""

    def remap_spans(self, lowered: QuerySnapshot) -> None:
        if lowered is self.lowered:
            return
        span_map = _build_span_map(self.lowered, lowered)
        self.lowered = lowered
        self.analysis = self.analysis and self.analysis.remap_spans(span_map)
        if self.failure:
            moved = [
                replace(d, span=span_map[d.span]) for d in self.failure.diagnostics if d.span in span_map
            ]
            self.failure = self.failure._replace(diagnostics=moved)

    def follow_edits(self, checked: CheckedModule) -> None:
        """Shift `field_hovers` and `inspections`. Those that lose a span become due again."""
        if checked is self.checked:
            return
        self.checked, sources = checked, checked.sources
        hovers = [
            part._replace(span=span) for part in self.field_hovers if (span := remap_span(part.span, sources))
        ]
        if len(hovers) < len(self.field_hovers):
            self.fields_timeout = 0
        self.field_hovers = hovers
        for key, (diagnostics, annotation_key, timeout) in self.inspections.items():
            moved = remap_diagnostics(diagnostics, sources)
            is_outdated = len(moved) < len(diagnostics) or any(
                map(_quotes_moved_location, diagnostics, moved)
            )
            self.inspections[key] = InspectionResult(moved, annotation_key, 0 if is_outdated else timeout)

    def add_profile(self, profile: Profile, origin: QuerySnapshot) -> None:
        if self.analysis:
            self.analysis = replace(
                self.analysis, profile=remap_profile(profile, _build_span_map(origin, self.lowered))
            )

    def add_field_hovers(self, hovers: Sequence[HoverPart] | None, timeout: float) -> None:
        """`hovers` is None if they were not computed in time; the previous ones are then kept."""
        self.fields_timeout = timeout
        if hovers is not None:
            self.field_hovers, self.checked = hovers, None

    def add_inspection(
        self,
        key: Hashable,
        diagnostics: Sequence[Diagnostic] | None,
        annotation_key: Hashable,
        timeout: float,
    ) -> None:
        """`diagnostics` is None if the inspection did not finish; the previous ones are then kept."""
        if diagnostics is None:
            existing = self.inspections.get(key)
            diagnostics = (
                existing.diagnostics if existing and existing.annotation_key == annotation_key else ()
            )
        self.inspections[key], self.checked = InspectionResult(diagnostics, annotation_key, timeout), None

    def has_inspection(self, key: Hashable, annotation_key: Hashable, timeout: float) -> bool:
        """Whether the stored inspection is current, and had at least `timeout`."""
        existing = self.inspections.get(key)
        return (
            existing is not None and existing.annotation_key == annotation_key and existing.timeout >= timeout
        )


def _quotes_moved_location(old: Diagnostic, new: Diagnostic) -> bool:
    """Whether the message may have an outdated line number in its text."""
    return old.span.source is not new.span.source and f"{old.span.source.name}:" in old.message + old.hint


def _build_span_map(old: QuerySnapshot, new: QuerySnapshot) -> dict[Span, Span]:
    return dict(zip(old.spans, new.spans, strict=True))


class TrackedQuery:
    """Lowered lazily, since a file may have many queries."""

    def __init__(self, text: str, file: TrackedFile) -> None:
        self.text = text
        self._file = file
        self._revision = -1
        self._lowered: QuerySnapshot | QueryFailure
        self._annotation_key: Hashable = None
        self._completed_record: QueryRecord | None = None
        """The last record with a result or an error. It survives slow or invalid edits, for undo."""
        self._timed_out_record: QueryRecord | None = None

    def refresh_snapshot(self) -> bool:
        """Lower the query for the current text. Return False if it was already current."""
        file = self._file
        if self._revision == file.revision:
            return False
        self._lowered = create_snapshot(file.checked, self.text, file.options)[1]
        self._revision, self._annotation_key = file.revision, None
        return True

    @property
    def lowered(self) -> QuerySnapshot | QueryFailure:
        self.refresh_snapshot()
        return self._lowered

    @property
    def annotation_key(self) -> Hashable:
        """The inputs of the query's inspections that are not part of its cache key."""
        self.refresh_snapshot()
        if self._annotation_key is None:
            self._annotation_key = tuple(
                get_lint_cache_key(self._file.checked, each) for each in self.comments
            )
        return self._annotation_key

    @property
    def comments(self) -> Sequence[QueryComment]:
        return self._file.comments_by_query.get(self.text, ())

    @property
    def record(self) -> QueryRecord | None:
        """The record for the current cache key. Its analysis and failure may have outdated spans."""
        lowered = self.lowered
        for record in (self._completed_record, self._timed_out_record):
            if record and isinstance(lowered, QuerySnapshot) and record.lowered.key == lowered.key:
                record.follow_edits(lowered.checked)
                return record
        return None

    def locate_record(self) -> QueryRecord | None:
        """`record`, with every span in the current text."""
        record, lowered = self.record, self.lowered
        if record and isinstance(lowered, QuerySnapshot):
            record.remap_spans(lowered)
        return record

    @property
    def analysis(self) -> QueryAnalysis | None:
        record = self._completed_record and self.record
        return record.analysis if record else None

    @property
    def failure(self) -> QueryFailure | None:
        if isinstance(self.lowered, QueryFailure):
            return self.lowered
        return self.record.failure if self.record else None

    @property
    def state(self) -> ResultState:
        if self.failure:
            return "failed"
        if self.analysis:
            return "current"
        return "stale" if self._completed_record else "none"

    @property
    def was_answered(self) -> bool:
        return self._completed_record is not None

    @property
    def record_with_diagnostics(self) -> QueryRecord | None:
        """The current record if it has diagnostics. Avoids lowering for the many queries that have none."""
        last = self._completed_record
        if last and (last.failure or any(findings.diagnostics for findings in last.inspections.values())):
            return self.record
        return None

    def store_record(self, record: QueryRecord) -> None:
        """An analysis replaces the stored one of its key only if it is no worse."""
        if record.analysis and record.analysis.is_empty:
            record.analysis = None
        existing = self._completed_record
        if (
            existing
            and existing.analysis
            and existing.lowered.key == record.lowered.key
            and not record.failure
        ):
            existing.timeout = max(existing.timeout, record.timeout)
            if record.analysis and not record.analysis.is_worse_than(existing.analysis):
                if record.analysis.pi.method != existing.analysis.pi.method:
                    existing.profile_timeout = 0
                existing.remap_spans(record.lowered)
                existing.analysis = replace(record.analysis, profile=existing.analysis.profile)
        elif record.analysis is None and record.failure is None:
            self._timed_out_record = record
        elif not (existing and self.analysis) or existing.lowered.key == record.lowered.key:
            self._completed_record = record


def create_snapshot(
    checked: CheckedModule, text: str | None, options: QueryOptions
) -> tuple[str, QuerySnapshot | QueryFailure]:
    """Return the query's text and its snapshot. If `text` is None, use the file's default query."""
    if text and (fingerprint := _fingerprints.get_value(checked, text)):
        return text, QuerySnapshot(checked, text, ResultKey(fingerprint, options))
    try:
        text, program = lower_query(checked, text)
    except LuckError as error:
        return text or "", QueryFailure(str(error), error.diagnostics)
    snapshot = QuerySnapshot(checked, text, ResultKey(compute_fingerprint(program), options))
    snapshot.spans = program.spans
    _fingerprints.store_value(checked, text, snapshot.key.fingerprint)
    return text, snapshot


class TrackedFile:
    def __init__(self, checked: CheckedModule, conditions: QueryOptions) -> None:
        self.checked = checked
        self.options = conditions
        self.revision = 0
        self._focused_text: str | None = None
        self._tracked: dict[str, TrackedQuery] = {}
        self.line_checks = LineChecks()

    def update_module(self, checked: CheckedModule, conditions: QueryOptions) -> None:
        if checked is self.checked and conditions == self.options:
            return
        previous, self.checked, self.options = self.checked, checked, conditions
        self.revision += 1
        for name in ("comments_by_query", "check_lines"):
            vars(self).pop(name, None)
        if self._focused_text is not None and self._focused_text not in self.comments_by_query:
            self._follow_focused_query(previous)
        self._remove_unused_queries()

    def _follow_focused_query(self, previous: CheckedModule) -> None:
        """If the focused query has left the file, assume that its own line was edited."""
        old_texts, new_texts = (
            [query.text for query in list_file_queries(each)] for each in (previous, self.checked)
        )
        if self._focused_text in old_texts and self._focused_text not in new_texts:
            self._focused_text = (
                new_texts[old_texts.index(self._focused_text)] if len(new_texts) == len(old_texts) else None
            )

    @property
    def file_queries(self) -> list[FileQuery]:
        return list_file_queries(self.checked)

    @cached_property
    def comments_by_query(self) -> dict[str, list[QueryComment]]:
        comments: dict[str, list[QueryComment]] = {}
        for comment in self.checked.query_comments:
            comments.setdefault(comment.text, []).append(comment)
        return comments

    @cached_property
    def check_lines(self) -> list[CheckLine]:
        """The `expect` and `test` lines, in source order. The current strategy does not apply to them."""
        lines: list[CheckLine] = []
        for comment in self.checked.query_comments:
            if comment.lines_below:
                lowered = self.get_query(comment.text).lowered
                key = isinstance(lowered, QuerySnapshot) and (lowered.key.fingerprint, self.options.settings)
                lines += list_check_lines(self.checked, comment, key)
        return lines

    @property
    def has_results(self) -> bool:
        """Does not enumerate the file's queries, which would delay the first hover and diagnostics."""
        return any(query.was_answered for query in self._tracked.values())

    @property
    def focused_query(self) -> TrackedQuery | None:
        comments = (query.text for query in self.file_queries if query.origin == "comment")
        text = (
            self._focused_text
            or next(comments, None)
            or next((query.text for query in self.file_queries), None)
        )
        return None if text is None else self.get_query(text)

    def focus_query(self, text: str) -> TrackedQuery:
        """Focus the query `text`, which need not occur in the file."""
        self._focused_text = text
        self._remove_unused_queries()
        return self.get_query(text)

    def get_query(self, text: str) -> TrackedQuery:
        if text not in self._tracked:
            self._tracked[text] = TrackedQuery(text, self)
        return self._tracked[text]

    @property
    def active_queries(self) -> list[TrackedQuery]:
        """The queries to keep current, the focused one first. A predicate is included once it has run."""
        texts = [
            query.text
            for query in self.file_queries
            if query.origin == "comment" or self.get_query(query.text).was_answered
        ]
        return [
            self.get_query(text) for text in dict.fromkeys([self._focused_text, *texts]) if text is not None
        ]

    def _remove_unused_queries(self) -> None:
        # Listing `file_queries` would describe every function, before each edit's diagnostics.
        names = self.checked.definitions.globals
        self._tracked = {
            text: query
            for text, query in self._tracked.items()
            if text == self._focused_text or text in self.comments_by_query or text in names
        }
