import pytest

from luck_ls.api.module import loads
from tests.language.fixtures import check_text, get_error_codes

CLASSES = """
class Size a where size :: a -> Int ; pad :: {Size b} => a -> b -> Int
instance Size Int where size n = n ; pad n other = n + size other
instance Size a => Size [a] where
  size xs = case xs of | [] -> 0 | x : rest -> size x + size rest end ;
  pad xs other = 100 * size xs + size other
instance (Size a, Size b) => Size (a, b) where
  size p = let' (a, b) = p in size a * size b ;
  pad _ _ = 0
instance Size (Maybe Bool) where size _ = 7 ; pad _ _ = 7
"""


@pytest.mark.parametrize(
    ("text", "type_"),
    [
        ("fun f g x = g (g x)", "(a -> a) -> a -> a"),
        ("fun id x = x fun f = (id 1, id True)", "(Int, Bool)"),
        ("fun f = (later 1, later True) fun later f = f", "(Int, Bool)"),
        ("fun g n = n == 0 || f (n - 1) fun f n = n /= 0 && g (n - 1)", "Int -> Bool"),
        ("fun f x = let fun pair y = (x, y) in (pair 1, pair True)", "a -> ((a, Int), (a, Bool))"),
        ("fun f = let fun two = (id 1, id ()) fun id x = x in two", "(Int, ())"),
        (
            "fun f = let id = (fun x -> x) in let none = [] in (id 1 : none, id True : none)",
            "([Int], [Bool])",
        ),
        ("fun f x y = (x :: a) == (y :: a)", "a -> a -> Bool"),
        ("sig f :: a -> Int fun f x = f [x]", "a -> Int"),
        ("record P a = { x :: a ; y :: Int } fun f p = MkP (y p) (x p)", "P Int -> P Int"),
        (CLASSES + "fun f x y = size [(x, y)]", "{Size a, Size b} => a -> b -> Int"),
        (CLASSES + "fun f x = let fun g y = size x + size y in g 1", "{Size a} => a -> Int"),
        ("data Tree = Leaf fun f = (Leaf, Empty)", "(Tree, Prelude.Tree a)"),
        ("data Bool = No | Yes fun f x = (Yes, x < 1)", "Int -> (Main.Bool, Bool)"),
        ("data Bool = False | True fun f x = if x then False else notF True", "Bool -> Bool"),
        ("data Exp = Int Int fun f = Int", "Int -> Exp"),
        ("data Label = L | H fun f = (L, R 1)", "(Label, Sum a Int)"),
        ("fun or a = a + 1 fun f = (or, notF)", "(Int -> Int, Bool -> Bool)"),
    ],
)
def test_inferred(text, type_):
    module = check_text(text)
    assert [each for each in module.diagnostics if each.severity == "error"] == []
    assert {each.name: each.type for each in module.functions}["f"] == type_


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("fun f g = (g 1, g True)", "type-mismatch"),
        ("fun f x = let fun g = x in g + 1 == 2 && g", "type-mismatch"),
        ("fun f = let x = fresh { u :: a :: 1 } in u in x == 1 && x", "type-mismatch"),
        ("sig f :: a -> Bool fun f x = (x :: a) == 1", "signature-too-general"),
        (CLASSES + "fun f = size (Just 1)", "missing-instance"),
        (CLASSES + "fun f x = let sig g :: b -> Int fun g y = size y in g x", "missing-instance"),
        (CLASSES + "instance Size (Maybe a) where size _ = 1 ; pad _ _ = 1", "duplicate-declaration"),
        (CLASSES + "fun size x = x", "duplicate-declaration"),
    ],
)
def test_rejected(text, code):
    assert get_error_codes(text) == [code]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("size [(2, [3, 4]), (1, [1])]", "15"),
        ("pad [1, 2] (3, 4)", "312"),
        ("pad 1 [Just True]", "8"),
        ("total 2 [5]", "(10, 12)"),
        ("evens [1, 2, 3]", "4"),
        ("let fun twice x = 2 * size x in (twice 1, twice [2, 3])", "(2, 10)"),
        ("let apply = (fun f x -> f x) in (apply size 3, apply size [4])", "(3, 4)"),
    ],
)
def test_instances_are_selected_by_type(expression, value):
    program = """
    fun total a b = let fun times c = size a * size c in (times b, times [a, a, a])
    fun evens xs = case xs of | [] -> 0 | x : rest -> size x + odds rest end
    fun odds xs = case xs of | [] -> 0 | _ : rest -> evens rest end
    """
    assert loads(CLASSES + program).eval(expression) == value


def test_function_descriptions():
    text = (
        "sig p :: Int -> [a] -> Bool\nfun p n xs = n > 0 || xs == []\nfun n x = x + 1\nfun h g = g 1 && True"
    )
    p, n, h = check_text(text).functions
    assert (p.name_span.text, p.span.text, p.signature_span.text) == ("p", *text.splitlines()[1::-1])
    assert p.parameters == (("n", "Int"), ("xs", "[a]"))
    assert (p.is_predicate, n.is_predicate, h.is_predicate, n.signature_span) == (True, False, False, None)
