"""What a fitted model knows without its training table: the rows that it holds, and its labels.

While the training rows are exact, the rows and targets in the fitted kNN step are the truth,
however they came about, and only new readings go through the steps.
"""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier

from interval import IntervalArray
from knn.core import Indices, as_numbers, encoded

from ..._quiet import quietly_and_here
from ...uncertainty import Levels, Uncertain
from ..tables.columns import Columns
from ..tables.reading import read_inputs
from .features import Features, Types
from .neighbors import is_fitted, remembered
from .parts import Parts, flattened
from .steps import BINARY64, Cells, Column, Misread, dense, through


@dataclass(frozen=True, eq=False)
class Held:
    """A fitted kNN step, and its rows and targets as a study takes them."""

    estimator: Any

    @classmethod
    def of(cls, neighbors: Any, rows: Any, y: Any) -> "Held":
        """A private copy of the user's kNN step. If that is not fitted, it gets `rows` and `y`."""
        with quietly_and_here():
            is_ready = is_fitted(neighbors)
            return cls(copy.deepcopy(neighbors) if is_ready else clone(neighbors).fit(rows, y))

    def features_like(self, of_queries: Features) -> Features:
        """The features of the held rows: as for the queries, but without the steps, which those
        rows have been through already."""
        example = self.X.values[:1]
        columns, types = Columns.of(read_inputs(example, "X")), Types(of_queries.types.floats)
        return replace(of_queries, columns=columns, example=example, steps=(), types=types)

    @cached_property
    def X(self) -> Uncertain:
        values = intervals_of(remembered(self.estimator)[0])
        return Uncertain(values, IntervalArray(np.zeros(values.shape[1])))

    @cached_property
    def targets(self) -> Any:
        """As the kNN step has them: labels, or numbers that may have been transformed."""
        return remembered(self.estimator)[1].reshape(len(self.X))

    @cached_property
    def labels(self) -> tuple[Any, Indices] | None:
        return encoded(self.targets, "y") if is_classifier(self.estimator) else None

    @property
    def y(self) -> Uncertain:
        return Uncertain(IntervalArray(self.targets), IntervalArray(np.zeros(1)))


def intervals_of(rows: Any) -> IntervalArray:
    return IntervalArray(as_numbers(dense(rows) if issparse(rows) else rows, "X"))


def input_step(model: Any) -> Any:
    """The step that gets the user's table, and so knows its width and its names."""
    return next(step for step, role in flattened(model) if role == "inputs")


def known_labels(model: Any) -> dict[int, Levels]:
    """For each column that a fitted model encodes, by position, the labels that it was fitted on.

    One row goes through the steps, and each encoder stops it to say which columns it takes.
    """
    steps, width = Parts.of(model).steps, getattr(input_step(model), "n_features_in_", 0)
    known: dict[int, Levels] = {}
    zeros = IntervalArray(np.zeros((1, width)))
    while width:
        columns = (Column(known.get(j, (1,)), j, j, is_open=j not in known) for j in range(width))
        x = Cells(zeros, zeros, tuple(columns), BINARY64)
        try:
            for step in steps:
                x = through(step, x)
        except Misread as found:
            known |= found.levels
        else:
            break
    return known
