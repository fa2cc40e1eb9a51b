"""A hash of a lowered program, independent of source layout."""

from dataclasses import fields, is_dataclass
from hashlib import blake2b
from typing import Any

from luck_ls.ir.terms import Program
from luck_ls.ir.values import Constructor


def compute_fingerprint(program: Program) -> str:
    """Equal for two programs only if they have the same terms, with the same sites."""
    pieces: list[str] = []
    type_indices: dict[Constructor, int] = {}
    stack: list[Any] = [
        program.entry.name,
        program.unknowns,
        program.result_type,
        tuple(program.label_types.items()),
        tuple(program.functions.values()),
        tuple(program.datatypes.items()),
    ]
    while stack:
        item = stack.pop()
        if type(item) is int:
            pieces.append(hex(item))
        elif isinstance(item, tuple):
            pieces.append(f"({len(item)}")
            stack += item
        elif type(item) is Constructor:
            first = item.siblings[0]
            if first not in type_indices:
                type_indices[first] = len(type_indices)
                pieces.append(repr([(sibling, sibling.arity) for sibling in item.siblings]))
            pieces.append(f"{type_indices[first]}.{item.index}")
        elif is_dataclass(item):
            pieces.append(type(item).__name__)
            stack += [getattr(item, field.name) for field in fields(item)]
        else:
            pieces.append(repr(item))
    return blake2b(" ".join(pieces).encode(errors="surrogatepass"), digest_size=20).hexdigest()
