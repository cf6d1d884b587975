"""The guarantees, against exact arithmetic on data within the radii."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infogap import Study, Uncertainty
from interval import Interval
from knn import KNNClassifier, KNNRegressor

from ...exact_knn import encloses, fractions
from ..studies import alphas, setups

seeds = st.integers(0, 99).map(np.random.default_rng)
any_setups = st.booleans().flatmap(setups)


def witnessed(setup, witness, alpha):
    """The witness's data, after checking that they are exactly within the radii."""
    parts = [witness.X, witness.y, witness.X_test, witness.y_test][: len(setup.parts)]
    for part, centre, reach in zip(parts, setup.parts, setup.reaches(alpha), strict=True):
        assert (abs(fractions(part) - fractions(centre)) <= reach).all()
    return parts


@given(setups(), alphas, seeds)
def test_regression_bounds_hold_all_crisp_data(setup, alpha, random):
    certified, tight = setup.study(), setup.study("tight", effort=0.2)
    predictions, errors, quality = tight.predict(alpha), tight.errors(alpha), tight.quality(alpha)
    assert predictions in certified.predict(alpha)
    assert errors in certified.errors(alpha)
    assert quality in certified.quality(alpha)

    worst = [tight.witness(alpha), tight.witness(alpha, 0), certified.witness(alpha, 1)]
    tried = [witnessed(setup, witness, alpha) for witness in worst]
    for parts in tried + [setup.perturbed(random, alpha) for _ in range(4)]:
        answers = list(setup.answers(parts))
        assert all(map(encloses, predictions, [answer for answer, _ in answers]))
        exact = [abs(answer - target) for answer, target in answers]
        assert all(map(encloses, errors, exact))
        assert encloses(quality, setup.quality(exact))
    assert all(witness.quality in quality for witness in worst)


@given(setups(labelled=True), alphas, seeds, st.sampled_from([0.1, 1]))
def test_classifier_bounds_hold_all_crisp_data(setup, alpha, random, effort):
    certified, tight = setup.study(), setup.study("tight", effort=effort)
    errors, verdicts = tight.errors(alpha), tight.verdicts(alpha)
    assert errors in certified.errors(alpha)
    assert (verdicts[certified.verdicts(alpha) == "stable"] == "stable").all()

    whole = tight.witness(alpha)
    assert whole.quality in tight.quality(alpha)
    seen = [winners for winners, _ in setup.answers(setup.parts)]
    for parts in [
        witnessed(setup, whole, alpha),
        *(setup.perturbed(random, alpha) for _ in range(6)),
    ]:
        for row, (winners, truth) in enumerate(setup.answers(parts)):
            assert all(int(winner != truth) in errors[row] for winner in winners)
            seen[row] |= winners
    assert all(len(seen[row]) == 1 for row in np.flatnonzero(verdicts == "stable"))


@given(setups(labelled=True), alphas, st.sampled_from(["certified", "tight"]))
def test_every_unstable_verdict_replays_on_the_crisp_model(setup, alpha, bounds):
    study = setup.study(bounds)

    def winners(parts, row):
        X, y, *test = parts
        model = KNNClassifier(**study.model.get_params()).fit(study.scaler.transform(X), y)
        return model.possible_labels(study.scaler.transform(test[0]) if test else None)[row]

    for row in np.flatnonzero(study.verdicts(alpha) == "unstable"):
        parts = witnessed(setup, study.witness(alpha, row), alpha)
        assert len(winners(parts, row) | winners(setup.parts, row)) > 1


@given(any_setups, st.lists(alphas | st.floats(0, 1), min_size=4, max_size=25))
def test_qualities_nest_and_a_curve_is_its_points(setup, horizons):
    study = setup.study()
    points = {alpha: study.quality(alpha) for alpha in horizons}
    assert study.curve(horizons).quality.tolist() == [points[alpha] for alpha in horizons]
    ordered = [points[alpha] for alpha in sorted(points)]
    if 0 in points:  # There identical rows pool their targets, which takes a rounding of its own.
        at_rest = ordered.pop(0)
        assert all(at_rest in outer + Interval(-1e-14, 1e-14) for outer in ordered)
    assert all(inner in outer for inner, outer in pairwise(ordered))


@given(any_setups, st.floats(0.3, 1), st.sampled_from(["certified", "nominal"]))
def test_robustness_and_opportuneness_err_on_the_safe_side(setup, level, bounds):
    study = setup.study(bounds)
    robustness, opportuneness = study.robustness(level), study.opportuneness(level)
    if robustness is None:
        assert study.quality(0).lo < level
    elif robustness == math.inf:
        assert study.quality(1e9).lo >= level
    else:
        assert study.quality(robustness).lo >= level
        assert study.quality(robustness * 1.0001 + 1e-279).lo < level
    if opportuneness is None:
        assert study.quality(1e9).hi < level
    else:
        assert opportuneness == 0 or study.quality(opportuneness).hi < level
        assert study.quality(opportuneness * 1.0001 + 1e-279).hi >= level


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("variant", ["", "x", "y", "distance"])
def test_a_long_curve_on_many_rows_is_its_points(metric, variant):
    random = np.random.default_rng(0)
    X, y = random.random((250, 3)) ** 3, random.integers(40, size=250) / 7
    radii = {"x": [1, 0.2, 3], "y": 1}
    if variant in radii:
        radii[variant] = 30 * random.random(X.shape if variant == "x" else y.shape) ** 9
    model = KNNRegressor(3, metric=metric, weights=variant if variant == "distance" else "uniform")
    study = Study(model, X, y, uncertainty=Uncertainty(**radii))
    horizons = np.linspace(0, 0.04, 23)
    assert study.curve(horizons).mae.tolist() == [study.mae(alpha) for alpha in horizons]


def test_a_curve_keeps_a_row_that_is_nearest_only_at_small_alpha():
    """Row 0 has a middling target, but up to α = 0.625 it keeps the last row out."""
    X, y = [[1, 0], [0, 1.5], [0, -1.5], [0, 1.56]], [5, 0, 10, 30]
    radii = Uncertainty(test_x=[1, 0])
    study = Study(KNNRegressor(1), X, y, [[0, 0]], [0], normalize=False, uncertainty=radii)
    assert study.curve([0.51, 0.53, 0.55, 1]).mae.hi.tolist() == [10, 10, 10, 30]


def test_a_tie_that_only_the_corner_reaches_is_found():
    radii = Uncertainty(test_x=1)
    data = [0, 4], ["a", "b"], [1], ["a"]
    study = Study(KNNClassifier(1), *data, bounds="tight", normalize=False, uncertainty=radii)
    assert study.verdicts(1).tolist() == ["unstable"]
    assert study.witness(1, 0).X_test.tolist() == [[2]]
    assert study.verdicts(Fraction(999_999, 10**6)).tolist() == ["stable"]
