"""The answer of an analysis, against scikit-learn, exact arithmetic and `Study`."""

import itertools
import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, minmax_scale

import infogap
import knn
from infogap._views.display import down, text, up
from infogap.analysis import progress
from infogap.analysis.questions.experiment import Experiment
from infogap.analysis.questions.settings import Settings
from infogap.study import examiner_of
from interval import Interval

from .tables import CPU, SAG, Y, analyze, noisy_plane, said, two_classes


@pytest.fixture(scope="module")
def cpu():
    return analyze(CPU, "perf", k=5, quality=0.9, windfall=0.99)


def experiment_on(table, target="y", **options):
    return Experiment.of(Settings(table, target, **{"bounds": "certified"} | options))


def scaled(table):
    return minmax_scale(np.c_[table["a"], table["b"]])


@given(st.floats(-1e300, 1e300), st.integers(1, 12))
def test_printed_figures_are_rounded_to_their_side(value, digits):
    below, above = (Fraction(text(side(value, digits))) for side in (down, up))
    assert below <= Fraction(value) <= above
    assert above - below <= abs(Fraction(value)) / 10 ** (digits - 1)


def test_the_reference_values(cpu):
    assert round(cpu.robustness, 4) == 0.0178
    assert experiment_on(CPU, "perf").k == 2
    nominal = analyze(CPU, "perf", k=5, quality=0.9, bounds="nominal")
    assert round(nominal.robustness, 3) == 0.041
    assert "no guarantee" in said(nominal)
    assert not re.search("guarantee|prove", said(nominal).replace("no guarantee", ""))
    assert (nominal.to_dict()["guaranteed"], nominal.broken_at) == (False, None)


def test_three_errors_stand_side_by_side(cpu):
    record = cpu.to_dict()
    assert 0 <= Fraction(record["required_error"]) - Fraction(int(np.ptp(Y)), 9) < 1e-8
    assert record["error_at_zero"] == pytest.approx([0.02913 * np.ptp(Y)] * 2, rel=2e-4)
    assert "required (quality 0.9) 127.2 always answering 50 78.22 A constant answer" in said(cpu)


def test_every_printed_guarantee_is_on_its_safe_side(cpu):
    words, record, alpha = said(cpu), cpu.to_dict(), Fraction(cpu.robustness)

    def figure(pattern):
        return Fraction(re.search(pattern, words)[1])

    for shown in figure(r"α̂ = (\S+):"), figure(r"^Errors of (\S+)%") / 100, record["robustness"]:
        assert 0.99 * alpha < shown <= alpha
    for shown in (
        figure(r"within α = (\S+) break"),
        figure(r"of (\S+)% can") / 100,
        record["broken_at"],
    ):
        assert cpu.broken_at <= shown < 1.01 * cpu.broken_at
    assert max(figure(r"β̂ = (\S+):"), record["opportuneness"]) <= cpu.opportuneness
    for name, column in CPU.items():
        allowed = alpha * int(np.ptp(column))
        assert 0.99 * allowed < figure(rf"{name} ±(\S+)") <= allowed
        assert record["may_be_off_by"][name]["absolute"] <= allowed
    lines = re.findall(r"(\S+) (\S+) to (\S+) \S+ (\S+) to (\S+)", words)
    assert len(lines) == len(record["curve"]) > 3
    for (shown, *ends), point in zip(lines, record["curve"], strict=True):
        error, quality = cpu.study.mae(Decimal(shown)), cpu.study.quality(Decimal(shown))
        for a, b, c, d in (map(Fraction, ends), point["error"] + point["quality"]):
            assert a <= error.lo * (1 + 1e-14)
            assert b >= error.hi * (1 - 1e-14)
            assert c <= quality.lo * (1 + 1e-14)
            assert d >= quality.hi * (1 - 1e-14)


def test_the_json_is_rounded_to_the_safe_side(cpu):
    record, curve = cpu.to_dict(), cpu.curve
    for point, error, quality in zip(record["curve"], curve.mae, curve.quality, strict=True):
        assert error in Interval(*map(str, point["error"]))
        assert quality in Interval(*map(str, point["quality"]))


