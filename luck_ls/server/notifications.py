"""Notifies the client when a query's state or displayed result changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsprotocol import types

from luck_ls.ide.line_checks import CheckLine, LineVerdict
from luck_ls.ide.presentation import iterate_line_verdicts, summarize_query
from luck_ls.ide.result_tracker import ResultKey, ResultState, TrackedFile, TrackedQuery
from luck_ls.server.language_server import Server

RESULT_NOTIFICATION = "$/luck/result"
CHECKS_NOTIFICATION = "$/luck/checks"


class _Status(NamedTuple):
    """A change triggers a notification. Figures are excluded, so that a repeated request cannot loop."""

    state: ResultState
    basis: ResultKey | None = None
    is_converged: bool = False
    problem: str = ""


_NO_STATUS = _Status("none")


class ChangeNotifier:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._statuses: dict[tuple[str, str], _Status] = {}
        self._hint_states: list[object] = []
        self._strategy: str | None = None
        self._checks: dict[str, list[dict[str, Any]]] = {}

    def notify_changes(self, files: Mapping[str, TrackedFile]) -> None:
        queries = {(uri, query.text): query for uri, file in files.items() for query in file.active_queries}
        statuses = {key: _get_status(query) for key, query in queries.items()}
        for key in statuses | self._statuses:
            uri, text = key
            status = statuses.get(key, _NO_STATUS)
            if status != self._statuses.get(key, _NO_STATUS) and uri in files:
                summary_text = summarize_query(queries[key]) if key in queries else ""
                params = {"uri": uri, "query": text, "state": status.state, "summary": summary_text}
                self._server.protocol.notify(RESULT_NOTIFICATION, params)
        self._statuses = statuses

        hint_states: list[object] = [
            (
                key,
                summarize_query(query),
                statuses[key],
                query is files[key[0]].focused_query,
                query.analysis and query.analysis.profile and (query.analysis.profile.samples,),
            )
            for key, query in queries.items()
            if query.record
        ]
        self._notify_checks(files)
        hint_states += ([check["state"] for check in checks] for checks in self._checks.values())
        if hint_states != self._hint_states and self._server.capabilities.get(
            "workspace.inlay_hint.refresh_support"
        ):
            self._server.send_background_request(types.WORKSPACE_INLAY_HINT_REFRESH)
        strategy = self._server.session.strategies.current
        if strategy != self._strategy and self._server.capabilities.get(
            "workspace.code_lens.refresh_support"
        ):
            self._server.send_background_request(types.WORKSPACE_CODE_LENS_REFRESH)
        self._hint_states, self._strategy = hint_states, strategy

    def _notify_checks(self, files: Mapping[str, TrackedFile]) -> None:
        server, previous = self._server, self._checks
        self._checks = {
            uri: [
                serialize_line(server, *each)
                for each in iterate_line_verdicts(file, server.session.configuration.budget)
            ]
            for uri, file in files.items()
            if file.check_lines
        }
        for uri in files:
            if (checks := self._checks.get(uri, [])) != previous.get(uri, []):
                server.protocol.notify(CHECKS_NOTIFICATION, {"uri": uri, "checks": checks})


def serialize_line(server: Server, line: CheckLine, verdict: LineVerdict) -> dict[str, Any]:
    return {
        "query": line.query,
        "kind": "test" if line.property else "expect",
        "line": line.span.text,
        "range": server.documents.positions.to_range(line.span),
        "state": verdict.state,
        "message": verdict.message,
    }


def _get_status(query: TrackedQuery) -> _Status:
    if query.record and query.analysis:
        return _Status("current", query.record.lowered.key, query.analysis.is_converged)
    return _Status(query.state, problem=summarize_query(query) if query.failure else "")
