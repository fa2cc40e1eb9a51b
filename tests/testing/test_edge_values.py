"""`edge_probability`, through each interface."""

from collections import Counter

import pytest
from click.testing import CliRunner

import luck_ls
from luck_ls.cli.commands import sample, test
from tests.api.test_hypothesis import draw_examples

SOURCE = """
fun offset x = between (-1000000) 2000000 x
fun limited high x = between 1 high x
fun isEdge x = elem x [0, -1000000, 2000000]
fun spin n x = if n == 0 then 10 / x else spin (n - 1) x
"""
MODULE = luck_ls.loads(SOURCE)


def test_the_given_share_of_draws_is_an_edge():
    counts = Counter(MODULE.query("offset").sample(6000, seed=0, edge_probability=0.3))
    assert [counts[edge] for edge in (-1000000, 0, 2000000)] == pytest.approx([600] * 3, abs=80)
    assert len(counts) > 4000


def test_there_is_no_bias_by_default():
    assert {-1000000, 0, 2000000}.isdisjoint(MODULE.query("offset").sample(2000, seed=0))


def test_an_excluded_zero_is_not_an_edge():
    assert set(MODULE.query("offset ?x && ?x /= 0").sample(50, edge_probability=1)) == {-1000000, 2000000}


@pytest.mark.parametrize("arguments", [("limited 1000000",), ("limited", 1000000)])
def test_hypothesis_draws_edges(arguments):
    assert set(draw_examples(MODULE.query(*arguments).hypothesis(edge_probability=1), 40)) == {1, 1000000}


def test_invalid_options_are_rejected():
    query = MODULE.query("offset")
    for probability in -0.1, 1.5, float("nan"):
        with pytest.raises(ValueError, match="edge_probability must be from 0 to 1"):
            query.hypothesis(edge_probability=probability)
    with pytest.raises(luck_ls.StrategyError, match="local or restart, not parent"):
        query.sample(1, "parent", edge_probability=0.5)


def test_the_commands_take_an_edge_probability(tmp_path):
    path = tmp_path / "offset.luck"
    path.write_text(SOURCE)
    result = CliRunner().invoke(sample.command, [str(path), "offset", "--edge-probability=1"])
    assert {*result.output.split()} <= {"-1000000", "0", "2000000"} and result.exit_code == 0
    # Only a test can find the division by zero: the property is never `False`.
    arguments = [
        str(path),
        "offset",
        "--property=spin 1 x < 11",
        "-n50",
        "--seed=0",
        "--edge-probability=0.5",
    ]
    assert "Counterexample: x = 0\n" in CliRunner().invoke(test.command, arguments).output
