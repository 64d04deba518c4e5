"""Kernel regression for persistent, possibly nonstationary time series.

The bandwidth is chosen by cross-validation, which Bandi, Corradi and Wilhelm (2016) show to be
optimal whether the regressor is stationary or null recurrent.
"""

__version__ = "0.2.0"

from . import datasets, simulation
from .alerts import BandwidthWarning, ExtrapolationWarning
from .bandwidth.feasible import BandwidthSet
from .evaluation.backtest import BacktestResults, backtest
from .evaluation.compare import PredictorTable, compare_predictors
from .evaluation.value import EconomicValue, economic_value
from .models.autoreg import NPAutoReg
from .models.cross_series import NPRegression
from .models.predictive import NPPredictiveRegression
from .models.saving import load, loads
from .results.autoreg_results import NPAutoRegResults
from .results.forecast import ForecastResults
from .results.hypotheses import KernelTest
from .results.ivx import IVXResults, ivx
from .results.margins import MarginalEffects
from .results.npresults import NPResults
from .results.prediction import PredictionResults
from .results.predictive_results import NPPredictiveResults
from .results.recurrence import Recurrence

__all__ = [
    "BacktestResults",
    "BandwidthSet",
    "BandwidthWarning",
    "EconomicValue",
    "ExtrapolationWarning",
    "ForecastResults",
    "IVXResults",
    "KernelTest",
    "MarginalEffects",
    "NPAutoReg",
    "NPAutoRegResults",
    "NPPredictiveRegression",
    "NPPredictiveResults",
    "NPRegression",
    "NPResults",
    "PredictionResults",
    "PredictorTable",
    "Recurrence",
    "backtest",
    "compare_predictors",
    "datasets",
    "economic_value",
    "ivx",
    "load",
    "loads",
    "simulation",
]
