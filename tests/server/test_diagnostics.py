import pytest
from lsprotocol import types

from tests.server.harness import read_case

LIBRARY = "fun small x = 0 < x && x < 3\n"
USER = 'include "Library"\nfun go y = small y\n'


def get_errors(file, count):
    def only_errors(found):
        return [d for d in found if d.severity == types.DiagnosticSeverity.Error]

    found = only_errors(file.wait_for_diagnostics(lambda found: len(only_errors(found)) == count))
    return [file.get_text(diagnostic.range) for diagnostic in found]


def test_an_undefined_argument_of_a_query_suggests_an_unknown_once(editor):
    file = editor.open("-- >>> bst 2 0 3 $0t\n-- expect P(nodes t > 1) > 0\n" + read_case("bst.luck"))
    (error,) = file.wait_for_diagnostics(bool)
    assert error.message.endswith("Did you mean `?t`?")
    file.apply(file.get_actions()["Change to `?t`"].edit)
    assert get_errors(file, 0) == []


def test_an_error_comes_and_goes_while_typing(editor):
    file = editor.open(read_case("bst.luck"))
    assert get_errors(file, 0) == []
    file.replace("low < x", "lwo < x")
    assert get_errors(file, 1) == ["lwo"]
    assert "low" in file.wait_for_diagnostics()[0].message
    file.replace("lwo", "low")
    assert get_errors(file, 0) == []


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_columns_and_lines_hold_after_odd_characters(any_editor, line_break):
    lines = [
        "-- a form feed \f and a separator \u2028 end no line",
        "(* 🎲é∅ *) fun f x = (* 🎲 *) x < 1",
        "",
    ]
    file = any_editor.open(line_break.join(lines))
    assert get_errors(file, 0) == []
    file.replace("< 1", "< missing")
    assert get_errors(file, 1) == ["missing"]
    file.replace("missing", "(* 🎲🎲 *) absent")
    assert get_errors(file, 1) == ["absent"]


def test_changes_in_one_message_apply_in_order(editor):
    file = editor.open("")
    start = types.Range(types.Position(0, 0), types.Position(0, 0))
    changes = [
        types.TextDocumentContentChangeWholeDocument("fun f x = x < absent"),
        types.TextDocumentContentChangePartial(start, "\n"),
    ]
    file.text, file.version = "\nfun f x = x < absent", 2
    document = types.VersionedTextDocumentIdentifier(2, file.uri)
    editor.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
    assert get_errors(file, 1) == ["absent"]


@pytest.mark.parametrize(
    "uri",
    [
        "untitled:Untitled-1",
        "file:///c%3A/My%20Files/a%23b.luck",
        "file:///C:/x/é.luck",
        "git://host//a.luck?v=1",
    ],
)
def test_any_uri_is_answered_in_the_clients_spelling(editor, uri):
    file = editor.open("fun coin b = b || absent\nfun pick b = if b then True else True\n", uri=uri)
    assert get_errors(file, 1) == ["absent"]
    assert file.execute_command("luck.tree", query="pick")["location"]["uri"] == uri


def test_editing_an_unsaved_include_rechecks_its_includer(editor):
    editor.directory /= "with space"
    editor.write("Library.luck", LIBRARY)
    user = editor.open(USER)
    assert get_errors(user, 0) == []
    # Spelt differently from how the server would spell it.
    uri = (editor.directory / "Library.luck").as_uri().replace("Library", "%4Cibrary")
    library = editor.open(LIBRARY, uri=uri)
    library.replace("small", "tiny")
    assert get_errors(user, 1) == ["small"]
    library.close()
    assert get_errors(user, 0) == []


def test_an_include_that_exists_only_as_a_buffer_is_found_and_run(editor):
    user = editor.open(USER)
    assert user.wait_for_diagnostics()
    editor.open(LIBRARY, "Library.luck")
    assert get_errors(user, 0) == []
    assert [outcome["value"] for outcome in user.execute_command("luck.distribution")["outcomes"]] == [
        "1",
        "2",
    ]


def test_a_link_and_its_target_are_two_buffers(editor):
    editor.write("Real.luck", LIBRARY)
    (editor.directory / "Library.luck").symlink_to("Real.luck")
    user, target = editor.open(USER), editor.open(LIBRARY, "Real.luck")
    target.replace("small", "tiny")
    assert get_errors(user, 1) == ["small"]
    link = editor.open(LIBRARY, "Library.luck")
    link.replace("3", "absent")
    assert (get_errors(link, 1), get_errors(target, 0)) == (["absent"], [])


def test_a_change_on_disk_rechecks_the_includer(editor):
    editor.write("Library.luck", LIBRARY)
    user = editor.open(USER)
    assert get_errors(user, 0) == []
    editor.write("Library.luck", "")
    assert get_errors(user, 1) == ["small"]


def test_an_error_in_an_included_file_shows_on_the_include(editor):
    deep = editor.write("Deep.luck", "fun deep = absent")
    editor.write("Library.luck", 'include "Deep"\n' + LIBRARY)
    user = editor.open(USER)
    assert [text.strip('"') for text in get_errors(user, 1)] == ["Library"]
    assert user.wait_for_diagnostics()[0].related_information[0].location.uri == deep


def test_closing_a_document_clears_its_diagnostics(editor):
    file = editor.open("fun f x = x < absent")
    assert get_errors(file, 1) == ["absent"]
    file.close()
    assert editor.wait_until(lambda: not editor.published[file.uri].diagnostics)


def test_a_diagnostics_fix_is_a_code_action(any_editor):
    file = any_editor.open("fun f limit x = (* 🎲 *) x < $0limt")
    (fix,) = file.get_actions(only=[types.CodeActionKind.QuickFix]).values()
    file.apply(fix.edit)
    assert file.text == "fun f limit x = (* 🎲 *) x < limit"
