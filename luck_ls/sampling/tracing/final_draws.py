"""Compiles the final draws of a recorded run, and the construction of its valuation.

Unknowns that no constraints connect are independent, so each connected network gets its own code:

- Order constraints alone never fail. Each draw has the bounds that earlier draws imply.
- Disequalities alone never fail if each domain is larger than its number of earlier neighbours. No unknown is
  then bound before those neighbours, so each draw only has to avoid their values.
- Any other network has a sampler from `networks`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from random import Random

from luck_ls.ir.values import Value
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import IntegerState, count_values, get_nth_value, is_unbounded, list_connected
from luck_ls.runtime.namespace import format_tuple
from luck_ls.runtime.unknowns import Unknown, force_value, resolve
from luck_ls.sampling.tracing.networks import BitsetNetwork, SolverNetwork, fits_bitset
from luck_ls.sampling.tracing.recording import (
    Operand,
    RecordedInteger,
    Recording,
    format_index_draw,
    format_operand,
    get_difference_interval,
    get_interval,
)

type NetworkFactory = Callable[[list[Unknown], list[IntegerState], Random], BitsetNetwork]
type _Gaps = dict[Unknown, dict[Unknown, int]]
"""For each unknown, the minimum distance to each neighbour on one side of it."""

_MAX_TABLE_SIZE = 256
_MAX_COMPARED_NEIGHBOURS = 4
_MAX_PLANNED_LINKS = 400_000
"""Bounds the pause for planning, to about 0.1 s. A run with more is not recorded."""
_LINK_CODE_LENGTH = 4
"""A sampler's tables count toward the size of the code, at this many characters for each link."""


