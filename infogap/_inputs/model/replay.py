"""Checks that the model which a study follows is the one that the user has.

No proof rests on them. They are a net under the code that follows the model: a wrong reading of a
step, or a table that the model was not fitted on, ends in a refusal and not in a certificate.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, chunks, codes_of

from ..._arrays import where
from ..._quiet import quietly_and_here
from ...uncertainty import Uncertain
from ..tables.reading import Form
from .features import BLOCK, Features
from .held import intervals_of
from .steps import BINARY64, coarsest, dense, relative_error, roundings

SAMPLE = 32
"""Tuned: the rows on which the user's own object is run."""

NEARLY = 1e-4
"""Tuned: the share of a column's range by which a fitted model's rows may differ from ours, as when
it was fitted through another formula. The difference is added to the boxes."""

ROUGHLY = 0.25
"""Tuned: the same share behind a randomised PCA, which holds only an estimate of each row."""

LAST_DIGITS = 1024
"""The roundings, relative to the largest target, that another library's mean may be off by."""

NOT_FITTED_ON = (
    "model was not fitted on this {}: {}. Pass its own training rows, in their order, or an "
    "unfitted model. If only new readings are uncertain, X and y may be left out"
)


class Probe(NamedTuple):
    """Some unperturbed test rows, and what the user's own object answers for them."""

    rows: Uncertain
    answers: Any
    tolerance: float

    def check(self, ours: Any, classes: Any) -> None:
        """Refuse a model whose own answers lie outside `ours`, the certified ones at α = 0."""
        theirs = self.answers.reshape(len(self.rows))
        if classes is None:
            inside = ~ours.disjoint(IntervalArray(theirs) + IntervalArray(-1, 1) * self.tolerance)
            expected = ours
        else:
            codes = codes_of(theirs, classes)
            inside = (codes >= 0) & ours[codes, np.arange(len(codes))]
            expected = [classes[may_win].tolist() for may_win in ours.T]
        if not inside.all():
            row = inside.argmin()
            raise ValueError(
                f"model cannot be certified: for an unperturbed test row it answers {theirs[row]}, "
                "but its steps and neighbours, as far as they can be followed, give "
                f"{expected[row]}"
            )


def sample_of(count: int, at_most: int = SAMPLE) -> Indices:
    return np.unique(np.linspace(0, count - 1, min(count, at_most)).astype(np.intp))


def telling_rows(rows: Uncertain, categories: Any) -> Indices:
    """Some rows, among them each column's two extremes, a missing cell and every category."""
    centres = rows.centres
    absent = np.isnan(centres)
    known = np.where(absent, np.fmin.reduce(centres, axis=0), centres) if absent.any() else centres
    found = [sample_of(len(rows)), known.argmin(0), known.argmax(0), absent.argmax(0)]
    found += [np.unique(codes, return_index=True)[1] for codes in centres.T[categories]]
    return np.unique(np.concatenate(found))


def check_cells(features: Features, rows: Uncertain, form: Form, alpha: float = 0) -> None:
    """Run the user's own steps on real rows within α, and find each result in its box.

    The rows come in the user's own `form`. Above α = 0 they come as plain floats as well.
    """
    features = features.as_computed
    own = replace(features, columns=replace(features.columns, form=form))
    rows = rows.take(telling_rows(rows, features.columns.categories))
    boxes, tables = features.enclose(rows).at(alpha), [rows.centres]
    if alpha:
        offsets = np.random.default_rng(0).uniform(-2, 2, rows.values.shape)
        moved = rows.member(alpha, offsets.clip(-1, 1))
        tables = [moved, _in_own_types(moved, rows, alpha, form)]
    for table in tables:
        try:
            with np.errstate(all="ignore"):
                cells = dense(own.computed(table))
        except ValueError:
            if not alpha:
                raise
            continue  # A row has left the domain of a step, and the model has no answer.
        steps = f"model's steps {list(features.steps)} cannot be followed"
        if cells.shape != boxes.shape:
            raise ValueError(f"{steps}: each must compute a row's features from that row alone")
        inside = (boxes.lo <= cells) & (cells <= boxes.hi)
        if not (inside := inside | (bool(alpha) & ~np.isfinite(cells))).all():
            row, j = np.argwhere(~inside)[0].tolist()
            raise ValueError(
                f"{steps}: of the row {table[row].tolist()} they make {cells[row, j]} as feature "
                f"{j}, but on intervals they give {boxes[row, j]}. Each must compute a row's "
                "features from that row alone, in float64 or float32"
            )


