"""Models and results as plain, versioned state.

The state holds the data and the decisions that were made about them, never the classes that
compute with them. docs/saving.md describes it. To change it, raise `FORMAT_VERSION` and upgrade
older states in `_upgrade`; the files in tests/saved must always load.
"""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..bandwidth.selection import Choice, Request
from ..sample.formula import split_formula
from ..sample.observations import Observations
from ..sample.spacing import Spacing
from ..sample.terms import Term
from ..sample.timeaxis import TimeAxis
from ..sample.variables import Variable
from . import archive
from .archive import State

if TYPE_CHECKING:
    from .base import Model
    from .results import NPResults

FORMAT_VERSION = 2


class Stored:
    """Makes `pickle` and `copy.deepcopy` go through the plain state."""

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return loads, (archive.pack(_state(self), FORMAT_VERSION),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        # The arrays are never written to, so the copy can share them, and local functions too.
        return _rebuild(_state(self, in_memory=True), FORMAT_VERSION)


def save(results: "NPResults", path: str | os.PathLike[str]) -> None:
    """Write results to a file, all at once or not at all."""
    content = archive.pack(_state(results), FORMAT_VERSION)
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {str(path)!r}: its folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
    return archive.unpack(Path(path).read_bytes(), FORMAT_VERSION, repr(str(path)), _rebuild)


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
    return archive.unpack(content, FORMAT_VERSION, "The content", _rebuild)


loads.__module__ = "nprecur"  # Pickles refer to this name, so it must be one that never moves.


def _state(stored: Any, in_memory: bool = False) -> State:
    model: Model[Any] = getattr(stored, "model", stored)
    data, axis = model._data, model._data.axis
    response = data.response and vars(data.response)
    if response and not in_memory and not archive.can_store(response):
        response = {"code": response["code"], "columns": {}}  # only a backtest will miss the rest
    return {
        "model": next(
            c.__name__ for c in type(model).__mro__ if c.__module__.startswith("nprecur.")
        ),
        "options": model._keywords(),
        "endog": data.endog,
        "exog": None if data.exog is data.endog else data.exog,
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
        "fit": None if stored is model else _fit_state(stored),
    }


def _fit_state(results: "NPResults") -> State:
    def searched(choice: Choice, request: Request) -> State:
        return {
            "bw": choice.bw,
            "set": request.bounds,
            "degree": choice.degree,
            "tried": choice.tried,
        }

    estimate = results._estimate
    return {
        "leave_out": results.leave_out,
        "mean": searched(estimate.mean_choice, estimate.mean_request),
        "variance": searched(estimate.variance_choice, estimate.variance_request),
        "cov_type": results.cov_type,
        "maxlags": results._uncertainty.maxlags if results.cov_type == "HAC" else None,
    }


def _rebuild(state: State, version: int) -> Any:
    from .autoreg import NPAutoReg
    from .predictive import NPPredictiveRegression
    from .regression import NPRegression

    kinds: dict[str, Any] = {
        k.__name__: k for k in (NPRegression, NPAutoReg, NPPredictiveRegression)
    }
    state = _upgrade(state, version)
    time, fit = state["time"], state["fit"]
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
        state["endog"] if state["exog"] is None else state["exog"],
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
    model = kinds[state["model"]]._from_observations(data, **state["options"])
    if fit is None:
        return model
    model._regression.leave_out = fit["leave_out"]
    mean, variance = (
        Request(s["bw"], s["set"], s["degree"], s["tried"]) for s in (fit["mean"], fit["variance"])
    )
    return model._fit(mean, variance, fit["cov_type"], fit["maxlags"])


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
