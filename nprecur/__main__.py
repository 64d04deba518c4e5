"""The command line: the embedded example, and the paper's simulations and application."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from . import NPRegression, __version__, datasets
from .replication import section6
from .simulation.outcomes import PAPER_STATISTICS
from .simulation.paper_tables import TITLES, replicate_figures, replicate_table


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that `arguments` names."""
    parser = argparse.ArgumentParser(
        "python -m nprecur", description="With no command, fit the embedded example."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command")
    study = commands.add_parser(
        "replicate", help="recompute the paper's Tables 1-4 and Figures 1-2"
    )
    study.add_argument("--tables", type=int, nargs="+", choices=range(1, 5), default=range(1, 5))
    study.add_argument("--reps", type=int, default=1000, help="replications (default: 1000)")
    study.add_argument("--seed", type=int, default=0, help="random seed (default: 0)")
    study.add_argument("--jobs", type=int, default=-1, help="workers (default: every core)")
    study.add_argument(
        "--degree", choices=["0", "1", "2", "cv"], default="0", help="default: the paper's 0"
    )
    application = commands.add_parser(
        "returns", help="redo the paper's Section 6, and then repeat it out of sample"
    )
    application.add_argument(
        "file", nargs="?", type=Path, help="a Goyal-Welch file (default: the embedded data)"
    )
    for command, job, folder in (
        (study, _replicate, "replication"),
        (application, _returns, "returns"),
    ):
        command.set_defaults(job=job, parser=command, folder=Path(folder))
        command.add_argument(
            "--output",
            type=Path,
            help=f"folder for tables and figures (default: a new one, {folder})",
        )
    options = parser.parse_args(arguments)
    if options.command is None:
        print('NPRegression.from_formula("ret ~ dp", load_returns(), lag=1).fit().summary()\n')
        print(NPRegression.from_formula("ret ~ dp", datasets.load_returns(), lag=1).fit().summary())
        return
    try:
        options.job(options, options.output or _unused(options.folder))
    except (ValueError, OSError, ImportError) as error:
        options.parser.error(str(error))


def _returns(options: argparse.Namespace, folder: Path) -> None:
    data = section6.read_returns(options.file)
    folder.mkdir(parents=True, exist_ok=True)

    def show(title: str, name: str, table: pd.DataFrame) -> None:
        print(f"\n{title}\n{table.to_string(float_format='{:.4f}'.format, na_rep='')}", flush=True)
        table.to_csv(folder / f"{name}.csv")

    paper = section6.InSample(data)
    roots = paper.fits[1].recurrence(kpss_lags=20)
    print(f"In sample: {paper.data.index[0]} to {paper.data.index[-1]}")
    print(f"dp: ADF {roots.adf:.2f} (paper -1.47), KPSS {roots.kpss:.2f} (paper 1.04)")
    show("Bandwidths and tests", "fits", paper.evidence())
    show("Table 5: in-sample fee per horizon, in the paper's convention", "table5", paper.table5())
    later = section6.OutOfSample(data)
    print(f"\nOut of sample: {data.index[section6.TRAINING_MONTHS]} to {data.index[-1]}")
    show("R-squared against the historical mean; Clark-West p-values", "accuracy", later.accuracy())
    low, high = section6.BOUNDS
    show(f"Out-of-sample fee per year, with weights from {low} to {high}", "fees", later.fees())
    for name, figure in (paper.figures() | later.figures()).items():
        figure.savefig(folder / f"{name}.png", dpi=150)
    if options.file is None:
        print("\nThe embedded prices are monthly averages, which flatters one-month forecasts.")
    print(f"\nTables and Figures 3-7 are in {folder}.")


def _replicate(options: argparse.Namespace, folder: Path) -> None:
    degree = options.degree if options.degree == "cv" else int(options.degree)
    settings = options.reps, options.seed, options.jobs
    agreements = []
    for number in options.tables:
        table = replicate_table(number, *settings, progress=True, degree=degree)
        print(f"\nTable {number}: {TITLES[number - 1]}\n{_side_by_side(table)}\n")
        folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / f"table{number}.csv")
        agreements += list(table.filter(like="_agrees").to_numpy().ravel())
    for number, figure in enumerate(replicate_figures(*settings, progress=True, degree=degree), 1):
        figure.savefig(folder / f"figure{number}.png", dpi=150)
    print("Each entry is ours (Monte Carlo error), then the paper's; * marks a disagreement.")
    print(f"{sum(agreements)} of {len(agreements)} published numbers agree. Files are in {folder}.")


def _unused(folder: Path) -> Path:
    """Number the folder if it exists, so that an earlier run is kept."""
    candidate = folder
    number = 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate


def _side_by_side(table: pd.DataFrame) -> str:
    def entry(row: pd.Series, name: str) -> str:
        mark = " " if row[f"{name}_agrees"] else "*"
        return f"{row[name]:.3f} ({row[f'{name}_se']:.3f}) {row[f'{name}_paper']:.3f}{mark}"

    entries = pd.DataFrame(
        {name: table.apply(entry, axis=1, name=name) for name in PAPER_STATISTICS}
    )
    return (
        entries.rename(index={"nonparametric": "kernel"}).rename_axis(["T", "rho", ""]).to_string()
    )


if __name__ == "__main__":
    main()
