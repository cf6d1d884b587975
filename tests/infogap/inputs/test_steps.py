"""Each step's enclosure, against scikit-learn's own floats and against fractions."""

import warnings
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from scipy.signal import savgol_filter
from sklearn import decomposition, preprocessing
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from infogap import Study, Uncertainty
from infogap._arrays import or_empty
from infogap._inputs.model.steps import BINARY64, Cells, Column, dense, through
from infogap._inputs.preparing import prepare
from infogap.uncertainty import Uncertain
from interval import IntervalArray
from knn import KNNClassifier, KNNRegressor

from ...exact_knn import fractions

AFFINE = [
    MinMaxScaler(),
    MinMaxScaler((-3, 0.1)),
    StandardScaler(),
    StandardScaler(with_mean=False),
    StandardScaler(with_std=False),
    RobustScaler(unit_variance=True),
    RobustScaler(with_centering=False),
    MaxAbsScaler(),
    decomposition.PCA(2),
    decomposition.PCA(whiten=True),
    decomposition.IncrementalPCA(2),
    decomposition.TruncatedSVD(2, random_state=0),
    decomposition.FastICA(2, random_state=0),
    decomposition.FactorAnalysis(2, max_iter=5),
    LinearDiscriminantAnalysis(),
    LinearDiscriminantAnalysis(solver="eigen", n_components=1),
    NeighborhoodComponentsAnalysis(max_iter=2),
    GaussianRandomProjection(2, random_state=0),
    SparseRandomProjection(2, random_state=0),
    PLSRegression(2),
    FunctionTransformer(np.diff),
    FunctionTransformer(np.radians),
    FunctionTransformer(lambda x: x - x.mean(axis=1, keepdims=True)),
    FeatureUnion(
        [("a", VarianceThreshold()), ("b", SelectKBest(k=1))], transformer_weights={"b": 0.1}
    ),
    ColumnTransformer([("a", MinMaxScaler(), [2]), ("b", "drop", [1])], remainder="passthrough"),
]


def _in_place(x):
    x = x.copy()
    x[:, 0] *= x[:, 1]
    x[:, 2] = np.log(x[:, 2])
    return x


NOT_AFFINE = [
    MinMaxScaler(clip=True),
    preprocessing.PolynomialFeatures(3),
    PowerTransformer(),
    PowerTransformer("box-cox", standardize=False),
    make_pipeline(StandardScaler(), PowerTransformer()),
    QuantileTransformer(n_quantiles=9),
    QuantileTransformer(n_quantiles=9, output_distribution="normal"),
    *(preprocessing.Normalizer(norm) for norm in ("l1", "l2", "max")),
    preprocessing.KBinsDiscretizer(4, encode="ordinal", strategy="uniform"),
    preprocessing.KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform", dtype=np.float32),
    make_pipeline(
        StandardScaler(),
        FunctionTransformer(np.tanh),
        decomposition.PCA(2),
        preprocessing.Normalizer(),
    ),
    FunctionTransformer(lambda x: (x - x.mean(1)[:, None]) / x.std(axis=1, keepdims=True)),
    FunctionTransformer(np.log1p),
    FunctionTransformer(lambda x: x - 50.3),
    FunctionTransformer(lambda x: x @ np.array([[0.7], [0], [-0.7]], x.dtype)),
    FunctionTransformer(lambda x, by: (x - by) ** 2, kw_args={"by": 50.3}),
    FunctionTransformer(lambda x: np.column_stack([x[:, 0] / x[:, 1], x.sum(axis=1) - 150])),
    FunctionTransformer(_in_place),
    FunctionTransformer(lambda x: x.T[0].reshape(x.shape[0], 1).astype(float) / x.ndim),
    FunctionTransformer(lambda x: np.c_[x, np.sqrt(x[:, 0])]),
]


def cells_of(rows, dtype=BINARY64):
    width = rows.shape[1]
    return Cells(
        IntervalArray(rows), IntervalArray(np.zeros((1, width))), (Column(),) * width, dtype
    )


