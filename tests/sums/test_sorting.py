import naive
import numpy as np
import pytest
from samples import assert_close, sine_sample

from nprecur import NPRegression
from nprecur.sums import line
from nprecur.sums.sorting import sort_with_order, unsort

SIZE = 450_000  # past the size that one thread handles
MAKERS = {
    "normal": lambda rng: rng.standard_normal(SIZE),
    "cauchy": lambda rng: rng.standard_cauchy(SIZE),
    "values that differ in their last bits": lambda rng: (
        rng.choice([1.0, 7.0], SIZE) + rng.random(SIZE) / 1e13
    ),
    "ties": lambda rng: rng.integers(5, size=SIZE) * 1e9,
    "nearly constant": lambda rng: np.where(
        rng.random(SIZE) < 1e-4, rng.standard_normal(SIZE), 2.0
    ),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_long_arrays_are_sorted(kind):
    x = MAKERS[kind](np.random.default_rng(0))
    values, order = sort_with_order(x)
    np.testing.assert_array_equal(values, np.sort(x))
    np.testing.assert_array_equal(unsort(values, order), x)


def test_a_long_sample_of_few_values_is_fitted_by_its_group_means():
    rng = np.random.default_rng(0)
    group = rng.integers(5, size=SIZE)
    y = group**2 + rng.standard_normal(SIZE)
    means = np.bincount(group, y) / np.bincount(group)
    assert_close(NPRegression(y, group, degree=1).fit(0.01).fittedvalues, means[group])


@pytest.mark.parametrize("kernel", ["gaussian", "triangular"])
@pytest.mark.parametrize("leave_out", [0, 3])
def test_a_pass_shared_by_two_threads_is_exact_at_the_join(kernel, leave_out):
    y, x = sine_sample("stationary", SIZE)
    t, rows = np.arange(SIZE), x.argsort()[[0, SIZE // 2 - 1, SIZE // 2, -1]]
    results = NPRegression(y, x, kernel=kernel, degree=1, leave_out=leave_out).fit(0.1)
    left_out = [
        naive.weights(x, x[j], 0.1, kernel, 1, abs(t - j) > leave_out, nearest=True) @ y
        for j in rows
    ]
    assert_close(results.resid_cv[rows], y[rows] - left_out)
    assert_close(results.fittedvalues[rows], naive.fit(y, x, x[rows], 0.1, kernel, 1))
    assert_close(results.cv, np.mean(results.resid_cv**2))


@pytest.mark.parametrize("kind", ["normal", "cauchy", "ties"])
def test_a_search_guided_by_cells_ends_where_an_exact_one_does(kind, monkeypatch):
    rng = np.random.default_rng(0)
    x = MAKERS[kind](rng)[:60_000]
    y = np.sin(x) + rng.standard_normal(len(x))
    guided = NPRegression(y, x, degree=0, leave_out=0).fit()
    monkeypatch.setattr(line, "FEWEST_ROWS", np.inf)
    assert_close(guided.cv, NPRegression(y, x, degree=0, leave_out=0).fit().cv, 1e-7)
