"""The search for rows in well-separated cells, and the probe that chooses it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from knn import KNNRegressor
from knn.core import metric_named
from knn.search import fastest
from knn.search.cells import CELL, InCells
from knn.search.product import MatrixProduct


def one_hot_rows(count):
    random = np.random.default_rng(count)
    categories = np.eye(5)[random.integers(5, size=(count, 3))].reshape(count, -1)
    return np.hstack([categories, random.random((count, 2)) / 4])


@pytest.mark.parametrize("k", [5, 3 * CELL])
def test_neighbours_within_a_cell_and_beyond_it_are_those_of_brute_force(k):
    X, queries = one_hot_rows(17_000), one_hot_rows(20)
    assert isinstance(fastest(X, metric_named("euclidean")), InCells)
    found = KNNRegressor(k).fit(X, X[:, -1]).kneighbors(queries, return_distance=False)
    assert (found == cdist(queries, X).argsort(axis=1)[:, :k]).all()


def test_the_probe_wakes_no_threads_of_blas(monkeypatch):
    seen, bounds = [], MatrixProduct.bounds

    def watched(*arguments):
        seen.append([p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"])
        return bounds(*arguments)

    monkeypatch.setattr(MatrixProduct, "bounds", watched)
    with threadpool_limits(2, "blas"):
        assert InCells.suits(MatrixProduct(one_hot_rows(17_000)))
    assert [max(threads, default=1) for threads in seen] == [1]
