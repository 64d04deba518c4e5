"""Standard errors, bands, recurrence and simulated paths, on arrays."""
