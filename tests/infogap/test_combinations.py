"""Models, kinds of error, losses and folds in random combinations, against scikit-learn itself.

The errors are applied here from their definitions in the manual, with none of the library's code.
"""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from infogap import F1, Missed, Precision, Study, Uncertainty

STEPS = [[], [StandardScaler()], [PCA(2)], [Normalizer()], [FunctionTransformer(np.log)]]
METRICS = [{}, {}, {"p": 1}, {"metric": "chebyshev"}, {"metric": "cosine"}]
LOW, HIGH, SIZE = 1.0, 3.0, 0.08
LOSSES = {
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
    "max": metrics.max_error,
    "mape": metrics.mean_absolute_percentage_error,
    "r2": lambda *ys: 1 - metrics.r2_score(*ys),
    "error": metrics.zero_one_loss,
    Missed(1): lambda truth, given: np.mean(given[truth == 1] != 1),
    F1(1): lambda truth, given: 1 - metrics.f1_score(truth == 1, given == 1),
    Precision(1): lambda t, g: 1 - metrics.precision_score(t == 1, g == 1, zero_division=0),
}


class Setup:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)

        def pick(choices):
            return choices[random.integers(len(choices))]

        self.loss = pick(list(LOSSES))
        self.labelled = self.loss not in ("mae", "rmse", "max", "mape", "r2")
        self.X = random.uniform(LOW, HIGH, (24, 3)).round(pick([1, 9]))
        y = self.X @ [3, 1, 0] + random.normal(0, 0.4, 24)
        self.y = np.digitize(y, np.quantile(y, pick([[0.5], [0.3, 0.7]]))) if self.labelled else y
        kind = KNeighborsClassifier if self.labelled else KNeighborsRegressor
        last = kind(pick([1, 3, 4]), weights=pick(["uniform", "distance"]), **pick(METRICS))
        self.model = clone(make_pipeline(*pick(STEPS), last))
        kinds = {
            "test_x": pick([SIZE, "2% + 0.04", f"+{SIZE}/-0.01"]),
            "x": SIZE / 2,
            "drift": [SIZE, 0, 0],
            "common_drift": SIZE,
            "failed": 1,
            "within": (LOW, HIGH),
            "shape": "ellipsoid",
        } | ({"wrong_labels": 2} if self.labelled else {"y": 0.1})
        self.errors = {name: kinds[name] for name in kinds if random.random() < 0.3}
        self.errors.setdefault("test_x", 0 if len(self.errors) > 1 else SIZE)
        if "/" in str(self.errors["test_x"]):
            self.errors.pop("shape", None)
        self.cv = pick([None, KFold(2)])
        self.folds = list(self.cv.split(y)) if self.cv else [(np.arange(14), np.arange(14, 24))]

    def study(self, bounds):
        (train, test), X, y = self.folds[0], self.X, self.y
        tables = (X, y) if self.cv else (X[train], y[train], X[test], y[test])
        options = {"uncertainty": Uncertainty(**self.errors), "loss": self.loss, "cv": self.cv}
        return Study(self.model, *tables, bounds=bounds, effort=0.05, **options)

    def offsets(self, *shape):
        return self.random.uniform(-3, 3, shape).clip(-1, 1)

    def limited(self, rows):
        return rows.clip(LOW, HIGH) if "within" in self.errors else rows

    def readings(self):
        errors, X, offsets = self.errors, self.X, self.offsets(24, 3)
        if "shape" in errors:
            offsets /= np.linalg.norm(offsets, axis=1, keepdims=True).clip(1)
        radii = {"2% + 0.04": 0.02 * X + 0.04, f"+{SIZE}/-0.01": np.where(offsets > 0, SIZE, 0.01)}
        rows = X + offsets * radii.get(errors["test_x"], errors["test_x"])
        rows += self.offsets(3) * errors.get("drift", 0)
        rows += self.offsets() * errors.get("common_drift", 0)
        if "failed" in errors:
            j, known = self.random.integers(3), X[self.folds[0][0]] if self.cv is None else X
            rows[:, j] = self.random.choice([known[:, j].min(), known[:, j].max()], 24)
        return self.limited(rows)

    def some_loss(self):
        """That of scikit-learn's own model on some data within the errors."""
        X = self.limited(self.X + self.offsets(24, 3) * self.errors.get("x", 0))
        readings, y, truth = self.readings(), self.y.copy(), self.y
        if "wrong_labels" in self.errors:
            rows = self.random.choice(24 if self.cv else 14, 2)
            y[rows] = self.random.choice(self.y[:14], 2)
        elif "y" in self.errors:
            y, truth = y + 0.1 * self.offsets(2, 24)
        answers = []
        for train, test in self.folds:
            model = clone(self.model).fit(self.X[train], self.y[train])
            model[-1].fit(model[:-1].transform(X[train]) if len(model) > 1 else X[train], y[train])
            answers.append(model.predict(readings[test]))
        tests = np.concatenate([test for _, test in self.folds])
        return LOSSES[self.loss](truth[tests], np.concatenate(answers))


@pytest.mark.parametrize("part", range(4))
def test_no_combination_leaves_its_bounds(part, deep):
    for seed in range(part, 1200 if deep else 16, 4):
        examine(seed)


def examine(seed):
    setup = Setup(seed)
    study, name = setup.study("tight"), (seed, setup.model, setup.errors, setup.loss, setup.cv)
    bound, witness = study.loss(1), study.witness(1)
    drawn = study.risk(1, max_error=1, draws=8)
    losses = [*(setup.some_loss() for _ in range(6)), witness.loss, *drawn.losses.mid]
    assert bound.lo - 1e-9 <= min(losses) <= max(losses) <= bound.hi + 1e-9, name
    assert study.check(1, max_error=max(max(losses) - 1e-6, 0)).verdict != "holds" or not max(
        losses
    ), name
    assert study.check(1, max_error=1.01 * study.with_bounds("certified").loss(1).hi), name


def reaching_below_zero(model, **errors):
    X = np.random.default_rng(0).uniform(0.1, 1.5, (30, 2))
    y = X.sum(axis=1)
    return Study(
        model, X[:20], y[:20], X[20:], y[20:], uncertainty=Uncertainty(**errors), effort=0.1
    )


LOGARITHMS = make_pipeline(FunctionTransformer(np.log), PCA(), KNeighborsRegressor(3))


@pytest.mark.parametrize("errors", [{}, {"test_x": 0.3}, {"failed": 1}])
def test_a_common_drift_may_take_rows_out_of_the_domain_of_a_step(errors):
    study = reaching_below_zero(LOGARITHMS, common_drift=0.6, **errors)
    witness = study.witness(1)
    assert witness.errors in study.errors(1)
    assert study.check(1, max_error=0.99 * witness.loss).verdict == "fails"


def test_random_errors_out_of_the_domain_are_refused_by_their_cause():
    targets = TransformedTargetRegressor(KNeighborsRegressor(3), func=np.log, inverse_func=np.exp)
    for study in reaching_below_zero(LOGARITHMS, test_x=1), reaching_below_zero(targets, y=2):
        with pytest.raises(ValueError, match="steps give no number"):
            study.risk(1, max_error=1, draws=20)
