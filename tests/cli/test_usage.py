"""The command line itself: help, usage errors, completion and start-up."""

import pytest

from tests.cli.command_runner import get_output, run_luck


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dis", "Did you mean 'dist'?"),
        ("check", "Missing argument"),
        ("dist bst.luck --top -1", "--top"),
        ("dist bst.luck --int-range=3..1", "is empty"),
        ("dist bst.luck --int-range=3", "not two integers"),
        ("dist bst.luck --depth=-1", "--depth"),
        ("dist bst.luck --timeout nan", "not a finite number"),
        ("dist bst.luck --strategy locl", "did you mean `local`?"),
        ("sample bst.luck -n 99999999999999999999", "18 digits"),
        ("traces bst.luck --json --dot", "not both"),
    ],
)
def test_a_bad_command_line_exits_with_2(arguments, message):
    output, errors = run_luck(*arguments.split(), status=2)
    assert output == ""
    assert message in errors


def test_completion_offers_commands_and_strategies():
    def get_completions(line):
        words = {"_LUCK_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return [item.partition(",")[2] for item in get_output(env=words).split()]

    assert "_LUCK_COMPLETE" in get_output("completion", "bash")
    assert get_completions("luck di") == ["dist"]
    assert get_completions("luck dist bst.luck --strategy r") == ["restart"]


@pytest.mark.parametrize(
    ("arguments", "unneeded_modules"),
    [
        (["--help"], {"pygls", "lsprotocol", "sympy", "flint", "lark", "gmpy2", "rich"}),
        (["dist", "bst.luck", "bst 2 0 4"], {"pygls", "lsprotocol", "sympy", "flint", "rich"}),
    ],
)
def test_start_up_imports_only_what_is_needed(arguments, unneeded_modules):
    _, log = run_luck(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unneeded_modules