@pytest.mark.parametrize(
    ("limit", "verdict", "words"),
    [
        (1.4, "holds", "is proved to be at most 1.351. The requirement is 1.4"),
        (1.3, "undecided", "the proof only shows that it is at most 1.351. Try tolerances 0.74"),
        (1.2, "fails", "above the required 1.2. None can take it above 1.351"),
    ],
)
def test_the_answer_opens_with_the_verdict(limit, verdict, words):
    # The errors are 1.15 on average. Each could grow by 0.2, but not all at once.
    analysis = analyze(SAG, "sag", k=2, tolerance={"sag": 0.1}, max_error=limit)
    assert analysis.verdict == analysis.to_dict()["verdict"] == verdict
    assert re.match(rf"The requirement (is )?{verdict} at your tolerances\.", said(analysis))
    assert words in said(analysis)
    assert (analysis.robustness >= 1, analysis.broken_at <= 1) == (limit > 1.35, limit < 1.3)


@settings(max_examples=settings().max_examples // 5)
@given(
    st.booleans(),
    st.integers(0, 99),
    st.sampled_from([0.004, 0.03, 0.2]),
    st.sampled_from(["all", "new"]),
    st.floats(0.9, 2.5),
)
def test_an_analysis_agrees_with_a_study_and_with_itself(labelled, seed, size, uncertain, room):
    table = two_classes(24, seed=seed) if labelled else noisy_plane(16, seed=seed)
    kind = knn.KNNClassifier if labelled else knn.KNNRegressor
    errors = infogap.Uncertainty(**{"x" if uncertain == "all" else "test_x": [size, 10 * size]})
    X = np.c_[table["a"], table["b"]]
    study = infogap.Study(kind(3), X, table["y"], uncertainty=errors, bounds="tight")
    limit = round(min(room * study.loss(0).hi + 0.01, 1 if labelled else 9), 3)
    sizes = {"a": size, "b": 10 * size}
    found = infogap.analyze(table, "y", k=3, tolerance=sizes, uncertain=uncertain, max_error=limit)

    assert study.check(1, max_error=limit).verdict in (found.verdict, "undecided")
    limits, proved = study.limits(max_error=limit), found.robustness or 0
    broken = math.inf if found.broken_at is None else found.broken_at
    assert max(proved, limits.proved or 0) <= min(broken, limits.broken)
    assert proved == pytest.approx(limits.proved or 0, rel=0.05)

    assert (found.verdict == "holds", found.verdict == "fails") == (proved >= 1, broken <= 1)
    curve = found.curve
    assert ((curve.loss.hi <= limit) == (curve.alphas <= (found.robustness or -1)))[1:].all()
    assert (np.diff(curve.loss.hi) >= 0).all()
    record, at_one = found.to_dict(), curve.loss[curve.alphas == 1][0]
    assert all(cost["alone"] <= at_one.hi * (1 + 1e-9) for cost in record["column_costs"])
    if labelled:
        wrong = sum(rate["rows"] * rate["compared"][1] for rate in record["miss_rates"].values())
        assert wrong == pytest.approx(24 * at_one.hi)
    if found.verdict == "fails":
        assert found.witness.loss in at_one


def test_no_data_within_the_printed_allowances_miss_the_requirement():
    train, test = noisy_plane(60), noisy_plane(15, seed=1)
    analysis = analyze(train, test=test, k=3, tolerance={"a": "2%", "Y": 0.05}, max_error=0.6)
    percent, size = (float(re.search(rf" {c} ±([\d.]+)", said(analysis))[1]) for c in "ay")
    assert (percent, size) == pytest.approx(np.array([2, 0.05]) * analysis.robustness, rel=0.01)
    assert "Taken as exact: b." in said(analysis)
    random, scale = np.random.default_rng(0), [np.ptp(train["a"]), np.ptp(train["b"])]

    def moved(table):
        on_a, on_y = random.choice([-1, 1], (2, len(table["a"])))
        inputs = np.c_[table["a"] * (1 + on_a * percent / 100), table["b"]]
        return inputs / scale, table["y"] + on_y * size

    for _ in range(50):
        queries, truth = moved(test)
        assert abs(KNeighborsRegressor(3).fit(*moved(train)).predict(queries) - truth).mean() <= 0.6
    assert 0.4 < analysis.study.witness(analysis.robustness).errors.mean() <= 0.6


def test_the_bounds_cover_a_tie_that_exists_only_in_decimals():
    # As written, 1000000.2 is midway between its neighbours; as a float it is not.
    train = {"x": ["1000000.1", "1000000.3"], "y": [0, 10]}
    study = experiment_on(train, test={"x": ["1000000.2"], "y": [0]}, k=1).study
    assert Interval(0, 10) in study.mae(0)


def test_equal_decimals_stay_tied():
    table = {"x": ["0.1"] * 4 + ["0.7"] * 4, "y": [1, 2, 3, 6, 11, 12, 13, 16]}
    loss = experiment_on(table, k=1).study.loss(0)
    assert (loss.lo, loss.hi) == pytest.approx((2, 2))


@pytest.mark.parametrize(
    ("loss", "score", "dummy"),
    [
        ("mae", metrics.mean_absolute_error, DummyRegressor(strategy="median")),
        ("rmse", metrics.root_mean_squared_error, DummyRegressor()),
        ("error", metrics.zero_one_loss, DummyClassifier()),
        ("balanced", lambda *ys: 1 - metrics.balanced_accuracy_score(*ys), DummyClassifier()),
        (
            "missed=HIGH",
            lambda *ys: 1 - metrics.recall_score(*ys, pos_label="high"),
            DummyClassifier(),
        ),
    ],
)
def test_each_loss_and_its_constant_answer(loss, score, dummy):
    labelled = isinstance(dummy, DummyClassifier)
    table = two_classes(30, share=0.3) if labelled else noisy_plane(30)
    X, y, experiment = scaled(table), table["y"], experiment_on(table, k=3, loss=loss)
    model = (KNeighborsClassifier if labelled else KNeighborsRegressor)(3).fit(X, y)
    assert experiment.study.loss(0).mid == pytest.approx(score(y, model.predict(None)))
    assert examiner_of(experiment.study).best_constant().loss == pytest.approx(
        score(y, dummy.fit(X, y).predict(X))
    )


@pytest.mark.parametrize("options", [{}, {"blocks": 4}, {"group": "batch"}])
def test_k_has_the_least_loss_on_the_folds(options):
    table, groups = noisy_plane(14), np.arange(14) % 3
    cv = {"blocks": KFold(4), "group": LeaveOneGroupOut()}.get(
        min(options, default=0), LeaveOneOut()
    )
    folds = list(cv.split(groups, groups=groups if "group" in options else None))
    experiment = experiment_on(table | ({"batch": groups} if "group" in options else {}), **options)
    losses = [
        abs(
            cross_val_predict(KNeighborsRegressor(k), scaled(table), table["y"], cv=folds)
            - table["y"]
        ).mean()
        for k in range(1, 6)
    ]
    assert experiment.k == 1 + np.argmin(losses)
    assert experiment.study.loss(0).mid == pytest.approx(min(losses))


def test_k_may_pass_twenty():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    assert experiment_on({"x": x, "y": y}).k > 20


def test_the_default_requirement_keeps_half_of_the_advantage():
    table = noisy_plane(20)
    analysis, y = analyze(table, k=2), table["y"]
    own = abs(KNeighborsRegressor(2).fit(scaled(table), y).predict(None) - y).mean()
    halfway = (own + abs(y - np.median(y)).mean()) / 2
    assert analysis.to_dict()["required_error"] == pytest.approx(halfway, rel=1e-3)
    assert analysis.verdict is None
    assert analysis.robustness < analysis.broken_at == analysis.witness.alpha
    assert analysis.witness.loss > analysis.to_dict()["required_error"]


def test_a_model_without_an_advantage_says_that_first():
    analysis = analyze({"x": range(8), "y": list("abababab")}, k=1, tolerance=0.1)
    assert said(analysis).startswith("The model does no better than always answering a.")


def test_options_reach_the_model():
    table = noisy_plane(12)
    study = experiment_on(table, weights="decay=2", metric="manhattan", k=3, bounds=None).study
    model = knn.KNNRegressor(3, weights=knn.DistanceDecay(2), metric="manhattan")
    theirs = infogap.Study(model, np.c_[table["a"], table["b"]], table["y"], bounds="tight")
    assert study.loss(0.05).hi == pytest.approx(theirs.loss(0.05).hi, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "uncertainty"),
    [
        ({"tolerance": {"*": "3%", "b": 0.2, "y": 0}}, {"x": ["3%", 0.2]}),
        ({"tolerance": {"": 0.1}, "uncertain": "new"}, {"test_x": 0.1, "test_y": 0.1}),
        ({"drift": {"b": "5%"}}, {"drift": [0, "5%"]}),
    ],
)
def test_the_errors_reach_the_study(options, uncertainty):
    table = noisy_plane(12)
    X, errors = np.c_[table["a"], table["b"]], infogap.Uncertainty(**uncertainty)
    theirs = infogap.Study(knn.KNNRegressor(2), X, table["y"], uncertainty=errors).loss(1)
    assert experiment_on(table, k=2, **options).study.loss(1).hi == pytest.approx(
        theirs.hi, rel=0.01
    )


