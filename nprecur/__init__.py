"""Kernel regression for persistent, possibly nonstationary time series.

The bandwidth is chosen by cross-validation, which Bandi, Corradi and Wilhelm (2016) show to be
optimal whether the regressor is stationary or null recurrent.
"""

__version__ = "0.3.0"

from . import datasets, simulation
from .alerts import BandwidthWarning, ExtrapolationWarning
from .bandwidth.feasible import BandwidthSet
from .evaluation.backtest import backtest
from .evaluation.backtest_results import BacktestResults
from .evaluation.combining import combine
from .evaluation.predictors import PredictorTable, compare_predictors
from .evaluation.scores import ForecastTable, evaluate
from .evaluation.side_by_side import ComparisonTable, compare
from .evaluation.value import economic_value
from .evaluation.value_results import EconomicValue
from .models.autoreg import NPAutoReg
from .models.cross_series import NPRegression
from .models.predictive import NPPredictiveRegression
from .models.saving import load, loads
from .results.autoreg_results import NPAutoRegResults
from .results.forecast import ForecastResults
from .results.ivx import IVXResults, ivx
from .results.linear import LinearTerms
from .results.margins import MarginalEffects
from .results.npresults import NPResults
from .results.prediction import PredictionResults
from .results.predictive_results import NPPredictiveResults
from .results.quantiles import QuantileResults
from .results.recurrence import Recurrence
from .results.verdicts import HypothesisTest, KernelTest

__all__ = [
    "BacktestResults",
    "BandwidthSet",
    "BandwidthWarning",
    "ComparisonTable",
    "EconomicValue",
    "ExtrapolationWarning",
    "ForecastResults",
    "ForecastTable",
    "HypothesisTest",
    "IVXResults",
    "KernelTest",
    "LinearTerms",
    "MarginalEffects",
    "NPAutoReg",
    "NPAutoRegResults",
    "NPPredictiveRegression",
    "NPPredictiveResults",
    "NPRegression",
    "NPResults",
    "PredictionResults",
    "PredictorTable",
    "QuantileResults",
    "Recurrence",
    "backtest",
    "combine",
    "compare",
    "compare_predictors",
    "datasets",
    "economic_value",
    "evaluate",
    "ivx",
    "load",
    "loads",
    "simulation",
]


def __getattr__(name: str) -> object:
    if name == "sklearn":  # an extra, and slow to import
        from importlib import import_module

        return import_module(".sklearn", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
