"""Utilities that know nothing of Luck."""
