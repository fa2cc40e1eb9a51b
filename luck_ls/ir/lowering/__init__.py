"""Lowers a checked program to core terms. Each function raises LuckError if reachable code has an error."""

from luck_ls.ir.lowering.entries import lower_expression, lower_feature, lower_property, lower_query

__all__ = ["lower_expression", "lower_feature", "lower_property", "lower_query"]
