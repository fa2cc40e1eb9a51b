import json
import math

from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

from luck_ls.inference.results import Distribution, OutcomeGroup
from luck_ls.inference.strategy_results import Comparison, StrategyRow
from luck_ls.render.json import serialize_comparison, serialize_distribution, stream_distribution_json
from tests.render.factories import make_distribution

texts = st.text() | st.just('"outcomes": []')
ties = st.builds(OutcomeGroup, st.fractions(0, 1).map(mpq), st.lists(texts), st.none() | st.just((0.25, 0.5)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(texts, st.lists(ties, max_size=4))
def test_chunked_json_equals_the_whole_document(query, ties):
    result = Distribution(query, ("v",), "exact", ties)
    assert "".join(stream_distribution_json(result)) == json.dumps(serialize_distribution(result))


def test_a_tie_of_many_chunks():
    result = make_distribution({"1/10000": [str(number) for number in range(10_000)]})
    assert json.loads("".join(stream_distribution_json(result))) == serialize_distribution(result)


def test_a_fraction_over_the_int_digit_limit_is_not_truncated():
    assert serialize_distribution(make_distribution({}, fail=mpq(1, 10**5000)))["fail"] == "1/1" + "0" * 5000


def test_an_infinite_distance_is_valid_json():
    row = StrategyRow("mine", "exact", True, mpq(2), 0.5, math.inf, math.inf)
    text = json.dumps(serialize_comparison(Comparison("q", ("v",), "kl", 0.01, [row], None)), allow_nan=False)
    (parsed,) = json.loads(text)["strategies"]
    assert (parsed["bhattacharyya"], float(parsed["kl"])) == (0.5, math.inf)
