"""`classes=`: users' classes and functions in place of constructors."""

import datetime
import operator
from dataclasses import dataclass, field, make_dataclass
from decimal import Decimal
from itertools import permutations
from types import SimpleNamespace
from typing import NamedTuple

import attrs
import pydantic
import pytest

import luck_ls

PROGRAM = """
record Line = { sku :: Int ; quantity :: Int ; unitPrice :: Int }
record Date = { day :: Int ; month :: Int ; year :: Int }
data Money = Cents Int
data Triple = Triple Int Int Int
data Operator = Add | Subtract
data Nat = Z | S Nat
fun line = MkLine 1 2 3
fun fields l = (sku l, quantity l, unitPrice l)
fun triple = Triple 1 2 3
fun isTriple t = t == triple
fun leapDay = MkDate 29 2 2024
fun isPrice m = case m of | Cents n -> n == 150 end
fun orZero m = case m of | Nothing -> 0 | Just n -> n end
fun isEmpty t = t == Empty
fun isZero n = n == Z
fun add = Add
"""


def load(classes):
    return luck_ls.loads(PROGRAM, classes=classes)


@dataclass(kw_only=True)
class Line:
    note: str = ""
    unit_price: int
    SKU: int
    tags: list = field(default_factory=list)
    quantity: int = 1


class TupleLine(NamedTuple):
    quantity: int
    unit_price: int
    sku: int


@attrs.define
class AttrsLine:
    _unit_price: int
    quantity: int = attrs.field(alias="count")
    sku: int = attrs.field(kw_only=True)


class ModelLine(pydantic.BaseModel):
    unit_price: int = pydantic.Field(0, alias="unit-price")
    quantity: int = pydantic.Field(validation_alias=pydantic.AliasChoices("qty", "count"))
    sku: int
    note: str = ""


@pydantic.dataclasses.dataclass
class ValidatedLine:
    quantity: int
    sku: int
    unit_price: int


class PlainLine:
    def __init__(self, unit_price, /, quantity, sku):
        self.unit_price, self.quantity, self.sku = unit_price, quantity, sku

    def __eq__(self, other):
        return vars(self) == vars(other)


@pytest.mark.parametrize(
    "expected",
    [
        Line(SKU=1, quantity=2, unit_price=3),
        TupleLine(sku=1, quantity=2, unit_price=3),
        AttrsLine(sku=1, count=2, unit_price=3),
        ModelLine(**{"sku": 1, "qty": 2, "unit-price": 3}),
        ValidatedLine(sku=1, quantity=2, unit_price=3),
        PlainLine(3, sku=1, quantity=2),
        SimpleNamespace(sku=1, quantity=2, unitPrice=3),
    ],
    ids=lambda expected: type(expected).__name__,
)
def test_record_fields_match_by_name(expected):
    module = load({"Line": type(expected)})
    assert module.call("line") == expected
    assert module.call("fields", expected) == (1, 2, 3)


@pytest.mark.parametrize("names", list(permutations(["sku", "quantity", "unit_price"])))
def test_every_field_order_gives_the_same_record(names):
    line = load([make_dataclass("Line", names)]).call("line")
    assert vars(line) == {"sku": 1, "quantity": 2, "unit_price": 3}


@pytest.mark.parametrize("names", list(permutations(["sku", "quantity", "price"]))[1:])
def test_a_partial_match_at_another_index_is_an_error(names):
    with pytest.raises(TypeError, match=r"by name, but `\w+` by position.*none for unitPrice"):
        load({"MkLine": make_dataclass("Line", names)})


@pytest.mark.parametrize("names", [("sku", "quantity", "price"), ("a", "b", "c")])
def test_other_names_match_by_position(names):
    line = load([make_dataclass("Line", names)]).call("line")
    assert vars(line) == dict(zip(names, (1, 2, 3), strict=True))


def test_positional_fields_skip_keyword_only_defaults():
    triple = make_dataclass("Triple", [("note", str, ""), "a", "b", "c"], kw_only=True)
    module = load([triple])
    assert module.call("triple") == triple(a=1, b=2, c=3)
    assert module.call("isTriple", triple(a=1, b=2, c=3, note="ignored"))


def test_match_args_name_the_attributes():
    class Triple:
        __match_args__ = ("first", "second", "third")

        def __init__(self, a, b, c):
            self.first, self.second, self.third = a, b, c

    module = load([Triple])
    assert module.call("isTriple", module.call("triple"))


def test_built_in_classes():
    module = load({"Date": datetime.date, "Line": dict})
    assert module.call("leapDay") == datetime.date(2024, 2, 29)
    assert module.call("month", datetime.date(2024, 3, 1)) == 3
    assert module.call("line") == {"sku": 1, "quantity": 2, "unitPrice": 3}


def test_a_function_builds_values_but_has_no_inverse():
    module = load({"Cents": lambda cents: Decimal(cents) / 100})
    prices = module.query("isPrice")
    assert prices.sample(1) == [prices.value("Cents 150")] == [Decimal("1.5")]
    assert prices.probability("Cents 150").p == 1
    assert module.call("isPrice", module.constructors.Cents(150))
    with pytest.raises(TypeError, match=r"no inverse: use `constructors\.Cents`"):
        module.call("isPrice", Decimal("1.5"))


@pytest.mark.parametrize("nothing", [None, lambda: None])
def test_maybe_as_optional(nothing):
    module = load({"Just": lambda x: x, "Nothing": nothing, "Empty": None})
    assert module.query("?m == [Just 4, Nothing]").sample(1) == [[4, None]]
    assert (module.call("orZero", 4), module.call("orZero", None)) == (4, 0)
    assert module.call("isEmpty", None)
    with pytest.raises(TypeError, match="must be of type `Int`, but is 'text'"):
        module.call("orZero", "text")


def test_a_recursive_identity_is_rejected():
    with pytest.raises(TypeError, match="must be of type `Nat`"):
        load({"S": lambda n: n}).call("isZero", 1)


def test_a_function_with_parameters_can_be_a_constant():
    assert load({"Add": operator.add}).call("add") is operator.add


@pytest.mark.parametrize(
    ("classes", "error", "message"),
    [
        ({"Operator": Line}, ValueError, "`Operator` is a type, but not a record"),
        ({"Line": Line, "MkLine": TupleLine}, ValueError, "two entries for the constructor `MkLine`"),
        ({"Line": lambda sku, quantity, unit_price, tax: 0}, TypeError, "no field for `tax`"),
        ({"Triple": lambda a, b: 0}, TypeError, "has 3 fields, but <lambda> has 2"),
        ([lambda x: x], TypeError, "not a class or a named function"),
    ],
)
def test_invalid_classes(classes, error, message):
    with pytest.raises(error, match=message):
        load(classes)
