"""From the user's columns, formula and dates to one aligned sample."""
