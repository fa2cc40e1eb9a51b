"""Hovers of names, definitions, references, highlights and symbols."""

from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

SHAPES = """\
-- A closed figure.
data Shape = Dot | Box Int
-- How much room `s` takes, <b>roughly</b>.
sig area :: Shape -> Int
fun area s = case s of | Dot -> 0 | Box n -> n * n end
"""


def format_location(editor, location):
    """Its file's name, and its line with the range between « and »."""
    path = Path(to_fs_path(location.uri))
    file = editor.files.get(location.uri) or editor.open(path.read_text(encoding="utf-8"), uri=location.uri)
    start, end = file.get_offset(location.range.start), file.get_offset(location.range.end)
    before, after = file.text[:start].rpartition("\n")[2], file.text[end:].partition("\n")[0]
    return f"{path.name}: {before}«{file.text[start:end]}»{after}"


def request_locations(file, method, params=types.DefinitionParams, **more):
    found = file.editor.request(method, params(text_document=file.id, position=file.find_position(), **more))
    return [format_location(file.editor, each) for each in found or []]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fun f = ar$0ea Dot", ["sig area :: Shape -> Int\nfun area s", r"`s` takes, \<b\>roughly"]),
        ("fun f x = area $0x", ["x :: Shape  -- parameter"]),
        ("sig f :: $0Shape\nfun f = Dot", ["data Shape = Dot | Box Int", "A closed figure."]),
        ("fun f = $0Box 1", ["Box :: Int -> Shape"]),
        ("fun f = $0notF", ["Bool -> Bool", "Negation"]),
        ("fun same x = x\nfun f = $0same Dot", ["a -> a", "Here: `Shape -> Shape`"]),
        ("-- >>> area ?$0t > 1", ["?t :: Shape"]),
        ("fun f = ($0area", ["Shape -> Int"]),
        ("\n\n-- No heading\n-- ==\nfun $0f = 1", ["No heading\n\\=="]),
    ],
)
def test_hover(any_editor, text, expected):
    hover = any_editor.open(SHAPES + "fun broken = )\n(* 😀😀 *) " + text).get_hover()
    assert [part for part in expected if part not in hover] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fun f x = (* 😀 *) let x = x in (* 😀 *) $0x", "main.luck: fun f x = (* 😀 *) let «x» = x in"),
        ("fun f = $0area Dot", "Shapes.luck: fun «area» s"),
        ("-- >>> area ?s == area ($0Box 1)", "Shapes.luck: data Shape = Dot | «Box» Int"),
        ("fun f = $0Just 1", "prelude.luck: data Maybe a = «Just» a"),
        ('include "Sha$0pes"', "Shapes.luck: «»-- A closed"),
    ],
)
def test_definition(any_editor, text, expected):
    any_editor.write("Shapes.luck", SHAPES)
    (found,) = request_locations(
        any_editor.open(f'include "Shapes"\nfun g = )\n{text}'), types.TEXT_DOCUMENT_DEFINITION
    )
    assert found.startswith(expected)


def test_type_definition_gives_each_type_inside(any_editor):
    any_editor.write("Shapes.luck", SHAPES)
    file = any_editor.open('include "Shapes"\nfun f m = (* 😀 *) $0m == Just Dot')
    assert request_locations(file, types.TEXT_DOCUMENT_TYPE_DEFINITION, types.TypeDefinitionParams) == [
        "prelude.luck: data «Maybe» a = Just a | Nothing",
        "Shapes.luck: data «Shape» = Dot | Box Int",
    ]


@pytest.mark.parametrize("text", ["fun f = 1 $0+ 2", "sig f :: $0Int", 'include "$0Missing"', "$0"])
def test_some_positions_have_no_definition(editor, text):
    assert request_locations(editor.open(text), types.TEXT_DOCUMENT_DEFINITION) == []


def test_references_reach_files_that_are_not_open(any_editor):
    any_editor.write("User.luck", 'include "main"\nfun g = (* 😀 *) one')
    any_editor.write("Stranger.luck", "fun one = 2")
    file = any_editor.open("fun $0one = 1\nfun f one = one\n-- >>> one == ?x")
    found = request_locations(
        file, types.TEXT_DOCUMENT_REFERENCES, types.ReferenceParams, context=types.ReferenceContext(False)
    )
    assert found == ["main.luck: -- >>> «one» == ?x", "User.luck: fun g = (* 😀 *) «one»"]


def test_highlights(any_editor):
    file = any_editor.open("fun f $1x = (* 😀 *) $0x + (let x = 1 in x) + $2x\nfun g x = (")
    params = types.DocumentHighlightParams(file.id, file.find_position())
    found = any_editor.request(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, params)
    kinds = types.DocumentHighlightKind
    assert [(each.range.start, each.kind) for each in found] == [
        (file.find_position(1), kinds.Write),
        (file.find_position(0), kinds.Read),
        (file.find_position(2), kinds.Read),
    ]


def test_document_symbols(any_editor):
    file = any_editor.open(
        SHAPES + "(* 😀 *) record P = { x :: Int }\nfun broken = (\nclass C a where m :: a -> Int\n"
        "instance C [a] where m _ = 0\nfun f = let fun g y = y in g 1"
    )
    found = any_editor.request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams(file.id))
    assert [(s.name, s.kind.name, [child.name for child in s.children or []]) for s in found] == [
        ("Shape", "Enum", ["Dot", "Box"]),
        ("area", "Function", []),
        ("P", "Struct", ["x"]),
        ("broken", "Function", []),
        ("C", "Interface", ["m"]),
        ("C [a]", "Class", ["m"]),
        ("f", "Function", ["g"]),
    ]
    assert [file.get_text(each.selection_range) for each in found] == [each.name for each in found]
    assert (found[1].detail, file.get_text(found[1].range)[:8]) == ("Shape -> Int", "sig area")


def test_a_whole_workspace_is_searched(start_editor):
    editor = start_editor(capabilities=types.ClientCapabilities())
    editor.write("deep/down/Shapes.luck", SHAPES)
    editor.write("far/User.luck", 'include "../main"\nfun g = aBigArea')
    editor.write(".hidden/Shapes.luck", SHAPES)
    (editor.directory / "binary.luck").write_bytes(b"\xff\x00")
    file = editor.open("(* 😀 *) fun $0aBigArea = 9")
    found = editor.request(types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams("area"))
    assert [format_location(editor, each.location)[:26] for each in found] == [
        "Shapes.luck: fun «area» s ",
        "main.luck: (* 😀 *) fun «aB",
    ]
    found = request_locations(
        file, types.TEXT_DOCUMENT_REFERENCES, types.ReferenceParams, context=types.ReferenceContext(True)
    )
    assert found == ["main.luck: (* 😀 *) fun «aBigArea» = 9", "User.luck: fun g = «aBigArea»"]
    (flat,) = editor.request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams(file.id))
    assert file.get_text(flat.location.range) == "aBigArea"
