import re

import pytest
from lsprotocol import types

from tests.server.harness import read_case

QUERY = "bst 2 0 3"
BST = f"-- >>> $0{QUERY}\n" + read_case("bst.luck")


def get_hints(file):
    """Each hint's label, by the line that it is on."""
    found = {}
    for line in file.render_hints().splitlines():
        if labels := re.findall("«(.*?)»", line):
            found[re.sub("«.*?»", "", line).strip()] = labels
    return found


def open_computed(editor, text, query=QUERY, **where):
    """A file with the budget off, after a click on the lens and the profile that follows."""
    editor.configure(budget=0)
    file = editor.open(text, **where)
    file.execute_command("luck.distribution", query=query)
    file.wait_for_state(query, "current")
    editor.retry_until(lambda: re.search(r"«[0-9.]+%»", file.render_hints()))
    return file


def test_hints_give_the_summary_the_branches_and_the_failures(any_editor):
    found = get_hints(open_computed(any_editor, BST.replace("((low", "(* 🎲 *) ((low")))
    (summary,) = found.pop(f"-- >>> {QUERY}")
    assert all(part in summary for part in ("exact", "5 values", "∅ 1/3", "Empty at 1/3"))
    # A run takes `Empty` 1/3 + 2/3 · (1/2 + 3/4 · 1/2) = 11/12 times, and `Node` 2/3 + 7/12 = 15/12 times.
    assert found == {
        "| 1 % Empty -> True": ["42.31%"],
        "| size % Node x l r ->": ["57.69%"],
        "(* 🎲 *) ((low < x && x < high) !x)": ["100% of ∅: no integer fits"],
    }


def test_only_the_hints_in_the_range_are_sent(editor):
    file = open_computed(editor, BST)

    def get_labels(first, last):
        within = types.Range(file.get_position(first), file.get_position(last))
        found = editor.request(types.TEXT_DOCUMENT_INLAY_HINT, types.InlayHintParams(file.id, within))
        return [hint.label for hint in found]

    branch = file.text.index("| 1 % Empty")
    assert get_labels(branch, file.text.index("\n", branch)) == ["42.31%"]
    (summary,) = get_labels(0, branch - 1)
    assert "5 values" in summary


def test_the_hover_on_a_query_is_its_table_in_a_fenced_block(editor):
    hover = open_computed(editor, BST).get_hover()
    assert re.search(r"^```text\n", hover, re.MULTILINE)
    assert re.search(r"^ *1/3 +33.33% +█+ +Empty$", hover, re.MULTILINE)
    assert re.search(r"^ *1/12 .* Node 1 Empty \(Node 2 Empty Empty\)$", hover, re.MULTILINE)
    assert re.search(r"% +main.luck:11:22: no integer fits: x < high$", hover, re.MULTILINE)


def test_the_hover_on_a_draw_is_its_distribution(editor):
    text = "fun f n x = case n of | True -> (0 < x && x < 3) !$0x | False -> x == 7 end"
    hover = open_computed(editor, text, "f").get_hover()
    assert "1/2 (0.5) on average" in hover
    assert re.search(r"1/2 +50.00% +█+ +each of 1..2", hover)


def test_a_cheap_query_refreshes_by_itself(editor):
    editor.configure(budget=30)
    file = editor.open(BST)
    file.wait_for_state(QUERY, "current")
    editor.requests.clear()
    file.replace("1 % Empty", "2 % Empty")
    file.wait_for_state(QUERY, "current", "stale", "current")
    assert "Empty at 1/2" in editor.results[-1].summary
    assert "Empty at 1/2" in file.render_hints()
    assert types.WORKSPACE_INLAY_HINT_REFRESH in editor.requests


def test_an_editor_that_asks_only_once_gets_the_figures(start_editor):
    editor = start_editor(capabilities=types.ClientCapabilities(), options={"budget": 30})
    file = editor.open(BST)
    assert "«42.31%»" in file.render_hints()
    file.replace("1 % Empty", "2 % Empty")
    assert "Empty at 1/2" in file.render_hints()


def test_a_stale_result_is_gone_at_once_and_an_undo_brings_it_back(editor):
    file = open_computed(editor, BST)
    before = file.render_hints()
    file.replace("1 % Empty", "2 % Empty")
    assert file.render_hints() == file.text
    assert "1/3" not in file.get_hover()
    file.wait_for_state(QUERY, "stale")
    file.replace("2 % Empty", "1 % Empty")
    assert file.render_hints() == before


