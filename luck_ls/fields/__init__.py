"""The distribution of each field of a query's values, beside the uniform distribution over its solutions."""