def with_sites(rows):
    frame = pd.DataFrame(noisy_plane(rows)).assign(site=np.resize(["n", "s", "w"], rows))
    return frame.assign(y=frame.y + 9 * (frame.site == "s"))


def test_a_category_is_an_input_and_may_be_anything():
    frame = with_sites(24)
    X = np.c_[scaled(frame), pd.get_dummies(frame.site) / 2**0.5]
    expected = abs(KNeighborsRegressor(2).fit(X, frame.y).predict(None) - frame.y).mean()
    analysis = analyze(frame, k=2, tolerance={"site": "any"}, max_error=3)
    assert analysis.study.loss(0).mid == pytest.approx(expected)
    assert (analysis.verdict, analysis.to_dict()["categories"]) == ("fails", ["site"])


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_fitted_pipeline_is_certified_as_it_is(as_file, labelled, tmp_path):
    frame = with_sites(40).assign(unused=np.arange(40) % 7)
    frame = frame.assign(y=(frame.b > 4) + 1 * (frame.a > 0.5)) if labelled else frame
    train, test, columns = frame[:30], frame[30:], ["site", "b", "a"]
    steps = make_column_transformer((OneHotEncoder(), ["site"]), (StandardScaler(), ["a", "b"]))
    last = KNeighborsClassifier(1) if labelled else KNeighborsRegressor(3)
    model = make_pipeline(steps, last).fit(train[columns], train.y)
    if as_file:
        train.to_csv(train := tmp_path / "train.csv", index=False)
    analysis = analyze(train, test=test, model=model, tolerance={"a": 0.01}, max_error=0.9)
    errors = abs(model.predict(test[columns]) - test.y)
    assert analysis.study.loss(0).mid == pytest.approx((errors > 0 if labelled else errors).mean())
    assert "Your model predicts y from site (category), b, a" in said(analysis)


