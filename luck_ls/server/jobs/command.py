"""The types of query commands and inspections, which `app` lists, and of their results."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import attrs

from luck_ls.server.configuration import StrategyResolver
from luck_ls.server.worker.messages import Job, JobContext
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.syntax.source import Source, Span
lazy from luck_ls.render.json import serialize_query_settings

_LINE_END = re.compile(r"[\r\n]")


type Inspection = Callable[[JobContext, Span], Iterable[Diagnostic]]
"""Finds diagnostics, which may have fixes, about the query that is written at a span.

List each in `app.INSPECTIONS`. It runs in the worker once the query has a result. It runs again when that or
the lines below the query change, and after an edit to text that one of its diagnostics refers to.
"""


@attrs.frozen
class SourceLocation:
    """Serialized as an LSP location, at any depth in a result."""

    span: Span


class CommandResult(NamedTuple):
    json: Any
    message: str = ""
    """Shown to the user if the command's `show` parameter is set."""


class QueryCommand[P](NamedTuple):
    name: str
    activity: str
    """The title of its progress."""
    parameter_type: type[P]
    prepare: Callable[[P, StrategyResolver], Job[CommandResult]]
    """Creates the job, in the server's process. It may raise `ParameterError`."""
    lens: str | None = None
    """The title of a lens that runs it, on each query."""


def run_command(job: Job[CommandResult], context: JobContext) -> CommandResult:
    result, query = job(context), context.query.compiled
    if isinstance(result.json, dict):
        result.json.update(serialize_query_settings(query))
    return add_locations(result, query.program.spans)


def run_inspection(inspection: Inspection, spans: Iterable[Span], context: JobContext) -> list[Diagnostic]:
    return [diagnostic for span in spans for diagnostic in inspection(context, span)]


def add_locations(result: CommandResult, spans: Iterable[Span]) -> CommandResult:
    """Give each object that has a file, line and column a `location` and a `source` too."""
    sources = {span.source.name: span.source for span in spans}
    pending = [result.json]
    while pending:
        item = pending.pop()
        if type(item) is dict:
            pending += (value for value in item.values() if type(value) in (dict, list))
            if "file" in item and "endColumn" in item:
                source = sources.get(item["file"])
                item |= make_location_json(_parse_span(source, item) if source else None)
        elif item and type(item[0]) is dict:
            pending += item
    return result


def make_location_json(span: Span | None) -> dict[str, Any]:
    return {
        "location": span and SourceLocation(span),
        "source": span and _LINE_END.split(span.text, 1)[0].rstrip(),
    }


def _parse_span(source: Source, span_json: dict[str, Any]) -> Span:
    starts = source.line_starts
    return Span(
        source,
        starts[span_json["line"] - 1] + span_json["column"] - 1,
        starts[span_json["endLine"] - 1] + span_json["endColumn"] - 1,
    )
