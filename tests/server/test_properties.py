from pygls.exceptions import JsonRpcException
from pytest import raises

from tests.server.test_lenses import click_lens

PROGRAM = """\
-- >>> below 5
-- Not a property.
-- test $0x < 3
fun below n x = 0 <= x && x < n
"""


def test_a_written_property_has_a_lens_and_an_action(editor):
    file = editor.open(PROGRAM)
    assert [lens.range.start.line for lens in file.get_lenses() if lens.command.command == "luck.check"] == [
        2
    ]
    assert "Test property" in file.get_actions()
    (check,) = click_lens(file, "Test property")["checks"]
    assert check["state"] == "failed"
    assert editor.messages[-1].startswith(
        "x < 3: fails on x = 3. Chance that one test fails, under local: 2/5"
    )


def test_an_error_in_the_property_has_a_location(editor):
    file = editor.open(PROGRAM + "fun inverse x = 6 / x\n")
    found = file.execute_command("luck.test", query="below 5", property="inverse x > 0")
    assert (found["counterexample"], found["error"]["source"]) == ("0", "6 / x")
    assert found["error"]["location"]["range"]["start"]["line"] == 4


def test_the_property_is_required(editor):
    with raises(JsonRpcException, match="`property` is required"):
        editor.open(PROGRAM).execute_command("luck.test", query="below 5")


def test_only_a_default_limit_is_exceeded(editor):
    file = editor.open("fun positive x = x > 0\n")
    arguments = {"query": "positive", "property": "x < 100", "n": 20}
    assert file.execute_command("luck.test", **arguments)["counterexample"] == "100"
    result = file.execute_command("luck.test", intRange=[-42, 42], **arguments)
    assert (result["status"], result["explicitLimits"]) == ("holds", ["intRange"])


def test_a_misspelled_test_has_a_quick_fix_and_is_then_type_checked(editor):
    file = editor.open(PROGRAM.replace("test $0x < 3", "$0Test x < nosuch"))
    assert [each.code for each in file.wait_for_diagnostics(bool)] == ["misspelled-directive"]
    file.apply(file.get_actions()["Change to `test`"].edit)
    (diagnostic,) = file.wait_for_diagnostics()
    assert (diagnostic.code, file.get_text(diagnostic.range)) == ("unknown-name", "nosuch")
