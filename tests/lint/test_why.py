import pytest
from gmpy2 import mpq

import luck_ls
from tests.cli.command_runner import CASES, get_json_output, get_output, run_luck

BST = luck_ls.load(CASES / "bst.luck")


def get_obstacles(text, value, **settings):
    result = luck_ls.loads(text).query(**settings).why(value)
    assert (result.p, result.method) == (0, "exact")
    return [(each.kind, each.span.text) for each in result.obstacles]


def test_a_value_in_a_very_large_support():
    query = BST.query("bst 1024 0 1000000", depth=20)
    result = query.why("Node 500000 Empty (Node 500001 Empty Empty)")
    assert result.p == mpq(1024, 1025) / 999_999 / 513 * mpq(512, 513) / 499_999 / 257**2
    assert [step.label for step in result.traces[0].choices][:4] == ["Node", "500000", "Empty", "Node"]


def test_a_long_value():
    query = luck_ls.loads("fun f xs = case xs of | [] -> True | b : r -> b && f r end").query(depth=5_001)
    assert query.why([True] * 5_000).p == mpq(1, 2**5_001)


def test_what_excludes_a_value():
    zero = "fun f xs = case xs of | 0 % [] -> True | x : r -> x > 0 end"
    assert get_obstacles(zero, "[]") == [("weight", "[]")]
    assert get_obstacles(zero, "[0]") == [("predicate", "x > 0")]
    assert [kind for kind, _ in get_obstacles(zero, "[50, 1]", depth=2)] == ["depth", "integer-range"]
    assert get_obstacles("fun f x = x == 1 {0} || x == 2", "1") == [("weight", "x == 1")]
    assert get_obstacles("fun f x y = x > 0 !x && y == x", "(99, 99)") == [("integer-range", "!x")]
    assert get_obstacles("fun f x y = x < y", "(2, 1)") == [("predicate", "x < y")]


def test_endless_runs_give_the_exact_sum_or_valid_bounds():
    module = luck_ls.load(CASES / "endless.luck")
    result = module.query("branching").why("()", limit=1)
    assert (result.p, result.method, result.omitted) == (mpq(1, 2), "exact", mpq(1, 6))
    result = module.query("flips 0").why(3)
    assert (result.p, result.method) == (mpq(1, 16), "bounds")


def test_the_command():
    result = get_json_output("why", "bst.luck", "bst 2 0 3", "Empty", "--strategy", "restart")
    assert (result["p"], result["rho"]["p"], result["traces"][0]["choices"]) == (
        "1/3",
        "1/2",
        [[0, 2, "1/3"]],
    )
    assert "π: 1/85" in get_output("why", "bst.luck", "?x < 100", "-1")
    assert "<value>:1:1: error: " in run_luck("why", "bst.luck", "bst 2 0 3", "[1]", status=1)[1]
    assert "VALUE" in run_luck("why", "bst.luck", "Empty", status=2)[1]


def test_a_python_value_of_another_type():
    with pytest.raises(TypeError, match="Tree Int"):
        BST.query("bst 2 0 3").why([1])


def test_pi_is_looked_up_for_the_values_beside_it():
    query = BST.query("bst 4 0 8")
    rho, complete_pi = query.distribution("local", top=30), query.distribution(top=None).as_dict()
    pi = query.extend_pi(query.distribution(top=1), rho)
    assert pi.as_dict() == {value: complete_pi[value] for value in rho.as_dict()}
    assert sum(pi.as_dict().values()) + pi.omitted + pi.fail == 1


HELPER = luck_ls.loads("""
fun inRange low high x = low <= x && x <= high
fun isDay m d = inRange 1 (m + 27) d
fun isDate m d = inRange 1 2 m !m && isDay m d
fun isEarly m d = (0 <= m && m <= 3) !m && inRange 1 9 d && inRange 1 m d
fun isPrefix xs = fresh { ys :: [Int] :: 20 } in listOf 5 9 (between 0 9) ys && sum ys == 99 && xs == ys
""")


def test_a_rejection_in_a_helper_has_its_caller_and_call_stack():
    (obstacle,) = HELPER.query("isDate").why((1, 29)).obstacles
    assert (obstacle.span.text, obstacle.caller.text) == ("x <= high", "inRange 1 (m + 27) d")
    assert [span.text for span in obstacle.call_stack] == ["inRange 1 (m + 27) d", "isDay m d"]


def test_a_failure_in_a_helper_has_only_the_caller_that_fails():
    pi = HELPER.query("isEarly").distribution()
    assert [(part.span.text, [each.text for each in part.callers]) for part in pi.blame] == [
        ("x <= high", ["inRange 1 m d"])
    ]
    assert "called from inRange 1 m d" in str(pi)


def test_a_timeout_in_a_search_blames_fresh():
    with pytest.raises(luck_ls.LuckError, match="`fresh` unknowns"):
        HELPER.eval("isPrefix [1]", timeout=1)
