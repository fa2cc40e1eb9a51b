"""`luck chain`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import (
    QueryRequest,
    add_query_options,
    dot_option,
    make_strategy_option,
    reject_json_with_dot,
)
from luck_ls.cli.progress import show_progress
lazy from luck_ls.render.chain_text import format_chain
lazy from luck_ls.render.dot import format_chain_dot
lazy from luck_ls.render.json import serialize_chain


@click.command("chain")
@add_query_options
@dot_option
@make_strategy_option("Whose chain", default="local")
def command(request: QueryRequest, as_dot: bool, strategy: str) -> None:
    """Build and check a strategy's Markov chain.

    --json exports the matrices Q and R, and --dot the graph.
    """
    reject_json_with_dot(request.as_json, as_dot)
    with show_progress() as progress:
        chain = request.load_query().chain(strategy, timeout=request.seconds, progress=progress)
    if request.as_json:
        request.print_json(serialize_chain(chain))
    elif as_dot:
        console.print_text(format_chain_dot(chain))
    else:
        request.print_text(format_chain(chain, console.detect_layout()))
