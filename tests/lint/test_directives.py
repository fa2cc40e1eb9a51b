"""Directives that would otherwise be ignored."""

import pytest

import luck_ls
from luck_ls.lint.static_checks import find_static_diagnostics
from luck_ls.syntax.diagnostics import apply_edits
from tests.cli.command_runner import run_luck

PROGRAM = "fun digit x = 0 <= x && x <= 9\nfun isEven n = n / 2 * 2 == n\n"


def get_diagnostics(text):
    return list(find_static_diagnostics(luck_ls.loads(text).checked))


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Expect fail == 1", "expect fail == 1"),
        ("expects P(x < 5) > 1%", "expect P(x < 5) > 1%"),
        ("expct mean(x) > 1", "expect mean(x) > 1"),
        ("EXPECTED: fail < 1%", "expect fail < 1%"),
        ("Test x < 5", "test x < 5"),
        ("tests isEven x", "test isEven x"),
        ("tset x < 5", "test x < 5"),
        ("test: x < 5", "test x < 5"),
        ("test(x < 5)", "test (x < 5)"),
        ("Allow wasted-work", "allow wasted-work"),
    ],
)
def test_a_misspelled_keyword_has_a_warning_and_a_fix(line, expected, line_break):
    text = f"-- >>> digit\n-- {line}\n{PROGRAM}".replace("\n", line_break)
    (diagnostic,) = get_diagnostics(text)
    assert (diagnostic.code, diagnostic.severity) == ("misspelled-directive", "warning")
    fixed = apply_edits(text, diagnostic.fixes[0].edits)
    assert fixed == text.replace(line, expected)
    assert get_diagnostics(fixed) == []


@pytest.mark.parametrize(
    "line",
    [
        "Expect small values here.",
        "Expected to fail rarely",
        "Expect steps to grow",
        "Test this with care",
        "Tests that x < 10 holds",
        "Test digit",
        "Testing x and y",
        "the x > 0",
        "best x > 0",
        "Allow for overflow",
        "\n-- test data for the parser",
        "\n-- test whether x < 5",
        "\n-- test digit",
    ],
)
def test_prose_has_no_diagnostic(line):
    assert get_diagnostics(f"-- >>> digit\n-- {line}\n{PROGRAM}".replace("-- \n", "\n")) == []


@pytest.mark.parametrize("expression", ["x < 5", "isEven x", "x < nosuch", "x < True", "not (isEven x)"])
@pytest.mark.parametrize("prefix", ["-- >>> digit\n\n", "-- >>> digit\nfun other = 1\n", "-- >> digit\n"])
def test_a_detached_test_is_an_error(prefix, expression):
    (diagnostic,) = get_diagnostics(f"{prefix}-- test {expression}\n{PROGRAM}")
    assert (diagnostic.code, diagnostic.severity) == ("detached-test", "error")


@pytest.mark.parametrize(
    ("expression", "code", "covered"),
    [
        ("nosuch x", "unknown-name", "nosuch"),
        ("x < True", "type-mismatch", "True"),
        ("x + 1", "not-a-predicate", "x + 1"),
    ],
)
def test_a_test_line_is_type_checked(expression, code, covered):
    (diagnostic,) = get_diagnostics(f"-- >>> digit\n-- test {expression}\n{PROGRAM}")
    assert (diagnostic.code, diagnostic.span.text) == (code, covered)
    assert diagnostic.span.source.get_position(diagnostic.span.start)[0] == 1


@pytest.mark.parametrize("command", ["check", "test"])
def test_the_commands_report_ignored_lines(command):
    assert "detached_test.luck:4:1: error" in run_luck(command, "faults/detached_test.luck", status=1)[1]
    errors = run_luck(command, "faults/ignored_lines.luck", status=1)[1]
    assert "ignored_lines.luck:2:4: warning" in errors
    assert "ignored_lines.luck:3:9: error" in errors
