"""Sketches as bytes, for Hypothesis's choice sequence and its database."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from luck_ls.ir.terms import Program
from luck_ls.ir.values import Constructor, get_tuple_constructor
from luck_ls.testing.sketches import EMPTY_SKETCH, ROOT, AnnotatedConstructor, Sketch, Token, get_constructor


def encode_sketch(sketch: Sketch) -> bytes:
    """Constructors are stored by name, so that a stored sketch survives edits to the program."""
    return zlib.compress(" ".join(map(_format_token, sketch)).encode(), wbits=-9)


class SketchDecoder:
    def __init__(self, program: Program) -> None:
        constructors = [each for datatype in program.datatypes.values() for each in datatype.constructors]
        constructors += ROOT, get_tuple_constructor(len(program.unknowns))
        self._constructors = {_format_token(constructor): constructor for constructor in constructors}

    def decode(self, data: bytes) -> Sketch:
        """Return `EMPTY_SKETCH` unless `data` encodes a sketch in the constructors of this program."""
        with suppress(zlib.error, ValueError, KeyError):
            sketch = [*self._parse_tokens(zlib.decompress(data, wbits=-9).decode())]
            if _is_complete(sketch):
                return sketch
        return EMPTY_SKETCH

    def _parse_tokens(self, text: str) -> Iterator[Token]:
        for word in text.split(" "):
            name, *fresh_indices = word.split("+")
            if fresh_indices:
                yield AnnotatedConstructor(self._constructors[name], tuple(map(int, fresh_indices)))
            else:
                yield self._constructors[name] if "/" in name else int(name, 16) if name else None


def _format_token(token: Token) -> str:
    if isinstance(token, Constructor):
        return f"{token.type_name}/{token.name}/{token.arity}"
    if isinstance(token, AnnotatedConstructor):
        return "+".join([_format_token(token.constructor), *map(str, token.fresh_indices)])
    return "" if token is None else f"{token:x}"


def _is_complete(sketch: Sketch) -> bool:
    """Whether `sketch` is exactly one term, under `ROOT`."""
    missing_count = 1
    for token in sketch:
        if not missing_count:
            return False
        missing_count += getattr(token, "arity", 0) - 1
    return not missing_count and get_constructor(sketch[0]) is ROOT
