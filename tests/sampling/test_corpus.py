"""The examples of the reference implementation, from the directory that LUCK_CORPUS names."""

from itertools import islice

import pytest

from luck_ls.api.module import load
from luck_ls.ir.printer import show_value
from tests.language.fixtures import list_corpus_programs


@pytest.mark.skipif(
    not list_corpus_programs(), reason="LUCK_CORPUS does not name a directory of Luck programs"
)
@pytest.mark.parametrize("path", list_corpus_programs(), ids=lambda path: path.stem)
def test_samples_of_the_last_function_satisfy_it(path):
    module = load(path)
    query = module.query()
    for value in islice(query.generate_raw_samples(seed=1), 5):
        arguments = [value] if len(query.unknowns) == 1 else value[1:]
        call = " ".join([query.text, *(show_value(argument, as_field=True) for argument in arguments)])
        assert module.eval(call) == "True", call
