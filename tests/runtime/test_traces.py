"""What a trace records: the order of options, which choices are open, and where a ∅ is blamed."""

import pytest

from luck_ls.api.module import loads
from tests.oracle.trees import build_root

TYPES = """
data Colour = Red | Green | Blue
fun toss b = case b of | True -> True | False -> True end
"""


def query(source):
    return loads(TYPES + source).query(int_range=(0, 1), depth=2)


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("fun f c = case c of | Blue -> True | Red -> True | Green -> True end", ["Red", "Green", "Blue"]),
        ("fun f c = case c of | Blue -> True | 0 % Red -> True | Green -> True end", ["Green", "Blue"]),
        ("fun f xs = case xs of | x : _ -> x | [] -> True end", ["[]", "[True]"]),
        ("fun f x = x > 4 && x < 9 && x /= 6", ["5", "7", "8"]),
        ("fun f x = x == 9 || x == 1", ["9", "1"]),
        ("fun f x = if x == 1 then x > 0 else x < 1", ["1", "0"]),
    ],
)
def test_options_count_from_zero_in_order(source, values):
    traces = query(source).traces().traces
    assert [trace.value for trace in traces] == values
    assert [[(step.m, step.n) for step in trace.choices] for trace in traces] == [
        [(m, len(values))] for m in range(len(values))
    ]


@pytest.mark.parametrize(
    "source",
    [
        "fun f c = case c of | Red -> True | 0 % _ -> True end",
        "fun f x y = 0 < x && x < 2 && not (y /= x)",
        "fun f b = toss True && (1 < 2 || 2 < 3) && b",
    ],
)
def test_a_single_option_is_not_recorded(source):
    assert [trace.choices for trace in query(source).traces().traces] == [()]


@pytest.mark.parametrize(
    ("source", "path", "still_open"),
    [
        pytest.param("fun f a = toss a", [0], [], id="none at a success"),
        pytest.param("fun f a = toss a && 1 > 2", [0], [], id="closed after the arm"),
        pytest.param("fun f a = case a of | True -> 1 > 2 | _ -> True end", [0], [0], id="open in the arm"),
        pytest.param("fun f a b = if a then toss b else toss b", [0], [0], id="open at an inner choice"),
        pytest.param("fun f x = True !x && x > 2", [0], [], id="a draw is never open"),
        pytest.param("sig f :: Colour -> Bool fun f c = True !c && 1 > 2", [0], [], id="nor a draw of data"),
        pytest.param("fun f a b = (a && toss b && 1 > 2) || b", [0, 1], [0], id="only the outer one"),
        pytest.param("fun f x = let b = x < 1 in 1 > 2", [0], [], id="a free comparison closes at once"),
        pytest.param("fun f m = m /= Just ()", [0], [0], id="open until /= ends"),
        pytest.param(
            "fun f a b = case (a, b) of | (True, True) -> 1 > 2 | _ -> True end",
            [0, 0],
            [0, 1],
            id="each test of a case",
        ),
    ],
)
def test_open_choices(source, path, still_open):
    node = build_root(query(source))
    for index in path:
        node = node.child(index)
    assert [choice.depth for choice in node.open_choices] == still_open


@pytest.mark.parametrize(
    ("source", "blamed", "reason"),
    [
        ("fun f a = case a of | True -> True | False -> False end", "False", "false"),
        ("fun f x = x > 2 && x < 3", "x < 3", "empty-domain"),
        ("fun f x = x > 2 !x", "!x", "integer-range"),
        ("fun f xs = xs == [True, True]", "xs == [True, True]", "depth"),
        ("fun f a = a {0} || {0} a", "a {0} || {0} a", "no-weight"),
    ],
)
def test_a_failure_has_a_site_and_a_reason(source, blamed, reason):
    [blame] = query(source).distribution().blame
    assert (blame.span.text, blame.reason) == (blamed, reason)
