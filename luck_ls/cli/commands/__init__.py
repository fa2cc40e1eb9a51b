"""The subcommands. To add one, write a module here that defines `command`, and name it below.

All of them are imported at start-up, so each uses `lazy import` for the library.
"""

NAMES = (
    "check",
    "fmt",
    "eval",
    "dist",
    "fields",
    "profile",
    "traces",
    "why",
    "compare",
    "chain",
    "sample",
    "enumerate",
    "test",
    "tune",
    "completion",
)
"""In the order of `luck --help`."""
