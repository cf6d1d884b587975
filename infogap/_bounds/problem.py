"""A study's data as the model sees them: one problem for each fold."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import LARGEST, Indices, check_finite, checked_k, chunks, damping_of
from knn.shortlist import Memory, assemble

from .._arrays import where
from .._horizon import Scale
from .._inputs.data import Data
from .._inputs.preparing import replaced
from ..losses import Loss
from ..uncertainty import Uncertain
from .candidates import Candidates
from .tasks import Task, kind_of_task
from .values import Recent

COMPARED_CELLS = 2**19
"""Tuned."""


class Problem:
    """Training rows, test rows and one model. Rows are numbered within the problem.

    The `loss` is that of the whole study. An `earlier` problem may lend its searches.
    """

    def __init__(self, data: Data, loss: Loss, earlier: "Problem | None" = None) -> None:
        self.data, self.model = data, data.model
        rule, leave_out = self.model.rule, data.own is not None
        self.k = checked_k(rule.n_neighbors, "n_neighbors", len(data.X), leave_out=leave_out)
        self.weights = rule.weights
        damping_of(self.weights)
        self.task: Task = kind_of_task(data).of(data, loss)
        earlier = earlier if earlier is not None and earlier.model is self.model else None
        self.X: Any = (earlier and earlier._at_other_radii(data.X)) or self._rows(data.X)
        self.candidates: Candidates = Candidates(
            self.X, self.model, earlier.candidates if earlier else None
        )
        self.queries = self.X if data.X_test is data.X else self._features(data.X_test)
        self.metric, self.index = self.candidates.metric, self.candidates.index
        self.memo = Recent(4)
        """For what all batches derive from the training rows."""

    def _rows(self, inputs: Uncertain) -> Any:
        return self._features(inputs, training=True)

    def _features(self, inputs: Uncertain, training: bool = False) -> Any:
        features = (self.model.row_features if training else self.model.features).enclose(inputs)
        values = features.values
        if not training and not values.mag.max() <= LARGEST:
            # A query that has a range may lie anywhere, as when that range holds a pole.
            values = where(inputs.is_range.any(axis=1, keepdims=True), 0, values)
        check_finite(values, "an input table, once normalised,")
        return features

    def _at_other_radii(self, inputs: Uncertain) -> Uncertain | None:
        """The features of `inputs`, if they are ours but for one radius in each column.

        They are compared a block at a time, so that a large table is never held twice.
        """
        if inputs.per_cell:
            return None
        values = self.X.values
        radii: Any = IntervalArray(np.zeros(values.shape[1]))
        for rows in chunks(len(values), COMPARED_CELLS // values.shape[1]):
            part = self._rows(inputs.take(np.arange(*rows.indices(len(values)))))
            if not isinstance(part, Uncertain) or part.radii.ndim > 1:
                return None
            if (part.values != values[rows]).any():
                return None
            radii = np.maximum(radii, part.radii)
        return Uncertain(values, radii)

    def asked(self, queries: Uncertain, tests: Indices | None = None) -> "Problem":
        """The same training rows, asked about other raw inputs.

        They are new rows, or else stand in for the test rows `tests` and keep their targets.
        """
        other, data = copy.copy(self), self.data
        if tests is None:
            other.data = replace(data, X_test=queries, y_test=None, own=None)
        else:
            own = None if data.own is None else data.own[tests]
            other.data = replace(data, X_test=queries, y_test=data.y_test.take(tests), own=own)
        other.task = replace(self.task, truth=other.data.y_test)
        other.queries = self._features(queries)
        vars(other).pop("order", None)
        return other

    def with_task(self, task: Task) -> "Problem":
        other = copy.copy(self)
        other.task = task
        return other

    @cached_property
    def order(self) -> Indices:
        """The test rows, near ones together, which suits the search."""
        return self.candidates.local_order(self.queries)

    @cached_property
    def scale(self) -> Scale:
        rates = [_rate(self.X, self.X), _rate(self.queries, self.X)]
        rates += [
            _rate(targets, self.data.y) for targets in self.task.uncertain(self.data).values()
        ]
        total = min(max(1 / (max(rates) or 1), 1e-280), 1e280)
        gentle = self.candidates.gentle_alpha(self.queries, self.k) or total / 1024
        return Scale(min(max(gentle, total * 1e-12), total / 256), total)

    @cached_property
    def centres(self) -> Memory:
        """The crisp rows of nominal bounds."""
        X = self.model.row_features.transform(self.data.X.values.mid)
        return Memory(X, self.metric, self.model.rule.search, self.task.labels)

    def neighbors(self) -> Indices:
        queries = self.model.features.transform(self.data.X_test.values.mid)
        return self.centres.nearest_rows(queries, self.k, self.data.own)


def _rate(moving: Any, table: Any) -> float:
    """About how fast the boxes `moving` grow with α, as a share of the extent of `table`."""
    extent = float(np.max(np.ptp(table.values.mid, axis=0))) or 1.0
    radii = moving.radii.hi if isinstance(moving, Uncertain) else moving.at(1.0).rad
    return float(radii.max()) / extent


KEPT_CELLS = 2**24
"""Tuned: the training cells, over all folds, whose searches stay in memory between questions."""


class Folds:
    """The problems of a study. It is all the data that a worker needs."""

    def __init__(self, data: Data) -> None:
        self.data, self.loss = data, kind_of_task(data).loss_of(data)
        self.tests = [fold.tests for fold in data.folds]
        """For each fold, the places of its test rows among the study's."""
        self._kept: dict[int, Problem] = {}
        self._room = max(1, KEPT_CELLS // data.X.values.size)

    def __len__(self) -> int:
        return len(self.tests)

    def __getitem__(self, fold: int) -> Problem:
        if (problem := self._kept.get(fold)) is None:
            problem = Problem(self.data.of_fold(self.data.folds[fold]), self.loss)
            if fold < self._room:
                self._kept[fold] = problem
        return problem

    def replaced(self, **changes: Any) -> "Folds":
        """See `preparing.replaced`. Without folds, the two share what they can."""
        other = Folds(data := replace(replaced(self.data, **changes), loss=self.data.loss))
        if data.folds[0].train is None:
            other._kept[0] = Problem(data, other.loss, self[0])
        return other

    def with_loss(self, name: Any) -> "Folds":
        """The same problems, whose errors the loss `name` counts."""
        other = Folds(replace(self.data, loss=name))
        for fold, problem in self._kept.items():
            other._kept[fold] = kept = problem.with_task(replace(problem.task, loss=other.loss))
            kept.data = replace(kept.data, loss=name)
        return other

    @cached_property
    def whole(self) -> Problem:
        """The problem on all the training rows."""
        return self[0] if self.data.folds[0].train is None else Problem(self.data, self.loss)

    @property
    def fewest_rows(self) -> tuple[int, bool]:
        """The training rows of the smallest fold, and whether each query leaves one of them out."""
        sizes = [len(self.data.X if f.train is None else f.train) for f in self.data.folds]
        return min(sizes), self[0].data.own is not None

    def joined(self, parts: list[Any]) -> Any:
        """From an array for each fold, whose last axis has its test rows, to one for the study."""
        return assemble(list(zip(self.tests, parts, strict=True)))

    @cached_property
    def places(self) -> tuple[Indices, Indices]:
        """For each test row of the study, its fold and its number there."""
        sizes, order = list(map(len, self.tests)), np.argsort(np.concatenate(self.tests))
        numbers = np.concatenate([np.arange(size) for size in sizes])
        return np.repeat(np.arange(len(sizes)), sizes)[order], numbers[order]
