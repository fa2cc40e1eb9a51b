"""Guided runs, the encoding of sketches, and the shrinker on random programs."""

from random import Random

import pytest

from luck_ls.backtracking.builtin import Local
from luck_ls.testing.derivations import DerivationSource, SamplingOptions
from luck_ls.testing.shrinker import Shrinker, minimize_integer
from luck_ls.testing.sketches import EMPTY_SKETCH, ROOT, AnnotatedConstructor, Derivation
from luck_ls.testing.value_encoding import SketchDecoder, encode_sketch
from tests.oracle.cases import load_case_query, load_recorded_cases
from tests.oracle.programs import generate_small_program, get_seeds

VALUE_CASES = [each for each in load_recorded_cases("expected.json") if "feature" not in each.values[0]]


def create_source(query):
    return DerivationSource(query.compiled, SamplingOptions(Local(), timeout=60))


def generate_random_sketch(query, rng):
    """It is usually ill typed."""
    datatypes = query.compiled.program.datatypes.values()
    tokens = [None, -1, 0, 1, 2, 7, *[each for datatype in datatypes for each in datatype.constructors]]
    sketch, missing_count = [ROOT], 1
    while missing_count:
        sketch.append(rng.choice(tokens) if len(sketch) < 12 else None)
        missing_count += getattr(sketch[-1], "arity", 0) - 1
    return sketch


@pytest.mark.parametrize("entry", VALUE_CASES)
def test_a_value_of_the_query_is_reproduced_from_its_encoding(entry):
    query = load_case_query(entry)
    generator, decoder = create_source(query).generator, SketchDecoder(query.compiled.program)
    for text in Random(0).sample(sorted(entry["pi"]), min(len(entry["pi"]), 10)):
        derivation = Derivation(query.read_raw_value(text))
        sketch = decoder.decode(encode_sketch(derivation.sketch))
        assert sketch == derivation.sketch
        assert generator.search_nearest(sketch).value_tokens == derivation.value_tokens


def test_invalid_data_decodes_to_the_empty_sketch():
    decoder = SketchDecoder(load_case_query(VALUE_CASES[0].values[0]).compiled.program)
    valid = [AnnotatedConstructor(ROOT, (0, 12)), -(10**5000), None, 0]
    assert decoder.decode(encode_sketch(valid)) == valid
    for data in b"", b"\xff\x00", *map(encode_sketch, (valid[:-1], [*valid, 1], [1])):
        assert decoder.decode(data) == EMPTY_SKETCH


def test_candidates_are_values_of_a_random_program():
    checked_count = 0
    for seed in get_seeds(40):
        program, oracle = generate_small_program(seed)
        query, rng = oracle.query, Random(seed)
        possible = {
            Derivation(query.read_raw_value(each.text)).value_tokens for each in oracle.successes.values()
        }
        source = create_source(query)
        candidates = [source.generator.search_nearest(generate_random_sketch(query, rng)) for _ in range(5)]
        candidates += [source.generator.repair(generate_random_sketch(query, rng), 200) for _ in range(5)]
        tested = []
        if possible:
            sample = source.sample(seed)
            assert source.generator.search_nearest(sample.sketch).value_tokens == sample.value_tokens, program
            Shrinker(
                source.generator, sample, lambda each, tested=tested: tested.append(each) or len(tested) % 2
            ).shrink()
        assert len({each.value_tokens for each in tested}) == len(tested)
        for candidate in filter(None, candidates + tested):
            assert candidate.value_tokens in possible, program
            checked_count += 1
    assert checked_count > 150


@pytest.mark.parametrize(
    ("start", "threshold", "expected"), [(1000, 37, 37), (-1000, 37, 37), (5, 0, 0), (5, 5, 5)]
)
def test_minimize_integer_finds_a_threshold(start, threshold, expected):
    accepted = [start]
    minimize_integer(start, lambda number: abs(number) >= threshold and not accepted.append(number))
    assert accepted[-1] == expected
