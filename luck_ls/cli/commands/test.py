"""`luck test`."""

import sys
from collections.abc import Sequence

import click

from luck_ls.cli import console
from luck_ls.cli.errors import PROGRAM_ERROR
from luck_ls.cli.options import (
    QueryRequest,
    add_query_options,
    edge_probability_option,
    load_program,
    make_strategy_option,
)
from luck_ls.cli.progress import show_progress
from luck_ls.inference.limits import DEFAULT_TESTS
lazy from luck_ls.api.module import Module
lazy from luck_ls.inference.requested_settings import describe_raised_limits
lazy from luck_ls.lint.directives import find_ignored_directives
lazy from luck_ls.lint.static_checks import check_properties
lazy from luck_ls.render.json import serialize_query_settings
lazy from luck_ls.render.verdicts import format_verdict, serialize_verdict
lazy from luck_ls.syntax.diagnostics import LuckError
lazy from luck_ls.typecheck.comments import find_property_spans


@click.command("test")
@add_query_options
@click.option("--property", "property_text", metavar="EXPR", help="A Boolean expression over the unknowns.")
@make_strategy_option("How to backtrack", default="local")
@click.option(
    "-n",
    "tests",
    type=click.IntRange(1, sys.maxsize),
    metavar="N",
    default=DEFAULT_TESTS,
    help="The number of tests to run.",
)
@click.option("--seed", type=int, metavar="N", help="Run the same tests again.  [default: a random one]")
@edge_probability_option
def command(
    request: QueryRequest,
    property_text: str | None,
    strategy: str,
    tests: int,
    seed: int | None,
    edge_probability: float,
) -> None:
    """Test a property on the values of a query.

    This gives a small counterexample and the chance that one test finds the bug. Without --property,
    it tests each "-- test EXPR" line of the file. The exit status is 1 if a property fails,
    or if it is not proved and fewer than N tests run within the time limit.
    """
    module = load_program(request.file)
    cases = (
        [(request.text, property_text)]
        if property_text is not None
        else _find_written_cases(module, request.text)
    )
    int_range, depth = request.settings
    failed = False
    for number, (text, expression) in enumerate(cases):
        with show_progress() as progress:
            query = module.query(text, int_range=int_range, depth=depth)
            verdict = query.test(
                expression,
                strategy,
                tests=tests,
                seed=seed,
                edge_probability=edge_probability,
                timeout=request.timeout,
                progress=progress,
            )
        if request.as_json:
            console.print_json(serialize_verdict(verdict) | serialize_query_settings(query.compiled))
        else:
            console.print_text(("\n" if number else "") + format_verdict(verdict, console.detect_layout()))
            if note := describe_raised_limits(query.compiled):
                console.print_text(note)
        failed |= not verdict
    if failed:
        sys.exit(PROGRAM_ERROR)


def _find_written_cases(module: Module, query: str | None) -> Sequence[tuple[str | None, str]]:
    """Raises `LuckError` if a `-- test` line has no query, or a selected one has an error."""
    checked = module.checked
    comments = [
        each for each in checked.query_comments if query is None or query.split() == each.text.split()
    ]
    diagnostics = [each for each in find_ignored_directives(checked) if each.code != "detached-expectation"]
    diagnostics += [each for comment in comments for each in check_properties(checked, comment)]
    if any(each.severity == "error" for each in diagnostics):
        raise LuckError(*diagnostics)
    console.print_diagnostics(diagnostics)
    cases = [(comment.text, span.text) for comment in comments for span in find_property_spans(comment)]
    if not cases:
        raise click.UsageError("Give --property, or write `-- test EXPR` under a `-- >>>` query in the file.")
    return cases
