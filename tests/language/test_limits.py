import gc
import sys

import pytest

from luck_ls.api.module import loads
from luck_ls.runtime.limits import MAX_CALL_DEPTH, raise_recursion_limit
from luck_ls.syntax import limits
from luck_ls.syntax.diagnostics import LuckError
from tests.language.fixtures import get_error_codes

NUMBERS = [str(number) for number in range(10_000)]
LENGTH = "fun length xs = case xs of | [] -> 0 | _ : rest -> 1 + length rest end "


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (f"length [x, {', '.join(NUMBERS)}]", "10001"),
        (f"length (x : {' : '.join(NUMBERS)} : [])", "10001"),
        (" && ".join(f"x >= {number}" for number in NUMBERS), "True"),
        ("".join(f"if x == {number} then {number} else " for number in NUMBERS) + "0", "9999"),
        ("(" * 10_000 + "x" + ")" * 10_000, "9999"),
        (f"{'9' * 5000} / {'3' * 5000} + x", "10002"),
    ],
    ids=["list", "cons", "and", "if", "parentheses", "digits"],
)
def test_long_programs_run(body, value):
    limit = sys.getrecursionlimit()
    assert loads(f"{LENGTH} fun f x = {body}").eval("f 9999") == value
    assert sys.getrecursionlimit() == limit


DOUBLING = "".join(f"let x{index + 1} = (x{index}, x{index}) in " for index in range(50))
INDEPENDENT = " ".join(
    "| (" + ",".join("True" if column % 30 == row else "_" for column in range(60)) + ") -> 1"
    for row in range(30)
)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (" " * (limits.MAX_CHARACTERS + 1), "too-large"),
        ("data A=B " * (limits.MAX_DECLARATIONS + 1), "too-large"),
        ("fun f = " + "(" * limits.MAX_TOKENS, "too-large"),
        ("fun f x = " + "- " * (limits.MAX_NESTING + 1) + "x", "too-deep"),
        (f"fun f x0 = {DOUBLING} x50", "type-too-large"),
        ("sig f :: " + "[" * 3000 + "]".join(["a", *[""] * 3000]) + " fun f = []", "type-too-large"),
        ("fun f x = case x of | " + "_ : " * 1000 + "_ -> 1 | _ -> 0", "case-too-large"),
        (f"fun f x = case x of {INDEPENDENT} | _ -> 0", "case-too-large"),
    ],
    ids=["characters", "declarations", "tokens", "nesting", "inferred", "written", "pattern", "tests"],
)
def test_exceeding_a_limit_reports_one_error(text, code):
    assert get_error_codes(text) == [code]


def test_parsing_stops_after_max_syntax_errors():
    assert get_error_codes("fun\n" * 5000) == ["syntax-error"] * limits.MAX_SYNTAX_ERRORS + [
        "too-many-errors"
    ]


def test_polymorphic_recursion_hits_the_specialisation_limit():
    module = loads("sig f :: a -> Bool fun f x = fresh { y :: a :: 1 } in f [x, y]")
    with pytest.raises(LuckError, match="too-many-types"):
        module.query("f 1")


def test_limit_overrides_can_exit_in_any_order():
    before = sys.getrecursionlimit(), gc.get_threshold()
    overrides = [limits.allow_deep_recursion(), raise_recursion_limit(), raise_recursion_limit()]
    for override in overrides:
        override.__enter__()
    for override in overrides:
        assert sys.getrecursionlimit() > MAX_CALL_DEPTH
        override.__exit__(None, None, None)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before
