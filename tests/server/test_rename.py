"""In these fixtures `«old|new»` is text that the rename must change."""

import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.server.harness import extract_marks

CHANGE = re.compile(r"«(.*?)\|(.*?)»")


def get_text_before(fixture):
    return CHANGE.sub(r"\1", fixture)


def get_text_after(fixture):
    return extract_marks(CHANGE.sub(r"\2", fixture))[0]


def request_rename(file, name):
    return file.editor.request(
        types.TEXT_DOCUMENT_RENAME, types.RenameParams(file.id, file.find_position(), name)
    )


def request_prepare_rename(file):
    params = types.PrepareRenameParams(file.id, file.find_position())
    return file.get_text(file.editor.request(types.TEXT_DOCUMENT_PREPARE_RENAME, params).range)


RENAMES = {
    "function": (
        "ok",
        "-- small is small\n-- >>> «small|ok» ?x\n-- expect P(«small|ok» (x + 1)) >= 1% under small\n"
        "sig «small|ok» :: Int -> Bool\nfun $0«small|ok» n = (* 😀 *) «small|ok» n\nfun g small = small",
    ),
    "shadowed": ("y", "fun f «x|y» = (* 😀 *) $0«x|y» !«x|y» && (let x = «x|y» in x)"),
    "weight": ("k", "fun f $0«w|k» b = case b of | «w|k» % True -> b {«w|k»} || b end"),
    "parameter left off": ("k", "-- >>> f 1\n-- expect P(«n|k» > 0) > 1%\nfun f m $0«n|k» = m < «n|k»"),
    "property": ("k", "-- >>> f\n-- test «n|k» > 0 && f «n|k»\nfun f $0«n|k» = 1 < «n|k»"),
    "unknown": ("?z", "-- >>> ?$0«x|z» < 3 && 0 < ?«x|z»\n-- expect P(«x|z» == 1) > 1%\n\n-- >>> ?x == 1"),
    "both spellings": ("Bag", "data $0«Set|Bag» = Set Int\nsig f :: «set|bag» -> «Set|Bag»\nfun f s = s"),
    "constructor": ("Of", "data Set = $0«Set|Of» Int\nfun f s = case s of | «Set|Of» n -> «Set|Of» n end"),
    "record": ("Spot", "record «P|Spot» = { x :: Int }\nsig f :: «P|Spot»\nfun f = $0Mk«P|Spot» 1"),
    "field": ("y", "record P = { «x|y» :: Int }\nfun f p = $0«x|y» p"),
    "method": ("n", "class C a where «m|n» :: a -> Int\ninstance C Int where $0«m|n» x = x\nfun f = «m|n» 1"),
    "class": ("D", "class $0«C|D» a where m :: a -> a\nsig f :: {«C|D» a} => a -> a\nfun f x = m x"),
    "type variable": ("b", "sig f :: $0«a|b» -> «a|b»\nfun f x = (x :: «a|b»)\nsig g :: a -> a\nfun g x = x"),
    "errors elsewhere": ("h", "fun $0«f|h» = 1\nfun g = («f|h» +\nfun k = «f|h» && nope\n-- >>> («f|h»"),
    "over an unused built-in": ("or", "fun $0«f|or» = 1"),
}


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "fixture"), RENAMES.values(), ids=RENAMES)
def test_rename(any_editor, name, fixture, line_break):
    fixture = fixture.replace("\n", line_break)
    file = any_editor.open(get_text_before(fixture))
    assert request_prepare_rename(file) == CHANGE.search(fixture, fixture.index("$0"))[1]
    file.apply(request_rename(file, name))
    assert file.text == get_text_after(fixture)


def test_rename_reaches_every_includer(editor):
    others = {
        "Base.luck": "-- >>> «one|unit» == ?x\r\nfun «one|unit» = 1\r\n",
        "Middle.luck": 'include "Base"\nfun two = «one|unit» + 1',
        "Top.luck": 'include "Middle"\n-- >>> ?x == «one|unit»\nfun three = two + «one|unit»',
        "Stranger.luck": 'include "Other" -- not Base\nfun one = 1',
    }
    for name, fixture in others.items():
        editor.write(name, get_text_before(fixture))
    edit = request_rename(editor.open('include "Base"\nfun f = $0one'), "unit")
    for name, fixture in others.items():
        file = editor.open(get_text_before(fixture), name)
        file.apply(edit)
        assert file.text == get_text_after(fixture)


def test_a_clash_in_an_includer_is_refused(editor):
    editor.write("User.luck", 'include "main"\n\nfun two = 2')
    with pytest.raises(JsonRpcException, match=r"taken \(User.luck, line 3\)"):
        request_rename(editor.open("fun $0one = 1"), "two")


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        ("fun $0f = 1\nfun g = 2", "g", "taken"),
        ("fun f $0x y = 1", "y", "taken"),
        ("data T = $0A | B", "B", "taken"),
        ("fun f $0x = let y = 1 in x + y", "y", "change what `y` means"),
        ("fun g = 1\nfun f $0x = x + g", "g", "change what `g` means"),
        ("fun $0f b = b\nfun g = notF True", "notF", "change what `notF` means"),
        ("-- >>> ?$0a < ?b", "b", "change what"),
        ("sig f :: $0a -> b -> a\nfun f x _ = x", "b", "change what"),
        ("sig f :: $0a -> a\nfun f x = x", "int", "change what"),
        ("fun $0g = 1\n-- >>> ?x < 3\n-- expect P(x == g) > 1%", "x", "change what"),
        ("fun $0f = 1", "F", "lower case"),
        ("data T = $0A", "a", "upper case"),
        ("fun $0f = 1", "case", "keyword"),
        ("fun $0f = 1", "a b", "not a name"),
        ("fun $0f = 1", "_", "not a name"),
        ("fun $0f = 1", "", "not a name"),
    ],
)
def test_a_harmful_rename_is_refused(editor, text, name, why):
    with pytest.raises(JsonRpcException, match=why):
        request_rename(editor.open(text), name)


@pytest.mark.parametrize(
    ("text", "why"),
    [("fun f = $0True", "built into"), ("sig f :: $0Int", "built into"), ("fun f = $01", "nothing")],
)
def test_prepare_says_why_not(editor, text, why):
    with pytest.raises(JsonRpcException, match=why):
        request_prepare_rename(editor.open(text))