class FinalDrawWriter:
    def __init__(self, evaluator: Evaluator, recording: Recording, rng: Random) -> None:
        self._evaluator = evaluator
        self._recording = recording
        self._rng = rng
        self._site = evaluator.program.entry.body.site
        self._expressions: dict[Unknown, str] = {}
        self._subterms: dict[int, Value] = {}
        self._added_networks: list[tuple[set[Unknown], NetworkFactory]] = []

    def add_network(self, members: set[Unknown], create_network: NetworkFactory) -> None:
        """Draw `members`, which are closed under pending constraints, with this sampler."""
        self._added_networks.append((members, create_network))

    def write(self, valuation: Value) -> bool:
        """Write code that draws the unknowns in `valuation` and returns it.

        Returns False if the recorded run ends in ∅ here. Otherwise its final draws can continue.
        """
        leaves: dict[Unknown, None] = {}
        if not self._collect_leaves(valuation, leaves, set()):
            return False
        linked = [
            each for each in self._evaluator.store.integers.linked if each.value is None and each.state[3]
        ]
        if sum([len(each.state[3]) for each in linked]) > _MAX_PLANNED_LINKS:
            self._recording.is_active = False
            return True
        linked += [member for members, _ in self._added_networks for member in members]
        leaves |= dict.fromkeys(sorted(linked, key=lambda unknown: unknown.age))
        # Planning can add exits, so it precedes the statements that the recorded run does not execute.
        writers: list[Callable[[], None]] = []
        for member_set, create_network in self._added_networks:
            members = [leaf for leaf in leaves if leaf in member_set]
            leaves = {leaf: None for leaf in leaves if leaf not in member_set}
            network = create_network(members, [force_state(member.state) for member in members], self._rng)
            writers.append(partial(self._write_sampled, members, network.sample))
        for members in _iterate_networks(list(leaves)):
            if members[0].sort:
                writers.append(partial(self._write_enumeration, members[0]))
                continue
            if is_unbounded(members[0].state) and not self._evaluator.limit_domain(self._site, members[0]):
                return False
            writers += [self._plan_network(each) for each in _iterate_networks(members)]
        for write in writers:
            write()
        self._recording.add_statement(f"return {self._format_field(self._write_value(valuation))}")
        return True

    def _collect_leaves(self, value: Value, leaves: dict[Unknown, None], visited: set[int]) -> bool:
        """Add the unbound integers and enumerations, in order, and draw other data. False for ∅."""
        value = resolve(value)
        if type(value) is Unknown:
            if value.sort and (any(value.sort.fields) or not value.sort.completable(value.state)):
                return self._evaluator.draw(self._site, value) is not None
            leaves[value] = None
        elif type(value) is tuple and id(value) not in visited:
            visited.add(id(value))
            for field in value[1:]:
                if not self._collect_leaves(field, leaves, visited):
                    return False
        return True

    def _plan_network(self, members: list[Unknown]) -> Callable[[], None]:
        relations = {relation for member in members for relation, _ in member.state[3]}
        is_finite = not any(is_unbounded(member.state) for member in members)
        if is_finite and "/=" not in relations and not any(member.state[2] for member in members):
            return partial(self._write_ordered, members)
        states = [force_state(member.state) for member in members]
        if is_finite and relations <= {"/="}:
            indices = {member: index for index, member in enumerate(members)}
            earlier = [
                [other for _, other in state[3] if indices[other] < index]
                for index, state in enumerate(states)
            ]
            if all(count_values(state) > len(others) for state, others in zip(states, earlier, strict=True)):
                return partial(self._write_unequal, members, states, earlier)
        if is_finite and fits_bitset(states):
            return partial(self._write_sampled, members, BitsetNetwork(members, states, self._rng).sample)
        draw = partial(_draw_untrailed, self._evaluator)
        return partial(self._write_sampled, members, SolverNetwork(members, states, draw).sample)

    def _write_enumeration(self, unknown: Unknown) -> None:
        assert unknown.sort
        values = [constructor.value for constructor in unknown.sort.constructors]
        self._expressions[unknown] = self._recording.assign(_format_table_draw(self._recording, values))

    def _write_ordered(self, members: list[Unknown]) -> None:
        lesser, greater = _eliminate_later_members(members)
        drawn: dict[Unknown, RecordedInteger] = {}
        for member in members:
            low = self._write_bound(member, 0, lesser, drawn)
            drawn[member] = self._recording.assign_draw(low, self._write_bound(member, 1, greater, drawn))
            self._expressions[member] = format_operand(drawn[member])

    def _write_bound(
        self, member: Unknown, end: int, gaps: _Gaps, drawn: dict[Unknown, RecordedInteger]
    ) -> Operand:
        """The lower (`end` 0) or upper (1) bound of `member`, given the `drawn` values of its neighbours."""
        sign, bound = 1 - 2 * end, member.state[end]
        needed: dict[Unknown, int] = {}
        for other, gap in sorted(gaps[member].items(), key=lambda item: -drawn[item[0]].variable.index):
            if not any(gaps[later].get(other, -1 - needed[later]) + needed[later] >= gap for later in needed):
                needed[other] = gap
        bounds: list[Operand] = [drawn[other] + sign * gap for other, gap in needed.items()]
        if (0, 0) not in [
            get_difference_interval(other.state[end] + sign * gap, bound) for other, gap in needed.items()
        ]:
            bounds.append(bound)

        def write_tighter(one: Operand, other: Operand) -> Operand:
            left, right = format_operand(one), format_operand(other)
            low, high = map(min if end else max, get_interval(one), get_interval(other))
            return self._recording.assign_integer(
                f"{left} if {left} {'><'[end]} {right} else {right}", low, high
            )

        return reduce(write_tighter, bounds)

    def _write_unequal(
        self, members: list[Unknown], states: list[IntegerState], earlier: list[list[Unknown]]
    ) -> None:
        recording, size = self._recording, count_values(states[0])
        is_clique = all(len(others) == index for index, others in enumerate(earlier))
        is_large_clique = is_clique and len(members) > _MAX_COMPARED_NEIGHBOURS
        if (
            is_large_clique
            and size <= _MAX_TABLE_SIZE + 4 * len(members)
            and len({each[:3] for each in states}) == 1
        ):
            recording.add_statement(f"unused = {recording.add_constant(_list_values(states[0]))}.copy()")
            for count, member in zip(range(size, 0, -1), members, strict=False):
                self._expressions[member] = recording.assign(
                    f"unused.pop{format_index_draw(str(count), count)}"
                )
            return
        if is_large_clique:
            recording.add_statement("used = set()")
        for member, state, others in zip(members, states, earlier, strict=True):
            name = self._expressions[member] = recording.create_name()
            used = "used" if is_large_clique else format_tuple([self._expressions[other] for other in others])
            draw = format_domain_draw(recording, state)
            recording.add_statement(
                f"while ({name} := {draw}) in {used}: pass" if others else f"{name} = {draw}"
            )
            if is_large_clique:
                recording.add_statement(f"used.add({name})")

    def _write_sampled(self, members: list[Unknown], sample: Callable[[], list[int] | None]) -> None:
        recording = self._recording
        self._expressions |= {member: recording.create_name() for member in members}
        recording.count_code(_LINK_CODE_LENGTH * sum([len(member.state[3]) for member in members]))
        recording.add_statement(f"if (values := {recording.add_constant(sample)}()) is None: return None")
        recording.add_statement(f"{format_tuple([self._expressions[member] for member in members])} = values")

    def _write_value(self, value: Value) -> Value:
        """An expression for `value`, or a copy of it without unknowns if it is the same in every run."""
        value = resolve(value)
        if type(value) is Unknown:
            return self._expressions[value]
        if type(value) is RecordedInteger:
            return format_operand(value)
        if type(value) is int or len(value) == 1:
            return value
        if id(value) not in self._subterms:
            copy = (value[0], *[self._write_value(field) for field in value[1:]])
            self._recording.count_code(len(copy))
            if str in map(type, copy):
                self._subterms[id(value)] = self._recording.assign(
                    format_tuple([*map(self._format_field, copy)])
                )
            else:
                self._subterms[id(value)] = copy
        return self._subterms[id(value)]

    def _format_field(self, field: Value) -> str:
        return field if type(field) is str else self._recording.add_constant(field)


