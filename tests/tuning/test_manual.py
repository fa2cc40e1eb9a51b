"""The steps of docs/tuning.md, in order."""

import doctest
import re
import shlex
import shutil

import pytest

from tests.cli.command_runner import ROOT, run_luck

PAGE = ROOT / "docs" / "tuning.md"
BLOCKS = re.findall(
    r"^```(luck|console)\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    for example in "tuning/logic.luck", "dice.luck":
        shutil.copy(ROOT / "examples" / example, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_from_a_warning_to_a_check_in_ci(working_directory):
    file = working_directory / "logic.luck"
    original = file.read_text(encoding="utf-8")
    for kind, text in BLOCKS:
        first, _, rest = text.partition("\n")
        if kind == "console":
            output, errors = run_luck(*shlex.split(first)[2:], cwd=working_directory)
            assert doctest.OutputChecker().check_output(rest, errors + output, doctest.ELLIPSIS), (
                errors + output
            )
        elif rest.startswith("-- expect"):
            file.write_text(file.read_text(encoding="utf-8").replace(f"{first}\n", text), encoding="utf-8")
            untuned = original.replace(f"{first}\n", text)
        else:
            assert text in file.read_text(encoding="utf-8")

    assert run_luck("check", file)[1] == ""
    file.write_text(untuned, encoding="utf-8")
    assert "[failed-expectation]" in run_luck("check", file, status=1)[1]


def test_from_python():
    results = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (results.failed, results.attempted > 0) == (0, True)
