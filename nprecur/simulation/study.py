"""Running replications, in parallel and repeatably."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Seed, dot
from ..estimators.least_squares import LeastSquares
from ..estimators.oracle import optimality
from ..options import one_of, read_alpha, read_rng, whole_number
from ..progress import Progress, in_parallel
from .designs import Design
from .outcomes import DECILES, MonteCarloResults

MEASURES = ("coverage", "variance_coverage", "optimality", "criterion")
DEFAULT_MEASURES = ("coverage", "optimality", "criterion")
_FIT_OPTIONS = ("bw", "bw_var", "bw_set", "bw_var_set", "cov_type", "cov_kwds")
_PILOT_SAMPLES = 20
Record = dict[str, Any]


class Study(NamedTuple):
    """Everything that a worker needs, besides its seeds."""

    design: Design
    nobs: int
    grid: Floats
    bandwidths: Floats  # where the criterion is traced
    measures: Collection[str]
    alpha: float
    options: dict[str, Any]
    seeds: list[np.random.SeedSequence]


def monte_carlo(
    design: Design,
    nobs: int,
    reps: int = 1000,
    rng: Seed = 0,
    n_jobs: int | None = -1,
    *,
    measure: Collection[str] = DEFAULT_MEASURES,
    alpha: float = 0.05,
    progress: bool = False,
    **model_options: Any,
) -> MonteCarloResults:
    """Fit many samples from a design, and compare the fits with the truth.

    Each replication has its own random stream, so the results do not depend on the workers.

    Parameters
    ----------
    design : Design
        The process to simulate.
    nobs, reps : int
        The rows in each sample, and the number of samples.
    rng : int or Generator
        The seed.
    n_jobs : int
        joblib's number of workers; -1 uses every core. Inside ``joblib.parallel_config("dask")``
        the work goes to the Dask cluster.
    measure : collection of str
        What to record besides errors on the grid: "coverage" and "variance_coverage" of the
        intervals at the regressor's deciles; "optimality", the ratios of Theorem 1, and of
        Theorem 2 if the design has a variance function; and "criterion", for ``plot_cv``.
    alpha : float
        One less the intervals' confidence level.
    progress : bool
        Whether to show a progress bar.
    **model_options
        Options of the design's model or of its ``fit``, such as ``degree`` or ``cov_type``.

    Returns
    -------
    MonteCarloResults
        Tables and plots.
    """
    study = prepare(design, nobs, reps, read_rng(rng), measure, alpha, model_options)
    return next(run([study], n_jobs, progress))


def prepare(
    design: Design,
    nobs: int,
    reps: int,
    rng: np.random.Generator,
    measures: Collection[str] = (),
    alpha: float = 0.05,
    options: dict[str, Any] | None = None,
) -> Study:
    """Check a study's options, and fix its seeds and grids."""
    if not isinstance(design, Design):
        raise TypeError(
            f"design must be a Design, such as paper_design('linear_ar'); got {design!r}."
        )
    nobs = whole_number(nobs, "nobs", 3)
    reps = whole_number(reps, "reps", 2)
    measures = [
        one_of(m, MEASURES, "measure")
        for m in ([measures] if isinstance(measures, str) else measures)
    ]
    pilot_seed, seed = np.random.SeedSequence(rng.integers(1 << 63, size=2)).spawn(2)
    grid = design.grid
    bandwidths = np.empty(0)
    if grid is None or "criterion" in measures:
        generators = [np.random.default_rng(child) for child in pilot_seed.spawn(_PILOT_SAMPLES)]
        x = np.array([x for _, x in design.draws(nobs, generators)])
        low, high = np.quantile(x, [0.05, 0.95])
        grid = np.linspace(low, high, 21) if grid is None else grid
        bandwidths = np.median(x.std(axis=1)) * np.geomspace(min(10 / nobs, 0.02), 5, 25)
    grid = np.array(grid, float).ravel()
    if not len(grid) or not np.isfinite(grid).all():
        raise ValueError("The design's grid must hold one or more finite numbers.")
    return Study(
        design, nobs, grid, bandwidths, measures, read_alpha(alpha), options or {}, seed.spawn(reps)
    )


def run(
    studies: Sequence[Study], n_jobs: int | None, progress: bool
) -> Iterator[MonteCarloResults]:
    """Run several studies through one pool of workers."""
    batches = [batch for study in studies for batch in _batches(study)]
    records: list[Record] = []
    with Progress("Simulating", "fit", sum(len(s.seeds) for s in studies), progress) as bar:
        for batch in in_parallel(_replicate_batch, batches, n_jobs):
            records += batch
            bar.advance(len(batch))
    for study in studies:
        own = records[: len(study.seeds)]
        records = records[len(study.seeds) :]
        yield MonteCarloResults(
            study.grid, study.design.true_mean(study.grid), study.bandwidths, own
        )


def _batches(study: Study) -> Iterator[Study]:
    """Split the seeds by the job's size alone. An autoregression simulates a batch at once."""
    size = max(1, min(125, -(-len(study.seeds) // 8), 2_000_000 // study.nobs))
    for start in range(0, len(study.seeds), size):
        yield study._replace(seeds=study.seeds[start : start + size])


def _replicate_batch(study: Study) -> list[Record]:
    draws = study.design.draws(study.nobs, [np.random.default_rng(seed) for seed in study.seeds])
    return [_replicate(study, y, x) for y, x in draws]


def _replicate(study: Study, y: Floats, x: Floats) -> Record:
    design = study.design
    options = study.options
    model = design.model_of(y, x, **{k: v for k, v in options.items() if k not in _FIT_OPTIONS})
    results = model.fit(**{k: v for k, v in options.items() if k in _FIT_OPTIONS})
    estimate = results.core.estimate
    uncertainty = results.core.uncertainty
    y = model.endog
    x = model.exog[:, 0]
    record: Record = {
        "nonparametric": estimate.mean(study.grid[:, None]),
        "ols": study.grid * dot(x, y) / dot(x, x),
        "ols_with_constant": LeastSquares(y, x)(study.grid),
        "bw": estimate.choice.bw[0],
        "degree": results.degree,
        "leave_out": results.leave_out,
    }
    deciles = np.quantile(x, DECILES) if study.measures else x[:0]
    points = deciles[:, None]
    if "coverage" in study.measures:
        truth = design.true_mean(deciles)
        quantile = uncertainty.errors.quantile(study.alpha)
        for name, corrected in (("default", True), ("plain", False)):
            record[name] = _score(uncertainty.mean(points, corrected).interval(quantile), truth)
    if "variance_coverage" in study.measures:
        band = uncertainty.variance_band(points, study.alpha)
        record["variance"] = _score(band, design.true_variance(deciles))
    if "optimality" in study.measures:
        variance = None if design.variance is None else design.true_variance(x)
        found = optimality(estimate, design.true_mean(x), variance)
        record |= {name: values[0] for name, values in found.items()}
    if "criterion" in study.measures:
        record["criterion"] = [estimate.cv_at((bw,)) for bw in study.bandwidths]
    return record


def _score(interval: tuple[Floats, Floats], truth: Floats) -> Floats:
    lower, upper = interval
    return np.array([(lower <= truth) & (truth <= upper), upper - lower])
