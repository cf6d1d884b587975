"""`Study.risk`, against exact arithmetic and simulations of scikit-learn's own model."""

import math
from fractions import Fraction

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from infogap import Study, Uncertainty
from infogap._chance import neighbours, own_errors
from infogap._chance.binomial import chance
from infogap._chance.simulation import Simulation
from interval import Interval
from knn import KNNRegressor
from knn.core import METRICS


@given(st.integers(1, 60), st.data(), st.sampled_from(["0.5", "0.9", "0.99", "0.999999"]))
def test_the_limits_leave_no_more_than_each_tail(draws, data, confidence):
    count = data.draw(st.integers(0, draws))
    limits, tail = chance(count, count, draws, Interval(confidence)), (1 - Fraction(confidence)) / 2

    def probability(counts, p):
        return sum(math.comb(draws, j) * p**j * (1 - p) ** (draws - j) for j in counts)

    assert count == draws or probability(range(count + 1), Fraction(limits.hi)) <= tail
    assert count == 0 or probability(range(count, draws + 1), Fraction(limits.lo)) <= tail
    theirs = binomtest(count, draws).proportion_ci(float(confidence))
    assert (limits.lo, limits.hi) == pytest.approx(theirs, abs=1e-7)


def test_open_draws_widen_both_limits():
    level = Interval("0.99")
    assert chance(3, 9, 100, level) == chance(3, 3, 100, level) | chance(9, 9, 100, level)
    assert chance(0, 0, 528, level).hi < 0.01 < chance(0, 0, 527, level).hi


def tables(labelled=False, rows=60, tests=12):
    random = np.random.default_rng(0)
    X = 1 + random.random((rows + tests, 2))
    y = 3 * X[:, 0] + X[:, 1] + random.normal(0, 0.2, len(X))
    y = np.digitize(y, [5.6, 6.3]) if labelled else y
    return X[:rows], y[:rows], X[rows:], y[rows:]


def losses_of(model, tests, truth):
    """For each of many test sets."""
    answers = model.predict(tests.reshape(-1, 2)).reshape(tests.shape[:-1])
    return np.mean(answers != truth if hasattr(model, "classes_") else abs(answers - truth), -1)


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsRegressor(3),
        KNeighborsClassifier(4),
        KNeighborsClassifier(3, weights="distance", p=1),
        make_pipeline(FunctionTransformer(np.log), KNeighborsRegressor(2, weights="distance")),
    ],
)
@pytest.mark.parametrize("drift", [0, 0.1])
def test_the_probability_holds_the_true_chance(model, drift):
    X, y, X_test, y_test = tables(hasattr(model, "predict_proba"))
    model, random = clone(model).fit(X, y), np.random.default_rng(1)
    shifts = random.uniform(-1, 1, (6000, 1, 2)) * [drift, 0]
    moved = X_test * (1 + 0.1 * random.uniform(-1, 1, (6000, *X_test.shape))) + shifts
    losses = losses_of(model, moved, y_test)
    limit = np.quantile(losses, 0.7) + 1e-6
    errors = Uncertainty(test_x="5%", drift=[drift / 2, 0])
    risk = Study(model, X, y, X_test, y_test, uncertainty=errors).risk(2, max_error=limit)
    assert np.mean(losses > limit) in risk.probability
    assert risk.probability.width < 0.08
    assert (risk.met + risk.missed, len(risk.losses)) == (1000, 1000)


def test_the_confidence_is_as_stated():
    # The answer is wrong if the reading, uniform on [0.2, 0.6], passes the middle: a chance of 1/4.
    errors = Uncertainty(test_x=0.2)
    study = Study(KNeighborsRegressor(1), [0, 1], [0, 1], [0.4], [0], uncertainty=errors)
    found = [study.risk(1, max_error=0.5, draws=40, confidence=0.8, seed=s) for s in range(150)]
    assert 0.8 <= np.mean([0.25 in risk.probability for risk in found]) < 0.97


@pytest.mark.parametrize("cv", [None, KFold(3)])
def test_training_rows_and_targets_are_drawn_too(cv):
    (X, y, *_), random, model = tables(rows=30), np.random.default_rng(2), KNeighborsRegressor(3)
    losses = []
    for _ in range(250):
        rows, targets = X + random.uniform(-0.1, 0.1, X.shape), y + random.uniform(-0.3, 0.3, 30)
        answers = model.fit(rows, targets).predict(None)
        for train, test in cv.split(X) if cv else ():
            answers[test] = model.fit(rows[train], targets[train]).predict(rows[test])
        losses.append(abs(answers - targets).mean())
    study = Study(KNeighborsRegressor(3), X, y, cv=cv, uncertainty=Uncertainty(0.1, 0.3))
    ours = study.risk(1, max_error=1).losses.mid
    assert ours.mean() == pytest.approx(np.mean(losses), abs=4 * np.std(losses) / 200**0.5)
    assert ours.std() == pytest.approx(np.std(losses), rel=0.2)


