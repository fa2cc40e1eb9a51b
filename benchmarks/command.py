"""The overhead of the `luck` command: start-up, and writing a large answer.

    python -m benchmarks.command

Each figure is CPU time, over several runs. Start-up is measured with a warm bytecode cache.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from luck_ls.api.module import load
from luck_ls.render.distribution_text import format_distribution
from luck_ls.render.json import serialize_distribution, stream_distribution_json

BST_PATH = str(Path(__file__).parents[1] / "tests" / "cases" / "bst.luck")
RUN_COUNT = 20


def measure_start_up(cache_directory: str, *arguments: str) -> float:
    """Return the mean CPU time, since a child's time has a resolution of 10 ms."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache_directory}

    def run() -> float:
        subprocess.run([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
        times = os.times()
        return times.children_user + times.children_system

    warm_up_seconds = run()
    return ([run() for _ in range(RUN_COUNT)][-1] - warm_up_seconds) / RUN_COUNT


def measure_min_time(action: Callable[[], object]) -> float:
    def measure_once() -> float:
        start = process_time()
        action()
        return process_time() - start

    return min(measure_once() for _ in range(3))


def print_comparison(name: str, seconds: float, peer_name: str, peer_seconds: float) -> None:
    ratio = f"{seconds / peer_seconds:.2f} of its time"
    print(f"{name:28} {seconds:6.3f} s   {peer_name:28} {peer_seconds:6.3f} s   {ratio}")


def main() -> None:
    with TemporaryDirectory() as cache_directory:
        for name, arguments, imports in (
            ("luck --help", ["--help"], "import click"),
            ("luck dist, bst 2 0 4", ["dist", BST_PATH, "bst 2 0 4"], "import click, gmpy2, lark"),
        ):
            seconds = measure_start_up(cache_directory, "-m", "luck_ls.cli", *arguments)
            print_comparison(name, seconds, imports, measure_start_up(cache_directory, "-c", imports))

    answer = load(BST_PATH).query("bst 8 0 15").distribution(top=None, timeout=600)
    print(f"bst 8 0 15: {sum(len(tie.values) for tie in answer.groups):,} values, {answer.method}")
    dumps = measure_min_time(lambda: json.dumps(serialize_distribution(answer)))
    print_comparison(
        "as JSON",
        measure_min_time(lambda: sum(map(len, stream_distribution_json(answer)))),
        "json.dumps",
        dumps,
    )
    print_comparison("as a table", measure_min_time(lambda: format_distribution(answer)), "json.dumps", dumps)


if __name__ == "__main__":
    main()
