"""The states of `expect` and `test` lines."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.server.harness import read_case

PROGRAM = """\
-- >>> below 5
-- expect $0P(x < 1) == 1/5
-- expect mean(twice x) > 9
-- test x < 5
-- test x < 3
fun below n x = 0 <= x && x < n
fun twice x = 2 * x
"""
DECIDED_STATES = ("passed", "failed", "passed", "failed")
ENDLESS_PROGRAM = """\
-- >>> slow
-- expect P(x == 1) > 50%
fun spin d n = if d == 0 then n >= 0 else spin (d-1) (2*n) && spin (d-1) (2*n+1)
fun slow x = spin 60 0 && x == 1
"""


def test_each_line_shows_its_verdict_and_a_failed_test_its_counterexample(editor):
    editor.configure(budget=30)
    file = editor.open(PROGRAM)
    file.wait_for_line_states(*DECIDED_STATES)
    hints = file.render_hints()
    assert "== 1/5«✓ passed»" in hints
    assert "test x < 3«✗ failed»" in hints
    assert "is 1/5" in file.get_hover()
    diagnostics = {each.code: each for each in file.wait_for_diagnostics(lambda found: len(found) >= 2)}
    assert file.get_text(diagnostics["failed-test"].range) == "x < 3"
    assert "fails on x = 3" in diagnostics["failed-test"].message


def test_only_an_edit_to_what_a_line_calls_discards_its_verdict(editor):
    editor.configure(budget=0)
    file = editor.open(PROGRAM)
    file.wait_for_line_states(*["unchecked"] * 4)
    assert file.render_hints().count("not checked") == 4
    file.execute_command("luck.distribution", query="below 5")
    file.wait_for_line_states(*DECIDED_STATES)

    file.edit(0, 0, "fun unrelated = (\n")
    file.replace("2 * x", "5 * x")
    file.wait_for_line_states("passed", "unchecked", "passed", "failed")
    (failure,) = (each for each in file.wait_for_diagnostics() if each.code.startswith("failed"))
    assert file.get_text(failure.range) == "x < 3"
    file.replace("x < n", "x < m")
    file.wait_for_line_states(*["unchecked"] * 4)
    file.replace("x < m", "x < n")
    file.wait_for_line_states("passed", "unchecked", "passed", "failed")


def test_a_cancelled_check_is_not_checked_and_can_run_again(editor):
    editor.configure(budget=0, timeout=600)
    file = editor.open(ENDLESS_PROGRAM)
    for command in ("luck.distribution", "luck.check", "luck.distribution"):
        pending = editor.start_command(command, uri=file.uri, query="slow")
        file.wait_for_line_states("checking")
        editor.execute_command("luck.cancel")
        file.wait_for_line_states("unchecked")
        editor.wait_until(pending[1].done)
    assert "Not checked" in file.wait_for_diagnostics(bool)[0].message


def test_a_line_that_reaches_its_timeout_is_undecided(editor):
    editor.configure(budget=0)
    file = editor.open(ENDLESS_PROGRAM)
    (check,) = file.execute_command("luck.check", timeout=0.2)["checks"]
    assert check["state"] == "undecided"
    assert "«? undecided»" in file.render_hints()


def test_a_closed_file_is_listed_and_checked(editor):
    uri = editor.write("closed.luck", PROGRAM.replace("$0", ""))
    assert [each["state"] for each in editor.execute_command("luck.checks", uri=uri)["checks"]] == [
        "unchecked"
    ] * 4
    assert (
        tuple(each["state"] for each in editor.execute_command("luck.check", uri=uri)["checks"])
        == DECIDED_STATES
    )
    with pytest.raises(JsonRpcException, match="No `expect` or `test` line matches"):
        editor.execute_command("luck.check", uri=uri, line="test False")


def test_a_failing_line_offers_an_edit_that_makes_it_pass(editor):
    editor.configure(budget=30)
    file = editor.open("-- >>> f\n-- expect $0fail < 10%\nfun f x = (0 <= x && x < 100) !x && x < 10\n")
    file.wait_for_line_states("failed")
    file.edit(0, 0, "-- A remark.\n")
    actions = editor.retry_until(
        lambda: [each for title, each in file.get_actions().items() if "becomes" in title]
    )
    file.apply(actions[0].edit)
    file.wait_for_line_states("passed")


def test_a_line_is_decided_while_the_distribution_is_still_improving(editor):
    editor.configure(budget=0, timeout=600)
    query = "bst 4096 0 5000"
    file = editor.open(f"-- >>> {query}\n-- test tree == Empty\n" + read_case("bst.luck"))
    pending = editor.start_command("luck.distribution", uri=file.uri, query=query, samples=10**9)
    file.wait_for_line_states("failed")
    assert not pending[1].done()
    editor.cancel(pending)
    editor.wait_until(pending[1].done)
