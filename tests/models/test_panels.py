"""Several units observed over the same dates."""

import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from samples import ar1, assert_close, build, monthly

import nprecur as npr

pytestmark = pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
UNITS = {
    name: monthly(40, seed)[start:]
    for seed, (name, start) in enumerate(zip("abcd", (0, 0, 3, 7), strict=True))
}
PANEL = pd.concat(UNITS, names=["firm", "month"])


def test_no_lag_or_horizon_crosses_a_unit(model):
    built = build(model, "formula", PANEL)
    alone = [build(model, "formula", frame) for frame in UNITS.values()]
    assert_close(built.endog, np.concatenate([each.endog for each in alone]))
    assert_close(built.exog, np.concatenate([each.exog for each in alone]))


def test_blocks_stay_within_a_unit():
    t = PANEL.index.codes[0].astype(int) * 1000 + PANEL.index.codes[1].astype(int)
    y, x = PANEL.to_numpy().T
    assert_close(
        npr.NPRegression(PANEL["y"], PANEL["x"], leave_out=3).cv(0.5),
        naive.cv(y, x, 0.5, leave_out=3, t=t),
    )


def test_every_way_to_name_the_units_agrees(model):
    expected = build(model, "formula", PANEL).fit().bse.to_numpy()
    flat = PANEL.reset_index()
    by_date = flat.sort_values(["month", "firm"])
    for built in (
        build(model, "pandas", PANEL.swaplevel()),
        build(model, "formula", by_date, groups="firm", dates="month"),
        build(model, "formula", by_date, groups="firm"),
        build(model, "formula", flat.set_index("month"), groups="firm"),
        build(model, "arrays", flat, groups=flat["firm"].to_numpy(), dates=flat["month"].array),
    ):
        assert_close(built.fit().bse, expected)


def test_repeated_dates_need_groups(model):
    flat = PANEL.reset_index()
    with pytest.raises(ValueError, match=r"panel.*groups="):
        build(
            model, "formula", flat, dates="month", **({"lag": 0} if model == "regression" else {})
        )
    with pytest.raises(ValueError, match="one for each unit and date"):
        build(model, "formula", pd.concat([flat, flat[:1]]), dates="month", groups="firm")
    with pytest.raises(ValueError, match="groups is missing at position 5"):
        build(model, "formula", flat, dates="month", groups=flat["firm"].mask(flat.index == 5))
    with pytest.raises(ValueError, match=r"diff.*would cross units"):
        npr.NPRegression.from_formula("y ~ x.diff()", PANEL)


def test_every_result_works_and_is_saved(model):
    results = build(model, "formula", PANEL).fit()
    assert "No. Units:,4" in results.summary().as_csv()
    assert str(pickle.loads(pickle.dumps(results)).summary()) == str(results.summary())
    assert results.forecast().index.get_level_values(0).tolist() == list("abcd")
    assert results.test_predictability(99).pvalue <= 0.05
    assert np.isfinite(
        [
            results.ivx().pvalue,
            results.test_cointegration(19).pvalue,
            *results.conf_int(uniform=True).iloc[0],
        ]
    ).all()
    assert len(results.plot_diagnostics().axes) == 4


def test_a_backtest_uses_every_units_past_and_nobodys_future():
    def forecasts(frame):
        return npr.backtest(
            build("predictive", "formula", frame, horizon=2), start="2002-07"
        ).forecasts

    later = PANEL.index.get_level_values("month") > "2002-10"
    first, second = forecasts(PANEL), forecasts(PANEL.mask(np.c_[later, later], -PANEL))
    assert first.index[:5].tolist() == [
        *((name, pd.Period("2002-07")) for name in "abcd"),
        ("a", pd.Period("2002-08")),
    ]
    pd.testing.assert_frame_equal(
        first[:16].drop(columns="actual"), second[:16].drop(columns="actual")
    )
    known = build("predictive", "formula", PANEL.query("month <= '2002-07'"), horizon=2).fit()
    assert_close(first["kernel"][:4], known.forecast())


@pytest.mark.slow
def test_intervals_and_tests_allow_for_unit_and_date_effects():
    def outcome(seed):
        rng = np.random.default_rng(seed)
        x, noise = (
            (
                rng.standard_normal((20, 1))
                + rng.standard_normal(20)
                + [ar1(rng, 20, 0.7) for _ in range(20)]
            ).ravel()
            for _ in "xe"
        )
        results = npr.NPRegression(noise, x, groups=np.arange(400) // 20).fit()
        lower, upper = results.get_prediction(np.quantile(x, [0.2, 0.5, 0.8])).conf_int().T
        return np.mean((lower < 0) & (upper > 0)), results.test_predictability(
            99, seed
        ).pvalue <= 0.05

    coverage, size = np.mean([outcome(seed) for seed in range(150)], axis=0)
    assert 0.9 < coverage < 0.995
    assert size < 0.1


def test_an_index_level_can_be_a_term():
    from statsmodels.datasets import grunfeld

    data = grunfeld.load_pandas().data
    formula = "np.log(invest) ~ s(np.log(value)) + C(firm)"
    indexed = npr.NPRegression.from_formula(formula, data.set_index(["firm", "year"])).fit()
    named = npr.NPRegression.from_formula(formula, data, groups="firm", dates="year").fit()
    assert_close(indexed.linear.params, named.linear.params)
    assert "drifts" not in str(indexed.summary())
