import sys
from pathlib import Path

from tests.server.harness import read_case

ROOT = Path(__file__).parents[2]
SERVE = f"import sys; sys.path.append({str(ROOT)!r}); from tests.server.extensions import serve; serve()"


def test_an_inspection_gives_diagnostics_with_fixes_beside_features_that_fail(start_editor):
    editor = start_editor(command=[sys.executable, "-c", SERVE], options={"budget": 30})
    file = editor.open("-- >>> $0bst 2 0 3\n" + read_case("bst.luck"))
    (found,) = file.wait_for_diagnostics(bool)
    assert (found.message, file.get_text(found.range)) == ("1/3 of the runs fail", "bst 2 0 3")
    assert "Empty" in file.get_hover()

    file.edit(0, 0, "-- It must not flicker.\n")
    (found,) = file.wait_for_diagnostics()
    assert file.get_text(found.range) == "bst 2 0 3"

    file.replace("1 % Empty", "2 % Empty")
    assert "1/3" not in str(file.wait_for_diagnostics())
    assert file.wait_for_diagnostics(bool)[0].message != found.message

    actions = file.get_actions()
    assert "Compute distribution" in actions
    file.apply(actions["Widen the range"].edit)
    assert "-- >>> bst 1 0 3\n" in file.text
    assert file.wait_for_diagnostics() == []


def test_an_inspection_runs_again_only_with_more_time(start_editor, tmp_path):
    editor = start_editor(command=[sys.executable, "-c", SERVE], options={"budget": 30, "timeout": 60})
    file = editor.open("-- >>> bst 1 0 3\n-- >>> bst 2 0 3\n" + read_case("bst.luck"))
    file.wait_for_diagnostics(bool)
    log = tmp_path / "main.luck.log"

    def read_next_runs():
        editor.wait_until(log.read_text)
        runs = log.read_text().splitlines()
        log.write_text("")
        return runs

    assert read_next_runs() == ["bst 1 0 3 in 30 s", "bst 2 0 3 in 30 s"]
    file.edit(0, 0, "-- A remark.\n")
    assert file.wait_for_diagnostics()
    file.execute_command("luck.distribution", query="bst 1 0 3")
    assert read_next_runs() == ["bst 1 0 3 in 60 s"]