def table(dtype=float, rows=40):
    random = np.random.default_rng(0)
    return (50 + random.normal(size=(rows, 3)) * [1, 3, 0.5]).astype(dtype), np.arange(rows) % 3


def fit(step, X, y):
    with warnings.catch_warnings(action="ignore"):
        return clone(step).fit(X, y)


def features_of(step, X, y):
    model = make_pipeline(step, KNNClassifier())
    return prepare(model, X, y, None, None, scored=False).model.features


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("step", AFFINE + NOT_AFFINE, ids=lambda step: type(step).__name__)
def test_a_step_holds_its_floats_and_little_more(step, dtype):
    step, rows = fit(step, *table(dtype)), table(dtype, rows=2000)[0]
    boxes, floats = through(step, cells_of(rows, rows.dtype)).values, dense(step.transform(rows))
    assert floats in boxes
    assert np.median(boxes.width) <= 1e5 * np.finfo(dtype).eps * max(abs(floats).max(), 50)


@pytest.mark.parametrize("step", AFFINE + NOT_AFFINE, ids=lambda step: type(step).__name__)
def test_features_hold_moved_rows(step):
    (X, y), radii = table(), np.array([0.5, 1, 0])
    step, rows = fit(step, X, y), Uncertain(IntervalArray(X), IntervalArray(radii))
    features = features_of(step, X, y)
    boxes, moves = features.enclose(rows), radii * np.random.default_rng(1).choice([-1, 1], X.shape)
    moved = dense(step.transform(rows.member(0.25, np.sign(moves))))
    assert moved in boxes.at(0.25)
    assert boxes.at(0.25) in boxes.at(np.inf)
    assert boxes.take(np.array([[3, 1]])).at(0.25).mid[0] == pytest.approx(
        boxes.at(0.25).mid[[3, 1]]
    )
    assert isinstance(boxes, Uncertain) == (features.linear is not None)
    if features.linear is not None:
        assert moved in boxes.at(0) + (rows.member(0.25, np.sign(moves)) - X) @ features.linear


@pytest.mark.parametrize("step", AFFINE[8::5] + NOT_AFFINE, ids=lambda step: type(step).__name__)
@pytest.mark.parametrize(("dtype", "radius"), [(float, 2**-6), (np.float32, 2**-16), (float, 4)])
def test_a_linear_part_and_its_remainder_hold_moved_rows(step, dtype, radius):
    (X, y), random = table(dtype, rows=12), np.random.default_rng(1)
    features = features_of(step := fit(step, X, y), X, y)
    centres, slopes = features.linearised(boxes := X + radius * IntervalArray(-1, 1))
    for share in (1, 1, 1, 0.5, 0):
        moved = (X + share * radius * random.choice([-1, 1], X.shape)).astype(dtype)
        shifts = (IntervalArray(moved) - boxes.mid)[:, None] @ slopes
        assert moved in boxes
        assert dense(step.transform(moved)) in centres + shifts[:, 0]
    if radius == 2**-6 and "KBins" not in repr(step):
        assert np.median(centres.width) < 0.15 * np.median(features.of_boxes(boxes).width)


@pytest.mark.parametrize(
    "function",
    [np.floor, np.sign, np.abs, lambda x: np.arctan(1 / x), lambda x: np.sqrt(x + 0.25)],
)
def test_a_linear_part_gives_way_at_a_jump_a_pole_and_the_edge_of_a_domain(function):
    X = np.array([[0.1, 3.5], [-0.2, 0.3], [5.5, 6.5], [2.4, 1.5], [8.5, 9.5]])
    step = FunctionTransformer(lambda x: function(x) @ np.array([[1.0, 1], [1, -1]]))
    centres, slopes = features_of(step, X, [0] * 5).linearised(X + IntervalArray(-0.25, 0.25))
    for shift in np.linspace(-0.25, 0.25, 11)[:, None] * [1, -1]:
        with np.errstate(all="ignore"):
            moved = step.transform(X + shift)
        real = np.isfinite(moved)
        assert moved[real] in (centres + IntervalArray(-1e-9, 1e-9) + shift @ slopes)[real]
    assert centres[-1].width.max() < 0.02


