"""Runs the installed `luck` in a subprocess, by default in tests/cases."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
LUCK = shutil.which("luck", path=sysconfig.get_path("scripts"))


def start_luck(*arguments, env=None, **streams):
    return subprocess.Popen(
        [LUCK, *map(str, arguments)],
        **{"cwd": CASES, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})},
        encoding="utf-8",
    )


def run_luck(*arguments, status=0, **options):
    """Return standard output and standard error, after asserting that the exit code is `status`."""
    with start_luck(*arguments, **options) as process:
        try:
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == status, errors
    assert "Traceback" not in (errors or "")
    return output, errors


def get_output(*arguments, **options):
    output, errors = run_luck(*arguments, **options)
    assert errors == ""
    return output


def get_json_output(*arguments, **options):
    return json.loads(get_output(*arguments, "--json", **options))
