"""An editor for tests, which speaks real LSP to a real `luck-ls` through pytest-lsp.

    file = editor.open("fun f x = $0x + 1")     # $0, $1… mark positions, and are not part of the text
    assert "Int" in file.get_hover()
    found = editor.request("textDocument/definition", types.DefinitionParams(file.id, file.find_position()))
    assert file.get_text(found.range) == "x"

Calls block, so tests need no `async`. The client's event loop runs only during a call.
"""

import asyncio
import re
import sys
import uuid
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

CASES = Path(__file__).parent.parent / "cases"
TIMEOUT_SECONDS = 30
_MARK = re.compile(r"\$(\d)")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def read_case(name):
    return (CASES / name).read_text(encoding="utf-8")


def extract_marks(marked):
    """The text, and the offset in it of each mark."""
    marks = {int(match[1]): match.start() - 2 * i for i, match in enumerate(_MARK.finditer(marked))}
    return _MARK.sub("", marked), marks


def make_full_capabilities(encoding):
    capabilities = pytest_lsp.client_capabilities("neovim")
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    capabilities.workspace.code_lens = types.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    capabilities.workspace.workspace_edit.document_changes = True
    return capabilities


class File:
    """An open document. Positions are computed independently of the server's code."""

    def __init__(self, editor, uri, marked):
        self.editor = editor
        self.uri = uri
        self.id = types.TextDocumentIdentifier(uri)
        self.version = 1
        self.text, self.marks = extract_marks(marked)

    def get_position(self, offset):
        lines = _LINE_BREAK.split(self.text[:offset])
        codec, unit = _CODECS[self.editor.encoding]
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // unit)

    def get_offset(self, position):
        start = [0, *(match.end() for match in _LINE_BREAK.finditer(self.text))][position.line]
        codec, unit = _CODECS[self.editor.encoding]
        return start + len(self.text[start:].encode(codec)[: position.character * unit].decode(codec))

    def find_position(self, where=0):
        """The position of a mark, given its number, or of the first occurrence of a string."""
        return self.get_position(self.marks[where] if isinstance(where, int) else self.text.index(where))

    def get_text(self, range):
        """The text in a range, which may be a protocol object or its JSON."""
        if isinstance(range, dict):
            range = types.Range(types.Position(**range["start"]), types.Position(**range["end"]))
        return self.text[self.get_offset(range.start) : self.get_offset(range.end)]

    def edit(self, start, end, text):
        """Replace a range of offsets, and shift the marks after it."""
        change = types.TextDocumentContentChangePartial(
            types.Range(self.get_position(start), self.get_position(end)), text
        )
        self.text = self.text[:start] + text + self.text[end:]
        shift = len(text) - (end - start)
        self.marks = {mark: at + shift if at >= end else at for mark, at in self.marks.items()}
        self.version += 1
        self.editor.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.version, self.uri), [change]
            )
        )

    def replace(self, old, new):
        start = self.text.index(old)
        self.edit(start, start + len(old), new)

    def apply(self, edits):
        """Apply a list of `TextEdit`s, or this file's part of a `WorkspaceEdit`."""
        if isinstance(edits, types.WorkspaceEdit):
            changes = {each.text_document.uri: each.edits for each in edits.document_changes or ()}
            edits = (edits.changes or changes).get(self.uri, [])
        spans = [(self.get_offset(e.range.start), self.get_offset(e.range.end), e.new_text) for e in edits]
        for start, end, text in sorted(spans, key=lambda span: span[0])[::-1]:
            self.edit(start, end, text)

    def close(self):
        del self.editor.files[self.uri]
        self.editor.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    def wait_for_diagnostics(self, until=lambda found: True):
        """The diagnostics of the current version, once they satisfy `until`."""

        def is_ready():
            last = self.editor.published.get(self.uri)
            return last and last.version == self.version and until(list(last.diagnostics))

        self.editor.wait_until(is_ready)
        return list(self.editor.published[self.uri].diagnostics)

    def get_hover(self, where=0):
        """The hover's text, or "" if there is none."""
        hover = self.editor.request(
            types.TEXT_DOCUMENT_HOVER, types.HoverParams(self.id, self.find_position(where))
        )
        return hover.contents.value if hover else ""

    def get_lenses(self):
        return list(self.editor.request(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(self.id)))

    def get_actions(self, where=0, only=None):
        """By title."""
        here = types.Range(self.find_position(where), self.find_position(where))
        params = types.CodeActionParams(self.id, here, types.CodeActionContext([], only))
        return {
            action.title: action for action in self.editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)
        }

    def render_hints(self):
        """The text with each inlay hint drawn in it as «label»."""
        everything = types.Range(self.get_position(0), self.get_position(len(self.text)))
        hints = self.editor.request(
            types.TEXT_DOCUMENT_INLAY_HINT, types.InlayHintParams(self.id, everything)
        )
        text = self.text
        for hint in sorted(hints, key=lambda hint: self.get_offset(hint.position))[::-1]:
            at = self.get_offset(hint.position)
            text = f"{text[:at]}«{hint.label}»{text[at:]}"
        return text

    def execute_command(self, name, **fields):
        return self.editor.execute_command(name, uri=self.uri, **fields)

    def get_states(self, query):
        """Every state that the server has announced for a query."""
        return [r.state for r in self.editor.results if (r.uri, r.query) == (self.uri, query)]

    def wait_for_line_states(self, *expected):
        """The `expect` and `test` lines, once the server has announced these states for them."""
        self.editor.wait_until(
            lambda: tuple(each.state for each in self.editor.checks.get(self.uri, ())) == expected
        )
        return self.editor.checks[self.uri]

    def wait_for_state(self, query, *latest):
        self.editor.wait_until(lambda: self.get_states(query)[-len(latest) :] == list(latest))


