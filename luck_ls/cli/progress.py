"""The terminal during long computations: a status line, below the best answer so far."""

import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from threading import Timer
from time import monotonic

lazy from rich.console import Console, Group, RenderableType
lazy from rich.live import Live
lazy from rich.spinner import Spinner
lazy from rich.text import Text

from luck_ls.cli import console
from luck_ls.render.layout import Layout
from luck_ls.util.deadline import Progress

_START_DELAY_SECONDS = 0.3
"""A command that finishes sooner does not import Rich."""
_REFRESHES_PER_SECOND = 5
_MAX_LINE_FACTOR = 3
"""Lines are cut to this multiple of the width before Rich parses them, which allows for colour codes."""


@contextmanager
def show_progress() -> Iterator[Progress | None]:
    """Yields the callback that sets the status text, or None if standard error is not a terminal."""
    with _show_status() as status:
        yield status.set_activity if status else None


def print_best_result[R](
    iterate_results: Callable[[Progress | None], Generator[R]],
    format_result: Callable[[R, Layout], str],
    print_result: Callable[[R], None],
) -> None:
    """Redraw each result on the terminal, and print the last. Ctrl-C makes the latest result the last."""
    result: R | None = None
    try:
        with (
            _raise_on_interrupt(),
            _show_status() as status,
            closing(iterate_results(status.set_activity if status else None)) as results,
        ):
            for result in results:
                if status:
                    status.set_preview(partial(format_result, result, console.detect_layout(sys.stderr)))
    except KeyboardInterrupt:
        if result is not None:
            print_result(result)
            console.print_error("luck: interrupted; this is the best answer so far")
        signal.raise_signal(signal.SIGINT)
        return
    assert result is not None
    print_result(result)


@contextmanager
def _raise_on_interrupt() -> Iterator[None]:
    """The first SIGINT raises `KeyboardInterrupt`. A second one ends the process, as elsewhere."""

    def handle_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def _show_status() -> Iterator[_StatusLine | None]:
    if not console.is_terminal(sys.stderr):
        yield None
        return
    status = _StatusLine()
    timer = Timer(_START_DELAY_SECONDS, status.start)
    timer.daemon = True
    timer.start()
    try:
        yield status
    finally:
        timer.cancel()
        timer.join()
        status.stop()


class _StatusLine:
    def __init__(self) -> None:
        self._start_time = monotonic()
        self._activity = "working"
        self._get_preview: Callable[[], str] = str
        self._live: Live | None = None

    def set_activity(self, activity: str) -> None:
        self._activity = activity

    def set_preview(self, format_preview: Callable[[], str]) -> None:
        """`format_preview` is called only if the display is drawn again."""
        is_first = self._get_preview is str
        self._get_preview = cache(format_preview)
        if is_first and self._live is not None:
            self._live.refresh()

    def start(self) -> None:
        terminal = Console(stderr=True)
        spinner = Spinner("line")

        def render_status() -> RenderableType:
            spinner.update(text=Text(f"{monotonic() - self._start_time:.0f} s  {self._activity}"))
            # Lines that scroll or wrap could not be erased for the next frame.
            lines = self._get_preview().split("\n", terminal.height)[: max(terminal.height - 2, 0)]
            table = "\n".join(line[: _MAX_LINE_FACTOR * terminal.width] for line in lines)
            return (
                Group(Text.from_ansi(table, no_wrap=True, overflow="ellipsis"), spinner) if table else spinner
            )

        self._live = Live(
            console=terminal,
            get_renderable=render_status,
            refresh_per_second=_REFRESHES_PER_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)
        # SIGINT ends the process without cleanup, which would leave the cursor hidden.
        self._live.console.show_cursor()

    def stop(self) -> None:
        if self._live is not None:
            self._get_preview = str
            self._live.stop()
