"""A long `else if` chain is split into calls, and keeps the oracle's results."""

from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.graph.builder.outlining import MAX_CHAIN_LENGTH, outline_chains
from tests.graph.oracle_checks import build_graph, check_graph, create_oracle
from tests.oracle.programs import get_seeds

ARMS = ["True", "False", "b", "not b || x > 3", "let y = x + k in y > 9", "(if b then x > 1 else True)"]
CONTEXTS = ["{}", "not ({})", "case b of | 2 % True -> {} | False -> x == 0 end", "({}) && x < 30"]


@pytest.mark.parametrize("seed", get_seeds(12))
def test_random_chains_match_the_oracle(seed):
    rng = Random(seed)
    length = rng.randint(MAX_CHAIN_LENGTH + 1, 3 * MAX_CHAIN_LENGTH)
    links = [f"if x == {rng.randint(0, 40)} then {rng.choice(ARMS)} else " for _ in range(length)]
    body = rng.choice(CONTEXTS).format("".join(links) + rng.choice(ARMS))
    query = loads(f"fun goal x b = let k = 2 in 0 <= x && x <= 40 && ({body})").query()
    program = query.compiled.program
    assert len(outline_chains(program).functions) > len(program.functions)
    oracle = create_oracle(query)
    check_graph(build_graph(query), oracle)


def test_a_program_without_a_long_chain_is_not_copied():
    program = loads("fun goal x = if x == 1 then True else x == 2").query().compiled.program
    assert outline_chains(program) is program
