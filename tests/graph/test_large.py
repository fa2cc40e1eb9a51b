"""Queries with far too many traces to list."""

from math import comb

import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.graph.builder.exploration import TooLarge
from luck_ls.graph.shared_graph import get_shared_graph
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.util.deadline import Deadline
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, load_recorded_cases, parse_rationals
from tests.oracle.measures import Oracle, sum_by_key

TRILLION = 10**12
EXAMPLES = CASES_DIRECTORY.parents[1] / "examples"


@pytest.mark.parametrize("entry", load_recorded_cases("large.json"))
def test_pi(entry):
    pi = load_case_query(entry).distribution(feature=entry["feature"], top=None, timeout=120)
    assert pi.method == "exact"
    assert pi.fail == mpq(entry["fail"])
    assert pi.as_dict() == parse_rationals(entry["pi"])


@pytest.mark.parametrize("entry", load_recorded_cases("large.json", "local"))
def test_local(entry):
    rho = load_case_query(entry).distribution("local", feature=entry["feature"], top=None, timeout=120)
    assert rho.method == "exact"
    assert rho.as_dict() == parse_rationals(entry["rho"]["local"]["outcomes"])


def test_top_values_of_billions_of_trees():
    pi = load(CASES_DIRECTORY / "bst.luck").query("bst 16 0 21").distribution(top=3)
    lone_node = mpq(16, 17) * mpq(1, 20) * mpq(1, 9) ** 2
    assert pi.method == "exact"
    assert [outcome.p for outcome in pi.outcomes] == [mpq(1, 17), lone_node, lone_node]
    # Trees of at most five levels over any of the 20 keys.
    shapes = [1]
    for _ in range(5):
        shapes = [1] + [
            sum(left * shapes[n - i] for i, left in enumerate(shapes) if 0 <= n - i < len(shapes))
            for n in range(2 * len(shapes) - 1)
        ]
    assert pi.valuations == sum(count * comb(20, nodes) for nodes, count in enumerate(shapes))


def test_a_wide_draw_stays_an_interval():
    pi = loads(f"fun wide x = 0 < x && x <= {TRILLION}").query().distribution(top=2)
    assert pi.method == "exact"
    assert [outcome.p for outcome in pi.outcomes] == [mpq(1, TRILLION)] * 2
    assert (pi.omitted, pi.valuations, pi.collision) == (1 - mpq(2, TRILLION), TRILLION, mpq(1, TRILLION))


def test_wide_draws_in_a_list_do_not_slow_its_length():
    source = f"""
    fun length xs = case xs of | [] -> 0 | _ : rest -> 1 + length rest end
    fun wide xs = case xs of | [] -> True | x : rest -> (0 < x && x <= {TRILLION}) !x && wide rest end
    """
    pi = loads(source).query().distribution(feature="length xs")
    assert pi.method == "exact"
    assert pi.as_dict() == {str(length): mpq(1, 2 ** (length + 1)) for length in range(10)}


def test_unconstrained_data():
    source = "sig anything :: [Int] -> Bool fun anything xs = True"
    pi = loads(source).query(depth=30).distribution(top=1)
    assert (pi.method, pi.as_dict()) == ("exact", {"[]": mpq(1, 2)})
    assert pi.valuations == sum(85**length for length in range(30))


def test_two_predicates_over_one_list():
    source = """
    fun length xs n =
      if n == 0 then xs == [] else case xs of | 0 % [] -> False | _ : r -> length r (n - 1) end
    fun rising low xs = case xs of | [] -> True | x : r -> (low < x && x <= 60) !x && rising x r end
    fun both xs = length xs 15 && rising 0 xs
    """
    pi = loads(source).query(depth=20).distribution(top=1)
    assert (pi.method, pi.valuations) == ("exact", comb(60, 15))
    assert list(pi.as_dict()) == [str(list(range(46, 61)))]


def test_an_accumulator():
    source = """
    fun total n sum xs =
      if n == 0 then xs == [] && sum == 20
      else case xs of | 0 % [] -> False | x : r -> (0 <= x && x <= 1) !x && total (n - 1) (sum + x) r end
    """
    pi = loads(source).query("total 50 0", depth=60).distribution(top=1)
    assert (pi.method, pi.valuations, pi.fail) == ("exact", comb(50, 20), 1 - mpq(comb(50, 20), 2**50))


SHAPES = """
fun long n xs = if n == 0 then xs == [] else case xs of | 0 % [] -> False | _ : r -> long (n - 1) r end
fun rising xs = case xs of | x : y : r -> x < y && rising (y : r) | _ -> True end
fun coins xs = case xs of | [] -> True | x : r -> (x == 1 || x == 2 || x == 5) && coins r end
fun height t = case t of | Empty -> 0 | Node _ l r -> 1 + larger (height l) (height r) end
fun larger a b = if a < b then b else a
fun even n t = case t of
  | Empty -> True
  | n % Node b l r -> b && even (n - 1) l && even (n - 1) r && height l == height r
  end
"""


def test_fixed_length_with_pending_order_constraints():
    query = loads(SHAPES).query("long 14 ?xs && rising ?xs", int_range=(1, 50), depth=20)
    pi = query.distribution(top=1)
    assert (pi.method, pi.fail, pi.valuations) == ("exact", 0, comb(50, 14))
    assert pi.as_dict() == {str(list(range(37, 51))): mpq(1, 37)}


def test_disjoint_or_sides_are_counted():
    pi = loads(SHAPES).query("coins", depth=40).distribution(top=2)
    assert pi.as_dict() == {"[]": mpq(1, 2), "[5]": mpq(1, 8)}
    assert (pi.valuations, pi.notes) == (sum(3**length for length in range(40)), [])


