import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from samples import assert_close, bandwidth, build, monthly

import nprecur as npr


def lines(figure):
    return {line.get_label(): line.get_xydata().T for line in figure.axes[0].lines}


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().texts]


def test_the_main_plot_shows_data_curve_band_ols_and_thin_data(model, interface):
    results = build(model, interface, monthly()).fit(0.2)
    figure, ax = plt.subplots()
    assert results.plot(ax) is figure
    y, x, drawn = results.model.endog, results.model.exog[:, 0], lines(figure)
    assert_close(drawn["Data"], [x, y])
    assert_close(drawn["Kernel fit"][1], results.get_curve(200).predicted_mean)
    assert_close(drawn["OLS"][1], np.polyval(np.polyfit(x, y, 1), drawn["OLS"][0]))
    assert_close(drawn["Bias-corrected"][1], results.get_curve(200).conf_int().mean(axis=1))
    assert {"95% band", "Thin data (under 10 rows)"} <= set(legend(figure))


def test_the_other_plots_show_the_results_numbers(model):
    results = build(model, "pandas", monthly(), degree="cv").fit()
    variance = results.get_curve(200).summary_frame()["variance"]
    assert_close(lines(results.plot_variance())["Kernel variance"][1], variance)
    path = results.cv_path.query("degree == 2 and bw < inf")
    assert_close(lines(results.plot_cv())["Degree 2"], path[["bw", "cv"]].T)
    assert "Degree 0" in lines(results.plot_cv(variance=True))
    figure = plt.figure()
    assert results.plot_diagnostics(figure) is figure
    assert_close(
        figure.axes[1].lines[0].get_ydata(), results.resid / np.sqrt(results.predict_variance())
    )


@pytest.mark.parametrize(
    "index", [None, pd.RangeIndex(120), pd.bdate_range("2021-01-04", periods=121).delete(9)]
)
def test_the_fan_chart_and_the_drift(interface, index):
    frame = monthly() if index is None else monthly().set_axis(index)
    results = build("autoreg", interface, frame).fit()
    fan = results.plot_forecast(6, history=10)
    assert_close(lines(fan)["Observed"][1], frame["x"][-10:])
    assert_close(lines(fan)["Forecast"][1, 1:], results.forecast(6))
    assert legend(fan)[2:] == ["95%", "80%", "50%"]
    grid, drift = lines(results.plot_drift())["Kernel fit"]
    assert_close(drift, results.get_curve(200).predicted_mean - grid)


@pytest.mark.parametrize("name", ["S&P_5%#$^~", "$a$ and $\\nonsense$", "a<b>c"])
def test_names_stay_text_in_plots(name):
    results = npr.NPAutoReg(monthly()["x"].rename(name).rename_axis(name)).fit()
    for draw in (
        results.plot,
        results.plot_variance,
        results.plot_diagnostics,
        results.plot_drift,
        results.plot_forecast,
    ):
        picture = io.StringIO()
        with plt.rc_context({"svg.fonttype": "none"}):
            draw().savefig(picture, format="svg")
        assert (
            name.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            in picture.getvalue()
        )


@pytest.mark.parametrize("kernel", ["gaussian", "uniform"])
def test_a_gap_does_not_stretch_the_axis(kernel):
    frame = monthly()
    frame.iloc[5, 1] = 500.0
    results = build("regression", "pandas", frame, kernel=kernel, degree=1).fit()
    assert np.isfinite(bandwidth(results))
    assert np.abs(results.plot().axes[0].get_ylim()).max() < 20


def test_options_of_the_main_plot():
    frame = monthly().assign(g=["a", "b", "b"] * 40)
    results = npr.NPRegression.from_formula("y ~ x + g", frame, lag=1).fit()
    figure = results.plot(regressor="x", at={"g": "a"}, uniform=True, data=False)
    curve = results.get_curve(200, at={"g": "a"})
    assert set(lines(figure)) == {"Kernel fit", "Bias-corrected", "OLS"}
    assert_close(lines(figure)["Kernel fit"][1], curve.predicted_mean)
    assert figure.axes[0].get_title() == "At g = a"
    assert "95% simultaneous band" in legend(figure)
    levels = results.plot(regressor="g").axes[0]
    assert [tick.get_text() for tick in levels.get_xticklabels()] == ["a", "b"]
    assert_close(levels.lines[0].get_ydata(), results.get_curve(regressor="g").predicted_mean)


def test_a_given_bandwidth_is_shown_among_its_neighbours():
    model = build("regression", "pandas", monthly())
    grid, values = lines(model.fit(np.inf).plot_cv())["Degree 0"]
    assert len(grid) == 20
    assert_close(values, list(map(model.cv, grid)))


def test_labels_survive_latex():
    with plt.rc_context({"text.usetex": True}):
        ax = (
            npr.NPRegression(monthly()["y"], monthly()["x"].rename("a_b %"))
            .fit()
            .plot(plt.subplots()[1])
            .axes[0]
        )
        assert r"95\% band" in legend(ax.figure)
        assert ax.get_xlabel().startswith(r"a\_b \%")
