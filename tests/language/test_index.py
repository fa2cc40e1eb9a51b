"""`$0` marks the cursor."""

import pytest

from luck_ls.syntax.tokens import tokenise_text
from luck_ls.typecheck.checker import check_source, read_source
from luck_ls.typecheck.cursor import get_cursor_context
from luck_ls.typecheck.index import SymbolIndex
from luck_ls.typecheck.type_printer import show_type
from tests.language.fixtures import check_text, list_corpus_programs, list_project_programs

PROGRAM = """
-- >>> same 1 ?b
-- expect P(b == 1) >= 1
-- Equality,
--   by another name.
sig same :: a -> a -> Bool
fun same x y = x == y

(* A colour. *)
data Colour
  = Red -- not about Green
  -- Like grass.
  | Green
"""


def check_with_cursor(text):
    text = PROGRAM + text
    return check_text(text.replace("$0", "")), text.index("$0")


def find_occurrence(text):
    module, offset = check_with_cursor(text)
    index = SymbolIndex(module)
    return index, index.find_occurrence_at(module.source, offset)


@pytest.mark.parametrize("path", list_project_programs() + list_corpus_programs(), ids=lambda path: path.name)
def test_every_name_has_an_occurrence(path):
    module = check_source(read_source(path))
    indexed = {each.span.start for each in SymbolIndex(module).list_occurrences(module.source)}
    names = [
        each
        for each in tokenise_text(module.source.text)
        if each.kind in ("lower", "upper") and each.text != "_"
    ]
    assert [name for name in names if name.start not in indexed] == []


@pytest.mark.parametrize(
    ("text", "kind", "type_", "references", "documentation"),
    [
        ("fun f = sa$0me 1", "function", "a -> a -> Bool", 4, "Equality,\n  by another name."),
        ("fun f x = (fun x -> x + 1) (x$0 + x)", "parameter", "Int", 3, ""),
        ("fun f = Green$0", "constructor", "Colour", 2, "Like grass."),
        ("fun (f : $0colour) = Red", "type", "", 2, "A colour."),
        ("fun f = $0Nothing", "constructor", "Maybe a", 1, ""),
        ("sig f :: b -> b fun f x = (x :: $0b)", "type variable", "", 3, ""),
        ("record P = { x :: Int } fun f p = $0x p", "field", "P -> Int", 2, ""),
        ("class C a where c$0 :: a instance C Int where c = 1", "method", "{C a} => a", 2, ""),
        ("-- >>> same ?q$0 (?q + 1)", "unknown", "Int", 2, ""),
    ],
)
def test_symbols(text, kind, type_, references, documentation):
    index, found = find_occurrence(text)
    symbol = found.symbol
    found = [each.symbol for source in index.module.sources for each in index.list_occurrences(source)]
    assert (symbol.kind, symbol.type, found.count(symbol)) == (kind, type_, references)
    assert index.symbols.get_documentation(symbol) == documentation


def test_use_has_instantiated_type_with_prelude_definitions():
    index, found = find_occurrence("fun f = $0same (Just Red)")
    assert show_type(found.type) == "Maybe Colour -> Maybe Colour -> Bool"
    spans = index.symbols.find_type_definitions(found.type)
    assert [(span.text, span.source.name.endswith("prelude.luck")) for span in spans] == [
        ("Bool", True),
        ("Maybe", True),
        ("Colour", False),
    ]


def test_names_in_a_broken_declaration_are_matched_by_spelling():
    _, found = find_occurrence("fun f = $0same (")
    assert (found.symbol.name, found.is_resolved) == ("same", False)


@pytest.mark.parametrize(
    ("text", "wants", "locals_", "expected", "call"),
    [
        ("fun f a b = same Red (notF $0", "expression", ["b", "a"], "Bool", ("notF", 0)),
        ("fun f a = same Red Gr$0 && a", "expression", ["a"], "Colour", ("same", 1)),
        ("fun f t = case t of | Node x _ _ -> if x + $0", "expression", ["x", "t"], "Int", None),
        ("sig f :: Int -> [Int]\nfun f n = let m = n in [m, $0]", "expression", ["m", "n"], "Int", None),
        ("fun f = case Red of | Red -> 1 | $0", "pattern", [], "Colour", None),
        ("-- >>> same 1 $0", "expression", [], "Int", ("same", 1)),
        ("fun f = fresh { x :: Ma$0", "type", [], None, None),
        ("fun f = 1\nda$0", "declaration", [], None, None),
        ("fun f $0", "other", [], None, None),
        ("-- same $0", "comment", [], None, None),
    ],
)
def test_cursor(text, wants, locals_, expected, call):
    cursor = get_cursor_context(*check_with_cursor(text))
    assert (cursor.syntax_kind, [each.name for each in cursor.locals]) == (wants, locals_)
    assert (cursor.expected and show_type(cursor.expected)) == expected
    assert (cursor.call and (cursor.call.callee.name, cursor.call.argument_index)) == call


def test_symbols_compatible_with_the_expected_type():
    module, offset = check_with_cursor("fun pick _ = Red fun f = not (same Red $0")
    cursor = get_cursor_context(module, offset)
    compatible = {
        each.name for each in SymbolIndex(module).symbols.list_values() if cursor.matches_expected_type(each)
    }
    assert {"Red", "Green", "pick"} <= compatible
    assert not {"True", "same", "Just"} & compatible
