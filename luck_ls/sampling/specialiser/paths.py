"""A control-flow path of a specialised function: its code so far, and the state of its virtual unknowns."""

from collections.abc import Callable, Iterable
from enum import IntFlag, auto
from itertools import count
from typing import NoReturn

from luck_ls.ir.values import Constructor
from luck_ls.runtime.integers import ANY_CHARACTER, UNCONSTRAINED
from luck_ls.runtime.namespace import format_tuple
from luck_ls.runtime.sorts import MAX_STRING_LENGTH, Sort
from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    INTEGER,
    AbstractValue,
    Condition,
    Dynamic,
    Integer,
    IntegerBounds,
    KnownClosure,
    Structure,
    TabledDomain,
    TypeMask,
    UnboundData,
    UnboundState,
    Virtual,
    get_constructors,
)
from luck_ls.sampling.specialiser.context import CodeContext, is_constant

FAILURE = "<failure>"
"""The placeholder for the statement that handles ∅, or "not settled" in a probe."""

_COMPOUND = Structure, KnownClosure
_UNBOUND = UnboundData, IntegerBounds, TabledDomain

type Live = tuple[AbstractValue, ...]
"""The values that later code can read."""
type Writer = Callable[[CodePath], AbstractValue]
type Fork = tuple[CodePath, AbstractValue | None]
"""A forked path and its result, which is None if control cannot reach the end of the path."""


class Effect(IntFlag):
    NONE = 0
    CHANGES_STORE = auto()
    """The code can change an `Unknown`, so a retry must undo the trail."""
    CAN_RAISE = auto()
    """It can raise an error or not terminate."""
    LOGS = auto()
    """It can append a label to `Store.log`, so a retry must truncate that."""
    LINKS_UNKNOWNS = auto()
    """It can leave a constraint pending between two unknowns."""
    NEEDS_PROBE = auto()
    """It is a probe that can be settled where wanting the same term would change the store."""
    RETURNS = auto()
    """It can return from the current function with success."""


class Unreachable(Exception):
    """The path has failed or returned unconditionally."""


class VirtualEscapes(Exception):
    """A probe needs `virtual` as an `Unknown`. It must be materialised before the probe."""

    def __init__(self, virtual: Virtual) -> None:
        self.virtual = virtual