def test_a_user_s_model_breaks_its_own_ties():
    train = pd.DataFrame({"x": [0, 1, 5, 6], "y": list("abba")})
    test = pd.DataFrame({"x": [0.4, 5.4, 0.6], "y": list("aab")})
    model = KNeighborsClassifier(2).fit(train[["x"]], train.y)
    assert model.score(test[["x"]], test.y) == pytest.approx(2 / 3)
    analysis = analyze(train, test=test, model=model, tolerance=0.1, max_error=1)
    assert "this model on the data as given 33.33%" in said(analysis)


def test_a_model_may_fill_its_own_missing_cells():
    frame = with_sites(20)
    frame.loc[3, "a"], frame.loc[5, "site"] = np.nan, np.nan
    encoder = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    steps = make_column_transformer((encoder, ["site"]), (SimpleImputer(), ["a", "b"]))
    X = frame.drop(columns="y")
    model = make_pipeline(steps, KNeighborsRegressor(2)).fit(X, frame.y)
    study = experiment_on(frame, test=frame, model=model).study
    assert study.loss(0).mid == pytest.approx(abs(model.predict(X) - frame.y).mean())


def test_an_unreachable_requirement():
    analysis = analyze(noisy_plane(20), k=2, max_error=0.01)
    assert (analysis.to_dict()["robustness"], analysis.broken_at) == (None, 0)
    assert said(analysis).startswith("The requirement fails even on the data as given.")
    assert "No k of 1 to 19 is proved to reach" in said(analysis)


