"""Bounds for rows of which a few inputs may read anything.

Such a row passes near many training rows, so its bound on the whole range is wide. But each row has
a reading of its own, so its range can be cut into *pieces*, and its error lies in the hull of those
on its pieces. Only a piece whose bound exceeds an error that the row is known to reach is cut on.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import Indices

from ..._arrays import where
from ...uncertainty import Uncertain
from ..certified import Bounds

CLOSE = 0.002
"""Tuned: a piece is closed once it exceeds its row's floor by only this share of a mean error."""

FINEST = 2.0**-14
"""Tuned: nor is it cut below this share of the ranges' volume, since it may hold a real tie."""

Bound = Callable[[Bounds, Indices, Uncertain, IntervalArray], IntervalArray]
"""For some test rows, inputs that stand in for theirs, and errors that hold: narrower errors."""


class Pieces:
    """The pieces that are still open, each with its test row, its inputs and its errors."""

    def __init__(self, rows: Uncertain, errors: IntervalArray, bound: Bound) -> None:
        self._owners, self._inputs, self._bound = np.arange(len(rows)), rows, bound
        widths = np.nan_to_num(rows.values.width) * (rows.is_number & ~rows.is_narrow)
        self._units = np.where(widths > 0, widths, np.inf)
        self._lo, self._hi = np.full(len(rows), np.inf), np.zeros(len(rows))
        """The hull of the errors on the pieces that are closed."""
        self.floors = np.zeros(len(rows))
        """For each row, its largest bound at the middle of a piece. No cutting gets below it."""
        self._examine(errors)

    @property
    def is_open(self) -> bool:
        return len(self._owners) > 0

    @property
    def errors(self) -> IntervalArray:
        lo, hi = self._lo.copy(), self._hi.copy()
        np.minimum.at(lo, self._owners, self._errors.lo)
        np.maximum.at(hi, self._owners, self._errors.hi)
        return IntervalArray(lo, hi)

    def _shares(self) -> Any:
        return np.nan_to_num(self._inputs.values.width) / self._units[self._owners]

    def _examine(self, outer: IntervalArray) -> None:
        owners, inputs = self._owners, self._inputs
        errors, shares = self._bound("tight", owners, inputs, outer), self._shares()
        if (at := np.flatnonzero(errors.hi > self.floors[owners])).size:
            some = inputs.take(at)
            middles = where(shares[at] > 0, np.nan_to_num(some.values.mid), some.values)
            bounds: Bounds = "tight" if inputs.radii.hi.any() else "certified"
            reached = self._bound(bounds, owners[at], replace(some, values=middles), errors[at])
            np.maximum.at(self.floors, owners[at], reached.hi)
        is_open = errors.hi > self.floors[owners] + CLOSE * self.floors.mean()
        is_open &= shares.any(axis=1) & (shares.prod(axis=1, where=shares > 0) > FINEST)
        np.minimum.at(self._lo, owners[~is_open], errors.lo[~is_open])
        np.maximum.at(self._hi, owners[~is_open], errors.hi[~is_open])
        kept = np.flatnonzero(is_open)
        self._owners, self._inputs, self._errors = owners[kept], inputs.take(kept), errors[kept]

    def cut(self) -> None:
        """Halve each open piece across the input in which it is widest."""
        values, twice = self._inputs.values, np.tile(np.arange(len(self._owners)), 2)
        is_cut = np.arange(values.shape[1]) == self._shares().argmax(axis=1)[:, None]
        halves: Any = np.concatenate([where(is_cut, half, values) for half in values.bisect()])
        self._owners, self._inputs = self._owners[twice], self._inputs.take(twice)
        self._inputs = replace(self._inputs, values=halves)
        self._examine(self._errors[twice])
