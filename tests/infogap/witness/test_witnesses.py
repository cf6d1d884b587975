"""Witnesses are raw rows within the radii, which the user's own object replays."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)

from infogap import Missed, Study, Uncertainty
from infogap._witness.witness import Sample
from interval import Interval
from knn import KNNClassifier, KNNRegressor

RADII = np.array([0.06, 0.03, 0.1])


def table(n=70, seed=0):
    random = np.random.default_rng(seed)
    X = 1 + random.random((n, 3))
    return X, 3 + np.sin(4 * X).sum(axis=1) / 2 + random.normal(0, 0.1, n)


def parts(labelled=False):
    X, y = table()
    y = y > np.median(y) if labelled else y
    return X[:50], y[:50], X[50:], y[50:]


STEPS = {
    "none": [],
    "scaled": [StandardScaler()],
    "pca": [StandardScaler(), PCA(2, whiten=True)],
    "log": [FunctionTransformer(np.log), MinMaxScaler()],
    "log and pca": [FunctionTransformer(np.log), PCA()],
    "falling": [FunctionTransformer(np.negative)],
}


@pytest.mark.parametrize("steps", STEPS)
def test_for_new_readings_no_sampled_row_beats_the_bound_or_by_much_the_witness(steps):
    X, y, X_test, y_test = parts()
    model = make_pipeline(*map(clone, STEPS[steps]), KNeighborsRegressor(3)).fit(X, y)
    study = Study(model, *parts(), uncertainty=Uncertainty(test_x=RADII), bounds="tight")
    moves = np.random.default_rng(0).uniform(-1.3, 1.3, (300, 1, 3)).clip(-1, 1) * RADII
    sampled = abs(model.predict((X_test + moves).reshape(-1, 3)).reshape(300, -1) - y_test).max(0)
    bounds, witness = study.errors(1).hi, study.witness(1)
    assert (sampled <= bounds).all()
    assert (witness.X == X).all()
    assert (abs(witness.X_test - X_test) <= RADII).all()
    assert witness.errors == pytest.approx(abs(model.predict(witness.X_test) - y_test))
    assert witness.loss in witness.loss_bound
    if steps == "log and pca":
        assert witness.loss > 0.8 * sampled.mean()
    else:
        assert witness.errors == pytest.approx(bounds)


@pytest.mark.parametrize("steps", ["pca", "log"])
@pytest.mark.parametrize("row", [None, 0])
def test_every_cell_moves_behind_a_pipeline(steps, row):
    X, y, X_test, _ = parts()
    model = make_pipeline(*map(clone, STEPS[steps]), KNeighborsRegressor(3)).fit(X, y)
    study = Study(model, *parts(), uncertainty=Uncertainty(RADII), bounds="tight", effort=0.2)
    witness, which = study.witness(1, row), slice(None) if row is None else [row]
    assert (abs(np.vstack([witness.X - X, witness.X_test - X_test])) <= RADII).all()
    refitted = clone(model[-1]).fit(model[:-1].transform(witness.X), witness.y)
    errors = abs(refitted.predict(model[:-1].transform(witness.X_test)) - witness.y_test)
    assert witness.errors == pytest.approx(errors)
    assert witness.errors in study.errors(1)
    at_rest, bound = (study.errors(alpha).hi[which].mean() for alpha in (0, 1))
    assert errors[which].mean() > at_rest + 0.5 * (bound - at_rest)


@pytest.mark.parametrize("transform", [(np.log, np.exp), (np.negative, np.negative)])
@pytest.mark.parametrize("row", [None, 3])
def test_targets_move_the_right_way_behind_a_transform(transform, row):
    forth, back = transform
    model = TransformedTargetRegressor(KNeighborsRegressor(1), func=forth, inverse_func=back)
    study = Study(model, *parts(), uncertainty=Uncertainty(y=0.1), effort=0.2)
    which = slice(None) if row is None else [row]
    assert study.witness(1, row).errors[which].mean() > study.errors(0).hi[which].mean() + 0.15


@pytest.mark.parametrize(
    "cv", [None, KFold(3), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)]
)
@pytest.mark.parametrize("moving", ["x", "test_x"])
def test_under_folds_each_row_is_scored_from_its_own_fold(cv, moving):
    X, y = table(30)
    options = {"cv": cv, "bounds": "tight", "normalize": False, "effort": 0.2}
    study = Study(KNNRegressor(2), X, y, uncertainty=Uncertainty(**{moving: RADII}), **options)
    for row in (None, 7):
        witness, errors = study.witness(1, row), []
        assert (witness.X_test is None) == (moving == "x")
        folds = [(i, train) for train, test in (cv or KFold(30)).split(X) for i in test]
        for place, (i, train) in enumerate(sorted(folds, key=lambda fold: fold[0])):
            query = witness.X[i] if moving == "x" else witness.X_test[place]
            nearest = np.square(witness.X[train] - query).sum(axis=1).argsort()[:2]
            errors.append(abs(y[train][nearest].mean() - y[i]))
        assert witness.errors == pytest.approx(errors)
    assert errors[7] == pytest.approx(study.errors(1).hi[7], rel=0.05)
    assert study.witness(1).loss > (0.999 if moving == "test_x" else 0.6) * study.loss(1).hi


@pytest.mark.parametrize("loss", ["rmse", "max", "error", "balanced", Missed(True)])
def test_the_search_follows_the_loss(loss):
    labelled = loss not in ("rmse", "max")
    model = (KNNClassifier if labelled else KNNRegressor)(3)
    study = Study(model, *parts(labelled), loss=loss, bounds="tight", effort=0.3)
    at_rest, bound, witness = study.loss(0).hi, study.loss(0.05).hi, study.witness(0.05)
    assert at_rest + (0.99 if loss == "max" else 0.7) * (bound - at_rest) < witness.loss <= bound


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_category_that_may_be_anything_is_tried_at_each_value(labelled, noise):
    X, y, X_test, y_test = parts(labelled)
    X, X_test = (
        pd.DataFrame({"size": part[:, 0], "site": pd.cut(part[:, 1], 3, labels=list("abc"))})
        for part in (X, X_test)
    )
    steps = make_column_transformer((OneHotEncoder(), ["site"]), remainder=StandardScaler())
    neighbors = (KNeighborsClassifier if labelled else KNeighborsRegressor)(3)
    model = make_pipeline(steps, neighbors).fit(X, y)
    radii = Uncertainty(test_x={"site": "any", "size": noise})
    study = Study(model, X, y, X_test, y_test, uncertainty=radii, bounds="tight")
    tried = pd.concat(
        X_test.assign(site=site, size=X_test["size"] + noise * shift)
        for site in "abc"
        for shift in np.linspace(-1, 1, 101)
    )
    answers = 1.0 * model.predict(tried).reshape(303, -1)
    witness = study.witness(1)
    assert abs(1.0 * model.predict(witness.X_test) - y_test) == pytest.approx(witness.errors)
    assert study.errors(1).hi == pytest.approx(witness.errors)
    assert (abs(answers - y_test) <= study.errors(1).hi).all()
    if labelled:
        assert ((study.verdicts(1) == "unstable") == (np.ptp(answers, axis=0) > 0)).all()


def test_training_rows_may_change_category_too():
    X, y = table(40)
    frame = pd.DataFrame({"size": X[:, 0], "site": np.where(X[:, 1] > 1.5, "north", "south")})
    study = Study(KNNRegressor(2), frame, y, uncertainty=Uncertainty({"site": "any"}), effort=0.2)
    for row in (None, 0):
        witness = study.witness(1, row)
        assert set(witness.X["site"]) <= {"north", "south"}
        assert (witness.X["size"] == frame["size"]).all()
        assert witness.errors in study.errors(1)
    assert witness.errors[0] > study.errors(0).hi[0]


def test_a_cell_that_the_model_imputes_stays_missing():
    X, y, X_test, y_test = parts()
    X[0, 0] = X_test[:5, 0] = np.nan
    model = make_pipeline(SimpleImputer(), PCA(), KNeighborsRegressor(3)).fit(X, y)
    study = Study(
        model, X, y, X_test, y_test, uncertainty=Uncertainty(test_x=RADII), bounds="tight"
    )
    witness = study.witness(1)
    assert (np.isnan(witness.X_test) == np.isnan(X_test)).all()
    assert abs(model.predict(witness.X_test) - y_test) == pytest.approx(study.errors(1).hi)


@pytest.mark.parametrize("labelled", [False, True])
def test_one_rows_witness_drifts_all_rows_alike(labelled):
    X, y, X_test, y_test = parts(labelled)
    model = (KNNClassifier if labelled else KNNRegressor)(1)
    radii = Uncertainty(drift=[0.2, "10%", 0])
    study = Study(model, -X, y, -X_test, y_test, uncertainty=radii, bounds="tight")
    row = int((study.errors(1).hi - study.errors(0).hi).argmax())
    witness = study.witness(1, row)
    assert np.ptp(witness.X_test[:, 0] + X_test[:, 0]) < 1e-12
    assert np.ptp(witness.X_test[:, 1] / X_test[:, 1]) < 1e-12
    assert witness.errors[row] == pytest.approx(study.errors(1).hi[row])


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize(("size", "weights"), [(1e160, "uniform"), (1e290, "distance")])
def test_a_huge_value_still_has_a_witness(size, part, weights):
    data = [each.copy() for each in parts()]
    data[part].flat[0] = size
    study = Study(KNNRegressor(3, weights=weights), *data, effort=0.03)
    for row in (None, 0):
        assert study.witness(0.01, row).errors in study.errors(0.01)


def test_an_earlier_witness_is_kept_unless_a_worse_is_found():
    study = Study(KNNRegressor(3), *table(), effort=0.3)
    start, search = study.witness(0.05), study._examiner.adversary.witness
    assert search("tight", Interval(0.051), effort=0).loss < start.loss
    kept = search("tight", Interval(0.051), effort=0, start=start)
    assert (kept.alpha, kept.loss) == (0.051, start.loss)


def test_the_loss_bound_allows_for_decimals_that_no_float_equals():
    """As decimals the two rows tie. As floats, one is nearer."""
    X, query = [[Decimal("0.1")], [Decimal("0.5")]], [[Decimal("0.3")]]
    study = Study(KNNRegressor(1), X, [0, 2], query, [0], normalize=False)
    assert 1 in study.witness(0).loss_bound


def test_tight_bounds_lose_nothing_to_a_rotation(shared):
    data = np.loadtxt(shared / "data" / "concrete.csv", delimiter=",", skiprows=1)
    X, y, test = data[:, :-1], data[:, -1], np.arange(len(data)) % 8 == 0
    options = {"uncertainty": Uncertainty(test_x="3%"), "bounds": "tight"}
    plain, rotated = (
        Study(model, X[~test], y[~test], X[test], y[test], **options).predict(1).width.mean()
        for model in (
            make_pipeline(StandardScaler(), *steps, KNeighborsRegressor(5))
            for steps in ([], [PCA()])
        )
    )
    assert rotated == pytest.approx(plain, rel=0.002)


@pytest.mark.parametrize(
    "step",
    [FunctionTransformer(np.log), FunctionTransformer(np.sqrt), PowerTransformer("box-cox")],
    ids=["log", "sqrt", "box-cox"],
)
@pytest.mark.parametrize("moving", ["x", "test_x", "drift", "y"])
def test_a_witness_stays_in_the_domain_of_the_steps(step, moving):
    X, y, X_test, y_test = parts()
    data = X - 0.999, y - y.min() + 0.01, X_test - 0.999, y_test - y.min() + 0.01
    model = make_pipeline(clone(step), KNeighborsRegressor(3))
    if moving == "y":
        model = TransformedTargetRegressor(KNeighborsRegressor(3), transformer=clone(step))
    study = Study(model, *data, uncertainty=Uncertainty(**{moving: 0.15}), effort=0.03)
    for row in (0, None):
        witness = study.witness(1, row)
        assert min(witness.X.min(), witness.X_test.min(), witness.y.min()) >= 0
        assert witness.loss <= study.loss(1).hi
    assert moving == "drift" or witness.loss > 1.1 * study.loss(0).hi


@pytest.mark.parametrize("model", [KNNRegressor, KNNClassifier])
@pytest.mark.parametrize("tables", [2, 4], ids=["leave-one-out", "test set"])
def test_the_ascent_does_not_depend_on_its_blocks(monkeypatch, model, tables):
    study = Study(model(3), *parts(model is KNNClassifier)[:tables], effort=0.02)
    whole = study.witness(0.05)
    for module in ("_witness.all_rows", "_bounds.ascent"):
        monkeypatch.setattr(f"infogap.{module}.CELLS", 500)
    assert pytest.approx(whole.X) == study.witness(0.05).X


def coarse_table():
    """Readings in steps of 0.1, so that dozens of rows are identical."""
    random = np.random.default_rng(0)
    X = random.random((700, 1)).round(1)
    return X, np.sin(20 * X[:, 0]) + random.normal(0, 0.3, len(X))


def test_rows_on_top_of_each_other_are_moved():
    X, y = coarse_table()
    study = Study(KNNRegressor(3), X, y, uncertainty=Uncertainty(x=0.04), normalize=False)
    assert study.witness(1).loss > 1.25 * study.loss(0).hi


def test_a_new_reading_is_moved_past_a_crowd_of_identical_rows(monkeypatch):
    monkeypatch.setattr("infogap._witness.one_row.is_affordable", lambda *_: False)
    X, y = coarse_table()
    model, new = KNNRegressor(5).fit(X[50:], y[50:]), (X[:50], y[:50])
    study = Study(model, X[50:], y[50:], *new, uncertainty=Uncertainty(test_x=0.22))
    tried = [abs(model.predict(new[0] + shift) - new[1]) for shift in np.linspace(-0.22, 0.22, 9)]
    witness = study.witness(1)
    assert (abs(witness.X_test - new[0]) <= 0.22).all()
    assert witness.loss > 0.9 * np.max(tried, axis=0).mean()


@pytest.mark.parametrize("kind", [KNNRegressor, KNeighborsRegressor])
@pytest.mark.parametrize("moving", ["x", "test_x", "drift"])
@pytest.mark.parametrize("size", [0.2, 20])
def test_a_witness_near_a_pole_is_one_that_the_model_answers(kind, moving, size):
    X = np.random.default_rng(0).uniform([1.3, -3], [1.57, 3], (40, 2))
    tables, errors = (X[:30], X[:30, 0], X[30:], X[30:, 0]), Uncertainty(**{moving: size})
    model = kind(3, metric="haversine")
    study = Study(model, *tables, uncertainty=errors, normalize=False, effort=0.1)
    witness = study.witness(1)
    replayed = abs(witness.model.predict(witness.X_test) - witness.y_test).mean()
    assert witness.loss == pytest.approx(replayed)
    assert witness.loss in study.loss(1)
    assert moving == "drift" or witness.loss > study.loss(0).hi


def test_a_search_that_goes_astray_gives_way_to_the_given_data(monkeypatch):
    def helpful(engine, loss, alpha, effort):
        return Sample.at_rest(engine.data)._replace(
            y_test=model.predict(X_test) if alpha else y_test
        )

    monkeypatch.setattr("infogap._witness.all_rows.worst_sample", helpful)
    X, y, X_test, y_test = parts()
    model = KNeighborsRegressor(3).fit(X, y)
    witness = Study(model, *parts(), uncertainty=Uncertainty(y=5)).witness(1)
    assert witness.alpha == 1
    assert witness.loss == pytest.approx(abs(model.predict(X_test) - y_test).mean())
