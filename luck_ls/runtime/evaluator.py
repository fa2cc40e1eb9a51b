"""The evaluator: the rules that generated code calls, on top of a store and two handlers."""

import operator
from functools import cached_property

from gmpy2 import mpz

from luck_ls.ir.terms import STRING, Program, QueryUnknown, Site
from luck_ls.ir.values import TRUE, Value, make_valuation
from luck_ls.runtime.calls import CallHandler
from luck_ls.runtime.choice_points import FREELY, PROBING, Code, Environment, InstrumentationOptions, Mode
from luck_ls.runtime.choices import ChoiceHandler
from luck_ls.runtime.comparisons import ComparisonRules
from luck_ls.runtime.compiler import Compiler
from luck_ls.runtime.integer_memory import LONG_INTEGER_BITS
from luck_ls.runtime.integers import is_unbounded_character
from luck_ls.runtime.limits import GROWTH_HINT, MAX_INTEGER_BITS
from luck_ls.runtime.outcomes import Reason, RunError
from luck_ls.runtime.primitives import PrimitiveRules, raise_invalid_code_point
from luck_ls.runtime.settings import Settings
from luck_ls.runtime.solution_rules import SolutionRules
from luck_ls.runtime.sorts import MAX_STRING_LENGTH, Sort, Sorts
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Closure, SymbolicValue, Unknown, force_value, reveal
from luck_ls.util.characters import CHARACTER_RANGE

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}


