"""The solutions of `matches` for a string that is not concrete, by length."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil, floor

from luck_ls.counting.automata import State, get_automaton
from luck_ls.counting.budget import BudgetExceeded, WorkBudget
from luck_ls.counting.term_sets import Alternative, TermSet, TermSetBuilder, TermSolutions, create_row_set
from luck_ls.ir.values import CONS, NIL, Value
from luck_ls.runtime.integers import iterate_intervals
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown, force_value, resolve
from luck_ls.util.characters import MAX_CODE
from luck_ls.util.interval_sets import Intervals, intersect_intervals, iterate_integers

type Domains = tuple[Intervals, ...]
"""The possible codes at each position of a prefix."""

MAX_STATES = 20_000
_ANY_CODE = ((0, MAX_CODE),)
_NO_STRINGS = TermSet.from_alternatives([])


class StringCounter:
    """The strings that `regex` generates."""

    def __init__(self, regex: str) -> None:
        automaton = get_automaton(regex, is_generating=True)
        self._start, self._alphabet = automaton.start, automaton.alphabet
        self._builder = TermSetBuilder()
        self._states: set[State] = set()
        self._sets: dict[tuple[State, Domains, int], TermSet] = {}

    def list_solutions(
        self, prefixes: Sequence[Domains], max_suffix_length: int, budget: WorkBudget
    ) -> dict[int, TermSolutions]:
        """By length, the strings that start with one of the disjoint `prefixes`, which have one length."""
        solutions = {}
        for suffix_length in range(max_suffix_length + 1):
            sets = [self._get_set(self._start, prefix, suffix_length, budget) for prefix in prefixes]
            if rows := [(each,) for each in sets if each.count]:
                solutions[len(prefixes[0]) + suffix_length] = TermSolutions(create_row_set(rows))
        return solutions

    def _get_set(self, state: State, prefix: Domains, suffix_length: int, budget: WorkBudget) -> TermSet:
        if not state.min_length <= len(prefix) + suffix_length <= state.max_length:
            return _NO_STRINGS
        key = state, prefix, suffix_length
        if key not in self._sets:
            self._states.add(state)
            budget.charge(1 + len(prefix) // 16)
            if len(self._states) > MAX_STATES:
                raise BudgetExceeded
            alternatives: list[Alternative] = []
            if not prefix and not suffix_length:
                alternatives += [(NIL, ())] if state.is_accepting else []
            else:
                for successor, codes in state.transitions.items():
                    if codes := intersect_intervals(codes, prefix[0] if prefix else _ANY_CODE):
                        rest = self._get_set(successor, prefix[1:], suffix_length - (not prefix), budget)
                        if rest.count:
                            alternatives.append((CONS, (self._builder.get_set((codes, ())), rest)))
            self._sets[key] = TermSet.from_alternatives(alternatives)
        return self._sets[key]

    def iterate_prefixes(
        self, store: Store, characters: Sequence[Value], budget: WorkBudget
    ) -> Iterator[Domains]:
        """Independent domains whose products are together the possible values of `characters`."""
        characters = [force_value(resolve(character)) for character in characters]
        domains = tuple(map(_get_domain, characters))
        unknowns = [character for character in characters if type(character) is Unknown]
        dependent = next((each for each in unknowns if each.state[3] or unknowns.count(each) > 1), None)
        if dependent is None:
            yield domains
            return
        for code in iterate_integers(intersect_intervals(_get_domain(dependent), self._alphabet)):
            budget.charge(1 + len(characters) // 2)
            mark = len(store.trail)
            try:
                if store.integers.narrow(dependent, code, code):
                    yield from self.iterate_prefixes(store, characters, budget)
            finally:
                store.undo(mark)


get_string_counter = lru_cache(maxsize=64)(StringCounter)


def _get_domain(character: Value) -> Intervals:
    if type(character) is not Unknown:
        return ((character, character),)
    low, high, holes, _ = character.state
    intervals = iterate_intervals(
        ceil(force_value(low)), floor(force_value(high)), frozenset(map(force_value, holes))
    )
    return tuple([(start, end) for start, end in intervals if start <= end])
