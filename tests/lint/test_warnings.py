import pytest

import luck_ls
from luck_ls.syntax.diagnostics import apply_edits


def get_warnings(text, query=None, **settings):
    return luck_ls.loads(text).query(query, **settings).health()


def get_blamed_texts(result):
    return [(each.code, each.related[0][0].text) for each in result]


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("(0 <= x && x < 20) !x && x < 2", "(0 <= x && x < 20) && x < 2 !x"),
        ("((0 <= x && x < 20) !x) && x /= 7 && x < 2", "((0 <= x && x < 20)) && x /= 7 && x < 2 !x"),
        ("x == 0 || 0 < x && x < 20 {9} || x > 0 && x < 30 !x && x > 15", None),
        (
            "early x && x < 2\nfun early y = (0 <= y && y < 20) !y",
            "early x && x < 2\nfun early y = (0 <= y && y < 20)",
        ),
    ],
)
def test_a_moved_draw_has_the_stated_effect_and_the_same_values(body, after):
    text = f"fun f x = {body}"
    (result,) = [each for each in get_warnings(text, "f") if each.code == "wasted-work"]
    edited = apply_edits(text, result.fixes[0].edits)
    assert after is None or edited == f"fun f x = {after}"
    old, new = (luck_ls.loads(each).query("f").distribution(top=None) for each in (text, edited))
    assert old.as_dict().keys() == new.as_dict().keys()
    assert result.fixes[0].title.endswith(f"to {float(new.fail):.2%})" if new.fail else "to 0%)")


def test_rejected_arithmetic_gets_uniform_unless_the_sampler_solves_it():
    assert get_warnings("fun f x y = between 0 99 x && between 0 99 y && x + y == 7") == []
    (result,) = get_warnings("fun f x y = between 0 99 x && between 0 99 y && (x + y == 7 || x + y == 9)")
    assert result.code == "wasted-work"
    assert "can only reject" in result.message
    assert [fix.title.split(" (")[0] for fix in result.fixes] == ["Wrap the body of `f` in `uniform`"]


@pytest.mark.parametrize(
    "text",
    [
        "fun f x = x > 0",
        "fun f x = 1 <= x && x <= 6",
        "fun f b = b == True",
        "fun f x y = x < y",
        "data Day = Fri | Sat | Sun\nfun f d = d /= Sun",
        "data Day = Fri | Sat | Sun\nfun f d = case d of | Sun -> False | _ -> True end",
        "fun f m = case m of | 0 % Nothing -> False | Just n -> 0 <= n && n < 1000 end",
        "fun g n xs = case xs of | [] -> n == 0 | x : r -> n > 0 && x && g (n - 1) r end\nfun f xs = g 5 xs",
    ],
)
def test_a_healthy_generator_has_none(text):
    assert get_warnings(text) == []


def test_a_limit_is_blamed_only_if_a_value_lies_beyond_it():
    assert [each.code for each in get_warnings("fun f x = x > 100 !x && x < x")] == ["wasted-work"]
    endless_list = "fun f xs = case xs of | 0 % [] -> False | b : r -> b && f r end"
    assert [each.code for each in get_warnings(endless_list)] == ["wasted-work"]
    assert "`43`" in get_warnings("fun f x = x > 40")[0].message
    assert get_warnings("fun f x = x > 40", int_range=(0, 1000)) == []


def test_a_branch_or_constructor_that_is_in_no_value():
    data = "data C = A | B | D Int\nfun f c = case c of "
    assert get_blamed_texts(get_warnings(data + "| A -> True | 0 % B -> True | D n -> n > 0 end")) == [
        ("never-produced", "B")
    ]
    lists = "fun f xs = case xs of | [] -> True | [x] -> x < 0 && x > 0 | x : _ : r -> x > 0 && r == [] end"
    (result,) = [each for each in get_warnings(lists) if each.code == "never-produced"]
    assert result.related[0][0].text == "[x]"
    assert "ends in ∅" in result.related[0][1]


def test_absent_constructors_of_one_type_are_one_warning_with_a_location():
    (result,) = get_warnings("data Day = Thu | Fri | Sat | Sun\nfun f d = d == Thu || d == Fri")
    assert result.message.startswith("`Sat` and `Sun` are never produced")
    assert result.related[0][0].text == "Thu"


def test_trivial_values_are_blamed_on_failures_if_the_weights_are_not_at_fault():
    source = """
    fun long n xs = case xs of | [] -> True | % 9 * n % _ : r -> long (n - 1) r end
    fun lucky xs = case xs of | [] -> True | x : r -> (0 <= x && x < 9) !x && x * x == 4 && lucky r end
    fun f xs = long 3 xs && lucky xs
    """
    assert ("trivial-values", "x * x == 4") in get_blamed_texts(get_warnings(source))


def test_a_recursion_that_never_repeats_is_suspected():
    result, unfinished = get_warnings(
        "fun up n = up (n + 1)\nfun f b = case b of | True -> True | False -> up 0 end"
    )
    assert unfinished.code == "unfinished-health-check"
    assert result.code == "endless-runs"


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_a_warning_is_silenced_for_one_query(line_break):
    text = "  -- >>> f\n-- >>> f ?y\nfun f x = x > 40\n".replace("\n", line_break)
    first, _ = luck_ls.loads(text).check().diagnostics
    silenced = apply_edits(text, first.fixes[-1].edits)
    assert silenced.startswith(f"  -- >>> f{line_break}  -- allow range-cutoff{line_break}--")
    assert [each.span.text for each in luck_ls.loads(silenced).check().diagnostics] == ["f ?y"]
    misspelt = luck_ls.loads(silenced.replace("cutoff", "cutof")).check().diagnostics
    assert [each.code for each in misspelt] == ["unknown-warning", "range-cutoff", "range-cutoff"]


def test_an_error_in_a_run_is_an_error():
    report = luck_ls.loads("-- >>> f\nfun f x = 0 <= x && x < 3 && 6 / x > 1").check()
    assert [(each.code, each.span.text) for each in report.diagnostics] == [("division-by-zero", "6 / x")]


def test_a_check_that_times_out_is_reported():
    report = luck_ls.loads("-- >>> f\nfun f x = x > 100").check(timeout=0)
    assert [span.text for span in report.unfinished] == ["f"]


def test_a_dominant_value_among_few_is_not_called_duplicates():
    (result,) = get_warnings("fun f x = x == 0 {9} || {1} 1 <= x && x <= 3")
    assert result.code == "duplicate-values"
    assert result.message == "One of 4 values dominates: under local, `0` has 90.00%."


def test_a_query_without_an_exact_answer_is_checked_by_sampling():
    source = """
    data Kind = Even | Odd | Never
    fun has k n = case k of | Even -> n / 2 * 2 == n | Odd -> n / 2 * 2 /= n | Never -> n * n == 2 end
    fun f k x y = (0 <= x && x < 100000000) !x && (0 <= y && y < 100000000) !y && has k (x * y)
    """
    (result,) = [each for each in get_warnings(source) if each.code != "wasted-work"]
    assert "`Never` is in none of" in result.message
