"""A model as it is deployed: without its table, behind any step, and with a threshold."""

import doctest
import pickle
import re
import shlex
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    KFold,
    cross_val_predict,
    train_test_split,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
    TargetEncoder,
)
from sklearn.random_projection import GaussianRandomProjection

from infogap import Study, Uncertainty
from infogap._inputs.model.unseen import HoldsRows
from infogap._inputs.preparing import prepare
from infogap.cli import main
from interval import IntervalArray
from knn import KNNClassifier, KNNRegressor

from .pipelines import KINDS, moved, pick, random_case, studies, target_encoder

REFUSALS = "compute in (u?int8|int16|float16)|on a data frame|"
REFUSALS += "savgol_filter is not followed in float32"


def errors_of(model, X, y):
    answers = model.predict(X)
    return 1.0 * (answers != y) if is_classifier(model) else abs(answers - y)


def test_a_deployed_model_answers_inside_its_bounds_and_replays_its_witness(deep):
    answered, refused, sharp = Counter(), Counter(), 0
    for seed in range(len(KINDS) * (60 if deep else 1)):
        case, random = random_case(seed), np.random.default_rng(seed)
        try:
            study = case.study(bounds=pick(random, "certified", "tight"))
        except TypeError as error:
            if not re.search(REFUSALS, str(error)):
                raise
            refused[case.kind] += 1
            continue
        alpha, model = pick(random, 0, 0.01, 1, 1), case.model
        with warnings.catch_warnings(action="ignore"):
            answers = [model.predict(moved(random, case, alpha)) for _ in range(2)]
        if is_classifier(model):
            possible = study.possible_labels(alpha)
            assert all(all(map(set.__contains__, possible, each)) for each in answers), seed
        else:
            bounds = study.predict(alpha) + IntervalArray(-1e-12, 1e-12)
            assert all(each in bounds for each in answers), seed
        witness = study.witness(alpha)
        for replayed in (model, witness.model):
            errors = errors_of(replayed, witness.X_test, witness.y_test)
            assert witness.errors == pytest.approx(errors, rel=1e-5), seed
        answered[case.kind] += 1
        sharp += np.median(study.errors(0).width) < 1e-2
    assert len(answered) >= len(KINDS) - (1 if deep else 2)
    assert refused.total() - refused["frame"] <= answered.total() / 10
    assert sharp > answered.total() * 0.8


def wrapped(model):
    if is_classifier(model):
        return FixedThresholdClassifier(model, threshold=0.3)
    return TransformedTargetRegressor(model, func=np.arcsinh, inverse_func=np.sinh)


@pytest.mark.parametrize("wrap", [clone, wrapped])
@pytest.mark.parametrize("cv", [None, KFold(3)])
@pytest.mark.parametrize(
    "steps",
    [
        [KNeighborsRegressor(metric="cosine", weights="distance")],
        [
            make_column_transformer((MinMaxScaler(), [1, 2])),
            KNeighborsRegressor(metric="haversine", weights="distance"),
        ],
        [
            make_column_transformer((target_encoder(), [0]), remainder="passthrough"),
            KNeighborsRegressor(),
        ],
        [SMOTE(random_state=0, k_neighbors=2), KNeighborsClassifier(3)],
        [RandomUnderSampler(random_state=0), KNeighborsClassifier(3)],
    ],
)
def test_a_draw_without_errors_scores_as_scikit_learn_does(steps, cv, wrap):
    random, model = np.random.default_rng(0), wrap(make_sampling_pipeline(*steps))
    X = np.column_stack([np.arange(90) % 6 / 6, random.random((90, 2))])
    y = X @ [1, 2, 3] + random.normal(0, 0.3, 90)
    y = 1 * (y > 3.5) if is_classifier(model) else y
    tables = (X, y) if cv else (X[:60], y[:60], X[60:], y[60:])
    if cv:
        errors = abs(cross_val_predict(model, X, y, cv=cv) - y)
    else:
        errors = errors_of(clone(model).fit(*tables[:2]), *tables[2:])
    study = Study(model, *tables, cv=cv, uncertainty=Uncertainty(test_x={1: 1}))
    assert study.risk(0, max_error=1, draws=2).losses.mid == pytest.approx(errors.mean(), rel=1e-7)


