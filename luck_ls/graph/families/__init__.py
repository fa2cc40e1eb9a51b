"""Call families: calls that differ in one integer, explored once and solved with array operations.

In `bst size low high`, every width `high - low` makes the same choices. The family builder explores the call
with that width as a symbolic *parameter*, so its graph has a few nodes for each `size`, whatever the range.
A number of a family is a vector over the parameter. The graph gives bounds, and no values.
"""
