"""Characters and strings, from the source text to each output format."""

import json
import os
import pickle
import subprocess
import sys
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.ide.markdown import format_code_span
from luck_ls.render.sample_lines import format_sample_line
from luck_ls.syntax.diagnostics import LuckError, apply_edits
from luck_ls.syntax.formatter import format_file
from luck_ls.syntax.parser import parse_file
from luck_ls.syntax.source import Source
from tests.language.fixtures import check_text, get_error_codes
from tests.oracle.cases import load_case_query, load_recorded_cases, parse_rationals

MODULE = loads("""
record User = { name :: String ; initial :: Char ; tags :: [String] }
sig isText :: String -> Bool
fun isText s = s == s
sig isUser :: User -> Bool
fun isUser u = elem (name u) ["", "Ada"] && initial u == '😀' && tags u == ["a\\n", ""]
fun identity x = x
fun isLess a b = a < b
fun isLabelled c = between 'a' 'b' c && collect {[c, '!']} True
""")


def get_distribution(source, query=None, **options):
    result = loads(source).query(query).distribution(top=None, **options)
    assert result.method == "exact"
    return result.as_dict() | ({"∅": result.fail} if result.fail else {})


@pytest.mark.parametrize("entry", load_recorded_cases("language.json"))
def test_recorded_distribution(entry):
    result = load_case_query(entry).distribution(feature=entry.get("feature"), top=None, method="exact")
    assert (result.as_dict(), result.fail) == (parse_rationals(entry["pi"]), mpq(entry["fail"]))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("['a', 'b']", '"ab"'),
        ('("", ([] :: [Int]))', '("", [])'),
        ("""('\\'', '"', "'\\"")""", """('\\'', '"', "'\\"")"""),
        (r'"\u{41}\u{1B}\u{2028}\t\\"', r'"A\u{1B}\u{2028}\t\\"'),
        ('"-- (* fun in" ++ "*)"', '"-- (* fun in*)"'),
        ('Just ("a" ++ "b" ++ "")', 'Just "ab"'),
        ("0 : [1] ++ [2]", "[0, 1, 2]"),
        ('"a" ++ "b" == "ab"', "True"),
        (r"(ord '\u{E000}', chr 55295 < chr 57344, ord (chr 1114111))", "(57344, True, 1114111)"),
        ("(isLess 'a' 'b', isLess 2 1)", "(True, False)"),
        ("let x' = 'x' in let x'' = [x', 'y'] in x''", '"xy"'),
    ],
)
def test_expression(expression, value):
    assert MODULE.eval(expression) == value


def test_a_printed_string_is_printable_and_reads_back():
    rng, query = Random(0), MODULE.query("isText")
    alphabet = "a \"'\\\n\r\t\0\x1b\x7f\x85\u2028\u202e\ufeffé😀\ud7ff\ue000\U0010ffff-(*)"
    for _ in range(100):
        text = "".join(rng.choices(alphabet, k=rng.randint(0, 8)))
        assert MODULE.call("identity", text) == text
        source = MODULE.query("isText", text).text.removeprefix("isText ")
        assert source.isprintable()
        assert query.value(source) == text


def test_text_is_str_in_python():
    query = MODULE.query("isUser")
    user = next(each for each in query.sample(20, seed=1) if each.name)
    assert (user.name, user.initial, user.tags) == ("Ada", "😀", ["a\n", ""])
    assert query.probability(user).p == mpq(1, 2)
    assert pickle.loads(pickle.dumps(query)).sample(3, seed=1) == query.sample(3, seed=1)
    assert MODULE.call("name", user) == "Ada"
    assert MODULE.call("reverse", "abc") == "cba"


def test_a_str_is_the_value_of_a_string_query_and_not_source():
    query = loads("""fun isQuoted s = s == "a" {1} || {2} s == "\\"a\\"" """).query()
    assert (query.probability("a").p, query.probability('"a"').p) == (mpq(1, 3), mpq(2, 3))


@pytest.mark.parametrize("argument", [1, ["ab"], "\ud800"])
def test_an_argument_that_is_not_text_is_rejected(argument):
    with pytest.raises(TypeError, match="isText: s"):
        MODULE.call("isText", argument)