class Evaluator:
    """Runs `program`. Use it under `limits.raise_recursion_limit`.

    Tracing, sampling, graph construction and guided runs differ only in `store`, `choices` and `calls`.
    Generated code holds bound methods of each, so the composition adds no indirection to a run.
    """

    def __init__(
        self,
        program: Program,
        settings: Settings,
        store: Store,
        choices: ChoiceHandler,
        calls: CallHandler,
        *,
        logs_branches: bool = False,
        logs_labels: bool = False,
    ) -> None:
        self.program = program
        self.settings = settings
        self.store = store
        self.choices = choices
        self.calls = calls
        self.monitor = store.monitor
        self.draw = calls.wrap_draw(choices.wrap_draw(self._draw))
        sorts = Sorts(program.datatypes)
        instrumentation = InstrumentationOptions(calls.intercepts_calls, logs_branches, logs_labels)
        self.compiler = Compiler(program, sorts, instrumentation, choices.weight_model.get_constants())
        self._link_runtime()
        self.entry = self.compiler.routine(program.entry.name, TRUE)
        self.arguments: Environment = ()
        """Concrete values that replace the query's first unknowns."""
        self.unknown_declarations = [
            (sorts.of(unknown.type), get_unknown_depth(unknown, settings)) for unknown in program.unknowns
        ]
        self._copies_drawn_values = False
        self.ignores_uniform = False
        """Run `uniform e` as `e` and a draw, which has the same solutions with other probabilities."""

    def _link_runtime(self) -> None:
        store, choices = self.store, self.choices
        comparisons = ComparisonRules(store, choices, self.compiler.compile_disequality)
        primitives = PrimitiveRules(store, comparisons.constrain)
        runtime = {
            "add_option_set": choices.add_option_set,
            "apply": self._apply_closure,
            "calculate": self._calculate,
            "call": self.calls.call,
            "classify": primitives.classify_integer,
            "compare": comparisons.compare,
            "constrain": comparisons.constrain,
            "decide": store.decide,
            "draw": self.draw,
            "fail": store.fail,
            "fresh": self._create_fresh,
            "is_drawn": self.is_drawn,
            "is_full_string": store.is_full_string,
            "link_distinct": choices.link_distinct,
            "log": store.log,
            "matches": lambda *arguments: self.solution_rules.run_matches(*arguments),
            "option_sets": choices.option_sets,
            "raise_invalid_code_point": raise_invalid_code_point,
            "repeat": self._run_fix,
            "settle": _get_settled_data,
            "test_empty": primitives.test_empty,
            "tick": self.monitor.check_limits,
            "uniform": lambda site, routine, values: self.solution_rules.run_uniform(site, routine, values),
            "want": store.want,
            "weight": self._evaluate_weight,
        }
        self.compiler.link_runtime(choices.weight_model.wrap_runtime(runtime))

    @cached_property
    def solution_rules(self) -> SolutionRules:
        return SolutionRules.create(self)

    def reset(self) -> None:
        self.store.reset()
        self.calls.reset()

    def create_query_arguments(self) -> Environment:
        declarations = self.unknown_declarations[len(self.arguments) :]
        return self.arguments + tuple(
            [self.store.create_unknown(sort, depth) for sort, depth in declarations]
        )

    def generate(self) -> Value:
        """Run the query once. Returns its valuation, or None for ∅."""
        self.reset()
        unknowns = self.create_query_arguments()
        self.choices.begin_run(unknowns)
        return None if self.entry.run(unknowns) is None else self._draw_valuation(unknowns)

    def _draw_valuation(self, unknowns: Environment) -> Value:
        """Run the final draws. Returns the valuation, which holds no `Unknown`, or None for ∅."""
        self._copies_drawn_values = True
        try:
            values = self.run_final_draws(unknowns)
        finally:
            self._copies_drawn_values = False
        return None if values is None else make_valuation(values)

    def run_final_draws(self, unknowns: Environment) -> list[Value] | None:
        """Draw the query's `unknowns`, then all with pending constraints. Returns the former's values."""
        if not self.choices.begin_final_draws():
            return None
        values = []
        for declaration, unknown in zip(self.program.unknowns, unknowns, strict=True):
            # A solution of `uniform` can be large, and has nothing to draw.
            is_solution = type(unknown) is Unknown and unknown.value is self.choices.last_solution
            value = unknown.value if is_solution else self.draw(declaration.site, unknown)
            if value is None:
                return None
            values.append(value)
        return values if self.draw_linked_integers() else None

    def draw_linked_integers(self) -> bool:
        """Draw each integer with a pending constraint, oldest first. Returns False for ∅."""
        integers = self.store.integers
        while integers.linked and (oldest := integers.find_oldest_linked()) is not None:
            if self.draw(self.program.entry.body.site, oldest) is None:
                return False
        return True

    def get_labels(self) -> tuple[tuple[Site, Value], ...]:
        """The settled labels of the last run, with their text decoded. Requires `logs_labels`."""
        labels = [(site, label.run(arguments)) for site, label, arguments in list(self.store.log)]
        labels = [(site, self.store.concrete(value)) for site, value in labels if value is not None]
        decoders = self.program.label_text
        return tuple(
            [(site, decoders[site].decode(value) if site in decoders else value) for site, value in labels]
        )

    def _apply_closure(self, site: Site, closure: Closure, arguments: Environment, mode: Mode) -> Value:
        self.monitor.count_step()
        function, arguments = closure.function, closure.arguments + arguments
        arity = self.program.functions[function].arity
        if len(arguments) < arity:
            return Closure(function, arguments)
        if len(arguments) == arity:
            return self.calls.call(site, self.compiler.routine(function, mode), arguments)
        routine = self.compiler.routine(function, mode if mode is PROBING else FREELY)
        returned = self.calls.call(site, routine, arguments[:arity])
        return returned and self._apply_closure(site, returned, arguments[arity:], mode)

    def _run_fix(self, site: Site, times: int | None, body: Code, environment: Environment) -> Value:
        iteration_count = 0
        while True:
            mark = len(self.store.trail)
            result = self.calls.run_iteration(body, environment)
            iteration_count += 1
            if result is None or (
                len(self.store.trail) == mark if times is None else iteration_count >= times
            ):
                return result
            self.monitor.check_deadline()

    def _create_fresh(self, site: Site, sort: Sort | None, depth: Value) -> Unknown | None:
        if type(depth) is not int:
            depth = force_value(self.draw(site, depth))
        return None if depth is None else self.store.create_unknown(sort, max(depth, 0))

    def _evaluate_weight(self, site: Site, value: Value) -> Value:
        value = self.draw(site, value)
        return value.as_weight(site) if isinstance(value, SymbolicValue) else value

    def _calculate(self, site: Site, operator: str, left: Value, right: Value, probing: bool) -> Value:
        left, right = reveal(left), reveal(right)
        if type(left) is int and type(right) is int and operator in "+-":
            return ARITHMETIC[operator](left, right)
        if probing:
            if type(left) is Unknown or type(right) is Unknown:
                return None
        elif (left := self.draw(site, left)) is None or (right := self.draw(site, right)) is None:
            return None
        for side in left, right:
            if (
                isinstance(side, SymbolicValue)
                and (result := side.calculate(operator, left, right)) is not None
            ):
                return result
        left, right = force_value(left), force_value(right)
        if operator == "/" and right == 0:
            raise RunError(site, "division-by-zero", "Division by zero.", "Test the divisor first.")
        if operator == "*" and left.bit_length() + right.bit_length() > MAX_INTEGER_BITS:
            message = f"This product exceeds the limit of {MAX_INTEGER_BITS:,} bits for an integer."
            raise RunError(site, "integer-limit", message, GROWTH_HINT)
        if (bits := left.bit_length() + right.bit_length()) > LONG_INTEGER_BITS:
            self.monitor.count_large_integer(bits)
            if min(left.bit_length(), right.bit_length()) > LONG_INTEGER_BITS:
                return int(ARITHMETIC[operator](mpz(left), right))
        return ARITHMETIC[operator](left, right)

    def is_drawn(self, site: Site, value: Value) -> bool:
        """Whether drawing `value` would change nothing."""
        subterms = [value]
        while subterms:
            subterm = self.calls.reveal_undrawn(site, subterms.pop())
            if type(subterm) is Unknown:
                return False
            if type(subterm) is tuple:
                subterms += subterm[1:]
                self.monitor.count_step()
        return True

    def _draw(self, site: Site, value: Value) -> Value:
        """Draw every unknown in `value`, and return it revealed.

        In the final draws of `generate` the result is a copy without unknowns, which saves a traversal.
        """
        if type(value) is Unknown and value.value is not None:
            value = value.value
        if type(value) is not tuple:
            value = reveal(value)
            if type(value) is Unknown:
                if value.sort is None:
                    return self.draw_integer(site, value)
                value = self._draw_constructor(site, value, value.sort)
        if type(value) is not tuple or len(value) == 1:
            return value
        self.monitor.count_step()
        copy = [value[0]]
        for field in value[1:]:
            if type(field) is Unknown and field.value is not None:
                field = field.value
            if type(field) is not int and (type(field) is not tuple or len(field) > 1):
                field = self.draw(site, field)
                if field is None:
                    return None
            copy.append(field)
        return tuple(copy) if self._copies_drawn_values else value

    def _draw_constructor(self, site: Site, unknown: Unknown, sort: Sort) -> Value:
        constructors = self.store.get_drawable_constructors(sort, unknown.state)
        if len(constructors) > 1:
            return self.store.bind(unknown, self.choices.pick_constructor(site, unknown, constructors))
        return (
            self.store.bind(unknown, constructors[0]) if constructors else self.store.fail(site, Reason.DEPTH)
        )

    def limit_domain(self, site: Site, unknown: Unknown) -> Value:
        """Make the infinite domain of `unknown` finite, as its draw does first. None for ∅."""
        store = self.store
        if is_unbounded_character(unknown.state):
            is_consistent = self.choices.limit_character_domain(site, unknown, CHARACTER_RANGE)
            return is_consistent or store.fail(site, Reason.EMPTY_DOMAIN)
        is_consistent = self.choices.limit_domain(site, unknown, self.settings.int_range)
        return is_consistent or store.fail(site, Reason.INTEGER_RANGE)

    def draw_integer(self, site: Site, unknown: Unknown) -> Value:
        store = self.store
        low, high, _, _ = unknown.state
        if type(low) is float or type(high) is float:
            if self.limit_domain(site, unknown) is None:
                return None
            if unknown.value is not None:
                return unknown.value
        number = self.choices.pick_integer(site, unknown)
        if unknown.state[3]:
            is_consistent = store.integers.narrow(unknown, number, number)
            return number if is_consistent else store.fail(site, Reason.EMPTY_DOMAIN)
        store.trail.append((unknown, unknown.state))
        unknown.value = number
        return number


def get_unknown_depth(unknown: QueryUnknown, settings: Settings) -> int:
    """The depth of a query's unknown, which for a `String` is its maximum length."""
    if unknown.depth is not None:
        return unknown.depth
    return MAX_STRING_LENGTH if unknown.type == STRING else settings.depth


def _get_settled_data(value: Value) -> Value:
    """The constructor and fields of a probe's result, or None if it is not settled."""
    value = reveal(value)
    return value if type(value) is tuple else None
