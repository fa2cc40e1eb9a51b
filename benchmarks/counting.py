"""`uniform` and the symbolic solver, compared with hand-written code.

    python -m benchmarks.counting [SECONDS]

All times are CPU time. Samples are Python values; the time of the first includes the count.
"""

import sys
from collections.abc import Callable
from datetime import date
from functools import cache
from itertools import accumulate, pairwise, repeat
from pathlib import Path
from random import Random
from time import process_time

from benchmarks.sampling import consume_for
from luck_ls import load, loads

TESTS_DIRECTORY = Path(__file__).parents[1] / "tests"
FIRST_DAY, LAST_DAY = date(1900, 1, 1).toordinal(), date(2100, 12, 31).toordinal()
WIDE_INTEGERS = """
fun isAscending a b = 0 <= a && a < b && b <= 1000000000
fun sumsToMillion a b = 0 <= a && a <= 1000000 && 0 <= b && b <= 1000000 && a + b == 1000000
fun isShortSpan a b = 0 <= a && b <= 1000000 && a <= b && b - a <= 10
"""


def sample_date(rng: Random) -> object:
    return date.fromordinal(rng.randint(FIRST_DAY, LAST_DAY))


def sample_schedule(rng: Random) -> object:
    points = [point - index // 2 for index, point in enumerate(sorted(rng.sample(range(1446), 12)))]
    return list(zip(points[::2], points[1::2], strict=True))


def sample_composition(rng: Random) -> object:
    return [high - low for low, high in pairwise([0, *sorted(rng.sample(range(1, 1000), 9)), 1000])]


@cache
def count_trees(key_count: int) -> list[int]:
    """The cumulative counts of the empty tree and then of the trees with each root."""
    products = (count_trees(left)[-1] * count_trees(key_count - 1 - left)[-1] for left in range(key_count))
    return list(accumulate(products, initial=1))


def sample_tree(rng: Random, low: int = 0, key_count: int = 100) -> object:
    (root,) = rng.choices(range(key_count + 1), cum_weights=count_trees(key_count))
    if not root:
        return None
    return low + root, sample_tree(rng, low, root - 1), sample_tree(rng, low + root, key_count - root)


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = process_time()
    function(*arguments)
    return process_time() - start


def compare_samplers(seconds: float) -> None:
    module = load(TESTS_DIRECTORY / "cases" / "language.luck")
    peers = {
        "isDate": sample_date,
        "isSchedule": sample_schedule,
        "isComposition": sample_composition,
        "uniform (isOrdered 0 101 ?tree)": sample_tree,
    }
    print(f"{'query':34}{'first, s':>10}{'values/s':>10}{'by hand':>10}{'ratio':>8}")
    for text, peer in peers.items():
        values = module.query(text).samples(seed=0)
        first_seconds = measure_seconds(next, values)
        streams = values, map(peer, repeat(Random(0)))
        rate, peer_rate = (count / time for count, time in map(consume_for, streams, repeat(seconds)))
        print(f"{text:34}{first_seconds:10.2f}{rate:10,.0f}{peer_rate:10,.0f}{rate / peer_rate:8.2f}")


def compare_solvers() -> None:
    queries = [*map(loads(WIDE_INTEGERS).query, ["isAscending", "sumsToMillion", "isShortSpan"])]
    queries.append(load(TESTS_DIRECTORY / "programs" / "intervals.luck").query("areDisjoint 6 0 1440"))
    queries.append(load(TESTS_DIRECTORY / "programs" / "sum_natural.luck").query("sumsTo 6 100"))
    print(f"\n{'query':34}{'π, s':>10}{'estimate':>10}{'speed-up':>10}")
    for query in queries:
        solved, estimated = (
            measure_seconds(lambda each, method: each.distribution(method=method), query, method)
            for method in ("exact", "estimate")
        )
        print(f"{query.text:34}{solved:10.2f}{estimated:10.2f}{estimated / solved:10.1f}")


if __name__ == "__main__":
    compare_samplers(float(sys.argv[1]) if len(sys.argv) > 1 else 2)
    compare_solvers()
