"""The package's layering, its documentation and its command line."""

import ast
import doctest
import graphlib
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import tomllib
from functools import cached_property
from pathlib import Path

import pandas as pd
import pytest

import nprecur as npr
from nprecur.__main__ import main

ROOT = Path(__file__).parents[1]
LAYERS = [
    "__main__", "sklearn", "replication", "simulation", "evaluation", "datasets", "models",
    "results", "report", "frames", "inference", "estimators", "bandwidth", "sums", "sample",
    "timeline", "kinds", "limits", "options", "files", "progress", "blas", "alerts", "lazy",
    "arrays",
]  # fmt: skip
CONFINED = {
    "numba": {"sums"},
    "llvmlite": {"sums"},
    "patsy": {"sample", "frames"},
    "pandas": set(LAYERS) - {"inference", "estimators", "bandwidth", "sums"},
}


def imports(path):
    """Yield the absolute name of everything that a source file imports."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            for alias in node.names:
                yield ".".join(filter(None, [*base, node.module, alias.name]))


def test_imports_point_down_the_layers():
    checked = 0
    for path in set((ROOT / "nprecur").rglob("*.py")) - {ROOT / "nprecur" / "__init__.py"}:
        layer = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for name in imports(path):
            top, second, *_ = *name.split("."), ""
            assert layer in CONFINED.get(top, LAYERS), f"{path} imports {name}"
            if top == "nprecur" and layer != "__main__" and second != "__version__":
                assert LAYERS.index(second) >= LAYERS.index(layer), f"{path} imports {name}"
                checked += 1
    assert checked > 100


def test_no_files_import_each_other():
    paths = [path for path in (ROOT / "nprecur").rglob("*.py") if path.stem != "__init__"]
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in paths}
    graph = {
        module: {part for name in imports(path) for part in (name, name.rpartition(".")[0])}
        for module, path in modules.items()
    }
    assert set(modules) <= set(graphlib.TopologicalSorter(graph).static_order())
    assert len({path.name for path in paths}) == len(paths)


def test_the_reference_imports_nothing_from_the_package():
    assert {name.split(".")[0] for name in imports(ROOT / "tests" / "naive.py")} == {
        "decimal",
        "itertools",
        "numpy",
        "scipy",
    }


def test_importing_and_fitting_load_no_heavy_library():
    code = (
        "import sys, nprecur; nprecur.NPRegression([1, 3, 2, 5], [1, 2, 4, 3]).fit();"
        "heavy = {'matplotlib', 'joblib', 'tqdm', 'scipy.stats', 'statsmodels', 'patsy'};"
        "print(sorted(heavy & set(sys.modules)))"
    )
    finished = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT
    )
    assert finished.stdout.strip() == "[]", finished.stderr


def test_public_names_are_documented():
    for module in (npr, npr.simulation, npr.datasets):
        for name in module.__all__:
            public = getattr(module, name)
            assert inspect.getdoc(public), name
            assert "{common}" not in public.__doc__
            for member, value in inspect.getmembers(public):
                if inspect.isfunction(value) or isinstance(value, property | cached_property):
                    assert member.startswith("_") or inspect.getdoc(value), member


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(npr.__path__, "nprecur.")]
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(outcome.attempted for outcome in outcomes) > 5
    assert sum(outcome.failed for outcome in outcomes) == 0


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        exec(example, scope)
    assert "npr" in scope


def test_the_readme_shows_todays_summary(capsys):
    main([])
    printed = [line.rstrip() for line in capsys.readouterr().out.splitlines()[2:22]]
    assert "\n".join(printed) in (ROOT / "README.md").read_text("utf-8")


def test_replicate_writes_tables_and_figures_and_keeps_earlier_ones(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "replication").mkdir()
    main(["replicate", "--tables", "3", "--reps", "4", "--jobs", "1"])
    captured = capsys.readouterr()
    assert "Table 3: Linear cointegrating regression" in captured.out
    assert "of 90 published numbers agree" in captured.out
    assert "60/60" in captured.err
    written = sorted(path.name for path in (tmp_path / "replication-2").iterdir())
    assert written == ["figure1.png", "figure2.png", "table3.csv"]


def test_replicate_explains_a_bad_option(capsys):
    with pytest.raises(SystemExit):
        main(["replicate", "--reps", "0"])
    assert "reps must be an integer of at least 2" in capsys.readouterr().err


def test_the_embedded_data():
    data = npr.datasets.load_returns()
    assert list(data.columns) == ["ret", "dp", "rf"]
    assert data.index.equals(pd.period_range("1947-02", "1993-06", freq="M"))
    assert data.notna().all(axis=None)
    assert data["ret"].autocorr() == pytest.approx(0.25, abs=0.015)


def test_ci_pins_the_oldest_declared_dependencies():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "dependencies"
    ]
    pinned = (ROOT / ".ci" / "oldest.txt").read_text("utf-8").split("\n\n")[0].splitlines()[1:]
    assert [pin.replace("==", ">=").removesuffix(".0") for pin in pinned] == declared


def test_the_api_page_lists_every_public_name():
    listed = re.findall(
        r"auto\w+:: (?:nprecur\.)?(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8")
    )
    assert sorted(listed) == sorted(npr.__all__)
