"""The paper's Tables 1-4 and Figures 1 and 2."""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..arrays import Seed
from ..options import read_rng, whole_number
from ..report import plots
from .designs import PAPER_DESIGNS, paper_design
from .outcomes import PAPER_STATISTICS
from .study import prepare, run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = (
    "Linear autoregression",
    "Nonlinear autoregression",
    "Linear cointegrating regression",
    "Nonlinear cointegrating regression",
)
_PAPER_ESTIMATOR = {"degree": 0, "leave_out": 0}


def replicate_table(
    table: int,
    reps: int = 1000,
    rng: Seed = 0,
    n_jobs: int | None = -1,
    *,
    progress: bool = False,
    **model_options: Any,
) -> pd.DataFrame:
    """Recompute one of the paper's tables, beside its published values.

    Parameters
    ----------
    table : {1, 2, 3, 4}
        The table's number.
    reps, rng, n_jobs, progress
        As in `monte_carlo`.
    **model_options
        Changes to the paper's estimator, which is ``degree=0, leave_out=0``.

    Returns
    -------
    DataFrame
        Indexed by ``T``, ``rho`` and ``estimator``. For each of ``bias``, ``stdev`` and ``rmse``
        it has our value, the published one (suffix ``_paper``), our Monte Carlo error (``_se``)
        and whether the two agree within the tolerance for 1,000 replications (``_agrees``).
    """
    if whole_number(table, "table", 1, " and at most 4") > len(PAPER_DESIGNS):
        raise ValueError(f"table must be 1, 2, 3 or 4; got {table}.")
    name = PAPER_DESIGNS[table - 1]
    generator = read_rng(rng)
    with files(__package__).joinpath("paper_tables.csv").open(encoding="utf-8") as file:
        published = pd.read_csv(file, index_col=["design", "T", "rho", "estimator"]).xs(name)
    cells = published.index.droplevel("estimator").unique()
    options = _PAPER_ESTIMATOR | model_options
    studies = [
        prepare(paper_design(name, rho), nobs, reps, generator, options=options)
        for nobs, rho in cells
    ]

    rows = {}
    for (nobs, rho), outcome in zip(cells, run(studies, n_jobs, progress), strict=True):
        for estimator in ("nonparametric", "ols"):
            ours = outcome.statistics.loc[estimator]
            errors = outcome.standard_errors(estimator)
            theirs = published.loc[nobs, rho, estimator]
            row = {}
            for statistic in PAPER_STATISTICS:
                difference = abs(ours[statistic] - theirs[statistic])
                row[statistic] = ours[statistic]
                row[f"{statistic}_paper"] = theirs[statistic]
                row[f"{statistic}_se"] = errors[statistic]
                row[f"{statistic}_agrees"] = difference <= _tolerance(
                    estimator, statistic, theirs[statistic]
                )
            rows[nobs, rho, estimator] = row
    return pd.DataFrame.from_dict(rows, "index").rename_axis(published.index.names)


def replicate_figures(
    reps: int = 1000,
    rng: Seed = 0,
    n_jobs: int | None = -1,
    *,
    progress: bool = False,
    **model_options: Any,
) -> tuple["Figure", "Figure"]:
    """Redraw the paper's Figures 1 and 2, for 500 rows and rho = 0.9.

    Parameters
    ----------
    reps, rng, n_jobs, progress, **model_options
        As in `replicate_table`.

    Returns
    -------
    tuple of Figure
        The average criterion, and the estimates, each with a panel for every design.
    """
    generator = read_rng(rng)
    options = _PAPER_ESTIMATOR | model_options
    designs = [paper_design(name, 0.9) for name in PAPER_DESIGNS]
    studies = [
        prepare(design, 500, reps, generator, ["criterion"], options=options) for design in designs
    ]
    criteria = plots.panels(None, 4)
    estimates = plots.panels(None, 4)
    for k, outcome in enumerate(run(studies, n_jobs, progress)):
        outcome.plot_cv(criteria[k])
        outcome.plot(estimates[k])
        criteria[k].set_title(TITLES[k])
        estimates[k].set_title(TITLES[k])
    return plots.figure_of(criteria[0]), plots.figure_of(estimates[0])


def _tolerance(estimator: str, statistic: str, published: float) -> float:
    if estimator == "ols":
        return max(0.15 * published, 0.012)
    return {"bias": 0.05, "stdev": 0.3 * published, "rmse": 0.15 * published}[statistic]
