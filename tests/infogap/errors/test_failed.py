"""Failed inputs, against scikit-learn on every set of columns and a grid of readings."""

import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from infogap import Study, Uncertainty
from interval import IntervalArray
from knn import KNNRegressor


def tables(labelled, columns=3):
    X = np.random.default_rng(2).random((52, columns))
    y = np.sin(3 * X) @ [3, 1, 0.2, 2, 0.5][:columns]
    y = y > np.median(y) if labelled else y
    model = (KNeighborsClassifier if labelled else KNeighborsRegressor)(3).fit(X[:40], y[:40])
    return model, X[:40], y[:40], X[40:], y[40:]


def errors_of(model, X, y):
    return abs(1.0 * model.predict(X.reshape(-1, X.shape[-1])).reshape(X.shape[:-1]) - y)


def worst_errors(model, X, X_test, y_test, columns, points):
    """Each row's largest error over a grid of readings in these columns."""
    grid = list(product(*(np.linspace(X[:, j].min(), X[:, j].max(), points) for j in columns)))
    moved = np.tile(X_test, (len(grid), 1, 1))
    moved[..., list(columns)] = np.array(grid)[:, None]
    return errors_of(model, moved, y_test).max(axis=0)


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize(("count", "points"), [(1, 400), (2, 30)])
def test_bound_and_witness_agree_with_every_set_of_columns(labelled, count, points):
    model, X, _, X_test, y_test = given = tables(labelled)
    study = Study(*given, uncertainty=Uncertainty(failed=count))
    sets = list(combinations(range(3), count))
    each = np.array([worst_errors(model, X, X_test, y_test, some, points) for some in sets])
    worst, bound, witness = each.mean(axis=1).max(), study.loss(1), study.witness(1)
    assert worst - 1e-12 <= bound.hi <= 1.05 * witness.loss
    alone = study.replace(bounds="tight", effort=0.1 * (count == 1)).errors(1)
    assert (each.max(axis=0) <= alone.hi + 1e-12).all()

    assert witness.loss == pytest.approx(errors_of(model, witness.X_test, y_test).mean())
    assert 0.98 * worst <= witness.loss <= bound.hi
    assert np.flatnonzero((witness.X_test != X_test).any(axis=0)).tolist() == witness.failed
    assert len(witness.failed) == count
    readings = witness.X_test[:, witness.failed]
    assert (readings == readings.clip(X.min(0)[witness.failed], X.max(0)[witness.failed])).all()


def test_every_set_is_covered_when_the_columns_are_no_power_of_two():
    """Only one pair of columns can reach the row with the large target."""
    for pair in [(0, 1), (0, 4), (2, 3), (3, 4)]:
        X = np.vstack([np.zeros(5), np.isin(range(5), pair)])
        radii = Uncertainty(failed=2, within=(-0.2, 1))
        study = Study(KNNRegressor(1), X, [0, 1], [[-0.2] * 5], [0], uncertainty=radii)
        assert 1 in study.loss(1)
        assert study.witness(1).failed == list(pair)


@pytest.mark.parametrize(
    ("alpha", "at_one", "count"),
    [(1, 3, 3), (0.6, 5, 3), (math.nextafter(0.6, 0), 5, 2), (0.99, 1, 0), (2, 1, 2), (9, 1, 5)],
)
def test_the_count_is_the_floor_of_alpha_times_m(alpha, at_one, count):
    """It takes three of the five inputs to bring the second row nearer."""
    X, radii = np.outer([0, 1], np.ones(5)), Uncertainty(failed=at_one)
    study = Study(KNNRegressor(1), X, [0, 1], X[:1], [0], uncertainty=radii, bounds="tight")
    assert study.loss(alpha).hi == study.witness(alpha).loss == (count >= 3)
    assert len(study.witness(alpha).failed) == count


def test_limits_lie_on_both_sides_of_a_step():
    X = np.outer([0, 1], np.ones(3))
    radii = Uncertainty(failed=1)
    study = Study(KNNRegressor(1), X, [0, 9], X[:1], [0], uncertainty=radii)
    limits = study.limits(max_error=1)
    assert 1.9 < limits.proved < 2 <= limits.broken < 2.1
    assert [study.check(alpha, max_error=1).verdict for alpha in (1, 2)] == ["holds", "fails"]


