"""Types, schemes and unification."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from luck_ls.syntax.limits import MAX_TYPE_SIZE


class TypeVariable:
    """A unification variable or, if it has a name, a rigid variable bound by a signature."""

    __slots__ = ("level", "link", "name")

    def __init__(self, level: int, name: str = "") -> None:
        self.level = level
        """The nesting depth of the outermost definition that uses it. Deeper variables are generalised."""
        self.name = name
        self.link: Type | None = None


class NamedType(NamedTuple):
    """`Int`, `->`, or the key of a data type: `[]`, `()`, `(,)`, `Tree`."""

    name: str
    arguments: tuple[Type, ...] = ()


type Type = NamedType | TypeVariable
type Substitution = Mapping[TypeVariable, Type]

INT = NamedType("Int")
BOOL = NamedType("Bool")
UNIT = NamedType("()")
PRELUDE_PREFIX = "Prelude."
"""Qualifies a prelude name, so that it differs from a declaration that shadows it."""
CHAR = NamedType(f"{PRELUDE_PREFIX}Char")
STRING = NamedType("[]", (CHAR,))
ORD = f"{PRELUDE_PREFIX}Ord"
"""The built-in class of `<`, `<=`, `>` and `>=`."""
ORD_INSTANCES = (INT, CHAR)
INVALID = NamedType("?")
"""The error type. It unifies with any type, which prevents follow-up errors."""


class ClassConstraint(NamedTuple):
    class_name: str
    type: Type


class Scheme(NamedTuple):
    """A top-level scheme holds only `generic` variables, so equal ones compare equal."""

    variables: tuple[TypeVariable, ...]
    context: tuple[ClassConstraint, ...]
    type: Type


@cache
def get_generic_variable(name: str) -> TypeVariable:
    return TypeVariable(0, name)


INVALID_SCHEME = Scheme((), (), INVALID)


def get_default_types(scheme: Scheme) -> dict[TypeVariable, Type]:
    """`Int` for each variable of `scheme` that is in the class `Ord`."""
    return {type_: INT for name, type_ in scheme.context if name == ORD and isinstance(type_, TypeVariable)}


class TypeTooLargeError(Exception):
    """A type exceeds `MAX_TYPE_SIZE`. Types can grow exponentially, so every traversal counts nodes."""


class MismatchError(Exception):
    """Unification failed on the subterms `left` and `right`."""

    def __init__(self, left: Type, right: Type) -> None:
        self.left = left
        self.right = right


def make_function_type(parameters: Iterable[Type], result: Type) -> Type:
    for parameter in reversed(list(parameters)):
        result = NamedType("->", (parameter, result))
    return result


def make_list_type(item: Type) -> NamedType:
    return NamedType("[]", (item,))


def get_tuple_name(size: int) -> str:
    return "(" + "," * (size - 1) + ")"


def make_tuple_type(items: list[Type]) -> NamedType:
    return NamedType(get_tuple_name(len(items)), tuple(items))


def resolve_links(type_: Type) -> Type:
    """Follows variable links to the representative type, with path compression."""
    root = type_
    while type(root) is TypeVariable and root.link is not None:
        root = root.link
    while type(type_) is TypeVariable and type_.link is not None and type_.link is not root:
        type_.link, type_ = root, type_.link
    return root


def split_function(type_: Type) -> tuple[list[Type], Type]:
    """Returns all parameter types and the result type."""
    parameters = []
    while isinstance(type_ := resolve_links(type_), NamedType) and type_.name == "->":
        parameters.append(type_.arguments[0])
        type_ = type_.arguments[1]
    return parameters, type_


def list_subterms(type_: Type) -> list[Type]:
    """All subterms of `type_`, in pre-order."""
    subterms = []
    pending = [type_]
    while pending:
        part = resolve_links(pending.pop())
        subterms.append(part)
        if isinstance(part, NamedType) and part.arguments:
            pending += part.arguments[::-1]
            if len(subterms) + len(pending) > MAX_TYPE_SIZE:
                raise TypeTooLargeError
    return subterms


def collect_variables(*types: Type) -> list[TypeVariable]:
    return list(
        {part: None for type_ in types for part in list_subterms(type_) if isinstance(part, TypeVariable)}
    )


def substitute(type_: Type, substitution: Substitution, default: Type | None = None) -> Type:
    """Copies `type_` with links resolved. `default`, if given, replaces variables not in `substitution`."""
    size = 0

    def copy(part: Type) -> Type:
        nonlocal size
        part = resolve_links(part)
        if isinstance(part, TypeVariable):
            return substitution.get(part) or default or part
        if not part.arguments:
            return part
        size += len(part.arguments)
        if size > MAX_TYPE_SIZE:
            raise TypeTooLargeError
        return NamedType(part.name, tuple([copy(argument) for argument in part.arguments]))

    return copy(type_)


def unify(left: Type, right: Type) -> None:
    pending = [(left, right)]
    for _ in range(MAX_TYPE_SIZE + 1):
        if not pending:
            return
        left, right = pending.pop()
        left, right = resolve_links(left), resolve_links(right)
        if left is right:
            continue
        if isinstance(left, TypeVariable) and not left.name:
            _bind_variable(left, right)
        elif isinstance(right, TypeVariable) and not right.name:
            _bind_variable(right, left)
        elif isinstance(left, NamedType) and isinstance(right, NamedType) and left.name == right.name:
            pending += zip(left.arguments, right.arguments, strict=True)
        elif left is not INVALID and right is not INVALID:
            raise MismatchError(left, right)
    raise TypeTooLargeError


def _bind_variable(variable: TypeVariable, type_: Type) -> None:
    if isinstance(type_, TypeVariable) or type_.arguments:
        for part in list_subterms(type_):
            if isinstance(part, TypeVariable):
                if part is variable:
                    raise MismatchError(variable, type_)
                if part.level > variable.level:
                    if part.name:
                        raise MismatchError(variable, part)
                    part.level = variable.level
    variable.link = type_


def match_type(pattern: Type, type_: Type) -> dict[TypeVariable, Type] | None:
    """The substitution that makes `pattern` equal to `type_`, or None. Does not modify `type_`."""
    substitution: dict[TypeVariable, Type] = {}
    pending = [(pattern, substitute(type_, {}))]
    while pending:
        pattern, type_ = pending.pop()
        if isinstance(pattern, TypeVariable):
            if substitution.setdefault(pattern, type_) != type_:
                return None
        elif isinstance(type_, NamedType) and type_.name == pattern.name:
            pending += zip(pattern.arguments, type_.arguments, strict=True)
        else:
            return None
    return substitution
