"""π and ρ, for `luck.distribution` and for the editor's own refreshes, and the profile."""

from contextlib import closing
from typing import NamedTuple

from gmpy2 import mpq

from luck_ls.ide.query_analysis import MAX_SHOWN_OUTCOMES, QueryAnalysis
from luck_ls.inference.results import Distribution, Profile
from luck_ls.server.jobs.command import CommandResult, add_locations
from luck_ls.server.parameters import SolverParameters
from luck_ls.server.worker.messages import JobContext
lazy from luck_ls.ide.presentation import summarize_analysis
lazy from luck_ls.inference.requests import SolverOptions
lazy from luck_ls.render.json import serialize_distribution, serialize_query_settings


class DistributionArguments(NamedTuple):
    strategy: str | None
    feature: str | None = None
    top: int | None = MAX_SHOWN_OUTCOMES
    solver: SolverParameters = SolverParameters()
    use_full_timeout: bool = False


class DistributionAnswer(NamedTuple):
    analysis: QueryAnalysis
    """For the hints and hovers."""
    result: CommandResult


def compute_answer(request: DistributionArguments, context: JobContext) -> DistributionAnswer:
    """Publishes each improvement on the way to the final answer."""
    query = context.query
    updates = query.iterate_overviews(
        request.strategy,
        features=[request.feature],
        top=None if request.top is None else max(request.top, MAX_SHOWN_OUTCOMES),
        options=SolverOptions(request.solver.method, request.solver.samples, request.use_full_timeout),
        timeout=context.timeout,
        progress=context.progress,
    )
    unknown_pi = Distribution(
        query.text, query.unknowns, "bounds", (), None, request.feature, unexplored=mpq(1)
    )
    with closing(updates):
        for (overview,) in updates:
            analysis = QueryAnalysis(
                overview.pi or unknown_pi, overview.rho, settings=serialize_query_settings(query.compiled)
            )
            result = add_locations(make_result(analysis, request), query.compiled.program.spans)
            answer = DistributionAnswer(analysis.truncate_outcomes(MAX_SHOWN_OUTCOMES), result)
            if not overview.is_final:
                context.publish(answer)
    return answer


def make_result(analysis: QueryAnalysis, request: DistributionArguments) -> CommandResult:
    """The requested distribution is at the top level of the JSON, and the other one is a field."""
    message = f"{analysis.pi.query}: {summarize_analysis(analysis)}"
    if request.top is not None:
        analysis = analysis.truncate_outcomes(request.top)
    json = serialize_distribution(analysis.pi)
    if analysis.rho:
        rho = serialize_distribution(analysis.rho)
        json = {**rho, "pi": json} if request.strategy else {**json, "rho": rho}
    return CommandResult({**json, **analysis.settings}, message)


def compute_profile(may_be_exact: bool, context: JobContext) -> Profile:
    return context.query.profile(
        method="auto" if may_be_exact else "estimate", timeout=context.timeout, progress=context.progress
    )
