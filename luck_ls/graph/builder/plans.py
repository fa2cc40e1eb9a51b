"""Plans: one exploration gives the node of every call that uses its concrete arguments in the same way.

If the operations that a `PlanRecorder` recorded have the same outcomes for other arguments, the runs differ
only in their weights and in their callees' nodes. The plans of a call pattern form a trie that branches on
the outcomes. Patterns that differ by an offset on all depths share the plans that meet no depth limit.
"""

from collections.abc import Hashable, Sequence
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from luck_ls.graph.builder.events import CALL, CHOICE, EventPath
from luck_ls.graph.builder.exploration import Exploration
from luck_ls.graph.builder.tracking import (
    APPLY,
    CALCULATE,
    DESTRUCTURE,
    INVOKE,
    PIN,
    STORE,
    WEIGH,
    Operation,
    PlanRecorder,
    TrackedWeight,
)
from luck_ls.graph.canonical_terms import InternedTerm, Ref
from luck_ls.graph.nodes import CallNode, CallPattern, CallSignature, Constants, ReturnRow
from luck_ls.graph.steps import CallSummary
from luck_ls.ir.terms import Site

_FINISH = -1
_FREE_RECORDINGS = 100
"""A signature records this many plans, and then one for each reuse."""
_RECORDING_PERIOD = 32
"""Past that limit, one exploration in this many is still recorded, in case later calls are more alike."""


class NodeFactory(Protocol):
    def get_node(self, site: Site, pattern: CallPattern, numbers: Constants) -> CallNode: ...
    def shift_pattern(self, pattern: CallPattern, offset: int, numbers: Constants) -> CallPattern: ...
    def intern_summary(self, exploration: Exploration, paths: Sequence[EventPath]) -> CallSummary: ...
    def count_reuse(self, path_count: int, edge_count: int) -> None: ...


class _Plan:
    """A recorded exploration, and its node for each tuple of callees, weights and stored integers."""

    def __init__(self, exploration: Exploration, recorder: PlanRecorder, factory: NodeFactory) -> None:
        self.nodes: dict[tuple[Any, ...], CallNode] = {}
        self._exploration = exploration
        self._min_unused_depth = exploration.min_unused_depth
        self._callee_depths = recorder.callee_depths
        self._integer_count = len(recorder.stored_integers)
        self._edge_count = recorder.edge_count
        self._factory = factory
        self._summaries: dict[tuple[Any, ...], CallSummary] = {}
        indices: dict[tuple[Any, ...], int] = {}
        self._paths = [
            [indices.setdefault(each, len(indices)) for each in path] for path in exploration.paths
        ]
        self._events = list(indices)
        exploration.paths, exploration.plan = [], None
        recorder.release()

    def add_node(self, callees: list[CallNode], weights: list[int], integers: list[int]) -> CallNode:
        exploration = self._exploration
        key = (*[callee.summary for callee in callees], *weights)
        summary = self._summaries.get(key)
        if summary is None:
            if self._summaries:
                self._factory.count_reuse(len(self._paths), self._edge_count)
            summary = self._summaries[key] = self._build_summary(callees, weights)
        exploration.min_unused_depth = self._min_unused_depth
        for depth, callee in zip(self._callee_depths, callees, strict=True):
            exploration.record_depth_use(depth, callee.sufficient_depth)
        values = *callees, *weights, *integers
        node = self.nodes[values] = _PlannedNode(summary, exploration.sufficient_depth, self, values)
        return node

    def build_rows(self, values: tuple[Any, ...]) -> list[ReturnRow]:
        """`values` is a key of `nodes`."""
        integers = values[len(values) - self._integer_count :]
        return [
            ReturnRow(
                _substitute(targets, values), [_substitute(each, integers) for each in numbers], template
            )
            for targets, numbers, template in self._exploration.rows
        ]

    def _build_summary(self, callees: list[CallNode], weights: list[int]) -> CallSummary:
        events = []
        for event in self._events:
            if type(event[1]) is Ref:
                event = CALL, callees[event[1].index].summary, *event[2:]
            elif weights and event[0] == CHOICE:
                written = [weights[each.index] if type(each) is TrackedWeight else each for each in event[2]]
                event = CHOICE, event[1], tuple(written), *event[3:]
            events.append(event)
        paths = [tuple([events[index] for index in path]) for path in self._paths]
        return self._factory.intern_summary(self._exploration, paths)


