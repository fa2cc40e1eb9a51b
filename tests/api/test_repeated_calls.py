"""A function's later calls use a compiled reader, and must behave as its first call does."""

from dataclasses import dataclass
from enum import Enum

import pytest

import luck_ls

SOURCE = """
data Colour = Red | Blue
data Shape = Dot | Box Int | Group Colour [Shape] (Bool, String)
fun same shape = (shape :: Shape)
fun isShort xs = length xs < 2
fun count n = if n == 0 then 0 else 1 + count (n - 1)
fun invert n = 6 / n
fun isShape shape = case shape of | Dot -> True | Box _ -> True | Group _ xs _ -> listOf 0 2 isShape xs end
"""
Colour = Enum("Colour", ["Red", "Blue"])


@dataclass
class Box:
    width: int


@pytest.fixture(params=[(), {"Box": Box, "Dot": None, **Colour.__members__}], ids=["Data", "classes"])
def module(request):
    return luck_ls.loads(SOURCE, classes=request.param)


def test_generated_values_survive_a_call(module):
    same = module.function("same")
    shapes = module.query("isShape", depth=4).sample(100, seed=0)
    assert [same(shape) for shape in shapes] == shapes


def test_a_later_call_reports_errors_as_the_first_does(module):
    box, group, red = module.constructors.Box, module.constructors.Group, module.query("(fun c -> c == Red)")
    cyclic = []
    cyclic.append(group(*red.sample(1), cyclic, (True, "")))
    same = module.function("same")
    same(group(*red.sample(1), [box(1)], (True, "a")))
    for argument in box(True), box("1"), 3, group(*red.sample(1), [], (True,)), cyclic[0]:
        with pytest.raises(TypeError) as first:
            module.function("same")(argument)
        with pytest.raises(TypeError) as later:
            same(argument)
        assert str(later.value) == str(first.value)
    invert = module.function("invert")
    assert invert(2) == 3
    with pytest.raises(luck_ls.LuckError, match="zero"):
        invert(0)


def test_a_later_call_can_have_another_type_or_recurse_deeply(module):
    is_short, count = module.function("isShort"), module.function("count")
    assert [is_short(each) for each in ([1], [True, False], "a", [[1], []], [2])] == [True, False] * 2 + [
        True
    ]
    assert [count(3), count(50_000)] == [3, 50_000]
