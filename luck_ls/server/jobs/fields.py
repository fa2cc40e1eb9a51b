"""`luck.fields`, and the histograms of hovers."""

from dataclasses import dataclass
from functools import partial

from luck_ls.ide.actions import HoverPart
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import OptionalOverride, StrategyParameters
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.ide.field_hovers import make_field_hovers
lazy from luck_ls.render.fields import serialize_fields


@dataclass(frozen=True, kw_only=True)
class _Parameters(StrategyParameters):
    timeout: OptionalOverride = None


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    strategy = strategies.resolve_loadable(params.strategy) or "local"
    return partial(_compute_fields, strategy, params.timeout is not None)


def _compute_fields(strategy: str, has_timeout: bool, context: JobContext) -> CommandResult:
    result = context.query.fields(
        strategy, timeout=context.timeout, use_full_timeout=has_timeout, progress=context.progress
    )
    return CommandResult(
        serialize_fields(result), f"{result.query}: {', '.join(field.path for field in result.fields)}"
    )


def compute_field_hovers(strategy: str, context: JobContext) -> list[HoverPart]:
    return make_field_hovers(
        context.query.fields(
            strategy, timeout=context.timeout, use_full_timeout=False, progress=context.progress
        )
    )


COMMAND = QueryCommand("luck.fields", "Computing fields", _Parameters, _prepare_job)
