"""The probability of one value, and the text and HTML forms of results."""

from html.parser import HTMLParser

import pytest
from gmpy2 import mpq

import luck_ls
from luck_ls.ir.printer import show_value
from tests.oracle.cases import CASES_DIRECTORY, load_case_query, load_recorded_cases, parse_rationals

BST = luck_ls.load(CASES_DIRECTORY / "bst.luck")


@pytest.mark.parametrize(
    "entry", [each for each in load_recorded_cases("expected.json") if "feature" not in each.values[0]]
)
def test_a_probability_is_the_recorded_one(entry):
    query = load_case_query(entry)
    tables = {None: entry["pi"]}
    tables |= {name: rho["outcomes"] for name in ("restart", "local") if (rho := entry["rho"].get(name))}
    for strategy, masses in tables.items():
        for text, p in list(parse_rationals(masses).items())[:: len(masses) // 3 + 1]:
            actual = query.probability(query.value(text), strategy)
            assert (actual.value, actual.p, actual.method) == (text, p, "exact")


def test_a_probability_off_the_graph_and_of_an_impossible_value():
    query = BST.query("bst 2 0 3")
    listed = query.distribution("hopeless:1").as_dict()
    assert query.probability("Node 1 Empty Empty", "hopeless:1").p == listed["Node 1 Empty Empty"]
    assert query.probability("Node 3 Empty Empty").p == 0
    with pytest.raises(TypeError, match=r"tree\._0 must be of type `Int`, but is True"):
        query.probability("Node True Empty Empty")


def test_a_probability_among_too_many_values_to_list():
    actual = BST.query("bst 64 0 43").probability("Node 21 Empty Empty")
    assert actual.p == mpq(64, 65) / 42 / 33 / 33


def test_there_is_no_probability_without_a_rho():
    with pytest.raises(luck_ls.StrategyError, match="no ρ under local"):
        luck_ls.loads("fun never b = b && not b").query().probability(True, "local")


def test_samples_are_the_raw_samples_in_python():
    query = BST.query("bst 10 0 42")
    for value, raw in zip(query.sample(50, seed=3), query.generate_raw_samples(seed=3), strict=False):
        assert show_value(query.read_raw_value(value)) == show_value(raw)
        assert BST.call("bst", 10, 0, 42, value) is True


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_distribution_shows_all_of_its_mass():
    texts = Page(BST.query("bst 2 0 3").distribution(top=1)).texts
    rows = texts[texts.index("Empty") :][:9]
    assert rows == ["Empty", "1/3", "33.33%", "other values", "1/3", "33.33%", "∅", "1/3", "33.33%"]


def test_user_text_is_escaped():
    mark = "(* <img src=x> & *)"
    query = BST.query(f"bst {mark} 2 0 3")
    for result in (
        query.distribution(feature=f"nodes {mark} tree"),
        query.compare(["restart", "parent"]),
        query.traces(),
        query.profile(),
        query.chain("restart"),
        query.test(f"nodes {mark} tree < 2", tests=10),
    ):
        page = Page(result)
        assert "img" not in page.tags
        assert mark in "".join(page.texts)
        assert mark in str(result)


def test_every_strategy_is_exact_on_a_large_tree_without_failures():
    wide = luck_ls.loads("fun f x y = 0 <= x && x < 10000 && 0 <= y && y < 10000").query()
    rows = wide.compare(["parent", "hopeless:3"]).rows
    assert [(row.method, row.steps, row.kl) for row in rows] == [("exact", 2, 0.0)] * 2
