"""The three models, their results, and saving."""
