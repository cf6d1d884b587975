"""What a study knows of its columns: how to code a table, and how to give the user one back."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from interval import IntervalArray
from knn.core import Floats, Indices, Mask, is_missing

from ..._quiet import quietly
from ...uncertainty import Coded, Levels, Uncertain, one_nan
from .reading import Form, Objects, Sheet


@dataclass(frozen=True)
class Columns:
    names: list[Hashable]
    """The user's names, or else 0, 1, 2, …"""
    named: bool
    levels: tuple[Levels, ...]
    form: Form
    markers: Mapping[int, float] = field(default_factory=dict)
    """For some columns, the number that the model's imputer takes for a missing one."""

    @classmethod
    def of(cls, sheet: Sheet) -> "Columns":
        """The columns of a training table, before its categories have any levels."""
        width = sheet.values.shape[1]
        names: list[Hashable] = sheet.names or list(range(width))
        return cls(names, sheet.names is not None, ((),) * width, sheet.form)

    @property
    def counts(self) -> Indices:
        """The number of levels of each column; 0 for a number."""
        return np.array([len(levels) for levels in self.levels])

    @property
    def categories(self) -> Mask:
        return self.counts > 0

    def matched(self, sheet: Sheet, name: str) -> Sheet:
        """Another table with these columns, and so with the same categories."""
        if (width := sheet.values.shape[1]) != len(self.names):
            known = "training had" if name == "X" else "X has"
            raise ValueError(f"{name} has {width} columns, but {known} {len(self.names)}")
        if self.named and sheet.names not in (None, self.names):
            raise ValueError(f"{name} has the columns {sheet.names}, but training had {self.names}")
        for j, (ours, its) in enumerate(zip(self.form.dtypes, sheet.form.dtypes, strict=True)):
            if ours.kind in "mM" and its.kind in "mM" and ours != its:
                raise ValueError(f"{name} counts time as {its}, but training did as {ours}")
            if j in sheet.labels and not self.levels[j]:
                raise ValueError(
                    f"column {self.names[j]!r} of {name} is a category, but in training it is not"
                )
        return sheet.with_categories(set(np.flatnonzero(self.categories).tolist()))

    def coded(self, sheet: Sheet, missing_is_a_level: bool) -> tuple[Self, IntervalArray]:
        """These columns with the sheet's new labels after their own, and the sheet as numbers."""
        values, levels = sheet.values.copy() if sheet.labels else sheet.values, list(self.levels)
        for j, labels in sheet.labels.items():
            try:
                levels[j], values[:, j] = _codes(labels, levels[j], missing_is_a_level)
            except TypeError as error:
                raise TypeError(
                    f"column {self.names[j]!r} has neither numbers nor labels: {error}"
                ) from None
            if not levels[j]:
                raise ValueError(f"column {self.names[j]!r} of X has no values")
        return replace(self, levels=tuple(levels)), values

    def uncertain(self, values: IntervalArray, radii: IntervalArray | None = None) -> Uncertain:
        radii = IntervalArray(np.zeros(len(self.names))) if radii is None else radii
        return Coded(values, radii, self.levels) if any(self.levels) else Uncertain(values, radii)

    def decoded(self, rows: Floats, index: Any = None) -> Any:
        """New rows in the user's own form, with labels for the codes."""
        library, dtypes, rows = self.form.library, self.form.dtypes, self._marked(rows)
        if library == "numpy" and not any(self.levels):
            return rows.copy()
        cells = [
            _as_objects(levels)[rows[:, j].astype(int)] if levels else rows[:, j]
            for j, levels in enumerate(self.levels)
        ]
        cells = list(map(_narrowed, cells, dtypes))
        if library == "numpy":
            alike = all(dtype.kind in "iuf" for dtype in dtypes)
            return np.array(cells, None if alike else object).T
        if library == "pandas":
            return self._pandas_frame(cells, index)
        if library == "polars":
            cells = [part.tolist() if part.dtype == object else part for part in cells]
            return import_module("polars").DataFrame(dict(zip(self.names, cells, strict=True)))
        return dict(zip(self.names, cells, strict=True))

    def for_steps(self, rows: Floats) -> Any:
        """As `decoded`, for scikit-learn: an array has its dtype again, and a dict is a frame."""
        if self.form.library == "numpy" and not any(self.levels):
            return _narrowed(self._marked(rows), self.form.dtypes[0])
        if self.form.library in ("numpy", "pandas", "polars"):
            return self.decoded(rows)
        form = self.form._replace(library="pandas" if find_spec("pandas") else "numpy")
        return replace(self, form=form).decoded(rows)

    def _marked(self, rows: Floats) -> Floats:
        if not self.markers:
            return rows
        markers = [self.markers.get(j, np.nan) for j in range(len(self.names))]
        return np.where(np.isnan(rows), markers, rows)

    def _pandas_frame(self, cells: list[NDArray[Any]], index: Any) -> Any:
        pandas = import_module("pandas")
        columns = [pandas.Series(part, dtype=part.dtype) for part in cells]
        for j, dtype in enumerate(self.form.own_dtypes):
            if dtype is not None and not isinstance(dtype, np.dtype):
                with suppress(TypeError, ValueError), quietly():
                    if (cast := columns[j].astype(dtype)).astype(cells[j].dtype).equals(columns[j]):
                        columns[j] = cast
        frame = pandas.concat(columns, axis=1).set_axis(self.names, axis=1)
        return frame if index is None else frame.set_axis(index)


class _Levels(tuple[Hashable, ...]):
    """A category's levels, among which NaN is always the object `np.nan`.

    Unpickling makes a new NaN, but it goes through this constructor, which puts the usual one back.
    """

    def __new__(cls, labels: Iterable[Hashable]) -> Self:
        return super().__new__(cls, map(one_nan, labels))


def _as_objects(levels: Levels) -> Objects:
    return np.fromiter(levels, object, len(levels))


def _codes(labels: Objects, known: Levels, missing_is_a_level: bool) -> tuple[Levels, Floats]:
    """The levels, in order of first appearance, and each label's place among them."""
    places = {label: place for place, label in enumerate(known)}
    codes = dict.fromkeys(labels, 0)
    for label, absent in zip(codes, is_missing(_as_objects(tuple(codes))), strict=True):
        if missing_is_a_level or not absent:
            codes[label] = places.setdefault(one_nan(label), len(places))
    return _Levels(places), np.fromiter(map(codes.__getitem__, labels), float, len(labels))


def _narrowed(cells: NDArray[Any], dtype: np.dtype) -> NDArray[Any]:
    """A copy, in the user's dtype if that changes no value."""
    if dtype.kind in "biufmM":
        with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            cast = cells.astype(dtype)
            is_same = cast.astype(cells.dtype) == cells
            if np.where(is_missing(cells), is_missing(cast), is_same).all():
                return cast
    return cells.astype(float) if cells.dtype == object and dtype.kind in "iuf" else cells.copy()
