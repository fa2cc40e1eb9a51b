"""`luck.chain` and `luck.dot`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import NO_STRATEGY, StrategyParameters, constrain_range
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.render.json import serialize_chain


@dataclass(frozen=True, kw_only=True)
class _ChainParameters(StrategyParameters):
    limit: Annotated[int | None, constrain_range(1)] = None


def _prepare_chain(params: _ChainParameters, strategies: StrategyResolver) -> Job[CommandResult]:
    return partial(_build_chain, strategies.resolve_loadable(params.strategy) or "local", params.limit)


def _build_chain(strategy: str, limit: int | None, context: JobContext) -> CommandResult:
    chain = context.query.chain(strategy, limit=limit, timeout=context.timeout, progress=context.progress)
    return CommandResult(serialize_chain(chain))


def _prepare_dot(params: StrategyParameters, strategies: StrategyResolver) -> Job[CommandResult]:
    return partial(_render_dot, strategies.resolve_loadable(params.strategy or NO_STRATEGY))


def _render_dot(strategy: str | None, context: JobContext) -> CommandResult:
    return CommandResult(
        {"dot": context.query.dot(strategy, timeout=context.timeout, progress=context.progress)}
    )


CHAIN = QueryCommand("luck.chain", "Building a Markov chain", _ChainParameters, _prepare_chain)
DOT = QueryCommand("luck.dot", "Drawing a graph", StrategyParameters, _prepare_dot)
