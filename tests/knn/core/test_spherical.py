"""The cosine and haversine metrics, against scikit-learn and against long arithmetic."""

from fractions import Fraction
from itertools import product

import gmpy2
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knn
from interval import IntervalArray, midrad
from knn.core import metric_named

from ...exact_knn import fractions, members

METRICS = ["cosine", "haversine"]


def distance(metric, a, b):
    """From the textbook's formulas, as a fraction on a fine grid.

    Between rows of the sizes 1e200 and 1, a cosine distance may be as small as 1e-400.
    """
    bits = 3000 if metric == "cosine" else 200
    with gmpy2.context(precision=3 * bits):
        a, b = ([gmpy2.mpfr(gmpy2.mpq(Fraction(x))) for x in row] for row in (a, b))
        if metric == "cosine":
            norms = gmpy2.sqrt(sum(x * x for x in a) * sum(x * x for x in b))
            value = 1 - sum(x * y for x, y in zip(a, b, strict=True)) / (norms or 1)
        else:
            rings = gmpy2.cos(a[0]) * gmpy2.cos(b[0]) * gmpy2.cos(a[1] - b[1])
            value = gmpy2.acos(max(-1, min(gmpy2.sin(a[0]) * gmpy2.sin(b[0]) + rings, 1)))
        return Fraction(int(gmpy2.rint(value * 2**bits)), 2**bits)


def prediction(metric, X, y, query, k, weights):
    distances = np.array([distance(metric, row, query) for row in X])
    last = sorted(distances)[k - 1]
    tie = Fraction(k - int(sum(distances < last)), int(sum(distances == last)))
    shares = (distances < last).astype(object) + (distances == last).astype(object) * tie
    if weights == "distance":
        shares = shares * (distances == 0) if 0 in distances else shares / distances
    return (shares * fractions(y)).sum() / shares.sum()


@pytest.mark.parametrize(("metric", "d"), [("cosine", 3), ("cosine", 40), ("haversine", 2)])
def test_without_ties_the_answers_are_scikit_learns(metric, d):
    random = np.random.default_rng(0)
    X, queries = np.split(random.uniform(-1.5, 1.5, (900, d)) * np.resize([1, 2], d), [600])
    ours, theirs = (
        kind(4, weights="distance", metric=metric).fit(X, X[:, 0])
        for kind in (knn.KNNRegressor, KNeighborsRegressor)
    )
    assert ours.predict(queries) == pytest.approx(theirs.predict(queries))
    assert ours.kneighbors()[0] == pytest.approx(theirs.kneighbors()[0])
    assert (ours.kneighbors()[1] == theirs.kneighbors()[1]).all()
    assert ours.predict(IntervalArray(queries)).mid == pytest.approx(theirs.predict(queries))


