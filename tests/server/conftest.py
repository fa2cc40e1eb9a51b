import pytest

from tests.server.harness import Editor


@pytest.fixture(scope="session")
def _editor_pool(tmp_path_factory):
    """One server for each position encoding, started when first needed."""
    editors = {}

    def get_editor(encoding):
        if encoding not in editors:
            editors[encoding] = Editor(tmp_path_factory.mktemp("workspace"), encoding=encoding)
        return editors[encoding]

    yield get_editor
    for editor in editors.values():
        editor.stop()


def _lease_editor(editor, directory):
    editor.directory = directory
    yield editor
    for file in list(editor.files.values()):
        file.close()
    editor.configure()
    bugs = [message for message in editor.messages if message.startswith("Error in server")]
    editor.client.messages.clear()
    assert not bugs


@pytest.fixture
def editor(_editor_pool, tmp_path):
    """A shared server, with a directory for this test alone."""
    yield from _lease_editor(_editor_pool("utf-16"), tmp_path)


@pytest.fixture(params=["utf-8", "utf-16", "utf-32"])
def any_editor(request, _editor_pool, tmp_path):
    """As `editor`, once in each position encoding."""
    yield from _lease_editor(_editor_pool(request.param), tmp_path)


@pytest.fixture
def start_editor(tmp_path):
    """Starts a server for this test alone. Takes `Editor`'s keyword arguments."""
    started = []

    def start(**options):
        started.append(Editor(tmp_path, **options))
        return started[-1]

    yield start
    for editor in started:
        editor.stop()
