"""Values per second under `local` on realistic generators, through each interface.

    [LUCK_CORPUS=directory] python -m benchmarks.generator_speed [SECONDS] [NAME...]

`general` is the evaluator without specialisation, `stream` gives runtime values, and `API` Python objects.
Each is the median of interleaved rounds, of SECONDS of CPU time in all. `command` is one `luck sample` of as
many values as `stream` gives in twice SECONDS, with the start of the process. `size` is the mean number of
constructors and integers in a value, and `pause` the longest time between two values of the API.
"""

import gc
import os
import re
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from statistics import median
from time import process_time

from hypothesis import HealthCheck, Phase, given, settings

from benchmarks.peers import generators_by_hand
from luck_ls.api.module import load
from luck_ls.api.query import Query
from luck_ls.ir.values import Value
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.sampling.direct import RandomRuns
from luck_ls.util.deadline import Deadline

PROGRAMS_DIRECTORY = Path(__file__).parents[1] / "tests" / "programs"
ARITHMETIC_PATH = Path(__file__).parent / "generators" / "arithmetic.luck"
PROGRAMS = [
    "red_black",
    "kv_store",
    "order",
    "intervals",
    "bank",
    "json",
    "email",
    "stlc",
    "dag",
    "sum_natural",
]
CORPUS_PROGRAMS = ["RBT", "C", "STLC"]
HYPOTHESIS_EXAMPLE_COUNT = 20
ROUND_COUNT = 7


def iterate_queries() -> Iterator[tuple[str, Query]]:
    for name in PROGRAMS:
        path = PROGRAMS_DIRECTORY / f"{name}.luck"
        yield name, load(path).query(re.findall(r"-- >>> (.*)", path.read_text())[0])
    yield "permutation", load(PROGRAMS_DIRECTORY / "permutation.luck").query("isPermutation 100")
    for name in "sumsToMillion", "isShortSpan":
        yield name, load(ARITHMETIC_PATH).query(name)
    if corpus := os.environ.get("LUCK_CORPUS"):
        for name in CORPUS_PROGRAMS:
            yield name, load(Path(corpus) / f"{name}.luck").query(depth=10)


def measure_rate(generate: Callable[[], object], seconds: float) -> float:
    """Results other than None per second."""
    start, call_count, value_count = process_time(), 0, 0
    while (elapsed := process_time() - start) < seconds:
        batch_size = 1 + call_count // 20
        value_count += sum([generate() is not None for _ in range(batch_size)])
        call_count += batch_size
    return value_count / elapsed


def measure_hypothesis_rate(query: Query) -> float:
    times = []

    @settings(
        max_examples=HYPOTHESIS_EXAMPLE_COUNT,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(query.hypothesis())
    def record_time(_: object) -> None:
        times.append(process_time())

    record_time()
    return 1 / median(end - start for start, end in pairwise(times))


def measure_command_rate(query: Query, value_count: int) -> float:
    command = [sys.executable, "-m", "luck_ls.cli", "sample", query.checked.source.name, query.text]
    command += [f"-n{value_count}", f"--depth={query.depth}", "--seed=1"]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return value_count / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)


def measure_longest_pause(query: Query, value_count: int) -> float:
    """In a new stream, after its first value."""
    # Otherwise the stream would pay for the garbage of earlier measurements.
    gc.collect()
    times = [process_time() for _ in islice(query.samples(seed=2), value_count + 1)]
    return max(end - start for start, end in pairwise(times))


def count_nodes(value: Value) -> int:
    nodes = [value]
    for node in nodes:
        if type(node) is tuple:
            nodes += node[1:]
    return len(nodes)


def print_row(name: str, query: Query, seconds: float) -> None:
    program = query.compiled.program
    general = RandomRuns(program, query.compiled.settings, Deadline(), Random(1), retrying=True)
    values = query.generate_raw_samples(seed=1)
    generators = [general.generate, values.__next__, query.samples(seed=1).__next__]
    if peer := getattr(generators_by_hand, f"sample_{name}", None):
        generators.append(peer)
    with raise_recursion_limit():
        rounds = [
            [measure_rate(each, seconds / ROUND_COUNT) for each in generators] for _ in range(ROUND_COUNT)
        ]
    general_rate, stream_rate, api_rate, *peer_rates = map(median, zip(*rounds, strict=True))
    value_count = 1 + int(2 * seconds * stream_rate)
    command_rate, pause = measure_command_rate(query, value_count), measure_longest_pause(query, value_count)
    rates = general_rate, stream_rate, api_rate, command_rate, measure_hypothesis_rate(query)
    size = sum(map(count_nodes, islice(values, 10))) / 10
    columns = " ".join(f"{rate:9,.0f}" for rate in rates)
    speedup = f"{stream_rate / general_rate:.1f}x" if general_rate > 1 else "-"
    comparison = "".join(
        f"{rate:9,.0f} {stream_rate / rate:5.2f}x {api_rate / rate:5.2f}x" for rate in peer_rates
    )
    print(f"{name:14} {size:6,.0f} {columns} {speedup:>8} {pause:6.2f} {comparison}", flush=True)


def main() -> None:
    seconds, names = float(sys.argv[1]) if sys.argv[1:] else 0.7, sys.argv[2:]
    headings = " ".join(f"{each:>9}" for each in ("general", "stream", "API", "command", "Hypoth."))
    print(f"{'':14} {'size':>6} {headings} {'speed-up':>8} {'pause':>6} {'by hand':>9} stream    API")
    for name, query in iterate_queries():
        if not names or name in names:
            print_row(name, query, seconds)


if __name__ == "__main__":
    main()
