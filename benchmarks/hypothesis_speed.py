"""Test cases per second through `@given`, compared with hand-written strategies for `bst 10 0 42`."""

from dataclasses import dataclass
from pathlib import Path
from time import process_time
from typing import Any

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import luck_ls

BST_PATH = Path(__file__).parent.parent / "examples" / "bst.luck"
EXAMPLE_COUNT = 500
ROUND_COUNT = 4


@dataclass(frozen=True)
class Empty:
    pass


@dataclass(frozen=True)
class Node:
    key: int
    left: Node | Empty
    right: Node | Empty


def _draw_tree(draw: st.DrawFn, size: int, low: int, high: int) -> Node | Empty:
    if size == 0 or high - low < 2 or not draw(st.integers(0, size)):
        return Empty()
    key = draw(st.integers(low + 1, high - 1))
    return Node(key, _draw_tree(draw, size // 2, low, key), _draw_tree(draw, size // 2, key, high))


@st.composite
def one_composite(draw: st.DrawFn) -> Node | Empty:
    """The fastest way to write it, but it hides the subtrees from the shrinker."""
    return _draw_tree(draw, 10, 0, 42)


@st.composite
def recursive_composite(draw: st.DrawFn, size: int, low: int, high: int) -> Node | Empty:
    if size == 0 or high - low < 2 or not draw(st.integers(0, size)):
        return Empty()
    key = draw(st.integers(low + 1, high - 1))
    return Node(
        key, draw(recursive_composite(size // 2, low, key)), draw(recursive_composite(size // 2, key, high))
    )


def measure_rate(strategy: st.SearchStrategy[Any], round_index: int) -> float:
    examples = []

    @seed(round_index)
    @settings(
        max_examples=EXAMPLE_COUNT, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(strategy)
    def run(tree: object) -> None:
        examples.append(tree)

    start = process_time()
    run()
    return len(examples) / (process_time() - start)


def main() -> None:
    strategies = {
        "Luck": luck_ls.load(BST_PATH, classes=[Empty, Node]).query("bst 10 0 42").hypothesis(),
        "a recursive @composite": recursive_composite(10, 0, 42),
        "one @composite over a plain function": one_composite(),
        "one binary(), Hypothesis's own cost": st.binary(min_size=13, max_size=13),
    }
    best = dict.fromkeys(strategies, 0.0)
    for round_index in range(ROUND_COUNT):
        for name, strategy in strategies.items():
            best[name] = max(best[name], measure_rate(strategy, round_index))
    for name, speed in best.items():
        print(f"{name:40} {speed:7,.0f} a second   Luck is {best['Luck'] / speed:.2f}x")


if __name__ == "__main__":
    main()
