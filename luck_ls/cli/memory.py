"""The limit on the command's memory."""

import os
from threading import Thread
from time import process_time, sleep

from luck_ls.cli import console
from luck_ls.cli.errors import PROGRAM_ERROR
lazy from luck_ls.util.memory import get_resident_megabytes

_START_DELAY_SECONDS = 0.5
"""In CPU time. A command that finishes sooner does not import psutil."""
_POLL_INTERVAL_SECONDS = 0.05


def limit_memory(megabytes: int) -> None:
    """Exit if resident memory exceeds `megabytes`. It is polled, since only Linux enforces rlimits."""
    Thread(target=_poll_memory, args=[megabytes], daemon=True).start()


def _poll_memory(megabytes: int) -> None:
    while process_time() < _START_DELAY_SECONDS:
        sleep(_POLL_INTERVAL_SECONDS)
    try:
        while get_resident_megabytes(os.getpid()) <= megabytes:
            sleep(_POLL_INTERVAL_SECONDS)
    except MemoryError:
        # The system's own limit came first, and the command reports that.
        return
    try:
        console.print_error(
            f"luck: this needs more than {megabytes:,} MB of memory; allow more with --memory,"
            " or ask a smaller query"
        )
    finally:
        os._exit(PROGRAM_ERROR)
