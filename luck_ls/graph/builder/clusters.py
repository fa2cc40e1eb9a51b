"""Clusters: integers that are linked only to each other, such as the bounds of one interval in a list.

The draws of a cluster depend on nothing else, so they are deferred together and the value stays opaque.
"""

from collections.abc import Collection, Iterator, Sequence
from math import prod

from luck_ls.ir.values import Value
from luck_ls.runtime.integers import is_unbounded
from luck_ls.runtime.unknowns import Unknown, force_value, resolve

type Cluster = tuple[Unknown, ...]
"""In the order of their draws."""

_MAX_CLUSTER_SIZE = 3
"""A longer chain is drawn along its data structure instead, which shares the suffixes."""
_MAX_CLUSTER_RUNS = 100_000


def find_private_clusters(
    arguments: Sequence[Unknown], exposed_unknowns: Collection[Unknown]
) -> dict[Unknown, Cluster]:
    """The cluster of each unknown. A cluster lies within one argument, which fixes its draw order."""
    members_by_argument = [dict.fromkeys(_iterate_linked_unknowns(argument)) for argument in arguments]
    owners: dict[Unknown, dict[Unknown, None] | None] = {}
    for argument, members in zip(arguments, members_by_argument, strict=True):
        for member in members:
            owners[member] = (
                None if member in owners or member in exposed_unknowns or not argument.sort else members
            )
    found: dict[Unknown, Cluster] = {}
    for unknown, owner in owners.items():
        if owner and unknown not in found:
            connected = _find_connected_unknowns(unknown)
            if len(connected) <= _MAX_CLUSTER_SIZE and all(owners.get(each) is owner for each in connected):
                cluster = tuple([member for member in owner if member in connected])
                if prod(map(_get_domain_width, cluster[:-1])) <= _MAX_CLUSTER_RUNS:
                    found |= dict.fromkeys(cluster, cluster)
    return found


def _iterate_linked_unknowns(value: Value) -> Iterator[Unknown]:
    """From left to right."""
    parts = [value]
    while parts:
        part = resolve(parts.pop())
        if type(part) is tuple:
            parts += part[:0:-1]
        elif type(part) is Unknown and part.sort is None and part.state[3]:
            yield part


def _find_connected_unknowns(unknown: Unknown) -> list[Unknown]:
    """The connected component of `unknown`, truncated once it exceeds `_MAX_CLUSTER_SIZE`."""
    found = [unknown]
    for member in found:
        if len(found) <= _MAX_CLUSTER_SIZE:
            found += {other: None for _, other in member.state[3] if other not in found}
    return found


def _get_domain_width(unknown: Unknown) -> int:
    """1 for an infinite domain, which the integer range will narrow."""
    low, high = map(force_value, unknown.state[:2])
    return 1 if is_unbounded(unknown.state) else int(high - low + 1)
