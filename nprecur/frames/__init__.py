"""A sample as one model sees it: its lags, its terms and their names."""
