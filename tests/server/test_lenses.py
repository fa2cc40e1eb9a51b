from lsprotocol import types

from tests.server.harness import read_case

PROGRAM = """\
-- >>> $0below 3
fun below n x = 0 <= x && x < n

fun coin b = if b then True else True

fun double n = n + n
"""


def get_titles_by_line(file):
    lines = {}
    for lens in file.get_lenses():
        lines.setdefault(file.text.split("\n")[lens.range.start.line], []).append(lens.command.title)
    return lines


def click_lens(file, title):
    command = next(lens.command for lens in file.get_lenses() if lens.command.title == title)
    assert command.command in file.editor.capabilities.execute_command_provider.commands
    params = types.ExecuteCommandParams(command.command, command.arguments)
    return file.editor.request(types.WORKSPACE_EXECUTE_COMMAND, params)


def test_queries_and_runnable_functions_have_lenses(editor):
    lines = get_titles_by_line(editor.open(PROGRAM))
    assert lines.keys() == {"-- >>> below 3", "fun coin b = if b then True else True"}
    assert lines["-- >>> below 3"][:4] == [
        "Compute distribution",
        "Strategy: none",
        "Compare strategies",
        "Sample",
    ]
    assert lines["fun coin b = if b then True else True"] == lines["-- >>> below 3"][:4]


def test_every_lens_is_a_code_action_and_tells_its_answer(editor):
    file = editor.open(PROGRAM)
    offered = [action for action in file.get_actions().values() if isinstance(action, types.Command)]
    assert offered == [lens.command for lens in file.get_lenses() if lens.range.start.line == 0]
    assert click_lens(file, "Compute distribution")["valuations"] == "3"
    assert click_lens(file, "Compare strategies")["strategies"]
    assert len(click_lens(file, "Sample")["samples"]) == 10
    assert [message.startswith("below 3: ") for message in editor.messages] == [True] * 3


def test_a_function_with_integer_parameters_leads_to_a_small_query(editor):
    file = editor.open(read_case("bst.luck").replace("\n", "\r\n"))
    assert [lens.command.title for lens in file.get_lenses()] == ["Compute distribution…"]
    query = click_lens(file, "Compute distribution…")["query"]
    assert f"\r\n-- >>> {query}\r\nsig bst ::" in file.text
    assert "Compute distribution…" not in [lens.command.title for lens in file.get_lenses()]
    result = click_lens(file, "Compute distribution")
    assert result["unknowns"] == ["tree"]
    assert 1 < int(result["valuations"]) < 10_000


def test_a_query_added_in_the_middle_of_a_line_leaves_the_code_whole(editor):
    file = editor.open("fun one = 1 fun below n x = one <= x && x < n")
    query = file.execute_command("luck.addQuery", function="below")["query"]
    assert [entry["query"] for entry in file.execute_command("luck.queries")["queries"]][:1] == [query]
    assert file.execute_command("luck.distribution", query=query)["unknowns"] == ["x"]


def test_the_strategy_lens_asks_and_then_shows_rho(start_editor):
    editor = start_editor(options={"budget": 30})
    file = editor.open("-- >>> $0nested\n" + read_case("choice_tree.luck"))
    assert click_lens(file, "Strategy: none") == {"strategy": None}
    editor.choose = lambda params: next(action for action in params.actions if action.title == "restart")
    assert click_lens(file, "Strategy: none") == {"strategy": "restart"}
    editor.wait_until(lambda: types.WORKSPACE_CODE_LENS_REFRESH in editor.requests)
    assert "Strategy: restart" in file.get_actions()
    assert editor.retry_until(lambda: "5/6" in file.get_hover())
    assert file.execute_command("luck.distribution", query="nested")["strategy"] == "restart"
    assert file.execute_command("luck.distribution", query="nested", strategy=None)["strategy"] is None
    assert editor.execute_command("luck.pickStrategy", strategy=None) == {"strategy": None}
    assert "5/6" not in file.get_hover()
