"""Lowers the body of one function."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol, cast

from luck_ls.ir import terms, values
from luck_ls.ir.decisions import build_tests
from luck_ls.ir.lowering.patterns import lower_patterns
from luck_ls.ir.lowering.program_builder import ProgramBuilder
from luck_ls.syntax import ast
from luck_ls.syntax.operators import COMPARISONS
from luck_ls.syntax.source import Span
from luck_ls.typecheck.environment import ConstructorInfo
from luck_ls.typecheck.reporter import make_function_unknown_error
from luck_ls.typecheck.typed import LocalBinding, NameUse, TypedBody
from luck_ls.typecheck.types import PRELUDE_PREFIX, UNIT, Type, TypeVariable, substitute
from luck_ls.util.characters import encode_character

type LiftedNode = ast.Function | ast.Lambda | ast.Observe | ast.Apply
"""An `Apply` is that of `uniform`."""


class Owner(NamedTuple):
    """The top-level function that is being lowered."""

    name: str
    call_span: Span | None = None
    """For a prelude function, the span of the user's call, which all of its sites get."""


class Callee(NamedTuple):
    name: str
    arity: int
    captured: Sequence[LocalBinding] = ()
    """The captured variables, which are passed before the explicit arguments."""


class CalleeResolver(Protocol):
    """Resolves the functions that a body references, and queues them for lowering."""

    builder: ProgramBuilder

    def resolve_function(
        self,
        typed: TypedBody,
        node: LiftedNode,
        owner: Owner,
        name: str,
        types: dict[TypeVariable, Type],
    ) -> Callee: ...

    def resolve_prelude_function(self, name: str, call_span: Span) -> Callee: ...

    def resolve_global(self, name: str, types: dict[TypeVariable, Type]) -> Callee: ...

    def resolve_constructor(self, constructor: ConstructorInfo, span: Span) -> Callee: ...


