"""The short searches over α return only what they have seen to be true."""

from types import SimpleNamespace

import pytest

from infogap.analysis.questions.searches import breaking, confirmed, refined
from interval import Interval

GROWTHS = [lambda a: a, lambda a: a**0.5, lambda a: a**3, lambda a: (20 * a + 0.5) // 1 / 20]
"""Each reaches 1 at about α = 1."""


@pytest.mark.parametrize("growth", GROWTHS)
@pytest.mark.parametrize("guess", [0.6, 0.8, 0.95, 1.04, 1.1, 3])
def test_a_proved_alpha_meets_the_bound_and_comes_near(growth, guess):
    def bound(alpha):
        return growth(float(alpha))

    for alpha in confirmed(bound, guess, 1), refined(bound, min(guess, 0.9), 1):
        assert alpha > 0.1
        assert bound(alpha) <= 1
    assert confirmed(bound, guess, 1) > 0.9
    assert refined(bound, 0.8, 1) > 0.9


@pytest.mark.parametrize("guess", [0.3, 0.95, 4])
def test_a_witness_breaks_the_requirement_beyond_doubt(guess):
    def witness(alpha):
        loss = float(alpha)
        return SimpleNamespace(loss=loss, loss_bound=Interval(loss - 0.1, loss + 0.1))

    assert 1 < breaking(witness, guess, 0, 1).loss_bound.lo < 1.2


def test_a_step_just_above_the_requirement_does_not_stall_the_search():
    assert 1.8 < refined(lambda alpha: alpha / 4 if alpha <= 2 else 1.001, 1, 1) <= 2
