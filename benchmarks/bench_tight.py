"""Tight bounds and witnesses."""

from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

import infogap
import knn
from tests.infogap.mixed_integer import worst_errors

from .bench_study import afresh
from .harness import Case
from .inputs import draw

CONCRETE = Path(__file__).parents[2] / "shared" / "data" / "concrete.csv"


def new_readings(name, X, y, every, alpha):
    """Rows 0, `every`, … are the test set, and only they can move."""
    test = np.arange(len(X)) % every == 0
    parts = X[~test], y[~test], X[test], y[test]
    radii = infogap.Uncertainty(test_x=np.ptp(parts[0], axis=0))
    options = {"bounds": "tight", "uncertainty": radii, "progress": False}
    study = infogap.Study(knn.KNNRegressor(5), *parts, **options)
    rows, queries = study.scaler.transform(X[~test]), study.scaler.transform(X[test])
    return Case(
        f"exact worst error for new readings, {name}, α = {alpha}",
        afresh(study, "mae", alpha),
        lambda: worst_errors(rows, y[~test], queries, y[test], 5, alpha),
        "SciPy's milp",
        5,
    )


def cases():
    X, y = infogap.datasets.load_cpu()
    yield new_readings("cpu", np.asarray(X, float), y, 3, 0.02)
    if CONCRETE.exists():
        table = np.loadtxt(CONCRETE, delimiter=",", skiprows=1)
        yield new_readings("concrete", table[:, :-1], table[:, -1], 4, 0.02)

    rows, targets, _ = draw("uniform", 30_000, 6, 0)
    large = infogap.Study(knn.KNNRegressor(5), rows, targets, progress=False)
    yield Case(
        "witness, 30,000 × 6 by leave-one-out",
        lambda: large.witness(0.005),
        lambda: KNeighborsRegressor(5).fit(rows, targets).predict(None),
        "plain scikit-learn",
    )
