"""Distributions as formulas in their weights, and the search for weights that meet a target."""
