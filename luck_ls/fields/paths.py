"""The paths into a query's values, such as `lines[].quantity`.

The items of a list share one path. So do the subterms of a recursive type: below its *anchor*, the outermost
value of such a type, `tree..Node.0` stands for that field at any depth.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from luck_ls.ir.terms import Program, Type
from luck_ls.ir.values import CONS, Constructor, Value, is_tuple
from luck_ls.runtime.sorts import Sort, Sorts
from luck_ls.typecheck.environment import Accessor
from luck_ls.typecheck.module import CheckedModule

type FieldKind = Literal["constructor", "integer", "character", "length"]

MAX_POSITIONS = 20
"""The number of leading items of a list that also have a path of their own."""


class Placeholder(NamedTuple):
    """A subterm that a callee generates. The caller of `iterate_observations` expands it."""

    key: tuple[int, int]
    """The index of the callee, and its slot."""
    list_index: int = 0
    """In an observation of a list's tail, the number of items before it."""


type Observation = int | range | Placeholder
"""An integer, a length or a constructor's index; or equally likely integers."""


class FieldPath:
    def __init__(
        self,
        tree: PathTree,
        text: str,
        sort: Sort | None,
        *,
        anchor: str | None = None,
        is_repeated: bool = False,
        pooled: FieldPath | None = None,
    ) -> None:
        self.text = text
        self.sort = sort
        self.kind: FieldKind = _get_kind(sort)
        self.anchor = text if anchor is None and tree.is_recursive(sort) else anchor
        self.is_repeated = is_repeated
        """Whether one value can have several subterms at this path."""
        self.pooled = pooled
        """For a path through one position of a list, the path through all of them."""
        self._tree = tree
        self._children: dict[Constructor, list[FieldPath]] = {}
        self._items: dict[int, FieldPath] = {}

    @property
    def name(self) -> str:
        return f"{self.text}.length" if self.kind == "length" else self.text

    @property
    def constructors(self) -> tuple[Constructor, ...]:
        return self.sort.constructors if self.sort and self.kind == "constructor" else ()

    @cached_property
    def item(self) -> FieldPath:
        """Of a list."""
        assert self.sort is not None
        return self._create_child(f"{self.text}[]", self.sort.fields[CONS.index][0], True, None)

    def get_position(self, index: int) -> FieldPath | None:
        """The path of one item of an outermost list."""
        if self.is_repeated or self.pooled or index >= MAX_POSITIONS:
            return None
        if index not in self._items:
            self._items[index] = FieldPath(
                self._tree, f"{self.text}[{index}]", self.item.sort, pooled=self.item
            )
        return self._items[index]

    def get_children(self, constructor: Constructor) -> list[FieldPath]:
        """Empty for a recursive value at one position of a list."""
        if constructor not in self._children:
            assert self.sort is not None
            is_anchored = self._tree.is_recursive(self.sort)
            if is_anchored and self.pooled:
                return []
            prefix = f"{self.anchor}.." if is_anchored else f"{self.text}." if self.text else ""
            pooled = self.pooled and self.pooled.get_children(constructor)
            self._children[constructor] = [
                self._create_child(
                    prefix + self._tree.get_field_name(constructor, index, is_anchored),
                    sort,
                    self.is_repeated or is_anchored,
                    pooled[index] if pooled else None,
                )
                for index, sort in enumerate(self.sort.fields[constructor.index])
            ]
        return self._children[constructor]

    def list_subpaths(self) -> list[FieldPath]:
        """Those that have been created."""
        if self.kind == "length":
            return [] if self.pooled else [self.item, *(self._items[at] for at in sorted(self._items))]
        return [child for each in self.constructors for child in self._children.get(each, ())]

    def _create_child(
        self, text: str, sort: Sort | None, is_repeated: bool, pooled: FieldPath | None
    ) -> FieldPath:
        if self.anchor is not None and sort and self._tree.is_recursive(sort):
            text = f"{self.anchor}..{sort.name.rpartition('.')[2]}"
        path = FieldPath(self._tree, text, sort, anchor=self.anchor, is_repeated=is_repeated, pooled=pooled)
        return self._tree.interned.setdefault((text, sort), path)


