import subprocess
import sys

from tests.api import small_stack


def test_no_answer_recurses_through_c():
    process = subprocess.run(
        [sys.executable, small_stack.__file__], capture_output=True, text=True, timeout=600
    )
    assert (process.stdout.splitlines(), process.stderr, process.returncode) == (
        list(small_stack.ANALYSES),
        "",
        0,
    )
