"""Boxes on their way through a pipeline, and the few operations that steps are made of.

A step is written as scikit-learn computes it, and must hold both the exact result and what floats
give. One idea covers the floats, backward error analysis (Higham, Accuracy and Stability of
Numerical Algorithms, chapters 2 and 3): the computed x·s + m is the exact x·s' + m', where s' and
m' differ from s and m by one relative error for each rounding that they meet. So a step widens its
constants with `Cells.rounded`, and the rest is plain interval arithmetic.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from interval import Interval, IntervalArray, hull, jacobian
from knn.core import Floats, is_missing

from ...._arrays import or_empty, side_by_side, times, where
from ....uncertainty import Levels

EITHER_WAY = Interval(-1, 1)
BINARY64, BINARY32 = np.dtype(np.float64), np.dtype(np.float32)

UNDERFLOW = 2.0**-400
"""Far more than underflow adds to a result in binary64, and yet its square is a normal float, on
which processors are quick. Proofs need only the first."""

PIECES = 32
"""Tuned: the remainder of a straight line is then 2/32 of the line's own width."""


class NotAffine(Exception):
    """A column that moves with α has met a step that is not affine."""


class Misread(Exception):
    """A step has shown that some raw columns are not what they were read as."""

    def __init__(self, levels: dict[int, Levels], markers: dict[int, float]) -> None:
        self.levels = levels
        """The columns that are categories, each with the labels that its encoder knows."""
        self.markers = markers
        """The columns in which one number stands for a missing value."""


def coarsest(*dtypes: Any) -> np.dtype:
    """The less precise of binary64 and binary32, among `dtypes`. No other float is followed."""
    floats = {dtype for dtype in map(np.dtype, set(dtypes)) if dtype.kind in "fc"}
    if others := floats - {BINARY64, BINARY32}:
        raise not_followed(others.pop())
    return BINARY32 if BINARY32 in floats else BINARY64


def not_followed(dtype: np.dtype, place: str = "") -> TypeError:
    return TypeError(
        f"model would compute in {dtype}{place}, and only float64 and float32 are followed: "
        "convert the table with astype(float), for the model too"
    )


def integers_among(*dtypes: Any) -> frozenset[np.dtype]:
    return frozenset(dtype for dtype in map(np.dtype, dtypes) if dtype.kind in "biu")


def roundings(count: float, dtype: np.dtype) -> Interval:
    """Holds the product of `count` factors (1 + δ)^±1, each δ an error of rounding to nearest."""
    total = Interval(count) * float(np.finfo(dtype).eps) / 2
    return 1 + total / (1 - total) * EITHER_WAY


def relative_error(count: float, dtype: np.dtype) -> float:
    """The largest share by which `count` roundings can change a number."""
    return roundings(count, dtype).hi - 1


@dataclass(frozen=True)
class Column:
    levels: Levels = ()
    """If there are any, the column holds their codes."""
    origin: int | None = None
    """The raw column that this one still is."""
    name: Hashable = None
    may_be_nan: Any = False
    """The rows in which some member may give NaN, which an interval does not record. True if that
    is not known."""
    integers: frozenset[np.dtype] = frozenset()
    """The types other than floats in which the user's steps may hold this column."""
    marker: float | None = None
    """The number that the raw column is known to hold where a value is missing."""
    is_open: bool = False
    """Whether the raw column is still to learn its levels from the model's encoder."""


