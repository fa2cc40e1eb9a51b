"""Random edits with requests and cancellations mixed in, for the load test and its benchmark."""

import asyncio
import random
from collections import Counter
from typing import NamedTuple

import psutil
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from luck_ls.util.memory import get_resident_megabytes
from tests.server.harness import read_case

COMMENTS = "-- >>> bst 4 0 8\n-- expect mean(nodes tree) between 8 and 9\n-- >>> nested\n"
PROGRAM = COMMENTS + read_case("bst.luck") + read_case("choice_tree.luck")
PIECES = [
    *"0123456789 x()|%!\n\t\f🎲é\u2028",
    "(*",
    "*)",
    "--",
    "\n-- >>> bst 2 0 4\n",
    "end",
    "fun ",
    "case ",
]
QUERIES = ["bst 4 0 8", "nested", "trap", "bst 3 0 5", "nothing"]
COMMANDS = [
    "distribution",
    "traces",
    "compare",
    "sample",
    "tree",
    "why",
    "tune",
    "queries",
    "focus",
    "cancel",
]
FIELDS = {"luck.why": {"value": "Empty"}, "luck.tune": {"feature": "@size", "mean": 3}}
BATCH_SIZE = 20
PAUSE_SECONDS = 0.4
"""Background work starts only when the typing stops."""
STATUS_BY_ERROR_CODE = {-32602: "refused", -32803: "refused", -32800: "cancelled"}


class ReplayResult(NamedTuple):
    answers: Counter
    """How many requests were `answered`, `refused` or `cancelled`. Any other error counts by its message."""
    diagnostics: list
    fresh_diagnostics: list
    megabytes: list
    """After each batch of edits: the server's memory, and its worker's."""
    decided: int
    """In how many pauses the worker had decided the expectation, which fails."""


def replay(editor, edits, seed):
    rng = random.Random(seed)
    file = editor.open(PROGRAM)
    process = psutil.Process(editor.process.pid)
    answers, megabytes, undo, decided = Counter(), [], [], 0
    # Each random cancellation may come too late, but this one cannot.
    slow = editor.start_command("luck.sample", uri=file.uri, query="bst 64 0 99", n=1_000_000, timeout=3600)
    editor.cancel(slow)
    answers[_get_response_status(editor, slow)] += 1
    for _ in range(edits // BATCH_SIZE):
        pending = []
        for _ in range(BATCH_SIZE):
            _edit(file, rng, undo)
            if rng.random() < 0.5:
                pending.append(_request(file, rng))
            if pending and rng.random() < 0.1:
                editor.cancel(rng.choice(pending))
        answers.update(_get_response_status(editor, each) for each in pending)
        if rng.random() < 0.2:
            editor.run(asyncio.sleep(PAUSE_SECONDS))
            decided += any(each.code == "failed-expectation" for each in file.wait_for_diagnostics())
        worker = sum(get_resident_megabytes(child.pid) for child in process.children())
        megabytes.append((get_resident_megabytes(process.pid), worker))

    # End on a text with errors. The new depth discards those that came from running its queries.
    editor.configure(budget=0, depth=9)
    file.edit(0, 0, "fun appended x = x < absent\n")
    fresh = editor.open(file.text, "fresh.luck")
    return ReplayResult(answers, _get_diagnostics(file), _get_diagnostics(fresh), megabytes, decided)


def _edit(file, rng, undo):
    """Most edits are soon undone, so the program is often valid and its queries run."""
    if undo and rng.random() < 0.4 + len(undo) / 5:
        file.edit(*undo.pop())
        return
    start = rng.randrange(len(file.text) + 1)
    end = min(len(file.text), start + rng.choice([0, 0, 0, 1, 1, 5, 40]))
    text = rng.choice(["", *PIECES])
    undo.append((start, start + len(text), file.text[start:end]))
    file.edit(start, end, text)


def _request(file, rng):
    editor = file.editor
    if rng.random() < 0.2:
        name = "luck." + rng.choice(COMMANDS)
        return editor.start_command(
            name, uri=file.uri, query=rng.choice(QUERIES), **FIELDS.get(name, {}), timeout=0.3
        )
    here = file.get_position(rng.randrange(len(file.text) + 1))
    around = types.Range(types.Position(0, 0), here)
    requests = {
        types.TEXT_DOCUMENT_HOVER: types.HoverParams(file.id, here),
        types.TEXT_DOCUMENT_COMPLETION: types.CompletionParams(file.id, here),
        types.TEXT_DOCUMENT_DEFINITION: types.DefinitionParams(file.id, here),
        types.TEXT_DOCUMENT_SIGNATURE_HELP: types.SignatureHelpParams(file.id, here),
        types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: types.DocumentHighlightParams(file.id, here),
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: types.DocumentSymbolParams(file.id),
        types.TEXT_DOCUMENT_FOLDING_RANGE: types.FoldingRangeParams(file.id),
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: types.SemanticTokensParams(file.id),
        types.TEXT_DOCUMENT_CODE_LENS: types.CodeLensParams(file.id),
        types.TEXT_DOCUMENT_INLAY_HINT: types.InlayHintParams(file.id, around),
        types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionParams(file.id, around, types.CodeActionContext([])),
    }
    return editor.send(*rng.choice(list(requests.items())))


def _get_response_status(editor, pending):
    try:
        editor.wait_for_result(pending)
    except JsonRpcException as error:
        is_bug = error.message.startswith("Internal error") or error.code not in STATUS_BY_ERROR_CODE
        return error.message if is_bug else STATUS_BY_ERROR_CODE[error.code]
    return "answered"


def _get_diagnostics(file):
    return [(found.range, found.code, found.message) for found in file.wait_for_diagnostics()]
