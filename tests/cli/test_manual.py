"""Checks the README and docs/cli.md against the command."""

import re
import shlex

import pytest

from luck_ls.cli.main import luck as group
from tests.cli.command_runner import ROOT, get_output

MANUAL = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
README = (ROOT / "README.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^```console\n\$ luck (.*)\n((?:.*\n)*?)```", README + MANUAL, re.MULTILINE))


@pytest.mark.parametrize("line", EXAMPLES)
def test_an_example_shows_the_real_output(line):
    assert get_output(*shlex.split(line), cwd=ROOT) == EXAMPLES[line]


@pytest.mark.parametrize("name", group.commands)
def test_the_manual_has_the_command_and_its_options(name):
    options = [text for each in group.commands[name].params for text in each.opts if text.startswith("-")]
    assert [text for text in [f"luck {name}", *options] if text not in MANUAL] == []
