"""Which queries are solved, and how fast: exact, or bounds within 1e-9.

    python -m benchmarks.exact_programs [programs|scale|peers|reference]... [--timeout SECONDS]

`programs` asks for the ∅ mass, and for `@size` under `local`, of each file in tests/programs. `scale` runs
wide ranges, a filter, contexts and long lists. `peers` compares with WebPPL and hand-tuned Python, and checks
that they agree. `reference`, which is not run by default, asks for π's `@size` of the large examples in the
directory `LUCK_CORPUS`. Each figure is the CPU time until the first solved result, in a new process.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from importlib import import_module
from math import isclose
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import NamedTuple

from benchmarks.exact import BENCHMARK_DIRECTORY, CASES_DIRECTORY, WEBPPL, get_peak_megabytes
lazy from luck_ls.api.module import load, loads
lazy from luck_ls.inference.results import MAX_SOLVED_UNEXPLORED

PROGRAMS_DIRECTORY = CASES_DIRECTORY.parent / "programs"
REFERENCE_EXAMPLES = ["C", "LLNI", "Peano", "PicoGenExec", "PicoGenExecBugArith", "RBT", "SSNI", "STLC"]
BST = CASES_DIRECTORY / "bst.luck"
SHAPES = BENCHMARK_DIRECTORY / "generators" / "shapes.luck"


class Job(NamedTuple):
    path: Path
    query: str | None
    feature: str = "@size"
    strategies: tuple[str | None, ...] = (None,)
    depth: int | None = None


class Measurement(NamedTuple):
    seconds: float
    method: str
    """`unsolved` if a result is neither exact nor narrow."""
    megabytes: float | None = None
    moment: float = 0
    """The sum of each value of the feature times its mass, to check that a peer answers the same question."""


SCALE_JOBS = [
    Job(BST, "bst 64 0 101", "nodes tree"),
    Job(BST, "bst 64 0 1000", strategies=("local",)),
    Job(BST, "bst 32 0 40 ?t && nodes ?t >= 10"),
    Job(CASES_DIRECTORY / "typed_terms.luck", "typed 8 [] (Arrow Base Base)", "apps term", depth=16),
    Job(SHAPES, "isShallow 6 ?t && isOrdered 0 10 ?t", strategies=(None, "restart")),
    Job(SHAPES, "isShallow 6 ?t && isOrdered 0 1000 ?t", strategies=(None, "restart")),
    Job(SHAPES, "digits 100", depth=2_000),
    Job(SHAPES, "digits 1000", depth=2_000),
]
PEER_JOBS = [
    (SCALE_JOBS[0], ["bst_by_width.wppl", "--s", "64", "--w", "101"]),
    (Job(PROGRAMS_DIRECTORY / "parentheses.luck", "isBalanced 40 0"), ["parentheses.wppl", "--n", "40"]),
    (Job(PROGRAMS_DIRECTORY / "kv_store.luck", "isTrace 30 []"), ["kv_store.wppl", "--n", "30"]),
]


def solve_job(job: Job, timeout: float) -> Measurement:
    loads("fun digit x = 0 <= x && x < 10").query().distribution(feature="x + 1")
    import_module("flint").fmpq(1)
    start = process_time()
    query = load(job.path).query(job.query, depth=job.depth)
    for strategy in job.strategies:
        with closing(
            query.distributions(strategy, feature=job.feature, top=None, timeout=timeout)
        ) as results:
            solved = (
                each for each in results if not each.samples and each.unexplored <= MAX_SOLVED_UNEXPLORED
            )
            result = next(solved, None)
            seconds = process_time() - start
        if result is None:
            return Measurement(seconds, "unsolved", get_peak_megabytes())
    moment = sum(int(value) * p for value, p in result.as_dict().items()) if result else 0
    return Measurement(seconds, result.method if result else "unsolved", get_peak_megabytes(), float(moment))


def measure_job(job: Job, timeout: float) -> Measurement:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(solve_job, job, timeout).result()
    label = f"{job.path.stem}: {job.query or ''}"
    print(f"{label:<48}{result.seconds:7.2f} s{result.megabytes or 0:7.0f} MB  {result.method}", flush=True)
    return result


def measure_files(jobs: list[Job], timeout: float) -> None:
    results = [measure_job(job, timeout) for job in jobs]
    print(f"{sum(result.method != 'unsolved' for result in results)} of {len(jobs)} solved\n")


def measure_webppl(script: str, *arguments: str) -> Measurement:
    command = [str(WEBPPL), str(BENCHMARK_DIRECTORY / "peers" / script), "--", *arguments]
    time_line, table = subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout.splitlines()[:2]
    moment = sum(each["val"] * each["prob"] for each in json.loads(table).values() if each["val"] != "fail")
    return Measurement(float(time_line.removeprefix("cpu=")), "floats", moment=moment)


def measure_hand_written_bst() -> Measurement:
    compute = runpy.run_path(str(BENCHMARK_DIRECTORY / "peers" / "bst_by_hand.py"))["nodes"]
    start = process_time()
    series = compute(64, 0, 101)
    return Measurement(process_time() - start, "exact", moment=float(series.derivative()(1)))


def compare_peers(timeout: float) -> None:
    for job, command in PEER_JOBS:
        ours = measure_job(job, timeout)
        peers = {"WebPPL": measure_webppl(*command)} if WEBPPL else {}
        if job.path == BST:
            peers["hand-tuned Python"] = measure_hand_written_bst()
        for name, peer in peers.items():
            print(f"  {name:<46}{peer.seconds:7.2f} s  {peer.seconds / ours.seconds:.2f} × luck's time")
            if not isclose(peer.moment, ours.moment, rel_tol=1e-8):
                sys.exit(f"{name} gives the moment {peer.moment}, but luck gives {ours.moment}.")
    print("" if WEBPPL else "WebPPL is not installed: see `python -m benchmarks.exact --help`.")


def read_query(path: Path) -> str:
    return str(re.findall(r"-- >>> (.*)", path.read_text(encoding="utf-8"))[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["programs", "scale", "peers", "reference"])
    parser.add_argument("--timeout", type=float, help="by default 8 s for `programs`, and 30 s otherwise")
    arguments = parser.parse_args()
    parts, timeout = arguments.parts or ["programs", "scale", "peers"], arguments.timeout
    if "programs" in parts:
        paths = sorted(PROGRAMS_DIRECTORY.glob("*.luck"))
        measure_files(
            [Job(path, read_query(path), strategies=(None, "local")) for path in paths], timeout or 8
        )
    if "scale" in parts:
        measure_files(SCALE_JOBS, timeout or 30)
    if "peers" in parts:
        compare_peers(timeout or 30)
    if "reference" in parts:
        directory = Path(os.environ["LUCK_CORPUS"])
        measure_files([Job(directory / f"{name}.luck", None) for name in REFERENCE_EXAMPLES], timeout or 30)


if __name__ == "__main__":
    main()
