"""An invoice for an order. Its bugs take a discount of 0 for a missing one, and apply a default."""

from dataclasses import dataclass

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

DEFAULT_DISCOUNT = 5
MIN_LARGE_SUBTOTAL = 1000


@dataclass(frozen=True)
class Line:
    sku: int
    quantity: int
    unit_price: int


@dataclass(frozen=True)
class Order:
    lines: list[Line]
    discount: int
    total: int


def get_subtotal(lines: list[Line]) -> int:
    return sum(line.quantity * line.unit_price for line in lines)


def check_invoice(bug: str | None, order: Order) -> None:
    subtotal = get_subtotal(order.lines)
    has_default = bug == "a discount of 0" or (bug is not None and subtotal >= MIN_LARGE_SUBTOTAL)
    discount = (order.discount or DEFAULT_DISCOUNT) if has_default else order.discount
    assert subtotal - discount == order.total


def create_lines() -> st.SearchStrategy[Line]:
    return st.builds(Line, st.integers(1, 50), st.integers(1, 10), st.integers(1, 10_000))


def create_orders() -> st.SearchStrategy[Order]:
    line_lists = st.lists(create_lines(), min_size=1, max_size=5, unique_by=lambda line: line.sku)

    @st.composite
    def draw_order(draw: st.DrawFn) -> Order:
        lines = draw(line_lists)
        subtotal = get_subtotal(lines)
        discount = draw(st.integers(0, subtotal // 2))
        return Order(lines, discount, subtotal - discount)

    return draw_order()


def is_order(order: Order) -> bool:
    subtotal = get_subtotal(order.lines)
    has_unique_skus = len({line.sku for line in order.lines}) == len(order.lines)
    return has_unique_skus and order.discount <= subtotal // 2 and order.total == subtotal - order.discount


def create_filtered_orders() -> st.SearchStrategy[Order]:
    lines = st.lists(create_lines(), min_size=1, max_size=5)
    return st.builds(Order, lines, st.integers(0, 250_000), st.integers(1, 500_000)).filter(is_order)


WORKLOAD = Workload(
    name="order",
    classes={"MkLine": Line, "MkOrder": Order},
    hand_written_functions=[create_lines, create_orders],
    properties=[
        Property(
            check=check_invoice,
            bugs=["a discount of 0", "a discount of 0 on a large order"],
            query="isOrder",
            create_hand_written=create_orders,
            create_filtered=create_filtered_orders,
            get_size=lambda order: len(order.lines),
        )
    ],
)
