"""`luck test`."""

import json
import re
import shlex

from tests.cli.command_runner import ROOT, get_json_output, run_luck

EXAMPLE = ROOT / "examples" / "testing" / "search_tree.luck"


def test_a_counterexample_exits_with_1():
    output, errors = run_luck(
        "test", "bst.luck", "bst 2 0 3", "--property", "nodes tree < 1", "--json", status=1
    )
    report = json.loads(output)
    assert (report["counterexample"], report["p"], report["method"]) == ("Node 1 Empty Empty", "2/3", "exact")
    assert (report["holds"], report["testsNeeded"], report["error"], errors) == (False, "5", None, "")


def test_a_property_that_holds_exits_with_0():
    report = get_json_output("test", "bst.luck", "bst 2 0 3", "--property", "nodes tree < 3")
    assert (report["counterexample"], report["p"], report["method"], report["holds"]) == (
        None,
        "0",
        "exact",
        True,
    )


def test_without_a_property_the_written_ones_are_tested():
    output, _ = run_luck("test", EXAMPLE, "treeAndKey 4 0 6", "--json", "-n", 100, status=1)
    assert [json.loads(line)["holds"] for line in output.splitlines()] == [False, True]
    assert "Give --property" in run_luck("test", "bst.luck", status=2)[1]


def test_an_invalid_property_has_a_location():
    _, errors = run_luck("test", "bst.luck", "bst 2 0 3", "--property", "nodes tre < 3", status=1)
    assert errors.startswith("<property>:1:7: ")


def test_the_guide_shows_the_real_output():
    guide = (ROOT / "docs" / "testing.md").read_text(encoding="utf-8")
    [(line, expected)] = re.findall(r"^```console\n\$ luck (.*)\n((?:.*\n)*?)```", guide, re.MULTILINE)
    assert run_luck(*shlex.split(line), cwd=ROOT, status=1)[0] == expected


def test_only_a_default_limit_is_exceeded():
    arguments = "test", "faults/range_cutoff.luck", "--property", "x < 100", "-n", 20
    result = json.loads(run_luck(*arguments, "--json", status=1)[0])
    assert (result["counterexample"], result["cutoffs"]) == ("100", ["intRange"])
    assert result["counterexampleLimits"]["intRange"][1] >= 100
    assert "generate within the integer range -42..42" in run_luck(*arguments, "--int-range=-42..42")[0]
    run_luck("test", "faults/depth_cutoff.luck", "bools", "--property", "len xs < 10", status=1)


def test_too_few_tests_exit_with_1():
    arguments = "test", "faults/few_tests.luck", "digit", "--property", "fib 22 > x * x / 1000"
    result = json.loads(run_luck(*arguments, "--timeout=2", "--json", status=1)[0])
    assert (result["status"], result["holds"]) == ("inconclusive", None)
    assert 0 < result["samples"] < result["requestedSamples"]
