"""`workspace/executeCommand`: arguments, errors, messages and cancellation."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from luck_ls.ide.actions import CommandLens
from luck_ls.ide.queries import make_query_lenses
from luck_ls.server.command_context import CommandContext
from luck_ls.server.jobs.command import CommandResult, QueryCommand, SourceLocation, run_command
from luck_ls.server.language_server import Server
from luck_ls.server.parameters import Flag, ParameterError
from luck_ls.server.worker.messages import CommandError
from luck_ls.typecheck.checker import CheckedModule


@dataclass(frozen=True, kw_only=True)
class _DisplayParameters:
    show: Flag = False


def register(server: Server) -> None:
    @server.feature(types.WORKSPACE_EXECUTE_COMMAND)
    async def execute_command(params: types.ExecuteCommandParams) -> Any:
        handler = server.protocol.fm.commands.get(params.command)
        if handler is None:
            raise JsonRpcInvalidParams(f"There is no command `{params.command}`.")
        arguments, *others = params.arguments or [{}]
        if others or not isinstance(arguments, dict):
            raise JsonRpcInvalidParams(f"`{params.command}` takes one argument, an object.")
        context, show = CommandContext(server, arguments, params.work_done_token), False
        try:
            show = context.parse(_DisplayParameters).show
            result = handler(context)
            if inspect.isawaitable(result):
                result = await result
        except (ParameterError, CommandError) as error:
            if not show:
                raise _make_response_error(error) from None
            server.show_message(_make_response_error(error).message, types.MessageType.Error)
            return None
        if show and result.message:
            server.show_message(result.message)
        return result.json

    @server.command("luck.cancel")
    def cancel_jobs(context: CommandContext) -> CommandResult:
        server.session.cancel_background_task(permanently=True)
        for file in server.session.get_open_files().values():
            file.line_checks.cancel_lines(file.check_lines, server.session.configuration.budget)
        server.notify_change()
        for task in server.session.commands:
            task.cancel()
        return CommandResult(None)

    @server.feature(types.WINDOW_WORK_DONE_PROGRESS_CANCEL)
    def cancel_progress(params: types.WorkDoneProgressCancelParams) -> None:
        for task, token in server.session.commands.items():
            if token == params.token:
                task.cancel()


def register_query_command(server: Server, command: QueryCommand[Any]) -> None:
    @server.command(command.name)
    async def run_query_command(context: CommandContext) -> CommandResult:
        job = partial(
            run_command, command.prepare(context.parse(command.parameter_type), server.session.strategies)
        )
        return await context.run(context.resolve_target(), command.activity, job)

    def make_lenses(checked: CheckedModule) -> Iterator[CommandLens]:
        if command.lens:
            yield from make_query_lenses(checked, command.lens, command.name)

    server.lens_providers.append(make_lenses)


def _make_response_error(error: ParameterError | CommandError) -> JsonRpcException:
    if isinstance(error, ParameterError):
        return JsonRpcInvalidParams(str(error))
    diagnostics = [
        {"message": d.message, "hint": d.hint, "code": d.code, "location": SourceLocation(d.span)}
        for d in error.diagnostics
    ]
    data = {"diagnostics": diagnostics} if diagnostics else None
    return JsonRpcException(error.message, types.LSPErrorCodes.RequestFailed.value, data)
