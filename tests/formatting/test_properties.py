"""Formatting preserves semantics, tokens and comments, and is idempotent.

`LUCK_SEEDS=N` tries more texts. `LUCK_CORPUS` names a directory of more programs.
"""

import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from random import Random

import pytest

from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_query
from luck_ls.syntax.formatter import collect_syntax_errors, format_file
from luck_ls.syntax.parser import parse_file
from luck_ls.syntax.source import Source
from luck_ls.syntax.tokens import tokenise_text
from luck_ls.typecheck.checker import check_source, load_prelude, read_source
from tests.formatting.texts import generate_text, randomise_layout
from tests.oracle.programs import ProgramGenerator, get_seeds

ROOT = Path(__file__).parents[2]
DIRECTORIES = [ROOT / "examples", ROOT / "tests" / "cases", *filter(None, [os.environ.get("LUCK_CORPUS")])]
FILES = [
    Path(load_prelude().source.name),
    *(p for each in DIRECTORIES for p in sorted(Path(each).glob("*.luck"))),
]


def parse_text(text):
    return parse_file(Source("test.luck", text))


def strip_positions(node):
    if isinstance(node, list):
        return [strip_positions(each) for each in node]
    if not is_dataclass(node):
        return node
    names = [field.name for field in fields(node) if field.name not in ("start", "end", "operator_offset")]
    return type(node), [strip_positions(getattr(node, name)) for name in names]


def list_tokens_and_comments(text):
    all_tokens = tokenise_text(text)
    return [token.text for token in all_tokens if token.kind != "comment"], [
        token.text.rstrip() for token in all_tokens if token.kind == "comment"
    ]


def format_and_verify(text):
    before = parse_text(text)
    result = format_file(before)
    after = parse_text(result)
    assert list_tokens_and_comments(result) == list_tokens_and_comments(text)
    assert [strip_positions(each.declaration) for _, each in after.declarations] == [
        strip_positions(each.declaration) for _, each in before.declarations
    ]
    assert format_file(after) == result
    return result


def fingerprint_text(text, query=None, name="test.luck"):
    return compute_fingerprint(lower_query(check_source(Source(name, text)), query)[1])


def test_random_grammar_derivations():
    texts = [generate_text(Random(seed)) for seed in get_seeds(300)]
    assert sum(not collect_syntax_errors(parse_text(text)) for text in texts) > len(texts) / 2
    for text in texts:
        result = format_and_verify(text)
        assert (
            format_file(parse_text(text.replace("\n", "\r\n"))) == result.replace("\n", "\r\n")
            or "\n" not in text
        )


def test_corrupted_text_keeps_all_tokens():
    for seed in get_seeds(100):
        rng = Random(seed)
        text = generate_text(rng)
        offset = rng.randrange(len(text))
        format_and_verify(
            text[:offset]
            + rng.choice(["", "(", '"', "\nfun ", "§", "(*"])
            + text[offset + rng.randrange(9) :]
        )


def test_a_random_program_lowers_to_the_same_core():
    for seed in get_seeds(20):
        rng = Random(seed)
        program = ProgramGenerator(rng, irregularity=0.3).generate_program()
        result = format_and_verify(randomise_layout(rng, program.source))
        assert fingerprint_text(result, program.text) == fingerprint_text(program.source, program.text)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_real_program_keeps_its_queries_and_diagnostics(path):
    def summarise_module(text):
        checked = check_source(Source(str(path), text))
        queries = [(each.text, [line.text for line in each.lines_below]) for each in checked.query_comments]
        types = [(each.name, each.type) for each in checked.functions]
        return queries, types, [each.code for each in checked.diagnostics]

    text = read_source(path).text
    assert summarise_module(format_and_verify(text)) == summarise_module(text)


def test_output_size_is_linear_in_nesting_depth():
    text = "fun f x = " + "case x of | _ -> (" * 3000 + "x" + ") end" * 3000
    result = format_file(parse_text(text))
    assert list_tokens_and_comments(result) == list_tokens_and_comments(text)
    assert len(result) < 20 * len(text)
