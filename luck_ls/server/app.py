"""Registers the features, commands and inspections."""

from luck_ls.server.features import (
    code_actions,
    commands,
    completion,
    diagnostics,
    distribution,
    formatting,
    hover,
    inline_results,
    lenses,
    lifecycle,
    line_checks,
    navigation,
    queries,
    rename,
    scheduler,
    semantic_tokens,
    settings,
    signatures,
    strategy,
    symbols,
    synchronisation,
    tuning,
)
from luck_ls.server.jobs import chains, comparison, fields, health, sampling, testing, traces, tree
from luck_ls.server.jobs.command import Inspection
from luck_ls.server.language_server import Server

FEATURES = (
    lifecycle,
    synchronisation,
    settings,
    diagnostics,
    hover,
    code_actions,
    completion,
    signatures,
    navigation,
    rename,
    symbols,
    semantic_tokens,
    formatting,
    lenses,
    commands,
    distribution,
    queries,
    strategy,
    tuning,
    inline_results,
    line_checks,
    scheduler,
)
"""The parts of a hover, code actions and lenses are shown in this order."""

COMMANDS = (
    comparison.COMMAND,
    sampling.COMMAND,
    traces.COMMAND,
    tree.COMMAND,
    chains.CHAIN,
    chains.DOT,
    testing.COMMAND,
    health.WHY,
    fields.COMMAND,
)

INSPECTIONS: tuple[Inspection, ...] = (health.inspect_warnings,)


def create_server() -> Server:
    server = Server()
    for feature in FEATURES:
        feature.register(server)
    for command in COMMANDS:
        commands.register_query_command(server, command)
    server.session.inspections += INSPECTIONS
    return server
