"""The cosine and haversine metrics, which measure angles and are no norms of the gaps.

Both become Euclidean on the unit sphere. Send each row to its *point* on the sphere: its direction,
or the place that a latitude and a longitude name. The wider the angle between two rows, the longer
the *chord* between their points, so the nearest points belong to the nearest rows. Searches and
interval data work on these points. Crisp rows are ranked exactly, from the rows themselves.
"""

import math
from abc import abstractmethod
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .exact import LONG_BITS, TIE_BITS, integers, long_float, precision
from .kinds import (
    EPSILON,
    Mask,
    Numbers,
    between,
    ends,
    exactly,
    is_float,
    is_interval,
    lift,
    sums_of_others,
)
from .metric import Metric
from .minkowski import Euclidean


class CosineChord(Euclidean):
    """For points on the unit sphere. The distance that weights see is 1 − cos of their angle."""

    def distance(self, lengths: Numbers) -> Numbers:
        return np.square(np.minimum(lengths, 2)) / 2


class HaversineChord(Euclidean):
    """For points on the unit sphere. The distance that weights see is their angle."""

    def distance(self, lengths: Numbers) -> Numbers:
        return 2 * np.arcsin(np.minimum(lengths, 2) / 2)


class Spherical(Metric):
    """A distance that grows with the chord between two rows' points on the unit sphere."""

    chordal: Euclidean
    """The same metric, for the points."""

    def key(self, gaps: Numbers) -> Numbers:
        raise TypeError(f"{self!r} is no function of the gaps between rows")

    @abstractmethod
    def points(self, table: Numbers, are_queries: bool) -> Numbers:
        """The points of the rows of `table`: boxes that hold them for intervals, or else floats."""

    @abstractmethod
    def point_error(self, columns: int) -> float:
        """Bounds how far rounding can move a point that is computed in floats."""

    @abstractmethod
    def squared_chord(self, query: list[Fraction], row: list[Fraction]) -> Any:
        """The square of the chord, to more than `TIE_BITS` bits."""

    def squared_chords(self, queries: Numbers, rows: Numbers) -> NDArray[np.object_]:
        """`squared_chord` for crisp pairs, (d, pairs)."""
        pairs = zip(exactly(queries).T.tolist(), exactly(rows).T.tolist(), strict=True)
        return np.array([self.squared_chord(*pair) for pair in pairs], object)

    def exact_key_between(self, queries: Numbers, rows: Numbers) -> NDArray[Any]:
        """For crisp pairs, (d, pairs), numbers that order the rows of any one query."""
        return np.frompyfunc(precision(TIE_BITS).mpf, 1, 1)(self.squared_chords(queries, rows))


class Cosine(Spherical):
    """1 − cos of the angle between two rows.

    As in scikit-learn, a row of zeros is at distance 1 from every row, even from another of zeros.
    So two more axes are added: one for training rows of zeros, and one for such queries.
    """

    chordal = CosineChord()

    def points(self, table: Numbers, are_queries: bool) -> Numbers:
        lo, hi = ends(table if is_float(table) or is_interval(table) else exactly(table))
        largest = np.maximum(-lo, hi).max(axis=1, keepdims=True)
        is_zero, unit = largest == 0, np.where((largest > 0) & (largest < math.inf), largest, 1)
        axes = np.array([not are_queries, are_queries], float)
        if is_interval(table):
            may_be_zero = ((lo <= 0) & (hi >= 0)).all(axis=1, keepdims=True)
            flags = between(is_zero * axes, may_be_zero * axes, table)
            return np.concatenate([_directions(table / unit), flags], axis=1)
        with np.errstate(under="ignore"):
            scaled = np.asarray(lo / unit, float)  # Now no square that matters is out of range.
            norms = np.sqrt(np.square(scaled).sum(axis=1, keepdims=True))
            return np.hstack([scaled / (norms + is_zero), is_zero * axes])

    def point_error(self, columns: int) -> float:
        return (columns + 8) * EPSILON

    def squared_chord(self, query: list[Fraction], row: list[Fraction]) -> Any:
        """2·(1 − c) for the cosine c. Near c = 1 that cancels, but 1 − c² is an exact fraction."""
        product = _dot(query, row)
        square = product and product**2 / (_dot(query, query) * _dot(row, row))
        size = long_float(square) ** 0.5
        return 2 * long_float(1 - square) / (1 + size) if product > 0 else 2 * (1 + size)

    def exact_key_between(self, queries: Numbers, rows: Numbers) -> NDArray[Any]:
        """For one query q, the cosine with x grows with the fraction (q·x)·|q·x| / |x|²."""
        if is_float(queries) and is_float(rows):
            queries, rows = integers(np.stack([queries, rows]))
        else:
            queries, rows = exactly(queries), exactly(rows)
        products, squares = (queries * rows).sum(axis=0), (rows * rows).sum(axis=0)
        # Counts and indicators tie often but have few values, so each is worked out only once.
        pairs = list(zip(products.tolist(), squares.tolist(), strict=True))
        keys = {(p, s): Fraction(-p * abs(p), s or 1) for p, s in set(pairs)}
        places = {key: place for place, key in enumerate(sorted(set(keys.values())))}
        ranks = {pair: places[key] for pair, key in keys.items()}
        return np.array([ranks[pair] for pair in pairs])


