"""Resolves type syntax, in prefix (`Tree Int`) or postfix (`int tree`) form, to types."""

from collections.abc import Callable

from luck_ls.syntax import ast
from luck_ls.typecheck.environment import CHARACTERS, STRINGS, DataTypeInfo
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.types import (
    INVALID,
    ORD,
    ClassConstraint,
    NamedType,
    Scheme,
    Type,
    TypeTooLargeError,
    TypeVariable,
    get_generic_variable,
    list_subterms,
    make_list_type,
    make_tuple_type,
)
from luck_ls.util.text import format_count, quote_code


def capitalise_name(name: str) -> str:
    return name[0].upper() + name[1:]


class TypeResolver:
    """`variables` are the type variables in scope. `introduce` creates others; if None, they are errors."""

    def __init__(
        self,
        reporter: DiagnosticReporter,
        variables: dict[str, TypeVariable],
        introduce: Callable[[str], TypeVariable] | None = get_generic_variable,
    ) -> None:
        self.reporter = reporter
        self.variables = variables
        self.introduce = introduce

    def resolve_scheme(self, signature: ast.Signature) -> Scheme:
        """The scheme of `signature`, quantified over the variables that it introduces."""
        outer_count = len(self.variables)
        type_ = self.resolve_type(signature.type)
        context = self.resolve_context(signature.context)
        return Scheme(tuple(self.variables.values())[outer_count:], context, type_)

    def resolve_context(self, node: list[ast.Constraint]) -> tuple[ClassConstraint, ...]:
        """Resolves a class context, which may only use variables already in scope."""
        reader = TypeResolver(self.reporter, self.variables, None)
        return tuple(constraint for each in node if (constraint := reader.resolve_constraint(each)))

    def resolve_constraint(self, node: ast.Constraint) -> ClassConstraint | None:
        name, classes = node.class_name, self.reporter.environment.classes
        type_ = self.resolve_type(node.type)
        if name.text not in classes:
            environment = self.reporter.environment
            if name.text in ("Ord", ORD) and ("class", name.text) not in environment.declaration_errors:
                return ClassConstraint(ORD, type_)
            self.reporter.report_unknown_name("class", name, name.text, classes)
            return None
        self.reporter.type_names.append(("class", name))
        return ClassConstraint(name.text, type_)

    def resolve_type(self, node: ast.Type) -> Type:
        type_ = self._resolve_type(node)
        if type(node) is ast.TypeName:
            return type_
        try:
            list_subterms(type_)
        except TypeTooLargeError:
            self.reporter.report_type_too_large(node)
            return INVALID
        return type_

    def _resolve_type(self, node: ast.Type) -> Type:
        if isinstance(node, ast.TypeName):
            return self._apply_name(node, [], node)
        if isinstance(node, ast.TypeList):
            return make_list_type(self._resolve_type(node.item))
        if isinstance(node, ast.TypeTuple):
            items = [self._resolve_type(item) for item in node.items]
            return items[0] if len(items) == 1 else make_tuple_type(items)
        if isinstance(node, ast.TypeApplication):
            return self._resolve_application(node)
        operands = [self._resolve_type(node.left), self._resolve_type(node.right)]
        if node.operator == "->":
            return NamedType("->", tuple(operands))
        return self._apply_datatype(self.reporter.environment.types.get("Sum"), "Sum", operands, node)

    def _resolve_application(self, node: ast.TypeApplication) -> Type:
        """A prefix type consumes its arguments; each remaining lower-case name is applied postfix."""
        first, *rest = node.parts
        postfix: list[ast.TypeName] = []
        arity = self._get_arity(first)
        while (
            len(rest) > arity and isinstance(last := rest[-1], ast.TypeName) and self._is_postfix(last, first)
        ):
            postfix.append(last)
            rest.pop()
        if isinstance(first, ast.TypeName):
            arguments = [self._apply_name(first, [self._resolve_type(part) for part in rest], node)]
        elif rest:
            message = f"{quote_code(self.reporter.fragment.get_span(first).text)} takes no type arguments."
            self.reporter.report_error("type-arity", node, message, "Is a `->` missing?")
            return INVALID
        elif isinstance(first, ast.TypeTuple) and self._get_arity(postfix[-1]) > 1:
            arguments = [self._resolve_type(item) for item in first.items]
        else:
            arguments = [self._resolve_type(first)]
        for name in reversed(postfix):
            arguments = [self._apply_name(name, arguments, node)]
        return arguments[0]

    def _is_postfix(self, name: ast.TypeName, first: ast.Type) -> bool:
        if not name.text[0].islower() or len(name.text) == 1:
            return False
        unknown_prefix = (
            isinstance(first, ast.TypeName) and first.text[0].isupper() and not self._find_datatype(first)
        )
        return self._get_arity(name) > 0 or not (self._find_datatype(name) or unknown_prefix)

    def _get_arity(self, node: ast.Type) -> int:
        datatype = self._find_datatype(node) if isinstance(node, ast.TypeName) else None
        return len(datatype.parameters) if datatype else 0

    def _find_datatype(self, name: ast.TypeName) -> DataTypeInfo | None:
        if name.text in self.variables or (len(name.text) == 1 and name.text.islower()):
            return None
        datatype = self.reporter.environment.types.get(capitalise_name(name.text))
        return None if name.text[0].islower() and datatype in (CHARACTERS, STRINGS) else datatype

    def _apply_name(self, name: ast.TypeName, arguments: list[Type], application: ast.Type) -> Type:
        reporter, text = self.reporter, name.text
        if datatype := self._find_datatype(name):
            reporter.type_names.append(("type", name))
            return self._apply_datatype(datatype, text, arguments, application)
        if len(text) > 1 and ("type", capitalise_name(text)) in reporter.environment.declaration_errors:
            reporter.report_unknown_name("type", name, capitalise_name(text), ())
        elif text[0].isupper():
            reporter.report_unknown_name("type", name, text, reporter.environment.types)
        elif arguments:
            reporter.report_unknown_name(
                "type", name, text, [each[0].lower() + each[1:] for each in reporter.environment.types]
            )
        elif text in self.variables or self.introduce:
            reporter.type_names.append(("type variable", name))
            if self.introduce and text not in self.variables:
                self.variables[text] = self.introduce(text)
            return self.variables[text]
        elif ("type variable", text) not in reporter.unknown_names:
            reporter.unknown_names.add(("type variable", text))
            hint = "Add it to the declared type's parameters, or use a variable that the type has."
            reporter.report_error(
                "unknown-type-variable", name, f"Unknown type variable {quote_code(text)}.", hint
            )
        return INVALID

    def _apply_datatype(
        self, datatype: DataTypeInfo | None, name: str, arguments: list[Type], application: ast.Type
    ) -> Type:
        if datatype is None:
            self.reporter.report_unknown_name("type", application, name, ())
        elif len(arguments) == len(datatype.parameters):
            return datatype.expansion or NamedType(datatype.key, tuple(arguments))
        elif ("arity", name) not in self.reporter.unknown_names:
            self.reporter.unknown_names.add(("arity", name))
            arity_text = format_count(len(datatype.parameters), "argument")
            example = " ".join([capitalise_name(name), *(each.name for each in datatype.parameters)])
            self.reporter.report_error(
                "type-arity",
                application,
                f"The type {quote_code(name)} takes {arity_text}, but has {len(arguments) or 'none'} here.",
                f"Write it as {quote_code(example)}, in parentheses if it is a field or an argument.",
            )
        return INVALID
