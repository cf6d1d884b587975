"""Wrong training labels, against every choice of them."""

from itertools import combinations, product

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from infogap import Study, Uncertainty
from infogap.losses import F1, Missed
from knn import KNNClassifier, KNNRegressor

LOSSES = {
    "error": lambda y, guess: np.mean(y != guess),
    "balanced": lambda y, guess: 1 - balanced_accuracy_score(y, guess),
    Missed(1): lambda y, guess: np.mean(guess[y == 1] != 1),
    F1(1): lambda y, guess: 1 - f1_score(y == 1, guess == 1),
}


def tables(seed, classes, rows=14):
    random = np.random.default_rng(seed)
    y = np.r_[0:classes, random.integers(classes, size=rows + 11 - classes), 1]
    X = random.normal(size=(len(y), 2)) + 2 * np.column_stack([y == 1, y == 2])
    return X[:rows], y[:rows], X[rows:], y[rows:]


def every_labelling(y, count, classes):
    yield y
    for size in range(1, count + 1):
        for rows, steps in product(
            combinations(range(len(y)), size), product(range(1, classes), repeat=size)
        ):
            labels = y.copy()
            labels[list(rows)] = (y[list(rows)] + steps) % classes
            yield labels


def every_share(model, y, X_test, count, classes):
    """The classes' shares under each labelling, (labellings, m, classes)."""
    distances, rows = model.kneighbors(X_test)
    weights = 1 / distances if model.weights == "distance" else np.ones(rows.shape)
    labels = np.array(list(every_labelling(y, count, classes)))[:, rows, None]
    return ((labels == np.arange(classes)) * (weights / weights.sum(1)[:, None])[..., None]).sum(2)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("classes", "k", "count"), [(2, 3, 1), (2, 5, 3), (2, 4, 2), (3, 5, 2)])
def test_bounds_and_witness_agree_with_every_choice_of_labels(classes, k, count, weights, deep):
    gaps = []
    for seed in range(30 if deep else 2):
        X, y, X_test, y_test = tables(seed, classes)
        model = KNeighborsClassifier(k, weights=weights).fit(X, y)
        study = Study(model, X, y, X_test, y_test, uncertainty=Uncertainty(wrong_labels=count))
        shares = every_share(model, y, X_test, count, classes)
        probabilities = study.probabilities(1)
        assert (probabilities.lo <= shares.min(axis=0) + 1e-12).all()
        assert (shares.max(axis=0) <= probabilities.hi + 1e-12).all()
        may_win = (shares >= shares.max(axis=2, keepdims=True) - 1e-12).any(axis=0)
        assert study.possible_labels(1) == [set(np.flatnonzero(row).tolist()) for row in may_win]

        guesses = np.unique(shares.round(12).argmax(axis=2), axis=0)
        worst = np.mean(guesses != y_test, axis=1).max()
        bound, witness = study.loss(1), study.witness(1)
        assert bound.lo - 1e-12 <= np.mean(guesses != y_test, axis=1).min()
        # The bound takes every tie as lost, and no change of a label as mending a row.
        may_lose = (shares >= shares.max(axis=2, keepdims=True) - 1e-12) & (
            np.arange(classes) != y_test[:, None]
        )
        at_risk = (may_lose.any(axis=2) | may_lose[0].any(axis=1)).mean(axis=1).max()
        assert worst - 1e-12 <= bound.hi <= at_risk + 2 / 12 * (count > 1) + 1e-12
        gaps.append(bound.hi - at_risk)
        assert witness.loss == pytest.approx(worst, abs=0.1 if classes > 2 else 1e-9)
        assert np.flatnonzero(witness.y != y).tolist() == sorted(witness.wrong_labels)
        assert len(witness.wrong_labels) <= count
        assert witness.loss == pytest.approx(1 - model.fit(X, witness.y).score(X_test, y_test))
    assert not deep or np.mean(gaps) <= 1 / 12


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("loss", list(LOSSES)[1:], ids=str)
def test_every_loss_is_counted_jointly(loss, classes):
    X, y, X_test, y_test = tables(4, classes, rows=25)
    model = KNeighborsClassifier(3).fit(X, y)
    study = Study(model, X, y, X_test, y_test, uncertainty=Uncertainty(wrong_labels=1), loss=loss)
    guesses = np.unique(every_share(model, y, X_test, 1, classes).argmax(axis=2), axis=0)
    worst = max(LOSSES[loss](y_test, guess) for guess in guesses)
    assert study.witness(1).loss == pytest.approx(worst)
    assert worst - 1e-12 <= study.loss(1).hi


