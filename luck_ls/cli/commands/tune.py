"""`luck tune`."""

import sys

import click

from luck_ls.cli import console
from luck_ls.cli.errors import PROGRAM_ERROR
from luck_ls.cli.options import (
    QueryRequest,
    add_query_options,
    make_strategy_option,
    method_option,
    samples_option,
)
from luck_ls.cli.progress import show_progress
from luck_ls.inference.limits import DEFAULT_TOLERANCE
lazy from luck_ls.inference.requests import RequestedMethod
lazy from luck_ls.render.tuning import format_tuning, serialize_tuning
lazy from luck_ls.tuning.targets import make_target, parse_shares, parse_tolerance


@click.command("tune")
@add_query_options
@click.option(
    "--feature",
    metavar="EXPR",
    help='What to tune: an expression over the unknowns, or @size, @depth or "@count C". '
    "Only --entropy works without one, on whole values.",
)
@click.option("--mean", metavar="X", help="Aim for this mean.")
@click.option("--uniform", is_flag=True, help="Aim for every value of the feature to be equally likely.")
@click.option(
    "--share",
    "pairs",
    metavar="VALUE=P",
    multiple=True,
    help="Aim for this probability of a value, as in True=30%. May be repeated; other values get the rest.",
)
@click.option("--entropy", is_flag=True, help="Aim for the greatest entropy.")
@click.option(
    "--tolerance", metavar="P", default=DEFAULT_TOLERANCE, help="The largest error that meets the target."
)
@make_strategy_option("Tune ρ under this strategy", default="local")
@method_option
@samples_option
@click.option("--write", is_flag=True, help="Put the new weights in the file.")
@click.option("--force", is_flag=True, help="Accept the closest weights if the target is missed.")
def command(
    request: QueryRequest,
    feature: str | None,
    mean: str | None,
    uniform: bool,
    pairs: tuple[str, ...],
    entropy: bool,
    tolerance: str,
    strategy: str,
    method: RequestedMethod,
    samples: int,
    write: bool,
    force: bool,
) -> None:
    """Find weights that give a feature a mean, a distribution or the greatest entropy.

    Every value that could be generated still can. If the target is missed, this shows the closest
    weights found, writes nothing and exits with 1.
    """
    if (mean is not None) + uniform + bool(pairs) + entropy != 1:
        raise click.UsageError("Give one target: --mean, --uniform, --share or --entropy.")
    if feature is None and not entropy:
        raise click.UsageError("Give --feature. Only --entropy applies to whole values.")
    try:
        shares = parse_shares(pairs) if pairs else None
        make_target(mean, uniform, shares, entropy)
        parse_tolerance(tolerance)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    with show_progress() as progress:
        tuning = request.load_query().tune(
            feature,
            mean=mean,
            uniform=uniform,
            shares=shares,
            entropy=entropy,
            strategy=strategy,
            method=method,
            samples=samples,
            tolerance=tolerance,
            timeout=request.seconds,
            progress=progress,
        )
    accepted = tuning.met or force
    write_error = None
    if write and accepted:
        try:
            tuning.write(force=force)
        except OSError as error:
            write_error = f"luck: cannot write {request.file}: {error.strerror or error}"
    written = write and accepted and not write_error and bool(tuning.edits)
    if request.as_json:
        request.print_json({**serialize_tuning(tuning), "written": written})
    else:
        request.print_text(format_tuning(tuning, console.detect_layout()))
        if written:
            console.print_text(f"Wrote {request.file}.")
        elif tuning.edits and not write_error:
            options = " ".join(["--write"] * (not write) + ["--force"] * (not accepted))
            console.print_text(f"Add {options} to put these weights in the file.")
    if write_error:
        console.print_error(write_error)
    if write_error or not accepted:
        sys.exit(PROGRAM_ERROR)
