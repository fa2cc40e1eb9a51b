"""`luck dist`."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import click
from click.core import ParameterSource

from luck_ls.cli import console
from luck_ls.cli.options import (
    QueryRequest,
    add_query_options,
    make_strategy_option,
    method_option,
    samples_option,
)
from luck_ls.cli.parameters import TOP
from luck_ls.cli.progress import print_best_result, show_progress
from luck_ls.inference.limits import DEFAULT_TOP
from luck_ls.render.layout import Layout
from luck_ls.util.deadline import Progress
lazy from luck_ls.inference.overview import Overview
lazy from luck_ls.inference.requests import RequestedMethod, SolverOptions
lazy from luck_ls.render.distribution_text import format_distribution
lazy from luck_ls.render.formulas import format_formulas, serialize_formulas
lazy from luck_ls.render.json import serialize_query_settings, stream_distribution_json


@click.command("dist")
@add_query_options
@make_strategy_option("Give ρ, the distribution with backtracking")
@click.option(
    "--feature",
    metavar="EXPR",
    help='Give the distribution of an expression over the unknowns, or of @size, @depth or "@count C".',
)
@click.option("--top", type=TOP, default=DEFAULT_TOP, help="How many of the likeliest outcomes to list.")
@click.option(
    "--symbol",
    "symbols",
    metavar="NAME",
    multiple=True,
    help="Give formulas in this constant, where it is a weight. May be repeated.",
)
@method_option
@samples_option
def command(
    request: QueryRequest,
    strategy: str | None,
    feature: str | None,
    top: int | None,
    symbols: tuple[str, ...],
    method: RequestedMethod,
    samples: int,
) -> None:
    """Compute the distribution of a query.

    QUERY is a call such as "bst 4 0 8" or "member ?x [1, 2]". Each ?name, and each argument left
    off the end, is an unknown. Without a query, the file's last function is used.
    """
    if symbols:
        if method == "estimate":
            raise click.UsageError("--symbol gives exact formulas, so it cannot have --method estimate.")
        _print_formulas(request, symbols, strategy, feature, top)
        return
    # An explicit --top asks for single values.
    uses_bins = click.get_current_context().get_parameter_source("top") is ParameterSource.DEFAULT

    def iterate_overviews(progress: Progress | None) -> Generator[list[Overview]]:
        query = request.load_query()
        return query.iterate_overviews(
            strategy,
            features=[feature, "@labels"] if feature is None and query.has_labels else [feature],
            top=top,
            options=SolverOptions(method, samples, use_full_timeout=request.timeout is not None),
            with_companions=not request.as_json,
            timeout=request.seconds,
            progress=progress,
        )

    def format_overviews(overviews: Sequence[Overview], layout: Layout) -> str:
        tables = []
        for overview in _drop_undefined(overviews):
            main = overview.main if uses_bins else replace(overview.main, histogram=None)
            tables.append(format_distribution(main, overview.pi if overview.rho else None, layout))
        return "\n\n".join(tables)

    def print_overviews(overviews: Sequence[Overview]) -> None:
        if not request.as_json:
            console.print_text(format_overviews(overviews, console.detect_layout()))
            return
        distributions = [overview.main for overview in _drop_undefined(overviews)]
        settings = serialize_query_settings(request.load_query().compiled)
        console.write_chunks(stream_distribution_json(*distributions, settings=settings))
        console.write_chunks(["\n"])

    print_best_result(iterate_overviews, format_overviews, print_overviews)


def _drop_undefined(overviews: Sequence[Overview]) -> Sequence[Overview]:
    """If there is no ρ, there is none for the labels either."""
    first = overviews[0].main
    return [Overview(None, first)] if first.absorbing is False else overviews


def _print_formulas(
    request: QueryRequest,
    symbols: tuple[str, ...],
    strategy: str | None,
    feature: str | None,
    top: int | None,
) -> None:
    with show_progress() as progress:
        formulas = request.load_query().formulas(
            symbols, strategy, feature=feature, top=top, timeout=request.seconds, progress=progress
        )
    if request.as_json:
        request.print_json(serialize_formulas(formulas))
    else:
        request.print_text(format_formulas(formulas, console.detect_layout()))
