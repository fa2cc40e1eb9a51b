"""Formats types in Luck syntax."""

from collections.abc import Iterable, Iterator
from itertools import count
from string import ascii_lowercase

from luck_ls.syntax.limits import allow_deep_recursion
from luck_ls.typecheck.types import (
    CHAR,
    ORD,
    ClassConstraint,
    NamedType,
    Scheme,
    Type,
    TypeTooLargeError,
    TypeVariable,
    collect_variables,
    list_subterms,
    resolve_links,
)

_TOP_LEVEL, _PARAMETER, _ARGUMENT = range(3)


def generate_variable_names(reserved: Iterable[str] = ()) -> Iterator[str]:
    """a, b, …, z, a1, b1, …"""
    reserved_names = set(reserved)
    names = (f"{letter}{suffix or ''}" for suffix in count() for letter in ascii_lowercase)
    return (name for name in names if name not in reserved_names)


def show_types(*types: Type, as_arguments: bool = False) -> list[str]:
    """Formats `types`, giving each type variable the same name in all of them."""
    try:
        type_variables = collect_variables(*types)
    except TypeTooLargeError:
        return ["…"] * len(types)
    fresh_names = generate_variable_names(variable.name for variable in type_variables)
    names: dict[Type, str] = {variable: variable.name or next(fresh_names) for variable in type_variables}
    declared = {part.name for type_ in types for part in list_subterms(type_) if isinstance(part, NamedType)}
    names[CHAR] = CHAR.name if declared & {"Char", "String"} else "Char"
    with allow_deep_recursion():
        return [_format_type(type_, names, _ARGUMENT if as_arguments else _TOP_LEVEL) for type_ in types]


def show_type(type_: Type) -> str:
    return show_types(type_)[0]


def show_constraint(constraint: ClassConstraint) -> str:
    return f"{_show_class(constraint)} {show_types(constraint.type, as_arguments=True)[0]}"


def show_scheme(scheme: Scheme) -> str:
    """Formats `scheme` as it is written after `::` in a signature."""
    type_text, *constrained = show_types(scheme.type, *(constraint.type for constraint in scheme.context))
    context = ", ".join(
        f"{_show_class(constraint)} ({text})" if " " in text else f"{_show_class(constraint)} {text}"
        for constraint, text in zip(scheme.context, constrained, strict=True)
    )
    return f"{{{context}}} => {type_text}" if context else type_text


def _show_class(constraint: ClassConstraint) -> str:
    return "Ord" if constraint.class_name == ORD else constraint.class_name


def _format_type(type_: Type, names: dict[Type, str], position: int) -> str:
    type_ = resolve_links(type_)
    if isinstance(type_, TypeVariable):
        return names[type_]
    name, arguments = type_
    if not arguments:
        return names.get(type_, name)
    if name == "[]" and resolve_links(arguments[0]) == CHAR and names[CHAR] == "Char":
        return "String"
    if name[0] in "([":
        return (
            name[0]
            + ", ".join([_format_type(argument, names, _TOP_LEVEL) for argument in arguments])
            + name[-1]
        )
    if name == "->":
        parameter = _format_type(arguments[0], names, _PARAMETER)
        text = f"{parameter} -> {_format_type(arguments[1], names, _TOP_LEVEL)}"
        return text if position == _TOP_LEVEL else f"({text})"
    text = " ".join([name, *[_format_type(argument, names, _ARGUMENT) for argument in arguments]])
    return f"({text})" if position == _ARGUMENT else text
