import csv
import html
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from samples import bandwidth, build, monthly
from statsmodels.iolib.summary import Summary

import nprecur as npr
from nprecur import NPRegression

NAMES = ["S&P_5%#$^~", "a<b>c", "=1+1", "f(a, b)", "w" * 60, r"[\x]{y}|--", '"q"', "$a$ and $b"]


def words(summary):
    return " ".join(str(summary).split())


def named(model, name):
    frame = monthly().set_axis([name, name + "2"], axis=1)
    if model == "autoreg":
        return npr.NPAutoReg(frame[name]).fit()
    kind = npr.NPRegression if model == "regression" else npr.NPPredictiveRegression
    return kind.from_formula(f"Q({name!r}) ~ Q({name + '2'!r})", frame).fit()


def test_a_same_period_fit_of_returns_says_that_the_theorem_does_not_apply():
    data = npr.datasets.load_returns()
    text = words(NPRegression.from_formula("ret ~ dp", data).fit().summary())
    assert "ret[t] on dp[t] " in text
    assert "theorem does not apply" in text
    assert "use lag=1 or NPPredictiveRegression" in text


def test_no_such_note_appears_without_cause():
    lagged = words(
        NPRegression.from_formula("ret ~ dp", npr.datasets.load_returns(), lag=1).fit().summary()
    )
    assert "ret[t] on dp[t-1]" in lagged
    exogenous = NPRegression.from_formula(
        "y ~ x", npr.simulation.paper_design("linear_coint").sample(300)
    )
    assert "theorem" not in lagged + words(exogenous.fit().summary())


def test_the_summary_holds_the_fits_numbers(model, interface):
    results = build(model, interface, monthly()).fit()
    summary = results.summary(0.1)
    assert isinstance(summary, Summary)
    assert max(map(len, str(summary).splitlines())) <= 80
    rows = list(csv.reader(io.StringIO(summary.as_csv())))
    shown = {row[k]: row[k + 1] for row in rows if len(row) == 4 for k in (0, 2)}
    expected = {
        "No. Observations:": results.nobs,
        "Visits T_n(C):": results.n_visits,
        "Bandwidth:": bandwidth(results),
        "Variance bandwidth:": np.asarray(results.bw_var)[0],
        "CV:": results.cv,
        "CV / CV of paper's:": results.cv / results.model.fit(bw_set=(0, np.inf)).cv,
        "CV / CV of constant:": results.cv / results.model.cv(np.inf),
        "CV / CV of OLS:": results.cv / results.model.cv(np.inf, degree=1),
        "Regressor AR root:": results.recurrence().ar_root,
    }
    assert {name: float(shown[name]) for name in expected} == pytest.approx(expected, rel=1e-3)
    assert ("Shock correlation:" in shown) == (model == "predictive")

    x = np.sort(results.model.exog[:, 0])[results.nobs // 2]
    columns = ["mean_bc", "mean_bc_se", "mean_ci_lower", "mean_ci_upper", "mean"]
    at_median = results.get_prediction(x).summary_frame(0.1)[columns].iloc[0]
    median_row = next(row for row in rows if row[:1] == ["50%"])
    assert list(map(float, median_row[1:7])) == pytest.approx([x, *at_median], abs=1e-3)


def test_the_shock_correlation():
    design = npr.simulation.PredictiveDesign(np.zeros_like, rho=0.98, correlation=-0.9)
    text = words(
        npr.NPPredictiveRegression.from_formula("y ~ x", design.sample(3000), horizon=12)
        .fit()
        .summary()
    )
    assert "sum of y[t+1..t+12] on x[t]" in text
    assert float(text.split("Shock correlation: ")[1].split()[0]) == pytest.approx(-0.9, abs=0.02)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(model, name):
    results = named(model, name)
    for summary in (results.summary(), results.get_margeff().summary()):
        assert name + "[t" in str(summary)
        assert max(map(len, str(summary).splitlines())) <= 80
        page = ElementTree.fromstring(f"<div>{summary._repr_html_()}</div>")
        assert name + "[t" in "".join(page.itertext())
        assert html.escape(name) in summary.tables[0].as_html()
        cells = [cell for row in csv.reader(io.StringIO(summary.as_csv())) for cell in row]
        assert any(name + "[t" in cell for cell in cells)
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


def test_latex_escapes():
    latex = named("regression", "S&P_5%#$^~<b>").summary().as_latex()
    assert r"S\&P\_5\%\#\$\textasciicircum{}\textasciitilde{}\textless{}b\textgreater{}" in latex


def test_a_users_title_and_notes_stay_text():
    summary = named("regression", "y").summary(title="<i>&")
    summary.add_extra_txt(["<u>"])
    assert {"<i>&", "<u>"} <= set(
        ElementTree.fromstring(f"<div>{summary.as_html()}</div>").itertext()
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_the_latex_compiles(model, tmp_path):
    body = "\n\\clearpage\n".join(named(model, name).summary().as_latex() for name in NAMES)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "page.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    finished = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
    )
    assert finished.returncode == 0, finished.stdout


def test_each_latex_table_is_one_tabular_with_its_title():
    frame = (
        monthly()
        .assign(g=["a_1", "b"] * 60)
        .rename(columns={"x": "\N{GREEK CAPITAL LETTER DELTA}x"})
    )
    summary = npr.NPPredictiveRegression(frame["y"], frame.iloc[:, 1:]).fit().summary(title="Mine")
    latex = summary.as_latex()
    assert latex.count(r"\begin{tabular}") == len(summary.tables)
    for part in (r"\textbf{Mine}", r"\textbf{Fit by \ensuremath{\Delta}x}", r"a\_1 & 60 &"):
        assert part in latex


def test_a_printed_slope_lies_in_the_middle_of_its_interval():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(300)
    slopes = npr.NPRegression(x + rng.standard_normal(300) / 10, x).fit(1.0).get_margeff()
    row = next(
        row for row in csv.reader(io.StringIO(slopes.summary().as_csv())) if row[:1] == ["average"]
    )
    estimate, se, _, _, lower, upper = map(float, row[1:])
    assert slopes.margeff[0] < 0.6
    assert [lower, upper] == pytest.approx([estimate - 1.96 * se, estimate + 1.96 * se], abs=1e-3)
