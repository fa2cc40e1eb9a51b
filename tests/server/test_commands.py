import json
from fractions import Fraction

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.server.harness import read_case

EXPECTED = json.loads(read_case("expected.json"))
INVALID_PARAMS, REQUEST_FAILED = -32602, -32803


def get_table(result):
    return {outcome["value"]: outcome["p"] for outcome in result["outcomes"]}


def expect_error(call, *arguments, **fields):
    with pytest.raises(JsonRpcException) as raised:
        call(*arguments, **fields)
    return raised.value


@pytest.fixture
def bst(editor):
    return editor.open(read_case("bst.luck"))


@pytest.fixture
def choices(editor):
    return editor.open(read_case("choice_tree.luck"))


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["query"])
def test_pi_is_exact(editor, expected):
    file = editor.open(read_case(expected["file"]))
    fields = {"intRange": expected.get("int_range"), "depth": expected.get("depth")}
    fields |= {"query": expected["query"], "feature": expected.get("feature")}
    result = file.execute_command("luck.distribution", top="all", **fields)
    assert (result["method"], result["fail"], get_table(result)) == (
        "exact",
        expected["fail"],
        expected["pi"],
    )


def test_rho_comes_with_pi(choices):
    result = choices.execute_command("luck.distribution", query="nested", strategy="hopeless:1")
    assert (get_table(result), result["steps"]) == ({"V2": "17/30", "V1": "13/30"}, "16/5")
    assert get_table(result["pi"]) == {"V2": "1/2", "V1": "1/10"}


def test_pi_lists_the_values_that_rho_lists(bst):
    result = bst.execute_command("luck.distribution", query="bst 2 0 5", strategy="local", top=3)
    pi = result["pi"]
    assert get_table(result).keys() <= get_table(pi).keys()
    assert sum(map(Fraction, [*get_table(pi).values(), pi["omitted"], pi["fail"]])) == 1


def test_top_leaves_the_rest_as_omitted_mass(bst):
    for _ in ("computed", "remembered"):
        result = bst.execute_command("luck.distribution", query="bst 2 0 3", top=1)
        assert (get_table(result), result["omitted"], result["fail"]) == ({"Empty": "1/3"}, "1/3", "1/3")
        (blame,) = result["blame"]
        assert bst.get_text(blame["location"]["range"]) == blame["source"] == "x < high"


def test_a_file_that_is_not_open_is_read_from_disk(editor):
    uri = editor.write("disk.luck", "\ufefffun late u = (0 < u && u < 3) !u\r\n")
    assert get_table(editor.execute_command("luck.distribution", uri=uri)) == {"1": "1/2", "2": "1/2"}


def test_a_fingerprint_changes_only_with_what_the_result_depends_on(bst):
    def get_fingerprint(**fields):
        return bst.execute_command("luck.fingerprint", query="bst 2 0 3", **fields)["fingerprint"]

    original, with_feature = get_fingerprint(), get_fingerprint(feature="nodes tree")
    bst.replace("1 + nodes l", "2 + nodes l")
    assert get_fingerprint() == original != get_fingerprint(depth=3)
    assert get_fingerprint(feature="nodes tree") != with_feature
    bst.replace("1 % Empty", "2 % Empty")
    assert get_fingerprint() != original
    assert expect_error(get_fingerprint, feature="absent tree").code == REQUEST_FAILED


def test_traces(choices):
    traces = choices.execute_command("luck.traces", query="nested")["traces"]
    assert sorted((trace["p"], trace["value"] or "∅") for trace in traces) == [
        ("1/10", "V1"),
        ("1/15", "∅"),
        ("1/2", "V2"),
        ("1/3", "∅"),
    ]


def test_compare(choices):
    rows = choices.execute_command("luck.compare", query="trap", strategies=["restart", "parent"])[
        "strategies"
    ]
    assert [(row["strategy"], row["absorbing"], row["steps"]) for row in rows] == [
        ("restart", True, "4"),
        ("parent", False, None),
    ]


def test_samples_repeat_with_their_seed(bst):
    first = bst.execute_command("luck.sample", query="bst 8 0 9", n=20)
    again = bst.execute_command("luck.sample", query="bst 8 0 9", n=20, seed=first["seed"])
    assert first == again
    assert len(first["samples"]) == 20
    assert len({sample["value"] for sample in first["samples"]}) > 1


def test_a_samples_structure_is_its_preorder(editor):
    file = editor.open("fun only v = v == (Just (-1), [True, False])")
    (sample,) = file.execute_command("luck.sample", n=1, structure=True)["samples"]
    assert [(node["label"], node["kind"], node["parent"]) for node in sample["nodes"]] == [
        ("(,)", "tuple", None),
        ("Just", "constructor", 0),
        ("-1", "integer", 1),
        ("[…]", "list", 0),
        ("True", "constructor", 3),
        ("False", "constructor", 3),
    ]


def test_the_tree_opens_a_node_at_a_time(any_editor):
    file = any_editor.open(
        read_case("choice_tree.luck").replace("2 % Hi -> False", "2 % Hi -> (* 🎲 *) False")
    )
    node = file.execute_command("luck.tree", query="nested", path=[0])
    assert (node["kind"], node["p"], node["width"]) == ("choice", "1/2", 2)
    assert [(child["label"], child["q"], child["p"], child["kind"]) for child in node["children"]] == [
        ("Lo", "1/3", "1/6", "choice"),
        ("Hi", "2/3", "1/3", "fail"),
    ]
    failure = node["children"][1]
    assert (failure["reason"], file.get_text(failure["location"]["range"])) == ("false", "False")
    assert expect_error(file.execute_command, "luck.tree", query="nested", path=[1, 0]).code == INVALID_PARAMS


