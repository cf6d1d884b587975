"""Crisp kNN: fit and predict, on all cores."""

import numpy as np
from pykdtree.kdtree import KDTree
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import infogap
import knn

from .harness import Case
from .inputs import draw


def against_sklearn(kind, n, d, m, k=5, target=None, classes=0, **options):
    X, y, queries = draw(kind, n, d, m)
    models = knn.KNNRegressor, KNeighborsRegressor
    if classes:
        y = (y.argsort().argsort() * classes) // n
        models, kind = (knn.KNNClassifier, KNeighborsClassifier), f"{classes} classes, {kind}"
    ours, peer = (model(k, n_jobs=-1, **options) for model in models)
    return Case(
        ", ".join([f"{kind} {n:,} × {d}", f"{m:,} queries", f"k = {k}", *options.values()]),
        lambda: ours.fit(X, y).predict(queries),
        lambda: peer.fit(X, y).predict(queries),
        "scikit-learn",
        target,
    )


def against_pykdtree(n, d, m):
    X, y, queries = draw("uniform", n, d, m)
    return Case(
        f"uniform {n:,} × {d}, {m:,} queries, k = 5",
        lambda: knn.KNNRegressor(5, n_jobs=-1).fit(X, y).predict(queries),
        lambda: y[KDTree(X).query(queries, 5)[1]].mean(axis=1),
        "pykdtree",
    )


def fitted(name, method, n, d, m, target=None):
    X, y, queries = draw("uniform", n, d, m)
    ours, peer = (getattr(m(5).fit(X, y), method) for m in (knn.KNNRegressor, KNeighborsRegressor))
    name = f"{name}, {n:,} × {d}"
    return Case(name, lambda: ours(queries), lambda: peer(queries), "scikit-learn", target)


def choosing_k():
    X, y = infogap.datasets.load_cpu()
    X, ks = (X - X.min(axis=0)) / np.ptp(X, axis=0), range(1, 31)
    grid = GridSearchCV(
        KNeighborsRegressor(),
        {"n_neighbors": ks},
        scoring="neg_mean_absolute_error",
        cv=LeaveOneOut(),
    )
    return Case(
        "select_k over 1…30 on cpu",
        lambda: knn.select_k(knn.KNNRegressor(), X, y, ks),
        lambda: grid.fit(X, y),
        "GridSearchCV",
        500,
    )


def cases():
    yield against_sklearn("uniform", 100_000, 6, 10_000, target=3)
    yield against_sklearn("uniform", 1_000_000, 3, 100_000, target=3)
    yield against_sklearn("uniform", 20_000, 64, 2_000, target=1.5)
    yield fitted("one query", "predict", 100_000, 6, 1, target=3)
    yield fitted("one query", "predict", 20_000, 64, 1)
    yield against_sklearn("integer", 100_000, 6, 10_000, target=1)
    yield against_sklearn("integer", 100_000, 3, 10_000, target=1)
    yield against_sklearn("duplicated", 100_000, 6, 10_000, target=1)
    yield against_sklearn("decimal grid", 100_000, 6, 10_000, target=1)
    yield against_sklearn("binary", 20_000, 30, 2_000, target=1)
    yield choosing_k()
    yield against_pykdtree(100_000, 6, 10_000)
    yield against_pykdtree(100_000, 3, 10_000)
    yield against_pykdtree(1_000_000, 3, 100_000)
    yield fitted("kneighbors of 10,000 queries", "kneighbors", 100_000, 6, 10_000)
    yield against_sklearn("uniform", 200, 4, 50)
    yield against_sklearn("uniform", 100_000, 1, 10_000)
    yield against_sklearn("uniform", 50_000, 6, 5_000, k=100)
    yield against_sklearn("uniform", 50_000, 12, 2_000)
    yield against_sklearn("uniform", 5_000, 200, 1_000, k=30)
    yield against_sklearn("clustered", 100_000, 8, 10_000, weights="distance")
    yield against_sklearn("clustered", 20_000, 40, 2_000)
    yield against_sklearn("heavy-tailed", 100_000, 5, 10_000)
    yield against_sklearn("heavy-tailed", 20_000, 40, 2_000)
    for metric in ("manhattan", "chebyshev"):
        yield against_sklearn("clustered", 50_000, 6, 5_000, metric=metric)
        yield against_sklearn("uniform", 10_000, 40, 1_000, metric=metric)
        yield against_sklearn("integer", 50_000, 6, 5_000, metric=metric)
    yield against_sklearn("uniform", 100_000, 6, 10_000, classes=3)
    yield against_sklearn("uniform", 100_000, 6, 10_000, classes=1000)
