import copy
import datetime
import io
import json
import os
import pickle
import pickletools
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, build, monthly
from saved.write import outputs
from scipy.special import expit  # noqa: F401 (a formula uses it)

import nprecur as npr

TESTS = Path(__file__).parents[1]


def through_a_file(results, folder):
    results.save(folder / "fit.npr")
    return npr.load(folder / "fit.npr")


@pytest.mark.filterwarnings("ignore::nprecur.ExtrapolationWarning")
@pytest.mark.parametrize("suffix", ["npr", "pickle"])
@pytest.mark.parametrize("name", sorted(path.stem for path in (TESTS / "saved").glob("*.json")))
def test_files_of_every_version_open_whole(name, suffix):
    path = TESTS / "saved" / f"{name}.{suffix}"
    results = npr.load(path) if suffix == "npr" else pickle.loads(path.read_bytes())
    version = int(name[1])
    expected, found = json.loads(path.with_suffix(".json").read_text("utf-8")), outputs(results)
    assert found["text"] == expected["text"]
    for name, values in expected["numbers"].items():
        kept = slice(None)
        if version < 3 and name == "prediction":  # Errors and intervals follow today's methods.
            kept = np.isin(np.arange(len(values)) % 14, [0, 4, 8, 12, 13])
        if version >= 3 or name != "forecast" or len(values):
            assert_close(np.array(found["numbers"][name])[kept], np.array(values)[kept])
    assert "Results" in str(results.summary())


def test_a_loaded_model_backtests_or_says_why_not(tmp_path):
    def local(values):
        return values - values.mean()

    def forecasts(results):
        return npr.backtest(results.model, start=len(results.resid) - 3).forecasts

    assert len(forecasts(npr.load(TESTS / "saved" / "v1-regression.npr"))) > 0
    results = npr.NPRegression.from_formula("center(y) ~ x", monthly(), lag=1).fit()
    pd.testing.assert_frame_equal(forecasts(through_a_file(results, tmp_path)), forecasts(results))
    results = npr.NPRegression.from_formula("local(y) ~ x", monthly(), lag=1).fit()
    with pytest.raises(ValueError, match="columns were not saved"):
        forecasts(through_a_file(results, tmp_path))


@pytest.mark.parametrize("route", ["file", "pickle", "deepcopy"])
def test_a_copy_gives_identical_results(model, interface, route, tmp_path):
    frame = monthly().drop(pd.Period("2003-03"))[::-1]
    results = build(model, interface, frame, degree="cv", compact_set=(-2, 2)).fit(bw_var=0.8)
    routes = {
        "file": lambda r: through_a_file(r, tmp_path),
        "pickle": lambda r: pickle.loads(pickle.dumps(r)),
    }
    restored = routes.get(route, copy.deepcopy)(results)
    assert type(restored) is type(results)
    assert str(restored.summary()) == str(results.summary())
    for get in (lambda r: r.cv_path, lambda r: r.get_prediction().summary_frame()):
        pd.testing.assert_frame_equal(get(restored), get(results), check_exact=True)
    assert restored.model.fit().cv == results.cv
    if model != "regression":
        pd.testing.assert_frame_equal(
            restored.get_forecast().summary_frame(), results.get_forecast().summary_frame()
        )


def test_a_model_pickles_before_it_is_fitted(model, interface):
    built = build(model, interface, monthly())
    assert pickle.loads(pickle.dumps(built)).fit().cv == built.fit().cv


def test_a_pickle_names_one_public_function_and_no_class():
    content = pickle.dumps(build("predictive", "formula", monthly()).fit())
    words = [
        argument for _, argument, _ in pickletools.genops(content) if isinstance(argument, str)
    ]
    assert words == ["nprecur", "loads"]