def _substitute(items: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    return [values[item.index] if type(item) is Ref else item for item in items]


class _PlannedNode(CallNode):
    __slots__ = ("_plan", "_values")

    def __init__(
        self, summary: CallSummary, sufficient_depth: float, plan: _Plan, values: tuple[Any, ...]
    ) -> None:
        self.summary = summary
        self.sufficient_depth = sufficient_depth
        self.translations = None
        self._plan = plan
        self._values = values

    def __getattr__(self, name: str) -> Any:
        """Fills the slot `rows` on first use. A fold that reads no integer never does."""
        if name != "rows":
            raise AttributeError(name)
        self.rows = self._plan.build_rows(self._values)
        return self.rows


class _Callee(NamedTuple):
    site: Site
    pattern: CallPattern
    caller_depth: int
    """The base depth of the caller that called `pattern`."""
    patterns: dict[int, CallPattern]
    """By the base depth of the caller."""


class _TrieNode(NamedTuple):
    kind: int
    target: Any
    get_operands: Any
    constants: tuple[Any, ...]
    successors: dict[Hashable, _TrieNode]
    identity: Hashable


class _Trie:
    __slots__ = ("explored_keys", "roots", "sufficient_depth")

    def __init__(self) -> None:
        self.roots: dict[Hashable, _TrieNode] = {}
        """By the types of the arguments, and the bounds of their domains."""
        self.explored_keys: set[Hashable] = set()
        self.sufficient_depth: float = 0
        """The greatest among its plans, without their recorded callees."""


class _Statistics:
    __slots__ = ("explored_count", "reused_count")

    def __init__(self) -> None:
        self.explored_count = self.reused_count = 0


class _PatternPlans(NamedTuple):
    own: _Trie
    shared: _Trie
    """With the patterns that have the same depths relative to `depth`."""
    depth: int
    statistics: _Statistics


class PlanCache:
    def __init__(self, factory: NodeFactory) -> None:
        self._factory = factory
        self._by_pattern: dict[CallPattern, _PatternPlans] = {}
        self._shared_tries: dict[Hashable, _Trie] = {}
        self._statistics: dict[CallSignature, _Statistics] = {}

    @property
    def reuse_count(self) -> int:
        return sum(each.reused_count for each in self._statistics.values())

    def clear(self) -> None:
        self._by_pattern.clear()
        self._shared_tries.clear()
        for statistics in self._statistics.values():
            statistics.explored_count = 0

    def _get_plans(self, pattern: CallPattern) -> _PatternPlans:
        plans = self._by_pattern.get(pattern)
        if plans is None:
            depth = 0 if pattern.min_depth == inf else int(pattern.min_depth)
            depths = tuple([state - depth for sort, state in pattern.term.unknowns if sort])
            shape = pattern.signature, pattern.depth_independent_key, depths
            shared = self._shared_tries.setdefault(shape, _Trie())
            statistics = self._statistics.setdefault(pattern.signature, _Statistics())
            plans = self._by_pattern[pattern] = _PatternPlans(_Trie(), shared, depth, statistics)
        return plans

    def find_node(self, pattern: CallPattern, numbers: Constants) -> CallNode | None:
        """The node of a call that follows a recorded plan. Its callees are built if necessary."""
        own, shared, depth, statistics = self._by_pattern.get(pattern) or self._get_plans(pattern)
        key, node = _get_root_key(pattern, numbers), None
        if own.roots:
            node = self._run_plans(own.roots.get(key), numbers, depth)
        if node is None and shared.sufficient_depth <= pattern.min_depth:
            node = self._run_plans(shared.roots.get(key), numbers, depth)
        statistics.reused_count += node is not None
        return node

    def _run_plans(self, step: _TrieNode | None, numbers: Constants, depth: int) -> CallNode | None:
        registers: list[Any] = [*numbers]
        callees: list[CallNode] = []
        weights: list[int] = []
        integers: list[int] = []
        outcome: Any
        while step is not None:
            kind, target, get_operands, constants, successors, _ = step
            if constants:
                registers += constants
            if kind == INVOKE:
                operands = get_operands(registers)
                pattern = target.patterns.get(depth) or self._add_pattern(target, depth, operands)
                node = pattern.nodes.get(operands) or self._factory.get_node(target.site, pattern, operands)
                callees.append(node)
                outcome = node.summary.exits
            elif kind == APPLY:
                outcome = target(get_operands(registers))
                registers.append(outcome)
                if type(outcome) is InternedTerm:
                    outcome = InternedTerm
            elif kind == DESTRUCTURE:
                term = get_operands(registers)
                registers += term.tokens
                outcome = term.shape
            elif kind == CALCULATE:
                registers.append(target(get_operands(registers)))
                outcome = registers[-1] is None
            elif kind == PIN:
                outcome = get_operands(registers)
            elif kind in (WEIGH, STORE):
                (weights if kind == WEIGH else integers).append(get_operands(registers))
                outcome = None
            else:
                found: CallNode | None = target.nodes.get((*callees, *weights, *integers))
                return found or target.add_node(callees, weights, integers)
            step = successors.get(outcome)
        return None

    def _add_pattern(self, callee: _Callee, depth: int, numbers: Constants) -> CallPattern:
        pattern = self._factory.shift_pattern(callee.pattern, depth - callee.caller_depth, numbers)
        callee.patterns[depth] = pattern
        return pattern

    def should_record(self, pattern: CallPattern, numbers: Constants) -> bool:
        """Called once for each call that `find_node` did not find. The first of its kind is not recorded."""
        plans = self._get_plans(pattern)
        key = _get_root_key(pattern, numbers)
        if key not in plans.shared.explored_keys:
            plans.shared.explored_keys.add(key)
            return False
        statistics = plans.statistics
        statistics.explored_count += 1
        return (
            statistics.explored_count <= _FREE_RECORDINGS + statistics.reused_count
            or statistics.explored_count % _RECORDING_PERIOD == 0
        )

    def add_plan(self, exploration: Exploration, recorder: PlanRecorder, numbers: Constants) -> CallNode:
        """Returns the node of the recorded call."""
        plans, sufficient_depth = self._get_plans(exploration.pattern), exploration.sufficient_depth
        trie = plans.own if recorder.has_absolute_depths or sufficient_depth == inf else plans.shared
        trie.sufficient_depth = max(trie.sufficient_depth, sufficient_depth)
        successors, outcome = trie.roots, _get_root_key(exploration.pattern, numbers)
        for operation in recorder.operations:
            identity = self._get_identity(operation, plans.depth)
            step = successors.get(outcome)
            # Equal outcomes lead to another operation if a demand has grown.
            if step is None or step.identity != identity:
                step = successors[outcome] = _create_trie_node(operation, identity, plans.depth)
            successors, outcome = step.successors, operation.outcome
        plan = _Plan(exploration, recorder, self._factory)
        successors[outcome] = _TrieNode(_FINISH, plan, None, (), {}, None)
        return plan.add_node(recorder.callees, recorder.weights, recorder.stored_integers)

    def _get_identity(self, operation: Operation, depth: int) -> Hashable:
        kind, target, registers, constants, _ = operation
        if kind == INVOKE:
            site, pattern = target
            target = site, self._get_plans(pattern).shared, pattern.min_depth - depth
        return kind, target, registers, constants


def _create_trie_node(operation: Operation, identity: Hashable, depth: int) -> _TrieNode:
    kind, target, registers, constants, _ = operation
    if kind == INVOKE:
        target = _Callee(target[0], target[1], depth, {depth: target[1]})
    first = registers[0]
    is_scalar = len(registers) == 1 and kind in (INVOKE, APPLY)
    get_operands = (lambda values: (values[first],)) if is_scalar else itemgetter(*registers)
    return _TrieNode(kind, target, get_operands, constants, {}, identity)


def _get_root_key(pattern: CallPattern, numbers: Constants) -> Hashable:
    count = pattern.argument_count
    if count == len(numbers):
        return tuple(map(type, numbers))
    return *map(type, numbers[:count]), *numbers[count:]
