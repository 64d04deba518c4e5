"""Save a result of each kind in the current format, beside the numbers that it gives."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import nprecur as npr
from nprecur.models.saving import FORMAT_VERSION


def examples():
    data = npr.datasets.load_returns()[:150]
    data.iloc[40, 1] = np.nan
    dated = data.to_timestamp().tz_localize("America/New_York")
    k = 100.0  # noqa: F841 (the formula uses it)
    yield (
        "regression",
        npr.NPRegression.from_formula(
            "ret ~ center(np.log(k * dp))", dated, lag=1, degree="cv"
        ).fit(cov_type="HAC"),
    )
    yield "autoreg", npr.NPAutoReg(data["dp"], kernel="biweight", compact_set=(0.03, 0.06)).fit()
    yield (
        "predictive",
        npr.NPPredictiveRegression(data["ret"].to_numpy(), data["dp"].to_numpy(), horizon=6).fit(
            0.01
        ),
    )
    data["regime"] = np.where(data["rf"] > data["rf"].median(), "dear", "cheap")
    data["size"] = pd.qcut(data["ret"].abs(), 3, labels=["S", "M", "L"])
    yield (
        "mixed",
        npr.NPPredictiveRegression.from_formula(
            "center(ret) ~ np.log(dp) + regime + size", data, horizon=3
        ).fit(),
    )
    yield "lags", npr.NPAutoReg(data["dp"], [1, 3], degree="cv").fit()
    yield "walk", npr.NPAutoReg(data["ret"].cumsum().rename("dp") / 30, "cv").fit()
    formula = "ret ~ s(dp) + s(trend(), by=rf) + lag(ret, 1) + regime"
    yield "terms", npr.NPRegression.from_formula(formula, data, lag=1).fit()
    panel = data.assign(
        unit=np.arange(150) // 50, year=np.arange(150) % 50 + 1950, w=1 + np.arange(150) % 3
    )
    yield (
        "panel",
        npr.NPPredictiveRegression.from_formula(
            "ret ~ dp", panel, groups="unit", dates="year", weights="w"
        ).fit(),
    )


def outputs(results):
    points = [0.04, 0.05]
    if len(results.bw_var) > 1:
        points = {
            "dp": points,
            "regime": "dear",
            "size": ["S", "L"],
            "dp.L1": points,
            "dp.L2": points,
            "dp.L3": points,
            "ret.L1": 0.0,
            "rf": 0.001,
            "trend": 70,
        }
    prediction = results.get_prediction(points).summary_frame()
    numbers = {
        "bandwidths": [*results.bw, *results.bw_var],
        "fit": [
            results.cv,
            results.cv_var,
            results.nobs,
            results.n_visits,
            results.leave_out,
            results.degree,
        ],
        "path": results.cv_path["cv"],
        "fitted": np.asarray(results.fittedvalues)[::15],
        "prediction": prediction.to_numpy(float).ravel(),
        "forecast": results.forecast(),
    }
    labels = [str(label) for label in getattr(results.resid, "index", [])[::50]]
    text = [
        type(results).__name__,
        results.kernel,
        results.cov_type,
        *results.model.exog_names,
        *labels,
    ]
    return {
        "numbers": {name: list(map(float, values)) for name, values in numbers.items()},
        "text": text,
    }


if __name__ == "__main__":
    for name, results in examples():
        stem = Path(__file__).parent / f"v{FORMAT_VERSION}-{name}"
        with stem.with_suffix(".json").open("x", encoding="utf-8") as file:
            json.dump(outputs(results), file, indent=1)
        results.save(stem.with_suffix(".npr"))
        stem.with_suffix(".pickle").write_bytes(pickle.dumps(results))