def test_a_feature_that_rebuilds_what_it_matched():
    query = loads(SHAPES).query("long 30 ?xs && coins ?xs", depth=40)
    assert query.distribution(feature="rising xs").as_dict() == {"False": 1}


def test_generator_observes_callee_results():
    pi = loads(SHAPES).query("even 12", depth=20).distribution(top=0)
    assert (pi.method, pi.valuations) == ("exact", 13)


def test_feature_splits_a_wide_draw():
    query = loads("fun between low high x = low <= x && x <= high").query(f"between 1 {TRILLION}")
    pi = query.distribution(feature="(x /= 123456, 2 * x > 500)")
    assert pi.as_dict() == {
        "(False, True)": mpq(1, TRILLION),
        "(True, False)": mpq(250, TRILLION),
        "(True, True)": mpq(TRILLION - 251, TRILLION),
    }


def test_node_is_shared_across_sufficient_depths():
    source = """
    fun rising low xs = case xs of | [] -> True | x : r -> (low < x && x <= 40) !x && rising x r end
    """
    compiled = loads(source).query("rising 0", depth=50).compiled
    graph = get_shared_graph(compiled.program, compiled.settings, Deadline())
    assert graph.get_grammar("restart", Deadline()).derivations == 2**40
    assert graph.builder.node_count == 41


@pytest.mark.parametrize("depth", range(1, 8))
def test_node_that_reaches_the_depth_limit_is_not_shared(depth):
    source = """
    fun rising low xs = case xs of | [] -> True | (x, _) : r -> (low < x && x <= 4) !x && rising x r end
    """
    query = loads(source).query("rising 0", depth=depth)
    assert query.distribution(top=None).as_dict() == Oracle(query).pi()


LIST_FUNCTIONS = """
fun digits n xs = case xs of | [] -> True | n % x : r -> 0 <= x && x <= 9 && digits (n - 1) r end
fun map f xs = case xs of | [] -> [] | x : r -> f x : map f r end
fun filter p xs = case xs of | [] -> [] | x : r -> if p x then x : filter p r else filter p r end
fun foldr f z xs = case xs of | [] -> z | x : r -> f x (foldr f z r) end
fun length xs = case xs of | [] -> 0 | _ : r -> 1 + length r end
fun sum xs = case xs of | [] -> 0 | x : r -> x + sum r end
fun large xs = case xs of | [] -> 0 | x : r -> (if x > 6 then 1 else 0) + large r end
"""


@pytest.mark.parametrize(
    ("composed", "direct"),
    [
        ("length (filter (fun x -> x > 6) xs)", "large xs"),
        ("sum (map (fun _x -> 1) (filter (fun x -> x > 6) xs))", "large xs"),
        ("foldr (fun x total -> x + total) 0 xs", "sum xs"),
    ],
)
def test_a_feature_made_of_maps_and_folds(composed, direct):
    query = loads(LIST_FUNCTIONS).query("digits 15", depth=20)
    actual, expected = (query.distribution(feature=each, top=None) for each in (composed, direct))
    assert (actual.method, actual.as_dict()) == ("exact", expected.as_dict())


def test_error_in_unread_intermediate_data_is_raised():
    source = LIST_FUNCTIONS + "fun first xs = case xs of | [] -> 0 | x : _ -> x end"
    query = loads(source).query("digits 6 (1 : ?xs)")
    with pytest.raises(LuckError, match="Division by zero"):
        query.distribution(feature="first (map (fun x -> 9 / x) (1 : xs))")


def test_a_property_of_a_tree_with_a_key_inserted():
    query = load(EXAMPLES / "testing" / "search_tree.luck").query("treeAndKey 8 0 11")
    broken, present = (
        query.distribution(feature=each)
        for each in ("not (ordered 0 11 (insert key tree))", "member key tree")
    )
    assert (broken.method, broken.as_dict()) == ("exact", present.as_dict())


def test_profile_counts_branches_of_observations():
    small = loads(SHAPES).query("even 3")
    times = sum_by_key((use.span, use.times) for use in small.profile().branches if use.times)
    assert times == Oracle(small).branch_times()
    compiled = loads(SHAPES).query("even 12", depth=20).compiled
    assert (
        get_shared_graph(compiled.program, compiled.settings, Deadline(30), branches=True).builder.runs
        < 2_000
    )


INTERVALS = """
fun spans n t = case t of
  | Empty -> True
  | n % Node (low, high) l r -> low < high && spans (n - 1) l && spans (n - 1) r
  end
fun flipped t u =
  case t of | Empty -> u == Empty | Node (low, high) _ _ -> u == Node (high, low) Empty Empty end
"""


@pytest.mark.parametrize("text", ["spans 2", "(fun u t -> spans 1 t && flipped t u) ?u ?t"])
def test_cluster_keeps_its_draw_order(text):
    query = loads(INTERVALS).query(text, int_range=(0, 2))
    rho, expected = query.distribution("local", top=None), Oracle(query).rho("local")
    assert (rho.as_dict(), rho.steps) == expected


def test_cluster_does_not_expose_its_tree():
    pi = loads(INTERVALS).query("spans 6", int_range=(0, 9)).distribution(top=0)
    count = 1
    for _ in range(6):
        count = 1 + comb(10, 2) * count**2
    assert (pi.method, pi.valuations) == ("exact", count)


def test_error_in_final_draws_is_located_in_the_function():
    compiled = loads(f"fun span a b = 0 <= a && a < b && b <= {TRILLION}").query().compiled
    with pytest.raises(TooLarge) as error:
        get_shared_graph(compiled.program, compiled.settings, Deadline())
    assert compiled.program.spans[error.value.site].text.startswith("0 <= a")
    assert "draws that end a run" in error.value.reason