def test_a_wide_draw_is_listed_by_pages(editor):
    file = editor.open(f"fun wide x = 0 <= x && x < {10**30}")
    node = file.execute_command("luck.tree", start=str(10**30 - 2), count=5)
    assert node["width"] == str(10**30)
    assert [(child["index"], child["value"]) for child in node["children"]] == [
        (str(n), str(n)) for n in (10**30 - 2, 10**30 - 1)
    ]


def test_a_chains_rows_sum_to_one(choices):
    chain = choices.execute_command("luck.chain", query="nested", strategy="restart")
    sums = [Fraction()] * len(chain["transient"])
    for row, _, p in chain["q"] + chain["r"]:
        sums[row] += Fraction(p)
    assert set(sums) == {1}
    assert chain["transient"][0]["location"]["uri"] == choices.uri
    assert expect_error(choices.execute_command, "luck.chain", query="nested", limit=2).code == REQUEST_FAILED


def test_dot_draws_the_tree_or_a_chain(choices):
    tree = choices.execute_command("luck.dot", query="nested")["dot"]
    chain = choices.execute_command("luck.dot", query="nested", strategy="restart")["dot"]
    assert tree.startswith("digraph")
    assert chain.count("->") == tree.count("->") + 2


@pytest.mark.parametrize(
    ("command", "field", "value"),
    [
        ("luck.distribution", "uri", None),
        ("luck.distribution", "query", 5),
        ("luck.distribution", "top", -1),
        ("luck.distribution", "intRange", [3, 1]),
        ("luck.distribution", "depth", True),
        ("luck.distribution", "timeout", 0),
        ("luck.distribution", "strategy", "locl"),
        ("luck.distribution", "show", "yes"),
        ("luck.compare", "distance", "euclid"),
        ("luck.compare", "strategies", "local"),
        ("luck.compare", "strategies", [1]),
        ("luck.compare", "stepCost", "1"),
        ("luck.compare", "stepCost", 10**400),
        ("luck.distribution", "intRange", [1, 2, 3]),
        ("luck.distribution", "intRange", [1, 2.5]),
        ("luck.distribution", "intRange", {"0": 1, "1": 2}),
        ("luck.distribution", "top", "some"),
        ("luck.distribution", "top", True),
        ("luck.sample", "seed", 1.5),
        ("luck.sample", "n", 10**12),
        ("luck.tree", "path", "12"),
        ("luck.tree", "start", True),
        ("luck.tree", "path", [-1]),
        ("luck.addQuery", "function", "absent"),
    ],
)
def test_a_wrong_field_is_named(editor, bst, command, field, value):
    error = expect_error(
        editor.execute_command, command, **{"uri": bst.uri, "query": "bst 1 0 3", field: value}
    )
    assert error.code == INVALID_PARAMS
    assert f"`{field}`" in error.message


@pytest.mark.parametrize("arguments", [["text"], [{}, {}], None])
def test_wrong_arguments_are_refused(editor, arguments):
    params = types.ExecuteCommandParams("luck.traces", arguments)
    assert expect_error(editor.request, types.WORKSPACE_EXECUTE_COMMAND, params).code == INVALID_PARAMS


def test_a_malformed_request_is_answered(editor):
    params = types.HoverParams(types.TextDocumentIdentifier("untitled:a"), types.Position(0, 0))
    object.__setattr__(params.position, "line", -1)
    pending = editor.send(types.TEXT_DOCUMENT_HOVER, params)
    assert expect_error(editor.wait_for_result, pending).code == INVALID_PARAMS


def test_a_missing_file_is_reported(editor):
    error = expect_error(
        editor.execute_command, "luck.traces", uri=(editor.directory / "absent.luck").as_uri()
    )
    assert error.code == REQUEST_FAILED
    assert "absent.luck" in error.message


def test_errors_come_with_their_locations(editor):
    file = editor.open("fun broken x = x < absent\nfun halve n x = x == 1 / n\n")
    locations = {}
    for query in ("broken", "halve 0", "nothing"):
        error = expect_error(file.execute_command, "luck.distribution", query=query)
        assert error.code == REQUEST_FAILED
        location = error.data["diagnostics"][0]["location"]
        locations[query] = location and file.get_text(location["range"])
    assert locations == {"broken": "absent", "halve 0": "1 / n", "nothing": None}


def test_a_query_cannot_put_a_link_in_a_message(editor, bst):
    bst.execute_command("luck.traces", query="bst 1 0 2 (* [a](command:b) *)", show=True)
    assert "[a] (command:b)" in editor.messages[0]


def test_show_tells_the_user_the_answer_or_the_error(editor, bst):
    assert bst.execute_command("luck.distribution", query="bst 2 0 5", show=True)["fail"] == "1/6"
    assert bst.execute_command("luck.distribution", query="bts 2", show=True) is None
    answer, error = editor.client.messages
    assert "21 values" in answer.message
    assert (error.type, "bts" in error.message) == (types.MessageType.Error, True)
