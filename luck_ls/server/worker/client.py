"""The server's side: starts the worker, sends it one request at a time, and kills it at a limit.

The worker is kept between requests, because it caches choice graphs.
"""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

from luck_ls.server.worker.messages import (
    CANCEL,
    LENGTH,
    CommandError,
    JobRequest,
    LimitExceededError,
    PartialResult,
    ProgressMessage,
    encode_message,
)
from luck_ls.util.deadline import Progress
from luck_ls.util.memory import get_resident_megabytes

_POLL_INTERVAL_SECONDS = 0.05
_CANCEL_GRACE_SECONDS = 1.0
"""The time that a cancelled job has to stop by itself, which preserves the worker's caches."""
_TIMEOUT_GRACE_SECONDS = 5.0
"""A job is killed this long after twice its timeout, which leaves time to serialize its result."""
_MIN_RESUMED_SECONDS = 0.5


class JobListeners(NamedTuple):
    on_progress: Progress = lambda activity: None
    on_partial_result: Callable[[Any], None] = lambda value: None


class Worker:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._process: _WorkerProcess | None = None
        self._unstarted_count = 0
        """The number of waiting jobs that have not run yet."""

    async def run(self, request: JobRequest, max_megabytes: int, listeners: JobListeners) -> Any:
        """Return the job's value or raise `CommandError`. Jobs run in sequence; cancelling stops the job.

        Once a resumable job has a partial result, it yields to jobs that have not run yet.
        """
        self._unstarted_count += 1
        try:
            await self._lock.acquire()
        finally:
            self._unstarted_count -= 1
        while True:
            start = monotonic()
            exchange = _Exchange(request, max_megabytes, listeners, lambda: self._unstarted_count > 0)
            value = await self._wait_for_response(exchange)
            if value is not None or not exchange.is_preempted:
                return value
            request = request._replace(
                timeout=max(request.timeout - (monotonic() - start), _MIN_RESUMED_SECONDS)
            )
            await self._lock.acquire()

    async def _wait_for_response(self, exchange: _Exchange) -> Any:
        # A separate task keeps the lock after a cancellation, until the job has stopped.
        task = asyncio.create_task(self._run_exchange(exchange))
        try:
            response = await asyncio.shield(task)
        except asyncio.CancelledError:
            exchange.cancel()
            raise
        if isinstance(response, Exception):
            raise response
        return response

    async def _run_exchange(self, exchange: _Exchange) -> Any:
        try:
            if self._process is None or not self._process.is_alive:
                self._process = await _WorkerProcess.start()
            response = await exchange.execute(self._process)
            if self._process.get_used_megabytes() > exchange.max_megabytes / 2:
                # Its caches would leave too little memory for the next job.
                await self.stop()
            return response
        except (asyncio.IncompleteReadError, OSError) as error:
            await self.stop()
            cause = f" ({error})" if isinstance(error, OSError) else ""
            return exchange.limit_error or CommandError(
                f"The worker process stopped unexpectedly{cause}. The next request starts a new one."
            )
        finally:
            self._lock.release()

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            await process.wait_for_exit()


class _Exchange:
    """One request, from when it is sent until its response arrives."""

    def __init__(
        self,
        request: JobRequest,
        max_megabytes: int,
        listeners: JobListeners,
        is_contended: Callable[[], bool],
    ) -> None:
        self.max_megabytes = max_megabytes
        self.limit_error: CommandError | None = None
        self.is_preempted = False
        self._request = request
        self._listeners = listeners
        self._is_contended = is_contended
        self._is_preemptible = False
        self._process: _WorkerProcess | None = None
        self._cancelled = False
        self._kill_deadline = float("inf")

    def cancel(self) -> None:
        self._cancelled, self._listeners = True, JobListeners()
        if self._process is not None:
            self._kill_deadline = monotonic() + _CANCEL_GRACE_SECONDS
            self._process.send(CANCEL)

    async def execute(self, process: _WorkerProcess) -> Any:
        if self._cancelled:
            return None
        self._process = process
        self._kill_deadline = monotonic() + 2 * self._request.timeout + _TIMEOUT_GRACE_SECONDS
        process.send(self._request)
        watchdog = asyncio.create_task(self._enforce_limits(process))
        try:
            while isinstance(response := await process.receive(), ProgressMessage | PartialResult):
                if isinstance(response, ProgressMessage):
                    self._listeners.on_progress(response.activity)
                else:
                    self._is_preemptible = self._request.is_resumable
                    self._listeners.on_partial_result(response.value)
                if self._is_preemptible and not self.is_preempted and self._is_contended():
                    self.is_preempted = True
                    process.send(CANCEL)
        finally:
            self._process = None
            watchdog.cancel()
        return response if isinstance(response, Exception) else response.value

    async def _enforce_limits(self, process: _WorkerProcess) -> None:
        # Not a resource limit, which only Linux enforces, and at which GMP aborts without a reason.
        while self.limit_error is None:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            if process.get_used_megabytes() > self.max_megabytes:
                self.limit_error = LimitExceededError(
                    f"The query needs more than {self.max_megabytes:,} MB of memory. "
                    "Try a smaller one, or raise `luck.memory`."
                )
            elif monotonic() > self._kill_deadline:
                self.limit_error = LimitExceededError(
                    f"The job exceeded its time limit of {self._request.timeout:g} s and was stopped."
                )
        process.kill()


class _WorkerProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._stdin, self._stdout = process, process.stdin, process.stdout
        self._killed = False

    @classmethod
    async def start(cls) -> _WorkerProcess:
        # -P keeps the user's project, which is the working directory, from shadowing our modules.
        command = (sys.executable, "-P", "-m", "luck_ls.server.worker.process")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        process = cls(
            await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)
        )
        await process.receive()
        return process

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None and not self._killed

    def send(self, message: object) -> None:
        self._stdin.write(encode_message(message))

    async def receive(self) -> Any:
        (length,) = LENGTH.unpack(await self._stdout.readexactly(LENGTH.size))
        return pickle.loads(await self._stdout.readexactly(length))

    def get_used_megabytes(self) -> float:
        return get_resident_megabytes(self._process.pid)

    def kill(self) -> None:
        self._killed = True
        self._stdin.close()
        with suppress(ProcessLookupError):
            self._process.kill()

    async def wait_for_exit(self) -> None:
        await self._process.wait()
