"""Classification. The answers say whether each class may win or tie, (classes, m)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interval import Interval, IntervalArray
from knn.core import (
    EPSILON,
    Distances,
    Floats,
    Indices,
    Mask,
    Votes,
    Weights,
    codes_of,
    ends,
    possible_winners,
    vote_shares,
)
from knn.shortlist import Memory, Neighbourhood

from ... import losses
from ..._inputs.data import Data
from ..ascent import parts
from ..candidates import Case
from ..values import LabelValues, Ties
from .task import Goals, Lower, Task, Worths, narrowed_means

CLEAR = 1e-9
"""Tuned: a share of the votes that is far larger than their rounding."""


@dataclass(frozen=True)
class Classification(Task):
    """The class with the most votes wins. `y` and `truth` are the codes of the labels."""

    name, estimator, has_verdicts = "classification", "classifier", True

    values: LabelValues
    loss: losses.LabelLoss
    classes: int

    @classmethod
    def of(cls, data: Data, loss: Any) -> "Classification":
        classes = len(data.classes)
        common = data.y, data.y_test, LabelValues(data.y, classes, Ties(data)), loss, classes
        threshold = data.model.threshold
        return cls(*common) if threshold is None else ByThreshold(*common, *threshold)

    @classmethod
    def loss_of(cls, data: Data) -> losses.Loss:
        return losses.built(data.loss, cls.name, cls.estimator, cls.at_rest(data)[1], data.classes)

    @staticmethod
    def at_rest(data: Data) -> tuple[Any, Any]:
        assert data.labels is not None
        return data.labels

    @property
    def labels(self) -> Indices:
        return self.y

    def votes(self, case: Case) -> Votes:
        """How the candidates vote. Rows that are certain to tie pool their votes."""
        return self.values.of(case.rows, case.own, case.alpha)

    def decide(self, distances: Distances, votes: Votes, k: int, weights: Weights) -> Any:
        return possible_winners(distances, votes, self.classes, k, weights)

    def answers(self, case: Case) -> Any:
        return self.decide(case.distances, self.votes(case), case.k, case.weights)

    def with_fixed_neighbours(
        self,
        centres: Memory,
        near: Neighbourhood,
        alphas: Sequence[float],
        k: int,
        weights: Weights,
    ) -> list[Any]:
        return [self.decide(near.distances, Votes(self.y[near.rows]), k, weights)] * len(alphas)

    def errors(self, tests: Indices, alpha: Any, answers: Any) -> IntervalArray:
        """0 or 1, and [0, 1] if it may be either."""
        is_wrong = self.loss.is_wrong(np.arange(self.classes)[:, None], self.truth[tests])
        may_be_right, may_be_wrong = ((answers & way).any(axis=0) for way in (~is_wrong, is_wrong))
        return IntervalArray(1.0 * ~may_be_right, 1.0 * may_be_wrong)

    def averaged(self, y: Any) -> Indices:
        codes, names = np.broadcast_to(self.y, y.shape).copy(), self.loss.classes
        is_changed = y != names[self.y]
        codes[is_changed] = codes_of(y[is_changed], names)
        return codes

    def crisp_answers(self, values: Indices, weights: Floats) -> tuple[Any, Mask]:
        votes = np.zeros(values.shape)  # For the class of each neighbour.
        for i in range(values.shape[-1]):
            votes += (values == values[..., i, None]) * weights[..., i, None]
        winners = np.take_along_axis(values, votes.argmax(axis=-1)[..., None], -1)
        leads = votes.max(axis=-1) - (votes * (values != winners)).max(axis=-1)
        return self.loss.classes[winners[..., 0]], leads > CLEAR

    def is_open(self, answers: Any) -> Mask:
        return answers.sum(axis=0) > 1

    def leads(self, case: Case, rivals: Indices, leaders: Indices) -> Floats:
        """Values for the candidates whose mean is at least 0 wherever the rival wins or ties."""
        return ends(self.votes(case).share(case.distances.rows, rivals, less=leaders))[1]

    def narrowed(self, case: Case, answers: Any, lower: Lower) -> Any:
        """Strike out each *rival* class that the row's *leader* always beats.

        The leader is the class that wins with everything at its centre. Any would be sound.
        """
        leaders = (answers * (1 + self.answers(case.at_centres()))).argmax(axis=0)
        rivals, rows = np.nonzero(answers & (np.arange(self.classes)[:, None] != leaders))
        leaders = leaders[rows]

        def harm(goals: Indices, leads: Floats) -> Floats:
            """A tie counts as halfway between the two classes."""
            truth, share = self.truth[case.tests[rows[goals]]], (np.sign(leads) + 1) / 2
            by_rival, by_leader = (self.loss.is_wrong(c[goals], truth) for c in (rivals, leaders))
            return share * by_rival + (1 - share) * by_leader

        leads = self.leads(case.select(rows), rivals, leaders)
        answers = answers.copy()
        answers[rivals, rows] = lower(Goals(rows, leads, np.ones(len(rows)), harm, True)) >= 0
        return answers

    def harm(self, case: Case, answers: Any) -> tuple[Floats, Indices]:
        return self.errors(case.tests, case.alpha, answers).mid, np.zeros(len(case.tests), int)

    def head_starts(self) -> Floats:
        """About how many more votes each class counts as having, as a share of all."""
        return np.zeros(self.classes)

    def side(self, alpha: float, sources: Indices | None) -> "LabelSide":
        return LabelSide(self)

    def probabilities(self) -> "Probabilities":
        return Probabilities(self.y, self.truth, self.values, self.loss, self.classes)


def _rounding(k: int, weights: Weights) -> Interval:
    """A factor that takes a class's exact share to the one that a model computes in floats.

    With equal weights that is one division, which keeps within any floats around the exact result.
    Otherwise each of the two sums has k positive weights, and a weight takes at most six roundings.
    """
    error = 0 if weights == "uniform" else (2 * k + 16) * EPSILON
    return 1 + Interval(-error, error)


@dataclass(frozen=True)
class ByThreshold(Classification):
    """Of two classes, the `positive` one wins if its share, as a float, is at least `level`."""

    positive: int
    level: float

    def _levels(self, k: int, weights: Weights) -> tuple[float, float]:
        """An exact share under the first surely loses, and one above the second surely wins.

        With equal weights a level often equals a share, as 0.4 does 2/5, and a margin for rounding
        would leave that share undecided. So the levels are put between two counts: the least that
        wins in floats, and the one before. Rows that tie can share out a place, but among n rows a
        share then still differs from a whole count by at least 1/n of a vote.
        """
        if weights != "uniform":
            # Every share reaches a level of 0, and a unanimous vote is 1 in floats too.
            level = self.level / _rounding(k, weights) if self.level > 0 else Interval(-1)
            return level.lo, level.hi if self.level != 1 else math.nextafter(1, 0)
        winning = np.count_nonzero(np.arange(k + 1) / k < self.level)
        margin = 0.5 / len(self.y)
        return float(winning - 1 + margin) / k, float(winning - margin) / k

    def decide(self, distances: Distances, votes: Votes, k: int, weights: Weights) -> Mask:
        least, most = ends(vote_shares(distances, votes, 2, k, weights)[self.positive])
        losing, winning = self._levels(k, weights)
        return np.array([least <= winning, most >= losing])[:: 1 if self.positive else -1]

    def crisp_answers(self, values: Indices, weights: Floats) -> tuple[Any, Mask]:
        leads = ((values == self.positive) * weights).sum(axis=-1) - self.level
        winners = np.where(leads >= 0, self.positive, 1 - self.positive)
        return self.loss.classes[winners], abs(leads) > CLEAR

    def leads(self, case: Case, rivals: Indices, leaders: Indices) -> Floats:
        positive = np.full(len(rivals), self.positive)
        votes = IntervalArray(self.votes(case).share(case.distances.rows, positive))
        losing, winning = self._levels(case.k, case.weights)
        return np.where((rivals == positive)[:, None], (votes - losing).hi, (winning - votes).hi)

    def head_starts(self) -> Floats:
        return (np.arange(2) == self.positive) * (1 - 2 * self.level + 1e-6)


@dataclass(frozen=True)
class Probabilities(Classification):
    """The answers are intervals that hold each class's share of the votes, (classes, m)."""

    def decide(self, distances: Distances, votes: Votes, k: int, weights: Weights) -> Any:
        shares = IntervalArray(vote_shares(distances, votes, self.classes, k, weights))
        return shares * _rounding(k, weights) & Interval(0, 1)

    def is_open(self, answers: IntervalArray) -> Mask:
        return answers.width.max(axis=0) > 0

    def narrowed(self, case: Case, answers: IntervalArray, lower: Lower) -> IntervalArray:
        classes, rows = np.nonzero(answers.width > 0)
        votes = IntervalArray(self.votes(case.select(rows)).share(case.distances.rows, classes))
        shares = narrowed_means(rows, votes, answers[classes, rows], lower, lambda _, means: means)
        answers = answers.copy()
        answers[classes, rows] &= shares * _rounding(case.k, case.weights)
        return answers