def test_a_result_follows_edits_that_touch_nothing_that_it_calls(editor):
    file = open_computed(editor, BST)
    before = get_hints(file)
    file.replace("sig bst", "-- A comment.\n\nfun broken = (\nsig bst")
    file.replace("1 + nodes l", "2 + nodes l")
    assert get_hints(file) == before
    assert file.execute_command("luck.queries")["queries"][0]["state"] == "current"
    (blame,) = file.execute_command("luck.distribution", query=QUERY)["blame"]
    assert file.get_text(blame["location"]["range"]) == "x < high"
    assert file.get_states(QUERY) == ["current"]


@pytest.mark.parametrize("setting", [{"depth": 1}, {"intRange": [0, 1]}, {"strategy": "local"}])
def test_a_setting_makes_a_result_stale(editor, setting):
    file = open_computed(editor, BST)
    editor.configure(budget=0, **setting)
    file.wait_for_state(QUERY, "stale")
    assert file.render_hints() == file.text


def test_other_questions_do_not_replace_the_result(editor):
    file = open_computed(editor, BST)
    before = file.render_hints(), file.get_hover()
    for fields in (
        {"feature": "nodes tree"},
        {"top": 1},
        {"top": "all"},
        {"depth": 1},
        {"strategy": "local"},
    ):
        file.execute_command("luck.distribution", query=QUERY, **fields)
        assert (file.render_hints(), file.get_hover()) == before
    assert file.get_states(QUERY) == ["current"]


def test_a_slow_query_waits_for_the_lens(editor):
    editor.configure(budget=0.001)
    file = editor.open("-- >>> $0bst 16 0 60\n" + read_case("bst.luck"))
    editor.retry_until(lambda: "too slow" in file.render_hints())
    assert "Compute distribution" in file.get_hover()
    file.execute_command("luck.distribution", query="bst 16 0 60")
    assert "exact" in file.render_hints()


def test_hints_describe_the_query_in_focus_while_its_line_is_edited(editor):
    editor.configure(budget=30)
    file = editor.open("-- >>> bst 2 0 3\n-- >>> bst 1 0 3\n" + read_case("bst.luck"))
    editor.retry_until(lambda: "Empty«42.31%»" in file.render_hints())
    file.execute_command("luck.focus", query="bst 1 0 3")
    editor.retry_until(lambda: "Empty«50.00%»" in file.render_hints())
    file.wait_for_state("bst 1 0 3", "current")
    file.replace("bst 1 0 3", "bst 1 0 4")
    assert file.execute_command("luck.queries")["focus"] == "bst 1 0 4"
    file.wait_for_state("bst 1 0 3", "none")


def test_an_included_file_shows_its_includers_figures(editor):
    library = editor.open(read_case("bst.luck"), "Trees.luck")
    editor.configure(budget=30)
    editor.open(f'include "Trees"\n-- >>> {QUERY}\n')
    assert editor.retry_until(lambda: "Empty«42.31%»" in library.render_hints())


def test_an_error_at_run_time_is_a_diagnostic_on_the_query(editor):
    editor.configure(budget=30)
    file = editor.open("-- >>> part 0\nfun part n x = x == 6 / n\n")
    file.wait_for_state("part 0", "failed")
    file.edit(0, 0, "\n")
    (error,) = file.wait_for_diagnostics(bool)
    assert file.get_text(error.range) == "part 0"
    assert file.get_text(error.related_information[0].location.range) == "6 / n"
    file.replace("6 / n", "6 + n")
    assert file.wait_for_diagnostics() == []


def test_a_failure_in_the_querys_own_text_has_no_location_in_the_file(editor):
    editor.configure(budget=30)
    query = "0 < ?x && ?x < 3 && ?x == 1 || False"
    file = editor.open(f"-- >>> {query}\n")
    file.wait_for_state(query, "current")
    file.edit(0, 0, "\n")
    assert list(get_hints(file)) == [f"-- >>> {query}"]
    assert {
        blame["location"] for blame in file.execute_command("luck.distribution", query=query)["blame"]
    } == {None}


def test_source_text_stays_text_in_a_hover(editor):
    query = "f (* ``` `[a](b) *) 2"
    file = open_computed(
        editor, f"-- >>> $0{query}\nfun f n b = case b of | n % $1True -> True | False -> True end", query
    )
    assert "````text\n" in file.get_hover()
    assert f"````{query}````" in file.get_hover(1).replace("` f", "`f").replace("2 `", "2`")
