"""Absorbing Markov chains, solved exactly."""
