"""A `repr` for results, whose integers may exceed the interpreter's limit of 4,300 digits."""

from dataclasses import fields, is_dataclass
from typing import Any

from luck_ls.ir.printer import show_integer


def format_repr(value: Any) -> str:
    """A `__repr__` method for a dataclass or named tuple."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.repr]
    else:
        names = list(value._fields)
    arguments = ", ".join(f"{name}={format_value(getattr(value, name))}" for name in names)
    return f"{type(value).__name__}({arguments})"


def format_value(value: Any) -> str:
    """`repr(value)`, with integers of any length in dataclasses, named tuples and built-in containers."""
    try:
        return repr(value)
    except ValueError:
        if type(value) is int:
            return show_integer(value)
        if type(value) is dict:
            return f"{{{', '.join(f'{format_value(k)}: {format_value(v)}' for k, v in value.items())}}}"
        if type(value) is list:
            return f"[{', '.join(map(format_value, value))}]"
        if type(value) is tuple:
            return f"({', '.join(map(format_value, value))}{',' if len(value) == 1 else ''})"
        if is_dataclass(value) or isinstance(value, tuple):
            return format_repr(value)
        raise
