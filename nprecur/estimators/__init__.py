"""Estimators of the mean and variance, on arrays."""
