"""Writes values to standard output as they are produced."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from time import monotonic

from luck_ls.cli import console
from luck_ls.cli.progress import show_progress

_BATCH_SECONDS = 0.02


def write_values(lines: Iterable[str], header: dict[str, object] | None, key: str) -> None:
    """One on each line, or with a `header`, as the member `key` of that JSON object."""
    # A pipe's reader may write to the terminal too, so only a file leaves it free for the progress line.
    with show_progress() if _is_file() else nullcontext() as progress:
        batches = _batch_lines(lines, progress)
        if header is None:
            console.write_chunks("\n".join(batch) + "\n" for batch in batches)
        else:
            console.write_chunks(_stream_json(header, key, batches))


def _is_file() -> bool:
    return sys.stdout.seekable() and not sys.stdout.isatty()


def _batch_lines(values: Iterable[str], progress: Callable[[str], None] | None) -> Iterator[list[str]]:
    """Group the lines produced within `_BATCH_SECONDS`. A partial batch is yielded before an error."""
    batch: list[str] = []
    written_count, flush_time = 0, 0.0
    try:
        for value in values:
            batch.append(value)
            if monotonic() >= flush_time:
                yield batch
                written_count, batch, flush_time = (
                    written_count + len(batch),
                    [],
                    monotonic() + _BATCH_SECONDS,
                )
                if progress:
                    progress(f"{written_count:,} values written")
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _stream_json(header: dict[str, object], key: str, batches: Iterable[list[str]]) -> Iterator[str]:
    # Nothing is written before the first value, so a generator that cannot succeed prints no partial object.
    prefix = json.dumps(header | {key: []})[:-2]
    separator = ""
    for batch in batches:
        yield prefix + separator + json.dumps([{"value": value} for value in batch])[1:-1]
        prefix, separator = "", ", "
    yield prefix + "]}\n"
