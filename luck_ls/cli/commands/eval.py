"""`luck eval`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import (
    TAKES_EXPRESSIONS,
    int_range_option,
    json_option,
    load_program,
    memory_option,
    resolve_timeout,
    timeout_option,
)
from luck_ls.cli.parameters import FILE
from luck_ls.cli.progress import show_progress
lazy from luck_ls.inference.requested_settings import DEFAULT_SETTINGS


@click.command("eval", context_settings=TAKES_EXPRESSIONS)
@click.argument("file", type=FILE)
@click.argument("expression", metavar="EXPR")
@int_range_option
@timeout_option
@memory_option
@json_option
def command(
    file: str, expression: str, int_range: tuple[int, int] | None, timeout: float | None, as_json: bool
) -> None:
    """Print the value of an expression.

    EXPR has no unknowns, as in "bst 2 0 4 (Node 1 Empty Empty)".
    """
    with show_progress():
        value = load_program(file).eval(
            expression, int_range=int_range or DEFAULT_SETTINGS.int_range, timeout=resolve_timeout(timeout)
        )
    if as_json:
        console.print_json({"expression": expression, "value": value})
    else:
        console.print_text(value)
