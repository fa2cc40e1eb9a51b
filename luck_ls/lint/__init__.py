"""Expectations and warnings about a query."""
