"""Plans, read sets and scans give the oracle's results, with fewer explorations and nodes."""

from math import comb

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.graph.features.feature_fold import compute_feature_masses
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.util.deadline import Deadline
from tests.graph.accumulator_programs import LIBRARY, generate_accumulator_program
from tests.graph.oracle_checks import build_graph, check_graph, check_pi, create_oracle
from tests.oracle.programs import generate_small_program, get_seeds

PROGRAM_COUNT = 30


def solve_local(graph, query):
    grammar = graph.get_grammar("local", Deadline())
    return compute_feature_masses(grammar, query.compile_feature("@size").program)


@pytest.mark.parametrize("seed", get_seeds(PROGRAM_COUNT))
def test_programs_with_accumulators(seed):
    source, oracle = generate_accumulator_program(seed)
    print(source)
    graphs = [build_graph(oracle.query), build_graph(oracle.query, max_complete_keys=0)]
    # The oracle's chain for `local` is too large, so the reference is a graph without proxies.
    expected = solve_local(build_graph(oracle.query, uses_proxies=False), oracle.query)
    for graph in graphs:
        check_pi(graph, oracle)
        assert solve_local(graph, oracle.query) == expected


@pytest.mark.parametrize("seed", get_seeds(10))
def test_arbitrary_programs(seed):
    program, oracle = generate_small_program(seed)
    print(program)
    if not oracle.successes:
        pytest.skip("no run succeeds")
    check_graph(build_graph(oracle.query, max_complete_keys=0), oracle)


def test_accumulator_programs_trigger_plans_and_read_sets():
    queries = [generate_accumulator_program(seed)[1].query for seed in range(PROGRAM_COUNT)]
    complete = [build_graph(query).builder for query in queries]
    projected = [build_graph(query, max_complete_keys=0).builder for query in queries]
    assert sum(builder.plans.reuse_count > 0 for builder in complete) >= PROGRAM_COUNT // 4
    smaller_count = sum(
        one.node_count < other.node_count for one, other in zip(projected, complete, strict=True)
    )
    assert smaller_count >= PROGRAM_COUNT // 4


def build_list_graph(length, test, entry="x"):
    source = f"""{LIBRARY}
    fun gen n seen xs = if n == 0 then xs == [] else case xs of
      | 0 % [] -> False
      | (x, v) : rest -> (0 <= x && x < 12 && {test}) !x && 0 <= v && v < 9
          && gen (n - 1) ({entry} : seen) rest
    end"""
    graph = build_graph(loads(source).query(f"gen {length} [] ?xs"), max_complete_keys=0)
    return graph.builder.node_count, graph.get_grammar("restart", Deadline())


@pytest.mark.parametrize(
    ("test", "entry"), [("notElem x seen", "x"), ("not (elem x seen)", "x"), ("lacks x seen", "(x, v)")]
)
def test_list_that_is_only_searched_has_one_key_for_each_set(test, entry):
    node_count, grammar = build_list_graph(4, test, entry)
    assert (grammar.derivations, grammar.root.mass) == (12 * 11 * 10 * 9 * 9**4, mpq(1))
    assert node_count < 3 * sum(comb(12, size) for size in range(4))


@pytest.mark.parametrize(("test", "count"), [("x /= first 0 seen", 11**8), ("x >= length seen", 19_958_400)])
def test_unread_items_are_not_in_the_key(test, count):
    node_count, grammar = build_list_graph(8, test)
    assert grammar.derivations == count * 9**8
    assert node_count < 150


@pytest.mark.parametrize("relation", ["==", "/="])
def test_values_with_equal_placeholders_are_still_compared(relation):
    source = f"""
    fun gen n a b xs = if n == 0 then xs == [] else case xs of
      | [] -> case (a, b) of | (_ : _, _ : _) -> a {relation} b | _ -> True end
      | x : rest -> (0 <= x && x < 2) !x && gen (n - 1) (x : a) (0 : b) rest end"""
    query = loads(source).query("gen 4 [] [] ?xs")
    check_pi(build_graph(query, max_complete_keys=0), create_oracle(query))


@pytest.mark.parametrize("initial", ["[]", "[2]"])
def test_unread_integer_is_not_an_argument_of_a_symmetric_call(initial):
    source = """
    fun rise n low high xs = if n == 0 then xs == [] else case xs of
      | [] -> True | x : rest -> (low < x && x < high) !x && rise (n - 1) x high rest end
    fun gen n seen xss = if n == 0 then xss == [] else case xss of
      | [] -> True
      | xs : rest -> (case seen of | [] -> rise 1 0 4 xs | y : _ -> rise 1 y (n + 2) xs end)
          && gen (n - 1) (if n == 2 then [] else [n]) rest end"""
    query = loads(source).query(f"gen 3 {initial} ?xss")
    check_pi(build_graph(query, max_complete_keys=0), create_oracle(query))


def test_probe_that_diverges_on_tracked_data_is_detected():
    source = """
    fun copy xs = case xs of | [] -> [] | x : rest -> x : copy rest end
    fun spin xs b = if xs == [2, 1] then spin (copy xs) b else b
    fun gen n seen xs = if n == 0 then xs == [] else case xs of
      | [] -> fresh { b :: Bool :: 1 } in spin seen b && b
      | x : rest -> (0 < x && x < 3) !x && gen (n - 1) (x : seen) rest end"""
    with raise_recursion_limit():
        graph = build_graph(loads(source).query("gen 3 [] ?xs"))
    assert sum(graph.compute_non_success_mass(Deadline()).endless.values()) == mpq(1, 32)
