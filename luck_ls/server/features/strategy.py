"""Picking the current strategy."""

from collections.abc import Iterator
from dataclasses import replace

from lsprotocol import types

from luck_ls.ide.actions import CommandLens
from luck_ls.ide.queries import make_query_lenses
from luck_ls.server.command_context import CommandContext
from luck_ls.server.jobs.command import CommandResult
from luck_ls.server.language_server import Server
from luck_ls.server.parameters import NO_STRATEGY, StrategyParameters
from luck_ls.typecheck.checker import CheckedModule


def register(server: Server) -> None:
    session = server.session

    def make_lenses(checked: CheckedModule) -> Iterator[CommandLens]:
        title = f"Strategy: {session.strategies.current or NO_STRATEGY}"
        return make_query_lenses(checked, title, "luck.pickStrategy")

    server.lens_providers.append(make_lenses)

    @server.command("luck.pickStrategy")
    async def pick_strategy(context: CommandContext) -> CommandResult:
        name = context.parse(StrategyParameters).strategy
        if name is None:
            items = [
                types.MessageActionItem(title) for title in (NO_STRATEGY, *session.strategies.available_names)
            ]
            prompt = "Which backtracking strategy should ρ be shown for?"
            picked = await server.window_show_message_request_async(
                types.ShowMessageRequestParams(types.MessageType.Info, prompt, items)
            )
            name = picked.title if picked else None
        session.strategies = replace(session.strategies, current=session.strategies.resolve_name(name))
        server.notify_change()
        return CommandResult({"strategy": session.strategies.current})