def test_a_linear_part_gives_way_where_floats_overflow():
    X = np.float32([[1.8e19], [1], [2], [3], [4]])
    step = FunctionTransformer(lambda x: x / np.sqrt(1 + x**2))
    centres, slopes = features_of(step, X, [0] * 5).linearised(X * IntervalArray(0.9, 1.1))
    assert 0 in centres[0, 0] + 1e18 * slopes[0, 0, 0]


@pytest.mark.parametrize("mode", ["interp", "mirror", "wrap", "constant"])
@pytest.mark.parametrize(
    ("window", "order", "deriv"), [(3, 0, 0), (11, 2, 1), (7, 6, 2), (41, 6, 3)]
)
def test_a_savitzky_golay_filter_holds_its_floats(mode, window, order, deriv):
    rows = 1e3 + np.random.default_rng(0).normal(size=(200, 41)).cumsum(axis=1)
    options = {"window_length": window, "polyorder": order, "deriv": deriv, "mode": mode}
    step = FunctionTransformer(savgol_filter, kw_args=options)
    boxes = through(step, cells_of(rows)).values
    wrapped = FunctionTransformer(lambda x: scipy.signal.savgol_filter(x, **options))
    assert (through(wrapped, cells_of(rows)).values == boxes).all()
    assert step.transform(rows) in boxes
    assert boxes.width.max() < 3e-8 * 8**order


def test_normal_quantiles_hold_their_upper_tail_in_float32():
    X = -np.random.default_rng(0).random((1000, 1)).astype("f4")
    step = QuantileTransformer(n_quantiles=9, output_distribution="normal").fit(X)
    rows = (X.max() - np.geomspace(1e-7, 1e-2, 300)).astype("f4")[:, None]
    assert step.transform(rows) in through(step, cells_of(rows, rows.dtype)).values


def test_a_box_cox_transform_holds_its_floats_at_a_high_power():
    X = 100 - np.random.default_rng(0).gamma(2, 1.5, size=(500, 1))
    step = PowerTransformer("box-cox", standardize=False).fit(X)
    assert step.lambdas_[0] > 10
    assert step.transform(X) in through(step, cells_of(X)).values


def test_a_normaliser_leaves_a_very_short_row_as_it_is():
    rows, step = np.array([[0, 0], [1e-15, 0], [3e-15, 0], [1e200, 1]]), preprocessing.Normalizer()
    with np.errstate(over="ignore"):
        assert step.transform(rows) in through(step, cells_of(rows)).values


def test_bins_hold_a_value_that_is_cast_across_an_edge():
    step = preprocessing.KBinsDiscretizer(2, encode="ordinal", strategy="uniform", dtype=np.float32)
    step, rows = step.fit([[0], [1]]), np.array([[0.5 - 1e-12]])
    assert step.transform(rows) in through(step, cells_of(rows)).values


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_fill_from_neighbours_is_inside_though_their_mean_rounds(weights):
    X = np.c_[np.random.default_rng(0).random(60), np.full(60, 0.1), np.arange(60)]
    X[::2, 1] = X[1, 2] = np.nan
    step = KNNImputer(n_neighbors=3, weights=weights, add_indicator=True).fit(X)
    rows = replace(cells_of(np.zeros((60, 3))), values=or_empty(X))
    assert step.transform(X) in through(step, rows).values


