import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["regression", "autoreg", "predictive"])
def model(request):
    return request.param


@pytest.fixture(params=["arrays", "pandas", "formula"])
def interface(request):
    return request.param


@pytest.fixture
def data_folder():
    if "NPRECUR_DATA" not in os.environ:
        pytest.skip("set NPRECUR_DATA to the folder with the publishers' data files")
    return Path(os.environ["NPRECUR_DATA"])


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "pyplot" in vars(matplotlib):
        matplotlib.pyplot.close("all")
