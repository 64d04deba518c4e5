import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import build, monthly

from nprecur.lazy import cached_property
from nprecur.sums.compiling import compiled_once

ROOT = Path(__file__).parents[2]
SETUP = """
import numpy as np, nprecur as npr
rng = np.random.default_rng(0)
x = rng.standard_normal({rows}).cumsum()
y = np.sin(x) + rng.standard_normal(len(x))
def fit():
    models = npr.NPRegression(y, x), npr.NPAutoReg(x), npr.NPPredictiveRegression(y, x, horizon=2)
    return [model.fit().cv for model in models]
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run(code, **environment):
    command = [sys.executable, "-c", code]
    finished = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment, timeout=300
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


@pytest.mark.slow
def test_it_works_where_no_cache_can_be_written():
    # Permissions do not bind a superuser, so refuse the writes where numba tests for them.
    deny = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""
    report = (
        "from nprecur.sums.sweep import kernel_sums\nprint(fit(), kernel_sums.stats.cache_path)"
    )
    cached, uncached = (
        run(start + SETUP.format(rows=100) + report).rsplit("] ") for start in ("", deny)
    )
    assert uncached == [cached[0], "None"]


@posix_only
def test_fit_then_fork_then_fit():
    forking = """
import multiprocessing
before = fit()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print([pool.apply(fit) for _ in range(2)] == [before] * 2 and fit() == before)
"""
    assert run(SETUP.format(rows=30_000) + forking) == "True"


@pytest.mark.parametrize("rows", [300, 25_000])
def test_four_threads_can_share_a_model(model, rows):
    frame = monthly(rows).reset_index(drop=True)

    def work(built):
        return built.fit().get_curve(5).summary_frame().to_numpy(float)

    expected = work(build(model, "formula", frame))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(work, [build(model, "formula", frame)] * 8):
            np.testing.assert_array_equal(found, expected)


@posix_only
def test_ctrl_c_stops_a_long_fit_and_leaves_the_package_usable():
    interrupted = """
npr.NPRegression(y[:99], x[:99], leave_out=3).fit()
model = npr.NPRegression(y, x, leave_out=1000)  # takes half a minute
try:
    print("fitting", flush=True)
    model.fit()
except KeyboardInterrupt:
    print(npr.NPRegression(y[:99], x[:99]).fit().nobs)
"""
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", code + SETUP.format(rows=1_000_000) + interrupted]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as child:
        try:
            assert child.stdout.readline() == "fitting\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(2)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=15)[0] == "99\n"
        finally:
            child.kill()


PROBE = """
import numpy as np
from nprecur.sums.engines import engine_for
from nprecur.sums.interface import Rows
from nprecur.sums.kernels import KERNELS
from nprecur.timeline import Timeline
engine = engine_for(Rows(np.arange(3.0)[:, None], ("continuous",), Timeline(3)), KERNELS["uniform"])
print(round(engine.mass((1.5,), np.ones((1, 1)))[0], 6))
"""


@pytest.mark.slow
def test_the_cache_follows_a_change_to_a_helper_and_survives_damage(tmp_path):
    shutil.copytree(ROOT / "nprecur", tmp_path / "nprecur", ignore=shutil.ignore_patterns("__py*"))

    def probe():
        command = [sys.executable, "-c", PROBE]
        finished = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        return finished.stdout.strip(), "is compiling" in finished.stderr

    assert [probe(), probe()] == [("3.0", True), ("3.0", False)]
    helper = tmp_path / "nprecur" / "sums" / "kernels.py"
    helper.write_text(helper.read_text("utf-8").replace("(1 - squared)), 0.0)", "2.0), 0.0)"))
    assert probe() == ("6.0", True)
    for index in (tmp_path / "nprecur").rglob("*.nbi"):
        index.write_bytes(b"")
    assert [probe(), probe()] == [("6.0", True), ("6.0", False)]


def test_without_the_compiler_a_fit_says_why():
    code = "import nprecur\ntry: nprecur.NPRegression([1, 3, 2, 5], [1, 2, 4, 3]).fit()\n"
    message = run(code + "except RuntimeError as error: print(error)", NUMBA_DISABLE_JIT="1")
    assert "Unset NUMBA_DISABLE_JIT" in message


def test_a_strided_column_cannot_reach_unchecked_code():
    first = compiled_once(first_two)
    assert first(np.arange(4.0)) == 1
    with pytest.raises(TypeError, match="contiguous"):
        first(np.arange(4.0)[::2])


def first_two(values):
    return values[0] + values[1]


def test_one_threads_lazy_attribute_does_not_hold_up_anothers():
    both = threading.Barrier(2, timeout=10)

    class Lazy:
        place = cached_property(lambda self: both.wait())

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda each: each.place, [Lazy(), Lazy()])) == [0, 1]


def test_the_limit_on_threads_reaches_scipys_blas():
    code = """
from nprecur.blas import one_blas_thread
from threadpoolctl import threadpool_info
with one_blas_thread():
    import scipy.optimize
    print({pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"})
"""
    assert run(code, OPENBLAS_NUM_THREADS="2") == "{1}"


@posix_only
def test_a_study_runs_without_standard_error_and_on_any_backend():
    code = """
import sys, joblib, nprecur as npr
sys.stderr = None
design = npr.simulation.paper_design("linear_coint")
with joblib.parallel_config("multiprocessing"):
    print(len(npr.simulation.monte_carlo(design, 50, 4, n_jobs=2, progress=True).replications))
"""
    assert run(code) == "4"
