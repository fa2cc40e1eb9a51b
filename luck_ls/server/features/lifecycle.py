"""Initialization, shutdown, and exit when the editor's process ends."""

import asyncio
import os

import psutil
from lsprotocol import types

from luck_ls.server.capabilities import Capabilities
from luck_ls.server.language_server import Server, log_exceptions
from luck_ls.server.positions import PositionCodec
from luck_ls.server.protocol import LifecycleState

_POLL_INTERVAL_SECONDS = 1.0


def register(server: Server) -> None:
    # The event loop holds its tasks only weakly.
    tasks = []

    @server.feature(types.INITIALIZE)
    def handle_initialize(params: types.InitializeParams) -> None:
        tasks.append(asyncio.create_task(_exit_on_loop_close()))
        server.capabilities = Capabilities(params.capabilities)
        server.documents.positions = PositionCodec(server.workspace.position_encoding or "utf-16")
        for listener in server.on_initialize:
            with log_exceptions():
                listener(params)

    @server.feature(types.INITIALIZED)
    def handle_initialized(params: types.InitializedParams) -> None:
        for listener in server.on_initialized:
            with log_exceptions():
                listener()
        if server.process_id is not None:
            _watch_editor(server.process_id)

    @server.feature(types.SHUTDOWN)
    async def handle_shutdown(params: None) -> None:
        server.on_change.clear()
        server.session.cancel_background_task()
        commands = list(server.session.commands)
        for task in commands:
            task.cancel()
        await server.session.worker.stop()
        await asyncio.gather(*commands, return_exceptions=True)

    @server.feature(types.EXIT)
    def exit_process(params: None) -> None:
        os._exit(0 if server.protocol.state is LifecycleState.SHUT_DOWN else 1)


async def _exit_on_loop_close() -> None:
    """Exit directly: asyncio's cleanup hangs if it cancels a task that is starting the worker."""
    try:
        await asyncio.Event().wait()
    finally:
        os._exit(0)


def _watch_editor(process_id: int) -> None:
    """The end of standard input stops the server too, but another process may be holding that open."""
    try:
        editor = psutil.Process(process_id)
    except psutil.Error, ValueError:
        # The editor's process is not visible from inside a container.
        return

    def poll_editor() -> None:
        try:
            has_exited = not editor.is_running() or editor.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            has_exited = True
        if has_exited:
            # `sys.exit` would wait for the thread that reads standard input. The worker exits on EOF.
            os._exit(1)
        asyncio.get_running_loop().call_later(_POLL_INTERVAL_SECONDS, poll_editor)

    asyncio.get_running_loop().call_later(_POLL_INTERVAL_SECONDS, poll_editor)