def test_text_is_a_json_string_in_a_sample():
    sample = json.loads(format_sample_line(next(MODULE.query("isUser").generate_annotated_samples(seed=1))))
    assert sample["data"]["fields"][1:] == ["😀", ["a\n", ""]]
    sample = json.loads(
        format_sample_line(next(MODULE.query("isLabelled").generate_annotated_samples(seed=1)))
    )
    assert sample["features"] == {"[c, '!']": f'"{sample["data"]}!"'}


def test_a_character_is_drawn_from_the_range_unless_it_is_bounded():
    assert set(get_distribution("fun f c = c > '|'")) == {"'}'", "'~'"}
    assert get_distribution("fun f c = c > '~'") == {"∅": 1}
    assert set(get_distribution(r"fun f c = between '\u{D7FF}' '\u{E000}' c", feature="ord c")) == {
        "55295",
        "57344",
    }
    assert get_distribution(r"fun f c = if c < '\u{0}' then False || False else c == 'a'") == {"'a'": 1}


def test_a_string_ignores_the_depth_and_stops_at_its_length_limit():
    source = "fun f s = case s of | 0 % [] -> True | c : rest -> c == 'a' && f rest end"
    assert get_distribution(source) == {"∅": 1}
    source = source.replace("0 %", "").replace("f s", "f {s :: 2}")
    assert get_distribution(source) == {'""': mpq(1, 2), '"a"': mpq(1, 4), '"aa"': mpq(1, 4)}
    assert get_distribution(source.replace("{s :: 2}", "s"))[f'"{"a" * 100}"'] == mpq(1, 2**100)
    assert get_distribution(f'fun f s = s == Just "{"a" * 300}"') == {f'Just "{"a" * 300}"': 1}


def test_a_string_is_not_its_own_tail():
    assert get_distribution("fun f s = s == ('a' : s)") == {"∅": 1}


def test_an_undecided_ordered_type_is_int():
    assert check_text("fun f a b = a < b").functions[0].type == "{Ord a} => a -> a -> Bool"
    assert MODULE.query("isLess ?a ?b", int_range=(0, 1)).sample(1) == [(0, 1)]
    assert loads("fun f a b = a < b").query(int_range=(0, 1)).sample(1) == [(0, 1)]
    for source in [
        "fun f = True < False",
        "fun f = 'a' < 1",
        "fun f a b = a < b && a",
        'fun f = max "a" "b"',
    ]:
        assert get_error_codes(source) == ["type-mismatch"]


def test_a_programs_own_names_keep_their_meaning():
    module = loads("""
    data Char = A | B
    data String = S Char
    class Ord a where isSmall :: a -> Bool
    instance Ord Char where isSmall c = c == A
    sig f :: string -> Bool
    fun f s = case s of | S c -> isSmall c && 'a' < 'b' end
    """)
    assert module.query("f").distribution().as_dict() == {"S A": 1}
    assert check_text("sig f :: char -> string -> char\nfun f a _ = a").diagnostics == []


def test_chr_reports_an_invalid_code_point_at_the_call():
    with pytest.raises(LuckError) as error:
        MODULE.eval("['a', chr 55296]")
    (diagnostic,) = error.value.diagnostics
    assert (diagnostic.code, diagnostic.span.text) == ("invalid-code-point", "chr 55296")


@pytest.mark.parametrize(
    ("source", "code", "text"),
    [
        (r'fun f = "😀\q"', "invalid-literal", r"\q"),
        (r'fun f = "\u{D800}"', "invalid-literal", r"\u{D800}"),
        (r'fun f s = matches "\\d😀)" s', "invalid-regex", ")"),
        ("fun f r s = matches r s", "special-form", "r"),
        ("fun f xs = all uniform xs", "special-form", "uniform"),
        ('fun f xs = all (matches "a") xs', "special-form", "matches"),
        ("fun f m = case m of | Just x if x > 0 -> True end", "guard-uses-pattern", "x"),
        ("fun f b m = case m of | Nothing if b -> 1 end", "type-mismatch", "1"),
        ("fun f (Just x, y) = x + y", "missing-patterns", "(Just x, y)"),
        ("fun f n = case n of | 0 -> 1 | -0 -> 2 | _ -> 3 end", "unreachable-branch", "-0"),
        ("fun f b m = case m of | _ -> True | Nothing if b -> True end", "unreachable-branch", "Nothing"),
    ],
)
def test_an_error_is_located(source, code, text):
    (error,) = [each for each in check_text(source).diagnostics if each.severity == "error"]
    assert (error.code, error.span.text) == (code, text)