@dataclass(frozen=True)
class Cells:
    """Rows that are `values` + any multiple of `changes`, for as long as the steps are affine.

    An affine step applies its linear part to the changes. So if they start as ± the radii, they
    end as ± the radii of the features. If they start as the identity, they end as the matrix of
    the whole pipeline.

    With `moves`, the other steps are followed to first order. Then the changes start as the
    identity too, and a raw row that has moved by δ lies in `values` + δ @ `changes`. After a step
    that is not affine, each row has a matrix of its own, along a new first axis.
    """

    values: IntervalArray
    changes: IntervalArray
    columns: tuple[Column, ...]
    dtype: np.dtype
    """The least precise type in which the user's steps may have computed so far."""
    framed: bool = False
    """Whether the next step may get a data frame, and not an array."""
    moves: IntervalArray | None = None
    """All the δ by which each raw row may move."""

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        shape = np.broadcast_shapes(*(part.changes.shape[:-1] for part in parts))
        changes: Any = [np.broadcast_to(part.changes, (*shape, part.width)) for part in parts]
        return cls(
            side_by_side([part.values for part in parts]),
            side_by_side(changes),
            tuple(column for part in parts for column in part.columns),
            coarsest(*(part.dtype for part in parts)),
            moves=parts[0].moves,
        )

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def integers(self) -> frozenset[np.dtype]:
        return frozenset().union(*(column.integers for column in self.columns))

    @cached_property
    def boxes(self) -> IntervalArray:
        """The `values`, widened by the `moves` if there are any."""
        if self.moves is None:
            return self.values
        return self.values + times(self.moves, self.changes)

    def __getitem__(self, chosen: ArrayLike) -> Self:
        """Some of the columns."""
        places = np.arange(self.width)[np.asarray(chosen)]
        values, changes = self.values.take(places, axis=1), self.changes.take(places, axis=-1)
        columns = tuple(self.columns[j] for j in places)
        return replace(self, values=values, changes=changes, columns=columns)

    def with_columns(self, **traits: Any) -> Self:
        return replace(self, columns=tuple(replace(each, **traits) for each in self.columns))

    def computed_in(self, *dtypes: Any) -> Self:
        return replace(self, dtype=coarsest(self.dtype, *dtypes))

    def rounded(self, constants: Any, count: float) -> IntervalArray:
        """The constants of a step, widened for `count` roundings."""
        exact = constants if isinstance(constants, IntervalArray) else or_empty(constants)
        return exact * roundings(count, coarsest(self.dtype, getattr(constants, "dtype", float)))

    @property
    def underflow(self) -> Interval:
        """Holds what underflow adds to a result."""
        return EITHER_WAY * max(float(np.finfo(self.dtype).tiny), UNDERFLOW)

    def linear(self, function: Callable[[IntervalArray], IntervalArray]) -> Self:
        """The result of a linear function of each row."""
        x = self.numbers()
        return x.derived(function(x.values), function(x.changes))

    def __mul__(self, factors: Any) -> Self:
        return self.linear(lambda rows: rows * factors)

    def __truediv__(self, divisors: Any) -> Self:
        return self.linear(lambda rows: rows / divisors)

    def __matmul__(self, matrix: IntervalArray) -> Self:
        return self.linear(lambda rows: rows @ matrix)

    def __add__(self, offsets: Any) -> Self:
        x = self.numbers()
        return x.derived(x.values + offsets, x.changes)

    def __sub__(self, offsets: Any) -> Self:
        return self + -offsets

    def mapped(self, function: Callable[[IntervalArray], IntervalArray]) -> Self:
        """The result of any function that encloses a step on boxes."""
        x = self.numbers()
        return x._not_affine(function(x.boxes))

    def smooth(self, function: Callable[[Any], Any]) -> Self:
        """As `mapped`, for a function that `interval.jacobian` can differentiate.

        Its interval constants stand for roundings. Whichever they are, the mean value theorem
        puts f(x) in f(c) + (x − c) @ J, where c is the centre of the box and J holds all slopes on
        it. Across a jump or a pole J is unbounded, and there a feature keeps its plain box.
        """
        x = self.numbers()
        plain = x.mapped(function)
        if x.moves is None or not x.is_moving or (slopes := slopes_of(function, x.boxes)) is None:
            return plain
        centres = or_empty(x.boxes.mid)
        at_centres = function(centres)
        rough = ~(slopes.mag < np.inf).all(axis=1) | at_centres.is_empty
        slopes = where(rough[:, None], 0, slopes)
        offsets = where(centres.is_empty, 0, x.values - centres)
        values = where(rough, plain.values, at_centres + times(offsets, slopes))
        return x.derived(values, x.changes @ slopes)

    def by_chords(self, function: Callable[[IntervalArray], IntervalArray]) -> Self:
        """As `mapped`, for a function that takes each cell alone, but has no derivative to offer.

        For any slope s, f(x) is s·(x − c) plus a remainder f(x) − s·(x − c). So s may be guessed
        from the chord, and the remainder is enclosed on each of a few pieces of the box.
        """
        x = self.numbers()
        plain = x.mapped(function)
        if x.moves is None or not x.is_moving:
            return plain
        usable = x.boxes.is_common & plain.values.is_common
        boxes, shares = where(usable, x.boxes, 0), np.linspace(0, 1, PIECES + 1)[:, None, None]
        cuts = np.sort((boxes.lo * (1 - shares) + boxes.hi * shares).clip(boxes.lo, boxes.hi), 0)
        pieces, centres = IntervalArray(cuts[:-1], cuts[1:]), boxes.mid
        images = function(pieces.reshape(-1, x.width)).reshape(pieces.shape)
        with np.errstate(all="ignore"):
            slopes = (images[-1].mid - images[0].mid) / (pieces[-1].mid - pieces[0].mid)
        slopes = np.where(usable & np.isfinite(slopes), slopes, 0)
        remainder = hull(images - (pieces - centres) * slopes, axis=0)
        values = where(usable, remainder + (x.values - centres) * slopes, plain.values)
        return x.derived(values, x.changes * slopes[:, None])

    def looked_up(self, table: IntervalArray) -> Self:
        """For one category, the rows of `table` at its codes. An uncertain code gets their hull."""
        lo, hi = table.lo.min(axis=0), table.hi.max(axis=0)
        any_row = IntervalArray(np.where(lo <= hi, lo, 0), np.where(lo <= hi, hi, 0))
        codes = self.values[:, 0]
        rows = np.where(codes.lo == codes.hi, codes.lo, len(table)).astype(np.intp)
        x = self._not_affine(side_by_side([table.T, any_row]).T.take(rows, axis=0))
        hides_nan = rows == len(table) if table.is_empty.any() else False
        return replace(x, columns=(Column(may_be_nan=hides_nan),) * x.width)

    def numbers(self) -> Self:
        """These columns as a step that computes sees them: a category of numbers is its labels."""
        coded = [j for j, column in enumerate(self.columns) if column.levels]
        if not coded:
            return self
        values, columns = self.values.copy(), list(self.columns)
        for j in coded:
            labels = self[[j]].looked_up(_as_numbers(columns[j]))
            values[:, j] = labels.values[:, 0]
            columns[j] = replace(labels.columns[0], integers=columns[j].integers)
        return replace(self, values=values, columns=tuple(columns))

    @property
    def is_moving(self) -> bool:
        return bool(self.changes.lo.any() or self.changes.hi.any())

    def _not_affine(self, values: IntervalArray) -> Self:
        if self.moves is None and self.is_moving:
            raise NotAffine
        height = 1 if self.moves is None else self.moves.shape[1]
        return self.derived(values, IntervalArray(np.zeros((height, values.shape[1]))))

    def derived(self, values: IntervalArray, changes: IntervalArray) -> Self:
        column = Column(
            may_be_nan=reduce(or_, (column.may_be_nan for column in self.columns), False)
        )
        return replace(self, values=values, changes=changes, columns=(column,) * values.shape[1])


def slopes_of(function: Callable[[Any], Any], boxes: IntervalArray) -> IntervalArray | None:
    """The Jacobian of a function of rows on each box, (rows, columns, results), if it has one."""
    # On a side that is one point, a single rough row would make `jacobian` give up on all rows.
    shifts = IntervalArray(np.full(boxes.shape[1], UNDERFLOW)) * EITHER_WAY
    try:
        return jacobian(lambda shift: function(shift + boxes), shifts).transpose(0, 2, 1)
    except Exception:  # It may be the user's code. Without slopes, a bound is only wider.
        return None


def _as_numbers(column: Column) -> IntervalArray:
    labels = np.fromiter(column.levels, object, len(column.levels))
    try:
        numbers: Floats = np.where(is_missing(labels), np.nan, labels).astype(float)
    except (TypeError, ValueError):
        raise ValueError(
            f"column {column.name!r} of X is a category with values such as {labels[0]!r}, and "
            "the model has no encoder for it"
        ) from None
    return or_empty(numbers[:, None])
