"""Structures a JSON object from the client into a dataclass, with an error that names the invalid field.

Each field's type is `Annotated` with a `FieldConstraint`. Its JSON name is in camelCase.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

lazy from cattrs import Converter
lazy from cattrs.errors import BaseValidationError, CattrsError
lazy from cattrs.strategies import configure_union_passthrough

from luck_ls.inference.limits import DEFAULT_SAMPLES

NO_STRATEGY = "none"

_MAX_NUMBER = 1e9
_MAX_QUOTED_LENGTH = 60
_DECIMAL = re.compile("[0-9]{1,4000}")


class ParameterError(Exception):
    """The message is shown to the user."""


@dataclass(frozen=True)
class FieldConstraint:
    description: str
    """Completes the sentence "`field` must be …"."""
    predicate: Callable[[Any], object] = lambda value: True
    """Called with a value of the annotated type."""


def constrain_range(minimum: int = 0, maximum: int | None = None) -> FieldConstraint:
    if maximum is None:
        return FieldConstraint(f"an integer of at least {minimum:,}", lambda value: minimum <= value)
    return FieldConstraint(
        f"an integer from {minimum:,} to {maximum:,}", lambda value: minimum <= value <= maximum
    )


def _is_index(value: int | str) -> object:
    return value >= 0 if isinstance(value, int) else _DECIMAL.fullmatch(value)


Text = Annotated[str, FieldConstraint("a string")]
NonEmptyText = Annotated[str, FieldConstraint("a non-empty string", bool)]
Texts = Annotated[tuple[str, ...], FieldConstraint("a list of strings")]
Flag = Annotated[bool, FieldConstraint("true or false")]
NonNegativeNumber = Annotated[
    float, FieldConstraint(f"a number from 0 to {_MAX_NUMBER:,.0f}", lambda value: 0 <= value <= _MAX_NUMBER)
]
IntRange = Annotated[
    tuple[int, int] | None,
    FieldConstraint("two integers [lo, hi] with lo ≤ hi", lambda pair: pair[0] <= pair[1]),
]
Depth = Annotated[int | None, constrain_range(0)]
Timeout = Annotated[
    float,
    FieldConstraint(f"a number above 0, up to {_MAX_NUMBER:,.0f}", lambda value: 0 < value <= _MAX_NUMBER),
]
Seed = Annotated[int | None, FieldConstraint("an integer")]
OptionalOverride = Annotated[Any, FieldConstraint("any value")]
"""A shared query field, declared to test whether it was given. It is validated with the query."""
# A decimal string is accepted, because JSON numbers are exact only up to 2⁵³.
Index = Annotated[int | str, FieldConstraint("an integer of at least 0", _is_index)]
Indices = Annotated[
    tuple[int | str, ...],
    FieldConstraint("a list of integers of at least 0", lambda path: all(map(_is_index, path))),
]


@dataclass(frozen=True, kw_only=True)
class StrategyParameters:
    strategy: Annotated[str | None, FieldConstraint("a string")] = None
    """None if omitted, which means the current strategy. A JSON null becomes `NO_STRATEGY`."""


@dataclass(frozen=True, kw_only=True)
class SolverParameters:
    method: Annotated[
        Literal["auto", "exact", "estimate"], FieldConstraint('"auto", "exact" or "estimate"')
    ] = "auto"
    samples: Annotated[int, constrain_range(1, int(_MAX_NUMBER))] = DEFAULT_SAMPLES


def parse_parameters[P](parameter_type: type[P], arguments: Mapping[str, Any]) -> P:
    """Unknown fields are ignored, and null counts as omitted. Raises `ParameterError`."""
    values = {}
    for field in fields(parameter_type):  # type: ignore[arg-type]
        name = re.sub("_(.)", lambda match: match[1].upper(), field.name)
        value = arguments.get(name)
        if value is not None:
            values[field.name] = _structure_field(name, value, field.type)
        elif name == "strategy" and name in arguments:
            values[name] = NO_STRATEGY
        elif field.default is MISSING:
            raise ParameterError(f"`{name}` is required.")
    return parameter_type(**values)


def _structure_field(name: str, value: Any, annotation: Any) -> Any:
    if get_origin(annotation) is not Annotated:
        # An optional field, `T | None`.
        annotation, _ = get_args(annotation)
    (constraint,) = annotation.__metadata__
    try:
        structured = _get_converter().structure(value, annotation)
    except BaseValidationError, CattrsError, TypeError, ValueError, OverflowError:
        pass
    else:
        if constraint.predicate(structured):
            return structured
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > _MAX_QUOTED_LENGTH:
        text = text[: _MAX_QUOTED_LENGTH - 1] + "…"
    raise ParameterError(f"`{name}` must be {constraint.description}, not {text}.")


@cache
def _get_converter() -> Converter:
    """A converter that does not coerce: by default cattrs reads "no" as True and "ab" as a sequence."""
    converter = Converter()
    configure_union_passthrough(int | float | str | None, converter)

    def structure_scalar(value: Any, expected: type) -> Any:
        if type(value) is not expected and (type(value), expected) != (int, float):
            raise TypeError(f"Expected {expected.__name__}, not {type(value).__name__}.")
        return expected(value)

    def is_tuple(annotation: object) -> bool:
        return get_origin(annotation) is tuple

    def make_tuple_hook(expected: Any) -> Callable[[Any, Any], Any]:
        return lambda value, _: structure_tuple(structure_scalar(value, list), expected)

    for scalar in (bool, int, float, str):
        converter.register_structure_hook(scalar, structure_scalar)
    structure_tuple = converter.copy().structure
    converter.register_structure_hook_factory(is_tuple, make_tuple_hook)
    return converter
