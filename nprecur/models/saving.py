"""Models and results as plain, versioned state.

The state holds the data and the decisions that were made about them, never the classes that
compute with them. docs/saving.md describes it. To change it, raise `FORMAT_VERSION` and upgrade
older states in `_upgrade`; the files in tests/saved must always load.
"""

import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..bandwidth.search import Choice, Request
from ..results.fitted import Fitted
from ..results.problem import Problem
from ..sample.formula import split_formula
from ..sample.observations import Observations
from ..sample.spacing import Spacing
from ..sample.terms import Term
from ..sample.timeaxis import TimeAxis
from ..sample.variables import Variable
from . import archive
from .archive import State

FORMAT_VERSION = 2
MODELS: dict[str, Any] = {}  # each model enters its class here


class _Model(Protocol):
    problem: Problem

    @property
    def keywords(self) -> dict[str, object]: ...


def pack(state: State) -> bytes:
    """Encode a state in the current format."""
    return archive.pack(state, FORMAT_VERSION)


def load(path: str | os.PathLike[str]) -> Any:
    """Read results that ``save`` wrote.

    A file can name modules to import and a formula to evaluate, so load only files you trust.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    NPResults
        The results, with their model.

    Raises
    ------
    ValueError
        If the file is damaged, is not nprecur's, or comes from a newer version.
    """
    return archive.unpack(Path(path).read_bytes(), FORMAT_VERSION, repr(str(path)), rebuild)


def loads(content: bytes) -> Any:
    """Read a saved file's content. Pickles of models and results call this.

    Parameters
    ----------
    content : bytes
        What `load` would read.

    Returns
    -------
    NPResults or Model
        The object that was stored.
    """
    return archive.unpack(content, FORMAT_VERSION, "The content", rebuild)


loads.__module__ = "nprecur"  # Pickles refer to this name, so it must be one that never moves.


def state_of(model: _Model, fitted: Fitted | None, in_memory: bool = False) -> State:
    """Describe a model, or one of its fits."""
    data = model.problem.frame.data
    axis = data.axis
    response = data.response and vars(data.response)
    if response and not in_memory and not archive.can_store(response):
        response = {"code": response["code"], "columns": {}}  # only a backtest will miss the rest
    return {
        "model": next(c.__name__ for c in type(model).__mro__ if c in MODELS.values()),
        "options": model.keywords,
        "endog": data.endog,
        "exog": None if model.problem.frame.autoregressive else data.exog,
        "endog_name": data.endog_name,
        "regressors": [
            variable._asdict() | {"term": variable.term and vars(variable.term)}
            for variable in data.variables
        ],
        "labelled": data.labelled,
        "subset": data.subset,
        "formula": data.formula,
        "response": response,
        "time": {
            "labels": axis.labels,
            "periods": axis.periods,
            "unit": axis.spacing.unit,
            "step": axis.spacing.step,
            "description": axis.description,
            "objection": axis.objection,
            "is_cross_section": axis.is_cross_section,
        },
        "fit": fitted and _fit_state(fitted),
    }


def _fit_state(fitted: Fitted) -> State:
    estimate = fitted.estimate
    uncertainty = fitted.uncertainty
    variance = estimate.variance_curve.choice
    return {
        "leave_out": estimate.regression.selector.leave_out,
        "mean": estimate.choice._asdict() | {"set": estimate.mean_request.bounds},
        "variance": variance._asdict() | {"set": estimate.variance_request.bounds},
        "cov_type": uncertainty.cov_type,
        "maxlags": uncertainty.maxlags if uncertainty.cov_type == "HAC" else None,
    }


def rebuild(state: State, version: int = FORMAT_VERSION) -> object:
    """Turn a state back into a model, or into results."""
    state = _upgrade(state, version)
    time = state["time"]
    fit = state["fit"]
    axis = TimeAxis(
        time["labels"],
        time["periods"],
        Spacing(time["unit"], time["step"]),
        time["description"],
        time["objection"],
        time["is_cross_section"],
    )
    data = Observations(
        state["endog"],
        (state["endog"] if state["exog"] is None else state["exog"]).reshape(
            len(state["endog"]), -1
        ),
        state["endog_name"],
        tuple(
            Variable(**regressor | {"term": regressor["term"] and Term(**regressor["term"])})
            for regressor in state["regressors"]
        ),
        axis,
        state["labelled"],
        state["formula"],
        state["response"] and Term(**state["response"]),
        state["subset"],
    )
    model = MODELS[state["model"]].from_observations(data, state["options"])
    if fit is None:
        return model
    regression = model.problem.regression
    regression.settings = regression.settings._replace(leave_out=fit["leave_out"])
    requests = _request(fit["mean"]), _request(fit["variance"])
    return model.carry_out(*requests, fit["cov_type"], fit["maxlags"])


def _request(saved: State) -> Request:
    def as_tuple(bw: float | tuple[float, ...]) -> tuple[float, ...]:
        return tuple(np.ravel(bw).tolist())

    tried = {degree: list(map(as_tuple, each)) for degree, each in saved["tried"].items()}
    bounds = tuple(map(tuple, np.reshape(saved["set"], (-1, 2)).tolist()))
    return Request(bounds, choice=Choice(saved["degree"], as_tuple(saved["bw"]), tried))


def _upgrade(state: State, version: int) -> State:
    """Bring an older state to the current format."""
    if version < 2:
        state["regressors"] = [{"name": state["exog_name"], "term": state["term"]}]
        state["response"] = None
        if state["formula"]:
            left, right = split_formula(state["formula"])
            code = left or right[0]
            if not Term(code, {}, {"np": np}).is_row_wise:
                state["response"] = {"code": code, "columns": {}}
    return state
