"""The domains of unlinked integer unknowns, as immutable values that cache the store's rules."""

from typing import Any

from luck_ls.ir.values import Value
from luck_ls.runtime.holes import NO_HOLES, count_copied_holes
from luck_ls.runtime.integers import Bound, IntegerState
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown

MAX_CACHED_SIZE = 200_000
"""In holes. A domain without holes counts as `_DOMAIN_SIZE`."""
_DOMAIN_SIZE = 8


class Domain(dict[Any, Any]):
    """`domain[relation, n]` is the domain after that comparison: None for ∅, and itself if nothing changes.

    `domain[n]` is short for `domain["/=", n]`, and `domain["decide", relation, n]` is `Store.decide`.
    A `Domain` is a `dict`, so test it with `is None`.
    """

    __slots__ = ("_domains", "state")

    def __init__(self, domains: Domains, state: IntegerState) -> None:
        self._domains = domains
        self.state = state

    def __missing__(self, key: int | tuple[Any, ...]) -> Any:
        result = self[key] = self._domains.apply_rule(self, key if isinstance(key, tuple) else ("/=", key))
        return result


class Domains(dict[tuple[Bound, Bound], Domain]):
    """The domains without holes, by their bounds. The tables are emptied when they exceed `max_size`."""

    def __init__(self, store: Store, max_size: int = MAX_CACHED_SIZE) -> None:
        self._store = store
        self._max_size = max_size
        self._size = 0
        self._sources: list[Domain] = []
        """The domains that have cached a result."""

    def __missing__(self, bounds: tuple[Bound, Bound]) -> Domain:
        self._reserve(_DOMAIN_SIZE)
        domain = self[bounds] = Domain(self, (*bounds, NO_HOLES, ()))
        return domain

    def create_integer(self, state: IntegerState) -> Value:
        """A new unknown with the domain `state`, or its only value."""
        if state[0] == state[1]:
            return state[0]
        self._store.clock = age = self._store.clock + 1
        return Unknown(None, state, age)

    def apply_rule(self, domain: Domain, key: tuple[Any, ...]) -> Any:
        self._reserve(_DOMAIN_SIZE)
        self._sources.append(domain)
        integer, mark = self.create_integer(domain.state), len(self._store.trail)
        *_, relation, number = key
        if key[0] == "decide":
            return self._store.decide(0, relation, integer, number)
        failure = self._store.impose(relation, integer, number)
        is_changed = len(self._store.trail) > mark
        del self._store.trail[mark:]
        if failure or not is_changed:
            return None if failure else domain
        self._size += count_copied_holes(integer.state[2], domain.state[2])
        return Domain(self, integer.state)

    def _reserve(self, size: int) -> None:
        self._size += size
        if self._size > self._max_size:
            for table in self, *self._sources:
                table.clear()
            self._sources.clear()
            self._size = 0
