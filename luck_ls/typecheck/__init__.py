"""Includes, names, types, classes and pattern coverage."""
