"""The settings that a user gave, and the defaults that were raised for a query."""

from typing import Literal, NamedTuple

from luck_ls.runtime.settings import Settings
from luck_ls.util.text import join_with_conjunction
lazy from luck_ls.inference.compiled_query import CompiledQuery
lazy from luck_ls.ir.printer import show_integer

type Limit = Literal["int_range", "depth"]

LIMIT_NAMES: dict[Limit, str] = {"int_range": "integer range", "depth": "depth"}
DEFAULT_SETTINGS = Settings()


class RequestedSettings(NamedTuple):
    """None selects the default, which may be raised. Any other value is final."""

    int_range: tuple[int, int] | None = None
    depth: int | None = None


def get_raised_limits(query: CompiledQuery) -> list[Limit]:
    is_explicit = {"int_range": query.has_explicit_range, "depth": query.has_explicit_depth}
    return [
        limit
        for limit in LIMIT_NAMES
        if not is_explicit[limit] and getattr(query.settings, limit) != getattr(DEFAULT_SETTINGS, limit)
    ]


def format_limit_value(settings: Settings, limit: Limit) -> str:
    return "..".join(map(show_integer, settings.int_range)) if limit == "int_range" else str(settings.depth)


def describe_raised_limits(query: CompiledQuery) -> str | None:
    changes = [
        f"the {LIMIT_NAMES[limit]} from {format_limit_value(DEFAULT_SETTINGS, limit)} "
        f"to {format_limit_value(query.settings, limit)}"
        for limit in get_raised_limits(query)
    ]
    return f"Raised {join_with_conjunction(changes)}, as the default excludes values." if changes else None
