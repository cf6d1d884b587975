"""Where a row can lie among the features that the kNN step sees."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import Floats, Indices

from ..._arrays import times, where
from ...uncertainty import Uncertain
from ...uncertainty.shapes import BOX, Shape
from ..problem import Problem

STILL = 1e-5
"""Tuned: a feature that moves by less than this share of a row's largest move needs no offset."""

SLIGHT = 1e-3
"""Tuned: nor does a remainder under this share."""


@dataclass(frozen=True)
class Regions:
    """For each of m rows, the points `centres + (offsets * radii) @ matrix`.

    An *offset* runs from −1 to 1. Without a matrix a region is a box, and each offset moves one
    feature. But a step that mixes columns slants the box of a raw row, and the box around the
    slanted one is far larger. So there the offsets are those of the raw columns, the matrix is the
    linear part of the steps, and the width of the centres holds what that leaves out.
    """

    centres: IntervalArray
    """(m, f)."""
    radii: Floats
    """(m, r)."""
    matrix: Floats | None = None
    """(r, f), or one for each row, (m, r, f)."""
    columns: Indices | slice = field(default_factory=lambda: slice(None))
    """The feature, or with a matrix the raw column, that each offset moves."""
    shape: Shape = BOX
    """The offsets that a row can have together."""

    @classmethod
    def around(cls, boxes: IntervalArray) -> "Regions":
        return cls(IntervalArray(boxes.mid), boxes.rad)

    @classmethod
    def linear(cls, centres: IntervalArray, radii: Floats, matrix: IntervalArray) -> "Regions":
        """For a matrix of intervals. What its midpoints miss widens the centres."""
        missed = IntervalArray(-abs(radii), abs(radii)) @ matrix.rad
        return cls(centres + missed, radii, matrix.mid)

    @classmethod
    def slanted(cls, problem: Problem, rows: Uncertain, alpha: float) -> "Regions":
        """The regions of the raw `rows` at α, with an offset for each raw column."""
        features, boxes = problem.model.features.for_rows(rows), rows.at(alpha)
        if rows.shape.is_box:
            start, radii = IntervalArray(np.nan_to_num(boxes.mid)), boxes.rad
        else:
            start, radii = rows.values, (rows.radii * alpha).hi
        is_number = rows.is_number & ~boxes.is_empty
        radii = np.where(is_number, radii, 0)
        if features.linear is not None:
            still = replace(rows, values=where(is_number, start, boxes)).without_radii()
            regions = cls.linear(features.enclose(still).at(0), radii, features.linear)
            return replace(regions, shape=rows.shape)
        centres, matrix = features.linearised(boxes)
        shifts = where(is_number, start - np.nan_to_num(boxes.mid), 0)
        return cls(centres + times(shifts, matrix), radii, matrix, shape=rows.shape)

    @classmethod
    def of_queries(cls, problem: Problem, tests: Indices, alpha: float) -> "Regions":
        """The regions of some test rows, whose boxes must be bounded, with only the offsets that
        matter. The others are left to the width of the centres."""
        whole = box = cls.around(problem.queries.take(tests).at(alpha))
        if is_slanted(problem) and alpha < np.inf:  # An offset needs a finite radius.
            whole = cls.slanted(problem, problem.data.X_test.take(tests), alpha)
            # Behind steps that jump, the linear part says little, and the box serves better.
            is_rough = 2 * whole.centres.rad.sum(axis=1) > box.radii.sum(axis=1)
            whole = box if whole.shape.is_box and is_rough.mean() > 0.5 else whole
        sizes = whole.radii * (1 if whole.matrix is None else abs(whole.matrix).max(axis=-1))
        moves = (sizes > STILL * sizes.max(axis=1, keepdims=True)).any(axis=0)
        moves[0] |= not moves.any()
        if moves.all():
            return whole
        centres = whole.enclose(IntervalArray(-1.0 * ~moves, 1.0 * ~moves))
        matrix = None if whole.matrix is None else whole.matrix[..., moves, :]
        return cls(centres, whole.radii[:, moves], matrix, np.flatnonzero(moves), whole.shape)

    def take(self, rows: Indices) -> "Regions":
        matrix = self.matrix if self.matrix is None or self.matrix.ndim == 2 else self.matrix[rows]
        return replace(self, centres=self.centres[rows], radii=self.radii[rows], matrix=matrix)

    def in_columns(self, offsets: Any, count: int) -> Any:
        """The offsets, (m, r), among `count` columns, with 0 in those that have none."""
        if offsets.shape[1] == count:
            return offsets
        spread = offsets[:, :1] * np.zeros(count)
        spread[:, self.columns] = offsets
        return spread

    def shifts(self, offsets: Any) -> Any:
        """How far `offsets`, floats or intervals, take each feature from its centre."""
        shifts = offsets * self.radii
        if self.matrix is None:
            return self.in_columns(shifts, self.centres.shape[1])
        return times(shifts, self.matrix)

    def enclose(self, parts: IntervalArray) -> IntervalArray:
        """The boxes around the points whose offsets lie in `parts`."""
        return self.centres + self.shifts(parts)

    def with_remainder(self) -> "Regions":
        """The same regions, in which each wide centre is a point with a further offset.

        The remainder is one vector for all of a query's candidates. As the width of the centre,
        each of them would be charged for all of it, and even twins could not be put in order.
        """
        remainders, (m, f) = self.centres.rad, self.centres.shape
        if self.matrix is None or not self.shape.is_box:
            return self
        is_wide = (remainders > SLIGHT * self.spans().max(axis=1, keepdims=True)).any(axis=0)
        if not is_wide.any():
            return self
        own = np.arange(f) == np.flatnonzero(is_wide)[:, None]
        matrix = [np.broadcast_to(part, (m, *part.shape[-2:])) for part in (self.matrix, own)]
        radii = np.hstack([self.radii, remainders[:, is_wide]])
        return Regions(where(is_wide, self.centres.mid, self.centres), radii, np.hstack(matrix))

    def spans(self) -> Floats:
        """How far the offsets can move each feature, but for rounding, (m, f)."""
        return self.unsigned().shifts(np.ones(self.radii.shape))

    def scaled(self, factor: float) -> "Regions":
        return replace(self, radii=self.radii * factor)

    def unsigned(self) -> "Regions":
        """Regions whose offsets move every feature as far as these do, but all the same way."""
        matrix = None if self.matrix is None else abs(self.matrix)
        return replace(self, radii=abs(self.radii), matrix=matrix)

    def slopes(self, gradients: Any) -> Any:
        """From gradients with respect to the features, (f, m, w), floats or intervals, to those
        with respect to the offsets, (r, m, w)."""
        if self.matrix is None:
            along = gradients[self.columns]
        elif self.matrix.ndim == 2:
            along = self.matrix @ gradients.reshape(len(gradients), -1)
            along = along.reshape(-1, *gradients.shape[1:])
        else:
            along = np.swapaxes(self.matrix @ np.swapaxes(gradients, 0, 1), 0, 1)
        return along * self.radii.T[..., None]

    def pull_back(self, gradients: Floats) -> Floats:
        """As `slopes`, for one gradient for each row: from (m, f) to (m, r)."""
        return self.slopes(gradients.T[..., None])[..., 0].T


def is_slanted(problem: Problem) -> bool:
    """Whether the test rows' offsets are those of the raw columns."""
    return not (problem.model.features.columnwise and problem.data.X_test.shape.is_box)


def is_curved(problem: Problem) -> bool:
    """Whether each test row has a matrix of its own, and a remainder."""
    return is_slanted(problem) and problem.model.features.linear is None


def is_linear(problem: Problem, k: int) -> bool:
    """Whether lines in the raw columns tell exactly which rows are nearest, and so the answer."""
    is_affine = problem.model.features.linear is not None
    return is_affine and problem.metric.quadratic and (problem.weights == "uniform" or k == 1)
