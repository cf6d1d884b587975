"""Errors that all the test rows have in common.

Such an error is described by a few *unknowns*, each from −1 to 1, which are the same for all rows.
Once they are confined to a *part* of their box, only errors of the rows' own are left. So one
search bounds every kind, by cutting that box, and the point at which it finds the largest loss is
a bad member.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask

from .._arrays import side_by_side, where
from .rows import Ends, Uncertain
from .shapes import BOX


def count_at(alpha: float, at_one: int, most: int) -> int:
    """⌊α·m⌋ for m = `at_one`, up to `most`.

    It steps to j at the float nearest to j/m, so that α = 0.6 with m = 5 gives 3 although that
    float is a little below 3/5. It is never less than the exact count.
    """
    if not at_one or alpha > most:
        return most if at_one else 0
    exact = math.floor(Fraction(alpha) * at_one)
    return min(exact + ((exact + 1) / at_one <= alpha), most)


class Kind(ABC):
    """One kind of shared error. Its methods get only its own unknowns, along the last axis."""

    finest = 2.0
    """The width to which parts are cut. Within such a part, it costs little to bound each row by
    its own box. The whole range of an unknown is 2 wide, so 2 means that nothing is cut."""
    is_choice = False
    """Whether all the points of a part that narrow mean the same."""

    def take(self, rows: Indices) -> Self:
        return self

    @abstractmethod
    def hull(self, rows: Uncertain) -> Uncertain:
        """The rows as if each had this error in its own way, which covers their sharing it."""

    @abstractmethod
    def whole(self, alpha: float) -> Ends:
        """The range of each unknown."""

    @abstractmethod
    def influence(self, alpha: float) -> Floats:
        """For each unknown, roughly how far it moves what the model sees. It guides a search."""

    @abstractmethod
    def confined(self, rows: Uncertain, alpha: float, parts: IntervalArray) -> Uncertain:
        """Rows that cover this error wherever its unknowns lie in `parts`, (1 or m, unknowns).

        Their values may pass the limits, since another kind may bring them back.
        """

    def fixed(self, rows: Uncertain, alpha: float, points: Floats) -> Uncertain:
        """Rows all of whose members have this error, with its unknowns at `points`."""
        return self.confined(rows, alpha, IntervalArray(points))

    def keeping(self, signs: Floats, rows: Uncertain, alpha: float) -> Self:
        """This error, cut back roughly so that each column keeps its sign, which is −1 or 1."""
        return self

    def around(self, points: Floats) -> IntervalArray:
        """For each of `points`, the least part that is worth bounding, at or near it."""
        return IntervalArray(points)

    def is_needed(self, parts: IntervalArray) -> Mask:
        """False for a part whose errors the other parts of the box cover too."""
        return np.ones(len(parts), bool)

    def drawn(self, alpha: float, rng: np.random.Generator, count: int) -> Floats:
        """`count` points, drawn uniformly."""
        low, high = self.whole(alpha)
        return rng.uniform(low.hi, high.lo, (count, len(low)))


@dataclass(frozen=True)
class Drift(Kind):
    """An unknown t moves a column by t·α·rate in every row.

    The rate is the same in all rows for an offset, and a share of the reading, with its sign, for a
    gain. Each column has an unknown of its own, or else one is common to them all.
    """

    places: Indices
    """Which columns drift."""
    rates: IntervalArray
    """For each row and drifting column."""
    unknowns: Ends
    sizes: Floats
    """The `influence` of each unknown."""

    @property
    def is_common(self) -> bool:
        return len(self.sizes) < len(self.places)

    @property
    def finest(self) -> float:  # type: ignore[override]
        return 0.25 if self.is_common else 2.0

    def take(self, rows: Indices) -> Self:
        return replace(self, rates=self.rates.take(rows, axis=0))

    def _in_columns(self, moves: Any, rows: Uncertain) -> IntervalArray:
        table = IntervalArray(np.zeros(rows.values.shape))
        table[:, self.places] = moves
        return table

    def hull(self, rows: Uncertain) -> Uncertain:
        sides = None
        low, high = self.unknowns
        if rows.sides is not None or (low != -high).any():
            ends = self.rates * low, self.rates * high
            down, up = (self._in_columns(pick(*ends), rows) for pick in (np.minimum, np.maximum))
            sides = Ends(rows.moves.low + down, rows.moves.high + up)
        radii = rows.radii + self._in_columns(abs(self.rates), rows)
        return replace(rows, radii=radii, sides=sides, shape=BOX)

    def whole(self, alpha: float) -> Ends:
        return self.unknowns

    def influence(self, alpha: float) -> Floats:
        return self.sizes

    def confined(self, rows: Uncertain, alpha: float, parts: IntervalArray) -> Uncertain:
        horizon = Interval(alpha) if alpha < math.inf else Interval(0, alpha)
        moves = self._in_columns(self.rates * (parts * horizon), rows)
        return replace(rows, values=rows.values + moves)

    def keeping(self, signs: Floats, rows: Uncertain, alpha: float) -> Self:
        room, rates = abs(rows.centres[:, self.places]), self.rates.mid * alpha * signs[self.places]
        with np.errstate(all="ignore"):
            shares = (1 - 1e-9) * room / abs(rates)
        axis = None if self.is_common else 0
        low, high = self.unknowns
        down, up = (shares.min(axis, where=way * rates > 0, initial=1) for way in (1, -1))
        return replace(self, unknowns=Ends(np.maximum(low, -down), np.minimum(high, up)))


@dataclass(frozen=True)
class Failed(Kind):
    """Up to ⌊α·m⌋ columns have failed. In each row, such a column may read anything in its range.

    Each unknown chooses one column: [−1, 1] is cut into equal cells, and cell j means the j-th of
    `places`. The cells number a power of two, so that halving ends at their edges. The spare ones
    mean no column.
    """

    at_one: int
    ranges: Ends
    """For each column. A category's is that of its codes."""
    places: Indices
    """The columns that may fail."""

    is_choice = True

    @property
    def finest(self) -> float:  # type: ignore[override]
        return 2.0 ** (1 - (len(self.places) - 1).bit_length())

    def count(self, alpha: float) -> int:
        return count_at(alpha, self.at_one, len(self.places))

    def hull(self, rows: Uncertain) -> Uncertain:
        # Nothing fails before α·m reaches 1, and from then on this radius spans the range. The
        # factor allows for `count_at`, which may step a rounding early.
        may_fail = np.isin(np.arange(len(self.ranges.low)), self.places) & ~rows.values.is_empty
        gaps = IntervalArray(where(~may_fail, 0, self.ranges.outer - rows.values).mag)
        radii = rows.radii + gaps * self.at_one * (1 + 2.0**-50)
        return replace(rows, radii=radii, sides=None, shape=BOX)

    def whole(self, alpha: float) -> Ends:
        ones = IntervalArray(np.ones(self.count(alpha)))
        return Ends(-ones, ones)

    def influence(self, alpha: float) -> Floats:
        return np.full(self.count(alpha), 1e200)  # No bound is of use before the choice is made.

    def _cells(self, parts: IntervalArray) -> tuple[Floats, Floats]:
        """The first and the last cell of each unknown's part. An edge belongs to the next cell."""
        first = np.floor((parts.lo + 1) / self.finest)
        return first, np.maximum(np.ceil((parts.hi + 1) / self.finest) - 1, first)

    def chosen(self, parts: IntervalArray) -> Mask:
        """Whether each column may have failed in each part."""
        (first, last), cells = self._cells(parts), np.arange(len(self.places))
        chosen = np.zeros((len(parts), len(self.ranges.low)), bool)
        chosen[:, self.places] = ((first[..., None] <= cells) & (cells <= last[..., None])).any(-2)
        return chosen

    def _reading(self, rows: Uncertain, chosen: Mask, readings: IntervalArray) -> Uncertain:
        """The rows with `readings` in their `chosen` columns. A missing cell stays missing."""
        failed = chosen & ~rows.values.is_empty
        sides = rows.sides and Ends(*(where(failed, 0, side) for side in rows.sides))
        values, radii = where(failed, readings, rows.values), where(failed, 0, rows.radii)
        return replace(rows, values=values, radii=radii, sides=sides)

    def confined(self, rows: Uncertain, alpha: float, parts: IntervalArray) -> Uncertain:
        # A column that may have failed may also be sound, so a set of columns covers its subsets.
        return self._reading(rows, self.chosen(parts), self.ranges.outer | rows.at(alpha))

    def fixed(self, rows: Uncertain, alpha: float, points: Floats) -> Uncertain:
        low, high = self.ranges
        inner = IntervalArray(np.minimum(low.hi, high.lo), high.lo)
        return self._reading(rows, self.chosen(IntervalArray(points)), inner)

    def _ascending(self, cells: Floats) -> Floats:
        """The least cells, from these on, that rise from each unknown to the next."""
        steps = np.arange(cells.shape[1])
        return np.maximum.accumulate(cells - steps, axis=1) + steps

    def around(self, points: Floats) -> IntervalArray:
        latest = np.arange(len(self.places))[len(self.places) - points.shape[1] :]
        cells = self._ascending(np.sort(self._cells(IntervalArray(points))[0])).clip(max=latest)
        return IntervalArray(cells, cells + 1) * self.finest - 1

    def is_needed(self, parts: IntervalArray) -> Mask:
        """Any set of columns can be named in ascending order, so only such choices are needed."""
        first, last = self._cells(parts)
        return np.all(self._ascending(first) <= np.minimum(last, len(self.places) - 1), axis=1)

    def drawn(self, alpha: float, rng: np.random.Generator, count: int) -> Floats:
        shuffled = rng.random((count, len(self.places))).argsort(axis=1)
        return (shuffled[:, : self.count(alpha)] + 0.5) * self.finest - 1