def test_a_table_goes_through_the_steps_in_blocks_as_it_does_whole(monkeypatch):
    def errors(case):
        each = (case.radii, dict.fromkeys("abc", "3%"), {"site": "any"})
        return [case.study(uncertainty=Uncertainty(test_x=radii)).errors(1) for radii in each]

    cases = [case for case, _ in studies(3)]
    whole = list(map(errors, cases))
    monkeypatch.setattr("infogap._inputs.model.features.BLOCK", 30)
    for case, expected in zip(cases, whole, strict=True):
        for found, wanted in zip(errors(case), expected, strict=True):
            assert (found.lo, found.hi) == (pytest.approx(wanted.lo), pytest.approx(wanted.hi))


def results(study):
    witness = study.witness(1)
    tight = study.with_bounds("tight").errors(1)
    return study.errors(1).tolist(), tight.tolist(), witness.errors.tolist(), study.quality(1)


def test_a_study_is_the_same_after_pickling_and_through_replace(deep):
    for case, study in studies(300 if deep else 4):
        expected = results(study)
        assert results(pickle.loads(pickle.dumps(study))) == expected
        # The first model encodes a column that the second takes as a number, in other units.
        steps = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["a", "site"])
        )
        first = make_pipeline(
            steps, KNNClassifier() if is_classifier(case.model) else KNNRegressor()
        )
        if case.tables[0] is None:
            first.fit(case.tables[2][:6].assign(a=np.arange(6) + 0.5), np.arange(6) % 2)
        other = Study(first, *case.tables, uncertainty=Uncertainty(test_x={"b": 1}), effort=0.02)
        radii = Uncertainty(test_x=case.radii)
        assert results(other.replace(model=case.given, uncertainty=radii)) == expected


@pytest.fixture(scope="module")
def wine():
    X, X_test, y, y_test = train_test_split(*load_wine(return_X_y=True), random_state=0)
    return X, y, X_test, y_test


def test_replace_takes_the_new_models_units(wine):
    X, y = wine[0][:, 1:], wine[0][:, 0]
    first, second = (
        make_pipeline(kind(), KNNRegressor()) for kind in (MinMaxScaler, StandardScaler)
    )
    assert Study(first, X, y).replace(model=second).quality(0.1) == Study(second, X, y).quality(0.1)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        make_pipeline(KNeighborsClassifier()),
        FixedThresholdClassifier(make_pipeline(StandardScaler(), KNNClassifier()), threshold=0.3),
        TransformedTargetRegressor(
            make_pipeline(MinMaxScaler(), KNeighborsRegressor()), transformer=StandardScaler()
        ),
        KNNClassifier(),
    ],
)
@pytest.mark.parametrize("normalize", [None, True])
def test_a_witness_has_the_model_that_replays_its_training_rows(wine, model, normalize):
    X, y, X_test, y_test = wine[0], wine[1] % 2, wine[2], wine[3] % 2
    radii = Uncertainty("5%", 0 if is_classifier(model) else 0.1)
    for given in (model, clone(model).fit(X, y)):
        study = Study(
            given, X, y, X_test, y_test, normalize=normalize, uncertainty=radii, effort=0.1
        )
        witness = study.witness(1)
        assert witness.loss > study.loss(0).hi
        assert errors_of(witness.model, witness.X_test, witness.y_test) == pytest.approx(
            witness.errors
        )


