"""Conformance to the LSP specification, and the assumptions that `server.protocol` makes about pygls."""

import json
import subprocess
import sys
from enum import Enum

import pytest
from lsprotocol import types
from pygls.lsp.server import LanguageServer

from luck_ls.server.protocol import REPLACED_METHODS, create_converter

INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, NOT_INITIALIZED = -32600, -32601, -32602, -32002
TYPO = "fun f limit x = x < $0limt\n"
TYPO_FIX = "Change to `limit`"
DOCUMENTED = "-- Whether *x* is `small`.\n-- - first\n-- - second\nfun small low x = x < low + 0\n"


class RawClient:
    """Sends JSON that a typed client could not construct."""

    def __init__(self, process):
        self.process = process

    def notify(self, method, **members):
        body = json.dumps({"jsonrpc": "2.0", "method": method, **members}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method, **members):
        self.notify(method, id=1, **members)
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            while self.process.stdout.readline().strip():
                pass
            if (message := json.loads(self.process.stdout.read(length))).get("id") == 1:
                return message

    def get_error_code(self, method, **members):
        return self.request(method, **members)["error"]["code"]

    def initialize(self, **capabilities):
        return self.request("initialize", params={"capabilities": capabilities})

    def exit(self):
        self.notify("exit")
        return self.process.wait(60)


@pytest.fixture
def raw_client(capfd):
    command = [sys.executable, "-m", "luck_ls.server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield RawClient(process)
    assert capfd.readouterr().err == ""


def test_requests_outside_the_lifecycle_are_rejected(raw_client):
    search = {"query": ""}
    assert raw_client.get_error_code("workspace/symbol", params=search) == NOT_INITIALIZED
    assert raw_client.get_error_code("shutdown") == NOT_INITIALIZED
    document = {"uri": "untitled:a", "languageId": "luck", "version": 1, "text": "fun f = 1"}
    raw_client.notify("textDocument/didOpen", params={"textDocument": document})
    assert raw_client.get_error_code("initialize", params={}) == INVALID_PARAMS
    assert "result" in raw_client.initialize()
    assert raw_client.request("workspace/symbol", params=search)["result"] == []
    assert raw_client.initialize()["error"]["code"] == INVALID_REQUEST
    assert raw_client.get_error_code("unknown/method") == METHOD_NOT_FOUND
    raw_client.notify("$/cancelRequest", params={"id": 99})
    assert raw_client.request("shutdown")["result"] is None
    assert raw_client.get_error_code("workspace/symbol", params=search) == INVALID_REQUEST
    assert raw_client.get_error_code("shutdown") == INVALID_REQUEST
    assert raw_client.exit() == 0


@pytest.mark.parametrize("is_initialized", [False, True])
def test_exit_without_shutdown_has_status_1(raw_client, is_initialized):
    if is_initialized:
        raw_client.initialize()
    assert raw_client.exit() == 1


def test_unknown_enumeration_values_are_ignored(raw_client):
    response = raw_client.initialize(
        general={"positionEncodings": ["utf-7", "utf-8"]},
        workspace={"workspaceEdit": {"resourceOperations": ["link"], "failureHandling": "retry"}},
        textDocument={
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 99]}},
            "documentSymbol": {"symbolKind": {"valueSet": [99]}},
            "completion": {"completionItemKind": {"valueSet": [99]}, "insertTextMode": 99},
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
        },
    )
    assert response["result"]["capabilities"]["positionEncoding"] == "utf-8"
    document = {"uri": "untitled:a", "languageId": "luck", "version": 1, "text": "fun f = 1"}
    raw_client.notify("textDocument/didOpen", params={"textDocument": document})
    params = {"textDocument": {"uri": "untitled:a"}, "position": {"line": 0, "character": 4}}
    assert raw_client.request("textDocument/hover", params=params)["result"]["contents"]["kind"] == "markdown"


def test_every_enumeration_accepts_an_unknown_value():
    converter = create_converter()
    enums = [each for each in vars(types).values() if isinstance(each, type) and issubclass(each, Enum)]
    assert len(enums) > 30
    for enum in enums:
        member = next(iter(enum))
        unknown = "unknown" if isinstance(member.value, str) else 9999
        assert converter.structure([member.value, unknown], list[enum]) == [member, unknown]


def test_pygls_exposes_its_builtin_handlers_as_a_mutable_dictionary():
    features = LanguageServer("name", "1").protocol.fm
    for method in REPLACED_METHODS:
        del features.builtin_features[method]
    assert not features.builtin_features.keys() & set(REPLACED_METHODS)


