"""`luck.test`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from luck_ls.inference.limits import DEFAULT_TESTS
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import (
    NonEmptyText,
    OptionalOverride,
    Seed,
    StrategyParameters,
    constrain_range,
)
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.render.verdicts import serialize_verdict, summarize_verdict

_MAX_TESTS = 10**9


@dataclass(frozen=True, kw_only=True)
class _Parameters(StrategyParameters):
    property: NonEmptyText
    n: Annotated[int, constrain_range(1, _MAX_TESTS)] = DEFAULT_TESTS
    seed: Seed = None
    timeout: OptionalOverride = None


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    strategy = strategies.resolve_loadable(params.strategy) or "local"
    return partial(_run_job, params.property, strategy, params.n, params.seed, params.timeout is not None)


def _run_job(
    property_text: str, strategy: str, tests: int, seed: int | None, has_timeout: bool, context: JobContext
) -> CommandResult:
    verdict = context.query.test(
        property_text,
        strategy,
        tests=tests,
        seed=seed,
        timeout=context.timeout,
        use_full_timeout=has_timeout,
        progress=context.progress,
    )
    return CommandResult(serialize_verdict(verdict), summarize_verdict(verdict))


COMMAND = QueryCommand("luck.test", "Testing a property", _Parameters, _prepare_job)
