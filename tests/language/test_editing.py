"""Editor features on text, guards, tuple patterns and the prelude."""

import pytest

from luck_ls.ide.completion import compute_completions
from luck_ls.ide.hover import make_name_hover
from luck_ls.ide.names import get_name_resolver
from luck_ls.ide.rename import RenameError, prepare_rename
from luck_ls.ide.semantic_tokens import classify_tokens
from luck_ls.typecheck.prelude import load_prelude
from tests.language.fixtures import check_text


def check_at_cursor(fixture):
    return check_text(fixture.replace("$0", "")), fixture.index("$0")


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (
            "fun f c = $0between 'a' 'z' c",
            ["{Ord a} => a -> a", "low high x", "Char -> Char", "without drawing"],
        ),
        ('fun f s = s /= "😀" && $0matches "a" s', ["String -> String -> Bool", "must be a string literal"]),
        ("fun f x = $0uniform (x > 0)", ["same probability"]),
        ("fun $0f (a,  b) = a + b", ["fun f (a, b)"]),
        ("sig f :: $0String -> Bool\nfun f _ = True", ["built-in type"]),
        ('-- >>> f\n-- expect mean($0length s) > 0\nfun f s = s == "a"', ["number of items"]),
    ],
)
def test_hover(fixture, expected):
    text = make_name_hover(*check_at_cursor(fixture))[1]
    assert [part for part in expected if part not in text] == []


def test_a_prelude_function_has_a_definition_and_cannot_be_renamed():
    checked, offset = check_at_cursor("fun f xs = $0sorted xs")
    definition = get_name_resolver(checked).find_occurrence(offset).symbol.definition
    assert (definition.source, definition.text) == (load_prelude().source, "sorted")
    with pytest.raises(RenameError, match="built into Luck"):
        prepare_rename(checked, offset)


def test_the_prelude_has_no_diagnostics_when_it_is_opened():
    assert check_text(load_prelude().source.text).diagnostics == []


def test_references_include_guards_and_tuple_parameters_but_not_literals():
    checked, offset = check_at_cursor("fun f ($0n, s) c = case c of | \"n\" if n > 0 -> s == 'n' end")
    names = get_name_resolver(checked)
    symbol = names.find_occurrence(offset).symbol
    starts = [each.span.start for each in names.list_occurrences(checked.source) if each.symbol == symbol]
    assert starts == [offset, checked.source.text.index("n > 0")]


@pytest.mark.parametrize(
    ("fixture", "present", "absent"),
    [
        ("fun f xs = li$0", {"listOf", "uniform", "xs"}, {"_isEmpty", "_continueList"}),
        ("fun f n m = case m of | Just item if $0", {"n"}, {"item"}),
        ("fun f m = case m of | Nothing $0", {"if"}, set()),
        ("fun f (a, b) = $0", {"a", "b"}, set()),
        ("sig f :: $0", {"Char", "String"}, set()),
        ('fun f s = s == "li$0"', set(), {"listOf", "s", "if"}),
        ('fun f s = s == "li$0', set(), {"listOf", "s", "if"}),
    ],
)
def test_completion(fixture, present, absent):
    texts = {each.text for each in compute_completions(*check_at_cursor(fixture)).candidates}
    assert (present - texts, absent & texts) == (set(), set())


def test_a_literal_is_one_semantic_token():
    source = """-- >>> f "-- a"\nfun f s = s ++ "(* fun" == ['"']"""
    checked = check_text(source)
    tokens = classify_tokens(checked, checked.source.full_span)
    strings = [source[start:end] for start, end, kind, _ in tokens if kind == "string"]
    assert strings == ['"-- a"', '"(* fun"', """'"'"""]
