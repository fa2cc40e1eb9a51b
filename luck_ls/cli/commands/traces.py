"""`luck traces`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import QueryRequest, add_query_options, dot_option, reject_json_with_dot
from luck_ls.cli.parameters import Natural
from luck_ls.cli.progress import show_progress
from luck_ls.inference.limits import DEFAULT_TRACES
lazy from luck_ls.render.dot import format_tree_dot
lazy from luck_ls.render.json import serialize_traces
lazy from luck_ls.render.traces_text import format_traces

_DEFAULT_DOT_TRACES = 200


@click.command("traces")
@add_query_options
@dot_option
@click.option(
    "--limit",
    type=Natural(),
    help=f"The most traces to list.  [default: {DEFAULT_TRACES}; {_DEFAULT_DOT_TRACES} with --dot]",
)
def command(request: QueryRequest, as_dot: bool, limit: int | None) -> None:
    """List a query's traces, or draw its choice tree.

    A trace is the choices of one run: (m, n, q) is option m of n, taken with probability q.
    """
    reject_json_with_dot(request.as_json, as_dot)
    if limit is None:
        limit = _DEFAULT_DOT_TRACES if as_dot else DEFAULT_TRACES
    with show_progress() as progress:
        traces = request.load_query().traces(limit=limit, timeout=request.seconds, progress=progress)
    if request.as_json:
        request.print_json(serialize_traces(traces))
    elif as_dot:
        console.print_text(format_tree_dot(traces))
    else:
        request.print_text(format_traces(traces, console.detect_layout()))
