"""Searches for the bandwidth that minimises any objective, on arrays."""