def test_loading_in_a_new_process_after_the_sources_change(tmp_path):
    frame, k = monthly(), [2.0]
    fits = [
        npr.NPRegression.from_formula("y ~ I(expit(np.sinh(x)) * k[0])", frame).fit(),
        npr.NPAutoReg.from_formula("I(x * k[0])", frame).fit(),
        npr.NPPredictiveRegression.from_formula("y ~ center(x * k[0])", frame, horizon=2).fit(),
    ]
    expected = [results.predict([0.1, 0.5]).tolist() for results in fits]
    k[0], frame["x"] = 50.0, 0.0
    for number, results in enumerate(fits):
        results.save(tmp_path / str(number))
    code = (
        "import nprecur, sys; k = [7.0]; load = lambda n: nprecur.load(f'{sys.argv[1]}/{n}');"
        "print([load(n).predict([0.1, 0.5]).tolist() for n in range(3)])"
    )
    finished = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, cwd=TESTS.parent
    )
    assert finished.stdout.strip() == str(expected), finished.stderr


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 245, 2, name="row"),
        pd.date_range("2000", periods=120, freq="ME", tz="Europe/London", name="date"),
        pd.date_range(
            "2000", periods=120, freq="h", tz=datetime.timezone(datetime.timedelta(hours=2))
        ),
        pd.date_range("2000", periods=120, freq="D", tz="Asia/Tokyo", unit="s"),
        pd.period_range("2000Q1", periods=120, freq="Q-NOV"),
        pd.Index(pd.date_range("2000", periods=120).date),
        pd.to_timedelta(np.arange(120), "D"),
        pd.Index([f"firm {k}\N{EURO SIGN}" for k in range(120)]),
        pd.Index([1, "a", None, 2.5] * 30),
        pd.Index([*range(119), None], dtype="Int64"),
        pd.CategoricalIndex(list("abc") * 40),
        pd.interval_range(0, 120),
        pd.MultiIndex.from_product(
            [["a", "b"], pd.period_range("2000", periods=60, freq="M")], names=["firm", None]
        ),
    ],
)
def test_labels_survive(index, tmp_path):
    results = npr.NPRegression.from_formula("y ~ x", monthly().set_axis(index)).fit()
    restored = through_a_file(results, tmp_path).resid.index
    assert list(map(str, restored)) == list(map(str, index))
    assert (restored.names, type(restored)) == (index.names, type(index))


def test_what_cannot_be_stored_fails_at_once_and_spares_the_old_file(tmp_path):
    def local(x):
        return 2 * x

    path = tmp_path / "fit.npr"
    path.write_bytes(b"earlier")
    results = npr.NPRegression.from_formula("y ~ local(x)", monthly()).fit()
    for store in (lambda: results.save(path), lambda: pickle.dumps(results)):
        with pytest.raises(ValueError, match=r"Cannot store 'local'.*a column"):
            store()
    assert path.read_bytes() == b"earlier"
    assert_close(copy.deepcopy(results).predict(0.5), results.predict(0.5))


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "fit.npr"
    path.write_bytes(b"earlier")
    results = build("regression", "arrays", monthly()).fit()
    results.summary()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        results.save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_saving_over_a_private_file_keeps_it_private(tmp_path):
    (tmp_path / "fit.npr").touch(0o600)
    through_a_file(build("regression", "arrays", monthly()).fit(), tmp_path)
    assert (tmp_path / "fit.npr").stat().st_mode & 0o777 == 0o600


def with_manifest(content, change):
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(".json") else old.read(name))
    return rewritten.getvalue()


def test_a_newer_file_asks_for_an_upgrade():
    content = (TESTS / "saved" / "v1-autoreg.npr").read_bytes()
    newer = with_manifest(
        content, lambda text: text.replace(b'"format_version": 1', b'"format_version": 99')
    )
    with pytest.raises(ValueError, match=r"newer nprecur.*format version 99.*Upgrade"):
        npr.loads(newer)


def test_damage_is_reported_and_never_misread(tmp_path):
    content = (TESTS / "saved" / "v1-regression.npr").read_bytes()
    path, expected = tmp_path / "fit.npr", npr.loads(content).fittedvalues
    incomplete = with_manifest(content, lambda text: text.replace(b'"endog_name"', b'"other"'))
    for damaged in (b"", b"y,x\n1,2\n", content[:-30], content[: len(content) // 2], incomplete):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"fit\.npr' is damaged"):
            npr.load(path)
    for position in range(0, len(content), 7):
        flipped = content[:position] + bytes([content[position] ^ 0x2C]) + content[position + 1 :]
        try:
            outcome = npr.loads(flipped).fittedvalues.equals(expected)  # a zip has unused bytes
        except ValueError as error:
            outcome = "is damaged" in str(error)
        assert outcome


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_flipped_bit_is_harmless_or_named(compression):
    results = build("regression", "formula", monthly(30)).fit()
    with (
        zipfile.ZipFile(io.BytesIO(results.__reduce__()[1][0])) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w", compression) as bundle,
    ):
        for name in old.namelist():
            bundle.writestr(name, old.read(name))
    refused = 0
    for place in range(0, len(new.getvalue()), 7):
        content = bytearray(new.getvalue())
        content[place] ^= 1 << place % 8
        try:
            cv = npr.loads(bytes(content)).cv
        except ValueError:
            refused += 1
        else:
            assert cv == results.cv
    assert refused > 100


def test_a_failed_save_leaves_no_read_only_draft(tmp_path, monkeypatch):
    def as_on_windows(path, *_):
        if not os.stat(path).st_mode & 0o200:
            raise PermissionError(path)
        os.remove(path)

    (tmp_path / "fit.npr").touch(0o444)
    monkeypatch.setattr(Path, "unlink", as_on_windows)
    monkeypatch.setattr(Path, "replace", lambda _, target: as_on_windows(target))
    with pytest.raises(PermissionError):
        build("regression", "arrays", monthly()).fit().save(tmp_path / "fit.npr")
    assert [path.name for path in tmp_path.iterdir()] == ["fit.npr"]
