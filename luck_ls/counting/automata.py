"""The deterministic automaton of a regular expression, built on demand from its partial derivatives."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import inf

from luck_ls.ir.values import Value
from luck_ls.util.interval_sets import Intervals, partition_intervals, unite_intervals
from luck_ls.util.regex import Alternation, CharacterClass, Regex, Repetition, parse_regex

type _Concatenation = tuple[Regex, ...]

_MAX_CACHED_STATES = 50_000
_MAX_LENGTH_BOUND = 10**9


class State:
    """Accepts the strings that match one of `remainders`."""

    def __init__(self, automaton: Automaton, remainders: Sequence[_Concatenation]) -> None:
        self._automaton = automaton
        self._remainders = remainders
        self.min_length, self.max_length = _bound_lengths(remainders)
        self.is_accepting = self.min_length == 0

    @cached_property
    def transitions(self) -> dict[State, Intervals]:
        """The codes that lead to each successor."""
        automaton = self._automaton
        steps = [
            (first.generated if automaton.is_generating else first.accepted, rest)
            for remainder in self._remainders
            for first, rest in _iterate_derivatives(remainder, ())
        ]
        codes: dict[State, list[tuple[int, int]]] = {}
        for low, high, rests in partition_intervals(steps):
            codes.setdefault(automaton.get_state(rests), []).append((low, high))
        return {state: unite_intervals(intervals) for state, intervals in codes.items()}

    @cached_property
    def _table(self) -> tuple[list[int], list[State | None]]:
        ranges = sorted((*each, state) for state, intervals in self.transitions.items() for each in intervals)
        cuts = [cut for low, high, _ in ranges for cut in (low, high + 1)]
        return cuts, [None, *[each for _, _, state in ranges for each in (state, None)]]

    def get_successor(self, code: Value) -> State | None:
        """`code` may be any value that can be compared with integers."""
        cuts, successors = self._table
        return successors[bisect_right(cuts, code)]


class Automaton:
    def __init__(self, regex: str, *, is_generating: bool) -> None:
        self.is_generating = is_generating
        self._regex = parse_regex(regex)
        self._states: dict[frozenset[_Concatenation], State] = {}

    @property
    def start(self) -> State:
        if len(self._states) > _MAX_CACHED_STATES:
            self._states = {}
        return self.get_state([(self._regex,)])

    @property
    def alphabet(self) -> Intervals:
        """The codes that a generated string can hold."""
        parts: list[Regex] = [self._regex]
        for part in parts:
            if isinstance(part, Alternation):
                parts += [item for branch in part.branches for item in branch]
            elif isinstance(part, Repetition):
                parts.append(part.body)
        return unite_intervals(
            each for part in parts if isinstance(part, CharacterClass) for each in part.generated
        )

    def get_state(self, remainders: Iterable[_Concatenation]) -> State:
        distinct = list(dict.fromkeys(remainders))
        key = frozenset(distinct)
        if key not in self._states:
            self._states[key] = State(self, distinct)
        return self._states[key]


get_automaton = lru_cache(maxsize=256)(Automaton)


def _bound_lengths(branches: Iterable[_Concatenation]) -> tuple[float, float]:
    """The minimum and maximum length of a string that matches one of `branches`."""
    bounds = [[*map(_bound_length, branch)] for branch in branches]
    return min(sum(low for low, _ in each) for each in bounds), max(
        sum(high for _, high in each) for each in bounds
    )


@lru_cache(maxsize=4096)
def _bound_length(regex: Regex) -> tuple[float, float]:
    if isinstance(regex, CharacterClass):
        return 1, 1
    if isinstance(regex, Alternation):
        return _bound_lengths(regex.branches)
    low, high = _bound_length(regex.body)
    is_unbounded = regex.max_count is None or high > _MAX_LENGTH_BOUND
    return low * regex.min_count, inf if is_unbounded else high * (regex.max_count or 0)


def _iterate_derivatives(
    items: _Concatenation, suffix: _Concatenation
) -> Iterator[tuple[CharacterClass, _Concatenation]]:
    """Each class that can match the first character of `items`, with all that must follow it."""
    for index, item in enumerate(items):
        rest = items[index + 1 :] + suffix
        if isinstance(item, CharacterClass):
            yield item, rest
        elif isinstance(item, Alternation):
            for branch in item.branches:
                yield from _iterate_derivatives(branch, rest)
        elif item.max_count != 0:
            further = Repetition(item.body, max(item.min_count - 1, 0), item.max_count and item.max_count - 1)
            yield from _iterate_derivatives(
                (item.body,), rest if further.max_count == 0 else (further, *rest)
            )
        if _bound_length(item)[0]:
            return