class Lowerer:
    def __init__(
        self,
        linker: CalleeResolver,
        typed: TypedBody,
        owner: Owner,
        types: dict[TypeVariable, Type],
        parameters: list[LocalBinding],
    ) -> None:
        self.linker = linker
        self.builder = linker.builder
        self.typed = typed
        self.fragment = typed.reporter.fragment
        self.owner = owner
        self.types = types
        self.variables = {local: index for index, local in enumerate(parameters)}
        self.numbers = count(len(parameters))

    def lower(self, node: ast.Expression) -> terms.Term:
        return _RULES[type(node)](self, node)

    def lower_body(self, parameters: Sequence[ast.Parameter], body: ast.Expression) -> terms.Term:
        """Lowers `body` inside a one-branch `case` for each tuple pattern in `parameters`."""
        for index, parameter in enumerate(parameters):
            if parameter.pattern:
                site = self._add_site(parameter)
                scrutinee = terms.Var(site, self.variables[self.typed.locals[parameter.name]])
                patterns, positions = self._lower_patterns([parameter.pattern])
                branch = terms.Branch(
                    self._add_site(parameter), None, self.lower_body(parameters[index + 1 :], body)
                )
                return terms.Case(
                    site, scrutinee, positions[0][1], build_tests(site, patterns, positions), (branch,)
                )
        return self.lower(body)

    def _lower_all(self, nodes: Sequence[ast.Expression]) -> tuple[terms.Term, ...]:
        return tuple([self.lower(node) for node in nodes])

    def _lower_optional(self, node: ast.Expression | None) -> terms.Term | None:
        return self.lower(node) if node else None

    def _get_span(self, node: ast.Node) -> Span:
        return self.owner.call_span or self.fragment.get_span(node)

    def _add_site(self, node: ast.Node, *, is_generated: bool = False) -> terms.Site:
        is_generated = is_generated or self.owner.call_span is not None
        return self.builder.add_site(self._get_span(node), is_generated=is_generated)

    def _bind_local(self, local: LocalBinding) -> terms.Variable:
        self.variables[local] = next(self.numbers)
        return self.variables[local]

    def _lower_call(self, node: ast.Expression) -> terms.Term:
        """Lowers an application, or a name, constructor or lambda without arguments."""
        function, arguments = ast.flatten_application(node)
        callee = None
        if isinstance(function, ast.Constructor):
            constructor = self.typed.constructors[function]
            if len(arguments) == len(constructor.fields):
                return terms.Construct(
                    self._add_site(node),
                    self.builder.lower_constructor(constructor),
                    self._lower_all(arguments),
                )
            callee = self.linker.resolve_constructor(constructor, self._get_span(function))
        elif isinstance(function, ast.Lambda):
            callee = self._lift_function(function, "fun", self.types)
        elif isinstance(function, ast.Name | ast.Unknown):
            use = self.typed.uses[function]
            if isinstance(use.target, LocalBinding) and not use.target.function and not arguments:
                return terms.Var(self._add_site(node), self.variables[use.target])
            if isinstance(use.target, str) and use.target.startswith(PRELUDE_PREFIX):
                if primitive := self._lower_primitive(node, function.text, arguments):
                    return primitive
                callee = self.linker.resolve_prelude_function(use.target, self._get_span(node))
            else:
                callee = self._resolve_callee(use)
        if callee is None:
            return terms.Apply(self._add_site(node), self.lower(function), self._lower_all(arguments))
        site = self._add_site(node)
        all_arguments = self._lower_captures(callee, function) + self._lower_all(arguments)
        if len(all_arguments) < callee.arity:
            return terms.Partial(site, callee.name, all_arguments)
        call = terms.Call(site, callee.name, all_arguments[: callee.arity])
        return (
            call
            if len(all_arguments) == callee.arity
            else terms.Apply(self._add_site(node), call, all_arguments[callee.arity :])
        )

    def _lower_primitive(
        self, node: ast.Expression, name: str, arguments: list[ast.Expression]
    ) -> terms.Term | None:
        """None unless `name` is a prelude function whose definition is a placeholder."""
        match name:
            case "uniform":
                application = ast.strip_parentheses(node)
                assert isinstance(application, ast.Apply)
                site, callee = self._add_site(node), self._lift_function(application, name, self.types)
                captured = self._lower_captures(callee, arguments[0])
                return terms.Uniform(site, terms.Call(self._add_site(arguments[0]), callee.name, captured))
            case "matches":
                regex = ast.strip_parentheses(arguments[0])
                assert isinstance(regex, ast.String)
                return terms.Matches(self._add_site(node), regex.value, self.lower(arguments[1]))
            case "_isEmpty":
                return terms.IsEmpty(self._add_site(node), self.lower(arguments[0]))
            case "_raiseInvalidCodePoint":
                return terms.InvalidCodePoint(self._add_site(node), self.lower(arguments[0]))
            case "_cast":
                return self.lower(arguments[0])
        return None

    def _resolve_callee(self, use: NameUse) -> Callee | None:
        instantiation = {
            each: substitute(type_, self.types, UNIT) for each, type_ in (use.instantiation or {}).items()
        }
        if isinstance(use.target, str):
            return self.linker.resolve_global(use.target, instantiation or self.types)
        function = use.target.function
        return (
            self._lift_function(function, use.target.name.text, self.types | instantiation)
            if function
            else None
        )

    def _lift_function(self, node: LiftedNode, name: str, types: dict[TypeVariable, Type]) -> Callee:
        return self.linker.resolve_function(self.typed, node, self.owner, f"{self.owner.name}/{name}", types)

    def _lower_captures(self, callee: Callee, node: ast.Node) -> tuple[terms.Term, ...]:
        return tuple(terms.Var(self._add_site(node), self.variables[local]) for local in callee.captured)

    def _lower_number(self, node: ast.Number) -> terms.Term:
        return terms.Number(self._add_site(node), node.value)

    def _lower_character(self, node: ast.Character) -> terms.Term:
        return terms.Number(self._add_site(node), encode_character(node.value))

    def _lower_string(self, node: ast.String) -> terms.Term:
        site = self._add_site(node)
        characters = tuple([terms.Number(site, encode_character(character)) for character in node.value])
        return terms.ListOf(site, characters) if characters else terms.Construct(site, values.NIL)

    def _lower_group(self, node: ast.Group) -> terms.Term:
        return self.lower(node.inner)

    def _lower_tuple(self, node: ast.Tuple) -> terms.Term:
        return terms.Construct(
            self._add_site(node), values.get_tuple_constructor(len(node.items)), self._lower_all(node.items)
        )

    def _lower_list(self, node: ast.List) -> terms.Term:
        site = self._add_site(node)
        return (
            terms.ListOf(site, self._lower_all(node.items))
            if node.items
            else terms.Construct(site, values.NIL)
        )

    def _lower_unary(self, node: ast.Unary) -> terms.Term:
        operand = node.operand
        if node.operator == "+":
            return self.lower(operand)
        site = self._add_site(node)
        if node.operator == "not":
            false, true = (
                terms.Construct(self._add_site(node), each) for each in (values.FALSE, values.TRUE)
            )
            return terms.If(site, self.lower(operand), false, true)
        if isinstance(operand, ast.Number):
            return terms.Number(site, -operand.value)
        return terms.Arithmetic(site, "-", terms.Number(self._add_site(node), 0), self.lower(operand))

    def _lower_binary(self, node: ast.Binary) -> terms.Term:
        site, left, right = self._add_site(node), self.lower(node.left), self.lower(node.right)
        if node.operator == ":":
            return terms.Construct(site, values.CONS, (left, right))
        if node.operator == "++":
            callee = self.linker.resolve_prelude_function(f"{PRELUDE_PREFIX}append", self._get_span(node))
            return terms.Call(site, callee.name, (left, right))
        if node.operator == "&&":
            # A failure at this False is attributed to the left operand.
            return terms.If(site, left, right, terms.Construct(self._add_site(node.left), values.FALSE))
        term_class = terms.Compare if node.operator in COMPARISONS else terms.Arithmetic
        return term_class(site, cast("Any", node.operator), left, right)

    def _lower_or(self, node: ast.Or) -> terms.Term:
        site, left, right = self._add_site(node), self.lower(node.left), self.lower(node.right)
        return terms.Or(
            site, left, right, self._lower_optional(node.left_weight), self._lower_optional(node.right_weight)
        )

    def _lower_draw(self, node: ast.Draw) -> terms.Term:
        body, drawn = self.lower(node.body), ast.strip_parentheses(node.variable)
        assert isinstance(drawn, ast.Name | ast.Unknown)
        local = self.typed.uses[drawn].target
        assert isinstance(local, LocalBinding)
        return terms.Draw(
            self._add_site(ast.Node(node.operator_offset, node.end)), body, self.variables[local]
        )

    def _lower_if(self, node: ast.If) -> terms.Term:
        return terms.If(self._add_site(node), *self._lower_all([node.condition, node.then, node.otherwise]))

    def _lower_case(self, node: ast.Case) -> terms.Term:
        site, scrutinee = self._add_site(node), self.lower(node.scrutinee)
        patterns, positions = self._lower_patterns([each.pattern for each in node.branches])
        subject = positions[0][1]
        branches = [
            terms.Branch(
                self._add_site(branch.pattern), self._lower_optional(branch.weight), self.lower(branch.body)
            )
            for branch in node.branches
        ]
        if not any(branch.guard for branch in node.branches):
            return terms.Case(
                site, scrutinee, subject, build_tests(site, patterns, positions), tuple(branches)
            )
        unwritten_site = self._add_site(ast.Node(node.start, node.scrutinee.end), is_generated=True)
        branches.append(terms.Branch(unwritten_site, None, terms.Construct(unwritten_site, values.FALSE)))
        variables = (*(next(self.numbers) if branch.guard else None for branch in node.branches), None)
        guards = terms.Guards(variables, (*patterns, terms.Pattern((), ())), positions)
        tests = build_tests(site, guards.patterns, positions, variables)
        term: terms.Term = terms.Case(site, scrutinee, subject, tests, tuple(branches), guards)
        for branch, variable in reversed(list(zip(node.branches, variables, strict=False))):
            if branch.guard and variable is not None:
                term = terms.Let(site, variable, self._lower_guard(branch.guard), term)
        return term

    def _lower_guard(self, node: ast.Expression) -> terms.Term:
        """A term that runs `node` freely. If that gives an unbound unknown, it chooses `True` or `False`."""
        guard = self.lower(node)
        if isinstance(guard, terms.Compare):
            return guard
        site, variable = self._add_site(node), next(self.numbers)
        true, false = terms.Construct(site, values.TRUE), terms.Construct(site, values.FALSE)
        return terms.Let(site, variable, guard, terms.If(site, terms.Var(site, variable), true, false))

    def _lower_patterns(self, nodes: list[ast.Pattern]) -> tuple[list[terms.Pattern], terms.Positions]:
        patterns = [self.typed.patterns[node] for node in nodes]
        return lower_patterns(self.builder, patterns, self.numbers, self._bind_local)

    def _lower_let(self, node: ast.Let) -> terms.Term:
        local = self.typed.locals[node.name]
        if local.function:
            return self.lower(node.body)
        site, value = self._add_site(node), self.lower(node.value)
        return terms.Let(site, self._bind_local(local), value, self.lower(node.body))

    def _lower_let_functions(self, node: ast.LetFunctions) -> terms.Term:
        return self.lower(node.body)

    def _lower_fresh(self, node: ast.Fresh) -> terms.Term:
        type_ = substitute(self.typed.fresh_types[node], self.types, UNIT)
        if "->" in self.builder.checked.environment.find_reachable_types(type_):
            self.builder.raise_errors([make_function_unknown_error(self.fragment.get_span(node.name), type_)])
        site, depth = self._add_site(node), self.lower(node.depth)
        variable = self._bind_local(self.typed.locals[node.name])
        return terms.Fresh(site, variable, self.builder.lower_type(type_), depth, self.lower(node.body))

    def _lower_fix(self, node: ast.Fix) -> terms.Term:
        times = node.times.value if isinstance(node.times, ast.Number) else None
        return terms.Fix(self._add_site(node), times, self.lower(node.body))

    def _lower_observe(self, node: ast.Observe) -> terms.Term:
        site, callee = self._add_site(node), self._lift_function(node, node.kind, self.types)
        label = terms.Call(self._add_site(node.label), callee.name, self._lower_captures(callee, node.label))
        self.builder.record_label_type(site, substitute(self.typed.label_types[node], self.types))
        return terms.Observe(site, node.kind, label, self.lower(node.body))


_RULES: dict[type, Callable[[Lowerer, Any], terms.Term]] = {
    **dict.fromkeys((ast.Name, ast.Constructor, ast.Unknown, ast.Apply, ast.Lambda), Lowerer._lower_call),
    ast.Number: Lowerer._lower_number,
    ast.Character: Lowerer._lower_character,
    ast.String: Lowerer._lower_string,
    ast.Group: Lowerer._lower_group,
    ast.Tuple: Lowerer._lower_tuple,
    ast.List: Lowerer._lower_list,
    ast.Unary: Lowerer._lower_unary,
    ast.Binary: Lowerer._lower_binary,
    ast.Or: Lowerer._lower_or,
    ast.Draw: Lowerer._lower_draw,
    ast.If: Lowerer._lower_if,
    ast.Case: Lowerer._lower_case,
    ast.Let: Lowerer._lower_let,
    ast.LetFunctions: Lowerer._lower_let_functions,
    ast.Fresh: Lowerer._lower_fresh,
    ast.Fix: Lowerer._lower_fix,
    ast.Observe: Lowerer._lower_observe,
}
