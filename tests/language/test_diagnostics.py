"""Each fixture in errors/ is annotated with its diagnostics. `LUCK_BLESS=1` updates the annotations."""

import os
from pathlib import Path

import pytest

from luck_ls.ir.lowering import lower_expression, lower_feature, lower_query
from luck_ls.syntax.diagnostics import LuckError
from tests.language.fixtures import (
    annotate_diagnostics,
    apply_fix,
    check_text,
    get_error_codes,
    strip_annotations,
)

FIXTURES = sorted(Path(__file__).with_name("errors").glob("*.luck"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_fixture(path):
    fixture = path.read_text(encoding="utf-8")
    if os.environ.get("LUCK_BLESS"):
        path.write_text(annotate_diagnostics(strip_annotations(fixture)), encoding="utf-8")
    assert annotate_diagnostics(strip_annotations(fixture)) == fixture
    assert all(each.hint for each in check_text(fixture).diagnostics)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("fun f x = x != 1", "`/=`"),
        ("fun f x = if x = 1 then 1 else 2", "`==`"),
        ("fun f x = case x of | 0 -> True end", "`| _ -> …`"),
        ("fun f x = case x of | 3 Nothing -> True end", "`| 3 % pattern -> e`"),
        ("fun f x = case x of | Just -1 -> True end", "`Just (-1)`"),
        ("fun f xs = xs == [1..9]", "`range 1 9`"),
        ("fun f a b xs = xs == [a..b]", "`range 1 9`"),
        ("fun f x = x % 2 == 0", "`mod x 2`"),
        ("fun f x = x `mod` 2", "`mod x 2`"),
        ("fun f x = x < 1.5", "integers only"),
        ("record P = { x :: Int, y :: Int }", "`;`"),
        ("fun f x = y + x where y = 1", "`let x = … in e`"),
        ("fun f x = x > 0 and x < 9", "`&&`"),
        ("fun f x = x == 0 or x == 9", "`||`"),
        ("fun f x = even x or odd x", "`||`"),
        ("fun f x = (x > 0) and (x < 9)", "`&&`"),
        ("fun f a b = a and b", "`&&`"),
        ("fun f s = s == 'abc'", "double quotes"),
        ('fun f s = matches "\\d+" s', "double the backslash"),
        ("fun f end = 1", "keyword"),
        ("fun F x = x", "capital"),
        ("f x = x", "starts with `fun`"),
        ("fun f count = cuont", "`count`"),
        ("fun f x = Nothnig == x", "`Nothing`"),
        ("fun f = not notF", "1 more argument"),
    ],
)
def test_hint(text, hint):
    (diagnostic,) = check_text(text).diagnostics
    assert hint in diagnostic.hint


def test_mismatch_reports_the_origin_of_each_type():
    (diagnostic,) = check_text("sig f :: Int -> Bool\nfun f n = let b = n in notF b").diagnostics
    assert [span.text for span, _ in diagnostic.related] == ["notF", "b"]
    (diagnostic,) = check_text("sig f :: Int -> Bool\nfun f n = n").diagnostics
    assert [span.text for span, _ in diagnostic.related] == ["Bool", "Int"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("fun f count = cuont", "fun f count = count"),
        ("sig lenght :: Int fun length = 1", "sig length :: Int fun length = 1"),
        ("fun f x = 1", "fun f _x = 1"),
        ("fun f b = case b of | _ -> 1 | True -> 2 end", "fun f b = case b of | _ -> 1  end"),
        ("fun f b = case b of | True -> 1 end", "fun f b = case b of | True -> 1 | False -> 0 end"),
        ("fun f s = case s of (L x -> x > 0)", "fun f s = case s of (L x -> x > 0) (R _ -> False)"),
        (
            "fun f t =\r\n\tcase t of\r\n\t| Empty -> True -- leaf\r\n\tend",
            "fun f t =\r\n\tcase t of\r\n\t| Empty -> True -- leaf\r\n\t| Node _ _ _ -> False\r\n\tend",
        ),
        (
            "fun f a b = case a of | True -> case b of | _ -> [a]",
            "fun f a b = case a of | True -> case b of | _ -> [a] end | False -> []",
        ),
    ],
)
def test_fix(before, after):
    (diagnostic,) = check_text(before).diagnostics
    assert apply_fix(before, diagnostic.fixes[0]) == after
    assert check_text(after).diagnostics == []


def test_unclosed_comment_suppresses_unknown_name_errors():
    assert get_error_codes("fun f x = g x\n(* (* *)\nfun g x = x") == ["unclosed-comment"]


PARTLY_BROKEN = """
fun good x = x == 1
fun badSyntax x = x +
fun badType x = x + True == 1
data Bad = Bad Missing
data Worse = Worse |
fun callsSyntax x = badSyntax x
fun callsType x = good x || badType x
fun makesBad x = x == Bad 1
sig holdsBad :: [Bad] -> Bool
fun holdsBad _xs = True
fun makesWorse x = x == Worse
sig badSignature :: Int ->
fun badSignature _x = True
class C a where c :: a -> Bool
instance C Int where c x = x
instance C Bool where c x = x
"""


def collect_errors(action):
    with pytest.raises(LuckError) as raised:
        action()
    return [
        (each.code, each.span.source.get_line(each.span.source.get_position(each.span.start)[0]))
        for each in raised.value.diagnostics
    ]


@pytest.mark.parametrize("query", ["good", "c (?b :: Bool)"])
def test_unreachable_errors_do_not_block_a_query(query):
    assert len(lower_query(check_text(PARTLY_BROKEN), query)[1].unknowns) == 1


@pytest.mark.parametrize(
    ("query", "code", "line"),
    [
        ("callsSyntax", "syntax-error", "fun badSyntax x = x +"),
        ("callsType", "type-mismatch", "fun badType x = x + True == 1"),
        ("makesBad", "unknown-type", "data Bad = Bad Missing"),
        ("holdsBad", "unknown-type", "data Bad = Bad Missing"),
        ("makesWorse", "syntax-error", "data Worse = Worse |"),
        ("badSignature", "syntax-error", "sig badSignature :: Int ->"),
        ("c 1", "type-mismatch", "instance C Int where c x = x"),
        ("c", "ambiguous-type", "c"),
        ("good (", "syntax-error", "good ("),
        ("", "syntax-error", ""),
        ("good (*", "unclosed-comment", "good (*"),
    ],
)
def test_query_fails_with_the_reachable_error(query, code, line):
    assert collect_errors(lambda: lower_query(check_text(PARTLY_BROKEN), query)) == [(code, line)]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "no-function"),
        ("-- nothing\ndata A = B", "no-function"),
        ("fun f x = x\nfun g (", "syntax-error"),
    ],
)
def test_default_query_requires_a_valid_last_function(text, code):
    assert collect_errors(lambda: lower_query(check_text(text), None))[0][0] == code


@pytest.mark.parametrize(
    ("feature", "code"),
    [
        ("?x", "misplaced-unknown"),
        ("y", "unknown-name"),
        ("good", "function-result"),
        ("@height", "unknown-feature"),
        ("count Nod", "unknown-constructor"),
    ],
)
def test_invalid_feature(feature, code):
    module = check_text(PARTLY_BROKEN)
    assert collect_errors(lambda: lower_feature(module, lower_query(module, "good")[1], feature)) == [
        (code, feature)
    ]


def test_an_expression_has_no_unknowns():
    assert collect_errors(lambda: lower_expression(check_text(""), "?x + 1"))[0][0] == "misplaced-unknown"
