"""`luck enumerate`."""

from itertools import islice

import click

from luck_ls.cli import console
from luck_ls.cli.options import QueryRequest, add_query_options
from luck_ls.cli.parameters import Natural
from luck_ls.cli.value_streams import write_values
from luck_ls.inference.requested_settings import describe_raised_limits
lazy from luck_ls.render.json import serialize_query_settings


@click.command("enumerate")
@add_query_options
@click.option("-n", "max_count", type=Natural(), help="Stop after this many values.  [default: all]")
def command(request: QueryRequest, max_count: int | None) -> None:
    """List every value once, smallest first.

    The time limit is for each value.
    """
    query = request.load_query()
    if note := describe_raised_limits(query.compiled):
        console.print_error(f"note: {note}")
    lines = map(query.compiled.program.valuation_text.show, query.enumerate_raw(timeout=request.seconds))
    header = None
    if request.as_json:
        header = {"query": query.text, "unknowns": query.unknowns} | serialize_query_settings(query.compiled)
    write_values(islice(lines, max_count), header, "values")
