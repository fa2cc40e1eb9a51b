"""`luck fields`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import QueryRequest, add_query_options, make_strategy_option
from luck_ls.cli.progress import show_progress
lazy from luck_ls.render.fields import format_fields, serialize_fields


@click.command("fields")
@add_query_options
@make_strategy_option("How to backtrack", default="local")
def command(request: QueryRequest, strategy: str) -> None:
    """Show the distribution of each field of the values.

    Each is beside the uniform distribution over the query's solutions, if those can be counted. With
    --timeout, the exact computation may use a third of it instead of 2 seconds.
    """
    with show_progress() as progress:
        result = request.load_query().fields(strategy, timeout=request.timeout, progress=progress)
    if request.as_json:
        request.print_json(serialize_fields(result))
    else:
        request.print_text(format_fields(result, console.detect_layout()))
