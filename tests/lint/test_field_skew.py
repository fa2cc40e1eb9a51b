"""`skewed-field`, and the measured fixes of warnings, expectations and tuning."""

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.syntax.diagnostics import apply_edits

MONTH_DAY = "fun f m d = 1 <= m && m <= 12 && 1 <= d && d <= (if m == 2 then 28 else 31)\n"
PAIRS = """fun isPair p = let' (a, b) = p in 0 <= a && a <= 9 && 0 <= b && b <= 9
fun f p q = isPair p && isPair q && p /= q
"""
CHAIN = """fun chain n low xs = case xs of
  | [] -> n == 0
  | x : rest -> n > 0 && low < x && x < 1000 && chain (n - 1) x rest
end
"""


def check_query(source, query="f", lines=""):
    text = f"-- >>> {query}\n{lines}{source}"
    return text, luck_ls.loads(text).check(timeout=600).diagnostics


def get_skew_warnings(source, query="f"):
    text, diagnostics = check_query(source, query)
    return text, [each for each in diagnostics if each.code == "skewed-field"]


@pytest.mark.parametrize(
    ("source", "event", "cause", "feature", "probabilities"),
    [
        (MONTH_DAY, "`m` is 2", "if m == 2 then 28 else 31", "m == 2", ["1/12", "28/369"]),
        (PAIRS, "`p.0` equals `q.0`", "p /= q", "fst p == fst q", ["1/11", "1/11"]),
    ],
)
def test_an_unweighted_choice_is_blamed_and_each_fix_works(source, event, cause, feature, probabilities):
    text, (warning,) = get_skew_warnings(source)
    assert warning.message.startswith(event)
    assert warning.related[0][0].text == cause
    edited = [luck_ls.loads(apply_edits(text, fix.edits)).query("f") for fix in warning.fixes[:-1]]
    actual = [query.distribution("local", feature=feature).as_dict()["True"] for query in edited]
    assert actual == [mpq(each) for each in probabilities]


def test_the_order_of_draws_is_reported_and_uniform_fixes_it():
    text, (warning,) = get_skew_warnings(CHAIN, "chain 6 0")
    assert warning.message.startswith("`xs[")
    fixed = apply_edits(text, warning.fixes[0].edits)
    assert "= uniform (case" in fixed
    assert luck_ls.loads(fixed).check(timeout=600).diagnostics == []


def test_skew_inside_a_weighted_list_is_reported():
    source = MONTH_DAY + "fun g xs = listOf 0 4 (fun p -> f (fst p) (snd p)) xs"
    assert get_skew_warnings(source, "g")[1][0].message.startswith("`xs[].0` is 2")


@pytest.mark.parametrize(
    "source",
    [
        "fun f x = x == 0 {1} || {1} between 1 100 x",
        "fun f x = x == 0 {1000} || between 1 100 x",
        "fun f x = between 0 100 x && case x of | 5 % 0 -> True | _ -> True end",
        "fun f x = withEdges 0 1000 x",
        "fun f x y = between 0 99 x && x < y && y <= 100",
        "fun f n xs = between 0 6 n !n && listOf n n (between 0 9) xs",
        'fun f s = matches "a|[b-z]{3}" s',
        "fun f m = case m of | Nothing -> True | Just x -> between 0 999 x end",
    ],
)
def test_written_weights_and_healthy_generators_have_no_warning(source):
    assert get_skew_warnings(source)[1] == []


@pytest.mark.parametrize(
    ("source", "line", "titles"),
    [
        (MONTH_DAY, "P(m == 2) < 10%", ["Draw first", "Wrap the body"]),
        ("fun f x = (0 <= x && x < 20) !x && x < 2", "fail == 0", ["Move `!x`", "Wrap the body"]),
        ("fun f b = case b of | 1 % True -> True | 1 % False -> True end", "P(b) >= 80%", ["Tune"]),
        (
            "fun f m = case m of | 3 % Nothing -> True | 1 % Just x -> x == 0 end",
            "P(@size >= 1) > 60%",
            ["Tune"],
        ),
        ("fun f x = between 0 9 x", "mean(x) > 20", []),
    ],
)
def test_each_fix_of_a_failed_expectation_makes_it_pass(source, line, titles):
    text, diagnostics = check_query(source, lines=f"-- expect {line}\n")
    (error,) = [each for each in diagnostics if each.code == "failed-expectation"]
    assert len(error.fixes) == len(titles)
    for fix, title in zip(error.fixes, titles, strict=True):
        assert fix.title.startswith(title)
        assert luck_ls.loads(apply_edits(text, fix.edits)).query("f").expect(line)


def test_tuning_suggests_edits_if_weights_cannot_reach_the_target():
    tuning = luck_ls.loads(MONTH_DAY).query("f").tune("m", uniform=True)
    assert not tuning.met
    assert "`!m` after `m <= 12`: the distance from the target becomes 0%" in " ".join(tuning.notes)
