"""`luck sample --format`."""

import json
import time

import pytest

from tests.cli.command_runner import get_output, run_luck

LABELLED = """
fun digits xs = case xs of
  | [] -> True
  | 2 % x : rest -> collect {x  <  5} (0 <= x && x < 10) !x && digits rest end
fun count xs = case xs of | [] -> 0 | _ : rest -> 1 + count rest end
fun numbers xs = collect {count xs} digits xs
"""


def sample_lines(tmp_path, source, *options):
    (tmp_path / "p.luck").write_text(source)
    return get_output("sample", "p.luck", "--seed=1", *options, cwd=tmp_path).splitlines()


def test_tyche_has_the_labels_and_the_values_of_plain_text(tmp_path):
    started = time.time()
    cases = [json.loads(line) for line in sample_lines(tmp_path, LABELLED, "-n50", "--format=tyche")]
    assert [case["representation"] for case in cases] == sample_lines(tmp_path, LABELLED, "-n50")
    assert started <= cases[0]["run_start"] <= time.time()
    for case in cases:
        items = json.loads(case.pop("representation"))
        small = [item < 5 for item in items]
        each = {"x < 5": str(small)} if small else {}
        assert case == {
            "type": "test_case",
            "run_start": cases[0]["run_start"],
            "property": "numbers",
            "status": "passed",
            "status_reason": "",
            "features": {"count xs": len(items), **each},
            "coverage": None,
            "metadata": {"strategy": "local", "seed": 1},
        }


@pytest.mark.parametrize(
    ("generator", "expected_type"),
    [
        ("fun g x = digit x", int),
        ("fun g x = (0 <= x && x < 60) !x && collect {power x} True", int),
        ("fun g xs = case xs of | [] -> True | x : rest -> digit x && g rest end", str),
        ("fun g x y = digit x && (if x < 5 then digit y else y == 0)", str),
        ("fun g x y = let p = digit in p x && (if x < 5 then p y else y == 0)", str),
        ("fun g x = fix {digit x}", str),
        ("fun f x = collect {x} True\nfun g x b = (x == 1 && f x) || (b && f b)", str),
    ],
)
def test_a_tyche_feature_has_one_type(tmp_path, generator, expected_type):
    source = f"""fun digit x = collect {{x}} (0 <= x && x < 10)
fun power n = if n == 0 then 1 else 10 * power (n - 1)
{generator}"""
    cases = [json.loads(line) for line in sample_lines(tmp_path, source, "-n40", "--format=tyche")]
    assert {type(value) for case in cases for value in case["features"].values()} == {expected_type}


def test_json_lines(tmp_path):
    source = "fun f a b = a == [Just (-1), Nothing] && b == (True, ())"
    (line,) = sample_lines(tmp_path, source, "-n1", "--format=jsonl", "--feature=b", "--feature=0 - 3")
    items = [{"constructor": "Just", "fields": [-1]}, {"constructor": "Nothing", "fields": []}]
    assert json.loads(line) == {
        "value": "([Just (-1), Nothing], (True, ()))",
        "data": [items, [True, []]],
        "features": {"b": "(True, ())", "0 - 3": -3},
    }


def test_data_is_omitted_only_beyond_the_json_nesting_limit(tmp_path):
    source = """data N = Z | S N
    fun nat n = if n == 0 then Z else S (nat (n - 1))
    fun zeros n = if n == 0 then [] else 0 : zeros (n - 1)
    fun deep v = v == nat 5000
    fun long v = v == zeros 5000"""
    options = "-n1", "--format=jsonl", "--depth=6000"
    assert json.loads(*sample_lines(tmp_path, source, "deep", *options))["data"] is None
    assert json.loads(*sample_lines(tmp_path, source, "long", *options))["data"] == [0] * 5000


@pytest.mark.parametrize("options", [("--json", "--format=tyche"), ("--feature=@size",)])
def test_incompatible_options(options):
    assert options[0].partition("=")[0] in run_luck("sample", "bst.luck", "bst 2 0 4", *options, status=2)[1]