def test_a_model_without_its_table_has_the_bounds_that_it_has_with_it(wine):
    X, X_test, y, y_test = wine[0][:, 1:], wine[2][:, 1:], wine[0][:, 0], wine[2][:, 0]
    model = make_pipeline(StandardScaler(), KNeighborsRegressor()).fit(X, y)
    options = {"uncertainty": Uncertainty(test_x="1%"), "X_test": X_test, "y_test": y_test}
    alone, full = Study(model, **options), Study(model, X, y, **options)
    assert alone.quality(1).lo == pytest.approx(full.quality(1).lo)
    assert alone.predict(1, X[:3]).hi == pytest.approx(full.predict(1, X[:3]).hi)
    assert alone.with_bounds("nominal").loss(0).mid == pytest.approx(full.loss(0).mid)
    better = alone.improve(1)
    assert errors_of(better.model, X_test, y_test).mean() in better.after


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"uncertainty": Uncertainty(x=1)}, "the rows that the model holds are exact"),
        ({"uncertainty": Uncertainty(wrong_labels=1)}, "the rows that the model holds are exact"),
        ({"uncertainty": Uncertainty(failed=1)}, "no training range"),
        ({"normalize": True}, "normalize would fit the model again"),
        ({"model": KNeighborsClassifier()}, "not fitted, so it needs its training rows"),
        ({"X_test": None, "y_test": None}, "no rows to score"),
        ({"y": [0]}, "X and y must be given together"),
        ({"X_test": np.ones((45, 2))}, "X_test has 2 columns, but model was fitted on 13"),
        ({"y_test": ["a"] * 45}, "no label that the model has"),
    ],
)
def test_what_needs_the_table_says_so(wine, options, message):
    given = {"model": KNeighborsClassifier().fit(*wine[:2]), "X": None, "y": None}
    with pytest.raises(ValueError, match=message):
        Study(**given | {"X_test": wine[2], "y_test": wine[3]} | options)


def test_any_category_is_any_that_the_model_knows():
    X, y = pd.DataFrame({"site": [*"abc"], "year": [1999, 2000, 2001]}), [1.0, 2, 30]
    model = make_pipeline(OneHotEncoder(), KNeighborsRegressor(1)).fit(X, y)
    study = Study(
        model,
        None,
        None,
        X[:1],
        [0],
        uncertainty=Uncertainty(test_x={"site": "any", "year": "any"}),
    )
    assert study.predict(0).hi == pytest.approx(1)
    assert study.predict(1).hi == pytest.approx(30)


def test_a_model_is_not_scored_on_rows_that_it_holds(wine):
    X, y = np.r_[wine[2], wine[0][:15]], np.r_[wine[3], wine[1][:15]]
    frame = pd.DataFrame(X).add_prefix("x").assign(site=np.arange(60) % 4)
    encoded = make_column_transformer((target_encoder(), ["site"]), remainder=StandardScaler())
    for model, table in (
        (KNeighborsClassifier().fit(*wine[:2]), X),
        (make_pipeline(encoded, KNNClassifier()).fit(frame[25:], y[25:]), frame),
    ):
        with pytest.raises(
            HoldsRows, match=r"rows to score, such as row.*Leave them out"
        ) as caught:
            Study(model, None, None, table, y)
        fresh = np.setdiff1d(np.arange(60), caught.value.rows)
        assert fresh.tolist() == list(range(45 if table is X else 25))
        assert len(Study(model, None, None, table, y, rows=fresh).test_rows) == len(fresh)


def test_readings_that_repeat_by_chance_are_not_taken_for_training_rows():
    random = np.random.default_rng(0)
    X, y = random.integers(8, size=(400, 3)), random.integers(2, size=400)
    model = KNeighborsClassifier().fit(X[:200], y[:200])
    assert len(Study(model, None, None, X[200:], y[200:]).test_rows) == 200
    with pytest.raises(HoldsRows) as caught:
        Study(model, None, None, X[:200], y[:200])
    assert caught.value.is_training_table
    with pytest.raises(HoldsRows):
        Study(model, None, None, X[100:300], y[100:300])


