"""Maps exceptions to error messages and exit statuses."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from luck_ls.cli import console
lazy from luck_ls.backtracking.strategy import StrategyError
lazy from luck_ls.syntax.diagnostics import LuckError
lazy from luck_ls.util.deadline import OutOfTime

PROGRAM_ERROR = 1
_INTERNAL_ERROR = 70
_CLOSED_PIPE = 141
"""What a shell reports for a program that SIGPIPE ended."""


@contextmanager
def report_errors() -> Iterator[None]:
    try:
        yield
    except click.ClickException, click.exceptions.Exit:
        raise
    except Exception as error:
        if os.environ.get("LUCK_TRACEBACK"):
            raise
        # The frames may hold the memory that ran out.
        sys.exit(_print_exception(error.with_traceback(None)))


def _print_exception(error: Exception) -> int:
    match error:
        case LuckError():
            console.print_diagnostics(error.diagnostics)
        case StrategyError():
            console.print_error(str(error) if error.path else f"luck: {error}")
        case OutOfTime():
            console.print_error(
                "luck: the time limit ran out; allow more with --timeout, or ask a smaller query"
            )
        case MemoryError():
            console.print_error("luck: out of memory; ask a smaller query, or for fewer values")
        case console.OutputError():
            # Python would flush again at exit, and report that too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL):
                return _CLOSED_PIPE
            console.print_error(f"luck: cannot write the output: {error.strerror}")
        case _:
            console.print_error(f"luck: internal error: {error!r}; set LUCK_TRACEBACK=1 to see where")
            return _INTERNAL_ERROR
    return PROGRAM_ERROR
