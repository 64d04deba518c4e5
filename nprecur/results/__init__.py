"""Labels on answers: fits, predictions, slopes, tests, summaries and plots."""
