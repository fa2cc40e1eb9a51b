"""Semantic tokens, folding, formatting and quick fixes."""

import pytest
from lsprotocol import types

from tests.server.harness import read_case


def get_semantic_tokens(file):
    editor = file.editor
    legend = editor.capabilities.semantic_tokens_provider.legend
    data = editor.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensParams(file.id)).data
    found, line, column = [], 0, 0
    for index in range(0, len(data), 5):
        down, right, length, kind, bits = data[index : index + 5]
        line, column = line + down, right + (0 if down else column)
        text = file.get_text(types.Range(types.Position(line, column), types.Position(line, column + length)))
        modifiers = [name for bit, name in enumerate(legend.token_modifiers) if bits >> bit & 1]
        found.append((text, ".".join([legend.token_types[kind], *modifiers])))
    return found


def test_token_deltas_and_ranges_agree_with_a_new_document(editor):
    editor.configure(budget=0)
    file = editor.open("-- >>> bst 2 0 3\n-- expect P(nodes tree > 1) > 0\n" + read_case("bst.luck"))

    def request_full(file):
        return editor.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensParams(file.id))

    result = request_full(file)
    data = list(result.data)
    edits = [
        ("1 % Empty", "12 % Empty"),
        ("fun nodes", "fun node"),
        ("sig bst", "(* 🎲\n *) fun not x = x\nsig bst"),
        ("high tree =", "high t ="),
        ("= Empty", "= Leaf"),
        ("data", "(* data"),
        ("(* data", "data"),
    ]
    for index, (old, new) in enumerate(edits):
        file.replace(old, new)
        params = types.SemanticTokensDeltaParams(file.id, result.result_id)
        result = editor.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, params)
        for edit in result.edits:
            data[edit.start : edit.start + edit.delete_count] = edit.data or ()
        assert data == list(request_full(editor.open(file.text, f"copy{index}.luck")).data), new

    params = types.SemanticTokensRangeParams(
        file.id, types.Range(file.find_position("sig bst"), file.find_position("fun bst"))
    )
    visible = list(editor.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, params).data)
    assert 0 < len(visible) < len(data)
    assert visible[0] <= file.find_position("sig bst").line <= sum(visible[::5])
    assert str(visible[1:])[1:-1] in str(data)


def test_semantic_tokens(any_editor):
    file = any_editor.open("(* 😀\r\n😀 *) fun f x = Just x -- >>> f ?y\r\n-- expect (y)\r\nfun g = (f 1")
    assert get_semantic_tokens(file) == [
        ("(* 😀", "comment"),
        ("😀 *)", "comment"),
        ("fun", "keyword"),
        ("f", "function.declaration"),
        ("x", "parameter.declaration"),
        ("=", "operator"),
        ("Just", "enumMember.defaultLibrary"),
        ("x", "parameter"),
        ("-- >>> ", "comment"),
        ("f", "function"),
        ("?y", "variable.declaration"),
        ("-- ", "comment"),
        ("expect", "keyword"),
        ("y", "variable"),
        ("fun", "keyword"),
        ("g", "function.declaration"),
        ("=", "operator"),
        ("f", "function"),
        ("1", "number"),
    ]


def test_folding(editor):
    file = editor.open(
        "$0-- a\f\n$1-- b\u2028\n"
        "$2fun f x =\n  $3case x of\n  $4| True ->\n    $51\n  | False -> 2\n  $6end\n"
        "$7fun broken = (\n  $81 +\nfun g = 1"
    )
    found = editor.request(types.TEXT_DOCUMENT_FOLDING_RANGE, types.FoldingRangeParams(file.id))
    expected = [(0, 1, "comment"), (2, 6, None), (3, 6, None), (4, 5, None), (7, 8, None)]
    assert [(each.start_line, each.end_line, each.kind) for each in found] == [
        (file.find_position(first).line, file.find_position(last).line, kind)
        for first, last, kind in expected
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-- a\r\nfun f=(* 😀 *)1 -- 😀", "-- a\r\nfun f = (* 😀 *) 1 -- 😀\r\n"),
        ("fun e  = (\nfun f=1\nfun g = 2\n", "fun e  = (\nfun f = 1\nfun g = 2\n"),
        ("fun f = 1\n\n\n\nfun g = 2\n", "fun f = 1\n\nfun g = 2\n"),
    ],
)
def test_formatting(any_editor, text, expected):
    file = any_editor.open(text, uri="untitled:Untitled-1")
    params = types.DocumentFormattingParams(file.id, types.FormattingOptions(8, False))
    file.apply(any_editor.request(types.TEXT_DOCUMENT_FORMATTING, params))
    assert file.text == expected
    assert not any_editor.request(types.TEXT_DOCUMENT_FORMATTING, params)


@pytest.mark.parametrize(
    ("text", "title", "expected"),
    [
        (
            "-- Doc.\r\nfun $0f x = x + 1\r\n",
            "Add the signature `sig f :: Int -> Int`",
            "-- Doc.\r\nsig f :: Int -> Int\r\nfun f x = x + 1\r\n",
        ),
        ("fun f count = (* 😀 *) $0cuont", "Change to `count`", "fun f count = (* 😀 *) count"),
        ("fun f m = (* 😀 *) $0case m of | Just b -> notF b end", "Add the missing branches", "| Nothing ->"),
    ],
)
def test_a_quick_fix_leaves_only_the_other_error(any_editor, text, title, expected):
    file = any_editor.open("fun broken = )\r\n" + text)
    file.apply(file.get_actions()[title].edit)
    assert expected in file.text
    assert [each.range.start.line for each in file.wait_for_diagnostics()] == [0]


@pytest.mark.parametrize(
    "text",
    [
        "sig f :: Int\nfun $0f = 1",
        "fun $0f x = nope x",
        "data Maybe = No\nfun $0f = Just 1",
        "fun f x =\n  $0x + 1",
    ],
)
def test_no_signature_is_offered_that_is_needless_or_wrong(editor, text):
    assert [title for title in editor.open(text).get_actions() if "signature" in title] == []
