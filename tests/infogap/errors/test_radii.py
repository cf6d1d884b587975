"""Radii as a data sheet gives them, limits, and the ellipsoid."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from infogap import Study, Uncertainty
from infogap._witness.draws import Draws
from infogap.uncertainty.shapes import BOX, ELLIPSOID
from interval import Interval
from knn import KNNRegressor

ONE, exactly = KNNRegressor(1), np.frompyfunc(Fraction, 1, 1)


def rows_of(X, **errors):
    X = np.reshape(X, (len(X), -1))
    return Study(ONE, X, range(len(X)), X, range(len(X)), uncertainty=Uncertainty(**errors))._data


@pytest.mark.parametrize(
    ("radius", "down", "up"),
    [
        ("0.5% + 0.2", "0.4", "0.4"),
        ("±(0.5 % of reading+2e-1)", "0.4", "0.4"),
        ("1% of 250", "2.5", "2.5"),
        ("1e+0 + 1% of 250 + 10%", "7.5", "7.5"),
        ("±0.5", "0.5", "0.5"),
        ("+/- 1/3", "1/3", "1/3"),
        ("+2/-1", "1", "2"),
        ("−1 / +5%", "1", "2"),
        ("+(1% + 0.1)/-0", "0", "0.5"),
    ],
)
@pytest.mark.parametrize("argument", ["test_x", "drift"])
def test_a_data_sheets_radius_is_enclosed_and_reached(argument, radius, down, up):
    data = rows_of([40, 40], **{argument: radius})
    ends = 40 - 3 * Fraction(down), 40 + 3 * Fraction(up)
    for rows in (data.X_test, data.new_rows([40])):
        box, (lowest, highest) = rows.at(3)[0, 0], (end[0, 0] for end in rows.reach(3))
        assert box.lo <= ends[0] <= lowest <= highest <= ends[1] <= box.hi
        assert box.width - (highest - lowest) < 1e-12


@pytest.mark.parametrize("radius", ["-1", "1 - 2", "+2/+1", "2 mm", "5%%", "1% of", "", "inf%"])
def test_text_that_is_no_radius_is_refused(radius):
    with pytest.raises(ValueError, match=r"uncertainty.x must be .* such as '5%'"):
        rows_of([0, 1], x=radius)


def test_the_shorter_side_of_an_uneven_radius_is_rounded_outward():
    assert Fraction("0.1") in rows_of([0, 0], test_x="+0.1/-1").X_test.at(1)[0, 0]


def test_uneven_targets_move_further_one_way():
    study = Study(ONE, [0, 1], [0, 10], [0], [0], uncertainty=Uncertainty(y="+2/-1", test_y=0))
    assert study.predict(1)[0] == Interval(-1, 2)
    assert study.loss(1) == Interval(0, 2)
    assert study.witness(1).y[0] == 2


def test_loosest_keeps_the_form_of_each_radius_and_all_else():
    X = np.random.default_rng(0).random((30, 3))
    radii = {0: "1% + 0.001", 1: "+0.002/-1% of 0.1"}
    given = Uncertainty(test_x=radii, common_drift={1: 0.001, 2: 0.002}, within=(0, 1))
    study = Study(ONE, X, X.sum(axis=1), uncertainty=given, effort=0.01)
    scaled = study._data.scaled_uncertainty({0: 2, 1: 3, "common drift": 10})
    assert study._data.tolerance_keys == [0, 1, "common drift"]
    assert scaled.test_x == {0: "2% + 0.002", 1: "+0.006/-3% of 0.1"}
    assert (scaled.common_drift, scaled.within) == ({1: 0.01, 2: 0.02}, (0, 1))


def test_no_value_passes_its_limits():
    X, y = pd.DataFrame({"a": [0.0, 1], "b": [0.0, 0]}), pd.Series([0.5, 9], name="t")
    within = {"a": (0, Decimal("1.1")), "t": (0, None)}
    study = Study(ONE, X, y, X, y, uncertainty=Uncertainty(3, 2, within=within))
    assert study.predict(1)[0] == Interval(0, 11)
    witness = study.witness(1)
    for table in (witness.X, witness.X_test):
        assert 0 <= table.a.min() <= Fraction(table.a.max()) <= Fraction("1.1")
    assert min(witness.y.min(), witness.y_test.min()) == 0
    assert study._data.X.reach(1)[1][1, 0] < Fraction("1.1") < study._data.X.at(1)[1, 0].hi


def test_limits_narrow_the_bounds():
    """The second row is the nearer only where the two inputs add up to more than 0."""
    given = ONE, [[0, -1], [1, 0]], [0, 1], [[-2, -1]], [0]
    for within, top in ((None, 1), ({1: (None, 3)}, 1), ((None, 1), 0)):
        study = Study(*given, uncertainty=Uncertainty(test_x={1: 9}, within=within))
        assert study.with_bounds("tight").loss(1).hi == study.witness(1).loss == top


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ({"within": (0, None)}, r"X has -1 at row 1, column 'a', but .* lies in \(0.0, None\)"),
        ({"within": {"t": (None, 1)}}, "y has 2 at row 2, column 't'"),
        ({"within": {"b": (0, 1)}}, "'b' is a category"),
        ({"within": {"c": (0, 1)}}, "within names 'c', but the columns are"),
        ({"within": (1, 0)}, "a lower and an upper limit"),
        ({"within": [(0, 1), (0, 1)]}, "a mapping from columns to pairs"),
        ({"within": 0}, "must be a pair"),
        ({"shape": "ball"}, "shape must be one of 'box', 'ellipsoid'"),
        ({"shape": "ellipsoid", "test_x": "+2/-1"}, "cannot have an uneven radius"),
        ({"common_drift": {"a": 1, "d": "+2/-1"}}, "in the same proportion"),
        ({"failed": -1}, "failed must be a whole number"),
    ],
)
def test_a_bad_argument_is_named(errors, message):
    X = pd.DataFrame({"a": [0, -1, 2], "b": [*"xyx"], "d": [1, 2, 3]})
    with pytest.raises(ValueError, match=message):
        Study(ONE, X, pd.Series([0, 1, 2], name="t"), uncertainty=Uncertainty(**errors))


@pytest.mark.parametrize("scale", [1, 1e-170, 1e140])
def test_the_extent_of_a_shape_is_an_upper_bound(scale):
    slopes = scale * np.random.default_rng(0).normal(size=(9, 300))
    assert (exactly(BOX.extent(slopes)) >= abs(exactly(slopes)).sum(axis=0)).all()
    assert (exactly(ELLIPSOID.extent(slopes)) ** 2 >= (exactly(slopes) ** 2).sum(axis=0)).all()


def test_members_of_an_ellipsoid_are_exactly_inside_it():
    random = np.random.default_rng(0)
    X, radii = random.random((200, 3)), np.array([0.3, 0.1, 0.7])
    rows = rows_of(X, test_x=radii, shape="ellipsoid", within=(0, None)).X_test
    members = rows.member(0.7, random.choice([-1.0, 1, 0.9], X.shape))
    squares = (((exactly(members) - exactly(X)) / exactly(radii)) ** 2).sum(axis=1)
    assert (squares <= Fraction(0.7) ** 2).all()
    assert np.median(squares) > 0.7**2 * (1 - 1e-12)
    assert members.min() >= 0


ERRORS = [
    {"x": "+0.05/-0.01", "y": "+1%/-0.2"},
    {"x": "2% + 0.05", "y": 0.1, "within": (0, 1)},
    {"test_x": 0.1, "shape": "ellipsoid"},
    {"test_x": 0.1, "shape": "ellipsoid", "within": (0, 1), "x": 0.01},
    {"test_x": 0.05, "shape": "ellipsoid", "drift": [0.05, 0, 0]},
    {"test_x": 0.05, "shape": "ellipsoid", "failed": 1},
    {"test_x": "+0.02/-0", "drift": ["+0.1/-0.03", "5% + 0.05", 0]},
    {"test_x": 0.01, "common_drift": "3% + 0.1", "within": (0, 1)},
    {"common_drift": "+0.2/-0.05", "drift": {2: 0.02}},
]


@pytest.mark.parametrize("bounds", ["certified", "tight"])
@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_random_members_and_the_witness_score_within_the_bound(errors, bounds, deep):
    X = np.random.default_rng(5).random((42, 3))
    y, steps = np.sin(4 * X).sum(axis=1), [PCA(2).fit(X[:30])] * (bounds == "tight")
    model = make_pipeline(*steps, KNeighborsRegressor(2)).fit(X[:30], y[:30])
    given, radii = (X[:30], y[:30], X[30:], y[30:]), Uncertainty(**errors)
    study = Study(model, *given, uncertainty=radii, bounds=bounds, effort=0.005)
    bound, each, witness = study.loss(1), study.errors(1), study.witness(1)

    def errors_on(X, y, X_test, y_test):
        X, X_test = (model[0].transform(rows) if steps else rows for rows in (X, X_test))
        near = np.square(X_test[:, None] - X).sum(axis=2).argsort(axis=1)[:, :2]
        return abs(y[near].mean(axis=1) - y_test)

    draws = Draws(study._data, 1).take(np.random.default_rng(0), 1000 if deep else 40)
    found = [*zip(*draws, strict=True), (witness.X, witness.y, witness.X_test, witness.y_test)]
    scored = np.array([errors_on(*sample) for sample in found])
    assert ((each.lo - 1e-12 <= scored) & (scored <= each.hi + 1e-12)).all()
    assert bound.lo - 1e-12 <= scored.mean(axis=1).min() <= witness.loss <= bound.hi
    assert witness.loss == pytest.approx(scored[-1].mean())
    assert witness.loss >= np.quantile(scored.mean(axis=1), 0.9) - 1e-12
    hull = study._data.X_test.at(1)
    assert all(sample[2] in hull for sample in found)
    if errors.keys() <= {"test_x", "shape", "within", "x"} and "shape" in errors:
        assert max(np.linalg.norm(s[2] - X[30:], axis=1).max() for s in found) <= 0.1 + 1e-15


@pytest.mark.parametrize(
    ("errors", "gap"),
    [
        ({"test_x": "+0.02/-0", "drift": [0.1, 0.1, 0]}, 0.01),
        ({"test_x": 0.02, "drift": [0.1, 0.1, 0], "shape": "ellipsoid"}, 0.01),
        ({"test_x": 0.05, "failed": 1, "shape": "ellipsoid"}, 0.1),
    ],
    ids=str,
)
def test_bound_and_witness_meet_where_errors_combine(errors, gap):
    X = np.random.default_rng(5).random((42, 3))
    y, radii = np.sin(4 * X).sum(axis=1), Uncertainty(**errors)
    study = Study(KNeighborsRegressor(2), X[:30], y[:30], X[30:], y[30:], uncertainty=radii)
    found = study.witness(1).loss
    assert found <= study.loss(1).hi <= found * (1 + gap)


def test_draws_are_uniform_and_a_shared_error_is_drawn_once():
    def shifts(**errors):
        draws = Draws(rows_of(np.zeros((2, 2)), **errors), 2)
        assert draws.only_new_readings
        return draws.take(np.random.default_rng(0), 4000).X_test

    def is_uniform(values, low, high):
        return abs(np.sort(values) - np.linspace(low, high, len(values))).max() < 0.03 * (
            high - low
        )

    assert is_uniform(shifts(test_x="+2/-1")[:, 0, 0], -2, 4)
    assert is_uniform(shifts(test_x=1, within=(-1, None))[:, 1, 1], -1, 2)
    assert is_uniform(np.square(shifts(test_x=1, shape="ellipsoid")[:, 0]).sum(axis=1), 0, 4)
    own, common = shifts(drift=1), shifts(common_drift="+1/-0")
    assert is_uniform(own[:, 0, 0], -2, 2)
    assert is_uniform(common[:, 0, 0], 0, 2)
    assert abs(own[:, 0] - own[:, 1]).max() < 1e-14 < abs(own[:, 0, 0] - own[:, 0, 1]).min()
    assert np.ptp(common, axis=(1, 2)).max() < 1e-14


def test_equal_decimals_without_a_radius_still_tie_in_a_witness():
    X, radii = [Decimal("0.1"), Decimal("0.1"), Decimal("0.1"), 5], Uncertainty(x="1%")
    study = Study(ONE, X, [0, 3, 9, 9], uncertainty=radii)
    assert len(set(study.witness(0).X[:3, 0])) == 1
    assert study.witness(0).loss in study.loss(0)


def test_an_ellipsoid_that_the_model_does_not_feel_is_harmless_at_every_alpha():
    X = np.column_stack([np.arange(8.0), np.zeros(8)])
    errors = Uncertainty(test_x=[0, 1], shape="ellipsoid")
    model = make_pipeline(PCA(1), KNNRegressor(1))
    study = Study(model, X, np.arange(8.0), uncertainty=errors, bounds="tight")
    assert study.robustness(max_error=1.5) == np.inf
