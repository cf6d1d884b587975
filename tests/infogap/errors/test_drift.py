"""Errors that all test rows share, against scikit-learn on a grid of drifts."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from infogap import Study, Uncertainty
from knn import KNNRegressor

LOSSES = {
    "mae": lambda y, guess: abs(y - guess).mean(),
    "rmse": lambda y, guess: np.sqrt(np.square(y - guess).mean()),
    "max": lambda y, guess: abs(y - guess).max(),
    "balanced": lambda y, guess: 1 - balanced_accuracy_score(y, guess),
}


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("loss", LOSSES)
def test_no_drift_on_a_grid_scores_outside_the_bound(loss, noise):
    random = np.random.default_rng(1)
    X = 1 + random.random((140, 3))
    y = np.sin(4 * X).sum(axis=1)
    y = y > 0 if loss == "balanced" else y
    (X, X_test), (y, y_test) = np.split(X, [100]), np.split(y, [100])
    model = (KNeighborsClassifier if loss == "balanced" else KNeighborsRegressor)(3).fit(X, y)
    radii = Uncertainty(test_x=noise, drift=[0.1, "5%", 0])
    study = Study(model, X, y, X_test, y_test, uncertainty=radii, loss=loss, effort=0.05)
    bound = study.loss(1)

    grid = np.array(list(product(np.linspace(-1, 1, 15), repeat=2)))[:, None]
    moved = X_test * (1 + 0.05 * grid[..., 1:] * [0, 1, 0]) + 0.1 * grid[..., :1] * [1, 0, 0]
    moved = moved + noise * random.choice([-1, 1], moved.shape)
    guesses = model.predict(moved.reshape(-1, 3)).reshape(len(grid), -1)
    scores = [LOSSES[loss](y_test, guess) for guess in guesses]
    assert bound.lo - 1e-12 <= min(scores) <= max(scores) <= bound.hi + 1e-12

    witness = study.witness(1)
    assert LOSSES[loss](y_test, model.predict(witness.X_test)) == pytest.approx(witness.loss)
    assert 0.97 * max(scores) <= witness.loss <= bound.hi
    assert np.ptp((witness.X_test - X_test)[:, 0]) <= 2 * noise + 1e-12
    if not noise:
        assert bound.hi <= 1.05 * witness.loss


@pytest.mark.parametrize(("cv", "weights"), [(None, "distance"), (KFold(3), "uniform")])
def test_drift_without_a_test_set_moves_only_the_predicted_rows(cv, weights):
    X = np.random.default_rng(0).random((30, 1))
    y = np.sin(5 * X[:, 0])
    study = Study(
        KNNRegressor(2, weights=weights),
        X,
        y,
        cv=cv,
        uncertainty=Uncertainty(drift=0.1),
        effort=0.02,
    )
    folds = list((cv or KFold(30)).split(X))
    drifts, errors = np.linspace(-0.1, 0.1, 101), np.empty((30, 101))
    for train, test in folds:
        guesses = (
            KNeighborsRegressor(2, weights=weights)
            .fit(X[train], y[train])
            .predict((X[test] + drifts).reshape(-1, 1))
        )
        errors[test] = abs(guesses.reshape(len(test), -1) - y[test, None])
    worst = errors.mean(axis=0).max()
    assert worst - 1e-12 <= study.loss(1).hi <= 1.02 * worst < study.errors(1).mean().hi
    assert study.curve([0.5, 1]).loss[1] == study.mae(1) == study.most_robust_k(1, [1, 2]).loss[1]

    robustness = study.robustness(max_error=0.9 * worst)
    assert study.loss(robustness).hi <= 0.9 * worst < study.loss(1.03 * robustness).hi
    assert study.check(1, max_error=1.03 * worst).verdict == "holds"
    assert study.check(1, max_error=0.97 * worst).verdict == "fails"


@pytest.mark.parametrize(
    ("columns", "gap"), [([0], 1.02), ([0, 1, 2], 1.02), ([3, 5, 6], 1.02), (range(7), 1.12)]
)
def test_bound_and_witness_meet_on_concrete(shared, deep, columns, gap):
    if 5 in columns and not deep:
        pytest.skip("takes several seconds: run with TEST_PROFILE=deep")
    table = pd.read_csv(shared / "data" / "concrete.csv")
    y, test = table.pop("compressive_strength"), table.index % 4 == 0
    drift = Uncertainty(drift=dict.fromkeys(table.columns[list(columns)], "2%"))
    study = Study(KNNRegressor(5), table[~test], y[~test], table[test], y[test], uncertainty=drift)
    witness, scaler = study.witness(1), MinMaxScaler().fit(table[~test])
    model = KNNRegressor(5).fit(scaler.transform(table[~test]), y[~test])
    replayed = abs(model.predict(scaler.transform(witness.X_test)) - y[test]).mean()
    assert replayed == pytest.approx(witness.loss, rel=1e-3)
    assert witness.loss <= study.loss(1).hi <= gap * witness.loss


def test_a_gain_moves_readings_of_opposite_signs_in_opposite_ways():
    """Each row errs once it is 10% larger, so one gain makes both err."""
    X, y, radii = [-1.2, -1, 1, 1.2], [1, 0, 0, 1], Uncertainty(drift="15%")
    study = Study(KNNRegressor(1), X, y, [-1, 1], [0, 0], uncertainty=radii)
    assert 1 in study.loss(1)
    assert study.witness(1).loss == 1


@pytest.mark.parametrize(
    ("weights", "size", "gains", "offsets"),
    [
        ("uniform", 0.1, [0], np.linspace(-0.1, 0.1, 2001)),
        ("distance", "+0.15/-0.02", [0], np.linspace(-0.02, 0.15, 2001)),
        ("uniform", "8%", np.linspace(-0.08, 0.08, 2001), [0]),
        ("uniform", "4% + 0.05", np.linspace(-0.04, 0.04, 41), np.linspace(-0.05, 0.05, 41)),
    ],
    ids=lambda size: size if isinstance(size, str) else "",
)
def test_a_common_drift_agrees_with_a_dense_grid(size, gains, offsets, weights):
    X = np.random.default_rng(3).normal(size=(60, 6))
    (X, X_test), (y, y_test) = np.split(X, [45]), np.split(np.sin(X).sum(axis=1), [45])
    model = KNeighborsRegressor(3, weights=weights).fit(X, y)
    study = Study(
        model, X, y, X_test, y_test, uncertainty=Uncertainty(common_drift=size), effort=0.15
    )
    bound, witness = study.loss(4), study.witness(4)
    moved = np.vstack([X_test * (1 + 4 * g) + 4 * o for g, o in product(gains, offsets)])
    errors = abs(model.predict(moved).reshape(-1, 15) - y_test)
    scores = errors.mean(axis=1)
    assert bound.lo - 1e-12 <= scores.min() <= scores.max() <= bound.hi + 1e-12
    assert (errors.max(axis=0) <= study.errors(4).hi + 1e-12).all()
    assert bound.hi <= 1.02 * witness.loss
    assert abs(model.predict(witness.X_test) - y_test).mean() == pytest.approx(witness.loss)
    line = np.polynomial.Polynomial.fit(X_test.ravel(), witness.X_test.ravel(), 1)
    assert abs(line(X_test) - witness.X_test).max() < 1e-12


@pytest.fixture
def meats(shared):
    table = pd.read_csv(shared / "data" / "meats.csv")
    X, y = table.filter(like="x_").to_numpy(), table["fat"].to_numpy()

    def study(step, **errors):
        model = make_pipeline(step, KNeighborsRegressor(3)).fit(X[:150], y[:150])
        return Study(model, X[:150], y[:150], X[150:], y[150:], uncertainty=Uncertainty(**errors))

    return study


@pytest.mark.parametrize(
    "step", [MinMaxScaler(), FunctionTransformer(np.diff)], ids=["scaled", "differences"]
)
def test_bound_and_witness_meet_for_a_baseline_shift(meats, step):
    study = meats(step, common_drift=0.02)
    assert study.witness(1).loss <= study.loss(1).hi <= 1.02 * study.witness(1).loss


def test_a_witness_finds_a_plain_shift_of_all_columns(meats):
    assert meats(MinMaxScaler(), drift=0.02).check(1, max_error=7.4).verdict == "fails"


def test_drifts_add_up_before_a_limit_stops_them():
    """The two cancel in the first column, which is at its limit, while the second one falls."""
    X, errors = [[1, 0], [0.7, 0], [1, 0.6]], {"drift": [0.3, 0], "common_drift": 0.3}
    radii = Uncertainty(**errors, within=(0, 1))
    study = Study(KNeighborsRegressor(1), X, [10, 0, 0], [[1, 0.5]], [0], uncertainty=radii)
    assert study.model.fit(X, [10, 0, 0]).predict([[1, 0.2]]) == 10
    assert (study.predict(1).hi, study.loss(1).hi, study.witness(1).loss) == (10, 10, 10)
