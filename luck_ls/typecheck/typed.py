"""The results of type-checking one function, instance member or query."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from luck_ls.syntax import ast
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import ConstructorInfo
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.types import INVALID_SCHEME, Scheme, Type, TypeVariable
from luck_ls.util.decision_trees import FieldPath, PatternTests

type LocalKind = Literal["parameter", "variable", "local function", "unknown"]


@dataclass(eq=False, slots=True)
class LocalBinding:
    """A name that is bound inside a declaration."""

    name: ast.Name
    kind: LocalKind
    scheme: Scheme
    scope: ast.Node
    depth: int
    """The number of closures that enclose its binding."""
    function: ast.Function | ast.Lambda | None = None
    used: bool = False
    origin: Span | None = None
    """The span that determined its type, if that is not its binding."""


class NameUse(NamedTuple):
    target: LocalBinding | str
    """A string is a top-level name. That of a prelude function starts with `PRELUDE_PREFIX`."""
    type: Type
    instantiation: dict[TypeVariable, Type] | None
    """None if the target is not polymorphic here, as in the recursion of a function without a signature."""


class CheckedPattern(NamedTuple):
    tests: PatternTests[ConstructorInfo]
    bindings: list[tuple[LocalBinding, FieldPath]]


@dataclass(eq=False, slots=True)
class TypedBody:
    reporter: DiagnosticReporter
    scheme: Scheme = INVALID_SCHEME
    locals: dict[ast.Name, LocalBinding] = field(default_factory=dict)
    uses: dict[ast.Name | ast.Unknown, NameUse] = field(default_factory=dict)
    constructors: dict[ast.Constructor, ConstructorInfo] = field(default_factory=dict)
    captures: dict[ast.Node, dict[LocalBinding, None]] = field(default_factory=dict)
    """The outer locals that each lambda, local function, observed label and `uniform` references."""
    patterns: dict[ast.Pattern, CheckedPattern] = field(default_factory=dict)
    """The pattern of each branch and tuple parameter."""
    fresh_types: dict[ast.Fresh, Type] = field(default_factory=dict)
    label_types: dict[ast.Observe, Type] = field(default_factory=dict)
    holes: dict[ast.Name, Type] = field(default_factory=dict)
    """The expected type at each unresolved name."""
    assumed_schemes: dict[str, Scheme] = field(default_factory=dict)
    """The top-level schemes that it was checked against. The result is valid while they are unchanged."""
    prelude_names: set[str] = field(default_factory=set)
    """The prelude functions that it names. The result is valid while nothing shadows them."""
