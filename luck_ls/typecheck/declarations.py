"""Builds the type environment from `data`, `record`, `class` and `instance` declarations."""

from collections.abc import Sequence
from contextlib import suppress

from luck_ls.syntax import ast
from luck_ls.syntax.parser import ParsedDeclaration
from luck_ls.typecheck.environment import (
    Accessor,
    ClassInfo,
    DataTypeInfo,
    InstanceInfo,
    Method,
    TypeEnvironment,
)
from luck_ls.typecheck.reporter import DiagnosticReporter
from luck_ls.typecheck.type_expressions import TypeResolver, capitalise_name
from luck_ls.typecheck.type_printer import show_constraint
from luck_ls.typecheck.types import (
    INVALID,
    ORD,
    PRELUDE_PREFIX,
    ClassConstraint,
    MismatchError,
    Scheme,
    Type,
    TypeTooLargeError,
    TypeVariable,
    collect_variables,
    get_generic_variable,
    list_subterms,
    make_function_type,
    substitute,
    unify,
)
from luck_ls.util.text import join_with_conjunction, quote_code

_TYPE_LEVEL_NODES = (ast.Data, ast.Record, ast.Class, ast.Instance)
_BUILT_IN_TYPES = ("Int", "Bool")


def declares_types(declaration: ast.Declaration) -> bool:
    if isinstance(declaration, ast.InvalidDeclaration):
        return declaration.keyword in ("data", "record", "class", "instance")
    return type(declaration) in _TYPE_LEVEL_NODES


def find_shadowed_types(
    prelude: Sequence[ParsedDeclaration], program: Sequence[ParsedDeclaration]
) -> frozenset[str]:
    """The names of the prelude's types that `program` also declares, except `Bool`."""
    prelude_names, program_names = (
        {
            capitalise_name(parsed.declaration.name.text)
            for parsed in declarations
            if isinstance(parsed.declaration, ast.Data | ast.Record)
        }
        for declarations in (prelude, program)
    )
    return frozenset(prelude_names & program_names).difference(_BUILT_IN_TYPES)


def build_environment(
    prelude: Sequence[ParsedDeclaration], program: Sequence[ParsedDeclaration], shadowed_types: frozenset[str]
) -> tuple[TypeEnvironment, list[DiagnosticReporter]]:
    environment = TypeEnvironment()
    prelude_keys = {name: PRELUDE_PREFIX + name for name in shadowed_types}
    reporters = _EnvironmentBuilder(environment, prelude_keys).declare(prelude)
    reporters += _EnvironmentBuilder(environment, {name: f"Main.{name}" for name in _BUILT_IN_TYPES}).declare(
        program
    )
    return environment, reporters


