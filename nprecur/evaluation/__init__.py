"""Backtests, the value of forecasts to an investor, and tables that compare predictors."""
