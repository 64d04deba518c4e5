import numpy as np
import pytest
from samples import assert_close, mixed

import nprecur as npr

checks = pytest.importorskip("sklearn.utils.estimator_checks")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_scikit_learns_checks():
    outcomes = checks.check_estimator(npr.sklearn.KernelRegressor())
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 30


def test_it_is_the_same_fit_and_ignores_constant_features():
    y, _, x = mixed("cc")
    padded = np.insert(x, 1, 7.0, axis=1)
    assert_close(
        npr.sklearn.KernelRegressor().fit(padded, y).predict(padded),
        npr.NPRegression(y, x).fit().fittedvalues,
    )
