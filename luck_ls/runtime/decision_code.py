"""The general code of a `branching.Decision`."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from luck_ls.ir import terms as t
from luck_ls.ir.decisions import remove_guards
from luck_ls.ir.traversal import FreeVariables
from luck_ls.ir.values import TRUE
from luck_ls.runtime.branching import Arm, Binding, BranchLowering, Decision, Option, Test, is_conjunction
from luck_ls.runtime.choice_points import FREELY, PROBING, ChoicePoint, Code, InstrumentationOptions, Mode
from luck_ls.runtime.namespace import Block, Namespace, format_tuple, name_variables

_MAX_INLINE_ELSE_LINKS = 4


class TermCompiler(Protocol):
    """The members of `Compiler` through which a decision compiles its subterms."""

    instrumentation: InstrumentationOptions
    free: FreeVariables
    branches: BranchLowering
    namespace: Namespace

    def write_tail(self, block: Block, term: t.Term, mode: Mode) -> None: ...
    def write_value(self, block: Block, term: t.Term, mode: Mode) -> str: ...
    def write_probe(self, block: Block, term: t.Term) -> str: ...
    def format_outlined_call(self, term: t.Term, mode: Mode) -> str: ...
    def add_option(
        self, key: Hashable, environment: Sequence[str], write: Callable[[Block], None]
    ) -> str: ...


class _State(NamedTuple):
    """The state in which a run reaches a node of a decision."""

    mode: Mode
    has_weights: bool = False
    """Whether the weights have been evaluated. They are then in the variable `weights`."""


class DecisionCompiler:
    def __init__(self, compiler: TermCompiler) -> None:
        self._compiler = compiler

    def write_term(self, block: Block, term: t.If | t.Or | t.Case, mode: Mode) -> None:
        """Write code that evaluates `term` and returns its value."""
        if isinstance(term, t.Case) and term.guards:
            self._write_guarded(block, term, term.guards, mode)
            return
        decision = self._compiler.branches.lower_term(term, mode)
        if isinstance(decision, Test):
            self._write_test(block, decision, _State(mode))
        else:
            self._write_decision(block, decision, _State(mode))

    def _write_guarded(self, block: Block, case: t.Case, guards: t.Guards, mode: Mode) -> None:
        """Dispatch to an unguarded `case`, compiled when a run first has those outcomes of the guards."""
        compiler = self._compiler
        environment = name_variables(compiler.free.find_in_term(case))

        @cache
        def compile_variant(outcomes: tuple[bool, ...]) -> str:
            variant = remove_guards(case, outcomes, wants_true=mode is TRUE)
            return compiler.add_option(
                variant, environment, lambda inner: self.write_term(inner, variant, mode)
            )

        def get_variant(outcomes: tuple[bool, ...]) -> Code:
            code: Code = compiler.namespace.names[compile_variant(outcomes)]
            return code

        outcomes = format_tuple([f"v{guard} is T" for guard in guards.variables if guard is not None])
        block.add(
            f"return {compiler.namespace.add_constant(get_variant)}({outcomes})({format_tuple(environment)})"
        )

    def _write_decision(self, block: Block, decision: Decision, state: _State) -> None:
        compiler = self._compiler
        if isinstance(decision, Arm):
            self._write_arm(block, decision, state.mode)
        elif isinstance(decision, Binding):
            value = compiler.write_value(block, decision.value, PROBING if state.mode is PROBING else FREELY)
            block.add(f"v{decision.variable} = {value}")
            self._write_decision(block, decision.then, state)
        elif block.is_deep:
            needed = compiler.branches.find_variables(decision)
            if state.has_weights:
                parameters = [*name_variables(needed), "weights"]
            else:
                weights = [compiler.free.find_in_term(weight) for weight in decision.weights if weight]
                parameters = name_variables(needed.union(*weights))
            name = compiler.namespace.add_function(
                (decision, state), parameters, lambda inner: self._write_test(inner, decision, state)
            )
            block.add(f"return {name}({', '.join(parameters)})")
        else:
            self._write_test(block, decision, state)

    def _write_arm(self, block: Block, arm: Arm, mode: Mode) -> None:
        compiler = self._compiler
        for variable, position in arm.bindings:
            if variable != position:
                block.add(f"v{variable} = v{position}")
        if compiler.instrumentation.branches and arm.branch_site is not None:
            block.add(f"log.append({arm.branch_site})")
        # The option of each link of an `else if` chain repeats the rest, so inlining it all is quadratic.
        is_if = isinstance(arm.body, t.If) and not (mode is TRUE and is_conjunction(arm.body))
        is_link = is_if and arm.branch_site is None and mode is not PROBING
        block.else_count += is_link
        if (is_link and block.else_count > _MAX_INLINE_ELSE_LINKS) or (
            arm.is_shared and not isinstance(arm.body, t.Var | t.Number)
        ):
            block.add(f"return {compiler.format_outlined_call(arm.body, mode)}")
        else:
            compiler.write_tail(block, arm.body, mode)

    def _write_test(self, block: Block, test: Test, state: _State) -> None:
        compiler = self._compiler
        value = compiler.write_probe(block, test.tested)
        with block.indent(f"if {value} is None"):
            if state.mode is PROBING:
                block.add("return None")
            elif not test.offered:
                block.add(f"return fail({test.site})")
            elif len(test.offered) == 1:
                block.add(
                    f"{value} = {compiler.write_value(block, test.tested, test.offered[0].constructor)}"
                )
            else:
                self._write_choice(block, test, state)
        for option in test.options[:-1]:
            constructor = compiler.namespace.add_constant(option.constructor)
            condition = f"{value} is T" if option.constructor is TRUE else f"{value}[0] is {constructor}"
            with block.indent(f"if {condition}"):
                self._write_option(block, test, option, value, state)
        if test.options:
            self._write_option(block, test, test.options[-1], value, state)

    def _write_option(self, block: Block, test: Test, option: Option, value: str, state: _State) -> None:
        needed = self._compiler.branches.find_variables(option.then)
        if test.position in needed:
            block.add(f"v{test.position} = {value}")
        for index, field in enumerate(option.fields, 1):
            if field in needed:
                block.add(f"v{field} = {value}[{index}]")
        self._write_decision(block, option.then, state)

    def _write_choice(self, block: Block, test: Test, state: _State) -> None:
        compiler = self._compiler
        if not state.has_weights:
            block.add(f"weights = {format_tuple([self._write_weight(block, term) for term in test.weights])}")
        environment = name_variables(compiler.branches.find_variables(test))
        if any(isinstance(option.then, Test) for option in test.options):
            environment.append("weights")
        options = format_tuple(
            [self._compile_option(test, each, environment, state.mode) for each in test.options]
        )

        def format_choice(point: ChoicePoint) -> str:
            """`ChoiceHandler.run_choice`, inline to save a stack frame."""
            key = f"{compiler.namespace.add_constant(point)}, weights"
            lookup = f"option_set := option_sets.get(({key})) or add_option_set({key})"
            return f"({lookup}).run(option_set, {options}, {format_tuple(environment)})"

        if test.can_be_string:
            variable = compiler.write_value(block, test.tested, FREELY)
            block.add(f"if is_full_string({variable}): return {format_choice(test.nil_point)}")
        block.add(f"return {format_choice(test.point)}")

    def _write_weight(self, block: Block, term: t.Term | None) -> str:
        name = "1" if term is None else self._compiler.write_value(block, term, FREELY)
        if term is None or isinstance(term, t.Number):
            return name
        return block.add_checked(f"{name} if type({name}) is int else weight({term.site}, {name})")

    def _compile_option(self, test: Test, option: Option, environment: Sequence[str], mode: Mode) -> str:
        compiler, then = self._compiler, option.then

        def write_option(block: Block) -> None:
            body = then.body if isinstance(then, Arm) and then.branch_site is None else None
            if not option.runs_tested:
                self._write_decision(block, then, _State(mode, True))
            elif isinstance(body, t.Construct) and body.constructor is option.constructor is mode:
                # The value is that of the tested term. A tail call keeps a chain of `||` shallow.
                compiler.write_tail(block, test.tested, mode)
            else:
                value = compiler.write_value(block, test.tested, option.constructor)
                self._write_option(block, test, option, value, _State(mode, True))

        return compiler.add_option((test, option.constructor), environment, write_option)
