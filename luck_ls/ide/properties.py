"""Code lenses for the properties under a query comment."""

from collections.abc import Iterator

from luck_ls.ide.actions import CommandLens
from luck_ls.lint.static_checks import find_test_lines
from luck_ls.typecheck.checker import CheckedModule


def make_property_lenses(checked: CheckedModule) -> Iterator[CommandLens]:
    for comment in checked.query_comments:
        for line, span in find_test_lines(comment).items():
            yield CommandLens(span, "Test property", "luck.check", {"query": comment.text, "line": line.text})
