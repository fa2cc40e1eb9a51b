"""Random formatter inputs: derivations of the grammar with random whitespace and comments."""

from collections import defaultdict
from functools import cache

from luck_ls.syntax.lalr import get_parser
from luck_ls.syntax.tokens import get_literals, tokenise_text

SPELLINGS = {
    "LOWER": ["x", "xs'", "a.b", "aRatherLongNameForAVariable"],
    "UPPER": ["A", "Node", "ARatherLongConstructor"],
    "UNKNOWN": ["?u"],
    "NUMBER": ["0", "007", "123456"],
    "STRING": ['"Lists"', '""', '"-- (* fun \\" \'  😀"'],
    "CHARACTER": ["'a'", "'\"'", r"'\''", r"'\u{41}'"],
    "ARROW": ["->", "→"],
}
WHITESPACE = [" "] * 12 + ["\t", "   ", "\n ", "\n\n\n    ", " \f "]
COMMENTS = [
    " -- é 😀 \n ",
    "\n -- own\n ",
    " (* a *) ",
    "\n (* b (* c *) *) ",
    " (* d\n  e *) ",
    "\n\n --\n\n ",
]


@cache
def compute_expansions():
    """Each symbol's expansions, with the height of the shortest derivation of each."""
    heights, expansions = {}, defaultdict(dict)
    for _ in range(20):
        for rule in get_parser().rules:
            height = 1 + max((0 if s.is_term else heights.get(s.name, 99) for s in rule.expansion), default=0)
            expansions[rule.origin.name][tuple(rule.expansion)] = height
            heights[rule.origin.name] = min(expansions[rule.origin.name].values())
    return expansions


def derive_tokens(rng, symbol, max_height):
    options = compute_expansions()[symbol]
    max_height = max(max_height, min(options.values()))
    for part in rng.choice([expansion for expansion, height in options.items() if height <= max_height]):
        if part.is_term:
            yield get_literals().get(part.name) or rng.choice(SPELLINGS[part.name])
        else:
            yield from derive_tokens(rng, part.name, max_height - rng.choice([1, 1, 2]))


def join_with_random_gaps(rng, lexemes):
    gaps = rng.choice([[" "], WHITESPACE, WHITESPACE * 8 + COMMENTS, WHITESPACE + COMMENTS])
    return "".join(rng.choice(gaps) + lexeme for lexeme in lexemes) + rng.choice(gaps)


def generate_text(rng):
    """One to three random declarations. Most results are syntactically valid."""
    starts = rng.choices(["declaration", "function", "function"], k=rng.randint(1, 3))
    return join_with_random_gaps(
        rng, [lexeme for start in starts for lexeme in derive_tokens(rng, start, rng.randint(4, 13))]
    )


def randomise_layout(rng, text):
    return join_with_random_gaps(
        rng, [token.text for token in tokenise_text(text) if token.kind != "comment"]
    )
