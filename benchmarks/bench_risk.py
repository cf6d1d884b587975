"""`Study.risk`, beside the loop that a user of scikit-learn would write."""

import numpy as np
from sklearn import datasets
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import infogap

from .harness import Case
from .inputs import draw

SHARE = 0.02


def case(name, X, y, is_test, moves_all, draws=1000, n_jobs=-1):
    tables = X[~is_test], y[~is_test], X[is_test], y[is_test]
    scaler, neighbors = (
        MinMaxScaler(),
        KNeighborsRegressor(5, n_jobs=n_jobs if len(X) > 5000 else 1),
    )
    model = make_pipeline(scaler, neighbors).fit(*tables[:2])
    errors = infogap.Uncertainty(**{"x" if moves_all else "test_x": f"{100 * SHARE}%"})
    study = infogap.Study(model, *tables, uncertainty=errors, n_jobs=n_jobs, progress=False)

    def loop():
        random, losses = np.random.default_rng(0), []

        def moved(rows):
            return scaler.transform(rows * random.uniform(1 - SHARE, 1 + SHARE, rows.shape))

        for _ in range(draws):
            if moves_all:
                neighbors.fit(moved(tables[0]), tables[1])
            losses.append(abs(neighbors.predict(moved(tables[2])) - tables[3]).mean())
        return losses

    title = f"{draws:,} draws, {name}, {'every cell' if moves_all else 'new readings'}"
    return Case(title, lambda: study.risk(1, 0.9, draws=draws), loop, "scikit-learn's loop", 2)


def with_noise(X, y, is_test, draws=50):
    """Tolerances on top of noise, which break the requirement. No other library answers this."""
    train, (X_test, y_test) = (X[~is_test], y[~is_test]), (X[is_test], y[is_test])
    model = make_pipeline(MinMaxScaler(), KNeighborsRegressor(5)).fit(*train)
    errors, noise = infogap.Uncertainty(test_x=f"{100 * SHARE}%"), X.std(axis=0) / 100

    def study(readings):
        return infogap.Study(model, *train, readings, y_test, uncertainty=errors, progress=False)

    given = study(X_test)
    limit = (given.loss(0).hi + given.witness(1).loss) / 2

    def loop():
        shifts = np.random.default_rng(0).normal(0, noise, (draws, *X_test.shape))
        return [study(X_test + shift).check(1, max_error=limit) for shift in shifts]

    def ours():
        return given.risk(1, max_error=limit, noise=noise, draws=draws)

    return Case(f"{draws} draws, diabetes, noise and tolerances", ours, loop, "`check` in each", 2)


def cases():
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    yield with_noise(X, y, np.arange(len(X)) % 4 == 0)
    for moves_all in False, True:
        yield case("diabetes", X, y, np.arange(len(X)) % 4 == 0, moves_all)
    X, y, _ = draw("uniform", 102_000, 6, 0)
    for moves_all, draws in (False, 1000), (True, 50):
        yield case("100,000 × 6", X, y, np.arange(len(X)) < 2000, moves_all, draws)