def test_unlimited_robustness():
    analysis = analyze(noisy_plane(20), tolerance={"a": 1}, max_error=100)
    assert (analysis.robustness, analysis.witness) == (math.inf, None)
    assert analysis.to_dict()["robustness"] == "inf"
    assert "however far off" in said(analysis)


def test_a_missing_cell_may_be_anywhere_in_its_range():
    table = noisy_plane(30)
    holed = table | {"a": np.where(np.arange(30) == 3, np.nan, table["a"])}
    wide, crisp = (experiment_on(t, k=2, missing="range").study.loss(0) for t in (holed, table))
    assert crisp in wide
    assert wide.hi > 1.01 * crisp.hi


def test_long_work_shows_progress_from_the_start(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(progress.time, "monotonic", itertools.count(step=5).__next__)
    pd.DataFrame(SAG).to_csv(path := tmp_path / "sag.csv")
    analyze(path, "sag", progress=True)
    assert capsys.readouterr().err.startswith(f"[  5 s] reading {path}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be a whole number"),
        ({"k": 20}, "only 19 possible neighbours"),
        ({"quality": 90}, "quality must be above 0 and at most 1"),
        ({"quality": 0.9, "max_error": 1}, "give quality or max_error, not both"),
        ({"max_error": "5%"}, "in the target's units"),
        ({"max_error": "1,000"}, "ambiguous"),
        ({"tolerance": {"a": -1}}, "not negative"),
        ({"tolerance": {"c": 1}}, "Its columns are 'a', 'b', 'y'"),
        ({"tolerance": {"a": 1}, "ignore": "a"}, "which is not used"),
        ({"tolerance": {"a": "any"}}, "is for categories"),
        ({"tolerance": 0}, "above 0"),
        ({"drift": {"y": 1}}, "is the target"),
        ({"columns": ["a", "y"]}, "is the target"),
        ({"weights": "near"}, "weights is"),
        ({"loss": "mse"}, "loss is mae, rmse"),
        ({"loss": "balanced", "task": "regression"}, "loss is for classification"),
        ({"blocks": 21}, "only 20 rows"),
        ({"model": knn.KNNRegressor(), "k": 3}, "give model or k"),
        ({"uncertain": "old"}, "uncertain must be one of 'all', 'new'"),
    ],
)
def test_bad_options_are_named_as_keywords(options, message):
    with pytest.raises(ValueError, match=re.escape(message)) as error:
        analyze(noisy_plane(20), **options)
    assert "--" not in str(error.value)


def test_a_share_of_rows_is_shown_as_the_fraction_that_it_is():
    train, test = {"a": [0, 1], "y": ["no", "yes"]}, {"a": [0.9] * 8 + [0.1] * 32, "y": ["no"] * 40}
    found = infogap.analyze(train, "y", test=test, k=1, tolerance=0.01, max_error="20%")
    assert "at most 20%. The requirement is 20%" in " ".join(found.summary().split())


def test_tolerances_may_be_a_series_and_are_shown_as_given():
    table = {"a": [1, 2, 3, 4, 5, 6], "y": [2, 4, 6, 8, 10, 12]}
    found = infogap.analyze(table, "y", k=2, tolerance=pd.Series({"a": 0.1}), max_error=2)
    (allowance,) = found._answer.experiment.allowances
    assert (found.verdict, allowance.words(1)) == ("holds", "±0.1")


def test_more_effort_is_offered_and_settles_a_verdict():
    X, y = infogap.datasets.load_cpu()
    table = dict(zip(infogap.datasets.CPU_COLUMNS, X.T, strict=True)) | {"y": y}
    options = {"k": 5, "tolerance": {"": "5%", "y": 0}, "uncertain": "new", "max_error": 39}
    hasty = infogap.analyze(table, "y", effort=0, **options)
    assert (hasty.verdict, "effort=1 " in hasty.summary()) == ("undecided", True)
    assert infogap.analyze(table, "y", effort=1, **options).verdict == "holds"
