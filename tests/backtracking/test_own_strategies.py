"""An invalid user-defined strategy gives an error that names the violation and its line."""

from random import Random

import pytest

from luck_ls.backtracking.exact_solver import solve_strategy
from luck_ls.backtracking.loader import StrategyError, is_builtin, load_strategy
from luck_ls.backtracking.simulation import simulate_run
from luck_ls.util.deadline import Deadline
from tests.backtracking.trees import FAIL, build_tree, make_fork

TEMPLATE = """\
from fractions import Fraction
from itertools import repeat
from luck_ls.backtracking.strategy import Follow, Strategy

class Mine(Strategy):
    def transitions(self, node, memory):
        return {}
"""


def write_strategy(directory, text, name="Mine"):
    path = directory / "my strategy.py"
    path.write_bytes(text.encode())
    return f"{path}:{name}"


@pytest.mark.parametrize(
    "run",
    [solve_strategy, lambda root, strategy, deadline: simulate_run(root, strategy, Random(0), deadline)],
    ids=["solve", "simulate"],
)
@pytest.mark.parametrize(
    ("return_expression", "line", "message"),
    [
        ("None", 6, "returned None, not Follow or transitions"),
        ("[]", 6, "sum to 0, not 1"),
        ("[(node, None, Fraction(2, 3))]", 6, "at the node / returned probabilities that sum to 2/3, not 1"),
        ("[(node, None, 1.0)]", 6, "1.0, which is not an int or a Fraction"),
        ("[(node, None, 2), (node, 0, -1)]", 6, "negative probability -1"),
        ("(node, None, 1)", 6, "instead of \\(node, memory, probability\\)"),
        ("[(node.parent, None, 1)]", 6, "None instead of a node"),
        ("[(node.child(2), None, 1)]", 6, "the node /2, which is not in the tree"),
        ("[(node.child(7).child(0), None, 1)]", 6, "the node /7/0, which is not in the tree"),
        ("[(node, [], 1)]", 6, "not hashable"),
        ("Follow({})", 6, "not hashable"),
        ("Follow(None)", 6, "a ∅ leaf has no children"),
        ("Follow(None, [0, 1])", 6, "excluded every option"),
        ("Follow(None, [2])", 6, "excluded 2, but the options are 0 to 1"),
        ("repeat((node, None, 0))", 6, "more than 1,000,000 transitions"),
        ("1 / 0", 7, "Mine.transitions raised ZeroDivisionError"),
        ("(1 / 0 for _ in 'x')", 7, "raised ZeroDivisionError"),
        ("__import__('sys').exit(3)", 7, "raised SystemExit"),
    ],
)
def test_an_interface_violation_is_located(tmp_path, run, return_expression, line, message):
    strategy = load_strategy(write_strategy(tmp_path, TEMPLATE.format(return_expression)))
    with pytest.raises(StrategyError, match=message) as error:
        run(build_tree(make_fork(FAIL, FAIL)), strategy, Deadline(20))
    assert str(error.value).startswith(f"{tmp_path / 'my strategy.py'}:{line}:1: ")


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("def (", "Mine", ":1:1: Python syntax error"),
        ("\nimport no_such_module", "Mine", ":2:1: loading the file raised ModuleNotFoundError"),
        (TEMPLATE.format("[]"), "Other", "no `Other`: its strategies are Mine"),
        (TEMPLATE.format("[]"), "Fraction", "must be a subclass"),
        (TEMPLATE.format("[]"), "Strategy", "Strategy\\(\\) raised TypeError"),
        (TEMPLATE.format("[]") + "    name = 3", "Mine", "name must be a string"),
        (TEMPLATE.format("[]") + "    name = 'local'", "Mine", "not a built-in strategy's name"),
        ("\0", "Mine", "null bytes"),
    ],
)
def test_a_file_that_cannot_be_loaded(tmp_path, text, name, message):
    with pytest.raises(StrategyError, match=message):
        load_strategy(write_strategy(tmp_path, text, name))


def test_a_subclass_of_a_built_in_strategy_has_its_own_name_and_transitions(tmp_path):
    text = """
from luck_ls.backtracking.builtin import Local

class Mine(Local):
    def transitions(self, node, memory):
        return [(node.child(0), memory, 1)]
"""
    strategy = load_strategy(write_strategy(tmp_path, text))
    assert (strategy.name, solve_strategy(build_tree(make_fork("A", "B")), strategy, Deadline()).rho) == (
        "Mine",
        {"A": 1},
    )


def test_a_file_may_have_a_bom_and_crlf(tmp_path):
    text = "\ufeff" + TEMPLATE.format("Follow(None)").replace("\n", "\r\n")
    solution = solve_strategy(
        build_tree(make_fork("A", "A")), load_strategy(write_strategy(tmp_path, text)), Deadline()
    )
    assert solution.rho == {"A": 1}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("locl", "did you mean `local`"),
        ("hopeless:-1", "whole number"),
        ("mine.py", "name the class too"),
        ("missing.py:Mine", "cannot read the strategy file"),
        ("", "use restart, parent"),
    ],
)
def test_an_unknown_name_gets_a_suggestion(spec, message):
    assert not is_builtin(spec)
    with pytest.raises(StrategyError, match=message):
        load_strategy(spec)
