from random import Random

import pytest

from luck_ls.api.module import loads
from luck_ls.ir import printer
from luck_ls.ir.values import (
    STRING_LITERAL,
    construct_value,
    get_tuple_constructor,
    intern_constructors,
    make_list_value,
)


@pytest.mark.parametrize("levels", [0, 2, 100])
def test_generated_code_and_the_loop_give_the_same_text(levels, monkeypatch):
    monkeypatch.setattr(printer, "_MAX_COMPILED_DEPTH", levels)
    text = "[(Node (-1) Empty (Node 2 Empty Empty), Just [Just (), Nothing], [[], [-3, 4]])]"
    assert loads("").eval(text) == text


def test_lists_tuples_and_fields_nest_100_000_deep():
    value, (box,) = 0, intern_constructors("Box", (("Box", 1),))
    for _ in range(34_000):
        value = make_list_value(
            [construct_value(box, [construct_value(get_tuple_constructor(2), [value, 1])])]
        )
    assert printer.show_value(value) == "[Box (" * 34_000 + "0" + ", 1)]" * 34_000


def generate_value(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([0, -7, 12, -(10**5000), (STRING_LITERAL, 'a"{0}'), make_list_value([])])
    fields = [generate_value(rng, depth - 1) for _ in range(rng.choice([0, 2, 3]))]
    (named,) = intern_constructors("T", (("C'", len(fields)),))
    constructor = rng.choice([named, get_tuple_constructor(len(fields)), None])
    return construct_value(constructor, fields) if constructor else make_list_value(fields)


def test_random_values_have_the_same_text_as_their_pieces():
    rng = Random(0)
    for _ in range(500):
        value, context = generate_value(rng, 3), rng.choice([printer.TOP_LEVEL, printer.FIELD])
        text = printer.show_value(value, as_field=context == printer.FIELD)
        assert text == "".join(printer.split_into_pieces(value, context))
