"""`luck.distribution`, whose result the editor also shows inline."""

from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import Annotated, Literal

from luck_ls.backtracking.loader import is_builtin
from luck_ls.ide.queries import COMPUTE_TITLE, make_query_lenses
from luck_ls.ide.query_analysis import MAX_SHOWN_OUTCOMES
from luck_ls.ide.result_tracker import QueryFailure, QueryRecord
from luck_ls.inference.limits import DEFAULT_TOP
from luck_ls.server.command_context import CommandContext
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, add_locations
from luck_ls.server.jobs.distribution import (
    DistributionAnswer,
    DistributionArguments,
    compute_answer,
    make_result,
)
from luck_ls.server.jobs.tuning import compute_formulas
from luck_ls.server.language_server import Server
from luck_ls.server.parameters import (
    FieldConstraint,
    Flag,
    OptionalOverride,
    SolverParameters,
    StrategyParameters,
    Text,
    Texts,
)
from luck_ls.server.worker.messages import CommandError

PARTIAL_RESULT_NOTIFICATION = "$/luck/partialResult"


@dataclass(frozen=True, kw_only=True)
class _Parameters(StrategyParameters, SolverParameters):
    feature: Text = ""
    top: Annotated[
        int | Literal["all"],
        FieldConstraint('an integer of at least 0, or "all"', lambda top: top == "all" or top >= 0),
    ] = DEFAULT_TOP
    symbols: Texts = ()
    partial_results: Flag = False
    timeout: OptionalOverride = None
    """If given, all of it is used if necessary."""


def register(server: Server) -> None:
    server.lens_providers.append(
        lambda checked: make_query_lenses(checked, COMPUTE_TITLE, "luck.distribution")
    )

    @server.command("luck.distribution")
    async def compute_distribution(context: CommandContext) -> CommandResult:
        params = context.parse(_Parameters)
        request, target = _make_request(params, server.session.strategies), context.resolve_target()
        if params.symbols:
            return await context.run(
                target, "Computing formulas", partial(compute_formulas, params.symbols, request)
            )
        file = server.session.get_tracked_file(target.lowered.checked)
        query = file.focus_query(target.text)
        has_current_settings = request.feature is None and target.lowered.key.options == file.options
        if has_current_settings:
            lines = [line for line in file.check_lines if line.query == target.text]
            file.line_checks.request_lines(filterfalse(file.line_checks.is_decided, lines), target.timeout)
        server.notify_change()
        is_inline = has_current_settings and request.strategy == file.options.strategy

        record = query.locate_record() if is_inline and params.method != "estimate" else None
        if record and record.analysis and record.analysis.is_exact and _is_within_cached_top(request.top):
            record.timeout = max(record.timeout, target.timeout)
            return add_locations(make_result(record.analysis, request), record.lowered.spans)

        def publish_answer(answer: DistributionAnswer) -> None:
            if is_inline:
                query.store_record(QueryRecord(target.lowered, answer.analysis))
                server.notify_change()
            if params.partial_results and context.token is not None:
                message = {"token": context.token, "result": answer.result.json}
                server.protocol.notify(PARTIAL_RESULT_NOTIFICATION, server.converter.unstructure(message))

        try:
            answer = await context.run(
                target,
                "Computing a distribution",
                partial(compute_answer, request),
                publish_answer,
                is_resumable=request.strategy is None or is_builtin(request.strategy),
            )
        except CommandError as error:
            if is_inline and any(each.code != "no-exact-answer" for each in error.diagnostics):
                query.store_record(
                    QueryRecord(target.lowered, failure=QueryFailure(error.message, error.diagnostics))
                )
            raise
        if is_inline:
            query.store_record(QueryRecord(target.lowered, answer.analysis, timeout=target.timeout))
        return answer.result


def _make_request(params: _Parameters, strategies: StrategyResolver) -> DistributionArguments:
    return DistributionArguments(
        strategies.resolve_loadable(params.strategy),
        params.feature.strip() or None,
        None if params.top == "all" else params.top,
        SolverParameters(method=params.method, samples=params.samples),
        use_full_timeout=params.timeout is not None,
    )


def _is_within_cached_top(top: int | None) -> bool:
    return top is not None and top <= MAX_SHOWN_OUTCOMES
