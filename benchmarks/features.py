"""Each language feature on a file of 500 lines and on one of 5,000, to show how its cost grows.

    python -m benchmarks.features [--runs N]

Every request is the first after an edit, so it reuses only what the edit left valid. Times are wall-clock
medians over LSP, from writing a request to reading its response. For the last rows, the file has a query
and a failing expectation every 22 lines.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.server import SERVER_COMMAND, Client, Message, Times, generate_luck_program, time_call

SIZES = (500, 5000)
VISIBLE_RANGE = {"start": {"line": 0, "character": 0}, "end": {"line": 60, "character": 0}}
FUNCTION_WITHOUT_SIGNATURE = "fun  unsigned x = x + 1\n"


def build_requests(client: Client) -> dict[str, dict[str, Any]]:
    file = {"textDocument": client.document}
    name = {**file, "position": client.position("bst1 (size / 2) low")}
    header = client.position(FUNCTION_WITHOUT_SIGNATURE)
    return {
        "textDocument/hover": name,
        "textDocument/completion": name,
        "textDocument/signatureHelp": {**file, "position": client.position("low x l")},
        "textDocument/definition": name,
        "textDocument/typeDefinition": name,
        "textDocument/documentHighlight": name,
        "textDocument/references": {**name, "context": {"includeDeclaration": True}},
        "textDocument/rename": {**name, "newName": "searchTree"},
        "textDocument/documentSymbol": file,
        "workspace/symbol": {"query": "hei"},
        "textDocument/semanticTokens/full": file,
        "textDocument/foldingRange": file,
        "textDocument/codeLens": file,
        "textDocument/codeAction": {
            **file,
            "range": {"start": header, "end": header},
            "context": {"diagnostics": []},
        },
        "textDocument/formatting": {**file, "options": {"tabSize": 2, "insertSpaces": True}},
    }


def time_features(times: Times, file: Path, text: str, runs: int) -> None:
    file.write_text(text + FUNCTION_WITHOUT_SIGNATURE, encoding="utf-8")
    client = Client(SERVER_COMMAND, file, workspace={"applyEdit": True})
    client.open()
    versions = count(1)
    for method, params in [*build_requests(client).items()] * runs:
        time_call(times, "an edit's diagnostics", client.edit, "1 % Empty0", next(versions))
        answer = time_call(times, method.removeprefix("textDocument/"), client.request, method, params)
        assert answer, f"the response to {method} is empty"
    time_token_updates(times, client, versions, runs)
    client.close()


def time_token_updates(
    times: Times, client: Client, versions: Iterator[int], runs: int, prefix: str = ""
) -> None:
    method, file = "textDocument/semanticTokens", {"textDocument": client.document}
    result = client.request(f"{method}/full", file)
    for _ in range(runs):
        client.edit("1 % Empty0", next(versions))
        params = {**file, "range": VISIBLE_RANGE}
        assert time_call(times, f"{prefix}semanticTokens/range", client.request, f"{method}/range", params)[
            "data"
        ]
        client.edit("1 % Empty0", next(versions))
        params = {**file, "previousResultId": result["resultId"]}
        result = time_call(
            times, f"{prefix}semanticTokens/delta", client.request, f"{method}/full/delta", params
        )
        assert result["edits"]


def time_queries(times: Times, file: Path, text: str, runs: int) -> float:
    """Return the server's resident memory in megabytes after all queries are evaluated."""
    text, queries = re.subn(
        r"sig bst(\d+)", r"-- >>> bst\1 4 0 8\n-- expect mean(nodes\1 tree) > 9\n\g<0>", text
    )
    file.write_text(text, encoding="utf-8")

    def are_all_decided(message: Message) -> bool:
        diagnostics = message.get("params", {}).get("diagnostics", [])
        return sum(each["code"] == "failed-expectation" for each in diagnostics) == queries

    client = Client(SERVER_COMMAND, file, workspace={"inlayHint": {"refreshSupport": True}})
    client.open()
    time_call(times, "all queries decided", client.receive, are_all_decided)
    for version in range(1, runs + 1):
        time_call(times, "then, diagnostics", client.edit, "1 % Empty0", version)
        params = {"textDocument": client.document, "range": VISIBLE_RANGE}
        assert time_call(times, "then, inlayHint", client.request, "textDocument/inlayHint", params)
    time_token_updates(times, client, count(runs + 1), runs, "then, ")
    megabytes = psutil.Process(client.process.pid).memory_info().rss / 2**20
    client.close()
    return megabytes


def measure_file_size(lines: int, runs: int) -> tuple[Times, float]:
    times: Times = defaultdict(list)
    # Drop the query comment, which would start a background computation.
    text = generate_luck_program(lines).partition("\n")[2]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        file = Path(directory, "trees.luck")
        time_features(times, file, text, runs)
        return times, time_queries(times, file, text, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    (small, small_megabytes), (large, large_megabytes) = (measure_file_size(lines, runs) for lines in SIZES)
    rows = [(name, median(small[name]) * 1000, median(large[name]) * 1000, "ms") for name in small]
    print(f"{'':28}{SIZES[0]:>7} lines{SIZES[1]:>7} lines   growth")
    for name, first, second, unit in [*rows, ("the server's memory", small_megabytes, large_megabytes, "MB")]:
        print(f"{name:28}{first:10.1f} {unit}{second:10.1f} {unit}{second / first:8.1f}x")


if __name__ == "__main__":
    main()
