"""Values per second under `local`, compared with a hand-written sampler and the Haskell reference.

    [LUCK_REFERENCE=program LUCK_CORPUS=directory] python -m benchmarks.sampling [SECONDS]

All times are CPU time. Each Luck stream is new, so its time includes compiling the program and building
the graph; the last column covers only the second half of the stream. The reference's start-up is excluded,
and its failed runs are counted.
"""

import os
import subprocess
import sys
import tracemalloc
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.peers import bst_by_hand
from luck_ls.api.module import load
from luck_ls.backtracking.builtin import Restart
from luck_ls.inference.samples import Sampler
from luck_ls.ir.printer import show_value

CASES_DIRECTORY = Path(__file__).parents[1] / "tests" / "cases"
EXAMPLES = ["BST", "Combination", "Peano", "PicoGenExec", "RBT", "C", "STLC"]
ROUND_COUNT = 10
OPTIONS = {"RBT": ["--irmin=0", "--irmax=42424242"]}
BST_FOR_REFERENCE = """
data T = Leaf | Fork Int T T
fun bst size low high tree =
  if size == 0 then case tree of | Leaf -> True | _ -> False end
  else case tree of
    | 1 % Leaf -> True
    | size % Fork x l r -> ((low < x && x < high) !x) && bst (size / 2) low x l && bst (size / 2) x high r
  end
fun main tree = bst 10 0 42 tree
"""
"""The reference has no `==` on data."""


def consume_for(values: Iterator[object], seconds: float) -> tuple[int, float]:
    start, value_count = process_time(), 0
    while (elapsed := process_time() - start) < seconds:
        batch = 1 + value_count // 50
        deque(islice(values, batch), maxlen=0)
        value_count += batch
    return value_count, elapsed


def measure_interleaved(streams: Sequence[Iterator[object]], seconds: float) -> list[tuple[float, float]]:
    """Return each stream's overall and second-half rates. Interleaving evens out changes in machine load."""
    rounds = [[consume_for(values, seconds / ROUND_COUNT) for values in streams] for _ in range(ROUND_COUNT)]
    return [
        (compute_rate(stream_counts), compute_rate(stream_counts[ROUND_COUNT // 2 :]))
        for stream_counts in zip(*rounds, strict=True)
    ]


def compute_rate(counts: Sequence[tuple[int, float]]) -> float:
    return sum(value_count for value_count, _ in counts) / sum(elapsed for _, elapsed in counts)


def measure_rates(values: Iterator[object], seconds: float) -> tuple[float, float]:
    return measure_interleaved([values], seconds)[0]


def measure_reference_rate(reference: str, path: Path, seconds: float) -> float:
    def time_runs(runs: int) -> float:
        command = [reference, str(path), "--mode=Evaluate", f"--reps={runs}", *OPTIONS.get(path.stem, ())]
        before = sum(os.times()[2:4])
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return sum(os.times()[2:4]) - before

    start_up, runs = time_runs(0), 4
    while (elapsed := time_runs(runs) - start_up) < seconds / 2:
        runs = int(runs * min(10, 0.7 * seconds / max(elapsed, 0.01)))
    return runs / elapsed


def print_comparison(name: str, luck_rates: tuple[float, float], peer_name: str, peer: float) -> None:
    overall_rate, second_half_rate = luck_rates
    ratios = f"{overall_rate / peer:6.2f}x {second_half_rate / peer:6.2f}x"
    print(f"{name:24} {overall_rate:9,.0f}/s   {peer_name:12} {peer:11,.1f}/s   {ratios}", flush=True)


def measure_memory_growth(values: Iterator[object], batch: int) -> float:
    """Return the megabytes retained by the second `batch` of values."""
    deque(islice(values, batch), maxlen=0)
    tracemalloc.start()
    deque(islice(values, batch), maxlen=0)
    retained = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return retained / 1e6


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 6.0
    bst = load(CASES_DIRECTORY / "bst.luck")
    small, large = bst.query("bst 10 0 42"), bst.query("bst 64 0 101")
    hand_written = iter(lambda: bst_by_hand.sample(10, 0, 42), None)
    as_text, hand_written_rates = measure_interleaved(
        [map(show_value, small.generate_raw_samples(seed=1)), hand_written], seconds
    )
    print_comparison("bst 10 0 42, as text", as_text, "by hand", hand_written_rates[0])
    as_values, hand_written_rates = measure_interleaved(
        [small.generate_raw_samples(seed=1), hand_written], seconds
    )
    print_comparison("bst 10 0 42, as values", as_values, "by hand", hand_written_rates[0])

    reference, corpus = os.environ.get("LUCK_REFERENCE"), os.environ.get("LUCK_CORPUS")
    if reference and corpus:
        with TemporaryDirectory() as directory:
            path = Path(directory) / "bst.luck"
            path.write_text(BST_FOR_REFERENCE)
            print_comparison(
                "bst 10 0 42, as text", as_text, "reference", measure_reference_rate(reference, path, seconds)
            )
        for name in EXAMPLES:
            path = Path(corpus) / f"{name}.luck"
            luck_rates = measure_rates(load(path).query().generate_raw_samples(seed=1), seconds)
            print_comparison(name, luck_rates, "reference", measure_reference_rate(reference, path, seconds))
    else:
        print("Set LUCK_REFERENCE and LUCK_CORPUS to compare with the reference.")

    rejecting = iter(Sampler(large.compiled, Restart(), Random(1), 60, direct=True))
    restarting = measure_rates(large.generate_raw_samples("restart", seed=1), 3 * seconds)
    print_comparison(
        "bst 64 0 101, restart", restarting, "rejecting", measure_rates(rejecting, seconds / 3)[0]
    )
    retained = measure_memory_growth(small.generate_raw_samples(seed=1), 300_000)
    print(f"bst 10 0 42: values 300,001 to 600,000 add {retained:.2f} MB")


if __name__ == "__main__":
    main()
