"""The rules of evaluation, as a translation from core terms to Python.

A term is compiled once for each mode in which it is run. The code returns a value, or None for ∅; a
probe returns None for "not settled". It handles numbers and constructors itself, and leaves unknowns
and choices to its `Evaluator`, so that listing traces, sampling and the shared graph run the same code.
An option of a choice is a function, and the choice is open while that function runs.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, cast

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import FreeVariables, get_subterms
from luck_ls.ir.values import FALSE, TRUE, Constructor, Value, make_list_value
from luck_ls.runtime.branching import BranchLowering, contradicts_mode, is_conjunction, list_conjuncts
from luck_ls.runtime.call_graph import HEAVY_CALL_WORK, CallGraph
from luck_ls.runtime.choice_points import FREELY, PROBING, Code, InstrumentationOptions, Mode, Routine
from luck_ls.runtime.decision_code import DecisionCompiler
from luck_ls.runtime.namespace import Block, Namespace, format_tuple, name_variables
from luck_ls.runtime.operator_code import format_arithmetic, format_comparison
from luck_ls.runtime.sorts import Sorts
from luck_ls.runtime.stack_inspection import RECURSIVE
from luck_ls.runtime.unknowns import Closure, Unknown

DISTINCT = "Prelude.distinct"
_TERMS_PER_CALL = 50
_CONJUNCTS_PER_FUNCTION = 100


class Compiler:
    def __init__(
        self,
        program: t.Program,
        sorts: Sorts,
        instrumentation: InstrumentationOptions,
        constants: Mapping[str, Value],
    ) -> None:
        """`constants` replaces function bodies by name. Call `link_runtime` before running any code."""
        self._constants = constants
        self._disequalities: dict[tuple[t.Site, int], str] = {}
        self.program = program
        self.instrumentation = instrumentation
        self.calls = CallGraph(program)
        self.free = FreeVariables()
        predefined = {"T": TRUE.value, "F": FALSE.value, "list_value": make_list_value}
        predefined |= {"Closure": Closure, "Unknown": Unknown}
        self._recursive: dict[str, t.Function] = {}
        self.namespace = Namespace({**predefined, RECURSIVE: self._recursive})
        self.sorts = sorts
        self.branches = BranchLowering(program, self.free)
        self._decisions = DecisionCompiler(self)
        self._routines: dict[tuple[str, Mode], Routine] = {}

    def link_runtime(self, runtime: Mapping[str, Any]) -> None:
        """Define the globals through which generated code reaches the evaluator."""
        self.namespace.names.update(runtime)

    def compile_disequality(self, site: t.Site, arity: int) -> Code:
        """`x1 == y1 && … && xn == yn` wanting `False`, as a function of `(x1, …, xn, y1, …, yn)`."""
        name = self._disequalities.get((site, arity))
        if name is None:
            term = _build_field_equality(site, arity)
            parameters = name_variables(range(2 * arity))
            name = self.add_option(
                (term, FALSE, "fields"), parameters, lambda block: self.write_tail(block, term, FALSE)
            )
            self._disequalities[site, arity] = name
        code: Code = self.namespace.names[name]
        return code

    def routine(self, name: str, mode: Mode) -> Routine:
        if (name, mode) not in self._routines:
            function = self.program.functions[name]

            def on_load(code: Code) -> None:
                routine.run = code

            entry = self.namespace.add_function(
                (function, mode, "routine"),
                name_variables(range(function.arity)),
                lambda block: self._write_body(block, function, mode),
                as_tuple=True,
                on_load=on_load,
            )
            routine = self._routines[name, mode] = Routine(
                name,
                mode,
                self.namespace.names[entry],
                recursive=name in self.calls.group,
                uses_fresh=name in self.calls.uses_fresh,
            )
        return self._routines[name, mode]

    def _write_body(self, block: Block, function: t.Function, mode: Mode) -> None:
        if function.name in self._constants:
            block.add(f"return {self.namespace.add_constant(self._constants[function.name])}")
            return
        self.write_fuel_check(block, function, is_counted=self.instrumentation.calls)
        if mode is TRUE and get_source_name(function) == DISTINCT:
            block.add("if link_distinct(v0): return T")
        self.write_tail(block, function.body, mode)

    def write_fuel_check(self, block: Block, function: t.Function, *, is_counted: bool = False) -> None:
        """Begin the code of `function`. `is_counted` tells that the call handler counts recursive calls."""
        if function.name in self.calls.group:
            self._recursive[block.name] = function
        # Without recursion, a chain of functions that each call the next twice takes exponential time.
        work = self.calls.work[function.name]
        if work > HEAVY_CALL_WORK or (function.name in self.calls.group and not is_counted):
            block.add_fuel_check(1 + work // _TERMS_PER_CALL)

    def write_tail(self, block: Block, term: t.Term, mode: Mode) -> None:
        """Write code that evaluates `term` and returns its value."""
        if block.is_full:
            block.add(f"return {self.format_outlined_call(term, mode)}")
        elif isinstance(term, t.If) and is_conjunction(term) and mode in (TRUE, PROBING):
            self.write_tail(block, self._write_leading_conjuncts(block, term, mode), mode)
        elif isinstance(term, t.If | t.Or | t.Case):
            self._decisions.write_term(block, term, mode)
        elif isinstance(term, t.Let | t.Fresh | t.Observe):
            self._write_binding(block, term, mode)
            self.write_tail(block, term.body, mode)
        else:
            block.add(f"return {self._write_expression(block, term, mode)[0]}")

    def write_value(self, block: Block, term: t.Term, mode: Mode) -> str:
        """Write code that evaluates `term` and continues. Returns the name of its value."""
        binds = isinstance(term, t.Let | t.Fresh | t.Observe)
        if block.is_full if binds else block.is_deep and get_subterms(term):
            return block.add_checked(self.format_outlined_call(term, mode))
        if isinstance(term, t.Let | t.Fresh | t.Observe):
            self._write_binding(block, term, mode)
            return self.write_value(block, term.body, mode)
        if mode is TRUE and isinstance(term, t.If) and is_conjunction(term):
            return self.write_value(block, self._write_leading_conjuncts(block, term, mode), mode)
        expression, fallible = self._write_expression(block, term, mode)
        if fallible:
            return block.add_checked(expression)
        return expression if expression.isalnum() else block.add_temporary(expression)

    def write_probe(self, block: Block, term: t.Term) -> str:
        """Write a probe of the data `term`. Returns the name of its value, which is None if unsettled."""
        logs = (self.instrumentation.branches or self.instrumentation.labels) and not isinstance(term, t.Var)
        mark = block.add_temporary("len(log)") if logs else None
        simple = isinstance(term, t.Compare | t.Call | t.Construct | t.Var | t.Classify | t.IsEmpty) and all(
            isinstance(operand, t.Var | t.Number) for operand in _get_operands(term)
        )
        name = block.add_temporary(
            self._write_expression(block, term, PROBING)[0]
            if simple
            else self.format_outlined_call(term, PROBING)
        )
        if isinstance(term, t.Var):
            block.add(f"if type({name}) is Unknown: {name} = {name}.value")
        if not isinstance(term, t.Compare | t.Construct):
            block.add(f"if {name} is not None and type({name}) is not tuple: {name} = settle({name})")
        if mark:
            block.add(f"if {name} is None: del log[{mark}:]")
        return name

    def format_outlined_call(self, term: t.Term, mode: Mode) -> str:
        """A call of a separate function that evaluates `term`."""
        parameters = name_variables(self.free.find_in_term(term))
        name = self.namespace.add_function(
            (term, mode), parameters, lambda block: self.write_tail(block, term, mode)
        )
        return f"{name}({', '.join(parameters)})"

    def add_option(self, key: Hashable, environment: Sequence[str], write: Callable[[Block], None]) -> str:
        return self.namespace.add_function(key, environment, write, as_tuple=True)

    def _write_expression(self, block: Block, term: t.Term, mode: Mode) -> tuple[str, bool]:
        """Write the operands of `term`. Returns its expression, and whether that can be None."""
        constant = self.namespace.add_constant
        if contradicts_mode(term, mode):
            return f"fail({term.site})", True
        if isinstance(term, t.Fix):
            environment = name_variables(self.free.find_in_term(term))
            run = self.add_option(
                (term, mode, "fix"), environment, lambda inner: self.write_tail(inner, term.body, mode)
            )
            times = "None" if term.times is None else hex(term.times)
            return f"repeat({term.site}, {times}, {run}, {format_tuple(environment)})", True
        if isinstance(term, t.Uniform):
            if mode is not TRUE:
                return self._write_expression(block, term.body, mode)
            routine = constant(self.routine(term.body.function, TRUE))
            arguments = [self.write_value(block, argument, FREELY) for argument in term.body.arguments]
            return f"uniform({term.site}, {routine}, {format_tuple(arguments)})", True
        if isinstance(term, t.Draw):
            return self._write_draw(block, term, mode), False
        if isinstance(term, t.ListOf) and all(type(item) is t.Number for item in term.items):
            return constant(make_list_value([cast("t.Number", item).value for item in term.items])), False
        if isinstance(term, t.IsEmpty) and mode is FREELY:
            choice = t.If(term.site, term, t.Construct(term.site, TRUE), t.Construct(term.site, FALSE))
            return self.format_outlined_call(choice, mode), True

        names = []
        block.nesting += 1
        for operand in _get_operands(term):
            names.append(self.write_value(block, operand, PROBING if mode is PROBING else FREELY))
        block.nesting -= 1
        match term:
            case t.Var():
                name = f"v{term.variable}"
                if not isinstance(mode, Constructor):
                    return name, False
                matches = f"type({name}) is tuple and {name}[0] is {constant(mode)}"
                return f"{name} if {matches} else want({term.site}, {name}, {constant(mode)})", True
            case t.Number():
                return hex(term.value), False
            case t.Construct():
                created = term.constructor
                return format_tuple([constant(created), *names]) if names else constant(created.value), False
            case t.ListOf():
                return f"list_value({format_tuple(names)})", False
            case t.Call():
                return self._format_call(term, names, mode), True
            case t.Partial():
                return f"Closure({constant(term.function)}, {format_tuple(names)})", False
            case t.Apply():
                return f"apply({term.site}, {names[0]}, {format_tuple(names[1:])}, {constant(mode)})", True
            case t.Classify():
                return f"classify({constant(term)}, {names[0]}, {constant(mode)})", True
            case t.IsEmpty():
                return f"test_empty({term.site}, {names[0]}, {constant(mode)})", True
            case t.InvalidCodePoint():
                return f"raise_invalid_code_point({term.site}, {names[0]})", True
            case t.Matches():
                return f"matches({term.site}, {constant(term.regex)}, {names[0]}, {constant(mode)})", True
            case t.Arithmetic():
                return format_arithmetic(term, names[0], names[1], mode), True
            case t.Compare():
                return format_comparison(term, names[0], names[1], mode), True
        return self.format_outlined_call(term, mode), True

    def _format_call(self, term: t.Call, arguments: Sequence[str], mode: Mode) -> str:
        if self.instrumentation.calls and (mode is not PROBING or term.function in self.calls.group):
            routine = self.namespace.add_constant(self.routine(term.function, mode))
            return f"call({term.site}, {routine}, {format_tuple(arguments)})"
        function = self.program.functions[term.function]
        parameters = name_variables(range(function.arity))
        name = self.namespace.add_function(
            (function, mode), parameters, lambda block: self._write_body(block, function, mode)
        )
        return f"{name}({', '.join(arguments)})"

    def format_label_entry(self, term: t.Observe, arguments: Sequence[str]) -> str:
        """The statement that logs the label of `term`."""
        label = self.namespace.add_constant(self.routine(term.label.function, PROBING))
        return f"log.append(({term.site}, {label}, {format_tuple(arguments)}))"

    def _write_binding(self, block: Block, term: t.Let | t.Fresh | t.Observe, mode: Mode) -> None:
        constant = self.namespace.add_constant
        if isinstance(term, t.Observe):
            if self.instrumentation.labels:
                arguments = [self.write_value(block, argument, FREELY) for argument in term.label.arguments]
                block.add(self.format_label_entry(term, arguments))
        elif isinstance(term, t.Let):
            value = self.write_value(block, term.value, mode if mode is PROBING else FREELY)
            block.add(f"v{term.variable} = {value}")
        elif mode is PROBING:
            block.add("return None")
        else:
            depth = self.write_value(block, term.depth, FREELY)
            created = block.add_checked(
                f"fresh({term.depth.site}, {constant(self.sorts.of(term.type))}, {depth})"
            )
            block.add(f"v{term.variable} = {created}")

    def _write_draw(self, block: Block, term: t.Draw, mode: Mode) -> str:
        result = self.write_value(block, term.body, mode)
        name = f"v{term.variable}"
        if mode is PROBING:
            block.add(f"if type({name}) is not int and not is_drawn({term.site}, {name}): return None")
        else:
            with block.indent(f"if type({name}) is not int"):
                block.add(f"{name} = draw({term.site}, {name})")
                block.add(f"if {name} is None: return None")
        return result

    def _write_leading_conjuncts(self, block: Block, term: t.If, mode: Mode) -> t.Term:
        """Write all but the last conjunct of `a && b && c`, without nesting, and return the last.

        In the modes `TRUE` and `PROBING`, this equals the nested tests, which would probe every prefix.
        """
        *first, last = list_conjuncts(term)
        if mode is PROBING:
            self._write_probed_conjuncts(block, first)
        else:
            self._write_required_conjuncts(block, first)
        return last

    def _write_probed_conjuncts(self, block: Block, terms: Sequence[t.Term]) -> str:
        if len(terms) > _CONJUNCTS_PER_FUNCTION:
            for chunk in _split_into_chunks(terms):
                truth = block.add_temporary(self._format_chunk_call(chunk, self._write_probed_conjuncts))
                block.add(f"if {truth} is not T: return {truth}")
            return "T"
        for conjunct in terms:
            truth = self.write_probe(block, conjunct)
            block.add(f"if {truth} is not T: return {truth}")
        return "T"

    def _write_required_conjuncts(self, block: Block, terms: Sequence[t.Term]) -> str:
        """Want each of `terms` to be `True`. After an unsettled one no prefix is settled, so none is probed.

        Returns an expression: `T` if all were settled, otherwise `F`.
        """
        truth = block.add_temporary("T")
        if len(terms) > _CONJUNCTS_PER_FUNCTION:
            for chunk in _split_into_chunks(terms):
                required_call, wanted_call = (
                    self._format_chunk_call(chunk, self._write_required_conjuncts),
                    self._format_chunk_call(chunk, self._write_wanted_conjuncts),
                )
                block.add(f"{truth} = {required_call} if {truth} is T else {wanted_call}")
                block.add(f"if {truth} is None: return None")
            return truth
        for conjunct in terms:
            with block.indent(f"if {truth} is T"):
                block.add(f"{truth} = {self.write_probe(block, conjunct)}")
                block.add(f"if {truth} is F: return fail({conjunct.site})")
            with block.indent(f"if {truth} is None"):
                block.add("pass")
                self.write_value(block, conjunct, TRUE)
        return f"{truth} or F"

    def _write_wanted_conjuncts(self, block: Block, terms: Sequence[t.Term]) -> str:
        for conjunct in terms:
            self.write_value(block, conjunct, TRUE)
        return "F"

    def _format_chunk_call(
        self, terms: tuple[t.Term, ...], write: Callable[[Block, Sequence[t.Term]], str]
    ) -> str:
        """A call of a separate function for one chunk of a long conjunction."""
        parameters = name_variables({variable for term in terms for variable in self.free.find_in_term(term)})
        name = self.namespace.add_function(
            (terms, write), parameters, lambda block: block.add(f"return {write(block, terms)}")
        )
        return f"{name}({', '.join(parameters)})"


def _build_field_equality(site: t.Site, arity: int) -> t.Term:
    first, *rest = [
        t.Compare(site, "==", t.Var(site, index), t.Var(site, arity + index)) for index in range(arity)
    ]
    conjunction: t.Term = first
    for equality in rest:
        conjunction = t.If(site, conjunction, equality, t.Construct(site, FALSE))
    return conjunction


def get_source_name(function: t.Function) -> str:
    """The qualified name of the declaration that `function` instantiates."""
    return function.name.partition("#")[0]


def _get_operands(term: t.Term) -> Sequence[t.Term]:
    """The subterms that are evaluated freely before `term` itself."""
    eager = t.Construct | t.ListOf | t.Call | t.Partial | t.Apply | t.Arithmetic | t.Compare
    eager |= t.Classify | t.IsEmpty | t.InvalidCodePoint | t.Matches
    return get_subterms(term) if isinstance(term, eager) else ()


def _split_into_chunks(terms: Sequence[t.Term]) -> list[tuple[t.Term, ...]]:
    size = _CONJUNCTS_PER_FUNCTION
    return [tuple(terms[start : start + size]) for start in range(0, len(terms), size)]
