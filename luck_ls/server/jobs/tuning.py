"""`luck.tune`, and `luck.distribution` with symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from luck_ls.inference.limits import DEFAULT_TOLERANCE
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, add_locations
from luck_ls.server.jobs.distribution import DistributionArguments
from luck_ls.server.parameters import (
    FieldConstraint,
    Flag,
    NonEmptyText,
    ParameterError,
    SolverParameters,
    StrategyParameters,
    Texts,
)
from luck_ls.server.worker.messages import Job, JobContext
from luck_ls.syntax.diagnostics import QuickFix
lazy from luck_ls.api.inspection import sweep_symbols
lazy from luck_ls.render.formulas import (
    format_formula_rows,
    serialize_formulas,
    serialize_sweeps,
    summarize_formulas,
)
lazy from luck_ls.render.tuning import format_target, serialize_tuning, summarize_tuning
lazy from luck_ls.tuning.targets import make_target, parse_shares, parse_tolerance


@dataclass(frozen=True, kw_only=True)
class TuningParameters(StrategyParameters, SolverParameters):
    feature: NonEmptyText | None = None
    mean: Annotated[int | float | str | None, FieldConstraint("a number")] = None
    uniform: Flag = False
    shares: Texts = ()
    entropy: Flag = False
    tolerance: Annotated[int | float | str, FieldConstraint("a number")] = DEFAULT_TOLERANCE


def prepare_tuning(
    params: TuningParameters, strategies: StrategyResolver
) -> Job[tuple[CommandResult, QuickFix]]:
    try:
        shares = parse_shares(params.shares) if params.shares else None
        make_target(
            params.mean, params.uniform, shares, params.entropy, has_feature=params.feature is not None
        )
        parse_tolerance(params.tolerance)
    except ValueError as error:
        raise ParameterError(str(error)) from None
    options = {
        "mean": params.mean,
        "uniform": params.uniform,
        "shares": shares,
        "entropy": params.entropy,
        "tolerance": params.tolerance,
        "method": params.method,
        "samples": params.samples,
        "strategy": strategies.resolve_loadable(params.strategy) or "local",
    }
    return partial(_tune, params.feature, options)


def _tune(
    feature: str | None, options: dict[str, Any], context: JobContext
) -> tuple[CommandResult, QuickFix]:
    tuning = context.query.tune(feature, **options, timeout=context.timeout, progress=context.progress)
    message = f"{context.query.text}: {summarize_tuning(tuning)}"
    if tuning.edits:
        message += " A code action on the query applies the weights."
    weights = "tuned" if tuning.met else "closest"
    title = f"Apply the {weights} weights for {format_target(tuning.target)} ({tuning.before.feature})"
    command_result = add_locations(
        CommandResult(serialize_tuning(tuning), message), context.query.compiled.program.spans
    )
    return command_result, QuickFix(title, tuple(tuning.edits))


def compute_formulas(
    symbols: Sequence[str], request: DistributionArguments, context: JobContext
) -> CommandResult:
    deadline = context.create_deadline()
    found = context.query.formulas(
        symbols,
        request.strategy,
        feature=request.feature,
        top=request.top,
        timeout=context.timeout,
        progress=context.progress,
    )
    sweeps = sweep_symbols(context.query, found, request.strategy, request.feature, request.top, deadline)
    result = {
        **serialize_formulas(found),
        "formulas": format_formula_rows(found),
        "sweeps": serialize_sweeps(sweeps),
    }
    command_result = CommandResult(result, summarize_formulas(found))
    return add_locations(command_result, context.query.compiled.program.spans)
