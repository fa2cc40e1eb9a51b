import pytest
from pygls.exceptions import JsonRpcException

from tests.cli.command_runner import CASES

COIN = """-- >>> coin
fun coin b = case b of (* 🎲 *) | stop % True -> True | False -> True end
fun stop = 2
fun unused = 7
"""
TITLE = "Apply the tuned weights for a uniform distribution (b)"
TUNED = COIN.replace("| False", "| 2 % False")


def test_a_code_action_applies_the_tuned_weights(any_editor):
    file = any_editor.open(COIN)
    assert TITLE not in file.get_actions("coin")
    result = file.execute_command("luck.tune", query="coin", feature="b", uniform=True)
    assert (result["met"], result["strategy"]) == (True, "local")
    assert [outcome["p"] for outcome in result["after"]["outcomes"]] == ["1/2", "1/2"]
    assert [(each["source"], each["before"], each["after"]) for each in result["weights"]] == [
        ("False", "1", "2")
    ]
    assert file.text == COIN
    assert TITLE not in file.get_actions("unused")
    file.apply(file.get_actions("coin")[TITLE].edit)
    assert file.text == TUNED
    assert TITLE not in file.get_actions("coin")


def test_a_command_applies_them_only_to_the_text_that_was_tuned(editor):
    file = editor.open(COIN)
    file.execute_command("luck.tune", query="coin", feature="b", shares=["True=50%"])
    file.replace("= 7", "= 8")
    with pytest.raises(JsonRpcException, match="Tune again"):
        file.execute_command("luck.applyTuning")
    file.replace("= 8", "= 7")
    file.execute_command("luck.applyTuning")
    assert file.text == TUNED


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"feature": "b"}, "one target"),
        ({"uniform": True}, "Give a feature"),
        ({"feature": "b", "mean": "many"}, "not a number"),
        ({"feature": "b", "mean": 1}, "has no mean"),
    ],
)
def test_a_bad_target(editor, fields, message):
    with pytest.raises(JsonRpcException, match=message):
        editor.open(COIN).execute_command("luck.tune", query="coin", **fields)


def test_formulas_come_with_a_sweep(editor):
    file = editor.open(COIN)
    assert file.execute_command("luck.constants", query="coin") == {"constants": ["stop"]}
    result = file.execute_command("luck.distribution", query="coin", symbols=["stop"])
    assert [outcome["p"] for outcome in result["outcomes"]] == ["stop/(stop + 1)", "1/(stop + 1)"]
    stops = {stop["value"]: stop["outcomes"] for stop in result["sweeps"]["stop"]}
    assert [outcome["p"] for outcome in stops["9"]] == ["9/10", "1/10"]
    assert result["domain"] == "stop > 0"
    assert result["formulas"][0] == {"label": "True", "text": "stop/(stop + 1)"}


def test_a_sweep_includes_a_constant_of_zero(editor):
    result = editor.open(COIN.replace("= 2", "= 0")).execute_command(
        "luck.distribution", query="coin", symbols=["stop"]
    )
    first = result["sweeps"]["stop"][0]
    assert (result["symbols"], first["value"], first["recomputed"]) == ({"stop": "0"}, "0", True)
    assert [(each["value"], each["p"]) for each in first["outcomes"]] == [("False", "1")]


def test_a_sweep_is_recomputed_where_the_constant_reaches_a_comparison(editor):
    file = editor.open((CASES / "faults" / "symbolic_size.luck").read_text(encoding="utf-8"))
    result = file.execute_command("luck.distribution", query="chain limit", symbols=["limit"])
    assert result["domain"] == "limit = 2"
    assert "`size == 0`" in result["notes"][0]["message"]
    assert not any("Symbol" in row["text"] for row in result["formulas"])
    points = {point["value"]: point for point in result["sweeps"]["limit"]}
    assert [points[value]["recomputed"] for value in "123"] == [True, False, True]
    assert [outcome["p"] for outcome in points["3"]["outcomes"]] == ["1/4"] * 4


@pytest.mark.parametrize(
    ("expectation", "weight"),
    [("P(b) between 19% and 21%", "8"), ("mean(if b then 10 else 0) between 3.9 and 4.1", "3")],
)
def test_an_expectation_offers_to_tune_for_itself(editor, expectation, weight):
    file = editor.open(COIN.replace("coin\n", f"coin\n-- expect {expectation}\n", 1))
    lens = file.get_actions("expect")["Tune weights"]
    result = editor.execute_command(lens.command, **lens.arguments[0])
    assert result["met"]
    (action,) = [action for title, action in file.get_actions("expect").items() if title.startswith("Apply")]
    file.apply(action.edit)
    assert f"stop % True -> True | {weight} % False" in file.text


def test_a_missed_expectation_offers_the_closest_weights(editor):
    file = editor.open((CASES / "faults" / "digits.luck").read_text(encoding="utf-8"))
    lens = file.get_actions("expect")["Tune weights"]
    result = editor.execute_command(lens.command, **lens.arguments[0], timeout=120)
    assert not result["met"]
    assert "Weights alone cannot reach this target" in result["verdict"]
    assert result["after"]["mean"] == result["reachable"]["high"]
    assert any(title.startswith("Apply the closest weights") for title in file.get_actions("expect"))
