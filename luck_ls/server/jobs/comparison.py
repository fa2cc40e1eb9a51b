"""`luck.compare`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand
from luck_ls.server.parameters import FieldConstraint, NonNegativeNumber, SolverParameters, Texts
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.render.comparison_text import summarize_comparison
lazy from luck_ls.render.json import serialize_comparison


@dataclass(frozen=True, kw_only=True)
class _Parameters(SolverParameters):
    strategies: Texts = ()
    distance: Annotated[Literal["kl", "bhattacharyya"], FieldConstraint('"kl" or "bhattacharyya"')] = "kl"
    step_cost: NonNegativeNumber = 0.01


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    names = [strategies.validate_name(name) for name in params.strategies]
    user_defined = [name for name in [strategies.setting] if name and strategies.get_path(name)]
    loadable = [strategies.make_loadable(name) for name in names or user_defined]
    return partial(_run_job, loadable, not names, params)


def _run_job(
    strategies: list[str], with_builtins: bool, params: _Parameters, context: JobContext
) -> CommandResult:
    comparison = context.query.compare(
        strategies,
        distance=params.distance,
        step_cost=params.step_cost,
        method=params.method,
        samples=params.samples,
        with_builtins=with_builtins,
        timeout=context.timeout,
        progress=context.progress,
    )
    return CommandResult(
        serialize_comparison(comparison), f"{comparison.query}: {summarize_comparison(comparison)}"
    )


COMMAND = QueryCommand(
    "luck.compare", "Comparing strategies", _Parameters, _prepare_job, lens="Compare strategies"
)
