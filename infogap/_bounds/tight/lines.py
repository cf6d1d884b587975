"""Keys as linear functions of the query's position.

A row's *key* is the number that ranks it, such as its squared distance. Interval keys forget that
they all start from one query. Here each key lies between two lines in the query's offsets, but for
a term that all rows share and that therefore changes no ranking.
"""

import sys
from typing import NamedTuple

import numpy as np

from interval import IntervalArray
from knn.core import Distances, Floats, Indices, Mask, Metric

from ...uncertainty.shapes import BOX, Shape
from .regions import Regions

THIN = 1e-5
"""Tuned: rows and centres within this share of a region's size count as points."""


class Lines(NamedTuple):
    """Functions `heights + offsets @ slopes` of the r offsets of a query, each from −1 to 1."""

    heights: Floats
    """(m, w)."""
    slopes: Floats
    """(r, m, w)."""
    shape: Shape = BOX
    """The offsets that a query can have together."""

    def at(self, *index: Indices | slice | None) -> "Lines":
        """The lines at a NumPy index into (m, w)."""
        return Lines(self.heights[index], self.slopes[:, *index], self.shape)

    def always_below(self, other: "Lines") -> Mask:
        """Whether each line is strictly below the other's at all offsets. Shapes broadcast.

        `_as_floats` has allowed for the rounding here.
        """
        return self.heights - other.heights + self.shape.extent(self.slopes - other.slopes) < 0

    def below_on(self, other: "Lines", parts: IntervalArray, rest: Shape) -> Mask:
        """As `always_below`, for each pair of a query's lines, (m, p, w, w). The first c offsets
        lie in each of the `parts`, (p, c), and the others in the shape `rest`."""
        (_, m, w), c = self.slopes.shape, parts.shape[1]
        mine, theirs = (
            lines.heights[:, None] + parts.mid @ lines.slopes[:c].swapaxes(0, 1)
            for lines in (self, other)
        )
        gaps = self.slopes[..., None] - other.slopes[:, :, None]
        highest = (parts.rad @ abs(gaps[:c]).reshape(c, m, -1).swapaxes(0, 1)).reshape(m, -1, w, w)
        highest += mine[..., None]
        if len(gaps) > c:
            highest += rest.extent(gaps[c:])[:, None]
        return highest < theirs[:, :, None]


def key_lines(distances: Distances, regions: Regions) -> tuple[Lines, Lines]:
    """Lines for each row at its nearest and at its farthest, for a quadratic or additive metric.

    If one row's far line is always below another's near line, it is always the nearer. For a
    quadratic metric the lines are also bounds at each point, which are exact if the row is.
    """
    metric, rows, unit = distances.metric, distances.rows, distances.unit
    if has_float_lines(metric):
        reaches = reach_of(rows.rad, metric, unit)
        if reaches.max() <= THIN * reach_of(regions.spans().T, metric, unit).min():
            return in_floats(rows.mid, reaches, regions, metric, unit)
    if metric.quadratic and (regions.matrix is not None or not metric.additive):
        return _expansions(distances, regions)
    return _secants(distances, slice(None) if regions.matrix is not None else regions.columns)


def slanted_keys(distances: Distances, regions: Regions) -> IntervalArray:
    """A quadratic metric's keys on slanted regions: their lines, and the term that they share."""
    near, far = key_lines(distances, regions)
    shifts = regions.shifts(IntervalArray(-np.ones(regions.radii.shape), 1))
    shared = distances.metric.key(shifts.T[..., None] / distances.unit)
    least = near.heights - IntervalArray(near.shape.extent(near.slopes))
    return least | (far.heights + shared + far.shape.extent(far.slopes))


def has_float_lines(metric: Metric) -> bool:
    """Whether the key is a weighted sum of squares."""
    return metric.quadratic and metric.additive


def reach_of(radii: Floats, metric: Metric, unit: float) -> Floats:
    """How far boxes with these radii, (f, ...), extend from their centres, but for rounding. The
    constants keep it from underflow."""
    with np.errstate(over="ignore"):
        return metric.length(radii / unit + 1e-150) + 1e-140


