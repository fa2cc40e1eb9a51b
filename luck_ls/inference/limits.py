"""Default limits of the analyses."""

DEFAULT_TIMEOUT = 30.0
DEFAULT_MEGABYTES = 4096
MIN_MEGABYTES = 128
DEFAULT_TOLERANCE = "2%"
DEFAULT_TOP = 20
DEFAULT_TRACES = 10_000
DEFAULT_WHY_TRACES = 5
DEFAULT_SAMPLES = 10_000
DEFAULT_TESTS = 10_000
EXTRA_PI_OUTCOMES = 500
"""Beside ρ, π lists this many more outcomes, since their most probable values may differ."""

MAX_LISTED = 10_000_000
"""Outcomes of one answer."""
