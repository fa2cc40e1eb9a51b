"""Measures resident memory, for the memory limits of the command and the server's worker."""

import os
from contextlib import suppress

import psutil

_MEGABYTE = 1 << 20


def get_resident_megabytes(process_id: int) -> float:
    """Resident memory; 0 if the process has ended."""
    # On Windows, a virtual environment's Python is a launcher, and its child does the work.
    with suppress(psutil.Error):
        process = psutil.Process(process_id)
        processes = [process, *process.children()] if os.name == "nt" else [process]
        return sum(each.memory_info().rss for each in processes) / _MEGABYTE
    return 0
