"""The cross-validation criterion, feasible sets and the global search, on arrays."""
