import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import build, monthly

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
