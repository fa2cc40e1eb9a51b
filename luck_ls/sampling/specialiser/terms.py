"""Specialises terms, by abstract interpretation of the store.

Each method writes the code of a term to a `CodePath`, and returns the term's `AbstractValue`. A form with no
case here runs the general `Compiler`'s code, on materialised unknowns.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from luck_ls.ir import terms as t
from luck_ls.ir.traversal import walk_terms
from luck_ls.ir.values import CONS, NIL, TRUE, Constructor
from luck_ls.runtime.branching import contradicts_mode, is_conjunction, list_conjuncts
from luck_ls.runtime.choice_points import FREELY, PROBING, Mode
from luck_ls.runtime.namespace import format_tuple
from luck_ls.sampling.specialiser.abstract_values import (
    ANY_TYPE,
    BOOLEAN,
    GROUND,
    INTEGER_BIT,
    AbstractValue,
    Dynamic,
    KnownClosure,
    Structure,
    Virtual,
    create_dynamic,
    get_constructors,
)
from luck_ls.sampling.specialiser.calls import CallSpecialiser
from luck_ls.sampling.specialiser.choices import ChoiceWriter, Probe
from luck_ls.sampling.specialiser.context import CodeContext
from luck_ls.sampling.specialiser.decisions import DecisionSpecialiser, Request, Scope
from luck_ls.sampling.specialiser.joins import write_branches
from luck_ls.sampling.specialiser.operators import (
    write_arithmetic,
    write_classification,
    write_comparison,
    write_dereference,
    write_draw,
    write_empty_test,
    write_integer_draw,
    write_want,
)
from luck_ls.sampling.specialiser.paths import CodePath, Effect, Fork, Live, Unreachable, VirtualEscapes
from luck_ls.sampling.specialiser.variants import Tail

_MAX_STRUCTURE_ITEMS = 8


class TermSpecialiser:
    def __init__(self, context: CodeContext, choices: ChoiceWriter) -> None:
        self.calls = CallSpecialiser(context, self.write_term)
        self._compiler = context.compiler
        self._decisions = DecisionSpecialiser(context.compiler, self, choices)

    def get_free_values(self, scope: Scope, terms: Iterable[t.Term | None]) -> Live:
        free = self._compiler.free
        return tuple(
            [scope[variable] for term in terms if term for variable in sorted(free.find_in_term(term))]
        )

    def is_pure(self, path: CodePath, term: t.Term, scope: Scope) -> bool:
        """Whether `term` reaches no unknown. A closure is assumed to use `fresh` if any function does."""
        functions = self._compiler.calls.uses_fresh
        return path.is_ground(*self.get_free_values(scope, [term])) and not any(
            isinstance(part, t.Fresh | t.Apply) or (isinstance(part, t.Call) and part.function in functions)
            for part in (walk_terms(term) if functions else ())
        )

    def write_term(
        self, path: CodePath, term: t.Term, scope: Scope, mode: Mode, live: Live, tail: Tail | None = None
    ) -> AbstractValue:
        """With a `tail`, the code may return from its function instead of giving a value."""
        path.context.count_step()
        if contradicts_mode(term, mode):
            path.fail()
        match term:
            case t.Var():
                return write_want(path, term.site, scope[term.variable], mode)
            case t.Number():
                return term.value
            case t.Construct():
                return Structure(term.constructor, self._write_operands(path, term.fields, scope, live))
            case t.ListOf():
                return _write_list(path, self._write_operands(path, term.items, scope, live))
            case t.Partial():
                return KnownClosure(term.function, self._write_operands(path, term.arguments, scope, live))
            case t.Arithmetic(operator="+", right=t.Call() as call) if tail and self.calls.is_pure(
                tail.variant
            ):
                (left,) = self._write_operands(path, [term.left], scope, live)
                arguments = self._write_operands(path, call.arguments, scope, live)
                function = self._compiler.program.functions[call.function]
                right = self.calls.write_call(path, function, arguments, mode, live, tail, path.format(left))
                return write_arithmetic(path, term, left, right)
            case t.Arithmetic():
                return write_arithmetic(
                    path, term, *self._write_operands(path, (term.left, term.right), scope, live)
                )
            case t.Compare():
                left, right = self._write_operands(path, (term.left, term.right), scope, live)
                return write_comparison(path, term, left, right, mode)
            case t.Classify():
                return write_classification(path, term, scope[term.operand.variable], mode)
            case t.IsEmpty() if mode is not FREELY:
                (operand,) = self._write_operands(path, [term.operand], scope, live)
                return write_empty_test(path, term.site, operand, mode)
            case t.InvalidCodePoint():
                self.write_general(path, term, scope, mode)
                raise Unreachable
            case t.Call():
                arguments = self._write_operands(path, term.arguments, scope, live)
                function = self._compiler.program.functions[term.function]
                return self.calls.write_call(path, function, arguments, mode, live, tail)
            case t.Apply():
                closure, *rest = self._write_operands(path, (term.function, *term.arguments), scope, live)
                return self._write_application(path, term.site, closure, tuple(rest), mode, live, tail)
            case t.Let():
                later = live + self.get_free_values(scope, [term])
                scope[term.variable] = path.share(*self._write_operands(path, [term.value], scope, later))
                return self.write_term(path, term.body, scope, mode, live, tail)
            case t.Fresh():
                self._write_fresh(path, term, scope, live)
                return self.write_term(path, term.body, scope, mode, live, tail)
            case t.Observe():
                self._write_label(path, term, scope)
                return self.write_term(path, term.body, scope, mode, live, tail)
            case t.Draw():
                drawn = scope[term.variable]
                result = self.write_term(path, term.body, scope, mode, (*live, drawn))
                write_draw(path, term.site, drawn)
                return result
            case t.If() if is_conjunction(term) and mode is TRUE:
                *leading, last = list_conjuncts(term)
                self._write_leading_conjuncts(path, leading, last, scope, live)
                return self.write_term(path, last, scope, TRUE, live, tail)
            case t.If() | t.Or() | t.Case():
                return self._decisions.write_term(path, term, Request(scope, mode, live, tail))
        return self.write_general(path, term, scope, mode)

    def write_general(self, path: CodePath, term: t.Term, scope: Scope, mode: Mode) -> AbstractValue:
        is_pure = self.is_pure(path, term, scope)
        for variable in sorted(self._compiler.free.find_in_term(term)):
            path.add(f"v{variable} = {path.format(scope[variable])}")
        call = self._compiler.format_outlined_call(term, mode)
        return _assign_general_result(path, call, mode, is_pure=is_pure)

    def _write_operands(
        self, path: CodePath, terms: Sequence[t.Term], scope: Scope, live: Live
    ) -> tuple[AbstractValue, ...]:
        values: list[AbstractValue] = []
        mode = PROBING if path.is_probe else FREELY
        for index, term in enumerate(terms):
            is_atom = isinstance(term, t.Var | t.Number)
            later = () if is_atom else (*live, *values, *self.get_free_values(scope, terms[index + 1 :]))
            values.append(self.write_term(path, term, scope, mode, later))
        return tuple(values)

    def _write_fresh(self, path: CodePath, term: t.Fresh, scope: Scope, live: Live) -> None:
        if path.is_probe:
            path.fail()
        later = live + self.get_free_values(scope, [term])
        depth = write_integer_draw(path, self.write_term(path, term.depth, scope, FREELY, later))
        depth = max(depth, 0) if isinstance(depth, int) else path.assign_integer(f"max({depth.name}, 0)")
        sort, context = self._compiler.sorts.of(term.type), path.context
        virtual = scope[term.variable] = path.create_virtual(sort, depth, is_output=False)
        # Linked integers outside the valuation are drawn in order of creation, which must be preserved.
        if context.get_reachable_types(sort) & INTEGER_BIT:
            context.relies_on_unlinked = True
            if not context.assumes_unlinked:
                path.format(virtual)

    def _write_label(self, path: CodePath, term: t.Observe, scope: Scope) -> None:
        """Apart from the log entry, the code is the same without labels, so a seed gives the same values."""
        arguments = [*map(path.format, self._write_operands(path, term.label.arguments, scope, ()))]
        path.effects |= Effect.LOGS | Effect.NEEDS_PROBE
        path.add(
            self._compiler.format_label_entry(term, arguments)
            if self._compiler.instrumentation.labels
            else "pass"
        )

    def _write_application(
        self,
        path: CodePath,
        site: t.Site,
        closure: AbstractValue,
        arguments: tuple[AbstractValue, ...],
        mode: Mode,
        live: Live,
        tail: Tail | None,
    ) -> AbstractValue:
        closure = path.resolve(closure)
        if not isinstance(closure, KnownClosure):
            operands = f"{path.format(closure)}, {format_tuple([*map(path.format, arguments)])}"
            call = f"apply({site}, {operands}, {path.namespace.add_constant(mode)})"
            is_pure = path.is_ground(closure, *arguments) and not self._compiler.calls.uses_fresh
            return _assign_general_result(path, call, mode, is_pure=is_pure)
        function, arguments = self._compiler.program.functions[closure.function], closure.fields + arguments
        if len(arguments) < function.arity:
            return KnownClosure(function.name, arguments)
        arguments, surplus = arguments[: function.arity], arguments[function.arity :]
        if not surplus:
            return self.calls.write_call(path, function, arguments, mode, live, tail)
        returned = self.calls.write_call(
            path, function, arguments, PROBING if path.is_probe else FREELY, live + surplus
        )
        return self._write_application(path, site, returned, surplus, mode, live, tail)

    def _write_settled(
        self, probe: CodePath, term: t.Term, scope: Scope, constructor: Constructor
    ) -> AbstractValue:
        """Fail `probe` unless `term`, of the type of `constructor`, is settled."""
        value = probe.resolve(self.write_term(probe, term, scope, PROBING, ()))
        if isinstance(value, Virtual):
            probe.fail()
        if isinstance(value, Dynamic) and probe.can_be_unknown(value, constructor):
            name = probe.assign_checked(write_dereference(probe, value))
            return Dynamic(name, value.unknown_types, frozenset(constructor.siblings))
        return value

    def _compile_probe(self, path: CodePath, term: t.Term, scope: Scope, constructor: Constructor) -> Fork:
        """The probe of `term` on a fork of `path`, and its value if it can be settled."""

        def write(probe: CodePath) -> AbstractValue:
            probe.is_probe = True
            return self._write_settled(probe, term, scope, constructor)

        while True:
            try:
                return path.run_fork(write)
            except VirtualEscapes as escape:
                path.format(escape.virtual)

    def write_probe(self, path: CodePath, term: t.Term, scope: Scope, constructor: Constructor) -> Probe:
        """Probe `term`, which has the type of `constructor`."""
        if path.is_probe:
            return Probe(self._write_settled(path, term, scope, constructor), True)
        tested = path.resolve(scope[term.variable]) if isinstance(term, t.Var) else None
        if isinstance(tested, Dynamic) and path.can_be_unknown(tested, constructor):
            return Probe(Dynamic(write_dereference(path, tested), tested.unknown_types), False)
        while True:
            probe, value = self._compile_probe(path, term, scope, constructor)
            if value is None:
                return Probe(None, False)
            if not probe.can_fail:
                path.add_block(None, probe)
                path.adopt_state(probe)
                return Probe(value, True)
            if not path.find_virtuals([value]):
                return Probe(_write_optional(path, probe, value), False)
            path.format(path.find_virtuals([value])[0])

    def _write_leading_conjuncts(
        self, path: CodePath, terms: Sequence[t.Term], last: t.Term, scope: Scope, live: Live
    ) -> None:
        """As `Compiler._write_required_conjuncts`, but it omits the probes that cannot change the result."""
        free = self._compiler.free
        last_uses = {
            each: index for index, term in enumerate([*terms, last]) for each in free.find_in_term(term)
        }
        settled: str | bool = True
        """Whether all the conjuncts so far were settled. False if no later conjunct needs to know."""
        needed_index = -1
        for index, term in enumerate(terms):
            if self.is_pure(path, term, scope):
                self.write_term(path, term, scope, TRUE, live)
                continue
            later = live + tuple([scope[each] for each, last_use in last_uses.items() if last_use > index])
            want = partial(self.write_term, term=term, scope=scope, mode=TRUE, live=later)
            if settled and needed_index < index:
                needed_index = self._find_needed_probe(path, terms, index, scope)
            probe, value = (
                self._compile_probe(path, term, scope, TRUE) if index <= needed_index else (path, None)
            )
            if value is None:
                settled, needed_index = False, -1
            elif probe.can_fail or Effect.NEEDS_PROBE in probe.effects:
                outcome = _write_optional(path, probe, value, settled).name
                settled = f"{outcome} is T"
                if Effect.NEEDS_PROBE in probe.effects:
                    path.fail_if(f"{outcome} is F")
                    write_branches(
                        path, [(f"{outcome} is None", want), ("", lambda _: Structure(TRUE))], later
                    )
                    continue
            want(path)

    def _find_needed_probe(self, path: CodePath, terms: Sequence[t.Term], start: int, scope: Scope) -> int:
        """The first index from `start` of a conjunct whose probe can change the result, or -1.

        A conjunct is probed only if those before it were settled, which leaves the state of `path` as it is.
        """
        trial = path.fork()
        trial.depth = path.depth
        for index in range(start, len(terms)):
            if not self.is_pure(trial, terms[index], scope):
                probe, value = self._compile_probe(trial, terms[index], scope, TRUE)
                if value is None or TRUE not in (get_constructors(value) or BOOLEAN):
                    break
                if Effect.NEEDS_PROBE in probe.effects:
                    return index
        return -1


def _write_list(path: CodePath, items: Sequence[AbstractValue]) -> AbstractValue:
    if len(items) > _MAX_STRUCTURE_ITEMS:
        names = [*map(path.format, items)]
        code = f"list_value({format_tuple(names)})"
        name = path.context.fold_constant(code, names) or path.assign(code)
        return Dynamic(name, path.find_unknown_types(*items), frozenset([CONS]))
    result = Structure(NIL)
    for item in reversed(items):
        result = Structure(CONS, (item, result))
    return result


def _assign_general_result(path: CodePath, call: str, mode: Mode, *, is_pure: bool) -> AbstractValue:
    path.effects |= Effect.CAN_RAISE | Effect.NEEDS_PROBE | Effect.LOGS
    if not path.is_probe and not is_pure:
        path.effects |= Effect.CHANGES_STORE | Effect.LINKS_UNKNOWNS
    constructors = frozenset([mode]) if isinstance(mode, Constructor) else None
    return create_dynamic(path.assign_checked(call), GROUND if is_pure else ANY_TYPE, constructors)


def _write_optional(
    path: CodePath, probe: CodePath, value: AbstractValue, condition: str | bool = True
) -> Dynamic:
    """Add `probe` to `path`, to run if `condition` holds. The result holds None if it is not settled."""
    name = path.create_name()
    probe.add(f"{name} = {probe.format(value)}")
    probe.add("break")
    body = path.fork()
    on_unsettled = f"del log[{path.assign('len(log)')}:]; break" if Effect.LOGS in probe.effects else "break"
    body.add_block(None, probe, on_unsettled)
    path.add(f"{name} = None")
    path.add_block(f"while {condition}", body)
    return Dynamic(name, probe.find_unknown_types(value), get_constructors(value))
