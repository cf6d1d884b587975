"""Imputers and encoders: the steps that take labels, and missing values."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from interval import Interval, IntervalArray
from knn.core import Mask, is_missing

from ...._arrays import or_empty, where
from ...._quiet import quietly
from ....uncertainty import Levels, one_nan
from .cells import (
    BINARY64,
    EITHER_WAY,
    Cells,
    Misread,
    integers_among,
    not_followed,
    roundings,
)
from .registry import dense, encloses, unnamed

ENCODERS = (OneHotEncoder, OrdinalEncoder, TargetEncoder)
IMPUTERS = (SimpleImputer, KNNImputer)


@encloses(SimpleImputer)
def _imputed(step: Any, x: Cells) -> Cells:
    x = x.computed_in(step._fit_dtype)  # The fills are cast to it.
    if step.strategy not in ("most_frequent", "constant"):  # The others convert to floats.
        x = x.with_columns(integers=frozenset())
    kept = ~is_missing(step.statistics_) | step.keep_empty_features
    return _with_fills(step, x, step.statistics_, kept)


@encloses(KNNImputer)
def _imputed_from_neighbours(step: Any, x: Cells) -> Cells:
    """A fill is a weighted mean of values that its column has, so it lies within their range."""
    if step.weights not in ("uniform", "distance", None):
        raise TypeError(f"model has {step!r}, whose weights must be 'uniform' or 'distance'")
    x = x.numbers().with_columns(integers=frozenset()).computed_in(step._fit_X.dtype)
    donors: Any = np.ma.array(step._fit_X, float, mask=step._mask_fit_X)
    ranges = IntervalArray(donors.min(axis=0).filled(0), donors.max(axis=0).filled(0))
    # Where no row has a column in common with the one to fill, the mean is over all rows.
    error = (roundings(2 * len(donors) + 4, x.dtype) - 1) * ranges.mag * EITHER_WAY
    kept = step._valid_mask
    if step.keep_empty_features and not kept.all():  # These become 0, whatever they hold.
        raise ValueError(f"model has {step!r}, which was fitted on an empty column: leave it out")
    return _with_fills(step, x, ranges + error, kept)


def _with_fills(step: Any, x: Cells, fills: Any, kept: Mask) -> Cells:
    if any(column.may_be_nan is True for column in x.columns):
        raise TypeError(f"model has {step!r} after a function: put the imputer first")
    marker = step.missing_values
    numeric = [column for column in x.columns if not column.levels]
    if numeric and not _is_missing(marker):
        if float(x.dtype.type(marker)) != float(marker):
            raise ValueError(
                f"model has {step!r}, whose marker is no {x.dtype}, so that some tables match it "
                "and others do not: replace it by NaN, for the model too"
            )
        raw = [column.origin for column in numeric if column.marker != marker]
        if markers := {origin: float(marker) for origin in raw if origin is not None}:
            raise Misread({}, markers)
    parts = [_filled(x[[j]], fill, marker) for j, fill in enumerate(fills)]
    flagged = step.indicator_.features_ if step.add_indicator else []
    return Cells.joined(
        [parts[j][0] for j in np.flatnonzero(kept)] + [parts[j][1] for j in flagged]
    )


def _filled(x: Cells, fill: Any, marker: Any) -> tuple[Cells, Cells]:
    """One column with `fill` in place of `marker`, and one that has 1 where that was."""
    (column,) = x.columns
    if column.integers and not _is_missing(marker):
        for dtype in column.integers:
            with np.errstate(invalid="ignore"):
                if np.array(fill).astype(dtype) != fill:
                    raise not_followed(dtype, f" where it fills in {fill}")
    if column.levels:
        gone = np.array([_is_marker(label, marker) for label in column.levels])
        levels = tuple(np.where(gone, fill, np.fromiter(column.levels, object)))
        relabelled = replace(x, columns=(replace(column, levels=levels),))
        return relabelled, x.looked_up(or_empty(gone[:, None]))
    if not isinstance(fill, Interval):
        fill = or_empty(float(fill)) if x.dtype == BINARY64 else x.rounded(float(fill), 1)
    if _is_missing(marker):
        # A missing cell stays missing at every α, so the step is affine.
        surely, hidden = x.values.is_empty, np.reshape(column.may_be_nan, (-1, 1))
        values = where(surely, fill, where(hidden, x.values | fill, x.values))
        missing = IntervalArray(1.0 * surely, 1.0 * (surely | hidden))
        filled = replace(x, values=values, columns=(replace(column, may_be_nan=False),))
        return filled, replace(x, changes=x.changes * 0).mapped(lambda _: missing)
    # A marker stays where it is, but a reading may move onto it.
    boxes = x.boxes
    maybe = (boxes.lo <= marker) & (marker <= boxes.hi)
    surely = maybe & (boxes.lo == boxes.hi)
    either = where(surely, fill, where(maybe, boxes | fill, 0))
    filled = x.smooth(lambda cells: cells * (1.0 * ~maybe) + either)
    flags = x.mapped(lambda _: IntervalArray(1.0 * surely, 1.0 * maybe))
    return replace(filled, columns=x.columns), flags


def _is_missing(label: object) -> bool:
    return bool(is_missing(np.array([label], object))[0])


def _is_marker(label: Any, marker: Any) -> bool:
    if type(marker).__name__ == "NAType":  # pandas' NA stands for every kind of missing value.
        return _is_missing(label)
    return one_nan(label) in {one_nan(marker)}


class _Encoding(NamedTuple):
    table: IntervalArray
    """What the encoder itself makes of each level of a column."""
    refused: Mask
    """The levels for which it raises an error."""


@encloses(*ENCODERS)
def _encoded(step: Any, x: Cells) -> Cells:
    if any(not column.levels and column.origin is None for column in x.columns):
        raise TypeError(f"model has {step!r} after a step that computes: put the encoder first")
    pairs = zip(x.columns, step.categories_, strict=True)
    if unread := {
        column.origin: tuple(known.tolist())
        for column, known in pairs
        if column.origin is not None and (column.is_open or not column.levels)
    }:
        raise Misread(unread, {})
    parts = []
    for j, encoding in enumerate(_encodings(step, tuple(column.levels for column in x.columns))):
        codes, column = x.values[:, j], x.columns[j]
        certain = codes.lo[codes.lo == codes.hi].astype(np.intp)
        if (unknown := certain[encoding.refused[certain]]).size:
            raise ValueError(
                f"column {column.name!r} has {column.levels[unknown[0]]!r}, which {step!r} was not "
                "fitted on: set its handle_unknown"
            )
        parts.append(x[[j]].looked_up(encoding.table))
    dtype = getattr(step, "dtype", float)
    return Cells.joined(parts).computed_in(dtype).with_columns(integers=integers_among(dtype))


@lru_cache(maxsize=64)
def _encodings(step: Any, levels: tuple[Levels, ...]) -> list[_Encoding]:
    """Run the encoder on rows in which one column at a time takes each of its levels."""
    step, found = unnamed(step), []
    each = len(step.classes_) if getattr(step, "target_type_", "") == "multiclass" else 1
    widths = getattr(step, "_n_features_outs", [each] * len(levels))
    usual = np.fromiter((categories[0] for categories in step.categories_), object)
    is_strict = getattr(step, "handle_unknown", None) == "error"
    for j, (labels, stop) in enumerate(zip(levels, np.cumsum(widths), strict=True)):
        known = set(map(one_nan, step.categories_[j].tolist()))
        refused = np.array([is_strict and one_nan(label) not in known for label in labels])
        rows = np.tile(usual, (len(labels), 1))
        rows[~refused, j] = np.fromiter(labels, object)[~refused]
        with quietly():  # About unknown levels.
            table = dense(step.transform(rows))[:, stop - widths[j] : stop]
        found.append(_Encoding(or_empty(np.where(refused[:, None], np.nan, table)), refused))
    return found
