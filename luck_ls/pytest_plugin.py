"""A pytest plugin that collects each `-- expect` and `-- test` line of a `.luck` file as a test.

Enable it with `-p luck_ls.pytest_plugin`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from luck_ls.api.module import Module, load
from luck_ls.inference.limits import DEFAULT_TESTS, DEFAULT_TIMEOUT
from luck_ls.lint.expectation_parser import find_expect_lines
from luck_ls.lint.static_checks import find_static_diagnostics
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Span
from luck_ls.typecheck.comments import QueryComment, find_property_spans


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("luck")
    group.addoption("--luck-seed", type=int, metavar="N", help="The seed of each `-- test` line.")
    group.addoption(
        "--luck-tests", type=int, default=DEFAULT_TESTS, metavar="N", help="Tests for each `-- test` line."
    )
    group.addoption(
        "--luck-timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="The time limit for each line.",
    )


def pytest_configure(config: pytest.Config) -> None:
    for option in "--luck-tests", "--luck-timeout":
        if not (value := config.getoption(option)) > 0:
            raise pytest.UsageError(f"{option} must be positive, not {value}.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    return LuckFile.from_parent(parent, path=file_path) if file_path.suffix == ".luck" else None


class LuckFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """A file with errors is one failing test, since a collection error would stop the whole session."""
        try:
            module = load(self.path)
            diagnostics = [*module.diagnostics, *find_static_diagnostics(module.checked)]
        except LuckError as error:
            diagnostics = list(error.diagnostics)
        if errors := [each for each in diagnostics if each.severity == "error"]:
            yield LuckItem.from_parent(
                self, name="errors", line_index=0, check=lambda: _format_errors(errors)
            )
            return
        for warning in diagnostics:
            self.warn(pytest.PytestCollectionWarning(str(warning)))
        for comment in module.checked.query_comments:
            checks = [(line.span, self._check_expectation) for line in find_expect_lines(comment)]
            checks += [(span, self._check_property) for span in find_property_spans(comment)]
            for span, check in sorted(checks, key=lambda entry: entry[0].start):
                # `::` separates the components of a node ID.
                name = f"{comment.text}: {span.text}".replace("::", ":")
                line_index = span.source.get_position(span.start)[0]
                yield LuckItem.from_parent(
                    self, name=name, line_index=line_index, check=partial(check, module, comment, span)
                )

    def _check_expectation(self, module: Module, comment: QueryComment, span: Span) -> str | None:
        result = module.query(comment.text).expect(span.text, timeout=self.config.getoption("--luck-timeout"))
        return None if result else f"{span}: {result}"

    def _check_property(self, module: Module, comment: QueryComment, span: Span) -> str | None:
        get_option = self.config.getoption
        verdict = module.query(comment.text).test(
            span.text,
            tests=get_option("--luck-tests"),
            seed=get_option("--luck-seed"),
            timeout=get_option("--luck-timeout"),
            use_full_timeout=False,
        )
        return None if verdict else f"{span}: {verdict}"


class LuckItem(pytest.Item):
    def __init__(self, *, line_index: int, check: Callable[[], str | None], **arguments: Any) -> None:
        """`check` returns the failure message, or None if the line passes."""
        super().__init__(**arguments)
        self._line_index = line_index
        self._check = check
        self.funcargs: dict[str, object] = {}
        """Some plugins, such as pytest-lsp, fail on an item without this attribute."""

    def runtest(self) -> None:
        try:
            message = self._check()
        except LuckError as error:
            message = _format_errors(list(error.diagnostics))
        if message is not None:
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line_index, self.name


def _format_errors(errors: list[Diagnostic]) -> str:
    return "\n".join(f"{error}\n  {error.hint}".rstrip() for error in errors)
