"""Runs background tasks one at a time, and notifies the client of each change."""

import asyncio
from collections.abc import Iterator
from time import monotonic

from luck_ls.server.background import BackgroundTask, iter_pending_tasks
from luck_ls.server.language_server import Server, log_exceptions
from luck_ls.server.notifications import ChangeNotifier

_DELAYS_SECONDS = (0.005, 0.02)
"""The first delay lets diagnostics run; the second lets the requests queued meanwhile run."""
_DEBOUNCE_SECONDS = 0.15
_REPORT_SECONDS_PER_QUERY = 0.004
"""Throttles reports. Each visits every query, so one per task would take quadratic time."""


class _BackgroundScheduler:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._session = server.session
        self._notifier = ChangeNotifier(server)
        self._update: asyncio.Task[None] | None = None
        self._current_task: BackgroundTask | None = None
        self._remaining_tasks: Iterator[BackgroundTask] = iter(())
        """The remaining tasks, valid until the next change."""
        self._is_report_scheduled = False
        self._report_delay = 0.0

    def handle_change(self) -> None:
        self._remaining_tasks = iter(())
        if self._update is not None:
            self._update.cancel()
        self._update = asyncio.create_task(self._schedule_tasks())

    async def _schedule_tasks(self) -> None:
        for delay in _DELAYS_SECONDS:
            await asyncio.sleep(delay)
        with log_exceptions():
            files = self._session.get_open_files()
            queries = [query for file in files.values() for query in file.active_queries]
            self._report_delay = _REPORT_SECONDS_PER_QUERY * len(queries)
            for query in queries:
                # Lowering many queries at once would keep requests waiting.
                if query.refresh_snapshot():
                    await asyncio.sleep(0.001)
            self._notifier.notify_changes(files)
            tasks = iter_pending_tasks(self._session, files.values())
            if self._session.commands:
                tasks = (task for task in tasks if task.is_requested)
            next_task = next(tasks, None)
            if self._current_task and (next_task is None or next_task.key != self._current_task.key):
                self._session.cancel_background_task()
            await asyncio.sleep(self._server.documents.edited_at + _DEBOUNCE_SECONDS - monotonic())
            self._remaining_tasks = tasks
            if self._current_task is None:
                self._start_task(next_task)

    def _start_task(self, task: BackgroundTask | None) -> None:
        if task is not None and (task.is_requested or not self._session.commands):
            self._current_task = task
            self._session.background_task = asyncio.create_task(
                task.run(self._session, self._server.notify_change)
            )
            self._session.background_task.add_done_callback(self._handle_completion)

    def _handle_completion(self, task: asyncio.Task[None]) -> None:
        self._current_task = self._session.background_task = None
        # After an exception the same task would be selected again, so scheduling waits for a change.
        with log_exceptions():
            if not task.cancelled():
                task.result()
                self._start_task(next(self._remaining_tasks, None))
            if self._current_task is None:
                self._report()
            elif not self._is_report_scheduled:
                self._is_report_scheduled = True
                asyncio.get_running_loop().call_later(self._report_delay, self._report)

    def _report(self) -> None:
        self._is_report_scheduled = False
        self._server.notify_change()


def register(server: Server) -> None:
    server.on_change.append(_BackgroundScheduler(server).handle_change)
