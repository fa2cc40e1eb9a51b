"""`@labels` from the graph equals `@labels` from the choice tree, on random programs."""

from collections import Counter
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.backtracking.loader import load_strategy
from luck_ls.inference.outcomes import join_labels
from luck_ls.inference.requests import DistributionRequest
from luck_ls.inference.tree_solver import solve_on_tree
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import build_graph
from tests.oracle.programs import get_seeds

PROGRAM_COUNT = 24


def generate_query(seed):
    rng = Random(seed)

    def collect(labels, body):
        return f"(collect {{{rng.choice(labels)}}} ({body}))" if rng.random() < 0.6 else f"({body})"

    item = rng.choice(["(low < x && x < 4) !x", "low < x && x < 4", "(x == 1 || x == 2) && x > low"])
    source = f"""
    fun length xs = case xs of
      | [] -> {collect(["0"], "0") if seed % 4 == 0 else 0} | _ : r -> 1 + length r end
    fun items n low y xs = case xs of
      | [] -> {collect(["n", "low > 0", "y"], "n < 2")}
      | n % x : r -> {collect(["x", "x > 1", "length r", "(n, x)"], f"{item} && items (n - 1) x y r")}
    end
    fun goal xs y = {collect(["length xs", "xs", "y", "length xs > y"], "items 2 0 y xs && 0 <= y && y <= 1")}
    """
    return source, loads(source).query("goal")


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_label_exits_match_the_choice_tree(seed):
    source, query = generate_query(seed)
    print(source)
    graph = build_graph(query, labels=True)
    for strategy in "restart", "local":
        masses = Counter()
        symbols = graph.solve_probabilities(strategy, Deadline()).symbols
        for exit, symbol in zip(graph.root.summary.exits, symbols, strict=True):
            masses[join_labels(exit.labels)] += symbol.mass
        request = DistributionRequest(
            query.compiled, load_strategy(strategy), query.compile_feature("@labels"), None
        )
        expected = solve_on_tree(request, Deadline()).as_dict()
        assert {text: p / masses.total() for text, p in masses.items()} == expected


def test_labels_are_both_tabled_and_inlined():
    graphs = [build_graph(generate_query(seed)[1], labels=True) for seed in range(PROGRAM_COUNT)]
    assert 3 <= sum(bool(graph.builder.calls.inlined) for graph in graphs) <= PROGRAM_COUNT - 8


def test_labels_of_too_many_traces_to_enumerate():
    source = """
    fun length xs = case xs of | [] -> 0 | _ : r -> 1 + length r end
    fun digits n xs = case xs of
      | [] -> True | % (if n > 0 then 1 else 0) % x : r -> 0 <= x && x < 10 && digits (n - 1) r end
    fun goal {xs :: 50} = collect {length xs > 29} (digits 40 xs)
    """
    pi = loads(source).query("goal").distribution(feature="@labels")
    assert (pi.method, pi.as_dict()) == ("exact", {"False": 1 - mpq(1, 2**30), "True": mpq(1, 2**30)})
