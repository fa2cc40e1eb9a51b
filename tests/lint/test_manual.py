"""The examples in docs/health.md and docs/fields.md, and the warnings of the shipped programs."""

import re
import shlex

import pytest

import luck_ls
from luck_ls.lint.expectation_parser import WARNING_CODES
from tests.cli.command_runner import ROOT, get_output, run_luck

MANUAL = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("health.md", "fields.md"))
EXAMPLES = dict(re.findall(r"^```console\n\$ luck (.*)\n((?:.*\n)*?)```", MANUAL, re.MULTILINE))
UNHEALTHY = {"unhealthy.luck": set(WARNING_CODES), "sorted_lists.luck": {"wasted-work"}}


def get_code_block(language):
    return re.search(rf"^```{language}\n((?:.*\n)*?)```", MANUAL, re.MULTILINE)[1]


@pytest.mark.parametrize("line", EXAMPLES)
def test_an_example_shows_the_real_output(line):
    assert get_output(*shlex.split(line), cwd=ROOT) == EXAMPLES[line]


def test_the_warning_is_the_real_one_and_leaves_the_exit_status():
    assert run_luck("check", "examples/health/unhealthy.luck", cwd=ROOT)[1].startswith(get_code_block("text"))


def test_the_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    for code in re.findall(r"^```python\n(.*?)```", MANUAL, re.MULTILINE | re.DOTALL):
        exec(code, {})


def test_the_expectations_are_those_of_the_example():
    assert get_code_block("luck") in (ROOT / "examples/health/healthy.luck").read_text(encoding="utf-8")


@pytest.mark.parametrize("manual", ["health.md", "errors.md"])
def test_every_warning_is_explained(manual):
    text = (ROOT / "docs" / manual).read_text(encoding="utf-8")
    assert [code for code in WARNING_CODES if f"| `{code}` |" not in text] == []


@pytest.mark.parametrize(
    "path", [*ROOT.glob("examples/*.luck"), *ROOT.glob("examples/health/*.luck")], ids=lambda path: path.name
)
def test_a_shipped_example_has_only_the_warnings_it_is_meant_to(path):
    report = luck_ls.load(path).check(timeout=300)
    assert {each.code for each in report.diagnostics} == UNHEALTHY.get(path.name, set())
    assert not report.unfinished
