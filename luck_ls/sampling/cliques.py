"""The prelude's `distinct` on integers, in linear time.

On unlinked unknowns with one domain, its source makes no choice and only adds a disequality for each pair: a
*clique*. If the run adds no other link, and narrows all members alike, the final draws are sampling without
replacement, in whatever order they come.
"""

from collections.abc import Sequence
from random import Random

from luck_ls.ir.values import CONS, Value
from luck_ls.runtime.evaluator import Evaluator
from luck_ls.runtime.integers import Clique, count_values, get_nth_value, is_unbounded
from luck_ls.runtime.store import Store
from luck_ls.runtime.unknowns import Unknown
from luck_ls.sampling.categorical import sample_uniform_index

_MIN_CLIQUE_SIZE = 2


def link_items(store: Store, items: Value) -> bool:
    """Run `distinct items`, wanting `True`. Returns False, with no change, if its source must run."""
    numbers: list[int] = []
    members: list[Unknown] = []
    while True:
        while type(items) is Unknown:
            items = items.value
        if type(items) is not tuple:
            return False
        if items[0] is not CONS:
            break
        _, item, items = items
        while type(item) is Unknown and item.value is not None:
            item = item.value
        if type(item) is int:
            numbers.append(item)
            continue
        if type(item) is not Unknown or item.sort or item.state[3]:
            return False
        members.append(item)
        if item.state != members[0].state:
            return False
    if not members:
        return len(set(numbers)) == len(numbers)
    if numbers or len(members) < _MIN_CLIQUE_SIZE or len(set(members)) < len(members):
        return False
    store.integers.add_clique(members)
    return True


def draw_cliques(evaluator: Evaluator, rng: Random) -> bool:
    """Make the final draws of each clique that needs no propagation. Returns False for ∅."""
    store = evaluator.store
    for clique in store.integers.cliques:
        if not _is_symmetric(clique):
            continue
        first = clique.members[0]
        if is_unbounded(first.state) and not evaluator.limit_domain(evaluator.program.entry.body.site, first):
            return False
        if type(first.state[0]) is type(first.state[1]) is int:
            if count_values(first.state) < len(clique.members):
                continue  # The ordinary draws record the site of the failure.
            _draw_without_replacement(store, clique.members, rng)
    return True


def _is_symmetric(clique: Clique) -> bool:
    """Whether the members are unbound, have equal domains, and have no links but those of the clique."""
    low, high, holes, _ = clique.members[0].state
    for member, links in zip(*clique, strict=True):
        if (
            member.value is not None
            or member.state[3] is not links
            or member.state != (low, high, holes, links)
        ):
            return False
    return True


def _draw_without_replacement(store: Store, members: Sequence[Unknown], rng: Random) -> None:
    """A Fisher-Yates shuffle of the domain's indices, which stores only those that it has moved."""
    low, _, holes, _ = state = members[0].state
    count = count_values(state)
    moved: dict[int, int] = {}
    for member in members:
        position = sample_uniform_index(count, rng)
        count -= 1
        index, moved[position] = moved.get(position, position), moved.get(count, count)
        store.trail.append((member, member.state))
        member.value = get_nth_value(low, holes, index) if holes else low + index
