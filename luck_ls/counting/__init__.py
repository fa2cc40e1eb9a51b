"""Counting, ordering and sampling the solutions of a predicate: `uniform`, `matches` and enumeration."""
