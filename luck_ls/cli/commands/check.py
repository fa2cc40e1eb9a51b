"""`luck check`."""

import sys
from collections import Counter

import click

from luck_ls.cli import console
from luck_ls.cli.errors import PROGRAM_ERROR
from luck_ls.cli.options import (
    depth_option,
    int_range_option,
    json_option,
    memory_option,
    resolve_timeout,
    timeout_option,
)
from luck_ls.cli.parameters import FILE
from luck_ls.cli.progress import show_progress
lazy from luck_ls.api.module import load
lazy from luck_ls.lint.file_lint import Report
lazy from luck_ls.render.json import serialize_diagnostic, serialize_location
lazy from luck_ls.render.locations import format_location
lazy from luck_ls.syntax.diagnostics import LuckError
lazy from luck_ls.util.numbers import format_counted_noun


@click.command("check")
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True)
@int_range_option
@depth_option
@timeout_option
@memory_option
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning or an unfinished health check too.")
@click.option("--allow-undecided", is_flag=True, help="Do not exit with 1 on an undecided expectation.")
@json_option
def command(
    files: tuple[str, ...],
    int_range: tuple[int, int] | None,
    depth: int | None,
    timeout: float | None,
    strict: bool,
    allow_undecided: bool,
    as_json: bool,
) -> None:
    """Report errors, failed expectations and unhealthy queries.

    The exit status is 1 if there is an error, or a failed or undecided expectation. Other warnings
    leave it at 0. The time limit is for each `-- >>>` query.
    """
    reports = [
        _print_report(file, int_range, depth, resolve_timeout(timeout)) for file in dict.fromkeys(files)
    ]
    # A file that several others include is reported once.
    diagnostics = list({str(each): each for report in reports for each in report.diagnostics}.values())
    expectations = [each for report in reports for each in report.expectations]
    unfinished = [span for report in reports for span in report.unfinished]
    severities = Counter(diagnostic.severity for diagnostic in diagnostics)
    if as_json:
        answer = {"diagnostics": [serialize_diagnostic(diagnostic) for diagnostic in diagnostics]}
        if expectations:
            answer["expectations"] = [
                {**serialize_location(each.span), **each.as_json()} for each in expectations
            ]
        if unfinished:
            answer["unfinished"] = [serialize_location(span) for span in unfinished]
        console.print_json(answer)
    else:
        console.print_diagnostics(diagnostics)
        for span in unfinished:
            console.print_error(
                f"{format_location(span)}: note: its health was checked "
                f"only in part; allow more with --timeout"
            )
        file_report = [
            format_counted_noun(severities[name], name) for name in ("error", "warning") if severities[name]
        ]
        summary = (
            f"{format_counted_noun(len(files), 'file')} checked: {', '.join(file_report) or 'no problems'}"
        )
        seen = (
            f"; {sum(map(bool, expectations))} of {format_counted_noun(len(expectations), 'expectation')} met"
        )
        if statistical_count := sum(bool(each) and each.is_statistical for each in expectations):
            seen += f" ({statistical_count} statistically)"
        if undecided_count := sum(each.verdict == "undecided" for each in expectations):
            seen += f", {undecided_count} undecided"
            seen += "" if allow_undecided else " (an error without --allow-undecided)"
        summary += seen if expectations else ""
        if unfinished:
            summary += f"; {format_counted_noun(len(unfinished), 'health check')} unfinished"
        console.print_text(summary)
    if not all(report.is_passing(strict=strict, allow_undecided=allow_undecided) for report in reports):
        sys.exit(PROGRAM_ERROR)


def _print_report(file: str, int_range: tuple[int, int] | None, depth: int | None, timeout: float) -> Report:
    try:
        module = load(file)
    except LuckError as error:
        return Report(error.diagnostics)
    with show_progress() as progress:
        return module.check(int_range=int_range, depth=depth, timeout=timeout, progress=progress)
