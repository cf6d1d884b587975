"""Regression. The answers are intervals, (m,)."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import Floats, Indices, Weights, rule
from knn.shortlist import Memory, Neighbourhood, Targets

from ... import losses
from ..._inputs.data import Data
from ..._inputs.model.features import Mapped, TargetMap
from ...uncertainty import Uncertain
from ..ascent import TINY, bounded, parts
from ..candidates import Case
from ..values import TargetValues, Ties
from .task import Lower, Task, Worths, narrowed_means


@dataclass(frozen=True)
class Regression(Task):
    name, estimator, has_verdicts = "regression", "regressor", False

    truth: Uncertain
    values: TargetValues
    loss: losses.NumberLoss
    transform: TargetMap | None
    """From the user's targets, in whose units `truth` is, to `y`, which the kNN step averages."""

    @classmethod
    def of(cls, data: Data, loss: Any) -> "Regression":
        transform = data.model.targets
        y = data.y if data.y.is_linear else Mapped(data.y, IntervalArray)
        y = y if transform is None else transform.enclose(data.y)
        return cls(y, data.y_test, TargetValues(y, Ties(data)), loss, transform)

    @classmethod
    def loss_of(cls, data: Data) -> losses.Loss:
        return losses.built(data.loss, cls.name, cls.estimator, data.y_test, data.target_scale)

    @staticmethod
    def at_rest(data: Data) -> tuple[Floats, Floats]:
        return data.y.centres, data.y_test.centres

    @staticmethod
    def uncertain(data: Data) -> dict[str, Uncertain]:
        return {"y": data.y, "y_test": data.y_test}

    def targets(self, case: Case) -> IntervalArray:
        """The candidates' targets, (m, w). Rows that are certain to tie have their mean."""
        return self.values.of(case.rows, case.own, case.alpha)

    def answers(self, case: Case) -> IntervalArray:
        return rule(case.distances, self.targets(case), case.k, case.weights)

    def with_fixed_neighbours(
        self,
        centres: Memory,
        near: Neighbourhood,
        alphas: Sequence[float],
        k: int,
        weights: Weights,
    ) -> list[IntervalArray]:
        if not isinstance(self.y, Uncertain):
            each = (Targets(self.y.at(alpha), centres.groups) for alpha in alphas)
            return [
                rule(near.distances, targets.of(near.rows, near.own), k, weights)
                for targets in each
            ]
        # The weights are fixed and positive, so the targets' radii average as they do.
        both = self.values.with_radii(centres.groups).of(near.rows, near.own)
        mean = Uncertain(*rule(near.distances, both, k, weights))
        return [mean.at(alpha) for alpha in alphas]

    def shown(self, answers: IntervalArray) -> IntervalArray:
        return answers if self.transform is None else self.transform.inverse(answers)

    def errors(self, tests: Indices, alpha: Any, answers: IntervalArray) -> IntervalArray:
        alpha = np.squeeze(alpha)
        return self.loss.errors(self.shown(answers), self.truth.take(tests).at(alpha), alpha)

    def averaged(self, y: Floats) -> Floats:
        return y if self.transform is None else self.transform.computed(y).reshape(y.shape)

    def crisp_answers(self, values: Floats, weights: Floats) -> tuple[Floats, Any]:
        means = (values * weights).sum(axis=-1)
        if self.transform is not None:
            means = self.transform.computed_inverse(means).reshape(means.shape)
        return means, np.True_

    def narrowed(self, case: Case, answers: IntervalArray, lower: Lower) -> IntervalArray:
        def errors(rows: Indices, means: Floats) -> Floats:
            finite = means.clip(-sys.float_info.max, sys.float_info.max)
            return self.errors(case.tests[rows], case.alpha, IntervalArray(finite)).hi

        return narrowed_means(np.arange(len(answers)), self.targets(case), answers, lower, errors)

    def harm(self, case: Case, answers: IntervalArray) -> tuple[Floats, Indices]:
        is_too_high = self.shown(answers).mid >= self.truth.take(case.tests).at(case.alpha).mid
        return self.errors(case.tests, case.alpha, answers).hi, np.where(is_too_high, 1, -1)

    def side(self, alpha: float, sources: Indices | None) -> "TargetSide":
        return TargetSide(self, alpha, sources)


class TargetSide:
    """A regressor's `Side`, which moves the targets too. No proof rests on it."""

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

    def _values(self) -> Floats:
        return self.y[0] + self.way * self.offsets * self.y[1]

    def _misses(self, rows: Indices, weights: Floats) -> tuple[Floats, Floats]:
        """By how much each answer is too high, and the error that the loss makes of that."""
        values = self._values()
        sums = [(weights[some] * values[rows[some]]).sum(axis=1) for some in parts(rows)]
        means = np.nan_to_num(np.concatenate(sums))
        shown = means if self.task.transform is None else self.task.shown(IntervalArray(means)).mid
        truth = np.nan_to_num(self.truth[0] + self.own * self.truth[1])
        errors = self.task.loss.crisp_errors(shown, truth)
        return np.nan_to_num(shown - truth), np.nan_to_num(errors)

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        return self._misses(rows, weights)[1]

    def worths(self, rows: Indices, weights: Floats, progress: float | None) -> Worths:
        misses, errors = self._misses(rows, weights)
        rates = np.nan_to_num(errors / abs(misses))
        pushes = np.where(misses < 0, -1.0, 1.0)
        usual = np.median(rates) or 1.0
        pushes *= self.task.loss.slopes(errors + TINY) * np.where(rates > 0, rates / usual, 1)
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

    def state(self) -> dict[str, Floats]:
        return {"y": self.offsets, "y_test": self.own}
