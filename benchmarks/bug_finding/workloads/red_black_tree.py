"""A finite map as a red-black tree, with 15 bugs. Insertion is Okasaki's algorithm, and deletion Kahrs's.

The properties check the invariants, and compare the tree with a `dict`.
"""

from typing import NamedTuple

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload

RED, BLACK = "red", "black"
KEYS, VALUES = st.integers(0, 100), st.integers(0, 9)


class Node(NamedTuple):
    color: str
    left: Tree
    key: int
    value: int
    right: Tree


type Tree = Node | None


def list_items(tree: Tree) -> list[tuple[int, int]]:
    return [] if tree is None else [*list_items(tree.left), (tree.key, tree.value), *list_items(tree.right)]


def has_color(tree: Tree, color: str) -> bool:
    return tree is not None and tree.color == color


def recolor(tree: Tree, color: str) -> Tree:
    return tree and tree._replace(color=color)


def rebuild(entry: Node, color: str, left: Tree, right: Tree) -> Node:
    """Return a node with the key and value of `entry`."""
    return Node(color, left, entry.key, entry.value, right)


def balance(bug: str | None, node: Node) -> Node:
    """Rotate a black node that has a red child with a red child."""
    left, right = node.left, node.right
    if node.color == RED:
        return node
    if has_color(left, RED) and has_color(left.left, RED):
        entries, subtrees = (left.left, left, node), [left.left.left, left.left.right, left.right, right]
        if bug == "left-left rotation swaps subtrees":
            subtrees[2], subtrees[3] = subtrees[3], subtrees[2]
    elif has_color(left, RED) and has_color(left.right, RED):
        entries, subtrees = (left, left.right, node), [left.left, left.right.left, left.right.right, right]
    elif has_color(right, RED) and has_color(right.left, RED):
        entries, subtrees = (node, right.left, right), [left, right.left.left, right.left.right, right.right]
        if bug == "right-left rotation swaps subtrees":
            subtrees[1], subtrees[2] = subtrees[2], subtrees[1]
    elif has_color(right, RED) and has_color(right.right, RED):
        entries = node, right, right.right
        subtrees = [left, right.left, right.right.left, right.right.right]
    else:
        return node
    low, middle, high = entries
    return rebuild(middle, RED, rebuild(low, BLACK, *subtrees[:2]), rebuild(high, BLACK, *subtrees[2:]))


def insert_below(bug: str | None, tree: Tree, key: int, value: int) -> Node:
    if tree is None or bug == "insert discards the tree":
        return Node(BLACK if bug == "insert adds a black leaf" else RED, None, key, value, None)
    if key < tree.key:
        node = tree._replace(left=insert_below(bug, tree.left, key, value))
        return node if bug == "insert does not balance on the left" else balance(bug, node)
    if key > tree.key and bug != "insert never descends right":
        node = tree._replace(right=insert_below(bug, tree.right, key, value))
        return node if bug == "insert does not balance on the right" else balance(bug, node)
    return tree if bug == "insert keeps the old value" else tree._replace(value=value)


def insert(bug: str | None, tree: Tree, key: int, value: int) -> Tree:
    return recolor(insert_below(bug, tree, key, value), BLACK)


def restore_left(bug: str | None, entry: Node, left: Tree, right: Tree) -> Node:
    """Combine subtrees where the black height of `left` is one less than that of `right`."""
    if has_color(left, RED):
        return rebuild(entry, RED, recolor(left, BLACK), right)
    if has_color(right, BLACK):
        return balance(bug, rebuild(entry, BLACK, left, recolor(right, RED)))
    inner = right.left
    outer = right.right if bug == "left rebalancing omits a recoloring" else recolor(right.right, RED)
    new_right = balance(bug, rebuild(right, BLACK, inner.right, outer))
    return rebuild(inner, RED, rebuild(entry, BLACK, left, inner.left), new_right)


def restore_right(bug: str | None, entry: Node, left: Tree, right: Tree) -> Node:
    """The mirror image of `restore_left`."""
    if has_color(right, RED):
        return rebuild(entry, RED, left, recolor(right, BLACK))
    if has_color(left, BLACK):
        return balance(bug, rebuild(entry, BLACK, recolor(left, RED), right))
    inner = left.right
    outer = left.left if bug == "right rebalancing omits a recoloring" else recolor(left.left, RED)
    new_left = balance(bug, rebuild(left, BLACK, outer, inner.left))
    return rebuild(inner, RED, new_left, rebuild(entry, BLACK, inner.right, right))


