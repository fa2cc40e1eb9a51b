"""`matches` against Python's `re` and the oracle, on random regular expressions."""

import re
from itertools import product
from random import Random

import pytest

from luck_ls import loads
from luck_ls.counting.automata import get_automaton
from luck_ls.util.characters import escape_text
from luck_ls.util.regex import RegexError, parse_regex
from tests.oracle.measures import Oracle
from tests.oracle.programs import get_seeds
from tests.oracle.trees import assert_same_tree

NARROW_ATOMS = ["a", "b", "c", "[ab]", "[bc]"]
WIDE_ATOMS = [".", "[^a]", "\\d", "\\w", "\\s", "[a-c1]", "\\.", "[\\d-]"]
CONTEXTS = [
    "matches {} s",
    "matches {} s",
    "not (matches {} s) && length s == 0",
    "(case s of | [] -> False | c : _ -> c /= 'a' end) && matches {} s",
    "(case s of | c : d : _ -> c < d | _ -> False end) && matches {} s",
    "(case s of | c : d : _ -> c == d | _ -> False end) && matches {} s",
    'matches "[ab]*" s && matches {} s',
    'uniform (matches {} s || s == "a")',
]


def generate_regex(rng, atoms, depth=2):
    def generate_item():
        atom = (
            f"({generate_regex(rng, atoms, depth - 1)})"
            if depth and rng.random() < 0.3
            else rng.choice(atoms)
        )
        return atom + rng.choice(["", "", "", "?", "*", "+", "{2}", "{1,}", "{0,2}"])

    return "|".join(
        "".join(generate_item() for _ in range(rng.randint(0, 2))) for _ in range(rng.randint(1, 2))
    )


@pytest.mark.parametrize("seed", get_seeds(60))
def test_the_automaton_accepts_what_re_accepts(seed):
    regex = generate_regex(Random(seed), NARROW_ATOMS + WIDE_ATOMS)
    for text in ("".join(each) for length in range(4) for each in product("ab1.\né", repeat=length)):
        state = get_automaton(regex, is_generating=False).start
        for character in text:
            state = state and state.get_successor(ord(character))
        assert bool(state and state.is_accepting) == bool(re.fullmatch(regex, text, re.ASCII | re.DOTALL)), (
            regex
        )


def assert_equals_oracle(body, max_length):
    query = loads(f"sig goal :: String -> Bool\nfun goal {{s :: {max_length}}} = {body}").query("goal")
    oracle = Oracle(query)
    assert_same_tree(oracle)
    assert query.distribution(top=None).as_dict() == oracle.pi()


@pytest.mark.parametrize("seed", get_seeds(24))
def test_generation_equals_the_oracle(seed):
    context = CONTEXTS[seed % len(CONTEXTS)]
    body = context.format(f'"{generate_regex(Random(seed), NARROW_ATOMS, 1)}"')
    print(body)
    assert_equals_oracle(body, 1 if context.startswith("not") else 3)


@pytest.mark.parametrize("regex", [".", "[^a-y]", "\\w|é"])
def test_a_wide_class_generates_only_the_range(regex):
    assert_equals_oracle(f'matches "{escape_text(regex)}" s', 1)


def test_a_long_exact_repetition_is_generated():
    (text,) = loads('fun goal {s :: 2000} = matches "[ab]{2000}" s').query("goal").sample(1)
    assert re.fullmatch("[ab]{2000}", text)


def test_a_long_subject_takes_linear_time():
    assert loads("").eval(f'matches "(a*)*b" "{"a" * 5_000}"') == "False"


@pytest.mark.parametrize(
    "marked",
    [
        "a→)",
        "→(a",
        "a→[b",
        "→^a",
        "a→$",
        "a*→?",
        "(→?:a)",
        "a→{,3}",
        "a→{3,2}",
        "→\\b",
        "a→\\",
        "[→z-a]",
        "→[]",
    ],
)
def test_an_error_has_the_index_of_its_cause(marked):
    with pytest.raises(RegexError) as error:
        parse_regex(marked.replace("→", ""))
    assert error.value.index == marked.index("→")
