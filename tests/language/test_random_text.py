"""Every solver agrees with the oracle on random programs with text, literal patterns and guards."""

import pytest

from luck_ls.api.reader import SourceText
from luck_ls.syntax.formatter import format_file
from luck_ls.syntax.parser import parse_file
from luck_ls.syntax.source import Source
from luck_ls.syntax.tokens import tokenise_text
from tests.graph.oracle_checks import build_graph, check_graph
from tests.oracle.programs import get_seeds
from tests.oracle.text_programs import generate_text_program
from tests.oracle.trees import assert_same_tree


@pytest.fixture(params=get_seeds(20), scope="module")
def case(request):
    return generate_text_program(request.param)


@pytest.fixture
def oracle(case):
    print(case[0])
    return case[1]


def test_the_choice_tree_is_the_oracles(oracle):
    assert_same_tree(oracle)


def test_the_graph_is_the_oracles(case, oracle):
    check_graph(build_graph(oracle.query), oracle, case[0].features)


def test_the_distribution_is_the_oracles(oracle):
    assert oracle.query.distribution(top=None).as_dict() == oracle.pi()


def test_samples_are_valuations(oracle):
    values = [oracle.query.value(text) for text in oracle.pi()]
    assert all(sample in values for sample in oracle.query.sample(30, seed=1))


def test_why_finds_the_probability(oracle):
    for text, p in list(oracle.pi().items())[:3]:
        result = oracle.query.why(SourceText(text))
        assert (result.p, result.satisfies, result.obstacles) == (p, True, [])


def test_formatting_keeps_the_tokens_and_is_idempotent(case):
    formatted = format_file(parse_file(Source("", case[0].source)))
    assert [each.text for each in tokenise_text(formatted)] == [
        each.text for each in tokenise_text(case[0].source)
    ]
    assert format_file(parse_file(Source("", formatted))) == formatted