class _EnvironmentBuilder:
    """Declares the prelude or the user's program. A later declarer shadows an earlier one."""

    def __init__(self, environment: TypeEnvironment, keys: dict[str, str]) -> None:
        self.environment = environment
        self.keys = keys
        self.types: set[str] = set()
        self.constructors: set[str] = set()

    def declare(self, declarations: Sequence[ParsedDeclaration]) -> list[DiagnosticReporter]:
        entries = [
            (DiagnosticReporter(parsed.fragment, self.environment), parsed.declaration)
            for parsed in declarations
        ]
        for parsed in declarations:
            self._record_syntax_error(parsed)
        datatypes = [
            (reporter, node, datatype)
            for reporter, node in entries
            if isinstance(node, ast.Data | ast.Record) and (datatype := self._declare_type(reporter, node))
        ]
        classes = [
            (reporter, node)
            for reporter, node in entries
            if isinstance(node, ast.Class) and self._declare_class(reporter, node)
        ]
        for reporter, definition, datatype in datatypes:
            self._define_type(reporter, definition, datatype)
        for reporter, class_ in classes:
            self._define_class(reporter, class_)
        for reporter, node in entries:
            if isinstance(node, ast.Instance):
                self._define_instance(reporter, node)
        return [reporter for reporter, _ in entries]

    def _record_syntax_error(self, parsed: ParsedDeclaration) -> None:
        node, environment = parsed.declaration, self.environment
        if not (isinstance(node, ast.InvalidDeclaration) and node.names and parsed.error):
            return
        name, *member_names = [each.text for each in node.names]
        if node.keyword in ("class", "instance"):
            environment.declaration_errors[node.keyword, name] = parsed.error
        else:
            environment.declaration_errors["type", capitalise_name(name)] = parsed.error
            environment.types.pop(capitalise_name(name), None)
        if node.keyword == "record":
            environment.declaration_errors["constructor", f"Mk{name}"] = parsed.error
        for member_name in member_names:
            environment.declaration_errors[
                "constructor" if node.keyword == "data" else "name", member_name
            ] = parsed.error
            environment.constructors.pop(member_name, None)

    def _declare_type(self, reporter: DiagnosticReporter, node: ast.Data | ast.Record) -> DataTypeInfo | None:
        name, environment = capitalise_name(node.name.text), self.environment
        if name in self.types:
            reporter.report_duplicate("type", node.name, environment.types[name].span)
            for variant in node.variants if isinstance(node, ast.Data) else ():
                environment.declaration_errors["constructor", variant.name.text] = reporter.diagnostics[-1]
            return None
        self.types.add(name)
        if name in environment.types and _is_builtin_bool(node):
            return None
        parameters = tuple(get_generic_variable(parameter.text) for parameter in node.parameters)
        datatype = DataTypeInfo(self.keys.get(name, name), parameters, reporter.fragment.get_span(node.name))
        environment.types[name] = environment.by_key[datatype.key] = datatype
        return datatype

    def _define_type(
        self, reporter: DiagnosticReporter, node: ast.Data | ast.Record, datatype: DataTypeInfo
    ) -> None:
        scope: dict[str, TypeVariable] = {}
        for parameter in node.parameters:
            if parameter.text in scope:
                reporter.report_duplicate("type variable", parameter, None)
            scope[parameter.text] = get_generic_variable(parameter.text)
            reporter.type_names.append(("type variable", parameter))
        reader = TypeResolver(reporter, scope, None)
        if isinstance(node, ast.Data):
            for variant in node.variants:
                fields = [reader.resolve_type(field) for field in variant.fields]
                self._add_constructor(reporter, datatype, variant.name.text, variant.name, fields)
        else:
            self._define_record(reader, node, datatype)
        datatype.errors = reporter.errors

    def _define_record(self, reader: TypeResolver, node: ast.Record, datatype: DataTypeInfo) -> None:
        reporter = reader.reporter
        fields = [reader.resolve_type(field.type) for field in node.fields]
        self._add_constructor(reporter, datatype, f"Mk{capitalise_name(node.name.text)}", node.name, fields)
        for index, field in enumerate(node.fields):
            if field.context:
                message = "A record's field cannot have a class constraint."
                hint = "Put it on the functions that use the field."
                reporter.report_error("invalid-constraint", field.context[0], message, hint)
            scheme = Scheme(datatype.parameters, (), make_function_type([datatype.type], fields[index]))
            accessor = Accessor(
                reporter.fragment.get_span(field.name), scheme, datatype.constructors[0], index
            )
            self.environment.members.append((field.name.text, accessor))

    def _add_constructor(
        self,
        reporter: DiagnosticReporter,
        datatype: DataTypeInfo,
        name: str,
        node: ast.Name,
        fields: list[Type],
    ) -> None:
        constructors = self.environment.constructors
        constructor = datatype.add_constructor(name, fields, reporter.fragment.get_span(node))
        if name not in self.constructors:
            self.constructors.add(name)
            constructors[name] = constructor
            return
        reporter.report_duplicate(
            "constructor", node, constructors[name].span if name in constructors else None
        )
        # Uses of a duplicated constructor are ambiguous, so they are not checked.
        self.environment.declaration_errors["constructor", name] = reporter.diagnostics[-1]
        constructors.pop(name, None)

    def _declare_class(self, reporter: DiagnosticReporter, node: ast.Class) -> bool:
        if previous := self.environment.classes.get(node.name.text):
            reporter.report_duplicate("class", node.name, previous.span)
            return False
        self.environment.classes[node.name.text] = ClassInfo(reporter.fragment.get_span(node.name))
        return True

    def _define_class(self, reporter: DiagnosticReporter, node: ast.Class) -> None:
        class_, variable = self.environment.classes[node.name.text], get_generic_variable(node.parameter.text)
        reporter.type_names.append(("type variable", node.parameter))
        for member in node.members:
            member_scheme = TypeResolver(reporter, {variable.name: variable}).resolve_scheme(member)
            if not {variable, INVALID}.intersection(list_subterms(member_scheme.type)):
                message = f"The type of {quote_code(member.name.text)} lacks {quote_code(variable.name)}."
                hint = "Use the class's variable in it: that is how a call picks an instance."
                reporter.report_error("ambiguous-type", member.type, message, hint)
                member_scheme = member_scheme._replace(type=INVALID)
            context = (ClassConstraint(node.name.text, variable), *member_scheme.context)
            scheme = Scheme((variable, *member_scheme.variables), context, member_scheme.type)
            method = Method(reporter.fragment.get_span(member.name), scheme, reporter.errors)
            class_.methods.setdefault(member.name.text, method)
            self.environment.members.append((member.name.text, method))

    def _define_instance(self, reporter: DiagnosticReporter, node: ast.Instance) -> None:
        reader = TypeResolver(reporter, {})
        head = reader.resolve_constraint(node.head)
        context = reader.resolve_context(node.context)
        if head is None:
            return
        if head.class_name == ORD:
            message = "The built-in class `Ord` has only the instances `Int` and `Char`."
            reporter.report_error("invalid-constraint", node.head, message, "Declare a class of your own.")
            return
        if not reporter.errors and not all(
            isinstance(constraint.type, TypeVariable) and constraint.type != head.type
            for constraint in context
        ):
            message = "An instance's context can only constrain variables inside its type."
            reporter.report_error(
                "invalid-constraint", node.context[0], message, "Write it like `Eq a => Eq [a]`."
            )
        if reporter.errors:
            self.environment.declaration_errors["instance", head.class_name] = reporter.errors[0]
            return
        class_ = self.environment.classes[head.class_name]
        if previous := next(
            (
                each
                for each in class_.find_candidate_instances(head.type)
                if _types_overlap(each.type, head.type)
            ),
            None,
        ):
            reporter.report_error(
                "duplicate-declaration",
                node.head,
                f"The instance {quote_code(show_constraint(head))} overlaps another.",
                "Remove one of them: a type has at most one instance of a class.",
                [(previous.fragment.get_span(previous.declaration.head), "The other one is here.")],
            )
            return
        members = _collect_instance_members(reporter, node, class_)
        class_.instances.append(
            InstanceInfo(reporter.fragment, node, context, head.type, reporter.errors, members)
        )


