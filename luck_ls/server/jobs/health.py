"""Health warnings on each `-- >>>` query, and `luck.why`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from luck_ls.inference.limits import DEFAULT_WHY_TRACES
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import NonEmptyText, StrategyParameters, constrain_range
from luck_ls.server.worker.messages import Job, JobContext
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Span
lazy from luck_ls.api.inspection import find_warnings
lazy from luck_ls.api.reader import SourceText
lazy from luck_ls.render.explanation import format_explanation, serialize_explanation, summarize_explanation

_MAX_TRACES = 10_000


def inspect_warnings(context: JobContext, span: Span) -> list[Diagnostic]:
    return find_warnings(context.query, span, context.create_deadline())


@dataclass(frozen=True, kw_only=True)
class _Parameters(StrategyParameters):
    value: NonEmptyText
    limit: Annotated[int, constrain_range(0, _MAX_TRACES)] = DEFAULT_WHY_TRACES


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    return partial(_explain_value, params.value, strategies.resolve_loadable(params.strategy), params.limit)


def _explain_value(value: str, strategy: str | None, limit: int, context: JobContext) -> CommandResult:
    found = context.query.why(
        SourceText(value), strategy, limit=limit, timeout=context.timeout, progress=context.progress
    )
    return CommandResult(
        {**serialize_explanation(found), "text": format_explanation(found)}, summarize_explanation(found)
    )


WHY = QueryCommand("luck.why", "Following a value", _Parameters, _prepare_job)
