"""Kernels, kernel sums and local polynomial fits on arrays. All compiled code lives here."""
