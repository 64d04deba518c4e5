import hashlib
import os
import tempfile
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

# numba does not notice edits to a cached function's helpers, so key the cache on all of them.
_engine = sorted((Path(__file__).parents[1] / "nprecur" / "sums").rglob("*.py"))
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in _engine)).hexdigest()[:16]
os.environ.setdefault("NUMBA_CACHE_DIR", os.path.join(tempfile.gettempdir(), f"nprecur-{_digest}"))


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
