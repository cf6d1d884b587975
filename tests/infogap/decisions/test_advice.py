"""`loosest`, `improve` and `band`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from infogap import Study, Uncertainty
from knn import KNNClassifier, KNNRegressor


@pytest.fixture(scope="module")
def table():
    """The target follows `signal`, and hardly `faint`."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(1 + random.random((150, 3)), columns=["signal", "faint", "noise"])
    return X, 10 * X.signal + X.faint + 0.1 * random.normal(size=150)


def test_the_loosest_tolerances_suffice_and_none_can_grow(table):
    def uncertainty(signal, faint, y):
        return Uncertainty({"signal": 0.01 * signal, "faint": f"{2 * faint}%"}, 0.1 * y)

    def is_proved(uncertainty):
        return Study(KNNRegressor(3), *table, uncertainty=uncertainty).loss(1).hi <= 1.2

    study = Study(KNNRegressor(3), *table, uncertainty=uncertainty(1, 1, 1))
    loosest = study.loosest(max_error=1.2)
    factors = loosest.factors
    assert list(factors) == ["signal", "faint", "y"]
    assert is_proved(loosest.uncertainty)
    assert is_proved(uncertainty(**{name: factor * (1 - 1e-9) for name, factor in factors.items()}))
    assert not any(is_proved(uncertainty(**factors | {c: 1.1 * factors[c]})) for c in factors)
    assert np.prod(list(factors.values())) > study.robustness(max_error=1.2) ** 3


def test_loosest_says_why_it_has_no_answer(table):
    with pytest.raises(ValueError, match="no room for error: the mean error may be"):
        Study(KNNRegressor(3), *table).loosest(max_error=0.01)
    with pytest.raises(ValueError, match="all are exact"):
        Study(KNNRegressor(3), *table, uncertainty=Uncertainty()).loosest(0.5)
    with pytest.raises(ValueError, match="needs guaranteed bounds"):
        Study(KNNRegressor(3), *table, bounds="nominal").loosest(0.5)


def test_a_requirement_that_any_radius_meets(table):
    study = Study(KNNRegressor(3), *table, uncertainty=Uncertainty({"noise": 1}))
    loosest = study.loosest(max_error=100)
    assert loosest.factors["noise"] > 1e5
    assert study.replace(uncertainty=loosest.uncertainty).check(1, max_error=100)


@pytest.mark.parametrize("kind", [KNNRegressor, KNeighborsRegressor, KNNClassifier])
def test_a_better_model_drops_the_noise_and_can_be_studied(table, kind):
    X, y = table[0], table[1] > 16.5 if kind is KNNClassifier else table[1]
    study = Study(kind(1), X, y)
    better = study.improve(0.01)
    assert better.before == study.loss(0.01)
    assert better.after.hi < 0.8 * better.before.hi
    assert "signal" in better.columns
    assert "noise" not in better.columns
    assert Study(better.model, X, y).loss(0.01).hi == pytest.approx(better.after.hi)


def test_bands_cover_under_the_worst_errors():
    """The readings of calibration rows flatter the model, and those of new rows mislead it."""
    random, covered, plainly = np.random.default_rng(0), [], []

    def draw(n):
        x = random.random(n)
        return x, 5 * x + 0.1 * random.normal(size=n)

    for _ in range(60):
        train, (x, y), (new_x, new_y) = draw(60), draw(19), draw(40)
        read_y = y + np.clip(5 * x - y, -0.1, 0.1)
        read_x = new_x + 0.01 * np.sign(5 * new_x - new_y)
        radii = Uncertainty(test_x=0.01, test_y=0.1)
        study = Study(KNNRegressor(3), *train, x, read_y, uncertainty=radii)
        for alpha, hits in ((1, covered), (0, plainly)):
            band = study.band(alpha, read_x, 0.8)
            hits.append(np.mean((band.lo <= new_y) & (new_y <= band.hi)))
    assert np.mean(covered) >= 0.8 > np.mean(plainly)


def test_a_band_takes_the_conformal_rank():
    def study(m):
        return Study(KNNRegressor(1), [0], [0], np.zeros(m), np.arange(1, m + 1), normalize=False)

    assert study(9).band(0, [0], 0.9)[0].hi == 9
    assert study(10).band(0, [0], 0.5)[0].hi == 6
    assert study(9).band(1, [0], 0.5)[0].lo == -8  # The fifth error is 5 + 2, from -1.
    with pytest.raises(ValueError, match="needs at least 9 test rows, but there are 8"):
        study(8).band(0, [0])
    with pytest.raises(ValueError, match="above 0 and below 1"):
        study(8).band(0, [0], 1)
    with pytest.raises(ValueError, match="needs a test set"):
        Study(KNNRegressor(1), [0, 1], [0, 1]).band(0, [0])
    with pytest.raises(TypeError, match="band needs a regressor"):
        Study(KNNClassifier(1), [0], [0], [0], [0]).band(0, [0])


def test_the_loosest_tolerances_allow_for_the_faults(table):
    study = Study(KNNRegressor(3), *table, uncertainty=Uncertainty(test_x=0.001, failed=1))
    with pytest.raises(ValueError, match="beside the faults"):
        study.replace(effort=0.05).loosest(max_error=2)


def test_improving_keeps_the_only_column_that_the_model_reads(table):
    reads_one = make_column_transformer(("passthrough", ["signal"]))
    study = Study(make_pipeline(reads_one, KNeighborsRegressor(1)), *table)
    better = study.improve(0.01)
    assert "signal" in better.columns
    assert better.after.hi < better.before.hi


def test_a_column_that_costs_nothing_beside_a_large_loss_is_loosened(table):
    X, y = table
    reads_one = make_column_transformer(("passthrough", ["signal"]))
    model = make_pipeline(reads_one, KNeighborsRegressor(3))
    study = Study(model, X, 1e12 * y, uncertainty=Uncertainty(0.01))
    factors = study.loosest(max_error=1e12).factors
    assert factors["noise"] > factors["signal"]
