"""The undecided band, against scikit-learn on perturbed data."""

import numpy as np
import pytest
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier

from infogap import Uncertainty
from infogap.regions import decision_regions
from knn import KNNClassifier, KNNRegressor
from knn.canvas import UNDECIDED

from ..knn.test_plots import assert_same_partition, legend_of, pixels_of

X = np.random.default_rng(0).random((40, 2)) * [1000, 1]
y = (X[:, 0] > 500) + 1 * (X[:, 1] > 0.7)


pytestmark = pytest.mark.usefixtures("close_figures")


def is_grey(colours):
    return (colours == UNDECIDED).all(axis=1)


@pytest.mark.parametrize("k", [1, 3])
def test_no_data_within_alpha_change_a_coloured_pixel(k):
    ax = decision_regions(KNNClassifier(k), X, y, 0.02, resolution=40)
    points, colours = pixels_of(ax)
    decided, spans, random = ~is_grey(colours), np.ptp(X, axis=0), np.random.default_rng(1)
    assert 0.3 < decided.mean() < 0.9
    assert legend_of(ax)[-1] == "undecided at α = 0.02"
    reach = 0.02 + (points[41] - points[0]) / 2 / spans  # Anywhere in the pixel, and α more.
    for _ in range(20):
        rows = X / spans + 0.02 * random.choice([-1, 1], X.shape)
        queries = points / spans + reach * random.choice([-1, 1], points.shape)
        labels = KNeighborsClassifier(k).fit(rows, y).predict(queries)
        assert_same_partition(colours[decided], labels[decided])


@pytest.mark.parametrize(
    ("options", "half_width"),
    [
        ({}, 2),  # α is a tenth of the range, for the rows and for the query.
        ({"normalize": False}, 0.2),
        ({"uncertainty": Uncertainty(test_x=[10, 0])}, 1),
    ],
)
def test_the_width_of_the_band(options, half_width):
    ax = decision_regions(
        KNNClassifier(1, metric="chebyshev"),
        [[0, 0], [10, 0]],
        [0, 1],
        0.1,
        resolution=101,
        **options,
    )
    points, colours = (table[50 * 101 : 51 * 101] for table in pixels_of(ax))
    pixel = points[1, 0] - points[0, 0]
    assert abs(points[is_grey(colours), 0] - 5).max() == pytest.approx(half_width, abs=pixel / 2)


def test_the_colours_are_those_of_the_users_own_threshold():
    model = FixedThresholdClassifier(KNeighborsClassifier(5), threshold=0.15)
    rows, labels = X / [1000, 1], y % 2
    points, colours = pixels_of(decision_regions(model, rows, labels, 0, resolution=40))
    decided = ~is_grey(colours)
    assert decided.mean() > 0.7
    assert_same_partition(colours[decided], model.fit(rows, labels).predict(points)[decided])


@pytest.mark.parametrize(("wrong", "is_open"), [(0, False), (1, False), (2, True)])
def test_wrong_labels_leave_a_region_open(wrong, is_open):
    rows, labels = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]], list("aaabbb")
    errors = Uncertainty(wrong_labels=wrong)
    ax = decision_regions(KNNClassifier(3), rows, labels, 1, uncertainty=errors, resolution=20)
    assert is_grey(pixels_of(ax)[1])[0] == is_open


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="classifier"):
        decision_regions(KNNRegressor(), X, y, 0.1)
    with pytest.raises(ValueError, match="alpha"):
        decision_regions(KNNClassifier(), X, y, -0.1)
