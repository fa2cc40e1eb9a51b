"""A default depth or integer range is raised where it would defeat the predicate."""

import json

import pytest

import luck_ls
from tests.cli.command_runner import get_json_output, run_luck

DEFAULT_RANGE = -42, 42
MODULE = luck_ls.loads("""
data Stream = More Stream
data Ternary = Leaf | Fork Ternary Ternary Ternary
sig anyStream :: Stream -> Bool
fun anyStream s = True
fun large n xs = case xs of | [] -> n == 0 | x : r -> n > 0 && x > 100 && large (n - 1) r end
fun free n xs = case xs of | [] -> n == 0 | x : r -> n > 0 && (x /= 0) !x && free (n - 1) r end
fun geometric xs = case xs of | [] -> True | 50 % b : r -> b && geometric r end
fun ternary t = case t of | Leaf -> True | Fork a b c -> ternary a && ternary b && ternary c end
fun upTo n xs = case xs of | [] -> True | n % b : r -> b && upTo (n - 1) r end
fun rarelyLong n xs = case xs of | [] -> True | b : r -> n > 0 && b && rarelyLong (n - 1) r end
fun annotated {xs :: 5} = upTo 20 xs
fun short {xs :: 5} = free 7 xs
fun zeros n xs = case xs of
  | % (if n == 0 then 1 else 0) % [] -> True
  | n % x : r -> (0 <= x && x < 100) !x && x == 0 && zeros (n - 1) r
end
""")


@pytest.mark.parametrize(
    ("query", "int_range", "depth"),
    [
        ("?x > 100", (-336, 336), 10),
        ("?x * ?x == 10201", (-336, 336), 10),
        ("zeros 12", DEFAULT_RANGE, 40),
        ("free 12", DEFAULT_RANGE, 40),
        ("large 12", (-336, 336), 40),
        ("large 3", (-336, 336), 10),
        ("?x > 0", DEFAULT_RANGE, 10),
        ("?x < 0 && ?x > 0", DEFAULT_RANGE, 10),
        ("anyStream", DEFAULT_RANGE, 10),
        ("geometric", DEFAULT_RANGE, 10),
        ("ternary", DEFAULT_RANGE, 10),
        ("upTo 9", DEFAULT_RANGE, 10),
        ("upTo 3000", DEFAULT_RANGE, 10),
        ("rarelyLong 30", DEFAULT_RANGE, 10),
        ("annotated", DEFAULT_RANGE, 10),
    ],
)
def test_the_resolved_settings(query, int_range, depth):
    result = MODULE.query(query)
    assert (result.int_range, result.depth) == (int_range, depth)
    assert ("depth" in result.raised, "int_range" in result.raised) == (
        depth != 10,
        int_range != DEFAULT_RANGE,
    )


@pytest.mark.parametrize("length", [15, 20, 77, 300])
def test_a_bounded_list_gets_a_depth_that_excludes_nothing(length):
    assert length < MODULE.query(f"upTo {length}").depth <= 1000


def test_an_explicit_setting_equal_to_the_default_is_final():
    assert MODULE.query("upTo 20", depth=10).depth == 10
    assert MODULE.query("?x > 100", int_range=DEFAULT_RANGE).distribution().fail == 1


@pytest.mark.parametrize(
    ("query", "settings", "cause", "hint"),
    [
        ("zeros 12", {"depth": 10}, "beyond the depth 10 that you set", "with the depth 20"),
        ("?x > 100", {"int_range": (0, 50)}, "range 0..50 that you set", "-200..200"),
        ("short", {}, "beyond the depth `{xs :: 5}`", "`{xs :: 10}`"),
        ("anyStream", {}, "has no finite value", "not recursive"),
    ],
)
def test_a_sampling_error_names_the_limit_that_causes_it(query, settings, cause, hint):
    with pytest.raises(luck_ls.LuckError) as raised:
        MODULE.query(query, **settings).sample(1)
    assert cause in raised.value.diagnostics[0].message
    assert hint in raised.value.diagnostics[0].hint


def test_the_commands_name_a_raised_setting():
    output, errors = run_luck("sample", "bst.luck", "?x > 100", "-n", "1", "--json")
    assert "-336..336" in errors
    assert json.loads(output)["raised"] == ["intRange"]
    assert "-336..336" in run_luck("dist", "bst.luck", "?x > 100")[0]
    answer = get_json_output("why", "bst.luck", "?x > 100", "101", "--depth=3")
    assert (answer["intRange"], answer["depth"], answer["p"]) == ([-336, 336], 3, "1/236")
