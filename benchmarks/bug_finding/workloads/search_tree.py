"""A finite map as an unbalanced search tree, with 8 bugs. The properties compare it with a `dict`."""

from typing import NamedTuple

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

KEYS, VALUES = st.integers(0, 100), st.integers(0, 9)


class Node(NamedTuple):
    left: Tree
    key: int
    value: int
    right: Tree


type Tree = Node | None


def list_items(tree: Tree) -> list[tuple[int, int]]:
    return [] if tree is None else [*list_items(tree.left), (tree.key, tree.value), *list_items(tree.right)]


def insert(bug: str | None, tree: Tree, key: int, value: int) -> Node:
    if tree is None or bug == "insert discards the tree":
        return Node(None, key, value, None)
    if key < tree.key:
        return tree._replace(left=insert(bug, tree.left, key, value))
    if key > tree.key and bug != "insert never descends right":
        return tree._replace(right=insert(bug, tree.right, key, value))
    return tree if bug == "insert keeps the old value" else tree._replace(value=value)


def concatenate(left: Tree, right: Tree) -> Tree:
    if left is None or right is None:
        return left or right
    return left._replace(right=right._replace(left=concatenate(left.right, right.left)))


def delete(bug: str | None, tree: Tree, key: int) -> Tree:
    if tree is None:
        return None
    if key == tree.key:
        return concatenate(tree.left, tree.right)
    side = "left" if (key < tree.key) != (bug == "delete descends the wrong side") else "right"
    child = delete(bug, getattr(tree, side), key)
    return child if bug == "delete discards the ancestors" else tree._replace(**{side: child})


def split(tree: Tree, key: int) -> tuple[Tree, Tree]:
    """Return the entries below `key` and those above it."""
    if tree is None:
        return None, None
    if key < tree.key:
        below, above = split(tree.left, key)
        return below, tree._replace(left=above)
    if key > tree.key:
        below, above = split(tree.right, key)
        return tree._replace(right=below), above
    return tree.left, tree.right


def union(bug: str | None, first: Tree, second: Tree) -> Tree:
    """On equal keys, the value of `first` is kept."""
    if first is None or second is None:
        return first or second
    if bug in ("union compares only the roots", "union loses its left bias") and first.key > second.key:
        return union(bug, second, first)
    if bug == "union concatenates" or (bug == "union compares only the roots" and first.key < second.key):
        return first._replace(right=second._replace(left=union(bug, first.right, second.left)))
    below, above = split(second, first.key)
    return first._replace(left=union(bug, first.left, below), right=union(bug, first.right, above))


def check_insert(bug: str | None, case: tuple[Tree, int, int]) -> None:
    tree, key, value = case
    assert list_items(insert(bug, tree, key, value)) == sorted(
        (dict(list_items(tree)) | {key: value}).items()
    )


def check_delete(bug: str | None, case: tuple[Tree, int]) -> None:
    tree, key = case
    assert list_items(delete(bug, tree, key)) == [item for item in list_items(tree) if item[0] != key]


def check_union(bug: str | None, case: tuple[Tree, Tree]) -> None:
    first, second = case
    expected = dict(list_items(second)) | dict(list_items(first))
    assert list_items(union(bug, first, second)) == sorted(expected.items())


def build_tree(items: list[tuple[int, int]]) -> Tree:
    if not items:
        return None
    key, value = items[0]
    below, above = [item for item in items if item[0] < key], [item for item in items if item[0] > key]
    return Node(build_tree(below), key, value, build_tree(above))


def create_trees() -> st.SearchStrategy[Tree]:
    return st.lists(st.tuples(KEYS, VALUES), max_size=15).map(build_tree)


def create_deletions() -> st.SearchStrategy[tuple[Tree, int]]:
    trees = create_trees()

    @st.composite
    def draw_deletion(draw: st.DrawFn) -> tuple[Tree, int]:
        tree = draw(trees)
        is_present = tree is not None and draw(st.booleans())
        return tree, draw(st.sampled_from(list_items(tree)))[0] if is_present else draw(KEYS)

    return draw_deletion()


def create_insertions() -> st.SearchStrategy[tuple[Tree, int, int]]:
    return st.builds(lambda case, value: (*case, value), create_deletions(), VALUES)


def create_unions() -> st.SearchStrategy[tuple[Tree, Tree]]:
    return st.tuples(create_trees(), create_trees())


def is_search_tree(tree: Tree) -> bool:
    keys = [key for key, _ in list_items(tree)]
    return keys == sorted(set(keys))


def create_filtered_trees() -> st.SearchStrategy[Tree]:
    trees = st.recursive(st.none(), lambda child: st.builds(Node, child, KEYS, VALUES, child), max_leaves=16)
    return trees.filter(is_search_tree)


def count_nodes(case: tuple[object, ...]) -> int:
    return sum(len(list_items(part)) for part in case if isinstance(part, Node))


WORKLOAD = Workload(
    name="search_tree",
    classes={"Leaf": None, "Node": Node},
    hand_written_functions=[build_tree, create_trees, create_deletions, create_insertions, create_unions],
    properties=[
        Property(
            check=check_insert,
            bugs=["insert discards the tree", "insert never descends right", "insert keeps the old value"],
            query="isInsertion",
            create_hand_written=create_insertions,
            create_filtered=lambda: st.tuples(create_filtered_trees(), KEYS, VALUES),
            get_size=count_nodes,
        ),
        Property(
            check=check_delete,
            bugs=["delete discards the ancestors", "delete descends the wrong side"],
            query="isDeletion",
            create_hand_written=create_deletions,
            create_filtered=lambda: st.tuples(create_filtered_trees(), KEYS),
            get_size=count_nodes,
        ),
        Property(
            check=check_union,
            bugs=["union concatenates", "union compares only the roots", "union loses its left bias"],
            query="isUnion",
            create_hand_written=create_unions,
            create_filtered=lambda: st.tuples(create_filtered_trees(), create_filtered_trees()),
            get_size=count_nodes,
        ),
    ],
)
