"""A table whose rows each have errors of their own."""

import math
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask

from .._arrays import where
from .shapes import BOX, Shape

if TYPE_CHECKING:
    from .shared import Shared

Levels: TypeAlias = tuple[Hashable, ...]
"""The values of a category. A cell's code is its place among them. A number has none."""

LONGEST_MOVE = math.ldexp(1, 990)
"""A member moves no further than this, so that it stays finite. No proof rests on it."""

NARROW = 2.0**-46
"""An interval within this share of its column's size only encloses the rounding of one number."""


def one_nan(label: Hashable) -> Hashable:
    """The label, or for any NaN the object `np.nan`. No two NaN are equal, so a set or a dict
    finds one only by its identity."""
    return np.nan if isinstance(label, float | np.floating) and np.isnan(label) else label


class Ends(NamedTuple):
    """Ranges whose two ends are each enclosed, since they may be numbers that no float equals.

    Bounds cover the `outer` ranges, and members stay from `low.hi` to `high.lo`.
    """

    low: Any
    high: Any

    @property
    def outer(self) -> IntervalArray:
        return IntervalArray(self.low.lo, self.high.hi)

    def clip(self, values: IntervalArray) -> IntervalArray:
        """A value that would pass an end stops there."""
        clipped: Any = np.minimum(np.maximum(values, self.low), self.high)
        return clipped


