"""Random models as people deploy them, on tables with the faults that real ones have."""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy.signal import savgol_filter
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, KFold, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from infogap import Study, Uncertainty

NUMBERS, MARKER, TRAINING = ["a", "b", "c"], -99, 30


class Scores(PLSRegression):
    """The usual way to put it in a pipeline, which would else get the targets' scores too."""

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


def standard_normal_variate(x):
    return (x - x.mean(axis=1, keepdims=True)) / (1 + x.std(axis=1, keepdims=True))


def variable_power(x):
    return x[:, :2] ** (x[:, 2:] / 8)


def mean_root(x):
    return np.column_stack([np.sqrt(x).mean(axis=1)])


def shifted_square(x):
    return x * x - 3


def target_encoder():
    """Its folds are seeded through `cv` from scikit-learn 1.9 on, and by `random_state` before."""
    encoder = pre.TargetEncoder(target_type="continuous", cv=2)
    if encoder.shuffle is True:
        return encoder.set_params(random_state=0)
    return encoder.set_params(cv=KFold(2))


def function(f, **options):
    return pre.FunctionTransformer(f, **options)


OF_NUMBERS = {
    "normaliser": pre.Normalizer(),
    "pls": Scores(2),
    "bins": pre.KBinsDiscretizer(3, strategy="uniform"),
    "ordinal bins": pre.KBinsDiscretizer(5, encode="ordinal", strategy="uniform"),
    "methods": function(standard_normal_variate, validate=True),
    "savgol": function(savgol_filter, kw_args={"window_length": 3, "polyorder": 1}),
    "logarithm": function(np.log1p),
    "square": function(shifted_square),
    "power": function(variable_power, validate=True),
    "frame": function(mean_root),
    "nan": SimpleImputer(strategy="most_frequent"),
    "marker": SimpleImputer(missing_values=MARKER, add_indicator=True),
    "neighbours": KNNImputer(n_neighbors=2),
}
KINDS = [*OF_NUMBERS, "cosine", "haversine", "target encoder", "sampler", "fixed", "tuned", "log y"]


class Case(NamedTuple):
    kind: str
    model: Any
    """Fitted."""
    given: Any
    tables: tuple
    radii: dict

    def study(self, **options):
        options = {"uncertainty": Uncertainty(test_x=self.radii), "effort": 0.02} | options
        return Study(self.given, *self.tables, **options)


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def random_table(random, kind):
    """Three numbers, which may be small integers and may be 0, and a category that may be NaN."""
    dtype = pick(random, *["f8"] * 4, "f4", "f4", "i8", "i2", "u1")
    dtype = {"nan": "f8", "neighbours": "f8"}.get(
        kind, dtype.replace("u", "i") if kind == "marker" else dtype
    )
    values = random.uniform(0, 40 if dtype[0] != "f" else 4, (TRAINING + 12, 3))
    values[random.random(values.shape) < 0.04] = 0
    if kind in ("nan", "neighbours", "marker"):
        values[random.random(values.shape) < 0.1] = MARKER if kind == "marker" else np.nan
    frame = pd.DataFrame(values.astype(dtype), columns=NUMBERS)
    labels = np.array(["yes", "no", np.nan], object)[np.arange(len(frame)) % 3]
    return frame.assign(site=pd.Series(labels, dtype=object))


def random_model(random, kind):
    labelled = kind in ("sampler", "fixed", "tuned") or (kind != "log y" and random.random() < 0.4)
    options = {"weights": pick(random, "uniform", "distance")}
    branches = [(OF_NUMBERS.get(kind, pre.StandardScaler()), NUMBERS)]
    if kind == "haversine":
        branches = [(pre.MaxAbsScaler(), NUMBERS[:2])]
    else:
        encoder = pre.OneHotEncoder(sparse_output=False)
        branches.append((target_encoder() if kind == "target encoder" else encoder, ["site"]))
    if kind in ("cosine", "haversine"):
        options["metric"] = kind
    rule = (KNeighborsClassifier if labelled else KNeighborsRegressor)(
        pick(random, 1, 3, 4), **options
    )
    steps = make_column_transformer(*branches)
    model = make_pipeline(steps, rule)
    if kind == "sampler":
        sampler = pick(random, RandomOverSampler, RandomUnderSampler)(random_state=0)
        model = make_sampling_pipeline(steps, sampler, rule)
    elif kind == "fixed":
        threshold = pick(random, 0.25, 1 / 3, 0.7, "auto")
        model = FixedThresholdClassifier(
            model, threshold=threshold, pos_label=pick(random, None, 0)
        )
    elif kind == "tuned":
        model = TunedThresholdClassifierCV(model, cv=2, thresholds=5)
    elif kind == "log y":
        model = TransformedTargetRegressor(model, func=np.log1p, inverse_func=np.expm1)
    return model, labelled


def random_case(seed):
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    frame, (model, labelled) = random_table(random, kind), random_model(random, kind)
    y = random.permutation(len(frame)) % 5 // 3 if labelled else random.uniform(1, 9, len(frame))
    X, X_test = frame[:TRAINING], frame[TRAINING:]
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = clone(model).fit(X, y[:TRAINING])
    except ValueError as error:
        if "constant predictions" not in str(error):
            raise
        return random_case(seed + 1000 * len(KINDS))  # No threshold can be tuned on this table.
    when = pick(random, "fitted", "no table", "no table" if kind == "tuned" else "not yet")
    training = (None, None) if when == "no table" else (X, y[:TRAINING])
    radii = dict.fromkeys(NUMBERS, 1 if frame["a"].dtype.kind != "f" else 0.1)
    radii |= pick(random, {}, {}, {"site": "any"})
    given = model if when == "not yet" else fitted
    return Case(kind, fitted, given, (*training, X_test, y[TRAINING:]), radii)


def studies(count):
    """Some cases that are not refused, each with its study. In all, a category may be any."""
    for seed in range(0, count * 7, 7):
        case = random_case(seed)
        case = case._replace(radii=case.radii | {"site": "any"})
        with suppress(TypeError):
            yield case, case.study()


def moved(random, case, alpha):
    """The test rows near corners of their boxes, in their own types or as plain floats."""
    frame = case.tables[2].copy()
    for name in NUMBERS:
        column, reach = frame[name].to_numpy(), alpha * case.radii[name]
        wanted = (column + 0.99 * reach * random.choice([-1, 1], len(frame))).clip(0)
        wanted = wanted.round() if column.dtype.kind != "f" and alpha >= 1 else wanted
        wanted = wanted.astype(pick(random, float, column.dtype))
        inside = (abs(wanted.astype(float) - column) <= reach) & (column != MARKER)
        frame[name] = np.where(inside, wanted, column.astype(wanted.dtype))
    if alpha and "site" in case.radii:
        frame["site"] = pd.Series(random.permutation(frame["site"]), frame.index, object)
    return frame