@dataclass(frozen=True)
class Shared:
    """Rows with errors of their `own`, and on top of them some `kinds` of shared error.

    It does what a `Kind` does, with the unknowns of all the kinds side by side.
    """

    own: Uncertain
    kinds: tuple[Kind, ...]

    def take(self, rows: Indices) -> "Shared":
        return Shared(self.own.take(rows), tuple(kind.take(rows) for kind in self.kinds))

    def hull(self) -> Uncertain:
        rows = self.own
        for kind in self.kinds:
            rows = kind.hull(rows)
        return replace(rows, shared=self)

    @property
    def fills_hull(self) -> bool:
        """Whether any one row, taken alone, can lie anywhere in its hull."""
        is_whole = all(kind.finest == 2 and not kind.is_choice for kind in self.kinds)
        return is_whole and self.own.shape.is_box

    def each(self, alpha: float) -> Iterator[tuple[Kind, slice]]:
        """Each kind, with the places of its unknowns."""
        start = 0
        for kind in self.kinds:
            stop = start + len(kind.whole(alpha).low)
            yield kind, slice(start, stop)
            start = stop

    def trait(self, name: str, alpha: float) -> Any:
        """For each unknown, the attribute `name` of its kind."""
        sizes = [at.stop - at.start for _, at in self.each(alpha)]
        return np.repeat([getattr(kind, name) for kind in self.kinds], sizes)

    def whole(self, alpha: float) -> Ends:
        each = [Ends(*IntervalArray(np.zeros((2, 0)))), *(k.whole(alpha) for k in self.kinds)]
        return Ends(*map(np.concatenate, zip(*each, strict=True)))

    def rest(self, alpha: float) -> Floats:
        """The point at which there is no shared error. A choice at 1 is beyond its last cell."""
        return 1.0 * self.trait("is_choice", alpha)

    def influence(self, alpha: float) -> Floats:
        return np.concatenate([[], *(kind.influence(alpha) for kind in self.kinds)])

    def confined(self, alpha: float, parts: IntervalArray) -> Uncertain:
        rows = self.own
        for kind, at in self.each(alpha):
            rows = kind.confined(rows, alpha, parts[:, at])
        return rows.within_limits()

    def fixed(self, alpha: float, points: Floats) -> Uncertain:
        rows, (low, high) = self.own, self.whole(alpha)
        for kind, at in self.each(alpha):
            rows = kind.fixed(rows, alpha, points.clip(low.hi, high.lo)[:, at])
        return rows.within_limits()

    def keeping(self, signs: Floats, alpha: float) -> "Shared":
        return replace(self, kinds=tuple(k.keeping(signs, self.own, alpha) for k in self.kinds))

    def failing_only(self, places: Indices) -> "Shared":
        kinds = (replace(k, places=places) if isinstance(k, Failed) else k for k in self.kinds)
        return replace(self, kinds=tuple(kinds))

    def failed_at(self, alpha: float, point: Floats) -> list[int]:
        """The columns that have failed."""
        points = IntervalArray(point[None])
        each = (k.chosen(points[:, at]) for k, at in self.each(alpha) if isinstance(k, Failed))
        return [column for chosen in each for column in np.flatnonzero(chosen).tolist()]

    def point_for(self, alpha: float, row: Floats) -> Floats:
        """For one row that `fills_hull`, a point from which its own errors reach the floats `row`.

        Each error goes the same share of its way as the whole move does.
        """
        shifts, (down, up) = np.nan_to_num(row - self.own.centres[0]), self.hull().moves
        room = abs(np.where(shifts < 0, down.mid, up.mid)[0]) * alpha
        shares = shifts / np.maximum(np.maximum(room, abs(shifts)), sys.float_info.min)
        points = []
        for kind in self.kinds:
            assert isinstance(kind, Drift)
            ways, (low, high) = shares[kind.places] * np.sign(kind.rates.mid[0]), kind.unknowns
            points.append(abs(ways) * np.where(ways < 0, low.hi, high.lo))
        return np.concatenate(points)

    def around(self, alpha: float, points: Floats) -> IntervalArray:
        return side_by_side([kind.around(points[:, at]) for kind, at in self.each(alpha)])

    def is_needed(self, alpha: float, parts: IntervalArray) -> Mask:
        return np.all([kind.is_needed(parts[:, at]) for kind, at in self.each(alpha)], axis=0)

    def drawn(self, alpha: float, rng: np.random.Generator, count: int) -> Floats:
        """`count` members. The unknowns are drawn once for each."""
        points = np.hstack([kind.drawn(alpha, rng, count) for kind in self.kinds])
        size = len(self.own)
        rows = self.take(np.tile(np.arange(size), count)).fixed(alpha, points.repeat(size, axis=0))
        return rows.drawn(alpha, rng, 1).reshape(count, size, -1)
