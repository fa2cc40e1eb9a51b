import pytest

from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_query
from luck_ls.syntax.source import Source
from luck_ls.syntax.tokens import tokenise_text
from luck_ls.typecheck.checker import check_source
from tests.language.fixtures import check_text, list_project_programs

PARAMETERS = "fun f a b c x y xs ="


def fingerprint_text(text, query=None):
    return compute_fingerprint(lower_query(check_text(text), query)[1])


@pytest.mark.parametrize(
    ("written", "grouped"),
    [
        ("a && b !x && c", "((a && b) !x) && c"),
        ("x < y !x !y", "((x < y) !x) !y"),
        ("a || b !x && c", "((a || b) !x) && c"),
        ("x !x + 1 == y", "((x !x) + 1) == y"),
        ("(a : b !x : xs) == xs", "(a : ((b !x) : xs)) == xs"),
        ("(a || b : xs) == xs", "((a || b) : xs) == xs"),
        ("a || b || c", "(a || b) || c"),
        ("a {1} || {4} b || c", "a {1} || {4} (b || c)"),
        ("a || b {x} || c", "(a || b) {x} || c"),
        ("a || {1} b {2} || c", "(a || {1} b) {2} || c"),
        ("a || b && c", "a || (b && c)"),
        ("x - y - 1 < x + y * 2 / 3", "((x - y) - 1) < (x + ((y * 2) / 3))"),
        ("not a == b", "(not a) == b"),
        ("not notF a && b", "(not (notF a)) && b"),
        ("- x * y == + x -1", "((-x) * y) == (x - 1)"),
        ("a && if b then c else a || b !x", "a && (if b then c else ((a || b) !x))"),
        ("a && let z = b in z && c", "a && (let z = b in (z && c))"),
        ("case a of | _ -> b end && c", "(case a of | _ -> b end) && c"),
        ("case a of | _ -> b && c", "case a of | _ -> (b && c) end"),
        (
            "case a of | True -> case b of | _ -> c end | False -> c",
            "case a of | True -> (case b of | _ -> c) | False -> c end",
        ),
        ("case xs of (L z → z) (2 % R _ -> a) && b", "(case xs of | L z -> z | 2 % R _ -> a end) && b"),
        ("let' (p, _) = (a, b) in p", "case (a, b) of | (p, _) -> p end"),
        ("case xs of | [p] -> p | _ -> a", "case xs of | p : [] -> p | _ -> a"),
    ],
)
def test_grouping(written, grouped):
    assert fingerprint_text(f"{PARAMETERS} {written}") == fingerprint_text(f"{PARAMETERS} {grouped}")


def test_grouping_changes_the_fingerprint():
    assert fingerprint_text(f"{PARAMETERS} a && b && c") != fingerprint_text(f"{PARAMETERS} a && (b && c)")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("int list list → bool", "[[Int]] -> Bool"),
        ("int tree -> Tree int", "Tree Int -> Tree Int"),
        ("Maybe Int list", "[Maybe Int]"),
        ("a + b + unit -> Unit", "Sum (Sum a b) () -> ()"),
        ("(int, bool) sum -> (int, bool) list", "Sum Int Bool -> [(Int, Bool)]"),
        ("(elem -> b) -> elem stack", "(elem -> b) -> Stack elem"),
    ],
)
def test_type_spellings(written, shown):
    module = check_text(f"data a stack = Top a (a stack) data B = B fun (f : {written}) = f")
    assert module.diagnostics == []
    assert module.functions[0].type == shown


def join_lines(text, separator=" "):
    return separator.join(token.text for token in tokenise_text(text) if token.kind != "comment")


LAYOUTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "indented": lambda text: text.replace("\n", "\n   "),
    "one line": join_lines,
    "a token a line": lambda text: join_lines(text, "\n"),
    "odd spaces": lambda text: text.replace(" = ", "\u00a0=\f"),
    "comments": lambda text: join_lines(text, ' (* 🎲 fun " -- *) ') + "-- \u2028 fun (*",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_affect_lowering(layout):
    for path in list_project_programs():
        text = path.read_text(encoding="utf-8")
        clean, changed = (check_source(Source(str(path), each)) for each in (text, LAYOUTS[layout](text)))
        assert [each.code for each in changed.diagnostics] == [each.code for each in clean.diagnostics], path
        for function in clean.functions:
            if function.is_predicate:
                programs = [lower_query(module, function.name)[1] for module in (clean, changed)]
                assert compute_fingerprint(programs[0]) == compute_fingerprint(programs[1]), path


@pytest.mark.parametrize(
    "unfinished", ["fun f x = (", "fun f x = let fun g y = y", "fun f x = fresh {", "data"]
)
def test_unfinished_declaration_does_not_affect_the_next(unfinished):
    module = check_text(f"fun a = 1\n{unfinished}\nfun b = let fun c = a in c\nfun d = (fun x -> x)")
    assert [each.code for each in module.diagnostics] == ["syntax-error"]
    assert [each.name for each in module.functions] == ["a", "b", "d"]


def test_names_may_contain_keywords():
    module = check_text("fun fun' data.x in_ = data.x && in_ fun sig1 refund = fun' refund refund")
    assert module.diagnostics == []
    assert [each.name for each in module.functions] == ["fun'", "sig1"]


def test_query_comments():
    text = "fun f x = x\r\n  -- >>>  f True \r\n  -- expect a\r\n--b\r\n\r\n"
    text += "-- c\r\n-->>>f\r\n-- >>>\r\n(* -- >>> g *)"
    first, second = check_text(text).query_comments
    assert (first.text, first.span.text, second.text, second.lines_below) == ("f True", "f True", "f", ())
    assert [(line.text, line.span.text) for line in first.lines_below] == [("expect a",) * 2, ("b",) * 2]
