"""Diagnostics while typing, for every open document that a change reaches."""

import asyncio
from functools import lru_cache

from lsprotocol import types

from luck_ls.ide.includes import report_include_errors
from luck_ls.lint.static_checks import find_static_diagnostics
from luck_ls.server.documents import Document
from luck_ls.server.language_server import Server, log_exceptions
from luck_ls.syntax.diagnostics import Diagnostic
from luck_ls.typecheck.checker import CheckedModule

# Debounces a burst of edits without a perceptible delay.
_DEBOUNCE_SECONDS = 0.003

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
}


def make_lsp_diagnostic(server: Server, diagnostic: Diagnostic) -> types.Diagnostic:
    documents = server.documents
    related = [
        types.DiagnosticRelatedInformation(location, message)
        for span, message in diagnostic.related
        if (location := documents.make_location(span))
    ]
    return types.Diagnostic(
        range=documents.positions.to_range(diagnostic.span),
        message=f"{diagnostic.message}\n{diagnostic.hint}".rstrip(),
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="luck",
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.code.startswith("unused") else None,
        related_information=related or None,
    )


class _Publisher:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        self._scheduled = False

    def schedule(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            asyncio.get_running_loop().call_later(_DEBOUNCE_SECONDS, self._publish_all)

    def _publish_all(self) -> None:
        self._scheduled = False
        documents = self._server.documents.open_documents
        for uri in self._published.keys() - {document.uri for document in documents}:
            del self._published[uri]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for document in sorted(documents, key=self._was_published):
            with log_exceptions():
                self._publish(document)

    def _was_published(self, document: Document) -> bool:
        """False for the edited document, so that it is published before those that include it."""
        last = self._published.get(document.uri)
        return last is not None and last.version == document.version

    def _publish(self, document: Document) -> None:
        documents = self._server.documents
        found = self._server.collect_diagnostics(documents.get_module(document.uri))
        params = types.PublishDiagnosticsParams(
            document.uri,
            [make_lsp_diagnostic(self._server, diagnostic) for diagnostic in found],
            document.version,
        )
        if self._published.get(document.uri) != params:
            self._published[document.uri] = params
            self._server.text_document_publish_diagnostics(params)


@lru_cache(maxsize=8)
def _check_directives(checked: CheckedModule) -> list[Diagnostic]:
    """Cached, because diagnostics are collected after each result and this lowers every expectation."""
    return list(find_static_diagnostics(checked))


def register(server: Server) -> None:
    server.diagnostic_providers.append(_check_directives)
    server.diagnostic_providers.append(report_include_errors)
    server.on_change.append(_Publisher(server).schedule)
