"""Properties of random programs. tests/oracle/programs.py says how to try more of them."""

import pytest

from luck_ls.api.module import loads
from luck_ls.ir.printer import show_value
from tests.oracle.programs import generate_small_program, get_seeds
from tests.oracle.trees import assert_same_tree


@pytest.fixture(params=get_seeds(60), scope="module")
def case(request):
    return generate_small_program(request.param)


def test_the_choice_tree_is_the_oracles(case):
    program, oracle = case
    print(program)
    assert_same_tree(oracle)


def test_the_traces_are_the_oracles_and_their_masses_sum_to_one(case):
    program, oracle = case
    traces = oracle.query.traces().traces
    assert sum(trace.p for trace in traces) == 1, program
    assert [([step[:3] for step in trace.choices], trace.p, trace.value) for trace in traces] == [
        ([step[:3] for step in trace.steps], trace.p, trace.text) for trace in oracle.traces
    ], program


def test_every_valuation_satisfies_its_predicate(case):
    program, oracle = case
    module = loads(program.source)
    valuations = {trace.text: trace.values for trace in oracle.successes.values()}
    for outcome in oracle.query.distribution(top=None).outcomes:
        call = program.call.format(*(show_value(value, as_field=True) for value in valuations[outcome.value]))
        assert module.eval(call, int_range=program.int_range) == "True", f"{program}\n-- {call}"
