import os

import pytest

from tests.cli.command_runner import get_output, run_luck

UNFORMATTED, FORMATTED = b"fun  f x=x", b"fun f x = x\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a b.luck"
    path.write_bytes(UNFORMATTED)
    return path


def test_prints_the_changed_files(file):
    assert get_output("fmt", file) == f"formatted {file}\n"
    assert file.read_bytes() == FORMATTED
    assert get_output("fmt", file) == get_output("fmt", "--check", file) == ""
    assert list(file.parent.iterdir()) == [file]


def test_check_writes_nothing(file):
    assert run_luck("fmt", "--check", file, status=1) == (f"would format {file}\n", "")
    assert file.read_bytes() == UNFORMATTED


def test_preserves_the_bom_and_line_endings(file):
    file.write_bytes("\ufeff-- 😀\r\nfun f x=x".encode())
    get_output("fmt", file)
    assert file.read_bytes() == "\ufeff-- 😀\r\nfun f x = x\r\n".encode()


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [(b"fun  g = 1\nfun f = (", "bad.luck:2:"), (b"fun  g = 1 (*", "never ends"), (b"\xff\xfe", "UTF-8")],
)
def test_reports_an_invalid_file_and_continues(file, content, expected_error):
    bad = file.with_name("bad.luck")
    bad.write_bytes(content)
    assert expected_error in run_luck("fmt", bad, file, status=1)[1]
    assert (bad.read_bytes(), file.read_bytes()) == (content, FORMATTED)


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_preserves_symlinks_and_permissions(file):
    link = file.with_name("link.luck")
    link.symlink_to(file)
    file.chmod(0o640)
    get_output("fmt", link)
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (True, FORMATTED, 0o640)


def test_failed_write_preserves_the_file(file):
    resource = pytest.importorskip("resource")
    _, errors = run_luck(
        "fmt",
        file,
        status=1,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4)),
    )
    assert "cannot write" in errors
    assert file.read_bytes() == UNFORMATTED
    assert list(file.parent.iterdir()) == [file]
