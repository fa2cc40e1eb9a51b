"""Smaller graphs that answer fewer questions, for queries whose shared graph is too large."""
