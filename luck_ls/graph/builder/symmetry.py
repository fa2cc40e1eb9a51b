"""Decides which calls share one exploration because their arguments differ only by an offset."""

from collections.abc import Sequence
from typing import Any

from luck_ls.graph.affine_intervals import AffineInterval
from luck_ls.graph.canonical_terms import has_integers
from luck_ls.graph.nodes import CallNode, CallPattern, CallSignature
from luck_ls.graph.opaque_values import Observation
from luck_ls.graph.shift_analysis import ShiftClass, find_shift_class
from luck_ls.graph.steps import ABSOLUTE
from luck_ls.graph.translation import Location, translate_node
from luck_ls.ir.terms import Program
from luck_ls.runtime.call_graph import CallGraph


class Symmetry:
    """The translation symmetry of one `CallPattern`. The first shifted argument of a call is its anchor."""

    def __init__(
        self, indices: Sequence[int], fields: Sequence[Location], shared_origins: dict[Any, CallNode]
    ) -> None:
        self.indices = indices
        """Of the shifted arguments in the call's `Constants`."""
        self.fields = fields
        self.origins: dict[Any, CallNode] = {}
        """The nodes of the calls whose anchor is 0, by their arguments."""
        self.shared_origins = shared_origins
        """Those that never reached the depth limit, shared among patterns that differ only in depths."""

    def normalize(self, numbers: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments of the equivalent call whose anchor is 0. They may be `AffineInterval`s."""
        normalized, anchor = list(numbers), numbers[self.indices[0]]
        for index in self.indices:
            number = numbers[index]
            interval = anchor if type(anchor) is AffineInterval else None
            normalized[index] = interval.calculate("-", number, anchor) if interval else number - anchor
        return tuple(normalized)

    def translate(self, node: CallNode, offset: int) -> CallNode:
        return translate_node(node, dict.fromkeys(self.fields, offset))


def is_translatable(node: CallNode, numbers: Sequence[Any]) -> bool:
    """Whether the explored call depends on no integer but its arguments, and shows none to its caller."""
    tokens = [number for number in numbers if type(number) is not int]
    for exit in node.summary.exits:
        if exit.hidden or any(sort is None for sort, _ in exit.term.unknowns):
            return False
        tokens += exit.term.tokens
        tokens += [answer for answers in exit.observed for answer in answers or () if type(answer) is not int]
    return not node.summary.traits & ABSOLUTE and not has_integers(tokens)


class SymmetryFinder:
    def __init__(self, program: Program, calls: CallGraph) -> None:
        self._program = program
        self._calls = calls
        self._classes: dict[tuple[CallSignature, tuple[int, ...]], ShiftClass | None] = {}

    def find_symmetry(self, pattern: CallPattern, numbers: Sequence[Any]) -> Symmetry | None:
        """`numbers` is any call of `pattern`. Each of its integers must be a whole argument."""
        routine, demand, term = pattern.signature.routine, pattern.signature.demand, pattern.term
        observations = [requirement for _, requirement in demand if isinstance(requirement, Observation)]
        if (
            routine.function not in self._calls.group
            or len(observations) < len(demand)
            or self._program.has_characters
        ):
            return None
        if routine.function not in self._program.functions:
            return None
        # The domain of a character or of an integer argument would have to shift with the arguments.
        if has_integers(term.tokens) or any(sort is None for sort, _ in term.unknowns):
            return None
        arguments = term.instantiate([], range(len(numbers)))[0]
        indices = {parameter: index for parameter, index in enumerate(arguments) if type(index) is int}
        if len(indices) < len(numbers):
            return None
        integers = tuple(
            [each for each in indices if isinstance(numbers[indices[each]], int | AffineInterval)]
        )
        key = pattern.signature, integers
        if key not in self._classes:
            self._classes[key] = find_shift_class(
                self._program, self._calls, routine.function, integers, observations
            )
        if (found := self._classes[key]) is None:
            return None
        shared_key = "origins", pattern.depth_independent_key
        shared_origins = pattern.signature.depth_independent_nodes.setdefault(shared_key, {})
        return Symmetry([indices[each] for each in found.parameters], list(found.fields), shared_origins)
