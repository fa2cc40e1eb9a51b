"""The arguments and options that commands share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

import click

from luck_ls.cli import console
from luck_ls.cli.memory import limit_memory
from luck_ls.cli.parameters import FILE, INT_RANGE, STRATEGY, Amount, Natural
from luck_ls.inference.limits import DEFAULT_MEGABYTES, DEFAULT_SAMPLES, DEFAULT_TIMEOUT, MIN_MEGABYTES
lazy from luck_ls.api.module import Module, load
lazy from luck_ls.api.query import Query
lazy from luck_ls.inference.requested_settings import (
    DEFAULT_SETTINGS,
    RequestedSettings,
    describe_raised_limits,
)
lazy from luck_ls.render.json import Json, serialize_query_settings
lazy from luck_ls.syntax.diagnostics import LuckError

type Callback = Callable[..., None]

TAKES_EXPRESSIONS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
"""The `context_settings` of a command with an argument that may start with a minus, as `-1` does."""


def _limit_memory(context: click.Context, _: click.Parameter, megabytes: int) -> None:
    if not context.resilient_parsing:
        limit_memory(megabytes)


int_range_option = click.option(
    "--int-range",
    type=INT_RANGE,
    help="Where to draw an integer that nothing else bounds.  [default: {}..{}, or wider if needed]".format(
        *DEFAULT_SETTINGS.int_range
    ),
)
depth_option = click.option(
    "--depth",
    type=Natural(),
    help=f"How deep an unknown's data may be.  [default: {DEFAULT_SETTINGS.depth}, or more if needed]",
)
timeout_option = click.option(
    "--timeout", type=Amount("SECONDS"), help=f"The time limit.  [default: {DEFAULT_TIMEOUT:g}]"
)
memory_option = click.option(
    "--memory",
    type=click.IntRange(min=MIN_MEGABYTES),
    metavar="MB",
    default=DEFAULT_MEGABYTES,
    expose_value=False,
    callback=_limit_memory,
    help="The memory limit, in megabytes.",
)
edge_probability_option = click.option(
    "--edge-probability",
    type=Amount("P", maximum=1),
    default=0.0,
    help="Move this share of integer draws to an end of their domain, or to 0.",
)
method_option = click.option(
    "--method",
    type=click.Choice(["auto", "exact", "estimate"]),
    default="auto",
    help="exact fails rather than estimate; estimate starts sampling at once.",
)
samples_option = click.option(
    "--samples",
    type=click.IntRange(1, sys.maxsize),
    metavar="N",
    default=DEFAULT_SAMPLES,
    help="The number of samples behind an estimate.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write the answer as JSON.")
dot_option = click.option("--dot", "as_dot", is_flag=True, help="Write the graph in Graphviz's DOT.")


def make_strategy_option(
    purpose: str, name: str = "strategy", **settings: Any
) -> Callable[[Callback], Callback]:
    names = "restart, parent, local, hopeless, hopeless:B or path.py:Name"
    return click.option("--strategy", name, type=STRATEGY, help=f"{purpose}: {names}.", **settings)


def reject_json_with_dot(as_json: bool, as_dot: bool) -> None:
    if as_json and as_dot:
        raise click.UsageError("Give --json or --dot, not both.")


def load_program(file: str) -> Module:
    """A file with an error anywhere is refused, even if the query would not reach it."""
    module = load(file)
    if errors := [diagnostic for diagnostic in module.diagnostics if diagnostic.severity == "error"]:
        raise LuckError(*errors)
    return module


def resolve_timeout(timeout: float | None) -> float:
    return DEFAULT_TIMEOUT if timeout is None else timeout


@dataclass(frozen=True)
class QueryRequest:
    """What the command line says about a query."""

    file: str
    text: str | None
    settings: RequestedSettings
    timeout: float | None
    """None if the user gave none."""
    as_json: bool

    @property
    def seconds(self) -> float:
        return resolve_timeout(self.timeout)

    def load_query(self) -> Query:
        return self._query

    @cached_property
    def _query(self) -> Query:
        int_range, depth = self.settings
        return load_program(self.file).query(self.text, int_range=int_range, depth=depth)

    def print_json(self, answer: Json) -> None:
        """Print `answer` with the settings that were used."""
        console.print_json(answer | serialize_query_settings(self._query.compiled))

    def print_text(self, answer: str) -> None:
        """Print `answer`, and name any setting that was raised."""
        note = describe_raised_limits(self._query.compiled)
        console.print_text(f"{answer}\n\n{note}" if note else answer)


def add_query_options(callback: Callback) -> Callback:
    """Add FILE, QUERY and their options. They reach the callback as its first argument, a `QueryRequest`."""

    @click.argument("file", type=FILE)
    @click.argument("query", required=False)
    @int_range_option
    @depth_option
    @timeout_option
    @memory_option
    @json_option
    @wraps(callback)
    def with_request(
        file: str,
        query: str | None,
        int_range: tuple[int, int] | None,
        depth: int | None,
        timeout: float | None,
        as_json: bool,
        **others: Any,
    ) -> None:
        callback(QueryRequest(file, query, RequestedSettings(int_range, depth), timeout, as_json), **others)

    return with_request
