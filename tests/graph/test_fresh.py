"""A graph that uses `fresh` is unambiguous if each hidden choice shows in the valuation."""

from functools import cache
from itertools import count
from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import build_graph, check_graph, create_oracle
from tests.oracle.programs import get_seeds

PROGRAM_COUNT = 40
USES = [
    "fresh { b :: Bool :: 1 } in True !b && (if b then x == 0 else x == 1)",
    "fresh { b :: Bool :: 1 } in True !b && (if b then x == 0 else 0 <= x && x <= 1)",
    "fresh { b :: Bool :: 1 } in case b of | True -> x == n | False -> x == 1 end",
    "fresh { y :: Int :: 1 } in (0 <= y && y <= 1) !y && x == y + n",
    "fresh { y :: Int :: 1 } in (0 <= y && y <= 1) !y && x == 0",
    "fresh { y :: Int :: 1 } in (0 <= y && y <= 2) !y && x == y / 2",
    "fresh { y :: Int :: 1 } in 0 <= y && y < x && x <= 2",
    "fresh { y :: Int :: 1 } in bit y && x == y",
    "fresh { y :: Int :: 1 } in bit y && x == 1",
    "fresh { ys :: [Int] :: 3 } in bits 1 ys && x == length ys",
    "bit x",
]


@cache
def generate_case(seed):
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        tail = rng.choice(
            ["gen (n - 1) r", "fresh { s :: [Int] :: 4 } in gen (n - 1) s && r == s", "bits 1 r"]
        )
        source = f"""
        fun length xs = case xs of | [] -> 0 | _ : r -> 1 + length r end
        fun bit x = 0 <= x && x <= 1
        fun bits n xs = case xs of | [] -> True | n % x : r -> bit x && bits (n - 1) r end
        fun gen n xs = case xs of | [] -> True | n % x : r -> ({rng.choice(USES)}) && {tail} end
        """
        if "fresh" in source and (oracle := create_oracle(loads(source).query("gen 2"))):
            return source, oracle


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_derivation_count_is_the_value_count_if_unambiguous(seed):
    source, oracle = generate_case(seed)
    print(source)
    check_graph(build_graph(oracle.query), oracle)


def test_both_decisions_occur():
    graphs = [build_graph(generate_case(seed)[1].query) for seed in range(PROGRAM_COUNT)]
    assert 8 <= sum(graph.is_unambiguous(Deadline()) for graph in graphs) <= PROGRAM_COUNT - 8