def concatenate(bug: str | None, left: Tree, right: Tree) -> Tree:
    if left is None or right is None:
        return left or right
    if left.color != right.color:
        if right.color == RED:
            return right._replace(left=concatenate(bug, left, right.left))
        return left._replace(right=concatenate(bug, left.right, right))
    color, middle = left.color, concatenate(bug, left.right, right.left)
    if has_color(middle, RED):
        if bug == f"concatenation miscolors {color} nodes":
            color = RED if color == BLACK else BLACK
        new_left = rebuild(left, color, left.left, middle.left)
        return rebuild(middle, RED, new_left, rebuild(right, color, middle.right, right.right))
    if color == RED:
        return left._replace(right=right._replace(left=middle))
    return restore_left(bug, left, left.left, right._replace(left=middle))


def delete_below(bug: str | None, tree: Tree, key: int) -> Tree:
    if tree is None:
        return None
    if key == tree.key:
        return concatenate(bug, tree.left, tree.right)
    is_left = (key < tree.key) != (bug == "delete descends the wrong side")
    child = tree.left if is_left else tree.right
    result = delete_below(bug, child, key)
    if bug == "delete discards the ancestors":
        return result
    left, right = (result, tree.right) if is_left else (tree.left, result)
    if has_color(child, BLACK):
        return (restore_left if is_left else restore_right)(bug, tree, left, right)
    return rebuild(tree, RED, left, right)


def delete(bug: str | None, tree: Tree, key: int) -> Tree:
    result = delete_below(bug, tree, key)
    return result if bug == "delete leaves a red root" else recolor(result, BLACK)


def get_black_height(tree: Tree, parent_color: str = RED) -> int | None:
    """Return `None` if the colors are invalid."""
    if tree is None:
        return 0
    height = get_black_height(tree.left, tree.color)
    if height is None or tree.color == parent_color == RED:
        return None
    return height + (tree.color == BLACK) if height == get_black_height(tree.right, tree.color) else None


def is_red_black(tree: Tree) -> bool:
    keys = [key for key, _ in list_items(tree)]
    return keys == sorted(set(keys)) and get_black_height(tree) is not None


def check_insert(bug: str | None, case: tuple[Tree, int, int]) -> None:
    tree, key, value = case
    result = insert(bug, tree, key, value)
    assert is_red_black(result) and dict(list_items(result)) == dict(list_items(tree)) | {key: value}


def check_delete(bug: str | None, case: tuple[Tree, int]) -> None:
    tree, key = case
    result = delete(bug, tree, key)
    assert is_red_black(result) and list_items(result) == [
        item for item in list_items(tree) if item[0] != key
    ]


def build_tree(items: list[tuple[int, int]]) -> Tree:
    """The strategy depends on a correct `insert`, which is not counted in its length."""
    tree = None
    for key, value in items:
        tree = insert(None, tree, key, value)
    return tree


def create_deletions() -> st.SearchStrategy[tuple[Tree, int]]:
    trees = st.lists(st.tuples(KEYS, VALUES), max_size=30).map(build_tree)

    @st.composite
    def draw_deletion(draw: st.DrawFn) -> tuple[Tree, int]:
        tree = draw(trees)
        is_present = tree is not None and draw(st.booleans())
        return tree, draw(st.sampled_from(list_items(tree)))[0] if is_present else draw(KEYS)

    return draw_deletion()


def create_insertions() -> st.SearchStrategy[tuple[Tree, int, int]]:
    return st.builds(lambda case, value: (*case, value), create_deletions(), VALUES)


def create_filtered_trees() -> st.SearchStrategy[Tree]:
    colors = st.sampled_from([BLACK, RED])
    trees = st.recursive(
        st.none(), lambda child: st.builds(Node, colors, child, KEYS, VALUES, child), max_leaves=16
    )
    return trees.filter(is_red_black)


def count_nodes(case: tuple[Tree, ...]) -> int:
    return len(list_items(case[0]))


WORKLOAD = Workload(
    name="red_black_tree",
    classes={"Leaf": None, "Node": Node, "Red": RED, "Black": BLACK},
    hand_written_functions=[build_tree, create_deletions, create_insertions],
    properties=[
        Property(
            check=check_insert,
            bugs=[
                "insert discards the tree",
                "insert never descends right",
                "insert keeps the old value",
                "insert adds a black leaf",
                "insert does not balance on the left",
                "insert does not balance on the right",
                "left-left rotation swaps subtrees",
                "right-left rotation swaps subtrees",
            ],
            query="isInsertion",
            create_hand_written=create_insertions,
            create_filtered=lambda: st.tuples(create_filtered_trees(), KEYS, VALUES),
            get_size=count_nodes,
        ),
        Property(
            check=check_delete,
            bugs=[
                "delete discards the ancestors",
                "delete descends the wrong side",
                "delete leaves a red root",
                "left rebalancing omits a recoloring",
                "right rebalancing omits a recoloring",
                "concatenation miscolors red nodes",
                "concatenation miscolors black nodes",
            ],
            query="isDeletion",
            create_hand_written=create_deletions,
            create_filtered=lambda: st.tuples(create_filtered_trees(), KEYS),
            get_size=count_nodes,
        ),
    ],
)
