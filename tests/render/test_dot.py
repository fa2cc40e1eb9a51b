import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from luck_ls.api.module import load
from luck_ls.render.dot import format_chain_dot, format_tree_dot
from tests.cli.command_runner import CASES


def nested():
    return load(CASES / "choice_tree.luck").query("nested")


def render_with_graphviz(text):
    """The title, the nodes and the edges as Graphviz writes them, each a list of lines."""
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    graph = json.loads(
        subprocess.run(["dot", "-Tjson"], input=text.encode(), capture_output=True, check=True).stdout
    )

    def get_lines(item):
        return [step["text"] for step in item["_ldraw_"] if step["op"] == "T"]

    return get_lines(graph), [*map(get_lines, graph["objects"])], [*map(get_lines, graph["edges"])]


def test_the_whole_tree():
    _, nodes, edges = render_with_graphviz(format_tree_dot(nested().traces()))
    assert len(nodes) == 7 and ["V1", "1/10"] in nodes
    assert sorted(q for _, q in edges) == ["1/2", "1/2", "1/3", "2/3", "2/5", "3/5"]


def test_a_truncated_tree_is_marked():
    text = format_tree_dot(nested().traces(limit=1))
    assert '2 [label="not listed"' in text
    assert '0 -> 2 [label="1/2"]' in text


def test_a_chain():
    _, nodes, edges = render_with_graphviz(format_chain_dot(nested().chain("restart")))
    assert len(nodes) == 7
    assert edges.count(["1"]) == 2


def test_source_text_is_escaped():
    special_text = 'a && b "]; 9 -> 9 [label="\\N &lt; <b> \\'
    title, nodes, _ = render_with_graphviz(format_tree_dot(replace(nested().traces(), query=special_text)))
    assert title == [f"The choice tree of {special_text}"]
    assert len(nodes) == 7
