import os

import pytest

from luck_ls.api.module import load
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.limits import MAX_CHARACTERS
from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import check_source, read_source


def write_files(directory, **files):
    for name, text in files.items():
        (directory / f"{name}.luck").write_text(text, encoding="utf-8")
    return directory / "Main.luck"


def test_reading_strips_the_bom_and_preserves_line_breaks(tmp_path):
    (tmp_path / "a.luck").write_bytes("\ufeff-- 🎲\r\nfun f = 1\r".encode())
    assert read_source(tmp_path / "a.luck").text == "-- 🎲\r\nfun f = 1\r"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (None, "unreadable-file"),
        (b"\x89PNG\r\n", "not-text"),
        ("fun f = 1".encode("utf-16"), "not-text"),
        ("fun f = 1".encode("utf-16-le"), "not-text"),
        ("-- é".encode("latin-1"), "not-text"),
        (b" " * (MAX_CHARACTERS + 1), "too-large"),
    ],
    ids=["missing", "binary", "utf-16", "utf-16 without bom", "latin-1", "large"],
)
def test_invalid_files_are_rejected(tmp_path, content, code):
    if content:
        (tmp_path / "a.luck").write_bytes(content)
    with pytest.raises(LuckError) as raised:
        read_source(tmp_path / "a.luck")
    assert [each.code for each in raised.value.diagnostics] == [code]


def test_file_included_twice_is_loaded_once(tmp_path):
    (tmp_path / "lib").mkdir()
    write_files(tmp_path / "lib", Right='include "../Base" fun right = base + 2')
    main = write_files(
        tmp_path,
        Main='fun f x = x == left + right include "Left" include "lib/Right.luck"',
        Left='include "Base" fun left = base + 1',
        Base="fun base = 10",
    )
    module = load(main)
    assert (module.diagnostics, len(module.checked.sources)) == ([], 4)
    assert (module.query().text, module.eval("f 23")) == ("f", "True")


def test_include_cycle_reports_one_error(tmp_path):
    module = load(write_files(tmp_path, Main='include "A" fun f = a', A='include "Main" fun a = 1'))
    (error,) = module.diagnostics
    assert (error.code, error.span.text) == ("include-cycle", '"Main"')
    assert "Main.luck → A.luck → Main.luck" in error.message


def test_missing_include_reports_one_error(tmp_path):
    module = load(
        write_files(tmp_path, Main='include "Gone" sig f :: T -> Bool fun f x = g x == C fun one = 1')
    )
    assert [each.code for each in module.diagnostics] == ["missing-include"]
    assert module.eval("one") == "1"
    with pytest.raises(LuckError, match="missing-include"):
        module.query("f")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_not_included(tmp_path):
    os.mkfifo(tmp_path / "Pipe.luck")
    (error,) = load(write_files(tmp_path, Main='include "Pipe"')).diagnostics
    assert error.code == "missing-include" and "not a regular file" in error.message


def test_errors_are_located_in_the_included_file(tmp_path):
    module = load(write_files(tmp_path, Main='include "A"\nfun a = 2', A="fun a = 1\nfun b = 1 + True"))
    locations = [str(each.span).removeprefix(str(tmp_path))[1:] for each in module.diagnostics]
    assert locations == ["A.luck:2:13", "Main.luck:2:5"]


def test_an_unsaved_buffer_replaces_the_file(tmp_path):
    main = read_source(write_files(tmp_path, Main='include "A" fun f = a + 1', A="fun a = True"))
    assert [each.code for each in check_source(main).diagnostics] == ["type-mismatch"]
    assert check_source(main, lambda path: Source(str(path), "fun a = 1")).diagnostics == []
