"""Unknowns, constraints and the rules of docs/semantics.md."""