@dataclass(frozen=True)
class Uncertain:
    """Values that may each be off by α times their radii. An empty value is a missing one.

    The radii have the values' shape, or broadcast to it. The other fields only narrow the box
    values ± α·radii, so a bound that ignores them is still a guarantee.
    """

    values: IntervalArray
    radii: IntervalArray
    _: KW_ONLY
    sides: Ends | None = None
    """If the radii are uneven, the lowest and the highest move at α = 1, shaped as the radii."""
    limits: Ends | None = None
    """For each column, what no value passes."""
    shape: Shape = BOX
    shared: "Shared | None" = None
    """If these rows are the hull of errors that they share, those errors."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def per_cell(self) -> bool:
        return self.radii.shape == self.values.shape

    @property
    def is_linear(self) -> bool:
        """Whether `at(α)` is all of values ± α·radii."""
        return (self.sides is None and self.limits is None) or not self.radii.hi.any()

    @property
    def moves(self) -> Ends:
        """The lowest and the highest move at α = 1, before any limit."""
        return self.sides or Ends(-self.radii, self.radii)

    @property
    def is_number(self) -> Mask:
        """For each column, whether it is not a category."""
        return np.ones(self.values.shape[1:], bool)

    @property
    def is_narrow(self) -> Mask:
        """Whether each value is one number, and not a range."""
        return self.values.width <= NARROW * np.fmax.reduce(self.values.mag, axis=0)

    @property
    def is_range(self) -> Mask:
        """Whether each value is neither one number nor missing."""
        return ~(self.is_narrow | self.values.is_empty)

    @property
    def centres(self) -> Floats:
        """The unperturbed values as floats, with NaN for a missing one."""
        return self.values.mid

    def take(self, rows: Indices) -> Self:
        radii, sides, shared = self.radii, self.sides, self.shared and self.shared.take(rows)
        if self.per_cell:
            radii = radii.take(rows, axis=0)
            sides = sides and Ends(*(side.take(rows, axis=0) for side in sides))
        values = self.values.take(rows, axis=0)
        return replace(self, values=values, radii=radii, sides=sides, shared=shared)

    def without_radii(self) -> Self:
        radii = IntervalArray(np.zeros(self.values.shape[1:] or 1))
        return replace(self, radii=radii, sides=None, limits=None, shape=BOX, shared=None)

    def moved(self, shifts: Floats | IntervalArray) -> "Uncertain":
        """The rows shifted as far as their limits allow, with their errors still around them."""
        if self.shared is not None:
            return replace(self.shared, own=self.shared.own.moved(shifts)).hull()
        return replace(self, values=self.values + shifts).within_limits()

    def within_limits(self) -> Self:
        return self if self.limits is None else replace(self, values=self.limits.clip(self.values))

    def at(self, alpha: float | Floats) -> IntervalArray:
        """Eq. 3, the hull: the box of every value that is possible at the horizon α."""
        spread: Any = IntervalArray(-alpha, alpha) if np.ndim(alpha) else Interval(-alpha, alpha)
        moves = self.radii * spread
        if self.sides is not None:
            moves &= self.sides.outer * abs(spread)
        boxes = self.values + moves
        return boxes if self.limits is None else self.limits.clip(boxes)

    def reach(self, alpha: float) -> tuple[Floats, Floats]:
        """The lowest and the highest floats that are exactly within the hull; NaN if missing."""
        absent = self.values.is_empty
        values = where(absent, 0, self.values) if absent.any() else self.values
        down, up = (
            IntervalArray(np.minimum((np.minimum(abs(side), self.radii) * alpha).lo, LONGEST_MOVE))
            for side in self.moves
        )
        lowest, highest = (-down + values.lo).hi, (up + values.hi).lo
        if self.limits is not None:
            lowest = np.maximum(lowest, np.minimum(self.limits.low.hi, values.hi))
            highest = np.minimum(highest, np.maximum(self.limits.high.lo, values.lo))
        # A number without a radius stays one float, or else equal rows would no longer tie.
        stays = absent | (self.is_narrow & (down.hi == 0) & (up.hi == 0))
        return np.where(stays, self.values.mid, lowest), np.where(stays, self.values.mid, highest)

    def member(self, alpha: float, offsets: Floats) -> Floats:
        """Floats that are exactly within the errors: −1 is the lowest value and 1 the highest.

        The offsets may have more axes in front, for many members at once.
        """
        box = self if self.shape.is_box else replace(self, limits=None)
        lowest, highest = box.reach(alpha)
        centres = self.values.mid if box.is_linear else lowest / 2 + highest / 2
        moved = centres + offsets * np.where(offsets < 0, centres - lowest, highest - centres)
        inside = np.where(abs(offsets) >= 1, np.where(offsets < 0, lowest, highest), moved)
        return inside.clip(lowest, highest) if box is self else self.nearest(alpha, inside)

    def nearest(self, alpha: float, wanted: Floats) -> Floats:
        """A member that is near to the floats `wanted`, and equal to them if they are well inside.

        A category's code is taken as it is.
        """
        inside = np.where(self.is_number, wanted.clip(*self.reach(alpha)), wanted)
        if self.shape.is_box:
            return inside
        start = np.nan_to_num(inside.clip(self.values.lo, self.values.hi), posinf=0, neginf=0)
        radii = np.minimum((self.radii * alpha).lo, LONGEST_MOVE)
        is_counted = self.is_number & (radii > 0) & ~np.isnan(inside)
        offsets = np.where(is_counted, inside - start, 0) / np.where(is_counted, radii, 1)
        # Rounding towards the start keeps the row in the shape.
        ends = IntervalArray(self.shape.confined(offsets)) * radii + start
        drawn_in = np.where(offsets < 0, np.maximum(ends.hi, inside), np.minimum(ends.lo, inside))
        return np.where(is_counted, drawn_in, inside)

    def drawn(self, alpha: float, rng: np.random.Generator, count: int) -> Floats:
        """`count` members, each drawn uniformly, along a new first axis."""
        if self.shared is not None:
            return self.shared.drawn(alpha, rng, count)
        counted = np.broadcast_to(self.is_number & (self.radii.hi > 0), (count, *self.values.shape))
        return self.member(alpha, self.shape.drawn(rng, counted))


@dataclass(frozen=True)
class Coded(Uncertain):
    """Raw rows, in which some columns may be the codes of categories.

    A category has no near values. So a cell that can move at all may take any code.
    """

    levels: tuple[Levels, ...]
    dtype: Any = None
    """For new rows, the types in which the user's steps compute on them, if not the usual ones."""

    @property
    def counts(self) -> Indices:
        return np.array([len(levels) for levels in self.levels])

    @property
    def is_number(self) -> Mask:
        return self.counts == 0

    @property
    def centres(self) -> Floats:
        centres = self.values.mid
        return np.where(self.is_number, centres, np.floor(centres))

    def at(self, alpha: float | Floats) -> IntervalArray:
        boxes, counts = super().at(alpha), self.counts
        free = (counts > 0) & (boxes.lo < boxes.hi)
        return where(free, IntervalArray(0, (counts - 1).clip(0)), boxes)

    def reach(self, alpha: float) -> tuple[Floats, Floats]:
        (lowest, highest), boxes, is_number = super().reach(alpha), self.at(alpha), self.is_number
        return np.where(is_number, lowest, boxes.lo), np.where(is_number, highest, boxes.hi)

    def member(self, alpha: float, offsets: Floats) -> Floats:
        """An offset of 0 keeps a category. The others, from −1 to 1, spread over all its codes."""
        counts, boxes = self.counts, self.at(alpha)
        spread = np.floor((offsets + 1) / 2 * counts).clip(boxes.lo, boxes.hi)
        codes = np.where(offsets == 0, self.centres, spread)
        return np.where(counts > 0, codes, super().member(alpha, offsets))
