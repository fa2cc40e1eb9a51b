"""A red-black set whose rotation is wrong, with a direct transcription of the invariant as its generator."""

from hypothesis import strategies as st

from benchmarks.bug_finding.workload import Property, Workload
from benchmarks.bug_finding.workloads import red_black_tree
from benchmarks.bug_finding.workloads.red_black_tree import BLACK, RED, Node, Tree, build_tree

KEYS = st.integers(1, 999)


def create_branch(color: str, key: int, left: Tree, right: Tree) -> Node:
    return Node(color, left, key, 0, right)


def check_insert(bug: str | None, case: tuple[Tree, int]) -> None:
    red_black_tree.check_insert(bug, (*case, 0))


def create_insertions() -> st.SearchStrategy[tuple[Tree, int]]:
    trees = st.lists(KEYS, max_size=30).map(lambda keys: build_tree([(key, 0) for key in keys]))
    return st.tuples(trees, KEYS)


def create_filtered_insertions() -> st.SearchStrategy[tuple[Tree, int]]:
    colors = st.sampled_from([BLACK, RED])
    trees = st.recursive(
        st.none(), lambda child: st.builds(create_branch, colors, KEYS, child, child), max_leaves=16
    )
    return st.tuples(trees.filter(red_black_tree.is_red_black), KEYS)


WORKLOAD = Workload(
    name="rotation",
    classes={"Leaf": None, "Branch": create_branch, "Red": RED, "Black": BLACK},
    hand_written_functions=[build_tree, create_insertions],
    properties=[
        Property(
            check=check_insert,
            bugs=["right-left rotation swaps subtrees"],
            query="isInsertion",
            create_hand_written=create_insertions,
            create_filtered=create_filtered_insertions,
            get_size=red_black_tree.count_nodes,
        )
    ],
)
