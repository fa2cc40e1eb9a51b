"""The graph as a weighted tree grammar, and folds over it."""
