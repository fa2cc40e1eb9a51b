"""What a comparison and a chain both say about a strategy."""

from collections.abc import Iterator

from luck_ls.inference.blame import quote_source
from luck_ls.inference.strategy_results import TrapReport
from luck_ls.render.locations import format_failure, format_location
from luck_ls.util.text import escape_control_characters


def format_yes_no(holds: bool | None) -> str:
    return {True: "yes", False: "no", None: "unknown"}[holds]


def format_trap(trap: TrapReport) -> Iterator[str]:
    yield escape_control_characters(trap.message)
    for span, option in trap.path:
        yield f"  {format_location(span)}: entered by choosing {option}: {quote_source(span)}"
    for span in trap.choices:
        yield f"  {format_location(span)}: a choice in the trap: {quote_source(span)}"
    for span, reason in trap.failures:
        yield f"  {format_failure(span, reason)}"
    if trap.endless is not None:
        yield f"  {format_location(trap.endless)}: never ends: {quote_source(trap.endless)}"