def force_state(state: IntegerState) -> IntegerState:
    """`state`, with numbers in place of its recorded integers."""
    low, high, holes, pending = state
    return force_value(low), force_value(high), frozenset(map(force_value, holes)), pending


def format_domain_draw(recording: Recording, state: IntegerState) -> str:
    """An expression for a uniform value of the domain in `state`, which holds only numbers."""
    low, _, holes, _ = state
    count = count_values(state)
    if holes and count <= _MAX_TABLE_SIZE:
        return _format_table_draw(recording, _list_values(state))
    index = format_index_draw(hex(count), count)
    if holes:
        recording.count_code(len(holes))
        return f"{recording.add_constant(partial(get_nth_value, low, holes))}{index}"
    return f"{low:#x} + {index}" if low else index


def _format_table_draw(recording: Recording, values: Sequence[Value]) -> str:
    recording.count_code(len(values))
    return f"{recording.add_constant(values)}[{format_index_draw(str(len(values)), len(values))}]"


def _list_values(state: IntegerState) -> list[int]:
    return [value for value in range(state[0], state[1] + 1) if value not in state[2]]


def _draw_untrailed(evaluator: Evaluator, unknown: Unknown) -> Value:
    evaluator.store.trail.clear()
    return evaluator.draw(evaluator.program.entry.body.site, unknown)


def _iterate_networks(unknowns: list[Unknown]) -> Iterator[list[Unknown]]:
    """The connected components of those `unknowns` that are unbound, each in their order."""
    indices = {unknown: index for index, unknown in enumerate(unknowns) if unknown.value is None}
    for unknown in unknowns:
        if unknown in indices:
            yield sorted([unknown] if unknown.sort else list_connected(unknown), key=indices.pop)


def _eliminate_later_members(members: list[Unknown]) -> tuple[_Gaps, _Gaps]:
    """For each member, its lesser and its greater neighbours among the earlier ones.

    A path of order constraints through later members counts as a link (directional path consistency).
    """
    lesser: _Gaps = {member: {} for member in members}
    greater: _Gaps = {member: {} for member in members}

    def add_gap(low: Unknown, high: Unknown, gap: int) -> None:
        if low is not high and gap > greater[low].get(high, -1):
            greater[low][high] = lesser[high][low] = gap

    for member in members:
        for relation, other in member.state[3]:
            if relation[0] == "<":
                add_gap(member, other, int(relation == "<"))
    for member in reversed(members):
        for high in greater[member]:
            del lesser[high][member]
        for low, low_gap in lesser[member].items():
            del greater[low][member]
            for high, high_gap in greater[member].items():
                add_gap(low, high, low_gap + high_gap)
    return lesser, greater
