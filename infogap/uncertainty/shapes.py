"""How the errors in one row combine.

An *offset* is an error as a share of the most that it can be, so it runs from −1 to 1. A shape is a
convex set of a row's offsets, which holds 0 and lies within the box [−1, 1]ᵈ.
"""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from knn.core import EPSILON, Floats, Mask


class Shape(ABC):
    is_box = False

    @abstractmethod
    def extent(self, slopes: Floats, axis: int = 0) -> Floats:
        """An upper bound on slopes · offsets over the shape, which is exact but for rounding."""

    @abstractmethod
    def farthest(self, slopes: Floats, axis: int = -1) -> Floats:
        """About the offsets at which slopes · offsets is largest."""

    @abstractmethod
    def confined(self, offsets: Floats) -> Floats:
        """About the nearest offsets, along the last axis, that are certain to be in the shape."""

    @abstractmethod
    def drawn(self, rng: np.random.Generator, counted: Mask) -> Floats:
        """Offsets drawn uniformly from the shape in the `counted` columns of each row, and
        independently from −1 to 1 in the others."""


@dataclass(frozen=True)
class Box(Shape):
    """Each error may reach its radius, whatever the others are."""

    is_box = True

    def extent(self, slopes: Floats, axis: int = 0) -> Floats:
        # A sum of d numbers of one sign errs by less than d·ε/2 of itself.
        return abs(slopes).sum(axis=axis) * (1 + (slopes.shape[axis] + 1) * EPSILON)

    def farthest(self, slopes: Floats, axis: int = -1) -> Floats:
        return np.sign(slopes)

    def confined(self, offsets: Floats) -> Floats:
        return offsets.clip(-1, 1)

    def drawn(self, rng: np.random.Generator, counted: Mask) -> Floats:
        return rng.uniform(-1, 1, counted.shape)


@dataclass(frozen=True)
class Ellipsoid(Shape):
    """The offsets have a root sum of squares of at most 1."""

    def extent(self, slopes: Floats, axis: int = 0) -> Floats:
        # By Cauchy and Schwarz it is the length of the slopes. Their squares and the sum err by
        # less than d·ε/2 of it, and each square loses less than the least float to underflow.
        count = slopes.shape[axis]
        with np.errstate(over="ignore"):
            squares = np.square(slopes).sum(axis=axis) + count * sys.float_info.min
            return np.sqrt(squares) * (1 + (count + 2) * EPSILON)

    def farthest(self, slopes: Floats, axis: int = -1) -> Floats:
        return slopes / np.expand_dims(self.extent(slopes, axis), axis)

    def confined(self, offsets: Floats) -> Floats:
        # The further margin is for the rounding of the quotients.
        return offsets / np.maximum(self.extent(offsets, -1) * (1 + 2 * EPSILON), 1)[..., None]

    def drawn(self, rng: np.random.Generator, counted: Mask) -> Floats:
        # Normal variables point every way alike, and a ball's volume grows as its radius to the d.
        directions = self.farthest(rng.standard_normal(counted.shape) * counted)
        columns = counted.sum(axis=-1, keepdims=True)
        lengths = rng.random(columns.shape) ** (1 / columns.clip(1))
        return np.where(counted, directions * lengths, BOX.drawn(rng, counted))


BOX, ELLIPSOID = Box(), Ellipsoid()
SHAPES: dict[str, Shape] = {"box": BOX, "ellipsoid": ELLIPSOID}
