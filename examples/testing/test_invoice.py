"""An invoice with a bug, tested on orders from `order.luck`. Run it with `pytest`."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from hypothesis import given

import luck_ls


@dataclass(frozen=True, kw_only=True)
class Line:
    sku: str
    quantity: int
    unit_price: int


@dataclass(frozen=True)
class Order:
    lines: list[Line]
    discount: int
    currency: str = "EUR"


def split_discount(order: Order) -> list[int]:
    """Return each line's share of the discount, in cents. The bug: the rounding errors add up."""
    amounts = [line.quantity * line.unit_price for line in order.lines]
    return [round(Decimal(order.discount * amount) / sum(amounts)) for amount in amounts]


module = luck_ls.load(Path(__file__).with_name("order.luck"), classes=[Order, Line])
orders = module.query("isOrder").hypothesis()


@given(orders)
def test_no_share_is_negative(order: Order) -> None:
    assert min(split_discount(order)) >= 0


@given(orders)
def test_shares_add_up_to_the_discount(order: Order) -> None:
    assert sum(split_discount(order)) == order.discount
