"""The language features on random programs, whole and damaged, called without a server to be quick."""

from contextlib import suppress
from random import Random

from luck_ls.ide import navigation
from luck_ls.ide.completion import compute_completions
from luck_ls.ide.edit_validator import EditValidator
from luck_ls.ide.hover import make_name_hover
from luck_ls.ide.names import get_name_resolver
from luck_ls.ide.outline import build_outline, find_fold_ranges
from luck_ls.ide.project import Project
from luck_ls.ide.rename import RenameError, rename_symbol
from luck_ls.ide.semantic_tokens import classify_tokens
from luck_ls.ide.signatures import make_call_help, make_signature_fixes
from luck_ls.ide.symbol_search import flatten_outline
from luck_ls.ide.workspace import Workspace
from luck_ls.ir.lowering import lower_query
from luck_ls.syntax.source import Source, Span
from tests.formatting.texts import generate_text
from tests.oracle.programs import ProgramGenerator, get_seeds


def open_project(text):
    source, workspace = Source("buffer", text), Workspace()
    workspace.update_buffer(source)
    return Project(workspace, [], [source]), workspace.get_checked_module(source.name)


def random_program(rng):
    program = ProgramGenerator(rng, irregularity=0.2).generate_program()
    return f"-- >>> {program.text}\n-- expect P(True) > 0%\n{program.source}"


def test_every_feature_answers_anywhere_in_a_damaged_program():
    for seed in get_seeds(24):
        rng = Random(seed)
        text = generate_text(rng) if seed % 2 else random_program(rng)
        cut = rng.randrange(len(text))
        text = (
            text[:cut]
            + rng.choice(["", "", "(", "\nfun ", "😀", "\n-- >>> "])
            + text[cut + rng.randrange(9) :]
        )
        project, checked = open_project(text)
        edges = [edge for colour in classify_tokens(checked, checked.source.full_span) for edge in colour[:2]]
        assert edges == sorted(edges)
        assert all(fold.first_line < fold.last_line for fold in find_fold_ranges(checked.files[-1]))
        for entry, _ in flatten_outline(build_outline(checked.files[-1], {})):
            assert entry.span.start <= entry.name_span.start < entry.name_span.end <= entry.span.end
        for offset in (0, cut, len(text), *rng.choices(range(len(text) + 1), k=8)):
            assert compute_completions(checked, offset).replaced_span.end == offset
            hover = make_name_hover(checked, offset)
            assert bool(hover) == bool(navigation.find_highlights(checked, offset))
            navigation.find_definitions(checked, offset)
            navigation.find_type_definitions(checked, offset)
            make_call_help(checked, offset)
            list(make_signature_fixes(checked, Span(checked.source, offset, offset)))
            with suppress(RenameError):
                assert rename_symbol(project, checked, offset, rng.choice(["x", "fresh1", "Fresh1"]))


def test_a_new_name_is_always_accepted_and_can_be_undone():
    for seed in get_seeds(6):
        rng = Random(seed)
        text = random_program(rng)
        project, checked = open_project(text)
        defined = [
            each for each in get_name_resolver(checked).list_occurrences(checked.source) if each.is_definition
        ]
        for span, symbol, *_ in rng.choices(defined, k=5):
            name = "Unheard" if span.text[0].isupper() else "unheard"
            trial = EditValidator(checked, rename_symbol(project, checked, span.start, name))
            lower_query(trial.after, trial.after.query_comments[0].text)
            again, renamed = open_project(trial.after.source.text)
            assert renamed.source.text != text
            edits = rename_symbol(again, renamed, trial.remap_start(span), symbol.name)
            assert EditValidator(renamed, edits).after.source.text == text