class CodePath:
    def __init__(self, context: CodeContext) -> None:
        self.context = context
        self.namespace = context.namespace
        self.lines: list[str] = []
        self.heap: dict[Virtual, AbstractValue | UnboundState] = {}
        """The state or value of each virtual."""
        self.refinements: dict[str, AbstractValue] = {}
        """By the name of a `Dynamic`, a more precise value that it is known to equal."""
        self.known: dict[str, str] = {}
        """The variable that holds each pure expression that this path has evaluated."""
        self.excluded_conditions: frozenset[str] = frozenset()
        """The Python conditions that have been tested on this path, and are false."""
        self.effects = Effect.NONE
        self.is_probe = False
        self.is_in_loop = False
        """Whether the path can be inside the loop of a choice."""
        self.depth = 0
        self.constant_names: set[str] = set()
        """The variables of this function that have the same value in every run."""
        self.subterms: dict[str, tuple[str, bool]] = {}
        """By variable of this function: one that it is a subterm of, and whether it is a proper subterm."""
        self._name_indices = count()

    def fork(self) -> CodePath:
        child = object.__new__(CodePath)
        child.__dict__ = self.__dict__.copy()
        child.lines, child.effects, child.depth = [], Effect.NONE, self.depth + 1
        child.heap, child.refinements = self.heap.copy(), self.refinements.copy()
        child.known = self.known.copy()
        return child

    def run_fork(self, write: Writer) -> Fork:
        child = self.fork()
        try:
            return child, write(child)
        except Unreachable:
            return child, None

    def adopt_state(self, child: CodePath) -> None:
        """Continue from the state of `child`, through whose end control must pass."""
        self.heap, self.refinements, self.known = child.heap, child.refinements, child.known
        self.excluded_conditions = child.excluded_conditions

    def add(self, line: str) -> None:
        self.context.count_step()
        self.lines.append(line)

    def add_block(self, header: str | None, child: CodePath, on_failure: str = FAILURE) -> None:
        """Append the code of `child`, indented under `header` if there is one."""
        self.effects |= child.effects
        if header is None:
            self.lines += [line.replace(FAILURE, on_failure) for line in child.lines]
        else:
            self.add(f"{header}:")
            self.lines += [" " + line.replace(FAILURE, on_failure) for line in child.lines or ["pass"]]

    def create_name(self) -> str:
        return f"t{next(self._name_indices)}"

    def assign(self, expression: str) -> str:
        if expression.removeprefix("-").isalnum():
            return expression
        name = self.create_name()
        self.add(f"{name} = {expression}")
        return name

    def assign_pure(self, expression: str) -> str:
        """`assign` for an `expression` that has the same value wherever it is repeated."""
        if expression not in self.known:
            self.known[expression] = self.assign(expression)
        return self.known[expression]

    def assign_checked(self, expression: str) -> str:
        """`assign`, failing if the value is None."""
        name = self.assign(expression)
        self.fail_if(f"{name} is None")
        return name

    def assign_integer(self, expression: str) -> Dynamic:
        """`assign_pure` for an integer."""
        return Dynamic(self.assign_pure(expression), GROUND, INTEGER)

    def is_constant(self, expression: str) -> bool:
        return expression in self.constant_names or is_constant(expression)

    @property
    def can_fail(self) -> bool:
        return any(FAILURE in line for line in self.lines)

    def fail(self) -> NoReturn:
        self.add(FAILURE)
        raise Unreachable

    def fail_if(self, condition: str | bool) -> None:
        if condition is True:
            self.fail()
        if condition and condition not in self.excluded_conditions:
            self.excluded_conditions |= {condition}
            self.add(f"if {condition}: {FAILURE}")

    def resolve(self, value: AbstractValue) -> AbstractValue:
        """Follow bindings and refinements. The result is a `Virtual` only if that is unbound."""
        while True:
            if isinstance(value, Virtual):
                bound = self.heap[value]
            else:
                bound = self.refinements.get(value.name, value) if isinstance(value, Dynamic) else value
            if bound is value or isinstance(bound, _UNBOUND):
                return value
            value = bound

    def refine[Value: AbstractValue](self, source: AbstractValue, value: Value) -> Value:
        """Record that the resolved `source` equals `value` from here on, and return `value`."""
        if isinstance(source, Dynamic):
            self.refinements[source.name] = value
        return value

    def record_subterm(self, name: str, source: str, *, is_proper: bool) -> None:
        root, is_source_proper = self.subterms.get(source, (source, False))
        self.subterms[name] = root, is_proper or is_source_proper

    def get_state(self, virtual: Virtual) -> UnboundState:
        state = self.heap[virtual]
        assert isinstance(state, _UNBOUND)
        return state

    def list_leaves(self, values: Iterable[AbstractValue]) -> list[AbstractValue]:
        """The resolved `values`, with each structure and closure replaced by its fields."""
        leaves: list[AbstractValue] = []
        stack = list(values)
        for value in map(self.resolve, stack):
            if isinstance(value, _COMPOUND):
                self.context.count_step()
                stack += value.fields
            else:
                leaves.append(value)
        return leaves

    def find_virtuals(self, values: Iterable[AbstractValue]) -> list[Virtual]:
        return [*dict.fromkeys([leaf for leaf in self.list_leaves(values) if isinstance(leaf, Virtual)])]

    def find_reachable(self, values: Iterable[AbstractValue]) -> set[Virtual]:
        """The virtuals in `values`, bound ones included."""
        virtuals, stack = set(), list(values)
        for value in stack:
            if isinstance(value, Virtual) and value not in virtuals:
                virtuals.add(value)
                stack.append(self.resolve(value))
            elif isinstance(value, _COMPOUND):
                self.context.count_step()
                stack += value.fields
        return virtuals

    def find_unknown_types(self, *values: AbstractValue) -> TypeMask:
        """The types of the `Unknown` objects that `values` can hold once they are materialised."""
        mask = GROUND
        for leaf in self.list_leaves(values):
            if isinstance(leaf, Dynamic):
                mask |= leaf.unknown_types
            elif isinstance(leaf, Virtual):
                mask |= self.context.get_reachable_types(leaf.sort)
        return mask

    def is_ground(self, *values: AbstractValue) -> bool:
        return not self.find_unknown_types(*values)

    def can_be_unknown(self, value: AbstractValue, constructor: Constructor) -> bool:
        """Whether the resolved `value`, of the type of `constructor`, can be an `Unknown` object itself."""
        if not isinstance(value, Dynamic) or value.constructors:
            return False
        return bool(value.unknown_types & self.context.get_type_bit(constructor.type_name))

    def format(self, value: AbstractValue) -> str:
        """A Python expression for `value`. This materialises its virtuals as `Unknown` objects."""
        constant = self.namespace.add_constant
        match value := self.resolve(value):
            case int():
                return hex(value)
            case Dynamic():
                return value.name
            case Condition():
                return f"(T if {value.expression} else F)"
            case Structure(constructor, ()):
                return constant(constructor.value)
            case Structure():
                items = [constant(value.constructor), *map(self.format, value.fields)]
                code = format_tuple(items)
                return self.context.fold_constant(code, items) or self.assign_pure(code)
            case KnownClosure():
                arguments = format_tuple([*map(self.format, value.fields)])
                return self.assign(f"Closure({constant(value.function)}, {arguments})")
        if self.is_probe:
            raise VirtualEscapes(value)
        state, unknown_types = self.get_state(value), self.context.get_reachable_types(value.sort)
        if isinstance(state, UnboundData):
            name = self.assign(f"create_data({constant(value.sort)}, {self.format(state.depth)})")
        elif isinstance(state, TabledDomain):
            name = self.assign(f"create_integer({state.name}.state)")
        else:
            bounds = self._format_bounds(value, state)
            code = format_tuple([*bounds, "NO_HOLES", "()"])
            domain = self.context.fold_constant(code, bounds)
            if state == IntegerBounds():
                domain = constant(ANY_CHARACTER if value.sort else UNCONSTRAINED)
            if domain and bounds[0] != bounds[1]:
                self.add("store.clock += 1")
                name = self.assign(f"Unknown(None, {domain}, store.clock)")
            else:
                name = self.assign(f"create_integer({code})")
        self.heap[value] = Dynamic(name, unknown_types, INTEGER if value.is_integer else None)
        return name

    def format_domain(self, virtual: Virtual) -> str:
        """The name of the `Domain` of the unbound integer `virtual`."""
        state = self.get_state(virtual)
        if isinstance(state, TabledDomain):
            return state.name
        assert isinstance(state, IntegerBounds)
        bounds = self._format_bounds(virtual, state)
        code = f"domains[{', '.join(bounds)}]"
        return self.context.fold_constant(code, bounds) or self.assign_pure(code)

    def _format_bounds(self, virtual: Virtual, interval: IntegerBounds) -> list[str]:
        defaults = (ANY_CHARACTER if virtual.sort else UNCONSTRAINED)[:2]
        return [
            self.namespace.add_constant(default) if bound is None else self.format(bound)
            for bound, default in zip((interval.low, interval.high), defaults, strict=True)
        ]

    def to_dynamic(self, value: AbstractValue) -> Dynamic:
        name = self.assign(self.format(value))
        return Dynamic(name, self.find_unknown_types(value), get_constructors(self.resolve(value)))

    def share(self, value: AbstractValue) -> AbstractValue:
        """Build a structure of runtime values once, where a variable can refer to it many times."""
        value = self.resolve(value)
        is_built = isinstance(value, Structure) and value.fields and not self.find_virtuals([value])
        return self.to_dynamic(value) if is_built else value

    def create_virtual(self, sort: Sort | None, depth: Integer, *, is_output: bool) -> Virtual:
        """`Store.create_unknown` for a virtual."""
        virtual = Virtual(sort, is_output)
        if sort is None or sort.is_character:
            self.heap[virtual] = IntegerBounds()
        else:
            self.heap[virtual] = UnboundData(self.offset(depth, sort.is_string))
        return virtual

    def bind(self, virtual: Virtual, constructor: Constructor) -> Structure:
        """`Store.bind` for a virtual."""
        self.require_depth(virtual)
        return self.create_fields(virtual, constructor)

    def create_fields(
        self, virtual: Virtual, constructor: Constructor, *, is_spine: bool = False
    ) -> Structure:
        """`bind`, whatever the depth. With `is_spine`, `virtual` is a list whose tail keeps its depth."""
        state, sort = self.get_state(virtual), virtual.sort
        assert isinstance(state, UnboundData) and sort is not None
        fields = []
        for field_sort in sort.fields[constructor.index]:
            fields.append(
                field := self.create_virtual(field_sort, MAX_STRING_LENGTH, is_output=virtual.is_output)
            )
            if is_spine and field_sort is sort:
                self.heap[field] = state
            elif field_sort and (field_sort is sort or not field_sort.ignores_depth):
                # A negative depth, which only a spine can give, behaves as 0.
                self.heap[field] = UnboundData(self.offset(state.depth, -1))
        structure = self.heap[virtual] = Structure(constructor, tuple(fields))
        return structure

    def require_depth(self, virtual: Virtual) -> None:
        """Fail if the data `virtual` has no depth left."""
        state = self.get_state(virtual)
        assert isinstance(state, UnboundData)
        self.fail_if(self.compare(state.depth, "<=", 0))

    def offset(self, value: Integer, amount: int) -> Integer:
        if isinstance(value, int):
            return value + amount
        return self.assign_integer(f"{value.name} + {amount}") if amount else value

    def compare(self, left: Integer, operator: str, right: Integer) -> str | bool:
        """A Python comparison, or its value if both operands are known."""
        expression = f"{self.format(left)} {operator} {self.format(right)}"
        return bool(eval(expression)) if isinstance(left, int) and isinstance(right, int) else expression