@pytest.mark.parametrize("drift", [0, 0.08])
def test_noise_is_drawn_and_a_drift_is_at_its_worst(drift):
    X, y, X_test, y_test = tables(tests=8)
    model = make_pipeline(StandardScaler(), KNeighborsRegressor(3)).fit(X, y)
    noisy = X_test + np.random.default_rng(1).normal(0, [0.05, 0.1], (1500, 1, *X_test.shape))
    shifts = np.linspace(-drift, drift, 21 if drift else 1)[:, None, None] * [1, 0]
    worst = losses_of(model, noisy + shifts, y_test).max(axis=1)
    limit = np.quantile(worst, 0.8)
    study = Study(model, X, y, X_test, y_test, uncertainty=Uncertainty(drift=[drift, 0]))
    risk = study.risk(1, max_error=limit, noise=[0.05, 0.1], draws=120 if drift else 1000)
    assert np.mean(worst > limit) in risk.probability
    assert risk.met + risk.missed >= 0.95 * len(risk.losses)


@pytest.mark.parametrize(
    "errors",
    [
        {"test_x": 0.06},
        {"test_x": 0.08, "shape": "ellipsoid"},
        {"x": 0.04, "y": 0.05},
        {"drift": [0.15, 0]},
        {"failed": 1, "within": (0.5, 2.5)},
    ],
)
def test_a_witness_serves_other_draws_within_their_own_errors(errors, monkeypatch):
    X, y, X_test, y_test = tables()
    model, draws = KNeighborsRegressor(3).fit(X, y), 20

    def study(readings):
        return Study(model, X, y, readings, y_test, uncertainty=Uncertainty(**errors), n_jobs=1)

    searches, search = [], own_errors.new_search
    monkeypatch.setattr(own_errors, "new_search", lambda *a: searches.append(a) or search(*a))
    given = study(X_test)
    limit = (given.loss(0).hi + given.witness(1).loss) / 2
    risk = given.risk(1, max_error=limit, noise=0.04, draws=draws)
    assert len(searches) < risk.missed / 2
    noise = np.random.default_rng([0, 0]).normal(0, 0.04, (draws, *X_test.shape))
    for worst, readings in zip(risk.losses, X_test + noise, strict=True):
        alone = study(readings)
        assert worst.lo <= alone.with_bounds("tight").loss(1).hi + 1e-9
        assert worst.hi >= losses_of(model, readings, y_test)


def test_a_carried_witness_moves_no_reading_beyond_its_radius(monkeypatch):
    X, y, X_test, y_test = tables()
    study = Study(KNNRegressor(3), X, y, X_test, y_test, uncertainty=Uncertainty(test_x=0.06))
    tried, errors = [], Simulation.errors
    monkeypatch.setattr(Simulation, "errors", lambda *a: tried.append(a[2].X_test) or errors(*a))
    study.risk(1, max_error=1.2 * study.loss(0).hi, noise=0.04, draws=20)
    noisy, carried, *_ = tried
    is_within = abs(carried[:, None] - noisy).max(axis=(2, 3)) <= 0.06 + 1e-12
    assert is_within.any(axis=1).all()
    assert is_within.any(axis=0).sum() >= len(carried) > 5  # Each has a draw of its own.


def test_a_model_breaks_its_own_ties_in_each_draw():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (80, 2)).astype(float), random.random(80)
    model = KNeighborsRegressor(4).fit(X[:60], y[:60])
    study = Study(model, X[:60], y[:60], X[60:], y[60:])
    assert study.loss(0).width > 0.1
    losses = study.risk(0, max_error=1, draws=2).losses
    assert losses_of(model, X[60:], y[60:]) in losses[0]
    assert losses.width.max() < 1e-8


@pytest.mark.parametrize("moving", [0, 0.01, 0.5])
@pytest.mark.parametrize("leaves_out", [False, True])
def test_the_lists_give_the_neighbours_of_brute_force(moving, leaves_out):
    random = np.random.default_rng(0)
    X = random.random((300, 2))
    rows = X + moving * random.normal(size=(6 if moving else 1, *X.shape))
    queries = X[:40] + 0.2 * random.normal(size=(6, 40, 2))
    own, metric = np.arange(40) if leaves_out else None, METRICS["euclidean"]
    near = neighbours.Lists(X, X[:40], own, metric, 3).nearest(rows, queries)
    distances = np.linalg.norm(queries[:, :, None] - rows[:, None], axis=3)
    distances[:, np.arange(40), np.arange(40)] += 99 * leaves_out
    assert near.is_clear.all()
    assert (near.rows == distances.argsort(axis=2)[..., :3]).all()


def test_the_lists_leave_a_tie_for_the_last_place_to_the_model():
    X, queries = np.arange(8.0)[:, None], np.array([[2.5], [2.25]])
    lists = neighbours.Lists(X, queries, None, METRICS["euclidean"], 1)
    assert lists.nearest(X[None], queries[None]).is_clear.tolist() == [[False, True]]


def test_the_result_depends_on_the_seed_and_not_on_the_workers():
    def losses(seed, **options):
        study = Study(KNNRegressor(3), *tables()[:2], **options)
        return study.risk(0.05, 0.9, draws=300, seed=seed).losses

    with joblib.parallel_config("threading"):
        assert (losses(0) == losses(0, n_jobs=2)).all()
    assert not (losses(0) == losses(1)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 0}, "draws must be a whole number from 1"),
        ({"draws": 10**7}, "1,000,000"),
        ({"confidence": 1}, "above 0 and below 1"),
        ({"seed": -1}, "seed must be"),
        ({"noise": -1}, "noise"),
        ({"noise": 9}, "within"),
    ],
)
def test_bad_arguments_are_named(options, message):
    model = make_pipeline(FunctionTransformer(np.log), KNeighborsRegressor(2))
    with pytest.raises(ValueError, match=message):
        Study(model, *tables()).risk(0, 0.9, **options)