def test_most_digits_keep_their_label_when_each_pixel_moves():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (
        kind(3, metric="cosine").fit(X[:1500], y[:1500])
        for kind in (knn.KNNClassifier, KNeighborsClassifier)
    )
    assert ours.predict_proba(X[1500:]) == pytest.approx(theirs.predict_proba(X[1500:]))
    possible = ours.possible_labels(midrad(X[1500:], 0.05))
    assert all(map(set.__contains__, possible, theirs.predict(X[1500:])))
    assert np.mean([len(labels) == 1 for labels in possible]) > 0.9


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_rows_are_ranked_exactly_and_boxes_enclosed(metric, weights, deep):
    """On a grid, rows are often parallel, mirrored, identical or zero."""
    for seed in range(400 if deep else 25):
        random = np.random.default_rng(seed)
        d, k = 2 if metric == "haversine" else random.integers(1, 4), int(random.integers(1, 5))
        step = random.choice([0.25, 0.1, 1e-12] + [1e200, 1e-200] * (metric == "cosine"))
        *X, query = random.integers(-3, 4, (13, d)) * step + random.choice([0, 0, 0.5])
        X, y = np.array(X), np.arange(12) ** 2
        expected = prediction(metric, X, y, query, k, weights)

        def predicted(X, y, query):
            return knn.predict(X, y, query[None], k, weights, metric=metric)[0]  # noqa: B023

        assert predicted(X, y, query) == pytest.approx(float(expected))
        assert expected in predicted(X, IntervalArray(y), query)
        if weights == "uniform":
            assert predicted(fractions(X), y, query) == expected
        radius, own_radius = random.choice([0, 0.05, 0.5, 2], 2) * step
        bound = predicted(midrad(X, radius) if radius else X, y, midrad(query, own_radius))
        for _ in range(3):
            moved = members(random, X, radius), y, members(random, query, own_radius)
            assert prediction(metric, *moved, k, weights) in bound


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("radius", [0.001, 0.05])
def test_shortlists_give_the_answer_of_all_rows(metric, radius):
    random, sphere = np.random.default_rng(0), metric_named(metric)
    X, queries = np.split(midrad(random.uniform(-1, 1, (900, 2)), radius), [700])
    y = random.normal(size=700)
    gaps = sphere.points(queries, True).T[:, :, None] - sphere.points(X, False).T[:, None]
    expected = sphere.chordal.key(gaps).mean_of_smallest(y, 3)
    assert (knn.predict(X, y, queries, 3, metric=metric) == expected).all()


@pytest.mark.parametrize("metric", METRICS)
def test_rows_that_only_rounding_separates_are_all_listed(metric):
    random = np.random.default_rng(0)
    X, queries = np.split([0.7, 0.9] + random.integers(40, size=(70, 2)) * 2.0**-53, [60])
    expected = [prediction(metric, X, np.arange(60), query, 2, "uniform") for query in queries]
    assert knn.predict(X, np.arange(60), queries, 2, metric=metric).tolist() == pytest.approx(
        list(map(float, expected))
    )


def test_many_copies_are_merged_and_left_out_one_at_a_time():
    X, y = np.tile([[1.0, 0], [2, 0], [0, 1]], (200, 1)), np.tile([0, 399, 7], 200)
    model = knn.KNNRegressor(3, metric="cosine").fit(X, y)
    assert model.predict(None)[:3] == pytest.approx([200, 199, 7])
    assert 7 in model.predict(midrad([[0, 1]], 0.1))[0]


def test_a_box_that_holds_the_row_of_zeros_may_be_at_distance_one():
    X = IntervalArray([[0, 0], [1, 4]], [[1, 0], [1, 4]])
    assert knn.predict(X.lo, [0, 1], [[1, 0]], 1, metric="cosine")[0] == 1
    assert 1 in knn.predict(X, [0, 1], [[1, 0]], 1, metric="cosine")[0]


def test_a_direction_has_its_exact_range_in_each_column():
    box = IntervalArray([[100, -1, 2]], [[120, 3, 5]])
    grid = np.array(list(product([100, 120], [-1, 0, 3], [2, 5])))
    directions = grid / np.linalg.norm(grid, axis=1, keepdims=True)
    points = metric_named("cosine").points(box, False)[0, :3]
    assert points.lo == pytest.approx(directions.min(axis=0))
    assert points.hi == pytest.approx(directions.max(axis=0))


def test_what_cannot_be_measured_is_named():
    model = knn.KNNRegressor(1, metric="haversine")
    with pytest.raises(ValueError, match=r"latitude 48\.9.*np\.radians"):
        model.fit([[48.9, 2.4], [51.5, 0]], [0, 1])
    with pytest.raises(ValueError, match="for 2 columns, but X has 3"):
        model.fit(np.eye(3), [0, 1, 2])
    with pytest.raises(TypeError, match="floats or intervals only"):
        knn.predict([[Fraction(1), 2]], [0], [[1, 1]], 1, "distance", metric="cosine")
    with pytest.raises(ValueError, match="volume of a ball"):
        knn.KNNDensity(1, metric="cosine").fit(np.eye(2)).score_samples([[1, 2]])
