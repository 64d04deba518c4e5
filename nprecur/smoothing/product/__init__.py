"""Local fits with a product kernel, for several regressors or a category."""
