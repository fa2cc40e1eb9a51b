"""A bad program gets a located message and status 1."""

import pytest

from tests.cli.command_runner import run_luck


@pytest.mark.parametrize(
    ("content", "arguments", "start"),
    [
        (b"fun f x = x < ", ["dist"], "p.luck:1:"),
        (b"fun bad = 1 + True\nfun f b = b && True", ["dist"], "p.luck:1:15: error:"),
        (b"fun f b = b (* open", ["traces"], "p.luck:1:13: error:"),
        (b"\xff\xfe\x00\x01", ["dist"], "p.luck:1:1: error:"),
        (b"", ["dist"], "p.luck:1:1: error:"),
        (b"fun f x = 1 / 0 == x", ["dist"], "p.luck:1:"),
        (
            b"fun f b = b && g\nfun g = g",
            ["profile", "f", "--method", "exact"],
            "<query>:1:1: error: There is no exact profile",
        ),
        (b"fun f b = b", ["dist", "g ?x"], "<query>:1:1: error:"),
        (b"fun f b = b && False", ["sample", "--timeout", "1"], "p.luck:1:"),
        (b"fun f b = b", ["dist", "--strategy", "absent.py:Mine"], "luck: cannot read the strategy file"),
    ],
)
def test_a_bad_program(tmp_path, content, arguments, start):
    (tmp_path / "p.luck").write_bytes(content)
    output, errors = run_luck(arguments[0], "p.luck", *arguments[1:], cwd=tmp_path, status=1)
    assert output == ""
    assert errors.startswith(start)


def test_an_evaluation_that_never_ends(tmp_path):
    (tmp_path / "p.luck").write_text("fun up n = if n < 0 then 0 else up (n + 1)")
    _, errors = run_luck("eval", "p.luck", "up 0", "--timeout", 0.2, cwd=tmp_path, status=1)
    assert "time" in errors


def test_an_error_in_a_users_strategy_names_its_line(tmp_path):
    strategy = tmp_path / "mine.py"
    strategy.write_text("\nraise OSError(32, 'not our pipe')\n")
    _, errors = run_luck("dist", "choice_tree.luck", "--strategy", f"{strategy}:Mine", status=1)
    assert errors.startswith(f"{strategy}:2:1: ")
