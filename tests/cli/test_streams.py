"""Pipes, terminals, signals and encodings."""

import os
import re
import signal
from contextlib import suppress

import pytest

from tests.cli.command_runner import get_output, run_luck, start_luck

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")
ENDLESS_SAMPLES = ("sample", "bst.luck", "bst 4 0 9", "-n", 10**15)


@pytest.mark.parametrize(
    "arguments", [ENDLESS_SAMPLES, ("dist", "bst.luck", "bst 4 0 12", "--top", "all")], ids=["sample", "dist"]
)
def test_a_closed_pipe_ends_the_command_quietly(arguments):
    with start_luck(*arguments) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        _, errors = run_luck("eval", "bst.luck", "1", stdout=full, status=1)
    assert errors.startswith("luck: cannot write the output")


@posix
def test_ctrl_c_ends_the_command_quietly():
    # A shell's background job starts with the signal ignored.
    with start_luck(
        *ENDLESS_SAMPLES, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGINT, "")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_without_the_symbols_gets_an_aligned_table(encoding):
    table = get_output("dist", "choice_tree.luck", "nested", env={"PYTHONIOENCODING": encoding})
    assert table.splitlines()[:6] == [
        "nested: pi, exact",
        "",
        "  pi                                v",
        " 1/2  50.00%  ####################  V2",
        "1/10  10.00%  ####                  V1",
        " 2/5  40.00%  ################      fail",
    ]


def test_help_on_a_console_without_the_symbols():
    assert "Give rho" in get_output("dist", "--help", env={"PYTHONIOENCODING": "cp1252"})


def run_on_terminal(*arguments, **env):
    screen, terminal = os.openpty()
    terminal_output = b""
    with start_luck(
        *arguments, stdout=terminal, stderr=terminal, env={"TERM": "xterm", "NO_COLOR": "", **env}
    ):
        os.close(terminal)
        # Linux reports the end of a terminal as an error.
        with suppress(OSError):
            while data := os.read(screen, 4096):
                terminal_output += data
    os.close(screen)
    return terminal_output.decode()


@posix
def test_long_work_shows_progress_and_then_clears_it():
    screen = run_on_terminal("dist", "endless.luck", "flips 0", "--timeout", 2)
    progress, erase_line, table = screen.rpartition("\x1b[2K")
    assert erase_line
    assert re.search(r"\d s  \w", progress)
    assert table.startswith("\x1b[1mflips 0: π, ")
    assert not re.search(r"\d s  \w", table)


@posix
def test_no_color():
    screen = run_on_terminal("dist", "choice_tree.luck", "nested", NO_COLOR="1")
    assert "V1" in screen
    assert not re.search(r"\x1b\[[0-9;]*m", screen)


@posix
def test_an_answer_needs_no_standard_error():
    assert get_output("eval", "bst.luck", "1 + 1", preexec_fn=lambda: os.close(2)) == "2\n"
