"""Resolves, specialises and lambda-lifts the functions reachable from an expression."""

from luck_ls.ir import terms
from luck_ls.ir.lowering.expressions import Callee, LiftedNode, Lowerer, Owner
from luck_ls.ir.lowering.program_builder import ENTRY, ProgramBuilder
from luck_ls.ir.lowering.type_requirements import SpecialisationAnalysis
from luck_ls.syntax import ast
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import Accessor, ConstructorInfo, Method
from luck_ls.typecheck.functions import CheckedFunction
from luck_ls.typecheck.queries import CheckedExpression
from luck_ls.typecheck.reporter import make_missing_instance_error
from luck_ls.typecheck.type_printer import show_constraint
from luck_ls.typecheck.typed import LocalBinding, TypedBody
from luck_ls.typecheck.types import UNIT, Type, TypeVariable


class Linker:
    """Assigns each reachable function a name in the program."""

    def __init__(self, assembly: ProgramBuilder) -> None:
        self.builder = assembly
        self.specialisation = SpecialisationAnalysis(assembly)

    def link(self, question: CheckedExpression) -> terms.Program:
        assembly, typed = self.builder, question.typed
        self.specialisation.get_required_variables(typed)
        unknowns = [
            terms.QueryUnknown(
                local.name.text,
                assembly.lower_type(local.scheme.type),
                depth,
                assembly.add_site(typed.reporter.fragment.get_span(local.name)),
            )
            for local, depth in question.unknowns
        ]
        lowerer = Lowerer(self, typed, Owner(ENTRY), {}, [unknown.local for unknown in question.unknowns])
        return assembly.build_program(lowerer.lower(question.expression), unknowns, question.type)

    def resolve_function(
        self,
        typed: TypedBody,
        node: LiftedNode,
        owner: Owner,
        name: str,
        types: dict[TypeVariable, Type],
    ) -> Callee:
        """A top-level or lifted function of `owner`, given the types of the variables in scope."""
        required_variables = () if owner.call_span else self.specialisation.get_required_variables(typed)
        types = {variable: type_ for variable, type_ in types.items() if variable in required_variables}
        captured = _find_captured_variables(typed, node)
        written: list[ast.Parameter] = []
        if isinstance(node, ast.Observe):
            body = node.label
        elif isinstance(node, ast.Apply):
            body, captured = node.arguments[0], _sort_by_appearance(typed, node)
        else:
            body, written = node.body, node.parameters
        parameters = [*captured, *(typed.locals[each.name] for each in written)]
        name = self.builder.declare_function(
            (node, owner.call_span, *types),
            list(types.values()),
            name,
            typed.reporter.fragment.get_span(node.name if isinstance(node, ast.Function) else node),
            len(parameters),
            lambda: Lowerer(self, typed, owner, types, parameters).lower_body(written, body),
        )
        return Callee(name, len(parameters), captured)

    def resolve_prelude_function(self, name: str, call_span: Span) -> Callee:
        """The copy of the prelude function `name`, which is qualified, for the user's call at `call_span`."""
        target = self.builder.checked.find_definition(name)
        assert isinstance(target, CheckedFunction)
        return self.resolve_function(target.typed, target.node, Owner(name, call_span), name, {})

    def resolve_global(self, name: str, types: dict[TypeVariable, Type]) -> Callee:
        target = self.builder.checked.definitions.globals[name]
        if isinstance(target, Accessor):
            return self._resolve_accessor(name, target)
        if isinstance(target, Method):
            return self._resolve_method(name, target, types)
        assert isinstance(target, CheckedFunction)
        substitution = {variable: types.get(variable, UNIT) for variable in target.scheme.variables}
        return self.resolve_function(target.typed, target.node, Owner(name), name, substitution)

    def _resolve_method(self, name: str, method: Method, types: dict[TypeVariable, Type]) -> Callee:
        checked = self.builder.checked
        instance_type, *others = [types[variable] for variable in method.scheme.variables]
        constraint = method.scheme.context[0]._replace(type=instance_type)
        match = checked.environment.classes[constraint.class_name].find_instance(instance_type)
        if match is None:
            self.builder.raise_errors([make_missing_instance_error(method.span, constraint)])
        instance, substitution = match
        if instance.errors:
            self.builder.raise_errors(instance.errors)
        member = checked.definitions.defined[instance.members[name]]
        substitution.update(zip(member.method_variables, others, strict=True))
        label = f"{name} ({show_constraint(constraint._replace(type=instance.type))})"
        return self.resolve_function(member.typed, member.node, Owner(label), label, substitution)

    def _resolve_accessor(self, name: str, accessor: Accessor) -> Callee:
        assembly, span = self.builder, accessor.span

        def body() -> terms.Term:
            constructor = assembly.lower_constructor(accessor.constructor)
            fields = tuple(range(3, 3 + constructor.arity))
            option = terms.Option(constructor, fields, terms.Select(0, ((2, fields[accessor.index]),)))
            branch = terms.Branch(assembly.add_site(span), None, terms.Var(assembly.add_site(span), 2))
            record = terms.Var(assembly.add_site(span), 0)
            return terms.Case(assembly.add_site(span), record, 1, terms.Test(1, (option,)), (branch,))

        return Callee(assembly.declare_function(accessor, (), name, span, 1, body), 1)

    def resolve_constructor(self, constructor: ConstructorInfo, span: Span) -> Callee:
        """Wraps a constructor in a function, for partial application."""
        assembly, arity = self.builder, len(constructor.fields)

        def body() -> terms.Term:
            fields = tuple(terms.Var(assembly.add_site(span), index) for index in range(arity))
            return terms.Construct(assembly.add_site(span), assembly.lower_constructor(constructor), fields)

        return Callee(assembly.declare_function(constructor, (), constructor.name, span, arity, body), arity)


def _sort_by_appearance(typed: TypedBody, node: ast.Node) -> list[LocalBinding]:
    """The variables that `node` captures, in source order. Those of a local function stand at its name."""
    variables: dict[LocalBinding, None] = {}
    for name, _ in ast.walk_tree(node):
        use = typed.uses.get(name) if isinstance(name, ast.Name | ast.Unknown) else None
        if use and isinstance(local := use.target, LocalBinding) and local in typed.captures[node]:
            variables |= dict.fromkeys(
                _find_captured_variables(typed, local.function) if local.function else [local]
            )
    return list(variables)


def _find_captured_variables(typed: TypedBody, node: ast.Node) -> list[LocalBinding]:
    """The variables that a closure captures, directly or through the local functions that it calls."""
    captured: dict[LocalBinding, None] = {}
    closures = [node]
    for closure in closures:
        for local in typed.captures.get(closure, ()):
            if local not in captured and local.function:
                closures.append(local.function)
            captured[local] = None
    return [local for local in captured if not local.function]