@pytest.mark.parametrize("cv", [None, KFold(3)])
def test_a_scored_rows_own_truth_is_right(cv):
    X, y, *_ = tables(1, 2, rows=18)
    radii, folds = Uncertainty(wrong_labels=1), list((cv or KFold(18)).split(X))
    study = Study(KNNClassifier(3), X, y, cv=cv, normalize=False, uncertainty=radii)
    near = np.empty((18, 3), int)
    for train, test in folds:
        near[test] = train[KNeighborsClassifier(3).fit(X[train], y[train]).kneighbors(X[test])[1]]
    worst = max(np.mean((each[near].sum(axis=1) > 1) != y) for each in every_labelling(y, 1, 2))
    witness = study.witness(1)
    assert (witness.y_test == y).all()
    assert witness.loss == pytest.approx(worst) == study.loss(1).hi


@pytest.mark.parametrize(
    "others", [{"test_x": 0.1}, {"x": 0.05}, {"common_drift": 0.3}, {"failed": 1}]
)
def test_wrong_labels_come_on_top_of_the_other_errors(others):
    X, y, _, y_test = given = tables(3, 2, rows=30)
    model = KNeighborsClassifier(3).fit(X, y)
    both, *each = (
        Study(model, *given, uncertainty=Uncertainty(**radii), bounds="tight", effort=0.1)
        for radii in (others | {"wrong_labels": 1}, others, {"wrong_labels": 1})
    )
    witness = both.witness(1)
    assert max(study.witness(1).loss for study in each) <= witness.loss <= both.loss(1).hi
    assert np.count_nonzero(witness.y != y) <= 1
    replayed = KNeighborsClassifier(3).fit(witness.X, witness.y)
    assert witness.loss == pytest.approx(1 - replayed.score(witness.X_test, y_test))


@pytest.mark.parametrize(
    "errors",
    [
        {"wrong_labels": 1},
        {"failed": 1},
        {"common_drift": 0.5},
        {"drift": "+0.3/-0.1", "test_x": 0.1},
        {"drift": 0.2, "test_x": 0.2, "shape": "ellipsoid"},
    ],
    ids=str,
)
def test_each_unstable_row_has_a_witness_that_changes_its_label(errors):
    X, y, X_test, _ = given = tables(3, 2, rows=30)
    model = KNeighborsClassifier(3).fit(X, y)
    study = Study(model, *given, uncertainty=Uncertainty(**errors), bounds="tight")
    verdicts, before = study.verdicts(1), model.predict(X_test)
    assert [len(labels) == 1 for labels in study.possible_labels(1)] == list(verdicts == "stable")
    assert np.count_nonzero(verdicts == "unknown") <= ("shape" in errors) * 3
    assert "unstable" in verdicts
    for row in np.flatnonzero(verdicts == "unstable")[:3]:
        witness = study.witness(1, row)
        after = KNeighborsClassifier(3).fit(witness.X, witness.y).predict(witness.X_test)
        assert after[row] != before[row]
        assert witness.loss <= study.loss(1).hi
        assert np.flatnonzero(witness.y != y).tolist() == witness.wrong_labels
        if "failed" in errors:
            assert np.flatnonzero((witness.X_test != X_test).any(0)).tolist() == witness.failed


def test_five_wrong_labels_on_breast_cancer():
    X, y = load_breast_cancer(return_X_y=True)
    study = Study(KNNClassifier(5), X, y, uncertainty=Uncertainty(wrong_labels=5))
    assert [round(569 * study.loss(alpha).hi) for alpha in (0.1, 0.2, 1)] == [19, 21, 34]
    assert round(569 * study.witness(1).loss) >= 32


def test_the_witness_names_rows_of_the_users_table_most_harmful_first():
    X, y = [np.nan, 0, 10, 20], ["a", "a", "a", "b"]
    radii, tests = Uncertainty(wrong_labels=2), ([1, 9, 11, 12], ["a"] * 4)
    study = Study(KNNClassifier(1), X, y, *tests, uncertainty=radii, missing="drop")
    assert study.witness(1).wrong_labels == [2, 1]


@pytest.mark.parametrize(
    ("model", "count", "message"),
    [(KNNRegressor(1), 1, "is for a classifier"), (KNNClassifier(1), 0.5, "a whole number")],
)
def test_what_has_no_meaning_is_refused(model, count, message):
    with pytest.raises(ValueError, match=f"wrong_labels.*{message}"):
        Study(model, [0, 1], [0, 1], uncertainty=Uncertainty(wrong_labels=count))
