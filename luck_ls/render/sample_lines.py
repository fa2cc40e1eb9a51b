"""Samples as JSON Lines: the `jsonl` and `tyche` formats."""

import json
import re
from collections.abc import Callable
from typing import Any

from luck_ls.inference.samples import AnnotatedSample
from luck_ls.ir.values import CHARACTER_LITERAL, CONS, FALSE, NIL, STRING_LITERAL, TRUE, Value, is_tuple

MAX_DATA_NESTING = 100
"""JSON parsers recurse, and many fail not far beyond this depth."""
_MAX_DATA_INTEGER = 10**1000
_EXACT_AS_DOUBLE = re.compile(r"-?[0-9]{1,15}")
_INTEGER = re.compile(r"-?[0-9]+")


class _DataTooLarge(Exception):
    pass


def format_sample_line(sample: AnnotatedSample) -> str:
    try:
        data = _convert_data(sample.value, MAX_DATA_NESTING)
    except _DataTooLarge:
        data = None
    return _format_line({"value": sample.text, "data": data}, sample, _EXACT_AS_DOUBLE)


def make_tyche_formatter(
    query: str, strategy: str, seed: int, run_start: float
) -> Callable[[AnnotatedSample], str]:
    shared = {
        "type": "test_case",
        "run_start": run_start,
        "property": query,
        "status": "passed",
        "status_reason": "",
        "coverage": None,
        "metadata": {"strategy": strategy, "seed": seed},
    }
    # Tyche rejects a feature that is a number on one line and a string on another.
    return lambda sample: _format_line({**shared, "representation": sample.text}, sample, _INTEGER)


def _format_line(fields: dict[str, Any], sample: AnnotatedSample, number_pattern: re.Pattern[str]) -> str:
    """`fields` and then `features`. Numbers are copied as text, since `int` refuses over 4,300 digits."""
    features = ", ".join(
        f"{json.dumps(name)}: {text if number_pattern.fullmatch(text) else json.dumps(text)}"
        for name, text in sample.features.items()
    )
    return f'{json.dumps(fields)[:-1]}, "features": {{{features}}}}}'


def _convert_data(value: Value, remaining_depth: int) -> Any:
    if type(value) is int:
        if abs(value) >= _MAX_DATA_INTEGER:
            raise _DataTooLarge
        return value
    constructor, *parts = value
    if constructor is TRUE or constructor is FALSE:
        return constructor is TRUE
    if constructor is CHARACTER_LITERAL or constructor is STRING_LITERAL:
        return value[1]
    if constructor is CONS:
        parts = []
        while value[0] is CONS:
            _, item, value = value
            parts.append(item)
    as_array = constructor is CONS or constructor is NIL or is_tuple(constructor)
    remaining_depth -= 1 if as_array else 2
    if remaining_depth < 0:
        raise _DataTooLarge
    items = [_convert_data(part, remaining_depth) for part in parts]
    return items if as_array else {"constructor": constructor.name, "fields": items}
