"""Generate-then-filter with saturated counts gives the oracle's results with fewer exits."""

from functools import cache
from itertools import count
from math import inf
from random import Random

import pytest

from luck_ls.api.module import load, loads
from tests.graph.oracle_checks import build_graph, check_graph, create_oracle
from tests.oracle.cases import CASES_DIRECTORY
from tests.oracle.expressions import RELATIONS
from tests.oracle.programs import generate_small_program, get_seeds

PROGRAM_COUNT = 18


@cache
def generate_case(seed):
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        measure = rng.choice(["1 + m l + m r"] * 3 + ["x + m l + m r", "m l + 2 - m r", "m l + m r + 1 - x"])
        test = rng.choice(["m t", "m t", "m t + 1", "m t - 1", "4 - m t", "m t + m t"])
        bound = rng.choice(["0", "1", "1", "2", "3", "y"])
        sides = rng.sample([test, bound], 2)
        source = f"""
        fun m t = case t of | Empty -> 0 | Node x l r -> {measure} end
        fun gen n t = case t of
          | Empty -> True
          | n % Node x l r -> (0 <= x && x < (if n > 2 then 2 else 1)) !x
            && gen (n - 1) l && gen (n - 1 - x) r
          end
        fun goal t y = gen 3 t && (1 <= y && y <= 2) {rng.choice(["", "!y"])}
          && {sides[0]} {rng.choice(RELATIONS)} {sides[1]}
        """.replace("n % Node", "% (if n > 0 then n else 0) % Node")
        if oracle := create_oracle(loads(source).query("goal")):
            return source, oracle


def count_exits(graph):
    return sum(
        len(callee.symbols)
        for callee, _ in graph.solve_probabilities("restart", graph.builder.monitor.deadline).calls
    )


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_filters_match_the_oracle(seed):
    source, oracle = generate_case(seed)
    print(source)
    check_graph(build_graph(oracle.query, answer_limit=seed % 3), oracle)


@pytest.mark.parametrize("seed", get_seeds(8))
def test_arbitrary_programs_match_the_oracle(seed):
    program, oracle = generate_small_program(seed)
    print(program)
    if not oracle.successes:
        pytest.skip("no run succeeds")
    check_graph(build_graph(oracle.query, answer_limit=0), oracle)


def test_many_filters_are_saturated():
    saturated_count = 0
    for seed in range(PROGRAM_COUNT):
        query = generate_case(seed)[1].query
        graphs = [build_graph(query, answer_limit=limit) for limit in (seed % 3, inf)]
        saturated_count += count_exits(graphs[0]) < count_exits(graphs[1])
    assert saturated_count >= 4


def test_exits_stop_at_the_threshold():
    graph = build_graph(load(CASES_DIRECTORY / "bst.luck").query("bst 8 0 16 ?t && nodes ?t >= 10"))
    assert count_exits(graph) == 12
