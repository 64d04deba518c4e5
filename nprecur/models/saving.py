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
from ..kinds import Effect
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

FORMAT_VERSION = 3
MODELS: dict[str, Any] = {}  # each model enters its class here


class _Model(Protocol):
    problem: Problem

    @property
    def keywords(self) -> dict[str, object]: ...

    @property
    def observations(self) -> Observations: ...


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
    data = model.observations
    axis = data.axis
    response = data.response and vars(data.response)
    if response and not in_memory and not archive.can_store(response):
        response = {"code": response["code"], "columns": {}}  # only a backtest will miss the rest
    return {
        "model": next(c.__name__ for c in type(model).__mro__ if c in MODELS.values()),
        "options": model.keywords,
        "endog": data.endog,
        "exog": data.exog,
        "weights": data.weights,
        "effects": [effect._asdict() for effect in data.effects],
        "source": data.source if in_memory or archive.can_store(data.source) else None,
        "chooses_lags": getattr(model, "chooses_lags", False),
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
            "is_panel": axis.is_panel,
            "column": axis.column,
        },
        "fit": fitted and _fit_state(fitted),
    }


def _fit_state(fitted: Fitted) -> State:
    estimate = fitted.estimate
    return {
        "leave_out": estimate.regression.block,
        "mean": _request_state(estimate.mean_request, estimate.choice),
        "variance": _request_state(estimate.variance_request, estimate.variance.choice),
        "cov_type": fitted.cov_type,
        "maxlags": getattr(fitted.errors, "maxlags", None) if fitted.cov_type == "HAC" else None,
    }


def _request_state(request: Request, choice: Choice) -> State:
    return _choice_state(choice) | {"set": request.bounds, "chose_degree": request.degree is None}


def _choice_state(choice: Choice) -> State:
    return choice._asdict() | {"parts": list(map(_choice_state, choice.parts))}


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
        time["is_panel"],
        time["column"],
    )
    data = Observations(
        state["endog"],
        state["exog"],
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
        state["weights"],
        tuple(Effect(**effect) for effect in state["effects"]),
        state["source"],
    )
    model = MODELS[state["model"]].from_observations(data, state["options"])
    if state["chooses_lags"]:
        model.chooses_lags = True
    if fit is None:
        return model
    model.problem.regression.saved_block = fit["leave_out"]
    requests = _request(fit["mean"]), _request(fit["variance"])
    return model.carry_out(*requests, fit["cov_type"], fit["maxlags"])


def _request(saved: State) -> Request:
    choice = _choice(saved)
    bounds = tuple(map(tuple, np.reshape(saved["set"], (-1, 2)).tolist()))
    return Request(
        bounds, None if saved["chose_degree"] else choice.degree, choice.adaptive, choice=choice
    )


def _choice(saved: State) -> Choice:
    def as_tuple(bw: float | tuple[float, ...]) -> tuple[float, ...]:
        return tuple(np.ravel(bw).tolist())

    tried = {degree: list(map(as_tuple, each)) for degree, each in saved["tried"].items()}
    parts = tuple(map(_choice, saved["parts"]))
    return Choice(
        saved["degree"],
        as_tuple(saved["bw"]),
        tried,
        saved["adaptive"],
        saved["change_from"],
        parts,
        saved["rougher"],
    )


def _upgrade(state: State, version: int) -> State:
    """Bring an older state to the current format."""
    if version < 2:
        state["regressors"] = [{"name": state["exog_name"], "term": state["term"]}]
        state["response"] = None
        if state["formula"]:
            left, right, _ = split_formula(state["formula"], {"s": callable})
            code = left or right[0]
            if not Term(code, {}, {"np": np}).is_row_wise:
                state["response"] = {"code": code, "columns": {}}
    if version < 3:
        size = len(state["endog"])
        if state["exog"] is None:  # An autoregression listed its series as a regressor.
            state |= {"exog": np.empty((size, 0)), "regressors": []}
        else:
            state["exog"] = state["exog"].reshape(size, -1)
        state |= {"weights": None, "effects": [], "source": None, "chooses_lags": False}
        state["time"] |= {"is_panel": False, "column": None}
        for name in ("mean", "variance") if state["fit"] else ():
            chose_degree = name == "mean" and state["options"]["degree"] == "cv"
            state["fit"][name] |= {
                "adaptive": False,
                "change_from": None,
                "parts": [],
                "rougher": None,
                "chose_degree": chose_degree,
            }
    return state
