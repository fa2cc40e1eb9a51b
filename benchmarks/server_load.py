"""The language server under load: 10,000 random edits, with requests and cancellations mixed in.

    python -m benchmarks.server_load [--edits N] [--seed N]

It exits with 1 on an internal error, wrong final diagnostics, or continued memory growth.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from tests.server.harness import Editor
from tests.server.replay import replay

MAX_MEMORY_GROWTH = 1.05
"""The maximum growth factor of the server's memory over the second half of the run."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        editor, start = Editor(Path(directory)), perf_counter()
        outcome = replay(editor, options.edits, options.seed)
        seconds = perf_counter() - start
        editor.stop()

    memory = outcome.megabytes
    server, worker = zip(*(memory[(len(memory) - 1) * tenth // 10] for tenth in range(1, 11)), strict=True)
    diagnostics_match = outcome.diagnostics == outcome.fresh_diagnostics
    print(f"{options.edits:,} edits and {outcome.answers.total():,} requests in {seconds:.0f} s")
    print("Requests:", ", ".join(f"{count:,} {kind}" for kind, count in outcome.answers.most_common()))
    print("Pauses in which the expectation was decided:", outcome.decided)
    print("The final diagnostics equal a fresh check's:", "yes" if diagnostics_match else "no")
    for name, tenths in (("Server", server), ("Worker", worker)):
        print(f"{name} memory after each tenth, MB:", " ".join(f"{megabytes:.0f}" for megabytes in tenths))
    has_no_internal_error = outcome.answers.keys() <= {"answered", "refused", "cancelled"}
    sys.exit(
        0 if diagnostics_match and has_no_internal_error and server[9] <= server[4] * MAX_MEMORY_GROWTH else 1
    )


if __name__ == "__main__":
    main()