def test_a_reading_that_becomes_common_is_not_taken_for_a_training_row():
    """A machine rests for a twentieth of the training rows, and for half of the new ones."""
    X = np.random.default_rng(0).uniform(1, 2, (300, 3)).round(2)
    X[:10] = X[250:] = 0
    y = X.sum(axis=1)
    model = KNeighborsRegressor().fit(X[:200], y[:200])
    assert len(Study(model, None, None, X[200:], y[200:]).test_rows) == 100


def test_a_training_table_of_very_few_distinct_rows_is_noticed():
    X, y = np.arange(60).reshape(30, 2) % 4, np.arange(30) % 2
    with pytest.raises(HoldsRows):
        Study(KNeighborsClassifier().fit(X, y), None, None, X, y)


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), RandomUnderSampler(random_state=0)])
def test_a_sampler_is_fitted_in_each_fold_and_its_rows_cannot_move(sampler):
    X, y = (part[::4] for part in load_breast_cancer(return_X_y=True))
    model = make_sampling_pipeline(StandardScaler(), sampler, KNeighborsClassifier(3))
    study = Study(model, X, y, cv=3, uncertainty=Uncertainty(test_x="5%"), effort=0.1)
    assert study.possible_labels(0) == [{label} for label in cross_val_predict(model, X, y, cv=3)]
    assert study.loss(0).hi < study.witness(1).loss <= study.loss(1).hi
    with pytest.raises(ValueError, match=r"training rows that move cannot be followed"):
        study.replace(uncertainty=Uncertainty("1%"))


def test_a_target_encoders_rows_cannot_move():
    X, y = pd.DataFrame({"site": np.arange(40) % 4}), np.arange(40.0) ** 2
    with pytest.raises(ValueError, match=r"(?s)TargetEncoder.*training rows that move cannot be"):
        Study(make_pipeline(target_encoder(), KNNRegressor()), X[:30], y[:30], X[30:], y[30:])


def test_only_a_row_that_neighbours_fill_stays_wide(wine):
    X, y = wine[0][:, 1:].copy(), wine[0][:, 0]
    X[::5, 3] = np.nan
    model = make_pipeline(StandardScaler(), KNNImputer(), KNeighborsRegressor()).fit(X, y)
    bounds = Study(model, X, y, uncertainty=Uncertainty(test_x="1%")).predict(0)
    assert model[-1].predict(None) in bounds + IntervalArray(-1e-12, 1e-12)
    assert (bounds.width > 1e-9).tolist() <= np.isnan(X[:, 3]).tolist()


def test_a_fitted_pls_serves_as_a_step_or_through_its_transform(wine):
    X, y, X_test, y_test = wine[0][:, 1:], wine[0][:, 0], wine[2][:, 1:], wine[2][:, 0]
    pls = PLSRegression(3).fit(X, y)
    expected = KNeighborsRegressor().fit(pls.transform(X), y).predict(pls.transform(X_test))
    for step in (pls, clone(pls), FunctionTransformer(pls.transform)):
        study = Study(make_pipeline(step, KNeighborsRegressor()), X, y, X_test, y_test)
        assert study.predict(0).mid == pytest.approx(expected)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    ("metric", "dtype", "spread"),
    [
        ("cosine", "f8", 1e-8),
        ("cosine", "f4", 3e-4),
        ("haversine", "f8", 1e-8),
        ("haversine", "f4", 1e-3),
    ],
)
def test_scikit_learns_distances_on_a_sphere_are_covered(metric, dtype, spread, weights, no_net):
    random = np.random.default_rng(0)
    X, y = (1 + spread * random.normal(size=(260, 2))).astype(dtype), random.random(260)
    if metric == "haversine":  # The same places, named from beyond the pole.
        X[60:] = [np.pi, np.pi] + X[60:] * [-1, 1]
    model = KNeighborsRegressor(2, weights=weights, metric=metric, algorithm="brute")
    bounds = Study(model.fit(X[:60], y[:60]), X[:60], y[:60], X[60:], y[60:]).predict(0)
    assert model.predict(X[60:]) in bounds + IntervalArray(-1e-12, 1e-12)


