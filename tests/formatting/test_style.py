import pytest

from luck_ls.syntax.formatter import format_file
from luck_ls.syntax.parser import parse_file
from luck_ls.syntax.source import Source

LONG = "someRatherLongPredicate x y"
STYLE = {
    "spaces": ("fun  f {x::3} y=g (x-1,[ y ])(- y)! x", "fun f {x :: 3} y = g (x - 1, [y]) (-y) !x\n"),
    "double negation does not start a comment": ("fun f x = - - x", "fun f x = - -x\n"),
    "spelling": ("fun (f:int list→bool) x = (x==[007])", "fun (f : int list → bool) x = (x == [007])\n"),
    "braces": (
        "fun f = fresh{x::Int::2}in collect{x}fix{a{ 1 }||{ 2 }b}",
        "fun f = fresh { x :: Int :: 2 } in collect { x } fix { a {1} || {2} b }\n",
    ),
    "a short case stays on its line": (
        "fun f x = case x of |A->1|B->2 end",
        "fun f x = case x of | A -> 1 | B -> 2 end\n",
    ),
    "one broken branch breaks all": (
        "fun f x = case x of | A -> 1\n | 2%B -> case x of | _ -> 2\n end end",
        "fun f x =\n  case x of\n  | A -> 1\n  | 2 % B ->\n"
        "      case x of\n      | _ -> 2\n      end\n  end\n",
    ),
    "a long chain": (
        f"fun f x y = {' && '.join([LONG] * 4)}",
        "fun f x y =\n  " + "\n  && ".join([LONG] * 4) + "\n",
    ),
    "else if": (
        "fun f x = if a then 1\n else if b\n then 2 else 3",
        "fun f x =\n  if a then 1\n  else if b then\n    2\n  else 3\n",
    ),
    "lets": (
        "fun f x = let y = 1\n in let' (a,b) = x in\n let fun g z = z\n fun h z = z in g a",
        "fun f x =\n  let y = 1 in\n  let' (a, b) = x in\n"
        "  let fun g z = z\n      fun h z = z\n  in\n  g a\n",
    ),
    "a comment stays with its operand": (
        "fun f = a && -- first\n b && -- second\n c",
        "fun f =\n  a -- first\n  && b -- second\n  && c\n",
    ),
    "a comment stays with its item": (
        "fun f = [g 1, -- one\n g 2]",
        "fun f =\n  [ g 1 -- one\n  , g 2\n  ]\n",
    ),
    "data": ("data T = A | -- a\n B Int", "data T\n  = A -- a\n  | B Int\n"),
    "record": ("record P = {x::Int;\ny::Int}", "record P =\n  { x :: Int\n  ; y :: Int\n  }\n"),
    "instance": (
        "instance C a=>C [a] where\nf x=1;g x=2",
        "instance C a => C [a] where\n  f x = 1;\n  g x = 2\n",
    ),
    "blank lines": ("\n\n  -- a  \n\n\n\nfun f = 1 fun g = 2\n\n\n", "-- a\n\nfun f = 1\nfun g = 2\n"),
    "line endings and BOM": ("\ufefffun f =\r\n1", "\ufefffun f =\r\n  1\r\n"),
    "empty file": (" \n", ""),
    "a broken declaration": ("fun f  =  (1 -- a\n   +\nfun g  =  2", "fun f  =  (1 -- a\n   +\nfun g = 2\n"),
}


@pytest.mark.parametrize(("text", "expected"), STYLE.values(), ids=STYLE)
def test_style(text, expected):
    assert format_file(parse_file(Source("test.luck", text))) == expected
