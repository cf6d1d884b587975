"""`check` and `limits`."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infogap import Missed, Study, Uncertainty
from infogap._bounds.candidates import Candidates
from infogap._bounds.engine import Engine
from infogap.datasets import load_cpu
from infogap.study import search_of
from interval import Interval
from knn import KNNClassifier, KNNRegressor

from ..bounds.test_guarantees import any_setups, seeds, witnessed
from ..studies import alphas


def exact_losses(setup, parts):
    """The least and the greatest mean error, which differ where a vote is tied."""
    answers = list(setup.answers(parts))
    if setup.labelled:
        wrong = [[winner != truth for winner in winners] for winners, truth in answers]
        return [Fraction(int(sum(map(pick, wrong))), len(wrong)) for pick in (min, max)]
    return [Fraction(sum(abs(answer - truth) for answer, truth in answers)) / len(answers)] * 2


@given(any_setups, alphas, seeds, st.floats(0, 1.1))
def test_holds_is_never_broken_and_fails_always_is(setup, alpha, random, share):
    study = setup.study(effort=0.1)
    limit = study.loss(0).lo + share * (study.loss(alpha).hi - study.loss(0).lo)
    found = study.check(alpha, max_error=limit)
    tried = [setup.perturbed(random, alpha) for _ in range(3)]
    tried.append(witnessed(setup, found.witness or study.witness(alpha), alpha))
    losses = [exact_losses(setup, parts)[1] for parts in tried]
    slack = Fraction(1, 10**40)  # The exact model takes square roots to 50 digits.
    assert all(
        found.bound.lo - slack <= loss <= Fraction(found.bound.hi) + slack for loss in losses
    )
    assert (found.verdict == "holds") == (found.bound.hi <= limit) == bool(found)
    if found.verdict == "fails":
        model = study.model.fit(study.scaler.transform(found.witness.X), found.witness.y)
        X, y = (
            found.witness.X_test,
            found.witness.y if found.witness.y_test is None else found.witness.y_test,
        )
        answers = model.predict(None if X is None else study.scaler.transform(X))
        assert np.mean(answers != y if setup.labelled else abs(answers - y)) > limit


@pytest.fixture(scope="module")
def cpu():
    return Study(KNNRegressor(5), *load_cpu())


@pytest.mark.parametrize(
    ("alpha", "verdict", "most_refined"),
    [(0.01, "holds", 0), (0.018, "holds", 48), (0.025, "undecided", 208), (0.06, "fails", 0)],
)
def test_check_refines_only_what_the_verdict_needs(cpu, monkeypatch, alpha, verdict, most_refined):
    refined, errors = [], Engine.errors

    def counting(engine, bounds, alpha, **which):
        refined.extend(which["rows"] if bounds == "tight" and engine.effort else [])
        return errors(engine, bounds, alpha, **which)

    monkeypatch.setattr(Engine, "errors", counting)
    assert cpu.check(alpha, 0.9).verdict == verdict
    assert len(set(refined)) == len(refined) <= most_refined


def test_a_shortlist_that_loses_rows_is_caught_before_a_verdict(monkeypatch):
    case = Candidates.case

    def truncated(candidates, queries, tests, rows, *others):
        is_listed = len(tests) != 16  # The second look takes that many.
        return case(candidates, queries, tests, rows[:, :6] if is_listed else rows, *others)

    monkeypatch.setattr(Candidates, "case", truncated)
    study = Study(KNNRegressor(5), *load_cpu())
    assert study.quality(0.035).lo > 0.9  # A witness has less.
    for question in lambda: study.check(0.035, 0.9), lambda: study.limits(0.9):
        with pytest.raises(RuntimeError, match="caught a fault of its own"):
            question()


def test_a_record_carries_proofs_down_and_witnesses_up(cpu):
    search = search_of(cpu, 0.9, None)
    search.bound(0.01), search.attack(0.05)
    verdicts = [search.record.check(Interval(a)).verdict for a in ("0.009", "0.0105", "0.048", 1)]
    assert verdicts == ["holds", "undecided", "undecided", "fails"]
    assert not search.record.check(Interval(Fraction(0.01) + Fraction(1, 10**30)))


def test_limits_do_not_depend_on_earlier_questions(cpu):
    fresh = Study(KNNRegressor(5), *load_cpu()).limits(0.9)
    cpu.check(0.0185, 0.9), cpu.witness(0.03)
    again = cpu.limits(0.9)
    assert (again.proved, again.broken) == (fresh.proved, fresh.broken)


def test_nominal_bounds_never_decide(cpu):
    nominal = cpu.with_bounds("nominal").replace(effort=0.2)
    assert nominal.check(0.0405, 0.9).verdict == "fails"
    assert nominal.limits(0.9).proved == cpu.robustness(0.9)


def test_a_loss_on_the_very_limit_does_not_fail():
    study = Study(KNNRegressor(3), [0, 1, 2], [0, 0, 1], [0], [0], uncertainty=Uncertainty())
    assert study.check(1, max_error=Fraction(1, 3)).verdict == "undecided"
    assert study.check(1, max_error=0.333).verdict == "fails"


def test_a_limit_that_no_float_equals_is_rounded_down():
    study = Study(KNNRegressor(1), [0], [0], [0], [1], normalize=False, uncertainty=Uncertainty())
    assert study.check(1, max_error=1).verdict == "holds"
    assert study.check(1, max_error=1 - Fraction(1, 10**30)).verdict != "holds"


def test_limits_close_in_on_a_case_worked_by_hand():
    data = [0, 4], [0, 10], [1], [0]
    study = Study(KNNRegressor(1), *data, normalize=False, uncertainty=Uncertainty(test_x=1))
    limits = study.limits(max_error=1)
    assert 0.999 < limits.proved < 1 <= limits.broken == limits.witness.alpha < 1.02
    assert limits.witness.loss > 1


def test_limits_at_either_extreme(cpu):
    hopeless, vacuous = cpu.limits(1), cpu.limits(0)
    assert (hopeless.proved, hopeless.broken, hopeless.witness.alpha) == (None, 0, 0)
    assert (vacuous.proved, vacuous.broken, vacuous.witness) == (math.inf, math.inf, None)


def test_a_share_above_1_is_not_searched_for(monkeypatch):
    study = Study(KNNClassifier(1), [0, 1, 2], [0, 1, 1])
    monkeypatch.delattr(Engine, "answers")
    assert study.robustness(max_error=1) == study.robustness(0.5) == math.inf


def test_witnesses_along_a_curve_only_get_worse(cpu):
    comparison = cpu.replace(effort=0.05).compare([0.0202, 0.02, 0.0203, 0.0201, 0])
    assert (np.diff(comparison.witnessed[np.argsort(comparison.nominal.alphas)]) <= 0).all()


@pytest.mark.parametrize("loss", ["error", Missed(0)])
@pytest.mark.parametrize("wrong", [8, 12, 14])
def test_a_share_of_rows_at_the_limit_meets_it(wrong, loss):
    readings = [0.9] * wrong + [0.1] * (40 - wrong)
    study = Study(KNNClassifier(1), [0, 1], [0, 1], readings, [0] * 40, loss=loss)
    for kind in float, Decimal, Fraction:
        limits = (kind(str(rows / 40)) for rows in (wrong, wrong - 0.001, wrong - 1))
        verdicts = [study.check(0.01, max_error=limit).verdict for limit in limits]
        assert verdicts == ["holds", "fails", "fails"]
