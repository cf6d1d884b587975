"""Steps that are not affine. They are run on the boxes again at each α."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from sklearn import preprocessing as pre
from sklearn.base import BaseEstimator

from interval import EMPTY, Interval, IntervalArray
from knn.core import Floats

from ...._arrays import side_by_side, where
from .cells import BINARY32, BINARY64, Cells
from .floating import Floating
from .functions import computed, of_the_user
from .registry import back_through, dense, encloses, through, unnamed

QUANTILE_ERROR = 2.0**-32
"""An assumption: a `QuantileTransformer` rises with its input, but for rounding errors that are
less than this, absolutely or relatively."""


def step_behind(step: Any) -> Any:
    """The fitted step whose `transform` is all that a `FunctionTransformer` calls, or None."""
    function = getattr(step, "func", None)
    owner = getattr(function, "__self__", None)
    is_one = isinstance(owner, BaseEstimator) and function == getattr(owner, "transform", None)
    return owner if is_one and not step.kw_args else None


@encloses(pre.FunctionTransformer)
def _function(step: Any, x: Cells) -> Cells:
    if (behind := step_behind(step)) is not None:
        return through(behind, x)
    return of_the_user(step, False, x)


@encloses(pre.FunctionTransformer, inverse=True)
def _inverse_function(step: Any, x: Cells) -> Cells:
    return of_the_user(step, True, x)


@encloses(pre.Normalizer)
def _normalised(step: Any, x: Cells) -> Cells:
    return of_unit_length(x, step.norm)[0]


def of_unit_length(x: Cells, norm: str) -> tuple[Cells, Any]:
    """Each row divided by its length, and the rows that may be so short that they are not."""

    def length(rows: Floating) -> Any:
        if norm == "l2":
            return np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
        return (np.sum if norm == "l1" else np.max)(abs(rows), axis=1, keepdims=True)

    x = x.numbers()
    # scikit-learn divides by 1 where a length is below 10 units in the last place of 1.
    short = abs(x.boxes).lo.max(axis=1, keepdims=True) < 16 * np.finfo(x.dtype).eps
    to_one = IntervalArray(0, 1.0 * short)
    return computed(x, lambda rows: (rows / (length(rows) + to_one)).clip(-2, 2)), short


@encloses(pre.KBinsDiscretizer)
def _bins(step: Any, x: Cells) -> Cells:
    def bins_of(column: IntervalArray, edges: Floats) -> IntervalArray:
        first, last = (
            np.searchsorted(edges[1:-1], end, side="right")[:, None]
            for end in (column.lo, column.hi)
        )
        first = np.minimum(first, last)
        if step.encode != "ordinal":
            bins = np.arange(len(edges) - 1)
            first, last = (first == bins) & (last == bins), (first <= bins) & (bins <= last)
        return where(column.is_empty[:, None], EMPTY, IntervalArray(1.0 * first, 1.0 * last))

    def enclosure(boxes: IntervalArray) -> IntervalArray:
        if step.dtype == BINARY32:  # The rows are cast.
            boxes = x.rounded(boxes, 1) + x.underflow
        return side_by_side([bins_of(*pair) for pair in zip(boxes.T, step.bin_edges_, strict=True)])

    x = x.computed_in(step.dtype or float)
    return x.by_chords(enclosure) if step.encode == "ordinal" else x.mapped(enclosure)


@encloses(pre.PolynomialFeatures)
def _polynomial(step: Any, x: Cells) -> Cells:
    def monomials(boxes: Any) -> Any:
        ones = IntervalArray(np.ones(len(boxes)))
        factors = ([boxes[:, j] ** int(p[j]) for j in np.flatnonzero(p)] for p in step.powers_)
        terms = np.stack([reduce(operator.mul, each, ones) for each in factors], axis=1)
        return terms * x.rounded(1, int(step.powers_.sum(axis=1).max())) + x.underflow

    return x.smooth(monomials)


def _raised(base: Any, power: float) -> Any:
    """SciPy goes through the logarithm, whose rounding a large power magnifies."""
    return np.exp(power * np.log(base))


@encloses(pre.PowerTransformer)
def _power(step: Any, x: Cells) -> Cells:
    def box_cox(column: Floating, power: float) -> Any:
        return (
            np.log(column) if abs(power) < np.spacing(1) else (_raised(column, power) - 1) / power
        )

    x = _by_powers(step, box_cox, 1, x)
    return through(step._scaler, x) if step.standardize else x


@encloses(pre.PowerTransformer, inverse=True)
def _inverse_power(step: Any, x: Cells) -> Cells:
    def inverse(column: Floating, power: float) -> Any:
        return (
            np.exp(column) if abs(power) < np.spacing(1) else _raised(column * power + 1, 1 / power)
        )

    return _by_powers(step, inverse, 0, back_through(step._scaler, x) if step.standardize else x)


def _by_powers(step: Any, box_cox: Callable[[Any, float], Any], one: int, x: Cells) -> Cells:
    """A `PowerTransformer` or its inverse, given Box and Cox's map or the inverse of that.

    Yeo and Johnson's map is built from Box and Cox's. For x ≥ 0 it is that of 1 + x with the power
    λ, and for x < 0 it is minus that of 1 − x with the power 2 − λ. The inverses are built alike,
    but without adding 1. So `one` is 1 for the map, and 0 for its inverse.

    On each side of 0 the other side's term is constant, so the sum of the two is the map.
    """

    def of_column(column: Floating, power: float) -> Any:
        if step.method == "box-cox":
            return box_cox(column, power)
        above, below = np.maximum(column, 0) + one, np.maximum(-column, 0) + one
        return box_cox(above, power) - box_cox(below, 2 - power)

    def function(rows: Floating) -> Any:
        powers = enumerate(step.lambdas_.tolist())
        return np.column_stack([of_column(rows[:, j], power) for j, power in powers])

    return computed(x, function)


@encloses(pre.QuantileTransformer)
def _quantiles(step: Any, x: Cells) -> Cells:
    return _by_its_ends(unnamed(step).transform, x)


@encloses(pre.QuantileTransformer, inverse=True)
def _inverse_quantiles(step: Any, x: Cells) -> Cells:
    return _by_its_ends(unnamed(step).inverse_transform, x)


def _by_its_ends(function: Callable[[Floats], Any], x: Cells) -> Cells:
    """For a function that rises in each column, and is constant far out.

    It is run in each type in which the user may run it: in binary32, a normal quantile in the
    upper tail has few digits left.
    """

    def at(ends: Floats, dtype: np.dtype) -> Floats:
        largest = np.finfo(dtype).max
        return dense(function(ends.clip(-largest, largest).astype(dtype)))

    def enclosure(boxes: IntervalArray) -> IntervalArray:
        absent = boxes.is_empty
        boxes = where(absent, 0, boxes)
        if x.dtype != BINARY64:  # Else nothing rounds, and a margin would span each jump.
            boxes = x.rounded(boxes, 4)
        found = [at(end, dtype) for end in (boxes.lo, boxes.hi) for dtype in {BINARY64, x.dtype}]
        ends = IntervalArray(np.min(found, axis=0), np.max(found, axis=0))
        error = x.rounded(1, 64) - 1 + Interval(-QUANTILE_ERROR, QUANTILE_ERROR)
        return where(absent, EMPTY, ends * (1 + error) + error)

    return x.by_chords(enclosure)
