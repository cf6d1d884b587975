"""The CSV files, read with pandas and replayed in scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from .tables import analyze, noisy_plane, two_classes


@pytest.mark.parametrize(
    ("options", "labelled"),
    [({}, False), ({}, True), ({"uncertain": "new"}, False), ({"test": True}, True)],
)
def test_the_witness_breaks_the_requirement_in_scikit_learn(options, labelled, tmp_path):
    def table(rows, seed):
        frame = pd.DataFrame((two_classes if labelled else noisy_plane)(rows, seed)).round(3)
        return frame.assign(site=np.resize(["n", "s"], rows))

    data, limit = table(30, 0), 0.3 if labelled else 1.0
    options = options | ({"test": table(10, 1)} if "test" in options else {})
    analysis = analyze(data, k=3, tolerance={"a": 0.25, "b": "5%"}, max_error=limit, **options)
    assert analysis.verdict == "fails"
    analysis.save_witness(tmp_path / "witness.csv")

    witness = pd.read_csv(tmp_path / "witness.csv")
    train, test = (
        witness[witness.get("set", name) == np.full(len(witness), name)]
        for name in ("train", "test")
    )
    for moved, given in (train, data), (test, options.get("test", data)):
        assert (abs(moved.a.array - given.a.array) <= 0.25 + 1e-15).all()
        assert (moved.site.array == given.site.array).all()
    steps = make_column_transformer((MinMaxScaler(), ["a", "b"]), (OneHotEncoder(), ["site"]))
    weights = [1, 1, 0.5**0.5, 0.5**0.5]  # A mismatch is as far as a whole range.
    X, queries = steps.fit(data).transform(train) * weights, steps.transform(test) * weights
    model, errors = (KNeighborsClassifier if labelled else KNeighborsRegressor)(3), []
    for row, truth in enumerate(test.y):
        others = np.arange(len(X)) != (-1 if "test" in options else row)
        answer = model.fit(X[others], train.y[others]).predict(queries[[row]])[0]
        errors.append(answer != truth if labelled else abs(answer - truth))
    assert np.mean(errors) > limit


def test_a_group_that_is_an_input_too_is_written_once(tmp_path):
    data = pd.DataFrame(noisy_plane(30)).assign(batch=np.arange(30) % 3)
    model = KNeighborsRegressor(3).fit(data[["a", "b", "batch"]], data.y)
    analysis = analyze(data, model=model, group="batch", tolerance={"a": 0.3}, max_error=0.01)
    analysis.save_witness(tmp_path / "witness.csv")
    assert list(pd.read_csv(tmp_path / "witness.csv")) == ["a", "b", "batch", "y"]


def test_each_row_s_bounds(tmp_path):
    analysis = analyze(table := noisy_plane(12), k=2, tolerance=0.05, max_error=9)
    analysis.save_rows(tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert (rows.row.tolist(), rows.y.tolist()) == (list(range(12)), pytest.approx(table["y"]))
    for prefix, bounds in ("", analysis.study.predict(1)), ("error_", analysis.study.errors(1)):
        slack = np.r_[bounds.lo - rows[f"{prefix}lower"], rows[f"{prefix}upper"] - bounds.hi]
        assert 0 <= slack.min() <= slack.max() < 1e-10


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    table = {"=x": [-1.5, -1, 0, 2, 3, 4], "@y": ["=1+1"] * 3 + ["-cmd"] * 3}
    analysis = analyze(table, "@y", k=1, tolerance=2, max_error=0.1)
    for save in analysis.save_rows, analysis.save_witness:
        save(tmp_path / "out.csv")
        cells = pd.read_csv(tmp_path / "out.csv", header=None, dtype=str).to_numpy().ravel()
        assert {"'@y", "'=1+1", "'-cmd"} <= set(cells)
        assert all(cell[0] not in "=@" and (cell[0] != "-" or float(cell) < 0) for cell in cells)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(_):
        yield "half"
        raise OSError("no space left")

    (path := tmp_path / "rows.csv").write_text("old")
    monkeypatch.setattr("infogap.analysis.report.exports.row_lines", fill_the_disk)
    with pytest.raises(OSError, match=r"no space left.*rows\.csv"):
        analyze(noisy_plane(8), max_error=99, tolerance={"a": 1}).save_rows(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]