@pytest.mark.parametrize(
    ("function", "rows"),
    [
        (lambda x: np.arctan2(x[:, :1], x[:, 1:]), [[-0.0, -2], [0, -2], [0, 0], [0, -0.0]]),
        (lambda x: x[:, :1] ** x[:, 1:], [[-2.0, 3], [-0.5, -2], [0, 0], [2, 0.5]]),
        (lambda x: (-1) ** (x / 3), [[3.0, 6]]),
        (lambda x: x / np.sqrt(1 + x**2), np.float32([[1e20, -1e20, 1]])),
        (lambda x: np.stack(list(x.T)).sum(axis=0)[:, None], np.full((2, 1000), 0.1, np.float32)),
    ],
    ids=["signed zero", "negative base", "rounded exponent", "overflow", "long sum"],
)
def test_a_function_holds_what_only_floats_give(function, rows):
    rows = np.asarray(rows)
    with np.errstate(over="ignore"):
        floats = function(rows)
    assert floats in through(FunctionTransformer(function), cells_of(rows, rows.dtype)).values


def test_a_function_holds_a_quotient_by_the_zero_that_ends_a_box():
    angle = FunctionTransformer(lambda x: np.arctan(1 / x))
    rows = replace(cells_of(np.zeros((1, 1))), values=IntervalArray([[-2]], [[0]]))
    assert np.pi / 2 in through(angle, rows).values[0, 0]


@pytest.mark.parametrize("scaler", [MinMaxScaler(), StandardScaler()])
def test_a_scaler_holds_its_exact_result(scaler):
    X = table()[0]
    scaler = fit(scaler, X, None)
    if isinstance(scaler, MinMaxScaler):
        exact = fractions(X) * fractions(scaler.scale_) + fractions(scaler.min_)
    else:
        exact = (fractions(X) - fractions(scaler.mean_)) / fractions(scaler.scale_)
    assert exact in through(scaler, cells_of(X)).values


def test_a_scaler_fitted_in_binary64_is_cast_for_narrower_rows():
    rows = table(np.float32, rows=500)[0]
    scaler = StandardScaler().fit(table()[0])
    assert scaler.transform(rows) in through(scaler, cells_of(rows, rows.dtype)).values


def test_underflow_in_a_scaler_is_covered():
    X = np.float32([[0], [1e30], [1e-16]])
    for scaler in (MinMaxScaler().fit(X), MaxAbsScaler().fit(X)):
        assert scaler.transform(X) in through(scaler, cells_of(X, X.dtype)).values


def test_the_recipe_holds_what_scikit_learns_scaler_computes():
    random = np.random.default_rng(0)
    X = 1e6 * random.random(200) + random.random((2, 200))
    rows = X[0] * 1000 * random.random((200, 200))
    features = prepare(KNNRegressor(1), X, [0, 1], None, None).model.features
    boxes = features.enclose(Uncertain(IntervalArray(rows), IntervalArray(np.zeros(200))))
    assert MinMaxScaler().fit(X).transform(rows) in boxes.values


@pytest.mark.parametrize(
    "step",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(drop="first", handle_unknown="ignore"),
        OneHotEncoder(drop="if_binary", min_frequency=3, handle_unknown="infrequent_if_exist"),
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=9
        ),
        preprocessing.OrdinalEncoder(
            dtype=np.int8,
            handle_unknown="use_encoded_value",
            unknown_value=-1,
            encoded_missing_value=9,
        ),
        make_pipeline(
            SimpleImputer(strategy="constant", fill_value="c"),
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ),
    ],
)
def test_an_encoder_is_followed_on_known_unknown_and_missing_labels(step):
    X = pd.DataFrame({"a": [*"aaabbbcd", np.nan], "b": [*"xyxyxyxyx"]}, dtype=object)
    new = pd.DataFrame({"a": ["d", "new", np.nan], "b": ["x", "y", "z"]}, dtype=object)
    if isinstance(step, OneHotEncoder):
        step.set_params(sparse_output=False)
    data = prepare(make_pipeline(step, KNNRegressor(2)), X, np.arange(9), None, None)
    with warnings.catch_warnings(action="ignore"):
        expected = dense(clone(step).fit(X).transform(new))
    assert (data.model.features.enclose(data.new_rows(new)).at(1) == expected).all()


