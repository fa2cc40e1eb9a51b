"""These tests drive real editors, which `scripts/test-editors` sets up."""

import os
from contextlib import ExitStack

import pytest


class SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip("drives a real editor: run scripts/test-editors")


def pytest_pycollect_makemodule(module_path, parent):
    if not os.environ.get("LUCK_TEST_EDITORS"):
        return SkippedModule.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    from tests.editors.vscode import launch_chromium

    with launch_chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture(scope="session")
def code_server(tmp_path_factory):
    """VS Code with the extension installed, and the language server on PATH."""
    from tests.editors.code_server import CodeServer

    with CodeServer(tmp_path_factory.mktemp("code")) as server:
        yield server


@pytest.fixture
def open_window(request, browser, tmp_path):
    """Opens a file in a new window, in its own workspace. A final screenshot is saved in `tmp_path`."""
    from tests.editors.vscode import Window

    with ExitStack() as windows:

        def open_window(text, *, server=None, **options):
            server = server or request.getfixturevalue("code_server")
            window = Window(browser, server, tmp_path / "my project", text, **options)
            windows.callback(window.close, tmp_path / "window.png")
            return window.load()

        yield open_window
