"""`luck compare`."""

import click

from luck_ls.cli import console
from luck_ls.cli.options import (
    QueryRequest,
    add_query_options,
    make_strategy_option,
    method_option,
    samples_option,
)
from luck_ls.cli.parameters import Amount
from luck_ls.cli.progress import print_best_result
lazy from luck_ls.inference.requests import RequestedMethod
lazy from luck_ls.inference.strategy_results import Comparison
lazy from luck_ls.render.comparison_text import format_comparison
lazy from luck_ls.render.json import serialize_comparison


@click.command("compare")
@add_query_options
@make_strategy_option("A strategy to compare; repeat it for more", "strategies", multiple=True)
@click.option("--with-builtins", is_flag=True, help="Compare the built-in strategies too.")
@click.option(
    "--distance", type=click.Choice(["kl", "bhattacharyya"]), default="kl", help="The one in the cost."
)
@click.option(
    "--step-cost", "--lambda", "step_cost", type=Amount("X"), default=0.01, help="λ, the cost of one step."
)
@method_option
@samples_option
def command(
    request: QueryRequest,
    strategies: tuple[str, ...],
    with_builtins: bool,
    distance: str,
    step_cost: float,
    method: RequestedMethod,
    samples: int,
) -> None:
    """Compare backtracking strategies.

    For each, this gives the expected steps, how far it bends π, and the cost: a distance plus
    λ × steps. By default it takes the built-in strategies, and finds the best B for hopeless:B.
    """

    def print_comparison(comparison: Comparison) -> None:
        if request.as_json:
            request.print_json(serialize_comparison(comparison))
        else:
            request.print_text(format_comparison(comparison, console.detect_layout()))

    print_best_result(
        lambda progress: request.load_query().comparisons(
            strategies,
            distance=distance,
            step_cost=step_cost,
            with_builtins=with_builtins,
            method=method,
            samples=samples,
            timeout=request.seconds,
            progress=progress,
        ),
        format_comparison,
        print_comparison,
    )