def test_an_imputed_cell_stays_where_the_imputer_puts_it():
    X = np.array([[0, np.nan], [1, 4], [np.nan, 8], [5, 6]])
    imputer = SimpleImputer(add_indicator=True)
    data = prepare(
        make_pipeline(imputer, KNNRegressor(1)), X, range(4), None, None, uncertainty=Uncertainty(1)
    )
    boxes = data.model.features.enclose(data.X).at(1)
    assert (boxes.mid == imputer.fit_transform(X)).all()
    assert (boxes.rad == np.c_[~np.isnan(X), np.zeros((4, 2))]).all()
    assert np.array_equal(data.X.member(1, np.ones(X.shape)), X + 1, equal_nan=True)


def test_a_category_that_may_be_missing_may_be_imputed_after_its_encoder():
    X, imputer = (
        {"a": ["x", None, "x"]},
        SimpleImputer(strategy="constant", fill_value=7, add_indicator=True),
    )
    model = make_pipeline(OrdinalEncoder(), imputer, KNNRegressor(1))
    data = prepare(model, X, range(3), None, None, uncertainty=Uncertainty("any"))
    boxes = data.model.features.enclose(data.X)
    assert (boxes.at(0) == [[0, 0], [7, 1], [0, 0]]).all()
    assert (boxes.at(1) == IntervalArray([0, 0], [7, 1])).all()


def test_a_number_that_marks_a_missing_cell_may_be_reached():
    X, model = (
        [[0], [1], [10], [13]],
        make_pipeline(SimpleImputer(missing_values=0), KNNRegressor(1)),
    )
    data = prepare(model, X, range(4), None, None, uncertainty=Uncertainty(1))
    boxes = data.model.features.enclose(data.X)
    assert boxes.at(0)[:, 0].tolist() == [8, 1, 10, 13]
    assert boxes.at(1)[:3, 0] in IntervalArray([8, 0, 9], [8, 8, 11])
    assert 8 in boxes.at(1)[1, 0]


@pytest.mark.parametrize(
    "transformer",
    [
        MinMaxScaler((1, 3)),
        StandardScaler(),
        PowerTransformer(),
        PowerTransformer("box-cox"),
        QuantileTransformer(n_quantiles=9, output_distribution="normal"),
        FunctionTransformer(np.reciprocal, np.reciprocal),
        make_pipeline(FunctionTransformer(np.log, np.exp), RobustScaler()),
    ],
    ids=lambda step: type(step).__name__,
)
def test_transformed_targets_hold_the_models_answers(transformer):
    X, random = table()[0], np.random.default_rng(2)
    y = np.exp(X[:, 0] - 48)
    model = TransformedTargetRegressor(
        KNNRegressor(3), transformer=transformer, check_inverse=False
    )
    model.fit(X, y)
    study = Study(model, X, y, X[:9] + 0.1, y[:9], uncertainty=Uncertainty(y="5%"))
    assert study.predict(0).mid == pytest.approx(model.predict(X[:9] + 0.1))
    moved = (y * (1 + 0.0499 * random.choice([-1, 1], 40)))[:, None]
    inner = KNNRegressor(3).fit(X, model.transformer_.transform(moved)).predict(X[:9] + 0.1)
    assert model.transformer_.inverse_transform(inner)[:, 0] in study.predict(1)


def test_the_inverse_of_a_scaler_holds_its_floats():
    y = table(rows=500)[0][:, :1]
    model = TransformedTargetRegressor(KNNRegressor(), transformer=StandardScaler()).fit(y, y[:, 0])
    targets = prepare(model, y, y[:, 0], None, None).model.targets
    scaler, scaled = model.transformer_, y[:, 0] - 50
    assert scaler.inverse_transform(scaled[:, None])[:, 0] in targets.inverse(IntervalArray(scaled))
    exact = Fraction(scaled[0]) * Fraction(scaler.scale_[0]) + Fraction(scaler.mean_[0])
    assert exact in targets.inverse(IntervalArray(scaled))[0]
