"""Invariants that hold for any source text, and random mutations of valid programs."""

from contextlib import suppress

from luck_ls.ir.fingerprint import compute_fingerprint
from luck_ls.ir.lowering import lower_feature, lower_query
from luck_ls.syntax.diagnostics import LuckError
from luck_ls.syntax.source import Source
from luck_ls.syntax.tokens import get_literals, tokenise_text
from luck_ls.typecheck.checker import check_source
from luck_ls.typecheck.cursor import get_cursor_context
from luck_ls.typecheck.index import SymbolIndex
from tests.language.fixtures import ROOT, list_project_programs

EXTRA_TOKENS = [
    "(*",
    "*)",
    "--",
    "\n",
    "\r",
    '"',
    "?x",
    "→",
    "🎲",
    "\n-- >>> ",
    "a",
    "Int",
    "Bool",
    "Tree",
    "0",
    "list",
]


def load_seed_programs():
    paths = [*list_project_programs(), *sorted(ROOT.glob("tests/language/errors/*.luck"))]
    return [path.read_text(encoding="utf-8") for path in paths]


def mutate_text(text, rng):
    code_tokens = [token for token in tokenise_text(text) if token.kind != "comment"]
    if not code_tokens:
        return text + rng.choice(load_seed_programs())
    token, other = rng.choice(code_tokens), rng.choice(code_tokens)
    before, after = text[: token.start], text[token.end :]
    lines = text.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    same_kind = rng.choice([each for each in code_tokens if each.kind == token.kind])
    return rng.choice(
        [
            before + after,
            *[before + same_kind.text + after] * 5,
            f"{before}{other.text} {token.text}{after}",
            f"{before} {rng.choice([*get_literals().values(), *EXTRA_TOKENS])} {after}",
            before + text[other.start : other.end + rng.randrange(40)] + after,
            "".join([*lines[:line], *lines[line + 1 :]]),
            "".join([*lines[:line], rng.choice(lines), *lines[line:]]),
        ]
    )


def collect_results(module):
    """Runs every consumer of a checked module, and returns their user-visible results."""
    results = []
    for diagnostic in module.diagnostics:
        edits = [edit.span for fix in diagnostic.fixes for edit in fix.edits]
        spans = [diagnostic.span, *edits, *(span for span, _ in diagnostic.related)]
        assert all(
            type(each.source) is Source and 0 <= each.start <= each.end <= len(each.source.text)
            for each in spans
        )
        results.append((diagnostic.code, diagnostic.message, diagnostic.hint, [span[1:] for span in spans]))
    index = SymbolIndex(module)
    for each in index.list_occurrences(module.source):
        assert type(each.span.source) is Source
        results.append((each.span[1:], each.symbol.type, index.symbols.get_documentation(each.symbol)))
    has_no_errors = not any(each.severity == "error" for each in module.diagnostics)
    for function in module.functions:
        try:
            program = lower_query(module, function.name)[1]
            results.append(compute_fingerprint(program))
            with suppress(LuckError):
                lower_feature(module, program, "@depth")
        except LuckError as error:
            assert all(type(each.span.source) is Source for each in error.diagnostics)
            results.append([each.code for each in error.diagnostics])
            assert not (has_no_errors and function.is_predicate) or results[-1][0] in (
                "too-many-types",
                "function-unknown",
                "type-too-large",
                "missing-instance",
            )
    return results


def check_invariants(text, name, offset):
    module = check_source(Source(str(ROOT / "examples" / name), text))
    cursor = get_cursor_context(module, offset % (len(text) + 1))
    for symbol in cursor.locals:
        cursor.matches_expected_type(symbol)
    return collect_results(module)
