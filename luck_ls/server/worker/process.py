"""The worker's side: executes one request at a time until the server exits."""

import logging
import os
import pickle
import signal
import sys
import threading
from functools import lru_cache
from importlib import import_module
from queue import SimpleQueue
from typing import BinaryIO

from luck_ls.api.module import Module
from luck_ls.backtracking.strategy import StrategyError
from luck_ls.ide.workspace import Workspace
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.server.parameters import ParameterError
from luck_ls.server.worker.messages import (
    CANCEL,
    LENGTH,
    CommandError,
    JobContext,
    JobRequest,
    JobResult,
    LimitExceededError,
    PartialResult,
    ProgressMessage,
    encode_message,
)
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.source import Source
from luck_ls.util.deadline import OutOfTime


class _Cancelled(BaseException):
    """Raised only where an analysis checks its deadline, so its caches stay valid."""


class _JobExecutor:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._cancelled = False

    def serve(self) -> None:
        threading.Thread(target=self._read_messages, daemon=True).start()
        # The import time must not count against the first query's budget.
        import_module("luck_ls.inference.distribution")
        self._send(JobResult(None))
        while True:
            self._send(self._execute_job(pickle.loads(self._requests.get())))

    def _read_messages(self) -> None:
        cancel = encode_message(CANCEL)
        while len(header := self._incoming.read(LENGTH.size)) == LENGTH.size:
            body = self._incoming.read(*LENGTH.unpack(header))
            self._cancelled = header + body == cancel
            if not self._cancelled:
                self._requests.put(body)
        # End of input means that the server has exited.
        os._exit(0)

    def _send(self, message: object) -> None:
        self._outgoing.write(encode_message(message))
        self._outgoing.flush()

    def _send_update(self, message: ProgressMessage | PartialResult) -> None:
        if self._cancelled:
            raise _Cancelled
        self._send(message)

    def _execute_job(self, request: JobRequest) -> JobResult | CommandError | ParameterError:
        try:
            int_range, depth = request.settings
            query = _load_module(request.sources).query(request.query, int_range=int_range, depth=depth)
            context = JobContext(
                query,
                request.timeout,
                lambda activity: self._send_update(ProgressMessage(activity)),
                lambda value: self._send_update(PartialResult(value)),
            )
            with raise_recursion_limit():
                return JobResult(request.job(context))
        except _Cancelled:
            return JobResult(None)
        except (CommandError, ParameterError) as error:
            return error
        except LuckError as error:
            return CommandError(str(error), error.diagnostics)
        except StrategyError as error:
            return CommandError(str(error))
        except OutOfTime:
            return LimitExceededError(
                f"No result within {request.timeout:g} s. Try a smaller query, or raise `luck.timeout`."
            )
        except MemoryError:
            return LimitExceededError("The system ran out of memory. Try a smaller query.")
        except Exception as error:
            logging.exception("A job failed")
            return CommandError(f"Internal error: {error!r}. The server's log has the details.")


@lru_cache(maxsize=2)
def _load_module(sources: tuple[Source, ...]) -> Module:
    workspace = Workspace()
    for source in sources:
        workspace.update_buffer(source)
    return Module(workspace.get_checked_module(sources[0].name))


def main() -> None:
    # A terminal sends Ctrl-C to the whole process group, but stopping the worker is up to the server.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A user's strategy may use the standard streams, so the pipes move to other descriptors.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    _JobExecutor(incoming, outgoing).serve()


if __name__ == "__main__":
    main()
