"""A graph with integer ranges gives the oracle's results."""

from fractions import Fraction
from functools import cache
from itertools import count
from pathlib import Path
from random import Random

import pytest

from luck_ls.api.module import load, loads
from luck_ls.graph.reduction.selection import is_reducible
from luck_ls.graph.reduction.slicing import SlicingBuilder
from tests.graph.oracle_checks import create_oracle
from tests.graph.reduction_checks import build_reduced_graph, check_reduced_graph
from tests.oracle.programs import generate_small_program, get_seeds

ORDER = Path(__file__).parents[1] / "programs" / "order.luck"
RELATIONS = ["<", "<=", ">", ">=", "==", "/="]


def generate_number(rng, variables, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice([*variables, *variables, f"({rng.randint(-3, 9)})"])
    left, right = generate_number(rng, variables, depth - 1), generate_number(rng, variables, depth - 1)
    operator = rng.choice("++-**/??")
    if operator == "?":
        condition = (
            f"{rng.choice([left, *variables])} {rng.choice(RELATIONS)} {rng.choice([right, '2', *variables])}"
        )
        return rng.choice(
            [f"(if {condition} then {left} else {right})", f"(max {left} {right})", f"(abs {left})"]
        )
    return f"({left} {operator} {f'({right} * {right} + 1)' if operator == '/' else right})"


def generate_domain(rng, variable):
    low = rng.randint(-2, 3)
    domain = f"between ({low}) ({low + rng.randint(1, 3)}) {variable}"
    return rng.choice([domain, domain, f"({domain}) !{variable}", f"{domain} && {variable} /= {low + 1}"])


def generate_condition(rng, variables):
    relation, other = rng.choice(RELATIONS), rng.choice(variables)
    comparison = rng.choice(
        [
            f"{generate_number(rng, variables)} {relation} ({rng.choice([-40, 0, 2, 5, 60])})",
            f"{generate_number(rng, variables)} {relation} {other}",
            f"{rng.choice(variables)} {relation} {other}",
            f"{other} {relation} {rng.randint(0, 4)}",
            f"[{other}] {rng.choice(RELATIONS[4:])} [{generate_number(rng, variables, 1)}]",
        ]
    )
    return rng.choice(
        [comparison, comparison, f"({comparison} || b)", f"b == ({comparison})", f"({comparison}) !{other}"]
    )


def generate_source(rng):
    if rng.random() < 0.5:
        conjuncts = [generate_domain(rng, "x"), generate_domain(rng, "y")]
        conjuncts += [f"x {rng.choice(RELATIONS)} y"] * (rng.random() < 0.3)
        head, total = "x y", generate_number(rng, "xy")
    else:
        item = f"fun p -> let (x, y) = p in {generate_domain(rng, 'x')} && {generate_domain(rng, 'y')}"
        conjuncts = [f"listOf 0 2 ({item}{rng.choice(['', '', ' && x < y', ' && x /= y'])}) xs"]
        conjuncts += ["distinct (map fst xs)"] * (rng.random() < 0.4)
        term = generate_number(rng, rng.choice(["y", "xy"]), 1)
        head, total = "xs", f"sum (map (fun p -> let (x, y) = p in {term}) xs)"
    bound = rng.choice(["s", "s / 2", "s + 9", "s - 9"])
    uses = [
        rng.choice(
            [
                f"between {rng.choice(['0', '(-4)', '2'])} ({bound}) z",
                f"between ({bound}) {rng.choice([6, 12])} z",
                f"z {rng.choice(RELATIONS)} {bound} && between (-3) 3 z",
                f"{generate_domain(rng, 'z')}",
                f"z == {bound}",
            ]
        ),
        *[generate_condition(rng, "sz") for _ in range(rng.randint(0, 2))],
    ]
    body = f"{' && '.join(conjuncts)} && let s = {total} in {' && '.join(uses)}"
    return f"fun goal {head} z b = b == b && (if True then True else b) && {body}"


@cache
def generate_case(seed):
    for attempt in count():
        source = generate_source(Random(f"{seed}/{attempt}"))
        query = loads(source).query("goal", int_range=(-3, 4))
        graph = build_reduced_graph(SlicingBuilder, query, "restart")
        if graph and not graph.has_values and (oracle := create_oracle(query)):
            return source, oracle, graph


@pytest.mark.parametrize("seed", get_seeds(16))
def test_arithmetic_matches_the_oracle(seed):
    source, oracle, graph = generate_case(seed)
    print(source)
    features = ["b", "z", "z >= 0"]
    check_reduced_graph(graph, oracle, "restart", features)
    if graph := build_reduced_graph(SlicingBuilder, oracle.query, "local"):
        check_reduced_graph(graph, oracle, "local", features)


@pytest.mark.parametrize("seed", get_seeds(8))
def test_arbitrary_programs_match_the_oracle(seed):
    program, oracle = generate_small_program(seed)
    print(program)
    if not oracle.successes or not is_reducible(oracle.query.compiled.program):
        pytest.skip("no run succeeds, or no reduction applies")
    for strategy in "restart", "local":
        if graph := build_reduced_graph(SlicingBuilder, oracle.query, strategy):
            check_reduced_graph(graph, oracle, strategy, [])


def test_orders_are_solved_without_their_integers():
    query = load(ORDER).query("isOrder")
    rho = query.distribution("local", feature="@size", method="exact", timeout=600)
    assert rho.as_dict() == dict.fromkeys(["3", "5", "7", "9", "11"], Fraction(1, 5))
    pi = query.distribution(top=0, method="exact", timeout=600)
    assert (pi.method, pi.fail, pi.omitted, pi.valuations) == ("exact", 0, 1, None)


def test_linked_integers_are_counted_when_no_value_is_listed():
    query = loads("fun f a b = between 0 1000000000 a && between 0 1000000000 b && a < b").query()
    assert query.distribution(top=0, timeout=600).valuations == 10**9 * (10**9 + 1) // 2


def test_a_question_that_reads_the_integers_gets_the_shared_graph():
    query = loads("fun goal x y z = between 1 2 x && between 1 5001 y && z == x * y").query("goal")
    assert query.distribution(feature="z > 0", method="exact", timeout=600).as_dict() == {"True": 1}
    masses = query.distribution(feature="z > 5001", method="exact", timeout=600).as_dict()
    assert masses["True"] == Fraction(2501, 10002)
    assert query.distribution(top=1, method="exact", timeout=600).valuations == 10002
