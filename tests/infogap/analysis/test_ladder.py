"""The ladder of errors with which an analysis opens, and verdicts about chance."""

import re

import numpy as np
import pytest
from scipy.stats import norm

import infogap
from infogap.analysis.questions import ladder

from .tables import noisy_plane, said, two_classes


def analyze(table, **options):
    return infogap.analyze(table, "y", **{"k": 1} | options)


def one_reading(**options):
    """The answer is wrong once the reading, 0.4, is off by 0.1."""
    return analyze({"x": [0, 1], "y": [0, 9]}, test={"x": [0.4], "y": [0]}, task="regression",
                   max_error=1, **options)  # fmt: skip


def test_the_ladder_has_the_figures_of_a_study():
    table, sizes = noisy_plane(40), {"a": "5% + 0.02", "b": 0.3}
    found = analyze(table, k=3, tolerance=sizes, max_error=0.55, seed=3)
    record, risk = found.to_dict(), found.study.risk(1, max_error=0.55, seed=3)
    new = found.study.replace(uncertainty=infogap.Uncertainty(test_x=sizes))
    assert record["verdict_for_new_readings"] == new.check(1, max_error=0.55).verdict == "holds"
    assert record["verdict"] == "fails"
    assert record["random"] == {
        "probability": pytest.approx([risk.probability.lo, risk.probability.hi]),
        "median_loss": pytest.approx(np.median(risk.losses.hi)),
        "draws": 1000,
    }
    rungs = "as given.*met.*random.*in all 1,000 draws.*new readings.*met.*every cell.*missed"
    assert re.search(rungs, said(found))
    assert "It fails only if the errors conspire, in the training rows too" in said(found)


def test_random_errors_that_break_it_are_not_called_a_conspiracy():
    found = one_reading(tolerance={"x": 0.2}, uncertain="new")
    assert 0.25 in found.risk.probability
    assert "need not conspire" in said(found)


@pytest.mark.parametrize(
    ("sigma", "risk", "verdict"),
    [(0.02, None, "holds"), (0.1, None, "fails"), (0.1, "25%", "holds"), (0.1, 0.16, "undecided")],
)
def test_a_verdict_about_chance(sigma, risk, verdict):
    found = one_reading(noise={"x": sigma}, risk=risk)
    assert norm.sf(0.1 / sigma) in found.risk.probability
    assert found.verdict == found.to_dict()["verdict"] == verdict
    assert "prove" not in found.summary() + str(found)


def test_noise_comes_on_top_of_the_worst_drift():
    found = one_reading(noise={"x": 0.04}, drift={"x": 0.06})
    assert norm.sf(1) in found.risk.probability
    assert (found.verdict, found.to_dict()["verdict_for_worst_case"]) == ("fails", "holds")


def test_the_usual_loss_is_given_from_the_side_that_decides():
    assert "draws it is at most" in said(one_reading(noise={"x": 0.01}, drift={"x": 0.06}))
    assert "draws it is at least" in said(one_reading(noise={"x": 0.01}, drift={"x": 0.2}))


def test_the_advice_loosens_the_noise():
    advice = one_reading(noise={"x": 0.005}, advise=True).to_dict()["advice"]
    assert 0.02 < advice["noise"]["x"]["absolute"] < 0.1 / norm.isf(0.01)


def test_a_large_table_gets_fewer_draws_and_says_so(monkeypatch):
    monkeypatch.setattr(ladder, "DRAWN_CELLS", 5000)
    found = analyze(noisy_plane(20), tolerance=0.001, uncertain="new", max_error=9)
    assert "met in all 40 draws" in said(found)


def test_the_gate_does_no_more_than_the_verdict(monkeypatch):
    monkeypatch.delattr("infogap.analysis.questions.answer.limits")
    monkeypatch.delattr("infogap.Study.risk")
    found = analyze(noisy_plane(20) | {"id": range(20)}, tolerance=0.01, max_error=9)
    assert found.summary().startswith("The requirement holds at your tolerances.")
    assert "Columns left out: id" in found.summary()


def test_faults_are_named_in_their_own_terms():
    a, b, c = np.random.default_rng(0).random((3, 150))
    table = {"water": a, "b": b, "c": c, "y": a}
    assert "Any one input may fail, except water." in said(analyze(table, failed=1, max_error=0.3))
    labels = said(analyze(two_classes(40), k=3, wrong_labels=9, max_error=0.36))
    assert re.search(r"proved to hold with up to \d wrong label", labels)
    assert "Check these labels first" in labels


def test_a_witness_keeps_signs_or_the_output_says_that_it_does_not():
    def found(limit):
        return analyze(noisy_plane(20), tolerance={"y": 9}, max_error=limit)

    mild, harsh = found(6), found(12)
    assert (mild.verdict, harsh.verdict) == ("fails", "fails")
    assert min(mild.witness.y) >= 0 > min(harsh.witness.y)
    assert "change sign" not in said(mild)
    assert "some values change sign, in y" in said(harsh)


def test_an_unbounded_loss_is_not_offered_as_a_limit():
    found = analyze(noisy_plane(12), tolerance=1e3, loss="r2")
    assert " to ∞ " in str(found)
    assert "None can" not in said(found)


def test_a_drift_among_equal_rows_of_different_classes():
    table = {
        "a": [0, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, -1],
        "b": 0.1 * np.array([1, 23, 1, -3, 1, -9, 1, 5, 1, -7, 1, 15, 1, 0]),
        "y": list("cbbbcacbaaaaaa"),
    }
    found = analyze(table, k=None, drift=0.2, uncertain="new")
    assert "Robustness" in said(found)
