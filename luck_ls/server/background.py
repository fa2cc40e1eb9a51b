"""Background tasks: distributions, `expect` and `test` lines, profiles, inspections and fields."""

import asyncio
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import partial
from typing import Any, NamedTuple

from luck_ls.ide.actions import HoverPart
from luck_ls.ide.line_checks import CheckLine, LineVerdict
from luck_ls.ide.result_tracker import QueryFailure, QueryRecord, QuerySnapshot, TrackedFile, TrackedQuery
from luck_ls.inference.results import Profile
from luck_ls.server.jobs.command import Inspection, run_inspection
from luck_ls.server.jobs.distribution import (
    DistributionAnswer,
    DistributionArguments,
    compute_answer,
    compute_profile,
)
from luck_ls.server.jobs.fields import compute_field_hovers
from luck_ls.server.jobs.line_checks import check_line, compute_fixes, make_error_verdict
from luck_ls.server.session import CANCEL_PERMANENTLY, Session
from luck_ls.server.worker.client import JobListeners
from luck_ls.server.worker.messages import CommandError, Job, LimitExceededError
from luck_ls.syntax.diagnostics import Diagnostic

_FIXES_SECONDS = 5.0


class BackgroundTask(NamedTuple):
    kind: Hashable
    query: TrackedQuery
    lowered: QuerySnapshot
    job: Job[Any]
    timeout: float
    store_result: Callable[[Any], None]
    """Stores the job's value, or None if it has none, so that the task is not scheduled again."""
    store_error: Callable[[CommandError], None] | None = None
    store_partial_result: Callable[[Any], None] = lambda value: None
    is_requested: bool = False
    """A command asked for it, so it may take its turn between running commands."""

    @property
    def key(self) -> Hashable:
        return self.kind, self.query, self.lowered.key, self.timeout

    async def run(self, session: Session, on_change: Callable[[], None]) -> None:
        def handle_partial_result(value: Any) -> None:
            self.store_partial_result(value)
            on_change()

        listeners = JobListeners(on_partial_result=handle_partial_result)
        try:
            self.store_result(await session.run(self.lowered, self.job, self.timeout, listeners))
        except CommandError as error:
            if self.store_error is None or isinstance(error, LimitExceededError):
                self.store_result(None)
            else:
                self.store_error(error)
        except asyncio.CancelledError as cancellation:
            if CANCEL_PERMANENTLY in cancellation.args:
                self.store_result(None)
            raise


def iter_pending_tasks(session: Session, files: Collection[TrackedFile]) -> Iterator[BackgroundTask]:
    """Yield the pending tasks lazily, those with the most visible results first."""
    budget = session.configuration.budget
    yield from _plan_hints(files, budget)
    for file in files:
        for query in file.active_queries:
            for inspection in session.inspections if query.comments else ():
                yield from _plan_inspection(inspection, query, budget)
    for file in files:
        if file.focused_query:
            yield from _plan_fields(file.focused_query, budget)
    for file in files:
        for line in file.check_lines:
            yield from _plan_fixes(file, line)


def has_pending_hints(session: Session) -> bool:
    """Whether a pending task will change the inlay hints."""
    return any(_plan_hints(session.get_open_files().values(), session.configuration.budget))


def _plan_hints(files: Collection[TrackedFile], budget: float) -> Iterator[BackgroundTask]:
    focused_queries = [file.focused_query for file in files if file.focused_query]
    for focused in (True, False):
        for file in files:
            focused_query = file.focused_query
            for query in file.active_queries:
                if (query is focused_query) == focused:
                    yield from _plan_distribution(query, budget)
            for line in file.check_lines:
                if (file.get_query(line.query) is focused_query) == focused:
                    yield from _plan_line(file, line, budget)
            if focused and focused_query:
                yield from _plan_profile(focused_query, budget, budget)
    for query in focused_queries:
        yield from _plan_profile(query, budget, float("inf"))


