"""Each task's side of the search in `all_rows`: what every listed row is worth to the loss.

`rows` has the training rows that each query lists, and `weights` their shares in its mean.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from interval import IntervalArray
from knn.core import Floats, Indices

from .._bounds.ascent import TINY
from .._bounds.tasks import Classification, Regression
from ..losses import Loss
from .layout import parts
from .placing import bounded

Worths: TypeAlias = Callable[[slice], Floats]
"""For some queries, how much the loss gains, per unit of weight, from each row on their lists."""

# All these constants are tuned, and no proof rests on any.

HESITATION = 0.5, 0.02
"""The first and the last error, as a share of the median, at which a row may yet change sign."""
LEAN, LEAN_UNTIL = 0.3, 0.4
"""Errors add up best if neighbours err the same way. So for the first part of the search, those
under this share of the mean one are turned towards the long tail of the targets."""


def between(ends: tuple[float, float], progress: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** progress)


class Targets:
    """A regressor's side, which moves the targets too."""

    def __init__(self, task: Regression, alpha: float, sources: Indices | None) -> None:
        self.task, self.sources = task, sources
        y, truth = bounded(task.y, alpha), task.truth.at(alpha)
        self.y, self.truth = (y.mid, y.rad.clip(max=1e300)), (truth.mid, truth.rad.clip(max=1e300))
        self.unit = float(np.ptp(y.mid) + self.y[1].max()) or 1.0
        self.offsets, self.own = np.zeros(len(y)), np.zeros(len(truth))
        """Of the training targets, and of the test rows' own, in the direction of the raw ones."""
        lowest, highest = task.shown(IntervalArray([y.mid.min(), y.mid.max()])).mid
        self.way = -1 if highest < lowest else 1
        """Whether a transformed target rises or falls with the raw one."""
        self.tail = self.way * (-1 if y.mid.mean() < np.median(y.mid) else 1)

    def _values(self) -> Floats:
        return self.y[0] + self.way * self.offsets * self.y[1]

    def _residuals(self, rows: Indices, weights: Floats) -> Floats:
        values = self._values()
        sums = [(weights[some] * values[rows[some]]).sum(axis=1) for some in parts(rows)]
        means = np.nan_to_num(np.concatenate(sums))
        shown = means if self.task.transform is None else self.task.shown(IntervalArray(means)).mid
        return np.nan_to_num(shown - self.truth[0] - self.own * self.truth[1])

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        return abs(self._residuals(rows, weights))

    def worths(self, rows: Indices, weights: Floats, loss: Loss, progress: float | None) -> Worths:
        """First move the targets by a step, or without `progress` to their ends."""
        residuals = self._residuals(rows, weights)
        if progress is not None and progress < LEAN_UNTIL:
            residuals += self.tail * LEAN * abs(residuals).mean()
        pushes = np.where(residuals < 0, -1.0, 1.0)
        if progress is not None:
            scale = np.median(abs(residuals)) * between(HESITATION, progress)
            pushes *= np.tanh(abs(residuals) / (scale + TINY) + 1e-3)
        pushes *= loss.slopes(abs(residuals) + TINY)
        gradient = np.zeros(len(self.offsets))
        for some in parts(rows):
            shares = weights[some] * pushes[some, None]
            gradient += np.bincount(rows[some].ravel(), shares.ravel(), len(gradient))
        if self.sources is not None:
            np.subtract.at(gradient, self.sources, pushes)
        moved = np.sign(gradient) if progress is None else self.offsets + gradient
        self.offsets = np.nan_to_num(moved).clip(-1, 1)
        own = -np.sign(pushes) if progress is None else (self.own - pushes).clip(-1, 1)
        self.own = own if self.sources is None else self.offsets[self.sources]
        values = self._values() / self.unit
        return lambda some: self.way * pushes[some, None] * values[rows[some]]

    def state(self) -> tuple[Floats, ...]:
        return self.offsets, self.own


class Labels:
    """A classifier's side. Labels do not move."""

    def __init__(self, task: Classification) -> None:
        self.task = task

    def _contest(self, rows: Indices, weights: Floats) -> tuple[NDArray[np.int8], Floats]:
        """For each listed row, −1 if it has the true class and 1 if it has the strongest other;
        and for each query, the lead of that other class."""
        sides, leads = np.empty(rows.shape, np.int8), np.empty(len(rows))
        for some in parts(rows):
            labels = self.task.y[rows[some]]
            is_true = labels == self.task.truth[some, None]
            ballots = np.arange(len(labels))[:, None] * self.task.classes + labels
            places = np.unique(ballots, return_inverse=True)[1].reshape(ballots.shape)
            votes = np.bincount(places.ravel(), weights[some].ravel())[places]
            strongest = np.where(is_true, -1, votes).argmax(axis=1)[:, None]
            sides[some] = np.where(is_true, -1, labels == np.take_along_axis(labels, strongest, 1))
            leads[some] = (weights[some] * sides[some]).sum(axis=1)
        return sides, leads

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        _, leads = self._contest(rows, weights)
        return np.where(abs(leads) < 1e-9, 0.5, leads > 0)

    def worths(self, rows: Indices, weights: Floats, loss: Loss, progress: float | None) -> Worths:
        """A row is worth most where the vote is close, and still right."""
        sides, leads = self._contest(rows, weights)
        urgency = np.where(leads > 0, 0.1, 1) * np.exp(-2 * abs(leads))
        pushes = urgency * loss.slopes((leads > 0).astype(float))
        return lambda some: pushes[some, None] * sides[some]

    def state(self) -> tuple[Floats, ...]:
        return ()
