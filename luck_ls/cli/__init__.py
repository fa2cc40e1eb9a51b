"""The luck command."""
