"""`luck fmt`."""

import sys
from pathlib import Path

import click

from luck_ls.cli import console
from luck_ls.cli.errors import PROGRAM_ERROR
from luck_ls.cli.parameters import FILE
lazy from luck_ls.syntax.diagnostics import LuckError
lazy from luck_ls.syntax.formatter import collect_syntax_errors, format_file
lazy from luck_ls.syntax.parser import parse_file
lazy from luck_ls.syntax.source_writer import write_source
lazy from luck_ls.typecheck.loader import read_source


@click.command("fmt")
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Change nothing; exit with 1 if a file would change.")
def command(files: tuple[str, ...], check: bool) -> None:
    """Format programs in place.

    Only white space changes. A file with a syntax error is left as it is, and the exit status is 1.
    """
    failed = False
    for file in files:
        try:
            parsed = parse_file(read_source(Path(file)))
            if errors := collect_syntax_errors(parsed):
                raise LuckError(*errors)
            text = format_file(parsed)
            if text == parsed.source.text:
                continue
            if not check:
                write_source(parsed.source, text)
        except LuckError as error:
            console.print_diagnostics(error.diagnostics)
            failed = True
        except OSError as error:
            console.print_error(f"luck: cannot write {file}: {error.strerror or error}")
            failed = True
        else:
            console.print_text(f"{'would format' if check else 'formatted'} {file}")
            failed = failed or check
    if failed:
        sys.exit(PROGRAM_ERROR)
