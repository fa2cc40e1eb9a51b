"""The keys and nodes of the graph: signature, then call pattern, then node."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import NUMBER, CanonicalTerm, InternedTerm, TermEncoder, TermInterner
from luck_ls.graph.exposure import Exposure
from luck_ls.graph.lazy_values import resolve_lazy
from luck_ls.graph.opaque_values import BY_FIELD, EXPOSED, Observation, Requirement
from luck_ls.graph.steps import CallSummary, Template
from luck_ls.ir.terms import Site
from luck_ls.ir.values import Value
from luck_ls.runtime.choice_points import Routine

type Address = tuple[int, ...]
"""An argument index followed by field indices."""
type Demand = tuple[tuple[Address, Requirement], ...]
UNDECIDED = sentinel("UNDECIDED")
EVERYTHING: Demand = (((), EXPOSED),)
type Constants = tuple[int | InternedTerm, ...]
"""The concrete arguments and domain bounds that distinguish the calls of one `CallPattern`."""


class CallSignature:
    """A routine and the observations of its arguments that the caller requires after the call."""

    __slots__ = ("callees", "demand", "depth_independent_nodes", "exposure", "patterns", "routine")

    def __init__(self, routine: Routine, demand: Demand) -> None:
        self.routine = routine
        self.demand = demand
        self.exposure = next((each for _, each in demand if isinstance(each, Exposure)), Exposure())
        self.callees: dict[tuple[Site, Routine], CallSignature | None] = {}
        """The signature of each call that it makes; None for an inlined call. An update replaces the dict,
        because an exploration in progress must keep the version that it started with.
        """
        self.patterns: dict[tuple[CanonicalTerm, tuple[int, ...]], CallPattern] = {}
        self.depth_independent_nodes: dict[object, dict[Constants, CallNode]] = {}
        """`CallPattern.depth_independent_nodes`, keyed by the pattern without its depths."""

    def clear_nodes(self) -> None:
        self.patterns.clear()
        self.depth_independent_nodes.clear()


class CallParameter(NamedTuple):
    """An argument or subterm that contains unknowns. It is opaque or exposed as a whole."""

    address: Address
    unknowns: tuple[int, ...]
    observations: tuple[Observation, ...] | None
    """None if the caller requires the whole value."""


class CallPattern:
    """The calls that differ only in their concrete arguments and in their unknowns' domain bounds."""

    __slots__ = (
        "ages",
        "argument_count",
        "depth_independent_key",
        "depth_independent_nodes",
        "max_depth",
        "min_depth",
        "nodes",
        "signature",
        "slots",
        "symmetry",
        "term",
    )

    def __init__(
        self, signature: CallSignature, term: CanonicalTerm, ages: tuple[int, ...], interner: TermInterner
    ) -> None:
        self.signature = signature
        self.term = term
        self.ages = ages
        self.argument_count = term.tokens.count(NUMBER)
        """How many of a call's `Constants` are in its arguments. The others are bounds of domains."""
        self.nodes: dict[Constants, CallNode] = {}
        self.symmetry: Any = UNDECIDED
        """A `Symmetry`, or None if it has none. The first call decides it."""
        depths = [state for sort, state in term.unknowns if sort]
        self.min_depth, self.max_depth = min(depths, default=inf), max(depths, default=-inf)
        depthless = tuple([sort or state for sort, state in term.unknowns])
        self.depth_independent_key = term._replace(unknowns=depthless), ages
        self.depth_independent_nodes = signature.depth_independent_nodes.setdefault(
            self.depth_independent_key, {}
        )
        """The calls that never reached the depth limit, shared among patterns that differ only in depths."""
        self.slots: list[CallParameter] = []
        ends = [end for sort, state in term.unknowns if sort is None for end in state[:2]]
        arguments, unknowns = term.instantiate([], [0] * (self.argument_count + ends.count(NUMBER)))
        indices = {unknown: index for index, unknown in enumerate(unknowns)}
        parts: list[tuple[Address, Value]] = [
            ((position,), argument) for position, argument in enumerate(arguments)
        ]
        for address, part in parts:
            requirements = [
                requirement
                for demanded_address, requirement in signature.demand
                if demanded_address in (address, ())
            ]
            if BY_FIELD in requirements and type(part) is tuple:
                parts += [((*address, position), part[position]) for position in range(1, len(part))]
                continue
            encoder = TermEncoder(interner)
            encoder.add(part)
            if encoder.indices:
                observations = tuple(
                    [requirement for requirement in requirements if isinstance(requirement, Observation)]
                )
                # A template cannot represent the unknowns that a closure captures.
                exposed = EXPOSED in requirements or encoder.has_function
                members = tuple([indices[unknown] for unknown in encoder.indices])
                self.slots.append(CallParameter(address, members, None if exposed else observations))


def get_subterm(arguments: Sequence[Value], address: Address) -> Value:
    part: Value = arguments
    for position in address:
        part = resolve_lazy(part[position])
    return part


class ReturnRow(NamedTuple):
    """The integers and callee nodes of one `ReturnStep`, which the call summary omits."""

    callees: Sequence[Any]
    """For each call on the path: its node, or the index of a draw and a node for each position."""
    numbers: Sequence[Sequence[int | AffineInterval]]
    """The integers of each slot's template."""
    template: Template

    def get_callee(self, index: int, positions: Sequence[int]) -> CallNode:
        """`positions` has one position for each draw."""
        target = self.callees[index]
        node: CallNode = target[1][positions[target[0]]] if type(target) is tuple else target
        return node

    def get_integers(self, slot: int, positions: Sequence[int]) -> list[int]:
        return [
            number if isinstance(number, int) else number.first + number.step * positions[number.draw]
            for number in self.numbers[slot]
        ]


class CallNode:
    __slots__ = ("rows", "sufficient_depth", "summary", "translations")

    def __init__(
        self, summary: CallSummary, rows: Sequence[ReturnRow], sufficient_depth: float = inf
    ) -> None:
        self.summary = summary
        self.rows = rows
        self.translations: dict[object, CallNode] | None = None
        self.sufficient_depth = sufficient_depth
        """The node is valid for any call whose unknowns all have at least this depth."""
