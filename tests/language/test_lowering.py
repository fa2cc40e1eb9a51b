import pytest
from gmpy2 import mpq

from luck_ls.api.module import load, loads
from luck_ls.ir import terms
from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_query
from tests.language.fixtures import ROOT, check_text, list_corpus_programs, list_project_programs


def lower_text(text, query=None):
    return lower_query(check_text(text), query)[1]


def describe_decision_tree(tests):
    if isinstance(tests, terms.Select):
        return tests.branch
    return {option.constructor.name: describe_decision_tree(option.then) for option in tests.options}


@pytest.mark.parametrize(
    ("branches", "expected"),
    [
        ("| _ -> True", 0),
        ("| _ : _ -> True | [] -> True", {"[]": 1, ":": 0}),
        (
            "| (Just True, True) -> True | _ -> True",
            {"(,)": {"Just": {"True": {"True": 0, "False": 1}, "False": 1}, "Nothing": 1}},
        ),
        # The left position is tested although the first branch has no constructor there.
        (
            "| (_, True) -> True | (True, _) -> True | _ -> True",
            {"(,)": {"True": {"True": 0, "False": 1}, "False": {"True": 0, "False": 2}}},
        ),
        # Testing stops when the first remaining branch has none left.
        (
            "| (True, _) -> True | (_, True) -> True | _ -> True",
            {"(,)": {"True": 0, "False": {"True": 1, "False": 2}}},
        ),
    ],
)
def test_decision_tree(branches, expected):
    assert (
        describe_decision_tree(lower_text(f"fun f x = case x of {branches}").functions["f"].body.tests)
        == expected
    )


def test_lowering_ignores_unreachable_code_and_positions():
    text = "fun g x = x > 0\nfun f x = g x"
    moved = "data Z = Z\nfun f   x = (g x)\nfun other = g 1\n-- note\nfun g y = y>0"
    assert set(lower_text(moved, "f").functions) == {"<entry>", "f", "g"}
    assert compute_fingerprint(lower_text(moved, "f")) == compute_fingerprint(lower_text(text, "f"))


def test_weights_preserve_their_term_and_span():
    program = lower_text(
        "fun stop = 2 fun f b = case b of | 30 % True -> b | stop % False -> b {(4)} || b end"
    )
    first, second = program.functions["f"].body.branches
    sites = [first.weight.site, first.site, second.body.left_weight.site]
    assert [program.spans[site].text for site in sites] == ["30", "True", "4"]
    assert (type(second.weight), second.weight.function, second.weight.arguments) == (terms.Call, "stop", ())


def test_only_fresh_and_classes_specialise():
    text = """
    fun same x y = x == y
    sig some :: a -> b -> Bool
    fun some x _y = fresh { u :: [a] :: 2 } in same u [x]
    fun via x y = some x y
    fun f = via 1 1 && via 1 True && via True 1
    """
    program = lower_text(text)
    assert set(program.functions) == {
        "<entry>",
        "f",
        "same",
        "via @Int",
        "via @Bool",
        "some @Int",
        "some @Bool",
    }
    assert program.functions["some @Bool"].body.type == terms.Type("[]", (terms.BOOL,))
    assert set(program.datatypes) == {"[]", "Bool"}


@pytest.mark.parametrize(
    ("query", "unknowns"),
    [
        ("f", [("n", "Int", None), ("xs", "[]", 20), ("arg3", "()", None)]),
        ("f ?xs", [("xs", "Int", None), ("xs'", "[]", 20), ("arg3", "()", None)]),
        ("f ?b ?a ?b", [("b", "Int", None), ("a", "[]", 20)]),
        ("f 1 [?a] ()", [("a", "Int", None)]),
        ("partial", [("arg1", "[]", None), ("arg2", "()", None)]),
    ],
)
def test_unknowns(query, unknowns):
    program = lower_text("fun f n {xs :: 20} _ = xs == [n + 1] fun partial = f 1", query)
    assert [(each.name, each.type.name, each.depth) for each in program.unknowns] == unknowns


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("let x = 1 in let fun f y = x + y in let x = 10 in f x", "11"),
        (
            "let a = 1 in let b = 2 in "
            "let fun f n = if n == 0 then a else g n fun g n = b + f (n - 1) in f 3",
            "7",
        ),
        ("let k = 5 in let fun f x = x + k in map (fun y -> (fun z -> f z * y) 1) [1, 2]", "[6, 12]"),
        ("(fun a -> (fun b -> a - b)) 5 3", "2"),
        ("map (Node 1 Empty) [Empty]", "[Node 1 Empty Empty]"),
        ("(map Just) [1]", "[Just 1]"),
        ("map second [MkP 1 True]", "[True]"),
        ("(if True then first else (fun _ -> 0)) (MkP 3 False)", "3"),
        ("let x = 2 in collect {x + 1} #TRACE x (fix { 2 :: - x })", "-2"),
        ("(or True 1 1 False True, and False 1 1 False True, notF True)", "(True, False, False)"),
    ],
)
def test_values(expression, value):
    text = """
    record P = { first :: Int ; second :: Bool }
    fun map f xs = case xs of | [] -> [] | x : rest -> f x : map f rest end
    """
    assert loads(text).eval(expression) == value


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        ("@size", "7"),
        ("depth", "4"),
        ("count Empty", "4"),
        ("@count :", "3"),
        ("count []", "2"),
        ("size", "9"),
    ],
)
def test_built_in_features(feature, value):
    text = """
    fun f size forest pair =
      size == 9 && forest == [Empty, Node 1 Empty (Node 2 Empty Empty)] && pair == (Just (Just True), [()])
    """
    (outcome,) = loads(text).query().distribution(feature=feature).outcomes
    assert (outcome.value, outcome.p) == (value, mpq(1))


@pytest.mark.parametrize("path", list_project_programs() + list_corpus_programs(), ids=lambda path: path.name)
def test_programs_check_and_lower(path):
    module = load(path)
    assert [each for each in module.diagnostics if each.severity == "error"] == []
    for function in module.checked.functions:
        if function.is_predicate:
            query = module.query(function.name)
            assert query.compile_feature("@size").program.result_type == terms.INT


@pytest.mark.skipif(
    not list_corpus_programs(), reason="LUCK_CORPUS does not name a directory of Luck programs"
)
def test_the_last_function_of_each_corpus_program_is_a_query():
    for path in list_corpus_programs():
        assert load(path).query().compiled.program.result_type == terms.BOOL


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.luck")), ids=lambda path: path.name)
def test_examples_have_no_warnings_and_their_queries_succeed(path):
    module = load(path)
    assert module.diagnostics == []
    for comment in module.checked.query_comments:
        assert next(module.query(comment.text).distribution(top=1).outcomes).p > 0