def test_a_reading_outside_the_training_range_may_still_be_sound():
    """Only far beyond the range do the two neighbours count about equally."""
    model, radii = KNNRegressor(2, weights="distance"), Uncertainty(failed=1)
    study = Study(model, [0, 1], [0, 10], [-30], [0], uncertainty=radii)
    assert study.predict(0)[0] in study.predict(1)[0]
    assert -30 in study._data.X_test.shared.confined(1, IntervalArray([[-1]], 1)).values[0, 0]


@pytest.mark.parametrize(("within", "top"), [(None, 0), ((None, 30), 1), ((-30, None), 0)])
def test_limits_say_what_a_failed_input_may_read(within, top):
    """The second row is nearer only where the two inputs add up to more than 1."""
    radii = Uncertainty(failed=1, within=within)
    study = Study(KNNRegressor(1), [[0, 0], [1, 1]], [0, 1], [[-1, -1]], [0], uncertainty=radii)
    assert study.with_bounds("tight").loss(1).hi == study.witness(1).loss == top


def test_a_failed_category_may_be_any():
    X = pd.DataFrame({"size": [0.0, 0.1, 0.2, 0.3], "site": [*"aabc"]})
    steps = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    model = make_pipeline(steps, KNeighborsRegressor(1)).fit(X, y := [0, 1, 5, 9])
    study = Study(model, X, y, X[:1], [0], uncertainty=Uncertainty(failed=1), bounds="tight")
    witness = study.witness(1)
    assert (witness.failed, witness.loss) == (["site"], 9)
    assert model.predict(witness.X_test) == [9]
    assert 9 in study.loss(1)


@pytest.mark.parametrize("others", [{"test_x": 0.02}, {"drift": 0.03}, {"x": 0.01, "y": 0.1}])
def test_failed_inputs_come_on_top_of_the_other_errors(others):
    *_, X_test, _ = given = tables(False)
    study = Study(*given, uncertainty=Uncertainty(failed=1, **others), effort=0.02)
    witness, alone = study.witness(1), Study(*given, uncertainty=Uncertainty(failed=1)).witness(1)
    assert 0.9 * alone.loss <= witness.loss <= study.loss(1).hi
    sound = np.delete(witness.X_test - X_test, witness.failed, axis=1)
    assert abs(sound).max() <= max(others.values()) + 1e-12
    replayed = KNeighborsRegressor(3).fit(witness.X, witness.y)
    assert witness.loss == pytest.approx(errors_of(replayed, witness.X_test, witness.y_test).mean())


def test_the_witness_for_one_row_fails_that_rows_worst_input():
    model, X, _, X_test, y_test = given = tables(False)
    study = Study(*given, uncertainty=Uncertainty(failed=1))
    worst = np.max([worst_errors(model, X, X_test, y_test, [j], 400) for j in range(3)], axis=0)
    for row in range(3):
        assert study.witness(1, row).errors[row] >= worst[row] - 1e-12


def test_failures_says_which_single_inputs_may_fail():
    model, X, _, X_test, y_test = given = tables(False)
    worst = [worst_errors(model, X, X_test, y_test, [j], 400).mean() for j in range(3)]
    most = np.mean(np.sort(worst)[1:])
    checks = Study(*given, uncertainty=Uncertainty(failed=1)).failures(1, max_error=most)
    assert [c.verdict for c in checks.values()] == ["fails" if w > most else "holds" for w in worst]


@pytest.mark.parametrize("errors", [{"failed": 1, "within": (-1, 1)}, {"drift": 0.2}], ids=str)
@pytest.mark.parametrize("step", [np.reciprocal, lambda x: np.log(abs(x))])
def test_a_range_may_hold_a_pole(step, errors):
    random = np.random.default_rng(0)
    X = random.uniform(0.1, 1, (30, 2)) * random.choice([-1, 1], (30, 2))
    y, radii = X @ [1, 2], Uncertainty(**errors)
    model = make_pipeline(FunctionTransformer(step), KNeighborsRegressor(2)).fit(X[:20], y[:20])
    study = Study(model, X[:20], y[:20], X[20:], y[20:], uncertainty=radii, effort=0.02)
    bound, witness = study.loss(1), study.witness(1)
    assert bound.hi < np.ptp(y)
    assert study.loss(0).hi < witness.loss <= bound.hi
    for _ in range(50):
        readings = X[20:] + random.uniform(-0.2, 0.2, 2) * ("drift" in errors)
        if "failed" in errors:
            readings[:, random.integers(2)] = random.uniform(-1, 1, 10) ** 5
        assert abs(model.predict(readings) - y[20:]).mean() <= bound.hi + 1e-12
