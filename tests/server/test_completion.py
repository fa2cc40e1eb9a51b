"""Completion and signature help."""

import pytest
from lsprotocol import types

LIBRARY = """\
data Colour = Red | Black
-- Whether it is *red*.
sig isRed :: Colour -> Bool
fun isRed colour = colour == Red
sig between :: Int -> Int -> Int -> Bool
fun between low high x = low < x && x < high
fun broken = (
"""


def request_completion(file):
    found = file.editor.request(
        types.TEXT_DOCUMENT_COMPLETION, types.CompletionParams(file.id, file.find_position())
    )
    return {item.label: item for item in sorted(found.items, key=lambda item: item.sort_text)}


def get_signature(file):
    """The label, with the active parameter between « and »."""
    params = types.SignatureHelpParams(file.id, file.find_position())
    if found := file.editor.request(types.TEXT_DOCUMENT_SIGNATURE_HELP, params):
        label = found.signatures[0].label
        start, end = found.signatures[0].parameters[found.active_parameter].label
        return f"{label[:start]}«{label[start:end]}»{label[end:]}"


@pytest.mark.parametrize(
    ("text", "first", "present", "absent"),
    [
        ("fun f n c = n > 0 && c == Red && isRed $0", "c Red Black", "n between", "low Colour"),
        ("fun f n = case n > 0 of | True -> let k = 1 in between ($0", "k n", "if case", "fun' x end"),
        ("fun f m = case m of | Just a -> a | Nothing -> $0 end", "", "m", "a"),
        ("sig f :: Colour -> Int\nfun f c = case c of | $0", "Red Black", "", "Just c isRed"),
        ("sig f :: Int -> Col$0", "", "Colour Int Maybe", "Red isRed"),
        ("fun f x = if x th$0", "", "then", "else of"),
        ("fun f x = 1\n\nda$0", "", "data fun sig", "isRed"),
        ("sig lonely :: Int\nfun $0", "lonely", "", "isRed"),
        ("class Shown a where shown :: a -> Int\ninstance $0", "Shown", "", "isRed"),
        ("-- >>> isRed $0", "Red Black", "between", "colour"),
        ("-- >>> $0", "", "between isRed", "data"),
        ("-- >>> between 0 ?n ?k && isRed ?$0", "", "", "Red"),
        ("-- >>> between 0 ?n ?k && 1 < ?m$0", "", "?n ?k", "?m Red"),
        ("-- >>> between 0 9\n-- expect P($0", "x", "isRed", "low"),
        ("-- >>> between 0 9\n-- test 1 < $0", "x", "isRed", "low"),
        ("fun f isRed = $0", "isRed", "", ""),
    ],
)
def test_it_offers_what_fits_first(editor, text, first, present, absent):
    labels = list(request_completion(editor.open(LIBRARY + text)))
    assert labels[: len(first.split())] == first.split()
    assert set(present.split()) <= set(labels)
    assert not set(absent.split()) & set(labels)


@pytest.mark.parametrize("text", ["-- a comment i$0", "(* i$0 *)", "fun f = 12$0"])
def test_it_is_silent_in_prose_and_numbers(editor, text):
    assert request_completion(editor.open(LIBRARY + text)) == {}


def test_an_item_has_its_type_and_replaces_the_word(any_editor):
    file = any_editor.open(LIBRARY + "fun f x = (* 😀 *) isR$0 x")
    item = request_completion(file)["isRed"]
    assert (item.detail, item.documentation.value) == ("Colour -> Bool", r"Whether it is \*red\*.")
    file.apply([item.text_edit])
    assert file.text.endswith("(* 😀 *) isRed x")


def test_it_offers_included_names_and_files(editor):
    editor.write("lib/Colours.luck", LIBRARY)
    assert "isRed" in request_completion(editor.open('include "lib/Colours"\nfun f = $0'))
    assert list(request_completion(editor.open('include "lib/C$0"', "other.luck"))) == ["Colours"]


def test_a_long_list_is_narrowed_by_the_word(editor):
    file = editor.open("".join(f"fun name{n} = {n}\n" for n in range(400)) + "fun f = n399$0")
    assert list(request_completion(file)) == ["name399"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fun f = (* 😀 *) between 0 $0", "between (low :: Int) «(high :: Int)» (x :: Int) :: Bool"),
        ("fun f = between (1 + $0", "between «(low :: Int)» (high :: Int) (x :: Int) :: Bool"),
        ("-- >>> between 0 1 2 && isRed $0", "isRed «(colour :: Colour)» :: Bool"),
        ("fun f = Node 1 $0", "Node (_ :: a) «(_ :: Tree a)» (_ :: Tree a) :: Tree a"),
        ("fun f = isRed Red $0", None),
        ("fun f = $0", None),
    ],
)
def test_signature_help(any_editor, text, expected):
    assert get_signature(any_editor.open(LIBRARY + text)) == expected
