"""Monte Carlo studies: the paper's designs and tables, and designs of your own."""

from .designs import (
    AutoregressionDesign,
    Design,
    PredictiveDesign,
    RegressionDesign,
    paper_design,
)
from .outcomes import MonteCarloResults
from .paper_tables import replicate_figures, replicate_table
from .study import monte_carlo

__all__ = [
    "AutoregressionDesign",
    "Design",
    "MonteCarloResults",
    "PredictiveDesign",
    "RegressionDesign",
    "monte_carlo",
    "paper_design",
    "replicate_figures",
    "replicate_table",
]
