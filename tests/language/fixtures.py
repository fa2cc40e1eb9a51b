"""Programs annotated with their expected diagnostics.

    fun f x = y
    --        ^ error: Unknown name `y`. [unknown-name]

An annotation is a comment, so a fixture is ordinary Luck source.
"""

import os
import re
from itertools import count
from pathlib import Path

from luck_ls.syntax.source import Source
from luck_ls.typecheck.checker import check_source

ROOT = Path(__file__).parents[2]
_ANNOTATION = re.compile(r"^-- *\^+ (?:error|warning): .*\n", re.MULTILINE)
_fixture_counter = count()


def check_text(text, name=None):
    """Checks `text` without cached results, unless `name` has been checked before."""
    return check_source(Source(name or f"fixture{next(_fixture_counter)}.luck", text))


def get_error_codes(text):
    return [each.code for each in check_text(text).diagnostics if each.severity == "error"]


def strip_annotations(fixture):
    return _ANNOTATION.sub("", fixture)


def annotate_diagnostics(text):
    module = check_text(text)
    lines = text.splitlines(keepends=True)
    for diagnostic in reversed(module.diagnostics):
        line, column = module.source.get_position(diagnostic.span.start)
        carets = "^" * max(1, len(diagnostic.span.text.split("\n")[0]))
        annotation = (
            f"{'--':{column}}{carets} {diagnostic.severity}: {diagnostic.message} [{diagnostic.code}]\n"
        )
        lines.insert(line + 1, annotation)
    return "".join(lines)


def apply_fix(text, fix):
    for edit in sorted(fix.edits, key=lambda edit: -edit.span.start):
        text = text[: edit.span.start] + edit.text + text[edit.span.end :]
    return text


def list_project_programs():
    return sorted([*ROOT.glob("examples/*.luck"), *ROOT.glob("tests/cases/*.luck")])


def list_corpus_programs():
    directory = os.environ.get("LUCK_CORPUS")
    return sorted(Path(directory).glob("*.luck")) if directory else []
