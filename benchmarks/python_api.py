"""Python values through the API: sampling compared with a hand-written sampler, and predicate calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import randrange
from time import process_time

import luck_ls

BST_PATH = Path(__file__).parent.parent / "examples" / "bst.luck"
SAMPLE_COUNT, CALL_COUNT = 100_000, 5_000
ROUND_COUNT = 3


@dataclass(slots=True)
class Node:
    key: int
    left: Node | None
    right: Node | None


def sample_hand_written(size: int, low: int, high: int) -> Node | None:
    if size == 0 or high - low < 2 or not randrange(size + 1):
        return None
    key = randrange(low + 1, high)
    return Node(key, sample_hand_written(size // 2, low, key), sample_hand_written(size // 2, key, high))


def measure_rate(count: int, action: Callable[[], object]) -> float:
    def measure_once() -> float:
        start = process_time()
        action()
        return process_time() - start

    return count / min(measure_once() for _ in range(ROUND_COUNT))


def main() -> None:
    module = luck_ls.load(BST_PATH)
    query = module.query("bst 10 0 42")
    dataclass_query = luck_ls.load(BST_PATH, classes={"Node": Node, "Empty": None}).query(query.text)
    peer = measure_rate(SAMPLE_COUNT, lambda: [sample_hand_written(10, 0, 42) for _ in range(SAMPLE_COUNT)])
    print(f"{'by hand':24} {peer:9,.0f} a second")
    for name, each in ("sample, as Data", query), ("sample, as dataclasses", dataclass_query):
        speed = measure_rate(SAMPLE_COUNT, partial(each.sample, SAMPLE_COUNT))
        print(f"{name:24} {speed:9,.0f} a second   {speed / peer:.2f}x")
    trees, bst = query.sample(CALL_COUNT, seed=0), module.function("bst")
    call_rate = measure_rate(CALL_COUNT, lambda: [bst(10, 0, 42, tree) for tree in trees])
    print(f"{'call bst':24} {call_rate:9,.0f} a second")


if __name__ == "__main__":
    main()
