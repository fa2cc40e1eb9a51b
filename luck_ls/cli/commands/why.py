"""`luck why`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import TAKES_EXPRESSIONS, QueryRequest, add_query_options, make_strategy_option
from luck_ls.cli.parameters import Natural
from luck_ls.cli.progress import show_progress
from luck_ls.inference.limits import DEFAULT_WHY_TRACES
lazy from luck_ls.api.reader import SourceText
lazy from luck_ls.render.explanation import format_explanation, serialize_explanation


@click.command("why", context_settings=TAKES_EXPRESSIONS)
@add_query_options
@click.argument("value", required=False)
@make_strategy_option("Also give the value's probability with backtracking")
@click.option("--limit", type=Natural(), default=DEFAULT_WHY_TRACES, help="How many traces to list.")
def command(request: QueryRequest, value: str | None, strategy: str | None, limit: int) -> None:
    """Give the probability and the traces of one value, or say why it has none.

    VALUE is Luck source, such as "Node 1 Empty Empty". For several unknowns it is a tuple.
    """
    if value is None:
        raise click.UsageError('Give a QUERY and a VALUE, as in: luck why bst.luck "bst 4 0 8" Empty')
    with show_progress() as progress:
        explanation = request.load_query().why(
            SourceText(value), strategy, limit=limit, timeout=request.seconds, progress=progress
        )
    if request.as_json:
        request.print_json(serialize_explanation(explanation))
    else:
        request.print_text(format_explanation(explanation, console.detect_layout()))
