"""`luck.traces`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from luck_ls.inference.limits import DEFAULT_TRACES
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import constrain_range
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.render.json import serialize_traces


@dataclass(frozen=True, kw_only=True)
class _Parameters:
    limit: Annotated[int, constrain_range(1)] = DEFAULT_TRACES


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    return partial(_run_job, params.limit)


def _run_job(limit: int, context: JobContext) -> CommandResult:
    traces = context.query.traces(limit=limit, timeout=context.timeout, progress=context.progress)
    which = "the likeliest traces" if traces.unexplored else "all traces"
    return CommandResult(serialize_traces(traces), f"{traces.query}: listed {which} ({len(traces.traces):,})")


COMMAND = QueryCommand("luck.traces", "Listing traces", _Parameters, _prepare_job)
