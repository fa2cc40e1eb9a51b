"""Large input works, and input that exceeds a limit stops with a message that names the limit."""

import pytest

from tests.cli.command_runner import get_output, run_luck

NUMBERS = ", ".join(map(str, range(10_000)))
LENGTH = "fun length xs = case xs of | [] -> 0 | _ : rest -> 1 + length rest end\n"
DOWN = "fun down n = if n == 0 then 0 else 1 + down (n - 1)\n"
LARGE_INPUT_CASES = {
    "list": f"{LENGTH}fun f x = 0 <= x && x < 2 && length [{NUMBERS}] > x",
    "recursion": f"{DOWN}fun f x = 0 <= x && x < 2 && down 100000 > x",
}


@pytest.fixture
def run_program(tmp_path):
    def run_program(program, command, *arguments, status=0):
        (tmp_path / "p.luck").write_text(program)
        return run_luck(command, "p.luck", *arguments, cwd=tmp_path, status=status)

    return run_program


@pytest.mark.parametrize("program", LARGE_INPUT_CASES)
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["dist", "--json"], '"outcomes": [{"value": "0", "p": "1/2"}, {"value": "1", "p": "1/2"}]'),
        (["traces"], "2 traces in all"),
        (["why", "f", "1"], "π: 1/2"),
        (["test", "--property", "x < 2", "-n", 3], "holds for every value"),
    ],
    ids=["dist", "traces", "why", "test"],
)
def test_long_lists_and_deep_recursion_succeed(run_program, program, arguments, expected):
    assert expected in run_program(LARGE_INPUT_CASES[program], *arguments)[0]


def test_a_type_with_thousands_of_constructors(run_program):
    program = f"data T = {' | '.join(f'C{index}' for index in range(2001))} fun f t = t /= C7"
    assert '"method": "exact", "outcomes": [{"value": "C0", "p": "1/2000"}]' in "".join(
        run_program(program, "dist", "--json", "--top", 1)
    )


@pytest.mark.parametrize(
    ("step", "code"),
    [("n * n + 2", "integer-limit"), ("n + n", "integer-limit"), ("n + 1", "recursion-limit")],
)
def test_unbounded_recursion_is_located_at_its_function(run_program, step, code):
    program = f"fun start = grow 2\nfun grow n = if n < 0 then 0 else 1 + grow ({step})"
    _, errors = run_program(program, "eval", "start", "--timeout", 100, status=1)
    assert errors.startswith("p.luck:2:") and f"[{code}]" in errors


def test_calls_that_double_without_recursion_keep_the_time_limit(run_program):
    doubling = [f"fun f{index + 1} x = f{index} x + f{index} x" for index in range(60)]
    _, errors = run_program(
        "\n".join(["fun f0 x = x", *doubling]), "eval", "f60 1", "--timeout", 0.5, status=1
    )
    assert "[time-limit]" in errors


def test_a_shared_value_too_large_to_print(run_program):
    program = "data T = L | N T T fun big n = if n == 0 then L else let t = big (n - 1) in N t t"
    assert run_program(program, "eval", "big 2")[0] == "N (N L L) (N L L)\n"
    assert "limit of 10,000,000 parts" in run_program(program, "eval", "big 60", status=1)[1]


def test_the_memory_limit(run_program):
    program = "data T = L | N T T fun big n = if n == 0 then L else N (big (n - 1)) (big (n - 1))"
    _, errors = run_program(program, "eval", "big 60 == L", "--memory", 128, "--timeout", 100, status=1)
    assert errors.startswith("luck: this needs more than 128 MB")


def test_a_small_command_fits_the_minimum_memory_limit():
    assert get_output("eval", "bst.luck", "1 + 1", "--memory", 128) == "2\n"
