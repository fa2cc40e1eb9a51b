"""Explores each distinct call once, and records its call summary."""
