"""Limits the tree size of a value, which sharing can make exponential in its size in memory."""

from luck_ls.ir.values import Value
from luck_ls.syntax.diagnostics import Diagnostic, LuckError
from luck_ls.syntax.source import Source

MAX_VALUE_PARTS = 10_000_000
"""Constructors and integers. A long integer counts once for every 32 bits."""

_MAX_FAST_PATH_SIZE = 2_000


def check_size(value: Value) -> None:
    """Raises `LuckError` if `value` has over `MAX_VALUE_PARTS` nodes as a tree. Linear in its memory size."""
    if not _is_small(value) and _count_tree_nodes(value) > MAX_VALUE_PARTS:
        message = f"Written out, this value would pass the limit of {MAX_VALUE_PARTS:,} parts."
        hint = "Ask for a smaller value, or for a number that describes it."
        raise LuckError(Diagnostic("value-too-large", Source("<value>", "").full_span, message, hint))


def _is_small(value: Value) -> bool:
    parts = [value]
    for part in parts:
        if type(part) is tuple:
            parts += part
            if len(parts) > _MAX_FAST_PATH_SIZE:
                return False
        elif type(part) is int and part.bit_length() > _MAX_FAST_PATH_SIZE:
            return False
    return True


def _count_tree_nodes(value: Value) -> int:
    """The size of `value` as a tree. Returns early once it exceeds `MAX_VALUE_PARTS`."""
    sizes: dict[int, int] = {}
    root = (None, value)
    pending = [root]
    while pending:
        data, total = pending[-1], 1
        for field in data[1:]:
            if type(field) is not tuple:
                total += 1 + (field.bit_length() >> 5 if type(field) is int else 0)
            elif id(field) in sizes:
                total += sizes[id(field)]
            else:
                pending.append(field)
        if total > MAX_VALUE_PARTS:
            return total
        if pending[-1] is data:
            sizes[id(pending.pop())] = total
    return sizes[id(root)] - 1
