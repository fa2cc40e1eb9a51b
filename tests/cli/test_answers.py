"""The output of each command."""

import json
from fractions import Fraction

import pytest
from gmpy2 import mpq

from tests.cli.command_runner import get_json_output, get_output, run_luck


def test_dist_json_has_the_documented_fields():
    expected = {
        "query": "bst 2 0 3",
        "unknowns": ["tree"],
        "strategy": None,
        "method": "exact",
        "outcomes": [{"value": "Empty", "p": "1/3"}],
        "omitted": "1/3",
        "fail": "1/3",
        "diverge": "0",
        "unexplored": "0",
    }
    result = get_json_output("dist", "bst.luck", "--top", 1, "bst 2 0 3")
    assert {name: result[name] for name in expected} == expected


def test_dist_top_all_lists_every_outcome():
    result = get_json_output("dist", "bst_ml.luck", "bst 2 0 5", "--top", "all")
    assert (len(result["outcomes"]), result["fail"], result["omitted"]) == (21, "1/6", "0")


def test_dist_shows_rho_beside_pi():
    table = get_output("dist", "choice_tree.luck", "nested", "--strategy", "hopeless:1")
    (row,) = [line.split() for line in table.splitlines() if line.endswith(" V1")]
    assert [cell for cell in row if "/" in cell] == ["1/10", "13/30"]
    assert "Expected steps: 16/5" in table


def test_a_trap_is_an_answer():
    text = get_output("dist", "choice_tree.luck", "trap", "--strategy", "parent")
    assert "no ρ under parent" in text and "choice_tree.luck:21:" in text


def test_dist_of_a_feature():
    result = get_json_output(
        "dist", "bst.luck", "bst 1 0 3", "--feature", "nodes tree", "--strategy", "restart"
    )
    assert {outcome["value"]: outcome["p"] for outcome in result["outcomes"]} == {"0": "1/2", "1": "1/2"}


def test_dist_reports_the_labels_of_collect(tmp_path):
    program = tmp_path / "labels.luck"
    program.write_text("fun small x = (0 < x && x < 4) !x && collect {x == 1} True\n")
    result = get_json_output("dist", program)
    assert len(result["outcomes"]) == 3
    assert [outcome["p"] for outcome in result["labels"]["outcomes"]] == ["2/3", "1/3"]
    assert "@labels in small: π, exact; ρ under local, exact" in get_output(
        "dist", program, "--strategy", "local"
    )
    assert "labels" not in get_json_output("dist", program, "--feature", "x")


def test_an_endless_query_gives_bounds():
    result = get_json_output("dist", "endless.luck", "flips 0")
    masses = [result[name] for name in ("omitted", "fail", "diverge", "unexplored")]
    assert result["method"] == "bounds"
    assert sum(mpq(p) for p in [*masses, *(outcome["p"] for outcome in result["outcomes"])]) == 1


def test_the_range_and_the_depth_reach_the_query(tmp_path):
    program = tmp_path / "any.luck"
    program.write_text("sig any :: [Int] -> Bool\nfun any xs = True\n")
    result = get_json_output("dist", program, "--int-range", "-1..0", "--depth", 2)
    assert {outcome["value"] for outcome in result["outcomes"]} == {"[]", "[-1]", "[0]"}


def test_traces():
    traces = get_json_output("traces", "choice_tree.luck", "nested")["traces"]
    assert [(trace["p"], trace["value"]) for trace in traces] == [
        ("1/15", None),
        ("1/10", "V1"),
        ("1/3", None),
        ("1/2", "V2"),
    ]
    assert traces[0]["choices"] == [[0, 2, "1/2"], [0, 2, "1/3"], [0, 2, "2/5"]]
    assert "Lo (0, 2, 1/2) → Lo (0, 2, 1/3) → Hi (1, 2, 3/5)" in get_output(
        "traces", "choice_tree.luck", "nested"
    )


def test_profile_gives_branch_frequencies():
    branches = get_json_output("profile", "choice_tree.luck", "trap")["branches"]
    assert sorted(Fraction(branch["times"]) for branch in branches) == [Fraction(1, n) for n in (6, 3, 2, 2)]
    assert "66.67%" in get_output("profile", "choice_tree.luck", "trap")


def test_compare():
    arguments = ("compare", "choice_tree.luck", "trap", "--strategy", "restart", "--strategy", "parent")
    restart, parent = get_json_output(*arguments)["strategies"]
    assert (restart["strategy"], restart["steps"], restart["kl"]) == ("restart", "4", 0)
    assert (parent["absorbing"], parent["steps"], parent["kl"]) == (False, None, None)
    text = get_output(*arguments, "--lambda", "0.5")
    assert "The cheapest is restart, at 2 (exact)." in text
    assert "choice_tree.luck:21:" in text


def test_the_rows_of_q_and_r_sum_to_1():
    arguments = ("chain", "choice_tree.luck", "nested", "--strategy", "restart")
    chain = get_json_output(*arguments)
    sums = [0] * len(chain["transient"])
    for row, _, p in chain["q"] + chain["r"]:
        sums[row] += Fraction(p)
    assert sums == [1] * 5
    assert sorted(state["label"] for state in chain["final"]) == ["V1", "V2"]
    assert "States: 5 transient, 2 at a success" in get_output(*arguments)


@pytest.mark.parametrize(
    ("expression", "value"),
    [("bst 2 0 4 (Node 1 Empty Empty)", "True"), ("-height (Node 1 Empty Empty)", "-1"), ("-7", "-7")],
)
def test_eval(expression, value):
    assert get_output("eval", "bst.luck", expression) == value + "\n"


def test_samples_repeat_by_seed_and_satisfy_the_predicate():
    arguments = ("sample", "bst.luck", "bst 4 0 9", "-n", 30)
    run = get_json_output(*arguments)
    values = [sample["value"] for sample in run["samples"]]
    assert len(values) == 30 and len(set(values)) > 1
    assert get_output(*arguments, "--seed", run["seed"]).splitlines() == values
    assert get_output("eval", "bst.luck", " && ".join(f"bst 4 0 9 ({value})" for value in values)) == "True\n"


def test_no_samples():
    assert get_output("sample", "bst.luck", "bst 4 0 9", "-n", 0) == ""
    assert get_json_output("sample", "bst.luck", "bst 4 0 9", "-n", 0)["samples"] == []


def test_check_continues_after_an_invalid_file(tmp_path):
    (tmp_path / "bad.luck").write_text("fun f = 1 + tru\n")
    (tmp_path / "good.luck").write_text("fun f = True\n")
    assert get_output("check", "good.luck", cwd=tmp_path) == "1 file checked: no problems\n"
    output, errors = run_luck("check", "absent.luck", "bad.luck", "good.luck", cwd=tmp_path, status=1)
    assert output == "3 files checked: 2 errors\n"
    assert errors.startswith("absent.luck:1:1: error:")
    assert "  1 | fun f = 1 + tru\n    |             ^^^\n" in errors
    output, _ = run_luck("check", "bad.luck", "--json", cwd=tmp_path, status=1)
    (diagnostic,) = json.loads(output)["diagnostics"]
    assert (diagnostic["line"], diagnostic["column"], diagnostic["endColumn"]) == (1, 13, 16)