def _directions(boxes: Numbers) -> Numbers:
    """The range of each column of x / |x| over each box, with 0 for a row of zeros.

    Written as xⱼ / √(xⱼ² + rest), where the rest is the sum of the other squares, it never falls as
    xⱼ grows. So its extremes are at the ends of xⱼ, and there the rest occurs only once. A box that
    holds the row of zeros has ends on both sides of 0 in each column, so that row is covered too.
    """
    rest, bounds = sums_of_others(np.square(boxes)), []
    for side, end in enumerate(ends(boxes)):
        is_plain = np.isfinite(end) & (end != 0)
        x = lift(np.where(is_plain, end, 1), boxes)
        bound = ends(x / np.sqrt(np.square(x) + rest))[side]
        bounds.append(np.where(is_plain, bound.clip(-1, 1), np.sign(end)))
    least, most = bounds
    return between(least, most, boxes)


def is_off_the_globe(places: Numbers) -> Mask:
    """Whether each latitude and each longitude, (n, 2), is too large to be one in radians."""
    (lo, hi), limits = ends(places), np.array([0.5, 2]) * (math.pi * (1 + 2.0**-20))
    return (lo > limits) | (hi < -limits)


class Haversine(Spherical):
    """The angle between two places on a sphere, each a latitude and a longitude in radians."""

    chordal, columns = HaversineChord(), 2

    def points(self, table: Numbers, are_queries: bool) -> Numbers:
        table = table if is_interval(table) else np.asarray(table, float)
        if (outside := is_off_the_globe(table)).any():
            row, column = np.argwhere(outside)[0]
            raise ValueError(
                "the haversine metric takes a latitude and then a longitude, in radians, but a row "
                f"has the {('latitude', 'longitude')[column]} {table[row, column]}: check the "
                "order of the columns, and convert degrees with np.radians"
            )
        latitude, longitude = table[:, 0], table[:, 1]
        ring = np.cos(latitude)
        with np.errstate(under="ignore"):
            columns = ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)
        return np.stack(columns, axis=1)

    def point_error(self, columns: int) -> float:
        return 2.0**-46  # It takes NumPy's sine and cosine to be within eight last places.

    def squared_chord(self, query: list[Fraction], row: list[Fraction]) -> Any:
        """The haversine formula. It sees only the sizes of the gaps, so mirror images tie."""
        north, east = (_sine_and_cosine(abs(a - b) / 2)[0] for a, b in zip(query, row, strict=True))
        rings = _sine_and_cosine(abs(query[0]))[1] * _sine_and_cosine(abs(row[0]))[1]
        return 4 * abs(north**2 + rings * east**2)


def _dot(a: list[Fraction], b: list[Fraction]) -> Fraction:
    return sum((x * y for x, y in zip(a, b, strict=True) if x and y), Fraction(0))


@lru_cache(maxsize=2**14)
def _sine_and_cosine(angle: Fraction) -> tuple[Any, Any]:
    cosine, sine = precision(LONG_BITS).cos_sin(long_float(angle))
    return sine, cosine