def _collect_instance_members(
    reporter: DiagnosticReporter, node: ast.Instance, class_: ClassInfo
) -> dict[str, ast.Function]:
    members: dict[str, ast.Function] = {}
    for member in node.members:
        name = member.name
        if name.text not in class_.methods:
            reporter.report_unknown_name("member", name, name.text, class_.methods)
        elif members.setdefault(name.text, member) is not member:
            reporter.report_duplicate("member", name, reporter.fragment.get_span(members[name.text].name))
    missing = [quote_code(name) for name in class_.methods if name not in members]
    if missing and not reporter.errors:
        hint = "Define every member of the class, with `;` between them."
        reporter.report_error(
            "missing-member", node.head, f"This instance lacks {join_with_conjunction(missing)}.", hint
        )
    return members


def _is_builtin_bool(node: ast.Data | ast.Record) -> bool:
    """Whether `node` repeats the built-in `Bool`. It then denotes that type, so that `if` and `==` work with
    it.
    """
    if isinstance(node, ast.Record) or capitalise_name(node.name.text) != "Bool" or node.parameters:
        return False
    return sorted((each.name.text, len(each.fields)) for each in node.variants) == [("False", 0), ("True", 0)]


def _types_overlap(left: Type, right: Type) -> bool:
    with suppress(MismatchError, TypeTooLargeError):
        unify(
            *(
                substitute(each, {variable: TypeVariable(1) for variable in collect_variables(each)})
                for each in (left, right)
            )
        )
        return True
    return False
