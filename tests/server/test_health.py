from tests.server.harness import read_case


def get_codes(diagnostics):
    return [each.code for each in diagnostics]


def test_a_failed_expectation_shows_the_true_value_and_is_never_stale(start_editor):
    editor = start_editor(options={"budget": 30})
    file = editor.open(
        "-- >>> bst 2 0 3\n-- expect mean(twice tree) < 2\nfun twice t = 2 * nodes t\n"
        + read_case("bst.luck")
    )
    (found,) = file.wait_for_diagnostics(bool)
    assert (found.code, file.get_text(found.range)) == ("failed-expectation", "mean(twice tree) < 2")
    assert "is 2, but" in found.message

    file.edit(0, 0, "-- It must not flicker.\n")
    assert get_codes(file.wait_for_diagnostics()) == ["failed-expectation"]
    file.replace("2 * nodes", "3 * nodes")
    assert "is 2, but" not in str(file.wait_for_diagnostics())
    assert "is 3, but" in file.wait_for_diagnostics(bool)[0].message

    file.replace("twice tree", "twise tree")
    (found,) = file.wait_for_diagnostics()
    assert (found.code, file.get_text(found.range)) == ("unknown-name", "twise")


def test_a_warning_offers_its_edit_and_its_silencing(start_editor):
    editor = start_editor(options={"budget": 30})
    text = "-- >>> $0f\nfun f x = (0 <= x && x < 100) !x && x < 10\n"
    for name, title, expected in (
        ("moved.luck", "Move `!x` after `x < 10` (∅ falls from 90.00% to 0%)", "100) && x < 10 !x\n"),
        ("quiet.luck", "Allow wasted-work for this query", "-- >>> f\n-- allow wasted-work\n"),
    ):
        file = editor.open(text, name)
        (found,) = file.wait_for_diagnostics(bool)
        assert file.get_text(found.related_information[0].location.range) == "x < 10"
        file.apply(file.get_actions()[title].edit)
        assert expected in file.text
        assert file.wait_for_diagnostics() == []


def test_an_expectation_of_a_slow_query_is_marked_as_not_checked(start_editor):
    editor = start_editor(options={"budget": 0.05})
    file = editor.open("-- >>> bst 512 0 900\n-- expect fail < 1%\n" + read_case("bst.luck"))
    assert "Not checked yet" in file.wait_for_diagnostics(bool)[0].message


def test_why(editor):
    file = editor.open(read_case("bst.luck"))
    assert file.execute_command("luck.why", query="bst 2 0 3", value="Empty")["p"] == "1/3"
    found = file.execute_command("luck.why", query="bst 2 0 3", value="Node 7 Empty Empty", show=True)
    assert file.get_text(found["obstacles"][0]["location"]["range"]) == "x < high"
    assert "7 < 3" in found["text"]
    assert "rejects" in editor.wait_until(lambda: editor.messages)[-1]
