"""The context of one command execution, with the steps that query commands share."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from lsprotocol import types

from luck_ls.ide.result_tracker import QueryFailure, QuerySnapshot, create_snapshot
from luck_ls.inference.requested_settings import RequestedSettings
from luck_ls.server.language_server import Server
from luck_ls.server.parameters import Depth, IntRange, NonEmptyText, Text, Timeout, parse_parameters
from luck_ls.server.progress import ProgressReporter
from luck_ls.server.worker.client import JobListeners
from luck_ls.server.worker.messages import CommandError, Job
from luck_ls.typecheck.checker import CheckedModule


class CommandTarget(NamedTuple):
    """The query that a command runs, and its timeout."""

    text: str
    lowered: QuerySnapshot
    timeout: float


@dataclass(frozen=True, kw_only=True)
class _DocumentParameters:
    uri: NonEmptyText


@dataclass(frozen=True, kw_only=True)
class _QueryParameters:
    query: Text = ""
    int_range: IntRange = None
    depth: Depth = None
    timeout: Timeout


class CommandContext:
    """The argument of a handler registered with `@server.command(name)`, which returns a `CommandResult`."""

    def __init__(
        self, server: Server, arguments: Mapping[str, Any], token: types.ProgressToken | None
    ) -> None:
        self.arguments = arguments
        self.token = token
        self._server = server

    def parse[P](self, parameter_type: type[P]) -> P:
        return parse_parameters(parameter_type, self.arguments)

    def get_module(self) -> CheckedModule:
        return self._server.documents.get_module(self.parse(_DocumentParameters).uri)

    def resolve_target(self) -> CommandTarget:
        session, configuration = self._server.session, self._server.session.configuration
        defaults = {
            "intRange": configuration.int_range and list(configuration.int_range),
            "depth": configuration.depth,
            "timeout": configuration.timeout,
        }
        given = {name: value for name, value in self.arguments.items() if value is not None}
        params = parse_parameters(_QueryParameters, defaults | given)
        conditions = session.conditions._replace(settings=RequestedSettings(params.int_range, params.depth))
        text, lowered = create_snapshot(self.get_module(), params.query.strip() or None, conditions)
        if isinstance(lowered, QueryFailure):
            raise CommandError(lowered.message, tuple(lowered.diagnostics))
        return CommandTarget(text, lowered, params.timeout)

    async def run[T](
        self,
        target: CommandTarget,
        activity: str,
        job: Job[T],
        on_partial_result: Callable[[T], None] = lambda value: None,
        *,
        is_resumable: bool = False,
    ) -> T:
        """Run `job` in the worker and report its progress. Cancelling the current task stops it."""
        session, task = self._server.session, asyncio.current_task()
        assert task is not None
        progress = ProgressReporter(self._server, self.token, activity, target.text)
        session.commands[task] = progress.token
        session.cancel_background_task()
        try:
            listeners = JobListeners(progress.report, on_partial_result)
            return await session.run(
                target.lowered, job, target.timeout, listeners, is_resumable=is_resumable
            )
        finally:
            del session.commands[task]
            progress.end()
            self._server.notify_change()
