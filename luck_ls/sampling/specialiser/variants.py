"""A variant: a Luck function, specialised for one mode and one pattern of arguments.

It receives the state of each virtual in its arguments, and returns the value that each ends with:

    fun isBst low high tree = …            def f1(low, high, tree_depth): … return tree

An integer virtual that no path binds is returned as its `Domain`, and stays virtual in the caller.
"""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple, NoReturn

from luck_ls.ir import terms as t
from luck_ls.ir.values import Constructor
from luck_ls.runtime.choice_points import PROBING, Mode
from luck_ls.runtime.namespace import format_tuple
from luck_ls.sampling.specialiser.abstract_values import (
    GROUND,
    INTEGER,
    AbstractValue,
    Constructors,
    Dynamic,
    TypeMask,
    Virtual,
    get_constructors,
    merge_constructors,
)
from luck_ls.sampling.specialiser.call_patterns import CallPattern
from luck_ls.sampling.specialiser.outputs import export_virtual
from luck_ls.sampling.specialiser.paths import CodePath, Effect, Live, Unreachable

ACCUMULATOR = "<accumulator>"
"""The placeholder before a returned result, for the sum that a loop has accumulated."""


class Summary(NamedTuple):
    """What callers may assume. Recursion starts from the defaults, and iterates to the least fixed point."""

    can_return: bool = False
    can_fail: bool = False
    effects: Effect = Effect.NONE
    constructors: Constructors = INTEGER
    unknown_types: tuple[TypeMask, ...] = ()
    """For each returned value."""
    exported: frozenset[int] = frozenset()
    """The indices of the virtuals that are returned as values. The others are returned as domains."""
    escaping: frozenset[int] = frozenset()
    """The indices of the virtuals that a probe needs materialised."""

    def merge(self, other: Summary) -> Summary:
        masks = zip_longest(self.unknown_types, other.unknown_types, fillvalue=GROUND)
        return Summary(
            self.can_return or other.can_return,
            self.can_fail or other.can_fail,
            self.effects | other.effects,
            merge_constructors(self.constructors, other.constructors),
            tuple([one | another for one, another in masks]),
            self.exported | other.exported,
            self.escaping | other.escaping,
        )


@dataclass(eq=False)
class Variant:
    function: t.Function
    mode: Mode
    pattern: CallPattern
    name: str = ""
    summary: Summary = field(default_factory=Summary)
    lines: list[str] = field(default_factory=list)
    tail: Tail | None = None
    """That of the compilation which gave `lines`."""
    is_small: bool = False
    """Whether it is compiled, calls no variant, and is short enough to inline."""
    callers: dict[Variant, None] = field(default_factory=dict)

    @property
    def outputs(self) -> list[Virtual]:
        return [] if self.mode is PROBING else list(self.pattern.heap)

    @property
    def returns_result(self) -> bool:
        """A wanted constructor without fields determines the result."""
        return not isinstance(self.mode, Constructor) or self.mode.arity > 0


class Tail:
    """Marks a term whose value is the result of `variant`. There is one for each compilation of it."""

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.live: Live = tuple([virtual for virtual in variant.outputs if not virtual.is_output])
        self.summary = Summary()
        """Of the returns so far."""
        self.domain_indices: set[int] = set()
        """The indices of the virtuals that some return has given as a domain."""
        self.is_loop = False
        self.has_accumulator = False

    def write_return(self, path: CodePath, result: AbstractValue) -> NoReturn:
        variant, outputs = self.variant, self.variant.outputs
        constructors = get_constructors(path.resolve(result))
        values: dict[int, AbstractValue] = (
            {len(outputs): path.to_dynamic(result)} if variant.returns_result else {}
        )
        domains = set()
        # Exporting data can materialise the integers in it, so they come last.
        for index, virtual in sorted(enumerate(outputs), key=lambda item: item[1].is_integer):
            is_unbound_integer = virtual.is_integer and path.resolve(virtual) is virtual
            if is_unbound_integer and not virtual.is_output and index not in variant.summary.exported:
                domains.add(index)
                values[index] = Dynamic(path.format_domain(virtual))
            else:
                values[index] = export_virtual(path, virtual, self.live)
        returned = [values[index] for index in sorted(values)]
        names = [*map(path.format, returned)]
        path.add(
            f"return {ACCUMULATOR}{format_tuple(names) if len(names) > 1 else names[0] if names else 'T'}"
        )
        path.effects |= Effect.RETURNS
        self.domain_indices |= domains
        unknown_types = tuple([path.find_unknown_types(value) for value in returned])
        exported = frozenset(range(len(outputs))) - domains
        self.summary = self.summary.merge(
            Summary(True, False, Effect.NONE, constructors, unknown_types, exported)
        )
        raise Unreachable

    def can_loop(self, path: CodePath, variant: Variant, pattern: CallPattern) -> bool:
        """Whether a tail call of `variant` can be a jump. A loop has no depth limit, so it must end."""
        return (
            variant is self.variant
            and not path.is_in_loop
            and list(pattern.virtuals) == list(variant.pattern.heap)
            and any(path.subterms.get(each) == (f"p{i}", True) for i, each in enumerate(pattern.expressions))
        )

    def write_jump(self, path: CodePath, pattern: CallPattern, addend: str | None) -> NoReturn:
        """Continue with the arguments of `pattern`. `addend` is to be added to the result."""
        if addend:
            self.has_accumulator = True
            path.add(f"total += {addend}")
        changed = {f"p{i}": each for i, each in enumerate(pattern.expressions) if each != f"p{i}"}
        path.add(f"{', '.join(changed)} = {', '.join(changed.values())}")
        path.add("continue")
        path.effects |= Effect.RETURNS
        self.is_loop = True
        raise Unreachable
