"""Other packages' fits, each with its own choice of smoothness. Each gives seconds first."""

import importlib.util
import shutil
import subprocess
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from harness import seconds
from inputs import sine

import nprecur as npr


def kernelreg(y, x):
    from statsmodels.nonparametric.kernel_regression import KernelReg

    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        peer = KernelReg(y, x, "c" * x.shape[1], reg_type="lc")
        peer.fit()
    return time.perf_counter() - start, abs(peer.bw)


def kernelsmooth(y, x):
    from kernelsmooth import KernelRegression

    def once():
        start, peer = time.perf_counter(), KernelRegression("lscv")
        peer.fit(x, y)
        peer.predict(x)
        return time.perf_counter() - start, np.ravel(peer.bandwidth)

    return min((once() for _ in range(3)), key=lambda outcome: outcome[0])


def in_r(job, *columns, timeout=None):
    """Run one job of np_fit.R, and return its seconds and its numbers."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.csv")
        np.savetxt(path, np.column_stack(columns), delimiter=",")
        command = ["Rscript", Path(__file__).with_name("np_fit.R"), job, path]
        output = subprocess.check_output(command, text=True, timeout=timeout)
    took, *numbers = map(float, output.split())
    return took, np.array(numbers)


def r_np(y, x):
    return in_r("npreg", y, x)


def r_mgcv(y, x):
    return in_r("gam", y, x)


def spline(y, x):
    from mgcv_rust import Gam

    return Gam(k_default=20).fit(x.reshape(len(x), -1), y)


def mgcv_rust(y, x):
    return seconds(lambda: spline(y, x).predict(x))[0], spline(y, x).predict(x)


def npqreg(y, x, levels):
    """On a few samples it runs for many minutes. Those give NaN."""
    try:
        took, values = in_r("npqreg", y, x, np.resize(levels, len(y)), timeout=30)
    except subprocess.TimeoutExpired:
        return np.nan, np.full((len(y), len(levels)), np.nan)
    return took, values.reshape(len(levels), -1).T


def quantreg(y, x, levels):
    from statsmodels.regression.quantile_regression import QuantReg

    start, model = time.perf_counter(), QuantReg(y, np.vander(x, 2))
    fits = np.transpose([model.fit(level).fittedvalues for level in levels])
    return time.perf_counter() - start, fits


@cache
def installed():
    """Return the kernel peers that can run here, by name."""
    found = {"KernelReg": kernelreg}
    if importlib.util.find_spec("kernelsmooth"):
        found["kernelsmooth"] = kernelsmooth
    probe = ["Rscript", "-e", "library(np)"]
    if shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode:
        found["R np"] = r_np
    return found


def regret(y, x, bw):
    """Return the share by which the criterion at a peer's bandwidths exceeds that at ours."""
    model = npr.NPRegression(y, x, degree=0, leave_out=0)
    return model.cv(bw) / model.fit().cv - 1


@cache
def kernelreg_unit():
    """Return the seconds of one KernelReg fit of 1,000 rows, the least of two designs."""
    samples = sine(1000, 1.0, 101), sine(1000, 0.9, 101)
    return min(kernelreg(y, x[:, None])[0] for y, x in samples)
