"""Exact distributions beside WebPPL, Lea and hand-tuned Python, and on generators of other shapes.

    python -m benchmarks.exact [peers|shapes] [--only TOOL]...

Each figure is the CPU time of one run in a new process, after its imports. Lea comes from
`pip install lea`, and WebPPL from `npm install --prefix build/webppl webppl`; `WEBPPL` names another
executable. A peer that is not installed is left out.
"""

import argparse
import gc
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from math import isclose, log10
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import NamedTuple
lazy import resource

lazy from luck_ls.api.module import load, loads

BENCHMARK_DIRECTORY = Path(__file__).parent
CASES_DIRECTORY = BENCHMARK_DIRECTORY.parent / "tests" / "cases"
WEBPPL = shutil.which(
    os.environ.get("WEBPPL", BENCHMARK_DIRECTORY.parent / "build/webppl/node_modules/.bin/webppl")
)
TIMEOUT = 120


class Job(NamedTuple):
    path: Path
    query: str
    feature: str | None
    top: int | None = None
    depth: int = 10

    @property
    def peer_arguments(self) -> list[str]:
        return ["nodes" if self.feature else "table", *self.query.split()[1:]]


class Measurement(NamedTuple):
    seconds: float
    fail: float
    """The ∅ mass, to check that the tools answered the same question."""
    megabytes: float | None = None
    method: str = "exact"
    valuations: int | None = None


# WebPPL and Lea take minutes on the second job, so they skip it.
PEER_JOBS = [
    (Job(CASES_DIRECTORY / "bst.luck", "bst 64 0 43", "nodes tree"), ["luck", "by-hand", "webppl", "lea"]),
    (Job(CASES_DIRECTORY / "bst.luck", "bst 64 0 101", "nodes tree"), ["luck", "by-hand"]),
    (Job(CASES_DIRECTORY / "bst.luck", "bst 8 0 15", None), ["luck", "by-hand", "webppl", "lea"]),
]

SHAPE_JOBS = [
    Job(CASES_DIRECTORY / "redblack.luck", "balanced 3 Black 0 41", "keys t"),
    Job(BENCHMARK_DIRECTORY / "generators" / "sorted.luck", "sorted 0 61", "length xs", depth=64),
    Job(CASES_DIRECTORY / "typed_terms.luck", "typed 8 [] (Arrow Base Base)", "apps term", depth=16),
    Job(BENCHMARK_DIRECTORY / "generators" / "avl.luck", "avl 5 0 41", "keys t"),
    Job(BENCHMARK_DIRECTORY / "generators" / "ledger.luck", "ledger 30", "total payments", depth=32),
]


def get_peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure_luck(job: Job) -> Measurement:
    # Warm up with a small query of another program, which triggers the lazy imports.
    loads("fun digit x = 0 <= x && x < 10").query().distribution(feature="x + 1")
    start = process_time()
    query = load(job.path).query(job.query, depth=job.depth)
    pi = query.distribution(feature=job.feature, top=job.top, timeout=TIMEOUT)
    for tie in pi.groups:
        list(tie.values)
    return Measurement(process_time() - start, float(pi.fail), get_peak_megabytes(), pi.method, pi.valuations)


def measure_hand_written(job: Job) -> Measurement:
    kind, *numbers = job.peer_arguments
    compute = runpy.run_path(str(BENCHMARK_DIRECTORY / "peers" / "bst_by_hand.py"))[kind]
    gc.disable()
    start = process_time()
    answer = compute(*map(int, numbers))
    seconds = process_time() - start
    success = sum(answer.values() if kind == "table" else answer.coeffs())
    return Measurement(seconds, float(1 - success), get_peak_megabytes())


def measure_lea(job: Job) -> Measurement:
    import_module("lea")
    sys.argv[1:] = job.peer_arguments
    start = process_time()
    with redirect_stdout(io.StringIO()) as output:
        runpy.run_path(str(BENCHMARK_DIRECTORY / "peers" / "bst_lea.py"))
    return Measurement(process_time() - start, float(Fraction(output.getvalue())), get_peak_megabytes())


def measure_webppl(job: Job) -> Measurement:
    options = zip(["--q", "--s", "--l", "--h"], job.peer_arguments, strict=True)
    command = [str(WEBPPL), str(BENCHMARK_DIRECTORY / "peers" / "bst.wppl"), "--", "--mode", "cache"]
    command += [word for option in options for word in option]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [seconds], [fail] = re.findall(r"cpu=(\S+)", output), re.findall(r'"fail","prob":([^}]+)', output)
    return Measurement(float(seconds), float(fail), method="floats")


TOOLS: dict[str, Callable[[Job], Measurement]] = {
    "luck": measure_luck,
    "by-hand": measure_hand_written,
    "webppl": measure_webppl,
    "lea": measure_lea,
}


def measure_in_subprocess(tool: str, job: Job) -> Measurement:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(TOOLS[tool], job).result()


def format_measurement(label: str, result: Measurement) -> str:
    memory = "" if result.megabytes is None else f"{result.megabytes:,.0f} MB"
    return f"  {label:<16}{result.seconds:8.2f} s{memory:>10}  {result.method:<8}"


def compare_peers(tools: list[str]) -> None:
    for job, job_tools in PEER_JOBS:
        print(f"{job.query}, {job.feature or 'every value'}")
        results: dict[str, Measurement] = {}
        for tool in (tool for tool in job_tools if tool in tools):
            result = results[tool] = measure_in_subprocess(tool, job)
            ratio = (
                f"{result.seconds / results['luck'].seconds:6.2f} × luck's time" if "luck" in results else ""
            )
            print(format_measurement(tool, result) + ratio, flush=True)
        masses = {tool: result.fail for tool, result in results.items()}
        if masses and not isclose(min(masses.values()), max(masses.values())):
            sys.exit(f"The tools disagree on the mass of ∅: {masses}")


def measure_shapes() -> None:
    for job in SHAPE_JOBS:
        print(f"{job.path.name}: {job.query}, depth {job.depth}")
        top_result = measure_in_subprocess("luck", job._replace(feature=None, top=20))
        count = f"10^{log10(top_result.valuations):.1f} valuations" if top_result.valuations else ""
        print(format_measurement("20 likeliest", top_result) + count, flush=True)
        print(format_measurement(str(job.feature), measure_in_subprocess("luck", job)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["peers", "shapes"], help="by default, both")
    parser.add_argument("--only", action="append", choices=list(TOOLS), help="the tools to run")
    arguments = parser.parse_args()
    missing = [tool for tool, found in (("webppl", WEBPPL), ("lea", find_spec("lea"))) if not found]
    if arguments.part != "shapes":
        if missing:
            print(f"Not installed: {', '.join(missing)}. See --help.")
        compare_peers([tool for tool in arguments.only or TOOLS if tool not in missing])
    if arguments.part != "peers":
        measure_shapes()


if __name__ == "__main__":
    main()