def in_floats(
    rows: Floats, reaches: Floats, regions: Regions, metric: Metric, unit: float
) -> tuple[Lines, Lines]:
    """As `_expansions`, at a tenth of the cost, for a key that is a weighted sum of squares. The
    rows lie within `reaches`, (m, w), of the points `rows`, (f, m, w).

    Let g lead from such a point to the middle of the region's centre, δ be the shift by the
    offsets, and e be all the rest. Then |δ| ≤ ρ, and |e| ≤ σ, the sum of the row's and the centre's
    reach. The key |g + δ + e|² is the line |g|² + 2·g·δ, plus the shared |δ|², plus 2·e·(g + δ) +
    |e|². By Cauchy and Schwarz the size of that last part is at most σ·(2|g| + 2ρ + σ).

    The sizes of all the terms here add up to at most (|g| + ρ + σ)². None meets more than
    2·(f + r + 8) roundings, including those in the comparisons of `Lines`, and the margin allows
    for four times as many. As σ is never 0, it also covers underflow.
    """
    gaps = regions.centres.mid.T[..., None] - rows
    gaps = gaps if unit == 1 else gaps / unit
    pulls = metric.form(gaps)
    heights = np.einsum("fmw,fmw->mw", gaps, pulls)
    slopes = regions.scaled(2 / unit).slopes(pulls)
    sigma = reaches + reach_of(regions.centres.rad.T, metric, unit)[:, None]
    size = np.sqrt(heights) + reach_of(regions.spans().T, metric, unit)[:, None] + sigma
    rounding = 4 * (len(gaps) + len(slopes) + 8) * sys.float_info.epsilon
    margin = size * (2 * sigma + rounding * size)
    return Lines(heights - margin, slopes, regions.shape), Lines(
        heights + margin, slopes, regions.shape
    )


def _secants(distances: Distances, moving: Indices | slice) -> tuple[Lines, Lines]:
    """Twice the lines through the values of each column's term at the ends of the query's interval.

    Let near(q) and far(q) be the least and the greatest value of the term f(q − x) over the row's
    interval. As f is convex, f(q − x) − f(q − x') is monotone in q. The difference of one row's far
    and another's near is the greatest of such functions, so it is largest at an end, where the
    secants are exact.

    If f(g) = g², then near(q) − q² is the least of some linear functions, so it is concave and lies
    above its secant. Likewise far(q) − q² lies below. The shared term is q² less its secant.

    A column that is not `moving` adds a constant: the lower of its ends to a near line, and the
    higher to a far one.
    """
    boxes, rows, metric = distances.queries, distances.rows, distances.metric
    left, right = (metric.terms((end - rows) / distances.unit) for end in (boxes.lo, boxes.hi))

    still = np.delete(np.arange(len(rows)), moving)

    def secants(start: Floats, stop: Floats, outward: int) -> Lines:
        start, stop = start.copy(), stop.copy()
        level = (np.maximum if outward > 0 else np.minimum)(start[still], stop[still])
        start[still], stop[still] = level, level
        exact = IntervalArray(stop)
        return _as_floats((exact + start).sum(axis=0), exact[moving] - start[moving], outward)

    return secants(left.lo, right.lo, -1), secants(left.hi, right.hi, 1)


def _expansions(distances: Distances, regions: Regions) -> tuple[Lines, Lines]:
    """A quadratic key, expanded around the centre of the query's region.

    With g from the row to that centre and δ from there to the query, the key is
    gᵀMg + 2·δᵀMg + δᵀMδ. The last term is shared, and δ is linear in the offsets.
    """
    metric, unit = distances.metric, distances.unit
    gaps = (regions.centres.T[..., None] - distances.rows) / unit
    heights, slopes = metric.key(gaps), regions.slopes(metric.form(gaps)) / unit * 2
    near, far = (_as_floats(heights, slopes, outward) for outward in (-1, 1))
    return near._replace(shape=regions.shape), far._replace(shape=regions.shape)


def _as_floats(heights: IntervalArray, slopes: IntervalArray, outward: int) -> Lines:
    """Lines of floats that lie below (−1) or above (1) all the given lines.

    They keep a margin for the comparisons of `Lines`. No term of those meets more than r + 3
    roundings, so their error is at most (r + 4)·ε times the sum of the sizes of both lines'
    coefficients (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1), and what
    their 2r products may lose to underflow. Each line allows for its own part.
    """
    size = IntervalArray(slopes.mag).sum(axis=0) + heights.mag
    rounding = (size * sys.float_info.epsilon + 2 * sys.float_info.min) * (len(slopes) + 4)
    heights = heights + outward * (IntervalArray(slopes.rad).sum(axis=0) + rounding)
    return Lines(heights.hi if outward > 0 else heights.lo, slopes.mid)
