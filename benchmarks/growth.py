"""Each command on a typical input, and on one ten times as large.

    python -m benchmarks.growth [COMMAND]...

The figures are CPU time and peak memory, in a new process, after its imports and a tiny job of the same kind.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.checking import generate_program
from benchmarks.exact import get_peak_megabytes
lazy from luck_ls.cli.main import luck
lazy from luck_ls.runtime.limits import reduce_gc_frequency

LISTS = """
fun more = 9
fun length xs = case xs of | [] -> 0 | _ : rest -> 1 + length rest end
fun down n = if n == 0 then 0 else 1 + down (n - 1)
fun digits n xs =
  if n == 0 then xs == []
  else case xs of
    | 1 % [] -> True
    | more % x : rest -> (0 <= x && x < 10) !x && digits (n - 1) rest
  end
fun multiple n x = (0 <= x && x < n) !x && x / 3 * 3 == x
"""


def write_program(text: str) -> str:
    path = Path(f"{len(text)}.luck")
    path.write_text(text, encoding="utf-8")
    return str(path)


def make_list_arguments(size: int) -> list[str]:
    return [write_program(LISTS), f"digits {size}", "--depth", "100000", "--timeout", "600"]


def make_multiple_arguments(size: int) -> list[str]:
    return [write_program(LISTS), f"multiple {size}", "--timeout", "600"]


# For each command: the unit of size, the typical size, and a function from a size to the arguments.
JOBS: dict[str, tuple[str, int, Callable[[int], list[str]]]] = {
    "check": ("lines", 500, lambda size: ["check", write_program(generate_program(size))]),
    "fmt": ("lines", 500, lambda size: ["fmt", write_program(generate_program(size))]),
    "eval": ("calls", 20_000, lambda size: ["eval", write_program(LISTS), f"down {size}"]),
    "dist": ("items", 100, lambda size: ["dist", *make_list_arguments(size)]),
    "dist --feature": (
        "items",
        100,
        lambda size: ["dist", *make_list_arguments(size), "--feature", "length xs"],
    ),
    "dist --top all": (
        "values",
        5_000,
        lambda size: ["dist", *make_multiple_arguments(size), "--top", "all"],
    ),
    "dist --symbol": ("items", 10, lambda size: ["dist", *make_list_arguments(size), "--symbol", "more"]),
    "profile": ("items", 100, lambda size: ["profile", *make_list_arguments(size)]),
    "traces": ("traces", 1_000, lambda size: ["traces", *make_multiple_arguments(size)]),
    "why": ("items", 100, lambda size: ["why", *make_list_arguments(size), str([7] * size)]),
    "compare": ("traces", 100, lambda size: ["compare", *make_multiple_arguments(size)]),
    "chain": (
        "traces",
        1_000,
        lambda size: ["chain", *make_multiple_arguments(size), "--strategy", "restart", "--json"],
    ),
    "sample": (
        "values",
        10_000,
        lambda size: ["sample", *make_list_arguments(20), "--seed", "1", "-n", str(size)],
    ),
    "test": (
        "items",
        100,
        lambda size: ["test", *make_list_arguments(size), "--seed", "1", "--property", "length xs < 9"],
    ),
    "tune": (
        "items",
        20,
        lambda size: ["tune", *make_list_arguments(size), "--feature", "length xs", "--mean", "1.5"],
    ),
}


def run_job(name: str, size: int) -> None:
    _, typical_size, make_arguments = JOBS[name]
    for job_size in max(typical_size // 20, 2), size:
        arguments, start = make_arguments(job_size), process_time()
        with (
            open(os.devnull, "w") as null,
            redirect_stdout(null),
            suppress(SystemExit),
            reduce_gc_frequency(),
        ):
            luck(arguments)
    print(json.dumps([process_time() - start, get_peak_megabytes()]))


def measure_in_subprocess(name: str, size: int) -> tuple[float, float]:
    code = f"from benchmarks.growth import run_job; run_job({name!r}, {size})"
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    with TemporaryDirectory() as directory:
        process = subprocess.run(
            [sys.executable, "-c", code], cwd=directory, env=environment, capture_output=True
        )
    assert not process.stderr, process.stderr.decode()
    seconds, megabytes = json.loads(process.stdout)
    return seconds, megabytes or 0


def main() -> None:
    print(f"{'':16}{'usual size':>16}{'':18}{'ten times':>18}  growth")
    for name in sys.argv[1:] or JOBS:
        unit, typical_size, _ = JOBS[name]
        small, large = (
            measure_in_subprocess(name, typical_size),
            measure_in_subprocess(name, 10 * typical_size),
        )
        figures = "".join(f"{seconds:8.3f} s{megabytes:5.0f} MB" for seconds, megabytes in (small, large))
        print(f"{name:16}{typical_size:>9,} {unit:6}{figures}{large[0] / small[0]:7.1f}x", flush=True)


if __name__ == "__main__":
    main()
