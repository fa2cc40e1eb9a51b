"""The distribution of a feature, as a fold over the grammar."""
