"""The shared choice graph of a query, and the folds over it."""
