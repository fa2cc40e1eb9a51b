"""Size limits for source text. docs/limits.md states the same values."""

from luck_ls.util.runtime_limits import RECURSION_LIMIT, RuntimeLimitOverride

MAX_CHARACTERS = 2_000_000
"""Per file or query."""
MAX_DECLARATIONS = 30_000
MAX_SYNTAX_ERRORS = 1_000
"""Parsing of a file stops after this many syntax errors."""
MAX_TOKENS = 200_000
"""Per declaration or query."""
MAX_NESTING = 25_000
"""Syntax tree depth of one declaration. Each operator of a chain adds a level."""
MAX_TYPE_SIZE = 2_000
MAX_PATTERN_SIZE = 500
MAX_CASE_TESTS = 100_000
MAX_SPECIALISATIONS = 200
"""Distinct type instantiations of one function."""

_FRAMES_PER_LEVEL = 10


def allow_deep_recursion() -> RuntimeLimitOverride:
    """Raises the recursion limit enough to traverse a tree of depth `MAX_NESTING`.

    Only Python-to-Python calls are safe at that depth, because they use no C stack: recurse in a loop or a
    list comprehension, never through a generator or `map`.
    """
    return RuntimeLimitOverride((RECURSION_LIMIT, MAX_NESTING * _FRAMES_PER_LEVEL))
