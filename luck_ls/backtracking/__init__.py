"""Strategies, their Markov chains, and distances."""