class LabelSide:
    """A classifier's `Side`. Labels do not move. No proof rests on it."""

    def __init__(self, task: Classification) -> None:
        self.task = task

    def _contest(self, rows: Indices, weights: Floats) -> tuple[NDArray[np.int8], Floats]:
        """For each listed row, 1 if it has the strongest wrong class and −1 if it has the strongest
        right one; and for each query, the lead of the first over the second."""
        task, starts = self.task, self.task.head_starts()
        sides, leads = np.zeros(rows.shape, np.int8), np.zeros(len(rows))
        for some in parts(rows):
            labels, truth = task.y[rows[some]], task.truth[some]
            is_wrong = task.loss.is_wrong(labels, truth[:, None])
            ballots = np.arange(len(labels))[:, None] * task.classes + labels
            places = np.unique(ballots, return_inverse=True)[1].reshape(ballots.shape)
            votes = np.bincount(places.ravel(), weights[some].ravel())[places]
            for sign, is_on_side in ((1, is_wrong), (-1, ~is_wrong)):
                strongest = np.where(is_on_side, votes, -1).argmax(axis=1)[:, None]
                sides[some] += sign * (
                    is_on_side & (labels == np.take_along_axis(labels, strongest, 1))
                )
            leads[some] = (weights[some] * sides[some]).sum(1) + starts.sum() - 2 * starts[truth]
        return sides, leads

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        _, leads = self._contest(rows, weights)
        return np.where(abs(leads) < 1e-9, 0.5, leads > 0)

    def worths(self, rows: Indices, weights: Floats, progress: float | None) -> Worths:
        """A row is worth most where the vote is close, and still right."""
        sides, leads = self._contest(rows, weights)
        urgency = np.where(leads > 0, 0.1, 1) * np.exp(-2 * abs(leads))
        pushes = urgency * self.task.loss.slopes((leads > 0).astype(float))
        return lambda some: pushes[some, None] * sides[some]

    def state(self) -> dict[str, Floats]:
        return {}