@pytest.mark.parametrize("kind", [KNeighborsRegressor, KNNRegressor])
def test_a_row_of_zeros_is_at_the_cosine_distance_one_from_all(kind, no_net):
    X, y = np.array([[0, 0], [-1, 0.1], [-1, -0.2], [-0.3, 1]]), np.array([5.0, 1, 2, 3])
    model, queries = kind(1, metric="cosine").fit(X, y), np.array([[1, 0], [0, 0]])
    assert model.predict(queries) in Study(model, X, y, queries, [0, 0]).predict(0)


def test_the_manuals_build_checks_a_saved_model(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs" / "models.md").read_text(encoding="utf-8")
    saving, command, shown = re.search(
        r"(?s)```python\n(.*?)```.*?```console\n\$ infogap (.*?[^\\])\n(.*?)```", page
    ).groups()
    command = command.replace("\\\n", "")
    monkeypatch.chdir(tmp_path)
    first = doctest.DocTestParser().get_examples(page.partition(">>> study =")[0])
    exec("".join(example.source for example in first) + saving, {})
    assert main(shlex.split(command)) == 0
    printed, flags = capsys.readouterr().out, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed
    assert main(shlex.split(command.replace("1.5", "1.3"))) == 3


def test_an_unfitted_target_encoder_that_shuffles_is_refused():
    X, y = pd.DataFrame({"site": np.arange(40) % 4}), np.arange(40.0) ** 0.5
    with pytest.raises(ValueError, match="another result each time"):
        Study(make_pipeline(TargetEncoder(), KNNRegressor()), X[:30], y[:30], X[30:], y[30:])


def test_each_fold_finds_a_random_state_as_the_user_left_it(wine):
    X, y = wine[0][:, 1:], wine[0][:, 0]
    projection = GaussianRandomProjection(2, random_state=np.random.RandomState(0))
    model = make_pipeline(StandardScaler(), projection, KNeighborsRegressor())
    bounds = Study(model, X, y, cv=3).predict(0)
    assert bounds.mid == pytest.approx(cross_val_predict(model, X, y, cv=3))


def test_steps_that_only_hold_fitted_ones_need_no_table(wine):
    frozen = FrozenEstimator(MinMaxScaler().fit(wine[0]))
    for step in make_union(StandardScaler(), frozen), make_column_transformer((frozen, slice(13))):
        model = make_pipeline(step, KNeighborsClassifier(1)).fit(*wine[:2])
        study = Study(model, None, None, *wine[2:])
        assert study.possible_labels(0) == [{label} for label in model.predict(wine[2])]


def test_a_first_row_of_zeros_does_not_hide_that_a_product_mixes_columns():
    X, model = np.arange(40.0).reshape(20, 2) % 7, KNeighborsRegressor()
    X[0] = 0
    data = prepare(make_pipeline(PolynomialFeatures(), model), X, X[:, 0], None, None)
    assert data.model.features.depends.sum(axis=0).tolist() == [0, 1, 1, 1, 2, 1]


def test_a_function_may_make_a_sparse_matrix_dense():
    X, y = pd.DataFrame({"site": np.arange(40) % 20}), np.arange(40.0) % 20
    to_dense = FunctionTransformer(lambda rows: rows.toarray())
    model = make_pipeline(OneHotEncoder(), to_dense, KNeighborsRegressor(1)).fit(X, y)
    assert y[:3] in Study(model, X, y, X[:3], y[:3]).predict(0)
    with pytest.raises(HoldsRows):  # In more columns than a tree is asked to search.
        Study(model.fit(X[:20], y[:20]), None, None, X[20:][::-1], y[20:][::-1])
