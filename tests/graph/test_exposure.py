"""Partial exposure gives the oracle's results, with fewer exits than full exposure."""

from functools import cache
from itertools import count
from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.graph.vectors import VectorArithmetic
from luck_ls.util.deadline import Deadline
from tests.graph.oracle_checks import build_graph, check_graph, create_oracle
from tests.oracle.programs import generate_small_program, get_seeds

PROGRAM_COUNT = 16
LIBRARY = """
fun append xs ys = case xs of | [] -> ys | x : r -> x : append r ys end
fun reverse xs = case xs of | [] -> [] | x : r -> append (reverse r) [x] end
fun map f xs = case xs of | [] -> [] | x : r -> f x : map f r end
fun all p xs = case xs of | [] -> True | x : r -> p x && all p r end
fun distinct xs = case xs of | [] -> True | x : r -> all (fun y -> x /= y) r && distinct r end
fun list n p xs = case xs of | [] -> True | n % x : r -> p x && list (n - 1) p r end
fun noPair last xs = case xs of | [] -> last /= 0 | x : r -> not (last == 0 && x == 0) && noPair x r end
fun first p = let' (a, _) = p in a
fun second p = let' (_, b) = p in b
"""
ITEMS = [
    "x == 0 || (1 <= x && x <= 2)",
    "0 <= x && x <= 1",
    "(0 <= x && x <= 1) !x",
    "x == 1 || x == 2",
    "True",
]
INTEGER_USES = [
    "ys == append xs [1]",
    "noPair 0 xs && ys == reverse xs",
    "noPair 1 xs && ys == append xs xs",
    "ys == reverse xs && all (fun y -> y > 0) ys",
    "ys == reverse xs && all (fun y -> y < 1 || True !y) xs",
    "ys == reverse xs && distinct xs",
]
PAIR_USES = ["ys == map first xs", "distinct (map first xs) && ys == []", "ys == reverse (map second xs)"]


def has_hidden_fields(query):
    rows = build_graph(query, max_full_exits=0).root.rows
    nodes = [node for row in rows for node in row.callees]
    nodes += [callee for node in nodes for row in node.rows for callee in row.callees]
    return any(exit.hidden for node in nodes for exit in node.summary.exits)


@cache
def generate_case(seed):
    for attempt in count():
        rng = Random(f"{seed}/{attempt}")
        item, use = f"fun x -> {rng.choice(ITEMS)}", rng.choice(INTEGER_USES)
        if seed % 3 == 0:
            link = rng.choice(["z == x", "z > x", "(z == 0 || z == 1)"])
            item, use = f"fun p -> let' (x, z) = p in ({rng.choice(ITEMS)}) && {link}", rng.choice(PAIR_USES)
        head = rng.choice(["xs ys =", "ys xs ="])
        if seed % 3 == 1:
            head = "ys = fresh { xs :: [Int] :: 5 } in"
        source = f"{LIBRARY}fun goal {head} list 2 ({item}) xs && {use}"
        query = loads(source).query("goal", int_range=(0, 2))
        # In the other programs, the caller reads every field.
        if (seed % 4 == 0 or has_hidden_fields(query)) and (oracle := create_oracle(query)):
            return source, oracle


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_list_programs_match_the_oracle(seed):
    source, oracle = generate_case(seed)
    print(source)
    check_graph(build_graph(oracle.query, max_full_exits=0), oracle)


@pytest.mark.parametrize("seed", get_seeds(8))
def test_arbitrary_programs_match_the_oracle(seed):
    program, oracle = generate_small_program(seed)
    print(program)
    if not oracle.successes:
        pytest.skip("no run succeeds")
    check_graph(build_graph(oracle.query, max_full_exits=0), oracle)


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_sums_over_several_slots_match_the_oracle(seed):
    _, oracle = generate_case(seed)
    compact = build_graph(oracle.query, max_full_exits=0).get_compact_graph(VectorArithmetic)
    grammar = compact.get_grammar("restart", Deadline())
    for feature in "@size", "@depth":
        masses = compute_feature_masses(grammar, oracle.query.compile_feature(feature).program)
        assert masses == oracle.pi(feature)


def test_the_fields_of_a_drawn_value_have_separate_demands():
    source = """fun f kv = not (listOf 0 1 (fun p -> between 1 2 (fst p) && (snd p || True)) kv !kv
      || distinct (map fst kv) && lookup 2 kv /= Just False)"""
    query = loads(source).query(int_range=(1, 2), depth=4)
    check_graph(build_graph(query), create_oracle(query))


POLYMORPHIC_CALLERS = """
fun checkDrawn measure xs = listOf 0 2 (fun _ -> True) xs !xs && measure xs == 1
fun isList p n xs = case xs of | [] -> True | x : rest -> n > 0 && p x && isList p (n - 1) rest end
fun checkList p measure xs = isList p 2 xs && measure xs == 1
fun isBool b = case b of | True -> True | False -> True end
fun sumLengths xs = case xs of | [] -> 0 | x : rest -> length x + sumLengths rest end
fun countTrue xs = case xs of | [] -> 0 | x : rest -> (if x then 1 else 0) + countTrue rest end
sig f :: [[Bool]] -> [Bool] -> Bool
"""


@pytest.mark.parametrize(
    "body",
    [
        "checkDrawn sumLengths u && checkDrawn countTrue v",
        "checkList (isList isBool 1) sumLengths u && checkList isBool countTrue v",
        "checkList isBool countTrue v && checkList (isList isBool 1) sumLengths u",
    ],
)
def test_a_polymorphic_caller_may_observe_values_of_several_types(body):
    query = loads(f"{POLYMORPHIC_CALLERS}fun f u v = {body}").query("f", depth=4)
    check_graph(build_graph(query), create_oracle(query))
