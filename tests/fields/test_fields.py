"""`Query.fields` and `luck fields`."""

from collections import Counter
from itertools import combinations_with_replacement
from random import Random

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.backtracking.loader import load_strategy
from luck_ls.fields.analysis import FieldLimits, compute_fields
from luck_ls.fields.masses import FieldMasses, find_discrepancy
from luck_ls.fields.paths import PathTree, iterate_observations
from luck_ls.fields.tables import GrammarFold
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.runtime.limits import raise_recursion_limit
from luck_ls.util.deadline import Deadline
from tests.cli.command_runner import get_json_output
from tests.oracle.programs import generate_small_program

MODULE = luck_ls.loads("""
record Line = { quantity :: Int ; code :: String }
record Order = { lines :: [Line] ; gift :: Maybe Bool }
fun isLine line = between 1 1000000000 (quantity line) && listOf 1 2 (between 'a' 'c') (code line)
fun isOrder order = listOf 0 3 isLine (lines order)
fun date m d = 1 <= m && m <= 12 && 1 <= d && d <= (if m == 2 then 28 else 31)
fun countdown n xs = case xs of | [] -> n == 0 | x : rest -> n > 0 && x == n && countdown (n - 1) rest end
fun bst n low high t = case t of
  | Empty -> True
  | n % Node key l r -> (low < key && key < high) !key && bst (n / 2) low key l && bst (n / 2) key high r
end
""")


def get_shares(field, attribute="p"):
    return {each.label: getattr(each, attribute) for each in field.bins}


def test_the_paths_and_exact_shares_of_a_record():
    result = MODULE.query("isOrder").fields(timeout=600)
    assert [field.path for field in result.fields] == [
        "lines.length", "lines[].quantity", "lines[].code.length", "lines[].code[]", "gift", "gift.Just.0",
    ]  # fmt: skip
    assert (result.method, result.uniform.method) == ("exact", "exact")
    assert get_shares(result["lines.length"]) == dict.fromkeys("0123", mpq(1, 4))
    assert (result["lines[].quantity"].mean, result["lines[].quantity"].per_value) == (mpq(10**9 + 1, 2), 1.5)
    assert get_shares(result["lines[].code[]"]) == dict.fromkeys(["'a'", "'b'", "'c'"], mpq(1, 3))
    assert get_shares(result["lines[].code.length"], "uniform") == {"1": mpq(1, 4), "2": mpq(3, 4)}
    assert {span.text for span in result["lines[].quantity"].occurrences} == {"quantity"}


def test_positions_are_listed_only_where_they_differ():
    result = MODULE.query("countdown 3").fields(timeout=600)
    means = {field.path: field.mean for field in result.fields}
    assert means == {"xs.length": 3, "xs[]": 2, "xs[0]": 3, "xs[1]": 2, "xs[2]": 1}


def test_a_recursive_type_pools_its_subterms():
    result = MODULE.query("bst 4 0 8").fields(timeout=600)
    assert [field.path for field in result.fields] == ["t", "t..Node.0", "t..Tree"]
    assert get_shares(result["t"])["Empty"] == mpq(1, 5)
    # `low` and `high` receive keys too, but do not stand for them.
    assert {span.text for span in result["t..Node.0"].occurrences} == {"key"}


def test_an_estimate_is_labelled_and_close():
    query, limits = MODULE.query("date"), FieldLimits(stage_seconds=600, samples=2_000, uses_graph=False)
    with raise_recursion_limit():
        result = compute_fields(query.checked, query.compiled, load_strategy("local"), limits, Deadline())
    assert (result.method, result.samples, result.uniform) == ("estimate", 2_000, ("exact", None, 369))
    assert abs(get_shares(result["m"])["2"] - 0.5) < 0.05
    assert "≈" in str(result)


def test_the_command_gives_json():
    answer = get_json_output("fields", "bst.luck", "bst 2 0 3", "--strategy=restart")
    assert (answer["method"], answer["depth"], answer["uniform"]["solutions"]) == ("exact", 10, "5")
    assert answer["fields"][0]["bins"][0] == {"label": "Empty", "p": "1/2", "uniform": "1/5"}


def test_a_query_without_values_is_an_error():
    with pytest.raises(luck_ls.LuckError, match="can succeed"):
        MODULE.query("?x < 0 && ?x > 0").fields()


def test_the_discrepancy_is_the_largest_over_all_ranges():
    rng = Random(0)
    for _ in range(100):
        first, second = (
            FieldMasses(
                {
                    range(start, start + rng.randint(1, 3)): rng.randint(1, 5)
                    for start in rng.sample(range(9), 3)
                }
            )
            for _ in range(2)
        )
        ranges = combinations_with_replacement(range(12), 2)
        expected = max(abs(first.get_mass(*each) - second.get_mass(*each)) for each in ranges)
        result = find_discrepancy(first, second, is_ordered=True)
        assert abs(result.p - result.reference) == expected


@raise_recursion_limit()
def test_the_fold_agrees_with_the_oracle_on_random_programs():
    checked_count = 0
    for seed in range(40):
        program, oracle = generate_small_program(seed)
        query, deadline = oracle.query.compiled, Deadline()
        grammar = get_shared_graph(query.program, query.settings, deadline).get_grammar("restart", deadline)
        if grammar is None:
            continue
        paths = PathTree(oracle.query.checked, query.program)
        expected, values_by_text = {}, {trace.text: trace.values for trace in oracle.successes.values()}
        for text, p in oracle.pi().items():
            for root, value in zip(paths.roots, values_by_text[text], strict=True):
                for path, observation in iterate_observations(root, value):
                    expected.setdefault(path, Counter())[observation] += p / (1 - oracle.fail)
        actual = GrammarFold(paths, grammar, deadline, is_uniform=False).compute_tables().masses
        assert actual.keys() == {path for path in expected if len(path.constructors) != 1}, program
        for path, masses in actual.items():
            reference = FieldMasses(expected[path])
            assert masses.total == reference.total, program
            assert all(masses.get_mass(x, x) == reference.get_mass(x, x) for x in expected[path]), program
            checked_count += 1
    assert checked_count >= 40


def test_a_wide_gap_gets_no_bins():
    query = luck_ls.loads("fun port x = between 1 2 x || x == 65535").query()
    (field,) = query.fields().fields
    assert get_shares(field) == {"1": mpq(1, 4), "2": mpq(1, 4), "65535": mpq(1, 2)}
