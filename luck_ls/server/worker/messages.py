"""The messages between the server and the worker: length-prefixed pickles.

The worker first sends one `JobResult`, to signal that it has started. For each `JobRequest`, which `CANCEL`
may follow, it sends any number of `ProgressMessage`s and `PartialResult`s, and then one `JobResult` or
exception.
"""

import pickle
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Source
from luck_ls.util.deadline import Deadline, Progress
lazy from luck_ls.api.query import Query

LENGTH = struct.Struct("!Q")
CANCEL = "cancel"


class JobContext(NamedTuple):
    """The argument of a job in the worker."""

    query: Query
    timeout: float
    progress: Progress
    """Must be passed to the analysis, because it raises when the job is cancelled."""
    publish: Callable[[Any], None]
    """Sends a value that the job will improve on."""

    def create_deadline(self) -> Deadline:
        return Deadline(self.timeout, self.progress)


type Job[T] = Callable[[JobContext], T]
"""A module-level function or a `partial` of one, in a module that does not import pygls."""


class JobRequest(NamedTuple):
    sources: tuple[Source, ...]
    """The file, then those that it includes."""
    query: str
    settings: RequestedSettings
    timeout: float
    job: Job[Any]
    is_resumable: bool = False
    """Whether the job continues from the worker's caches when it runs again, so that it may be preempted."""


class ProgressMessage(NamedTuple):
    activity: str


class PartialResult(NamedTuple):
    value: Any


class JobResult(NamedTuple):
    value: Any


class CommandError(Exception):
    """A command or job produced no result. The message is shown to the user."""

    def __init__(self, message: str, diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(message, diagnostics)
        self.message = message
        self.diagnostics = diagnostics


class LimitExceededError(CommandError):
    """The job exceeded its time or memory limit."""


def encode_message(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body
