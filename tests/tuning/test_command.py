"""`luck tune` and `luck dist --symbol`."""

import codecs
import os

import pytest
import sympy

from luck_ls.api.module import load
from tests.cli.command_runner import CASES, get_json_output, get_output, run_luck

MAIN = (
    'include "Other"\r\n-- 🎲\r\nfun f a b =\r\n\tother a && case b of | 9 % True -> True | False -> True end'
)
OTHER = "fun stop = 3\nfun other a = case a of | stop % True -> True | False -> True end\n"


@pytest.fixture
def main(tmp_path):
    (tmp_path / "Other.luck").write_text(OTHER, encoding="utf-8")
    path = tmp_path / "main.luck"
    path.write_bytes(codecs.BOM_UTF8 + MAIN.encode())
    return path


def test_write_changes_only_the_weights(main):
    main.chmod(0o640)
    before, mode = main.read_bytes(), main.stat().st_mode
    assert "Add --write" in get_output("tune", main, "--feature", "b", "--uniform")
    assert main.read_bytes() == before
    result = get_json_output("tune", main, "--feature", "b", "--uniform", "--write")
    assert (result["met"], result["written"], result["error"]) == (True, True, "0")
    assert (main.read_bytes(), main.stat().st_mode) == (before.replace(b"9 %", b"1 %"), mode)
    assert sorted(path.name for path in main.parent.iterdir()) == ["Other.luck", "main.luck"]


def test_an_included_file_is_unchanged(main):
    output, _ = run_luck("tune", main, "--feature", "a", "--uniform", "--write", status=1)
    assert "Target missed." in output
    assert "No weight in this file affects the feature." in output
    assert main.with_name("Other.luck").read_text(encoding="utf-8") == OTHER


def test_a_missed_target_is_written_only_with_force(tmp_path):
    path = tmp_path / "missed.luck"
    original = (CASES / "faults" / "tune_missed.luck").read_bytes()
    path.write_bytes(original)
    arguments = "tune", path, "formula 3", "--feature", "@size", "--mean", "400"
    assert "Add --write --force" in run_luck(*arguments, status=1)[0]
    output, _ = run_luck(*arguments, "--write", status=1)
    assert "Weights alone cannot reach this target." in output
    assert "Add --force" in output
    with pytest.raises(ValueError, match="force=True"):
        load(path).query("formula 3").tune("@size", mean=400).write()
    assert path.read_bytes() == original

    result = get_json_output(*arguments, "--write", "--force")
    assert (result["met"], result["written"], result["unreachable"]) == (False, True, True)
    mean = load(path).query("formula 3").distribution("local", feature="@size").mean
    assert str(mean) == result["after"]["mean"] == result["reachable"]["high"]
    assert mean > 6.975


def test_float_underflow_gives_no_warning():
    arguments = "zeros 160", "--depth", "200", "--feature", "@size", "--mean", "2", "--strategy", "restart"
    output, errors = run_luck("tune", CASES / "faults" / "zeros.luck", *arguments, status=1)
    assert "The feature is always 160." in output
    assert errors == ""


def test_a_failed_write_leaves_the_file_unchanged(main, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError("No space left on device")

    before, tuning = main.read_bytes(), load(main).query().tune("b", uniform=True)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        tuning.write()
    assert main.read_bytes() == before
    assert len(list(main.parent.iterdir())) == 2


def test_a_concurrent_edit_is_preserved(main):
    tuning = load(main).query().tune("b", uniform=True)
    main.write_text("fun f = True", encoding="utf-8")
    with pytest.raises(OSError, match="changed since"):
        tuning.write()
    assert main.read_text(encoding="utf-8") == "fun f = True"


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--uniform", "--mean", "1"],
        ["--mean", "nan"],
        ["--mean", "1e999999999"],
        ["--share", "True"],
        ["--share", "True=0.7", "--share", "False=0.7"],
        ["--uniform", "--tolerance", "0"],
    ],
)
def test_a_bad_target_is_a_usage_error(main, options):
    assert "Error:" in run_luck("tune", main, "--feature", "b", *options, status=2)[1]


def test_symbolic_probabilities_sum_to_one(main):
    result = get_json_output("dist", main, "--symbol", "stop", "--top", "3")
    figures = [*(outcome["p"] for outcome in result["outcomes"]), result["omitted"], result["fail"]]
    assert figures[0] == "9*stop/(10*(stop + 1))"
    assert sympy.simplify(sum(map(sympy.sympify, figures))) == 1