def test_every_request_on_an_unreadable_document_returns_null(raw_client, tmp_path):
    raw_client.initialize()
    (tmp_path / "binary.luck").write_bytes(b"\xff\x00")
    start = {"line": 0, "character": 0}
    params = {
        "position": start,
        "range": {"start": start, "end": start},
        "newName": "g",
        "options": {"tabSize": 2, "insertSpaces": True},
        "context": {"diagnostics": [], "includeDeclaration": True, "triggerKind": 1, "isRetrigger": False},
    }
    methods = """hover completion signatureHelp definition typeDefinition references documentHighlight
        documentSymbol codeAction codeLens formatting prepareRename rename foldingRange inlayHint
        semanticTokens/full"""
    paths = [tmp_path / "missing.luck", tmp_path / "binary.luck", tmp_path]
    for uri in ["untitled:closed", "file:///a%00b", *(path.as_uri() for path in paths)]:
        for method in methods.split():
            response = raw_client.request(
                f"textDocument/{method}", params={"textDocument": {"uri": uri}, **params}
            )
            assert response == {"jsonrpc": "2.0", "id": 1, "result": None}, (uri, method)


@pytest.mark.filterwarnings("ignore:Client does not support documentation format 'plaintext'")
def test_a_minimal_client_gets_plain_text_string_labels_and_commands(start_editor):
    capabilities = types.ClientCapabilities(workspace=types.WorkspaceClientCapabilities(apply_edit=True))
    editor = start_editor(capabilities=capabilities)
    file = editor.open(DOCUMENTED + "data T = A\nfun g = $0small 1 $1")
    documentation = types.MarkupContent(
        types.MarkupKind.PlainText, "Whether *x* is small.\n\n- first\n- second"
    )
    assert file.get_hover() == f"sig small :: Int -> Int -> Bool\nfun small low x\n\n{documentation.value}"

    params = types.SignatureHelpParams(file.id, file.find_position(1))
    (signature,) = editor.request(types.TEXT_DOCUMENT_SIGNATURE_HELP, params).signatures
    assert [parameter.label for parameter in signature.parameters] == ["(low :: Int)", "(x :: Int)"]
    assert (signature.active_parameter, signature.documentation) == (1, documentation)

    completions = editor.request(
        types.TEXT_DOCUMENT_COMPLETION, types.CompletionParams(file.id, file.find_position(1))
    )
    items = {item.label: item for item in completions.items}
    assert items["small"].documentation == documentation
    assert items["A"].kind == types.CompletionItemKind.Constructor

    file = editor.open(TYPO, "typo.luck")
    actions = file.get_actions()
    assert {type(action) for action in actions.values()} == {types.Command}
    editor.execute_command(actions[TYPO_FIX].command, **actions[TYPO_FIX].arguments[0])
    assert file.text == "fun f limit x = x < limit\n"


def test_edits_carry_versions_if_the_client_declares_document_changes(editor):
    closed_uri = editor.write("User.luck", 'include "main"\nfun g = f')
    file = editor.open(TYPO)
    file.edit(0, 0, "\n")

    def get_versions(edit):
        assert edit.changes is None
        return {change.text_document.uri: change.text_document.version for change in edit.document_changes}

    assert get_versions(file.get_actions()[TYPO_FIX].edit) == {file.uri: 2}
    params = types.RenameParams(file.id, file.find_position("f limit"), "h")
    assert get_versions(editor.request(types.TEXT_DOCUMENT_RENAME, params)) == {file.uri: 2, closed_uri: None}


def test_the_server_rejects_a_stale_action_if_the_client_has_no_versions(raw_client):
    raw_client.initialize(
        workspace={"applyEdit": True},
        textDocument={"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}},
    )
    text = "fun f limit = limt"
    document = {"uri": "untitled:a", "languageId": "luck", "version": 1, "text": text}
    raw_client.notify("textDocument/didOpen", params={"textDocument": document})
    start = {"line": 0, "character": 0}
    params = {
        "textDocument": document,
        "range": {"start": start, "end": start},
        "context": {"diagnostics": []},
    }
    action, *_ = raw_client.request("textDocument/codeAction", params=params)["result"]
    assert (action["title"], "edit" in action) == (TYPO_FIX, False)
    change = {"textDocument": document | {"version": 2}, "contentChanges": [{"text": "-- Keep.\n" + text}]}
    raw_client.notify("textDocument/didChange", params=change)
    action["command"]["arguments"][0]["show"] = False
    response = raw_client.request("workspace/executeCommand", params=action["command"])
    assert "changed after the action was offered" in response["error"]["message"]
