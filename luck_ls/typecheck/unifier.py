"""Inference state shared by the checkers of patterns, expressions and definitions."""

from luck_ls.syntax import ast
from luck_ls.typecheck.environment import ConstructorInfo
from luck_ls.typecheck.scopes import Scope
from luck_ls.typecheck.type_errors import TypeReason, report_mismatch
from luck_ls.typecheck.typed import TypedBody
from luck_ls.typecheck.types import INVALID, MismatchError, Scheme, Type, TypeVariable, substitute, unify


class Unifier:
    def __init__(self, typed: TypedBody) -> None:
        self.typed = typed
        self.reporter = typed.reporter
        self.scope = Scope(typed)
        self.level = 1
        self.mismatch_count = 0
        """Only the first mismatch is reported, because later ones are usually consequences of it."""

    def make_variable(self) -> TypeVariable:
        return TypeVariable(self.level)

    def instantiate(self, scheme: Scheme) -> tuple[Type, dict[TypeVariable, Type] | None]:
        if not scheme.variables:
            return scheme.type, None
        instantiation: dict[TypeVariable, Type] = {
            each: TypeVariable(self.level) for each in scheme.variables
        }
        return substitute(scheme.type, instantiation), instantiation

    def expect_type(self, node: ast.Node, actual: Type, expected: Type, reason: TypeReason) -> None:
        if actual is expected:
            return
        try:
            unify(actual, expected)
        except MismatchError as error:
            if self.record_mismatch():
                report_mismatch(self.typed, node, actual, expected, reason, error)

    def record_mismatch(self) -> bool:
        self.mismatch_count += 1
        return self.mismatch_count == 1

    def resolve_constructor(self, node: ast.Constructor) -> tuple[ConstructorInfo | None, Type]:
        constructors = self.reporter.environment.constructors
        constructor = constructors.get(node.text)
        if constructor is None:
            self.reporter.report_unknown_name("constructor", node, node.text, constructors)
            return None, INVALID
        self.typed.constructors[node] = constructor
        self.reporter.dependency_errors += constructor.datatype.errors[:1]
        return constructor, self.instantiate(constructor.scheme)[0]
