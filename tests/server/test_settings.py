import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.server.harness import read_case

ABOVE = "fun above x = 0 < x"
STRATEGY = """\
from luck_ls.backtracking.strategy import Follow, Strategy

print("This must not reach the protocol's streams.")

class Mine(Strategy):
    def initial_memory(self, root):
        return root

    def transitions(self, node, memory):
        return [(memory, memory, 1)] if node.failed else Follow(memory)
"""


def count_valuations(file):
    return file.execute_command("luck.distribution")["valuations"]


def test_later_settings_override_the_first_field_by_field(start_editor):
    editor = start_editor(options={"intRange": [0, 5], "strategy": "restart"})
    file = editor.open(ABOVE)
    assert count_valuations(file) == "5"
    editor.configure(intRange=[0, 7])
    assert count_valuations(file) == "7"
    assert file.execute_command("luck.queries")["strategy"] == "restart"
    editor.client.set_configuration({"intRange": [0, 9]}, section="luck")
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
    assert editor.retry_until(lambda: count_valuations(file) == "9")


def test_a_client_with_no_capabilities_is_sent_no_requests(start_editor):
    editor = start_editor(capabilities=types.ClientCapabilities())
    editor.configure(intRange=[0, 7], strategy="local")
    file = editor.open(ABOVE)
    assert count_valuations(file) == "7"
    file.wait_for_state("above", "current")
    assert (editor.requests, editor.client.progress_reports) == ([], {})


@pytest.mark.parametrize(
    "bad", [{"intRange": "wide"}, {"depth": -1}, {"budget": "1"}, {"memory": 1}, {"strategy": "locl"}]
)
def test_a_bad_setting_gives_one_message_and_the_default(editor, bad):
    editor.configure(**bad)
    assert count_valuations(editor.open(ABOVE)) == "42"
    (message,) = editor.messages
    assert f"`{next(iter(bad))}`" in message


def test_a_users_strategy_runs_only_as_the_setting(start_editor):
    editor = start_editor()
    editor.write("mine.py", STRATEGY)
    file = editor.open(read_case("choice_tree.luck"))
    for command, fields in [
        ("luck.distribution", {"strategy": "mine.py:Mine"}),
        ("luck.pickStrategy", {"strategy": "mine.py:Mine"}),
        ("luck.compare", {"strategies": ["mine.py:Mine"]}),
    ]:
        with pytest.raises(JsonRpcException, match="setting"):
            file.execute_command(command, query="nested", **fields)

    editor.configure(strategy="mine.py:Mine")
    assert file.execute_command("luck.distribution", query="nested")["steps"] == "31/9"
    compared = [row["strategy"] for row in file.execute_command("luck.compare", query="nested")["strategies"]]
    assert {"Mine", "local"} <= set(compared)

    file.wait_for_state("nested", "current")
    editor.write("mine.py", STRATEGY.replace("[(memory,", "[(node.parent,"))
    editor.wait_until(lambda: "stale" in file.get_states("nested"))
    assert file.execute_command("luck.distribution", query="nested")["steps"] == "14/3"
    editor.write("mine.py", "1 / 0")
    with pytest.raises(JsonRpcException, match=r"mine\.py:1"):
        file.execute_command("luck.distribution", query="nested")
