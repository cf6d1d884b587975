"""The map from raw rows to what the kNN step sees, and from raw targets to what it averages."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask, chunks

from ..._arrays import or_empty, times, where
from ..._quiet import quietly_and_here
from ...uncertainty import Coded, Uncertain
from ..tables.columns import Columns
from ..tables.reading import Form
from .neighbors import Blur
from .scaler import Recipe
from .sphere import Sphere
from .steps import (
    BINARY64,
    EITHER_WAY,
    Cells,
    Column,
    NotAffine,
    back_through,
    coarsest,
    dense,
    every_step,
    integers_among,
    through,
)

BLOCK = 2**20
"""Tuned: how many cells, or slopes, are worked out at a time."""


class Boxes(Protocol):
    """Rows that may lie anywhere in boxes which grow with α. `Uncertain` is the linear kind."""

    @property
    def values(self) -> IntervalArray: ...

    def __len__(self) -> int: ...

    def at(self, alpha: float | Floats) -> IntervalArray: ...

    def take(self, rows: Indices) -> Self: ...


@dataclass(frozen=True)
class Mapped:
    """The boxes of raw rows after steps that are not affine, which are run again at each α."""

    raw: Uncertain
    function: Callable[[IntervalArray], IntervalArray]

    @cached_property
    def values(self) -> IntervalArray:
        return self.at(0)

    def __len__(self) -> int:
        return len(self.raw)

    def at(self, alpha: float | Floats) -> IntervalArray:
        return self.function(self.raw.at(alpha))

    def take(self, rows: Indices) -> Self:
        return replace(self, raw=self.raw.take(rows))


def _still(width: int) -> IntervalArray:
    return IntervalArray(np.zeros((1, width)))


def run(steps: tuple[Any, ...], rows: Any) -> Any:
    """What the user's fitted steps themselves make of the rows, which they may overwrite."""
    with quietly_and_here():  # About names, which have been checked.
        for step in steps:
            rows = step.transform(rows)
    return rows


class Types(NamedTuple):
    """How the user's steps may get their rows."""

    floats: np.dtype = BINARY64
    """The least precise type of float."""
    integers: tuple[frozenset[np.dtype], ...] = ()
    """For each column, its other types."""
    framed: bool = False


