"""The paper's recipe: normalisation, fitted once on the unperturbed training rows, then fixed."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask, as_numbers, exactly

from ..._arrays import where
from ..tables.reading import Decimals, Sheet
from .steps import BINARY64, Cells, standardised

Normalize: TypeAlias = bool | Literal["standard"]

ROUNDINGS = 8
"""Covers normalising in floats, whether as (x − offset) / scale or, like scikit-learn's
MinMaxScaler, as x·(1/scale) − offset·(1/scale). Proofs rest on it."""


@dataclass(frozen=True, eq=False)
class Scaler:
    """Maps x to (x − offset) / scale, column by column. A constant column has the scale 1."""

    offset: Floats
    exact_scale: IntervalArray
    """An enclosure of the true range or standard deviation."""
    is_identity: bool = False

    @classmethod
    def fit(cls, values: IntervalArray, normalize: Normalize) -> "Scaler":
        """For intervals, the range is that of their hull, and the deviation their centres'."""
        if not normalize:
            return cls(np.zeros(values.shape[1:]), IntervalArray(np.ones(values.shape[1:])), True)
        if normalize == "standard":
            centres = values.mid
            return cls(
                centres.mean(axis=0), _spread(IntervalArray(centres) - centres[0], normalize)
            )
        offset = values.min(axis=0).lo.copy()
        scale = IntervalArray(values.max(axis=0).hi) - offset
        return cls(offset, where(scale.hi == 0, 1, scale))

    @classmethod
    def of_sheet(cls, sheet: Sheet, rows: Indices, normalize: Normalize) -> "Scaler":
        """Fitted on the cells that these rows have, as the numbers that they truly are."""
        everything = len(rows) == len(sheet.values)
        scaler = cls.fit(sheet.values if everything else sheet.values[rows], normalize)
        holed = np.flatnonzero(sheet.holes.any(axis=0)).tolist() if sheet.holes.any() else []
        for j in {*holed, *sheet.exact, *sheet.labels} if normalize else ():
            present = rows[~sheet.holes[rows, j]]
            if j in sheet.labels or not present.size:
                scaler.offset[j], scaler.exact_scale[j] = 0, 1
                continue
            alone = cls.fit(sheet.values[present, j][:, None], normalize)
            scaler.offset[j], scaler.exact_scale[j] = alone.offset[0], alone.exact_scale[0]
            if j in sheet.exact:
                scaler.exact_scale[j] = _spread(_from_first(sheet.exact[j], present), normalize)[0]
        return scaler

    @property
    def scale(self) -> Floats:
        return self.exact_scale.mid

    def transform(self, X: Any) -> Any:
        """`X` as the model sees it."""
        X = as_numbers(X, "X")
        scale = self.exact_scale if isinstance(X, IntervalArray) else self.scale
        return (X - self.offset) / scale

    def inverse_transform(self, X: Any) -> Any:
        X = as_numbers(X, "X")
        return X * (self.exact_scale if isinstance(X, IntervalArray) else self.scale) + self.offset


def _from_first(cells: Any, rows: Indices) -> IntervalArray:
    """Each number less the first. Their enclosures may be too coarse to subtract."""
    if isinstance(cells, Decimals):
        values = cells.values[rows]
        return where(values == values[0], 0, values - values[0])[:, None]
    numbers = exactly(cells[rows])
    return IntervalArray(numbers - numbers[0])[:, None]


def _spread(shifted: IntervalArray, normalize: Normalize) -> IntervalArray:
    """The range or the standard deviation of columns of points that have been shifted to 0."""
    extent = shifted.max(axis=0) - shifted.min(axis=0)
    if normalize == "standard":
        unit = 2.0 ** np.frexp(extent.hi)[1]  # So that no square overflows or underflows.
        deviations = shifted / unit - (shifted / unit).mean(axis=0)
        return where(extent.hi == 0, 1, np.sqrt(np.square(deviations).mean(axis=0)) * unit)
    return where(extent.hi == 0, 1, extent)


@dataclass(frozen=True)
class Recipe:
    """Numbers are scaled. After them, each category has a column for each of its known levels.

    One more column serves all other levels. A row has `height` in one of these columns and 0 in
    the rest, so two rows whose labels differ are 1 apart: the whole range of a scaled number.
    """

    scaler: Scaler
    counts: Indices
    """The known levels of each column; 0 for a number."""
    height: Interval

    @property
    def _numeric(self) -> Mask:
        return self.counts == 0

    def _indicators(self, j: int, codes: Indices) -> Mask:
        return np.minimum(codes, self.counts[j])[..., None] == np.arange(self.counts[j] + 1)

    def enclose(self, x: Cells) -> Cells:
        """Covers the rows as normalised exactly and as normalised in floats."""
        numeric, scaler = self._numeric, self.scaler
        numbers = replace(x if numeric.all() else x[numeric], dtype=BINARY64)
        if not scaler.is_identity and numeric.any():
            offset, scale = scaler.offset[numeric], scaler.exact_scale[numeric]
            numbers = standardised(numbers, offset, scale, ROUNDINGS)
        categories = [
            x[[j]].looked_up(self.height * self._indicators(j, np.arange(len(x.columns[j].levels))))
            for j in np.flatnonzero(~numeric).tolist()
        ]
        return Cells.joined([numbers, *categories]) if categories else numbers

    def transform(self, rows: Floats) -> Floats:
        numbers = self.scaler.transform(rows)
        categories = [
            self.height.mid * self._indicators(j, rows[..., j].astype(np.intp))
            for j in np.flatnonzero(self.counts).tolist()
        ]
        return (
            np.concatenate([numbers[..., self._numeric], *categories], -1)
            if categories
            else numbers
        )
