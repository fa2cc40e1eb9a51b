"""Calls that differ by an offset share one exploration, and still give the oracle's values."""

import pytest

from luck_ls.api.module import load
from tests.graph.oracle_checks import build_graph, check_graph
from tests.graph.range_programs import generate_range_program
from tests.oracle.cases import CASES_DIRECTORY
from tests.oracle.programs import get_seeds

PROGRAM_COUNT = 24


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_translated_graph_matches_the_oracle(seed):
    source, oracle = generate_range_program(seed)
    print(source)
    check_graph(build_graph(oracle.query), oracle, ["total t"])


def test_some_programs_are_translated_and_some_are_not():
    translated_count = 0
    for seed in range(PROGRAM_COUNT):
        query = generate_range_program(seed)[1].query
        plain = build_graph(query, uses_symmetry=False)
        translated_count += build_graph(query).builder.node_count < plain.builder.node_count
    assert 6 <= translated_count <= PROGRAM_COUNT - 6


def test_node_count_is_linear_in_the_range():
    graph = build_graph(load(CASES_DIRECTORY / "bst.luck").query("bst 64 0 101"))
    assert graph.builder.node_count <= 7 * 101