@dataclass(frozen=True, eq=False)
class Features:
    """The user's fitted `steps`, then the paper's `recipe`, then the map to a `sphere` if the
    metric needs one, and then the `blur` of float distances."""

    columns: Columns
    example: IntervalArray
    """One raw row, (1, d)."""
    steps: tuple[Any, ...] = ()
    types: Types = field(default_factory=Types)
    recipe: Recipe | None = None
    sphere: Sphere | None = None
    blur: Blur | None = None

    def for_rows(self, rows: Uncertain) -> "Features":
        """New rows may come in other types than the study's tables, and with further levels."""
        if not isinstance(rows, Coded) or (
            rows.dtype is None and rows.levels == self.columns.levels
        ):
            return self
        columns = replace(self.columns, levels=rows.levels)
        return replace(self, columns=columns, types=rows.dtype or self.types)

    def _through(
        self, values: IntervalArray, changes: IntervalArray, moves: IntervalArray | None = None
    ) -> Cells:
        (floats, integers, framed), markers = self.types, self.columns.markers
        levels = self.columns.levels
        each = zip(levels, self.columns.names, integers or [frozenset()] * len(levels), strict=True)
        columns = tuple(
            Column(known, j, name, integers=its, marker=markers.get(j))
            for j, (known, name, its) in enumerate(each)
        )
        if markers:
            marks = or_empty([markers.get(j, np.nan) for j in range(len(levels))])
            values = where(values.is_empty, marks, values)
        x = Cells(values, changes, columns, floats, framed, moves)
        for step in self.steps:
            x = through(step, x)
        x = x.numbers() if self.steps or self.recipe is None else x
        for last in (self.recipe, self.sphere, self.blur):
            x = x if last is None else last.enclose(x)
        return x

    def of_boxes(self, boxes: IntervalArray) -> IntervalArray:
        """The features of raw boxes, (..., d)."""
        width = boxes.shape[-1]
        features = self._in_blocks(boxes.reshape(-1, width), _still(width))[0]
        return features.reshape(*boxes.shape[:-1], features.shape[1])

    def _in_blocks(
        self, values: IntervalArray, changes: IntervalArray
    ) -> tuple[IntervalArray, Floats]:
        """The features of the `values`, and the sizes of their `changes`.

        Categories spread over many columns, and each operation copies them. So a large table
        goes through the steps a block at a time.
        """
        size = max(BLOCK // int((self.columns.counts + 1).sum()), 2)
        if len(values) <= size:
            x = self._through(values, changes)
            return x.values, x.changes.mag
        features: Any = None
        sizes = []
        for rows in chunks(len(values), size):
            x = self._through(values[rows], changes[rows] if len(changes) > 1 else changes)
            if features is None:
                features = IntervalArray(np.zeros((1, x.width))).take([0] * len(values), axis=0)
            features[rows] = x.values
            shape = x.values.shape if len(changes) > 1 else x.changes.shape
            sizes.append(np.broadcast_to(x.changes.mag, shape))
        return features, np.concatenate(sizes) if len(changes) > 1 else np.max(sizes, axis=0)

    def enclose(self, rows: Uncertain) -> Boxes:
        """At each α, covers the exact features, and those that the user's steps get in floats.

        The result is an `Uncertain` if every cell that moves meets only affine steps.
        """
        own, changes = self.for_rows(rows), (rows.radii * EITHER_WAY).reshape(-1, self.example.size)
        boxes: Boxes
        try:
            if not rows.is_linear:
                raise NotAffine
            values, radii = own._in_blocks(rows.values, changes)
            boxes = Uncertain(values, IntervalArray(radii[0] if len(radii) == 1 else radii))
        except NotAffine:
            boxes = Mapped(rows, own.of_boxes)
        if (self.steps or self.recipe is None) and (blank := boxes.values.is_empty).any():
            row = int(blank.any(axis=1).argmax())
            raise ValueError(own._why_blank(rows.values[row]))
        return boxes

    def linearised(self, boxes: IntervalArray) -> tuple[IntervalArray, Floats]:
        """The features of raw boxes, (m, d), as a linear part and a remainder.

        Every x in box i has its features in `centres[i] + (x − boxes.mid[i]) @ slopes[i]`, so the
        remainder is in the width of the centres. The slopes are (m, d, features), or one matrix
        for all rows. They are 0 for a category and for a missing cell, and for a feature that
        is not smooth on the box.
        """
        moving = ~self.columns.categories & ~boxes.is_empty
        points = where(moving, or_empty(boxes.mid), boxes)
        moves, identity = where(moving, boxes - points, 0), self._identity
        size = len(boxes) if self.linear is not None else BLOCK // self.depends.size
        centres, slopes = [], []
        for rows in chunks(len(boxes), max(size, 1)):
            x = self._through(points[rows], identity, moves[rows])
            slope = np.nan_to_num(x.changes.mid)
            centres.append(x.values + times(moves[rows], x.changes - slope))
            slopes.append(np.broadcast_to(slope, (len(x.values), len(identity), x.width)))
        joined: Any = np.concatenate(centres)
        return joined, slopes[0][0] if self.linear is not None else np.concatenate(slopes)

    @property
    def has_functions(self) -> bool:
        """Whether any step runs the user's own code."""
        return any(getattr(each, "func", None) for step in self.steps for each in every_step(step))

    def types_for(self, form: Form) -> Types:
        """The study's types, together with those of another table."""
        if not self.steps:
            return self.types
        floats, known, framed = self.types
        integers = tuple(map(integers_among, form.dtypes))
        return Types(
            coarsest(floats, *form.dtypes),
            tuple(map(frozenset.union, known, integers)) if known else integers,
            framed
            or (form.library if form.library != "dict" else self.columns.form.library) != "numpy",
        )

    @property
    def as_computed(self) -> "Features":
        """Without what stands for the metric: it encloses just what `computed` gives."""
        return replace(self, sphere=None, blur=None)

    def can_share(self, queries: IntervalArray) -> bool:
        """Whether a proof may take each of the boxes `queries`, (features, ...), as one point that
        is the same for all training rows."""
        return self.blur is None or self.blur.is_near(queries)

    def _why_blank(self, row: IntervalArray) -> str:
        cells = zip(self.columns.names, row.mid.tolist(), self.columns.levels, strict=True)
        shown = {name: known[int(cell)] if known else cell for name, cell, known in cells}
        return (
            f"model's steps leave NaN in the row {shown}: impute it in the model, or pass "
            "missing='range' or 'drop'"
        )

    def computed(self, rows: Floats) -> Any:
        """The features of raw floats, as the user's own steps compute them."""
        if self.steps or self.recipe is None:
            rows = run(self.steps, self.columns.for_steps(rows))
            if self.recipe is None:
                return rows
        return self.recipe.transform(dense(rows))

    def transform(self, rows: Floats) -> Floats:
        """About the centres of the features of raw floats, without leaving NumPy."""
        if not self.steps and self.recipe is not None and self.sphere is None:
            return self.recipe.transform(rows)
        return replace(self, blur=None).of_boxes(or_empty(rows)).mid

    @property
    def _identity(self) -> IntervalArray:
        return IntervalArray(np.diag(1.0 * ~self.columns.categories))

    @cached_property
    def linear(self) -> IntervalArray | None:
        """A matrix, (raw columns, features), if the steps are affine in all the numeric columns.

        Rows whose numbers move by δ have features in `enclose(rows).at(0)` + δ @ matrix.
        """
        identity = self._identity
        try:
            changes = self._through(self.example, identity).changes
        except NotAffine:
            return None
        # If only categories are used, the steps give one row of zeros for all.
        matrix: Any = np.broadcast_to(changes, (len(identity), changes.shape[1]))
        return matrix

    @cached_property
    def depends(self) -> Mask:
        """Whether each raw column reaches each feature, found by making it wholly unknown."""
        sharp, levels = replace(self, blur=None), self.columns.levels
        # In a product, an exact 0 would hide the other factor.
        row = where((self.example.mag == 0) & ~self.columns.categories, 2.0**-30, self.example)
        unknown = where(np.eye(len(levels), dtype=bool), Interval("[entire]"), row)
        return sharp.of_boxes(unknown) != sharp.of_boxes(row)

    @cached_property
    def columnwise(self) -> bool:
        """Whether no feature mixes raw columns."""
        if self.sphere is not None:
            return False
        return not self.steps or bool(self.depends.sum(axis=0).max() <= 1)


@dataclass(frozen=True)
class TargetMap:
    """The fitted transformers of a `TransformedTargetRegressor`, outermost first."""

    steps: tuple[Any, ...]
    dtype: np.dtype
    integers: frozenset[np.dtype] = frozenset()
    mean_error: Interval | None = None
    """A factor on each target that covers a mean which is taken in a coarse type of float."""
    is_done: bool = False
    """Whether the training targets come as the kNN step holds them, so that only its answers
    have to go back through the steps."""

    @property
    def _forward(self) -> tuple[Any, ...]:
        return () if self.is_done else self.steps

    def _cells(self, values: IntervalArray, changes: IntervalArray | None = None) -> Cells:
        changes = _still(1) if changes is None else changes.reshape(-1, 1)
        return Cells(values.reshape(-1, 1), changes, (Column(),), self.dtype)

    def _through(self, x: Cells) -> Cells:
        x = x.with_columns(integers=self.integers)
        for step in self._forward:
            x = through(step, x)
        if self.mean_error is None:
            return x
        return replace(x, values=x.values * self.mean_error, changes=x.changes * self.mean_error)

    def of_boxes(self, boxes: IntervalArray) -> IntervalArray:
        return self._through(self._cells(boxes)).values.reshape(boxes.shape)

    def enclose(self, targets: Uncertain) -> Boxes:
        if not targets.is_linear:
            return Mapped(targets, self.of_boxes)
        try:
            x = self._through(self._cells(targets.values, targets.radii * EITHER_WAY))
        except NotAffine:
            return Mapped(targets, self.of_boxes)
        return Uncertain(x.values[:, 0], IntervalArray(x.changes.mag[:, 0]))

    def inverse(self, predictions: IntervalArray) -> IntervalArray:
        """Enclose the model's answers, given those of its kNN step."""
        x = self._cells(predictions)
        for step in reversed(self.steps):
            x = back_through(step, x)
        return x.values.reshape(predictions.shape)

    def computed(self, targets: Floats) -> Floats:
        return dense(run(self._forward, np.array(targets, float).reshape(-1, 1)))[:, 0]

    def computed_inverse(self, predictions: Floats) -> Floats:
        column = np.array(predictions, float).reshape(-1, 1)
        with quietly_and_here():
            for step in reversed(self.steps):
                column = step.inverse_transform(column)
        return dense(column)[:, 0]
