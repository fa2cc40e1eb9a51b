"""Size limits of the exact tree and chain solvers. docs/limits.md states them."""

from typing import NamedTuple

MAX_TREE_NODES = 1_000_000
MAX_TREE_DEPTH = 1_000
MAX_CHAIN_STATES = 1_000_000
MAX_MERGED_STATES = 200_000
MAX_SEARCH_STATES = 20_000
MAX_RUN_STEPS = 200_000


class ChainLimits(NamedTuple):
    max_tree_nodes: int = MAX_TREE_NODES
    max_merged_states: int = MAX_MERGED_STATES
    max_search_states: int = MAX_SEARCH_STATES
    """The limit on merged states for each B that the search for the best `hopeless:B` tries."""


DEFAULT_CHAIN_LIMITS = ChainLimits()


class ChainLimitError(Exception):
    """A limit was exceeded. The message is a clause that names the limit."""
