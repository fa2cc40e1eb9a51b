"""Compares the language server with jedi-language-server, each on a file of about 500 lines.

    python -m benchmarks.server [--runs N] [--lines N]

Install the peer in an environment of its own; `JEDI_LANGUAGE_SERVER` names its executable if that is not
on PATH. Times are wall-clock medians, from writing a message to reading its response. The servers' runs
alternate, and the first run of each is discarded to warm their disk caches.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen
from time import perf_counter
from typing import Any

import psutil

CASES_DIRECTORY = Path(__file__).parent.parent / "tests" / "cases"
SERVER_COMMAND = [sys.executable, "-m", "luck_ls.server"]
JEDI = shutil.which(os.environ.get("JEDI_LANGUAGE_SERVER", "jedi-language-server"))
REPEAT_COUNT = 15

Message = dict[str, Any]
Times = dict[str, list[float]]


class Client:
    """Plain JSON: a typed client would add its own first-use costs to each server's figures."""

    def __init__(self, command: list[str], file: Path, **capabilities: Any) -> None:
        self.text = file.read_text(encoding="utf-8")
        self.document = {"uri": file.as_uri()}
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self.last_id = 0
        self.request(
            "initialize",
            {"processId": os.getpid(), "rootUri": file.parent.as_uri(), "capabilities": capabilities},
        )

    def send(self, method: str, params: Any, **extra_fields: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **extra_fields}).encode()
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, predicate: Callable[[Message], object]) -> Message:
        stream = self.process.stdout
        assert stream
        while True:
            length = int(stream.readline().partition(b":")[2])
            while stream.readline().strip():
                pass
            message: Message = json.loads(stream.read(length))
            if predicate(message):
                return message

    def request(self, method: str, params: Any) -> Any:
        self.last_id += 1
        self.send(method, params, id=self.last_id)
        return self.receive(lambda message: message.get("id") == self.last_id)["result"]

    def open(self) -> None:
        self.send("initialized", {})
        document = {**self.document, "languageId": "", "version": 0, "text": self.text}
        self.send("textDocument/didOpen", {"textDocument": document})

    def position(self, marker: str) -> dict[str, int]:
        *above, before = self.text[: self.text.rindex(marker)].split("\n")
        return {"line": len(above), "character": len(before)}

    def hover(self, marker: str) -> None:
        params = {"textDocument": self.document, "position": self.position(marker)}
        assert self.request("textDocument/hover", params), "the hover is empty"

    def edit(self, marker: str, version: int) -> None:
        """Insert a digit, so that every version of the text is new, and wait for the diagnostics."""
        position = self.position(marker)
        change = {"range": {"start": position, "end": position}, "text": str(version % 9 + 1)}
        document = {**self.document, "version": version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        self.receive(lambda message: message.get("params", {}).get("version") == version)

    def close(self) -> None:
        """Kill the server and its children, whose shutdown would slow the next server's start."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            child.kill()
        self.process.kill()
        self.process.communicate()


def generate_luck_program(lines: int) -> str:
    """Renamed copies of the search-tree generator, each with its own data type."""
    original = (CASES_DIRECTORY / "bst.luck").read_text(encoding="utf-8")
    names = re.compile(r"\b(Tree|Empty|Node|bst|nodes|larger|height)\b")
    copies = -(-lines // original.count("\n"))
    return "-- >>> bst0 4 0 8\n" + "".join(names.sub(rf"\g<1>{n}", original) for n in range(copies))


def time_call(times: Times, name: str, action: Callable[..., Any], *arguments: object) -> Any:
    start = perf_counter()
    result = action(*arguments)
    times[name].append(perf_counter() - start)
    return result


def start_server(times: Times, command: list[str], file: Path, marker: str) -> Client:
    client: Client = time_call(times, "start-up", Client, command, file)

    def open_and_hover() -> None:
        client.open()
        client.hover(marker)

    time_call(times, "first hover", open_and_hover)
    times["both"].append(times["start-up"][-1] + times["first hover"][-1])
    return client


def measure_luck_server(times: Times, file: Path) -> None:
    call = "bst1 (size / 2) low"
    client = start_server(times, SERVER_COMMAND, file, call)
    for version in range(1, REPEAT_COUNT + 1):
        time_call(times, "an edit's diagnostics", client.edit, "1 % Empty0", version)
    fields = {**client.document, "query": "bst1 256 0 2000", "timeout": 600, "partialResults": True}
    command = {"command": "luck.distribution", "arguments": [fields], "workDoneToken": "slow"}
    client.send("workspace/executeCommand", command, id=0)
    time_call(
        times,
        "a slow query's estimate",
        client.receive,
        lambda message: message.get("method") == "$/luck/partialResult",
    )
    for _ in range(REPEAT_COUNT):
        time_call(times, "a hover while computing", client.hover, call)
    client.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--lines", type=int, default=500, help="of the Luck file")
    options = parser.parse_args()
    luck_times: Times = defaultdict(list)
    jedi_times: Times = defaultdict(list)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        # Both get compiled bytecode, as an installed package has.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(directory, "bytecode"))
        luck, python = Path(directory, "trees.luck"), Path(directory, "wrapping.py")
        luck.write_text(generate_luck_program(options.lines), encoding="utf-8")
        shutil.copy(textwrap.__file__, python)
        for run in range(options.runs + 1):
            measure_luck_server(luck_times if run else defaultdict(list), luck)
            if JEDI:
                start_server(
                    jedi_times if run else defaultdict(list), [JEDI], python, "TextWrapper(width"
                ).close()

    print(f"{'':26}{'luck-ls':>10}{'jedi':>10}")
    for name, seconds in luck_times.items():
        time = median(seconds)
        comparison = ""
        if name in jedi_times:
            peer = median(jedi_times[name])
            comparison = f"{peer * 1000:7.0f} ms   {peer / time:.2f}x as fast"
        elif name not in ("start-up", "first hover", "both"):
            comparison = f"{'':10}   {time / median(luck_times['start-up']):.1%} of start-up"
        print(f"{name:26}{time * 1000:7.1f} ms{comparison}")
    if not JEDI:
        print("jedi-language-server is not installed, so it is left out.")


if __name__ == "__main__":
    main()