def _in_own_types(moved: Floats, rows: Uncertain, alpha: float, form: Form) -> Floats:
    """The `moved` rows rounded to the user's types, in each cell in which that stays within α."""
    rounded = moved.copy()
    for dtype in {dtype for dtype in form.dtypes if dtype.kind in "iuf"}:
        its = np.array([dtype == each for each in form.dtypes])
        with np.errstate(all="ignore"):
            rounded[:, its] = moved[:, its].astype(dtype)
    lowest, highest = rows.reach(alpha)
    return np.where((lowest <= rounded) & (rounded <= highest), rounded, rows.centres)


def check_at(data: Any, alpha: float) -> None:
    """`check_cells` at the α of a guarantee, on the rows of a study's `Data` that can move."""
    model, tables = data.folds[0].model, data._fitted.training.tables
    if not (alpha and model.features.steps):
        return
    pairs = [(data.X_test, tables[-1])]
    if model.held is None and data.X is not data.X_test:
        pairs.append((data.X, tables[0]))
    for rows, table in pairs:
        if rows.radii.hi.any():
            check_cells(model.features, rows, form_of(table, model.features), min(alpha, 1e300))


def form_of(table: Any, features: Features) -> Form:
    """The form in which the steps get this table. A dict's is as for the training table."""
    form: Form = table.inputs.form
    return form._replace(library=features.columns.form.library) if form.library == "dict" else form


def check_row_wise(
    function: Callable[[IntervalArray], IntervalArray], rows: IntervalArray, steps: tuple[Any, ...]
) -> None:
    """Refuse a `function` of boxes whose result for a row depends on the other rows.

    A row must give the same alone, and be no less certain among rows that are wholly unknown.
    """
    rows = rows[sample_of(len(rows))]
    together, entire = function(rows), Interval("[entire]")
    for row in sample_of(len(rows), 3).tolist():
        unknown = where(
            (np.arange(len(rows)) == row).reshape(-1, *[1] * (rows.ndim - 1)), rows, entire
        )
        usual, alone, amid = together[[row]], function(rows[[row]]), function(unknown)[[row]]
        differs = alone.disjoint(usual) & ~usual.is_empty
        if differs.any() or (amid.width > 4 * usual.width + NEARLY * usual.mag).any():
            raise ValueError(
                f"model's steps {list(steps)} cannot be followed: each must compute a row's result "
                "from that row alone"
            )


def excess_of(rows: Any, boxes: IntervalArray, share: float) -> Floats:
    """For each column, how far the `rows` that a kNN step holds lie outside their `boxes`.

    More than a `share` of a column's range means that they are other rows.
    """
    if rows.shape != boxes.shape:
        raise ValueError(
            NOT_FITTED_ON.format(
                "X", f"it holds a table of the shape {rows.shape}, not {boxes.shape}"
            )
        )
    excess, ranges = np.zeros(boxes.shape[1]), boxes.hi.max(axis=0) - boxes.lo.min(axis=0)
    rows = rows.tocsr() if issparse(rows) else rows
    for some in chunks(len(boxes), BLOCK // boxes.shape[1] + 1):
        held, ours = intervals_of(rows[some]), boxes[some]
        # Doubling more than covers the rounding of the differences.
        outside = 2 * np.maximum(ours.lo - held.lo, held.hi - ours.hi).clip(0)
        cast = held.mag * relative_error(4, dtype_of(rows))
        if share < np.inf and (wrong := (outside > share * ranges + cast).any(axis=1)).any():
            raise ValueError(
                NOT_FITTED_ON.format("X", f"its row {some.start + wrong.argmax()} is another")
            )
        excess = np.maximum(excess, outside.max(axis=0))
    return excess


def dtype_of(table: Any) -> np.dtype:
    """The least precise type of an array, or of a frame's columns as one array."""
    if isinstance(table, IntervalArray):
        return BINARY64
    return coarsest(table.dtype if issparse(table) else np.asarray(table[:0]).dtype)


def check_targets(held: Any, ours: Any) -> None:
    """The targets or labels that a fitted kNN step holds must be `ours`, to their last digits."""
    if held.size != len(ours):
        raise ValueError(NOT_FITTED_ON.format("y", f"it holds targets of the shape {held.shape}"))
    held = held.reshape(len(ours))
    if isinstance(ours, IntervalArray):
        same = IntervalArray(held).subset(ours * roundings(4, dtype_of(held)))
    else:
        same = held.astype(object) == ours.astype(object)
    if not same.all():
        raise ValueError(NOT_FITTED_ON.format("y", f"its row {same.argmin()} is another"))


def answers_of(model: Any, rows: Any) -> Any:
    with quietly_and_here():
        return model.predict(rows)
