"""`--method`, `--samples`, and answers in progress."""

import json
import os
import signal
import sys

import pytest

from tests.cli.command_runner import get_json_output, get_output, run_luck, start_luck
from tests.oracle.cases import CASES_DIRECTORY

BST = CASES_DIRECTORY / "bst.luck", "bst 4 0 6"
UNSOLVABLE = (
    "fun pair x y = (0 <= x && x < 1000000000) !x && (0 <= y && y < 1000000000) !y && x * y / 7 /= x * x"
)


@pytest.fixture
def unsolvable_path(tmp_path):
    path = tmp_path / "pair.luck"
    path.write_text(UNSOLVABLE, encoding="utf-8")
    return path


def test_an_estimate_stops_at_the_sample_count():
    options = "--method", "estimate", "--samples", 50
    results = [get_json_output(command, *BST, *options) for command in ("dist", "profile")]
    results += get_json_output("compare", *BST, "--strategy", "local", *options)["strategies"]
    assert [(result["method"], result["samples"]) for result in results] == [("estimate", 50)] * 3


def test_the_method_exact_fails_rather_than_estimates(unsolvable_path):
    output, errors = run_luck("dist", unsolvable_path, "--method", "exact", "--timeout", 0.3, status=1)
    assert (output, "[no-exact-answer]" in errors) == ("", True)


def test_an_explicit_top_lists_values_instead_of_bins(unsolvable_path):
    options = "--feature", "x / 10000000", "--method", "estimate", "--samples", 1_000
    assert "  5..9\n" in get_output("dist", unsolvable_path, *options)
    assert "5..9" not in get_output("dist", unsolvable_path, *options, "--top", 3)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_a_terminal_shows_an_estimate_and_an_interrupt_prints_it(unsolvable_path):
    reader, terminal = os.openpty()
    with (
        start_luck(
            *("dist", unsolvable_path, "--json", "--samples", 10**9, "--timeout", 600),
            stderr=terminal,
            env={**os.environ, "TERM": "xterm", "PYTHONUTF8": "1"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open(reader, encoding="utf-8") as screen,
    ):
        os.close(terminal)
        assert any("estimate from" in line for line in screen)
        process.send_signal(signal.SIGINT)
        assert any("interrupted" in line for line in screen)
        result = json.loads(process.stdout.read())
        assert (process.wait(), result["method"], result["final"]) == (-signal.SIGINT, "estimate", False)
