"""`luck.tree`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from luck_ls.ir.printer import show_integer
from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.jobs.command import CommandResult, QueryCommand, make_location_json
from luck_ls.server.parameters import Index, Indices, ParameterError, constrain_range
from luck_ls.server.worker.messages import Job, JobContext
lazy from luck_ls.api.inspection import NodeView, NoSuchNode, browse_choices

_MAX_CHILDREN = 10_000


@dataclass(frozen=True, kw_only=True)
class _Parameters:
    path: Indices = ()
    start: Index = 0
    count: Annotated[int, constrain_range(0, _MAX_CHILDREN)] = 50


def _prepare_job(params: _Parameters, strategies: StrategyResolver) -> Job[CommandResult]:
    return partial(_run_job, list(map(int, params.path)), int(params.start), params.count)


def _run_job(path: list[int], start: int, count: int, context: JobContext) -> CommandResult:
    try:
        node, edges = browse_choices(context.query, path, start, count, context.create_deadline())
    except NoSuchNode as error:
        raise ParameterError(f"`path` leaves the tree: {error}.") from None
    children = [
        {
            "index": _make_index_json(edge.option),
            "label": edge.label,
            "q": str(edge.q),
            **_make_node_json(edge.node),
        }
        for edge in edges
    ]
    return CommandResult(
        {
            "path": list(map(_make_index_json, path)),
            **_make_node_json(node),
            "start": _make_index_json(start),
            "children": children,
        }
    )


def _make_node_json(node: NodeView) -> dict[str, Any]:
    return {
        "kind": node.kind,
        "p": str(node.p),
        "width": _make_index_json(node.width),
        **make_location_json(node.span),
        **({} if node.value is None else {"value": node.value}),
        **({} if node.reason is None else {"reason": node.reason.value}),
    }


def _make_index_json(number: int) -> int | str:
    return int(number) if number < 2**53 else show_integer(number)


COMMAND = QueryCommand("luck.tree", "Opening the choice tree", _Parameters, _prepare_job)
