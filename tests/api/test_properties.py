"""`Query.test`."""

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.testing.verdicts import Verdict
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, load_recorded_cases, parse_rationals

BST = luck_ls.load(CASES_DIRECTORY / "bst.luck")
LISTS = luck_ls.loads("""
fun total xs = case xs of | [] -> 0 | x : rest -> x + total rest end
fun has n xs = case xs of | [] -> False | x : rest -> x == n || has n rest end
fun sized n xs = case xs of | [] -> n == 0 | x : rest -> n > 0 && 0 <= x && x < 10 && sized (n - 1) rest end
fun stored n xs = (0 <= n && n <= 9) !n && sized n xs
fun hidden xs = fresh { n :: Int :: 1 } in stored n xs
fun between low high x = low <= x && x <= high
fun excluded m = case m of | 0 % Nothing -> True | 1 % Just x -> between 5 9 x end
fun lopsided m = case m of | 1000000000000 % Nothing -> True | 1 % Just x -> between 5 9 x end
fun long xs = case xs of | [] -> True | 200 % x : rest -> between 0 99 x && long rest end
fun unwrap m = case m of | Nothing -> 0 | Just x -> x end
fun spin n = if n < 0 then True else spin (n + 1)
""")


@pytest.mark.parametrize("strategy", ["restart", "local", "hopeless:0"])
def test_the_failure_probability_matches_the_recorded_mass(strategy):
    entry = next(
        each.values[0] for each in load_recorded_cases("expected.json") if each.id == "bst.luck: bst 2 0 5"
    )
    rho = parse_rationals(entry["rho"][strategy]["outcomes"])
    verdict = load_case_query(entry).test("nodes tree < 3", strategy, tests=100, seed=1)
    assert (verdict.method, verdict.holds) == ("exact", False)
    assert verdict.p == sum(p for text, p in rho.items() if text.count("Node") == 3)
    assert verdict.counterexample == "Node 2 (Node 1 Empty Empty) (Node 3 Empty Empty)"
    assert BST.call("nodes", verdict.value) == 3


@pytest.mark.parametrize(
    ("query", "property_text", "smallest"),
    [
        ("stored", "not (has 7 xs)", "(1, [7])"),
        ("hidden", "not (has 7 xs)", "[7]"),
        ("sized 3", "total xs > 100", "[0, 0, 0]"),
        ("excluded", "False", "Just 5"),
        ("between (-1000000) 1000000", "x > -1234", "-1234"),
        ("between 1 20 ?a && between 1 20 ?b", "a /= b", "(1, 1)"),
        ("between 1 20 ?a && between 1 20 ?b", "a /= b + 1", "(2, 1)"),
    ],
)
def test_a_counterexample_is_the_smallest_value_of_the_query(query, property_text, smallest):
    verdict = LISTS.query(query).test(property_text, tests=300, seed=2, timeout=20)
    assert verdict.counterexample == smallest


def test_only_an_exact_zero_is_a_proof():
    proved = BST.query("bst 10 0 42").test("nodes tree <= 15", tests=10, timeout=60)
    assert (proved.holds, proved.p, proved.method, proved.tests_needed) == (True, 0, "exact", None)
    assert "holds for every value" in str(proved)
    unproved = LISTS.query("between 0 1000000000000").test("x * x >= x", tests=50, timeout=1)
    assert (unproved.holds, unproved.method, unproved.samples) == (None, "estimate", 50)
    assert "holds" not in str(unproved)
    assert "not a proof" in str(unproved)


def test_a_counterexample_too_rare_to_sample_is_found():
    verdict = LISTS.query("between 1 1000000000").test("x /= 123456", tests=10, seed=0, timeout=3)
    assert (verdict.counterexample, verdict.holds) == ("123456", False)
    verdict = LISTS.query("lopsided").test("10 / (unwrap m - 7) < 100", tests=10, seed=0)
    assert (verdict.counterexample, verdict.p) == ("Just 7", mpq(1, 5 * (10**12 + 1)))


def test_a_property_that_stops_with_an_error_fails():
    verdict = LISTS.query("between 1 8").test("x < 8 && 10 / (x - 3) < 100", tests=100, seed=0)
    assert (verdict.p, verdict.method) == (mpq(2, 8), "exact")
    stopped = LISTS.query("between 1 8").test("10 / (x - 3) < 100", tests=100, seed=0)
    assert (stopped.counterexample, stopped.error.code) == ("3", "division-by-zero")
    assert "<property>:1:1: Division by zero." in str(stopped)


@pytest.mark.parametrize(
    ("query", "property_text", "code"),
    [
        ("between 1 8", "x + 1", "not-a-predicate"),
        ("between 0 3 ?x && 6 / ?x > 0", "True", "division-by-zero"),
        ("between 8 1", "True", "no-success"),
    ],
)
def test_an_invalid_property_or_query_is_an_error(query, property_text, code):
    with pytest.raises(luck_ls.LuckError) as raised:
        LISTS.query(query).test(property_text, seed=0)
    assert raised.value.diagnostics[0].code == code


def test_a_property_that_does_not_end_names_its_value():
    with pytest.raises(luck_ls.LuckError, match="still running at the time limit, on `4`"):
        LISTS.query("between 4 4").test("spin x", timeout=0.2)


@pytest.mark.parametrize(
    ("p", "needed"),
    [
        ("1", 1),
        ("99/100", 1),
        ("9/10", 2),
        ("1/2", 7),
        ("1/100", 459),
        (f"1/{10**20}", 460517018598809136802),
    ],
)
def test_tests_needed(p, needed):
    assert Verdict("", (), "", "local", 0, "exact", mpq(p)).tests_needed == needed


def test_a_long_list_shrinks_to_the_failing_items():
    verdict = LISTS.query("long", depth=5000).test("not (has 77 xs && has 33 xs)", tests=5, seed=0)
    assert sorted(verdict.value) == [33, 77]


def test_a_computed_counterexample_shrinks_through_fresh_unknowns():
    module = luck_ls.loads("""
    fun append xs ys = case xs of | [] -> ys | x : rest -> x : append rest ys end
    fun count n xs = case xs of | [] -> 0 | x : rest -> (if x == n then 1 else 0) + count n rest end
    fun digits xs = case xs of | [] -> True | 6 % x : rest -> (1 <= x && x <= 9) !x && digits rest end
    fun joined {text :: 30} =
      fresh { a :: [Int] :: 10 } in fresh { b :: [Int] :: 10 } in
      digits a && digits b && text == append a (0 : b)
    """)
    verdict = module.query("joined").test("count 7 text < 3", tests=200, seed=1)
    assert sorted(verdict.value) == [0, 7, 7, 7]