def _plan_distribution(query: TrackedQuery, budget: float) -> Iterator[BackgroundTask]:
    lowered, record = query.lowered, query.record
    if query.failure or not isinstance(lowered, QuerySnapshot):
        return

    def store_answer(timeout: float, answer: DistributionAnswer | None) -> None:
        query.store_record(QueryRecord(lowered, answer.analysis if answer else None, timeout=timeout))

    def store_error(error: CommandError) -> None:
        query.store_record(QueryRecord(lowered, failure=QueryFailure(error.message, error.diagnostics)))

    if budget > (record.timeout if record else 0) and not (query.analysis and query.analysis.is_converged):
        job = partial(compute_answer, DistributionArguments(lowered.key.options.strategy))
        yield BackgroundTask(
            "distribution",
            query,
            lowered,
            job,
            budget,
            partial(store_answer, budget),
            store_error,
            partial(store_answer, 0),
        )


def _plan_line(file: TrackedFile, line: CheckLine, budget: float) -> Iterator[BackgroundTask]:
    checks, query = file.line_checks, file.get_query(line.query)
    timeout, is_requested = checks.get_pending_timeout(line, budget), checks.is_requested(line)

    def store_verdict(verdict: LineVerdict | None) -> None:
        checks.store_verdict(line, verdict, budget, is_requested=is_requested)

    def store_error(error: CommandError) -> None:
        store_verdict(make_error_verdict(line, error))

    if timeout and isinstance(lowered := query.lowered, QuerySnapshot):
        job = partial(check_line, line)
        yield BackgroundTask(
            (line.key, is_requested),
            query,
            lowered,
            job,
            timeout,
            store_verdict,
            store_error,
            is_requested=is_requested,
        )


def _plan_fixes(file: TrackedFile, line: CheckLine) -> Iterator[BackgroundTask]:
    query = file.get_query(line.query)
    if file.line_checks.needs_fixes(line) and isinstance(lowered := query.lowered, QuerySnapshot):
        job, store_fixes = partial(compute_fixes, line), partial(file.line_checks.store_fixes, line)
        yield BackgroundTask(("fixes", line.key), query, lowered, job, _FIXES_SECONDS, store_fixes)


def _get_computed_record(query: TrackedQuery) -> tuple[QueryRecord, QuerySnapshot] | None:
    """The record of a query that has a distribution, and its current snapshot."""
    record, lowered = query.record if query.analysis else None, query.lowered
    return (record, lowered) if record and isinstance(lowered, QuerySnapshot) else None


def _plan_profile(query: TrackedQuery, budget: float, max_timeout: float) -> Iterator[BackgroundTask]:
    if (computed := _get_computed_record(query)) is None or (analysis := query.analysis) is None:
        return
    record, lowered = computed
    timeout, may_be_exact = min(max(record.timeout, budget), max_timeout), analysis.pi.method != "estimate"

    def store_result(profile: Profile | None) -> None:
        record.profile_timeout = timeout
        if profile:
            record.add_profile(profile, lowered)

    can_improve = analysis.profile is None or (may_be_exact and analysis.profile.method != "exact")
    if can_improve and timeout > record.profile_timeout:
        job = partial(compute_profile, may_be_exact)
        yield BackgroundTask("profile", query, lowered, job, timeout, store_result)


def _plan_inspection(inspection: Inspection, query: TrackedQuery, budget: float) -> Iterator[BackgroundTask]:
    if (computed := _get_computed_record(query)) is None:
        return
    record, lowered = computed
    annotation_key, timeout = query.annotation_key, max(record.timeout, budget)

    def store_result(diagnostics: list[Diagnostic] | None) -> None:
        record.add_inspection(inspection, diagnostics, annotation_key, timeout)

    if timeout and not record.has_inspection(inspection, annotation_key, timeout):
        job = partial(run_inspection, inspection, [comment.span for comment in query.comments])
        yield BackgroundTask(inspection, query, lowered, job, timeout, store_result)


def _plan_fields(query: TrackedQuery, budget: float) -> Iterator[BackgroundTask]:
    if (computed := _get_computed_record(query)) is None:
        return
    record, lowered = computed
    timeout = max(record.timeout, budget)

    def store_result(hovers: list[HoverPart] | None) -> None:
        record.add_field_hovers(hovers, timeout)

    if timeout > record.fields_timeout:
        job = partial(compute_field_hovers, lowered.key.options.strategy or "local")
        yield BackgroundTask("fields", query, lowered, job, timeout, store_result)
