"""`luck sample`."""

import os
from collections.abc import Sequence
from itertools import islice
from time import time

import click

from luck_ls.cli import console
from luck_ls.cli.options import QueryRequest, add_query_options, edge_probability_option, make_strategy_option
from luck_ls.cli.parameters import Natural
from luck_ls.cli.value_streams import write_values
lazy from luck_ls.inference.requested_settings import describe_raised_limits
lazy from luck_ls.render.json import serialize_query_settings
lazy from luck_ls.render.sample_lines import format_sample_line, make_tyche_formatter


@click.command("sample")
@add_query_options
@click.option("-n", "sample_count", type=Natural(), default=10, help="How many values.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same values.")
@make_strategy_option("How to backtrack", default="local")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "jsonl", "tyche"]),
    help="Luck source, one JSON object, JSON Lines, or Tyche's test cases.  [default: text]",
)
@click.option(
    "--feature",
    "features",
    metavar="EXPR",
    multiple=True,
    help="With jsonl or tyche: add an expression over the unknowns, or @size, to each value's features.",
)
@edge_probability_option
def command(
    request: QueryRequest,
    sample_count: int,
    seed: int | None,
    strategy: str,
    output_format: str | None,
    features: Sequence[str],
    edge_probability: float,
) -> None:
    """Generate values, one on each line.

    The time limit is for each value.
    """
    if request.as_json and output_format not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {output_format}, not both.")
    is_annotated = output_format in ("jsonl", "tyche")
    if features and not is_annotated:
        raise click.UsageError("--feature needs --format jsonl or --format tyche.")
    query = request.load_query()
    if note := describe_raised_limits(query.compiled):
        console.print_error(f"note: {note}")
    if seed is None:
        seed = int.from_bytes(os.urandom(4))
    if is_annotated:
        format_line = (
            format_sample_line
            if output_format == "jsonl"
            else make_tyche_formatter(query.text, strategy, seed, time())
        )
        lines = map(
            format_line,
            query.generate_annotated_samples(
                strategy,
                features=features,
                seed=seed,
                edge_probability=edge_probability,
                timeout=request.seconds,
            ),
        )
    else:
        show_value = query.compiled.program.valuation_text.show
        lines = map(
            show_value,
            query.generate_raw_samples(
                strategy, seed=seed, edge_probability=edge_probability, timeout=request.seconds
            ),
        )
    header = None
    if request.as_json or output_format == "json":
        run = {"query": query.text, "unknowns": query.unknowns, "strategy": strategy, "seed": seed}
        header = run | serialize_query_settings(query.compiled)
    write_values(islice(lines, sample_count), header, "samples")