def test_literals_hide_comment_marks_from_queries_and_the_formatter():
    source = """-- >>> f "-- '" '"'\nfun f s c = s /= "(* 😀" && c == '"' && c /= '\\'' -- it's "open\n"""
    checked = check_text(source)
    assert (checked.diagnostics, [each.text for each in checked.query_comments]) == ([], ["""f "-- '" '"'"""])
    assert format_file(parse_file(Source("", source.replace(" && ", "&&")))) == source


def test_the_formatter_lays_out_the_new_patterns():
    source = 'fun f (a, b) n = let (c, _) = a in case n of | -1 if b -> c ++ "x" == "" end\n'
    assert format_file(parse_file(Source("", source.replace("-1", "- 1").replace(", ", ",")))) == source


def test_many_guards_are_compiled_only_for_the_outcomes_that_occur():
    branches = " ".join(f"| {index} if mod {index} step == 0 -> True" for index in range(60))
    actual = get_distribution(f"fun f step n = case n of {branches} end", "f 20")
    assert actual == dict.fromkeys(["0", "20", "40"], mpq(1, 3))


@pytest.mark.parametrize(
    ("source", "value", "kind", "message"),
    [
        ("fun f c = c /= 'x'", "é", "character-range", "`' '..'~'`"),
        ("fun f {s :: 3} = all (between 'a' 'b') s", "abab", "depth", "has depth 3, and this value needs 4"),
        ("fun f s = all (between 'a' 'b') s", "ac", "predicate", "needs 'c' <= 'b'"),
        ('fun f s n = s == "a" && n < 3', ("a", 97), "predicate", "`n < 3`."),
        ('fun f s n = s == "a" && n < 3', ("a", 5), "predicate", "needs 5 < 3"),
        ("fun f xs = listOf 20 20 (fun x -> x == 0 {0} || x == 1) xs", [0] + [1] * 19, "weight", "is 0"),
    ],
)
def test_why_names_the_obstacle(source, value, kind, message):
    (obstacle,) = loads(source).query().why(value).obstacles
    assert obstacle.kind == kind
    assert message in obstacle.message


def test_a_character_outside_the_range_has_no_sample():
    with pytest.raises(LuckError) as error:
        loads("fun f c = c > '~'").query().sample(1)
    assert "' '..'~'" in error.value.diagnostics[0].hint


def test_a_string_counterexample_shrinks():
    verdict = loads("fun f s = listOf 0 8 (between 'a' 'z') s").query().test("notElem 'q' s", seed=1)
    assert (verdict.counterexample, verdict.value) == ('"q"', "q")


def test_tuning_names_the_weight_of_a_branch_after_a_removed_one():
    source = "data C = A | B | D\nfun f c = case c of | A if False -> True | 3 % B -> True | D -> True end"
    tuning = loads(source).query().tune("c", uniform=True)
    assert get_distribution(apply_edits(source, tuning.edits)) == {"B": mpq(1, 2), "D": mpq(1, 2)}


def test_a_string_stays_text_in_an_expectation_and_in_markdown():
    report = loads("""-- >>> f\n-- expect P(s == ")  --") == 1\nfun f s = s == ")  --" """).check()
    assert [each.code for each in report.diagnostics if each.severity == "error"] == []
    assert format_code_span('f  "a  `b"\n  c') == '`` f "a  `b" c ``'


@pytest.mark.parametrize("command", [["eval", "text"], ["dist"]])
def test_a_literal_keeps_its_value_on_an_ascii_stream(command, tmp_path):
    path = tmp_path / "text.luck"
    path.write_text("""fun text = ("π é", '∅')\nfun f x = x == text""", encoding="utf-8")
    output = subprocess.run(
        [sys.executable, "-m", "luck_ls.cli", command[0], path, *command[1:]],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    ).stdout
    assert rb"""("\u{3C0} \u{E9}", '\u{2205}')""" in output


def test_a_string_stays_text_in_html():
    html = loads('fun f s = s == "<b>a  b</b>"').query().distribution()._repr_html_()
    assert "&lt;b&gt;a  b&lt;/b&gt;" in html
