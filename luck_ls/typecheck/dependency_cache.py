"""Caches a value that is derived from an expression, until a declaration that it can reach changes.

Reachability is by spelling, which overestimates it but needs no type checking.
"""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Hashable
from functools import lru_cache
from weakref import WeakKeyDictionary

from luck_ls.syntax import ast
from luck_ls.syntax.fragments import Fragment
from luck_ls.typecheck.declarations import declares_types
from luck_ls.typecheck.module import CheckedModule

_NAME = re.compile(r"[^\W\d][\w']*")
_MAX_CACHED_VALUES = 4096


class _DependencyGraph:
    """A fragment is reused until its text changes, so its identity is its version."""

    def __init__(self, checked: CheckedModule) -> None:
        self._fragments_by_name: defaultdict[str, list[Fragment]] = defaultdict(list)
        self._instance_names: set[str] = set()
        self._keys: dict[str, Hashable] = {}
        type_fragments = []
        for file in checked.files:
            for _, (fragment, node, _) in file.declarations:
                if isinstance(node, ast.Function | ast.Signature):
                    self._fragments_by_name[node.name.text].append(fragment)
                elif declares_types(node):
                    type_fragments.append(fragment)
                    if isinstance(node, ast.Class | ast.Instance):
                        self._instance_names |= _get_names(fragment)
                elif isinstance(node, ast.InvalidDeclaration):
                    for name in node.names:
                        self._fragments_by_name[name.text].append(fragment)
        self._declared_names = frozenset(self._fragments_by_name)
        self._shared_key = _intern_version((tuple(type_fragments), bool(checked.load_errors)))

    def get_key(self, text: str) -> Hashable:
        if text not in self._keys:
            self._keys[text] = self._compute_key(text)
        return self._keys[text]

    def _compute_key(self, text: str) -> Hashable:
        declared = self._declared_names
        names = (self._instance_names | find_names(text)) & declared
        pending, fragments = sorted(names), []
        while pending:
            for fragment in self._fragments_by_name[pending.pop()]:
                fragments.append(fragment)
                if new_names := (_get_names(fragment) & declared) - names:
                    pending += sorted(new_names)
                    names |= new_names
        # The order decides which of two declarations of one name is the duplicate.
        return text, tuple(fragments), self._shared_key


@lru_cache(maxsize=16)
def _intern_version(declarations: Hashable) -> object:
    """A token for `declarations` that is quick to hash and compare."""
    return object()


_graphs: WeakKeyDictionary[CheckedModule, _DependencyGraph] = WeakKeyDictionary()
_names: WeakKeyDictionary[Fragment, frozenset[str]] = WeakKeyDictionary()


def find_names(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))


def _get_names(fragment: Fragment) -> frozenset[str]:
    if (names := _names.get(fragment)) is None:
        names = _names[fragment] = find_names(fragment.text)
    return names


def _compute_key(checked: CheckedModule, text: str) -> Hashable:
    if (graph := _graphs.get(checked)) is None:
        graph = _graphs[checked] = _DependencyGraph(checked)
    return graph.get_key(text)


class DependencyCache[V]:
    """Values must hold no file spans, because an edit elsewhere moves the declarations."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, V] = OrderedDict()

    def get_value(self, checked: CheckedModule, text: str) -> V | None:
        key = _compute_key(checked, text)
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def store_value(self, checked: CheckedModule, text: str, value: V) -> None:
        self._values[_compute_key(checked, text)] = value
        if len(self._values) > _MAX_CACHED_VALUES:
            self._values.popitem(last=False)