def _get_kind(sort: Sort | None) -> FieldKind:
    if sort is None:
        return "integer"
    return "character" if sort.is_character else "length" if sort.name == CONS.type_name else "constructor"


class PathTree:
    """Creates paths on demand. `roots` has one for each unknown."""

    def __init__(self, checked: CheckedModule, program: Program) -> None:
        self.interned: dict[tuple[str, Sort | None], FieldPath] = {}
        self._datatypes = program.datatypes
        self._recursive: dict[str, bool] = {}
        self._accessors: Mapping[tuple[str, int], str] = {
            (each.constructor.datatype.key, each.index): name
            for name, each in checked.definitions.globals.items()
            if isinstance(each, Accessor)
        }
        sorts = Sorts(program.datatypes)
        self.roots = [FieldPath(self, each.name, sorts.of(each.type)) for each in program.unknowns]
        # The field names of a single record are unambiguous without its name.
        root = self.roots[0] if len(self.roots) == 1 else None
        if root and root.sort and root.anchor is None and (root.sort.name, 0) in self._accessors:
            root.text = ""

    def get_field_name(self, constructor: Constructor, index: int, is_anchored: bool) -> str:
        if name := self._accessors.get((constructor.type_name, index)):
            return name
        is_implied = is_tuple(constructor) or (len(constructor.siblings) == 1 and not is_anchored)
        return str(index) if is_implied else f"{constructor.name}.{index}"

    def sort_paths(self, paths: Collection[FieldPath]) -> list[FieldPath]:
        """In depth-first order, with constructors and positions in increasing order."""
        visited: dict[FieldPath, None] = {}
        stack = self.roots[::-1]
        while stack:
            if (path := stack.pop()) not in visited:
                visited[path] = None
                stack += reversed(path.list_subpaths())
        return [path for path in visited if path in paths]

    def is_recursive(self, sort: Sort | None) -> bool:
        """Lists do not count, since their items have a path of their own."""
        if sort is None or _get_kind(sort) != "constructor":
            return False
        if sort.name not in self._recursive:
            self._recursive[sort.name] = sort.name in self._find_field_types(sort.name)
        return self._recursive[sort.name]

    def _find_field_types(self, name: str) -> set[str]:
        """The names of all types that the declaration of `name` refers to, directly or not."""
        names: set[str] = set()
        pending: list[Type | int] = [each for fields in self._datatypes[name].fields for each in fields]
        for written in pending:
            if isinstance(written, Type):
                pending += written.arguments
                if written.name not in names and written.name in self._datatypes:
                    pending += [each for fields in self._datatypes[written.name].fields for each in fields]
                names.add(written.name)
        return names


def iterate_observations(
    root: FieldPath, value: Value, list_index: int = 0
) -> Iterator[tuple[FieldPath, Observation]]:
    """Every subterm of `value`, in preorder. If `root` is a list, `value` is its tail at `list_index`."""
    stack = [(root, value, list_index)]
    while stack:
        path, value, index = stack.pop()
        if type(value) is Placeholder:
            yield path, Placeholder(value.key, index)
        elif type(value) is not tuple:
            yield path, value
        elif value[0] is CONS:
            stack.append((path, value[2], index + 1))
            if position := path.get_position(index):
                stack.append((position, value[1], 0))
            if not path.pooled:
                stack.append((path.item, value[1], 0))
        elif path.kind == "length":
            yield path, index
        else:
            yield path, value[0].index
            if len(value) > 1:
                children = path.get_children(value[0])
                stack += [(children[at], value[at + 1], 0) for at in reversed(range(len(children)))]
