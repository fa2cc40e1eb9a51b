"""Matches a constructor's fields to the parameters of a user's class or function."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from luck_ls.util.text import format_count

_Kind = inspect.Parameter


class _Parameter(NamedTuple):
    keyword: str
    attribute: str
    """Where an instance stores the argument. It differs from `keyword` if the field has an alias."""
    is_required: bool = True
    accepts_position: bool = True
    accepts_keyword: bool = True


class Adapter(NamedTuple):
    build: Callable[..., Any]
    """Takes the constructor's fields in declaration order."""
    attributes: tuple[str, ...]
    """The attribute that holds each field, in declaration order."""


def create_adapter(
    constructor: str, arity: int, record_fields: Sequence[str], target: Callable[..., Any]
) -> Adapter:
    """`record_fields` is empty unless `constructor` is a record's. Raises `TypeError` on a mismatch."""
    parameters = _get_parameters(target, arity, record_fields)
    target_name = getattr(target, "__name__", repr(target))
    matches = [_find_parameter(field, parameters) for field in record_fields]
    if matches and None not in matches and len(set(matches)) == arity:
        selected = [parameter for parameter in matches if parameter]
    else:
        required = [parameter for parameter in parameters if parameter.is_required]
        selected = required if len(required) >= arity else parameters[:arity]
        if len(selected) != arity:
            raise TypeError(
                f"`{constructor}` has {format_count(arity, 'field')}, but {target_name} has {len(selected)}: "
                f"({', '.join(parameter.keyword for parameter in selected)})"
            )
        for field, match, parameter in zip(record_fields, matches, selected, strict=False):
            if match and match != parameter:
                unmatched = [name for name, each in zip(record_fields, matches, strict=True) if not each]
                raise TypeError(
                    f"field `{field}` of `{constructor}` matches `{match.keyword}` of {target_name} by name, "
                    f"but `{parameter.keyword}` by position; give every field a parameter of its own name"
                    + (f" (there is none for {', '.join(unmatched)})" if unmatched else "")
                )
    for parameter in parameters:
        if parameter.is_required and parameter not in selected:
            raise TypeError(
                f"`{constructor}` has no field for `{parameter.keyword}` of {target_name}, "
                "which has no default"
            )
    return Adapter(_bind_parameters(target, parameters, selected), tuple(each.attribute for each in selected))


def is_factory(target: object) -> bool:
    """Whether `target` is called to build a fieldless constructor, rather than used as a constant."""
    if isinstance(target, type):
        return True
    if inspect.isroutine(target):
        with suppress(TypeError, ValueError):
            inspect.signature(target).bind()
            return True
    return False


def _get_parameters(target: Callable[..., Any], arity: int, record_fields: Sequence[str]) -> list[_Parameter]:
    if isinstance(target, type) and hasattr(target, "model_fields") and hasattr(target, "model_config"):
        return _get_pydantic_parameters(target)
    try:
        declared = list(inspect.signature(target).parameters.values())
    except ValueError:
        # A built-in class without a signature, such as `dict` or `str`.
        is_mapping = isinstance(target, type) and issubclass(target, dict)
        declared = [_Kind("fields", _Kind.VAR_KEYWORD if is_mapping else _Kind.VAR_POSITIONAL)]
    attributes = {field.alias: field.name for field in getattr(target, "__attrs_attrs__", ())}
    attributes |= {field.alias: name for name, field in getattr(target, "__pydantic_fields__", {}).items()}
    parameters = [
        _Parameter(
            each.name,
            attributes.get(each.name, each.name),
            each.default is each.empty,
            each.kind is not _Kind.KEYWORD_ONLY,
            each.kind is not _Kind.POSITIONAL_ONLY,
        )
        for each in declared
        if each.kind not in (_Kind.VAR_POSITIONAL, _Kind.VAR_KEYWORD)
    ]
    kinds = {each.kind for each in declared}
    match_args = getattr(target, "__match_args__", ())
    if len(match_args) == arity and not {each.attribute for each in parameters}.issuperset(match_args):
        # A hand-written class whose attributes are not named as its parameters.
        if len(parameters) >= arity:
            renamed = [
                each._replace(attribute=name) for each, name in zip(parameters, match_args, strict=False)
            ]
            return renamed + parameters[arity:]
        if _Kind.VAR_POSITIONAL in kinds:
            return [_Parameter(name, name, accepts_keyword=False) for name in match_args]
    if _Kind.VAR_KEYWORD in kinds and record_fields and not any(each.is_required for each in parameters):
        extra = [field for field in record_fields if not _find_parameter(field, parameters)]
        return parameters + [_Parameter(field, field, accepts_position=False) for field in extra]
    if _Kind.VAR_POSITIONAL in kinds:
        positional = [each for each in parameters if each.accepts_position]
        names = [f"_{index}" for index in range(len(positional), arity)]
        extra_parameters = [_Parameter(name, name, accepts_keyword=False) for name in names]
        return positional + extra_parameters + parameters[len(positional) :]
    return parameters


def _get_pydantic_parameters(model: Any) -> list[_Parameter]:
    """A model's signature omits an alias that is not an identifier, although `__init__` requires it."""
    uses_aliases = model.model_config.get("validate_by_alias", True)
    parameters = []
    for name, field in model.model_fields.items():
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
        keyword = next((alias for alias in aliases if uses_aliases and isinstance(alias, str)), name)
        parameters.append(_Parameter(keyword, name, field.is_required(), accepts_position=False))
    return parameters


def _find_parameter(field: str, parameters: Sequence[_Parameter]) -> _Parameter | None:
    """An exact match, or else the first that differs only in case and underscores."""
    for normalise in str, _normalise_name:
        for parameter in parameters:
            if normalise(field) in (normalise(parameter.attribute), normalise(parameter.keyword)):
                return parameter
    return None


def _normalise_name(name: str) -> str:
    return name.replace("_", "").casefold()


def _bind_parameters(
    target: Callable[..., Any], parameters: Sequence[_Parameter], selected: Sequence[_Parameter]
) -> Callable[..., Any]:
    """A function that passes its argument at each index to the parameter of `selected` at that index."""
    positions = []
    for parameter in parameters:
        if not parameter.accepts_position or parameter not in selected:
            break
        positions.append(selected.index(parameter))
    if positions == list(range(len(selected))):
        return target
    keywords = {each.keyword: index for index, each in enumerate(selected) if index not in positions}
    return lambda *fields: target(
        *[fields[index] for index in positions], **{name: fields[index] for name, index in keywords.items()}
    )