class Editor:
    def __init__(
        self, directory, *, encoding="utf-16", capabilities=None, options=None, command=None, pid=None
    ):
        self.directory = directory
        """Where `open` and `write` put files."""
        self.encoding = encoding
        self.files = {}
        self.published = {}
        self.results = []
        self.partial_results = []
        self.checks = {}
        """The last `$/luck/checks` for each URI."""
        self.requests = []
        """The method of each request from the server that needs no answer."""
        self.choose = lambda params: None
        """Answers `window/showMessageRequest`."""
        self._runner = asyncio.Runner()
        self.client = pytest_lsp.LanguageClient()
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | self._handlers())
        self.run(self.client.start_io(*(command or [sys.executable, "-m", "luck_ls.server"])))
        self.process = self.client._server
        params = types.InitializeParams(
            capabilities=capabilities or make_full_capabilities(encoding),
            process_id=pid,
            workspace_folders=[types.WorkspaceFolder(directory.as_uri(), "test")],
            initialization_options=options,
        )
        self.capabilities = self.run(self.client.initialize_session(params)).capabilities

    def _handlers(self):
        def apply_edit(params):
            for file in self.files.values():
                file.apply(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        def make_recorder(method):
            return lambda params: self.requests.append(method)

        recorded_methods = (
            types.WORKSPACE_INLAY_HINT_REFRESH,
            types.WORKSPACE_CODE_LENS_REFRESH,
            types.WORKSPACE_SEMANTIC_TOKENS_REFRESH,
        )
        return {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self.published.update(
                {params.uri: params}
            ),
            types.WORKSPACE_APPLY_EDIT: apply_edit,
            types.WINDOW_SHOW_MESSAGE_REQUEST: lambda params: self.choose(params),
            "$/luck/result": lambda params: self.results.append(params),
            "$/luck/partialResult": lambda params: self.partial_results.append(params),
            "$/luck/checks": lambda params: self.checks.update({params.uri: params.checks}),
            **{method: make_recorder(method) for method in recorded_methods},
        }

    def run(self, awaitable):
        return self._runner.run(asyncio.wait_for(awaitable, TIMEOUT_SECONDS))

    def wait_until(self, condition):
        async def poll():
            while not (value := condition()):
                await asyncio.sleep(0.005)
            return value

        return self.run(poll())

    def retry_until(self, send_request):
        """Repeat a request until its result is truthy, for results computed in the background."""
        for _ in range(TIMEOUT_SECONDS * 20):
            if answer := send_request():
                return answer
            self.run(asyncio.sleep(0.05))
        raise TimeoutError

    def request(self, method, params):
        return self.run(self.client.protocol.send_request_async(method, params))

    def execute_command(self, name, **fields):
        return self.request(types.WORKSPACE_EXECUTE_COMMAND, types.ExecuteCommandParams(name, [fields]))

    def send(self, method, params):
        """Send a request without waiting. Give the result to `wait_for_result` or `cancel`."""
        id = str(uuid.uuid4())
        return id, self.client.protocol.send_request(method, params, msg_id=id)

    def start_command(self, name, token=None, **fields):
        return self.send(types.WORKSPACE_EXECUTE_COMMAND, types.ExecuteCommandParams(name, [fields], token))

    def wait_for_result(self, pending):
        self.wait_until(pending[1].done)
        return pending[1].result()

    def cancel(self, pending):
        self.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(pending[0]))

    def configure(self, **settings):
        self.client.set_configuration(settings, section="luck")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"luck": settings}))

    @property
    def messages(self):
        return [message.message for message in self.client.messages]

    def write(self, name, text):
        """Put a file on disk, and return its URI."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path.as_uri()

    def open(self, marked, name="main.luck", uri=None):
        """Open a buffer. Nothing is written to disk."""
        file = File(self, uri or (self.directory / name).as_uri(), marked)
        self.files[file.uri] = file
        self.published.pop(file.uri, None)
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(file.uri, "luck", file.version, file.text))
        )
        return file

    def stop(self):
        if self.process.returncode is None:
            self.run(self.client.shutdown_session())
        self.run(self.client.stop())
        self._runner.close()
