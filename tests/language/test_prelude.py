"""The prelude's functions as functions and as generators, and its scoping."""

from collections import Counter
from itertools import permutations, product
from random import Random

import pytest
from gmpy2 import mpq

from luck_ls.api.module import loads
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.typecheck.index import SymbolIndex
from luck_ls.typecheck.prelude import Prelude, load_prelude
from tests.language.fixtures import ROOT, check_text, get_error_codes

MODULE = loads("")
MODELS = {
    "mod m (n * 2 + 1)": lambda m, n, **_: m % (n * 2 + 1),
    "(abs m, min m n, max m n, even m, odd m)": lambda m, n, **_: (
        abs(m),
        min(m, n),
        max(m, n),
        not m % 2,
        m % 2 == 1,
    ),
    "show (m * 1001)": lambda m, **_: str(m * 1001),
    "(fst (m, n), snd (m, n))": lambda m, n, **_: (m, n),
    "(length xs, sum xs, reverse xs)": lambda xs, **_: (len(xs), sum(xs), xs[::-1]),
    "(map abs xs, filter even xs)": lambda xs, **_: ([*map(abs, xs)], [x for x in xs if x % 2 == 0]),
    "foldr (fun x rest -> x : rest) ys xs": lambda xs, ys, **_: xs + ys,
    "foldl (fun rest x -> x : rest) ys xs": lambda xs, ys, **_: xs[::-1] + ys,
    "(all even xs, any even xs)": lambda xs, **_: (all(x % 2 == 0 for x in xs), any(x % 2 == 0 for x in xs)),
    "(concat [xs, ys], intercalate [m] [xs, ys])": lambda xs, ys, m, **_: (xs + ys, [*xs, m, *ys]),
    "(take m xs, drop m xs)": lambda xs, m, **_: (xs[: max(m, 0)], xs[max(m, 0) :]),
    "fromMaybe 9 (lookup m (zip xs ys))": lambda xs, ys, m, **_: dict([*zip(xs, ys, strict=False)][::-1]).get(
        m, 9
    ),
    "(sorted xs, distinct xs)": lambda xs, **_: (xs == sorted(xs), len({*xs}) == len(xs)),
    "(elem m xs, notElem m xs)": lambda xs, m, **_: (m in xs, m not in xs),
    "permutationOf xs ys": lambda xs, ys, **_: Counter(xs) == Counter(ys),
    "(range m n, replicate m n)": lambda m, n, **_: ([*range(m, n + 1)], [n] * m),
    "(between m n 1, withEdges m n 1)": lambda m, n, **_: (m <= 1 <= n,) * 2,
    "listOf m n odd xs": lambda m, n, xs, **_: m <= len(xs) <= n and all(x % 2 for x in xs),
}


def get_distribution(query, **settings):
    result = MODULE.query(query, **settings).distribution(top=None)
    assert result.method == "exact"
    return result


def test_every_function_type_checks_and_is_documented():
    prelude, symbols = Prelude(frozenset()), SymbolIndex(check_text("")).symbols
    for name in load_prelude().function_names:
        assert prelude.get_function(name).typed.reporter.diagnostics == []
    manual = (ROOT / "docs/prelude.md").read_text(encoding="utf-8")
    for name in prelude:
        assert symbols.get_documentation(symbols.get_global_symbol(name))
        assert f"`{name} " in manual


@pytest.mark.parametrize("expression", MODELS)
def test_function_agrees_with_python(expression):
    rng, module = Random(0), loads(f"fun g m n xs ys = {expression}")
    for _ in range(150):
        m, n = rng.randint(-2, 3), rng.randint(-2, 3)
        xs, ys = (rng.choices(range(-1, 2), k=rng.randint(0, 3)) for _ in range(2))
        assert module.call("g", m, n, xs, ys) == MODELS[expression](m=m, n=n, xs=xs, ys=ys), (m, n, xs, ys)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 3), (-3, 4), (-4, 4), (0, 100), (-50, 50), (5, 5)])
def test_with_edges_favours_the_edges_and_zero(low, high):
    pi = get_distribution(f"withEdges ({low}) {high}").as_dict()
    assert (set(pi), sum(pi.values())) == ({*map(str, range(low, high + 1))}, 1)
    assert all(pi.get(str(edge), 1) >= mpq(1, 8) for edge in (low, high, 0))


def test_elem_is_uniform_over_positions():
    assert get_distribution("elem ?x [1, 2, 1, 3]").as_dict() == {
        "1": mpq(1, 2),
        "2": mpq(1, 4),
        "3": mpq(1, 4),
    }


def test_a_spine_uses_no_depth():
    expected = {str(list(each)): mpq(1, 24) for each in permutations(range(4))}
    assert get_distribution("permutationOf [0, 1, 2, 3]", depth=0).as_dict() == expected
    assert get_distribution("listOf 3 3 (fun b -> not b)", depth=2).as_dict() == {"[False, False, False]": 1}
    assert get_distribution("listOf 3 3 (fun b -> not b)", depth=1).fail == 1


@pytest.mark.parametrize(
    "predicate",
    [
        "listOf 1 2 (between 0 0)",
        "listOf 0 1 (between 1 1)",
        "distinct",
        "permutationOf [0, 1]",
        "sorted",
        "elem 1",
    ],
)
def test_a_negated_predicate_gives_exactly_the_rejected_values(predicate):
    module = loads(f"sig f :: [Int] -> Bool\nfun f xs = {predicate} xs")
    # `listOf` can exceed the depth, so only the values within it are compared for completeness.
    values = [
        module.query("f").value(each)
        for each in module.query("not (f ?xs)", int_range=(0, 1), depth=4).distribution(top=None).as_dict()
    ]
    candidates = [list(each) for length in range(4) for each in product((0, 1), repeat=length)]
    assert not any(module.call("f", value) for value in values)
    assert all(each in values for each in candidates if not module.call("f", each))


def test_the_prelude_calls_its_own_definitions():
    module = loads("data Maybe = None\nfun length _ = 0\nfun append _ _ = 0\nfun uniform = 1")
    assert (
        module.eval("(elem 2 [1, 2], [1] ++ [2], length [1], lookup 1 [(1, 2)], uniform)")
        == "(True, [1, 2], 0, Just 2, 1)"
    )
    assert get_error_codes("fun f xs = _isEmpty xs") == ["unknown-name"]


def test_an_edit_that_shadows_the_prelude_is_checked_again():
    source = "fun f = length [1] + 1\n"
    assert check_text(source, "shadowing.luck").diagnostics == []
    assert [
        each.code for each in check_text(f"{source}fun length _ = True", "shadowing.luck").diagnostics
    ] == ["type-mismatch"]
    assert check_text(source, "shadowing.luck").diagnostics == []


def test_failures_and_errors_are_located_at_the_call():
    query = loads("fun f x = between 1 2 x !x && between 2 3 x").query()
    assert [each.span.text for each in query.distribution().blame] == ["between 2 3 x"]
    assert all(span.source is not load_prelude().source for span in query.compiled.program.spans)
    with pytest.raises(LuckError) as error:
        MODULE.eval("1 + mod 1 0")
    assert error.value.diagnostics[0].span.text == "mod 1 0"


def test_only_the_functions_that_a_program_reaches_are_lowered():
    assert sorted(MODULE.query("distinct [?x, 1]").compiled.program.functions) == [
        "<entry>",
        "Prelude.distinct",
        "Prelude.notElem",
    ]
