"""Which rows border on another class: their closed Voronoi cells meet, if only in a point.

Stereographic projection lifts the rows onto a sphere, whose pole stands for infinity. Two cells
meet when the lifted rows a and b lie on one face of their convex hull, away from the pole.

Qhull finds that hull in floats, so near ties its facets are wrong. We trust it only for a closed
surface around the centroid o, and that is enough. The midpoint of a and b is on the true hull, so
the ray from o to it passes through one of Qhull's facets first. Measure heights in any direction
in which that facet's corners are above o. Then the midpoint is no lower than the lowest corner,
and so a and b are both in the facet's *layer*:

    height ≥ lowest corner − (highest row − lowest corner).

A good facet's layer is just its corners. A bad one's is thicker, and so more rows are kept.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from .core.chunks import chunks
from .core.kinds import EPSILON, Floats, Indices, exactly, is_float
from .search.kd_tree import build_tree

ROUNDING = 512 * EPSILON
"""Bounds the error of a layer's test. That sums four squared distances, each at most 4, between
points whose coordinates, 8 or fewer, have been rounded a dozen times."""

THINNEST = 2.0**-7
"""Data thinner than this in some direction are stretched, which changes no face of the hull."""

CELLS = 2**20
"""Members of layers held at once."""

MOST_SITES = {2: 3_000_000, 3: 1_000_000, 4: 200_000, 5: 40_000, 6: 8_000}
"""By dimension. Each gives some seven million facets, for which Qhull needs gigabytes."""

MIXED = -1
"""The class of a place where rows of several classes coincide."""


def sites_of(X: Any, classes: Indices) -> tuple[Indices, Indices, Indices]:
    """The distinct rows, or sites, sorted: a row at each, each row's site, each site's class."""
    _, first, site_of = np.unique(_ranks(X), axis=0, return_index=True, return_inverse=True)
    site_of, site_classes = site_of.ravel(), classes[first]
    site_classes[site_of[classes != site_classes[site_of]]] = MIXED
    return first, site_of, site_classes


def _ranks(X: Any) -> Indices:
    """Each value's place among the distinct values of its column."""
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])


def on_border(X: Any, classes: Indices) -> Any:
    """A mask that holds every row whose cell meets a cell of another class."""
    first, site_of, site_classes = sites_of(X, classes)
    border, pole = site_classes == MIXED, len(first)
    for layers in _layers(X[first]):
        # The pole has no class, so the layer's least index, a site, takes its place.
        layers = np.where(layers == pole, layers.min(axis=1, keepdims=True), layers)
        met = site_classes[layers]
        border[layers[(met != met[:, :1]).any(axis=1)]] = True
    return border[site_of]


def _layers(sites: Any) -> Iterator[Indices]:
    """Tables of sites, such that any two whose cells meet share a row of some table."""
    n, ranks = len(sites), _ranks(sites)
    middle = abs(ranks - np.median(ranks, axis=0)).sum(axis=1).argmin()
    offsets = _whole_offsets(sites, int(middle))
    axes = _axes(offsets)
    if len(axes) <= 1:  # On a line, the sorted sites are already in their order along it.
        yield np.column_stack([np.arange(n - 1), np.arange(1, n)])
        return
    if n > MOST_SITES[len(axes)]:
        raise ValueError(
            f"X has {n:,} distinct rows, but in {len(axes)} dimensions Voronoi editing takes at "
            f"most {MOST_SITES[len(axes)]:,}. Use neighbor_edit"
        )
    points = _lifted(offsets, axes)
    # Joggled input gives a closed surface of simplices. Qhull raises the joggle if it must.
    hull = ConvexHull(points - points.mean(axis=0), qhull_options="QJ1e-13")
    if hull.equations[:, -1].max() >= 0:  # It does not surround the centroid.
        yield np.arange(n)[None]
        return
    inner = ~_along_a_side(hull.simplices, ranks)
    yield from _Layers(points).of(hull.simplices[inner], hull.equations[inner, :-1])


def _whole_offsets(sites: Any, centre: int) -> Any:
    """The sites less one of them, exactly, all scaled by one factor to be integers."""
    values, where = np.unique(sites, return_inverse=True)
    values = values if is_float(values) else exactly(values)
    whole = _cleared(values)[where.reshape(sites.shape)]
    return whole - whole[centre]


def _cleared(numbers: Any) -> Any:
    """Integers in the same proportions as some floats or fractions."""
    ratios = [number.as_integer_ratio() for number in numbers.tolist()]
    common = math.lcm(*{below for _, below in ratios})
    return np.array([above * (common // below) for above, below in ratios], object)


def _axes(offsets: Any) -> list[Any]:
    """Orthogonal integer vectors that span the data, the widest direction first (Gram–Schmidt)."""
    axes, rest = [], exactly(offsets.T @ offsets)
    while any(rest.flat):
        axis = max(rest, key=lambda vector: vector @ vector)
        rest = rest - np.outer(rest @ axis / (axis @ axis), axis)
        axes.append(_cleared(axis))
    return axes


def _lifted(offsets: Any, axes: list[Any]) -> Floats:
    """The sites on the sphere, then the pole. Integers keep the digits of thin directions."""
    squares = np.square(offsets).sum(axis=1)
    # The unit is a distance that most sites are within, so that outliers do not crowd the rest.
    unit = max(sorted(squares)[len(squares) * 9 // 10], squares.max() >> 400)
    heights, columns = (squares / unit).astype(float), []
    for axis in axes:
        along = offsets @ axis
        farthest = abs(along).max()
        extent = math.sqrt(Fraction(farthest**2, unit * (axis @ axis)))
        columns.append((along / farthest).astype(float) * max(extent, THINNEST))
    points = np.column_stack([2 * np.transpose(columns), heights - 1]) / (heights + 1)[:, None]
    points = np.vstack([points, np.eye(len(axes) + 1)[-1]])
    return points / np.linalg.norm(points, axis=1).max()


def _along_a_side(facets: Indices, ranks: Indices) -> Any:
    """Whether all of a facet's sites have the least, or all the greatest, value of some column.

    Such a facet lies in a true face through the pole, so it hides no other face. Without this,
    the whole side of a grid would be one layer.
    """
    ranks = ranks[:, ranks.max(axis=0) > 0]
    on_side = np.hstack([ranks == 0, ranks == ranks.max(axis=0)])
    with_pole = np.vstack([on_side, np.ones_like(on_side[:1])])
    return np.any(with_pole[facets].all(axis=1), axis=1)


class _Layers:
    """Finds layers as balls: on the unit sphere, height along u is 1 − |point − u|² / 2."""

    def __init__(self, points: Floats) -> None:
        # One more coordinate puts stretched points back on a sphere.
        lacking = np.sqrt(np.maximum(0, 1 - np.square(points).sum(axis=1)))
        self.points = np.column_stack([points, lacking])
        self.centroid, self.tree = self.points.mean(axis=0), build_tree(self.points)

    def of(self, facets: Indices, normals: Floats) -> Iterator[Indices]:
        """Tables with a layer per row. Each facet's direction u is its normal, or `top`."""
        tops = np.column_stack([normals, np.zeros(len(normals))])
        # Thousands of sites on one sphere would stall the tree. Their facets are the largest.
        for _ in range(3):
            if len(facets) > 1000:
                largest = self._a_large_one(facets, tops)
                layer, facets, tops = self._shared(facets, tops, largest, slack=2.0**-36)
                yield layer

        corners = facets.shape[1]
        for width in (corners + 1, 2**corners):  # Enough for a simplex, then for a grid's cell.
            crowded = np.zeros(len(facets), bool)
            for part in chunks(len(facets), CELLS // width):
                distances, nearest = self.tree.query(tops[part], min(width, len(self.points)))
                limits = self._limits(facets[part], tops[part], distances[:, 0] ** 2)
                inside = distances**2 <= limits[:, None]
                crowded[part] = inside[:, -1]
                yield np.where(inside, nearest, nearest[:, :1])[~inside[:, -1]]
            facets, tops = facets[crowded], tops[crowded]

        while len(facets):
            layer, facets, tops = self._shared(facets, tops, 0)
            yield layer

    def _a_large_one(self, facets: Indices, tops: Floats) -> int:
        sample = np.arange(0, len(facets), len(facets) // 4096 + 1)
        corners = self.points[facets[sample]]
        edges = np.concatenate([corners[:, 1:] - corners[:, :1], tops[sample, None]], axis=1)
        return sample[abs(np.linalg.det(edges[..., :-1])).argmax()]

    def _shared(
        self, facets: Indices, tops: Floats, one: int, slack: float = 0
    ) -> tuple[Indices, Indices, Floats]:
        """A single layer for all the facets within the layer of `one`, and what is left to do."""
        top, squares = tops[[one]], np.square(self.points - tops[one]).sum(axis=1)
        within = squares <= self._limits(facets[[one]], top, squares.min()) + slack
        served = within[facets].all(axis=1)
        limit = self._limits(facets[served].reshape(1, -1), top, squares.min())
        return np.flatnonzero(squares <= limit)[None], facets[~served], tops[~served]

    def _limits(self, corners: Indices, tops: Floats, highest: Any) -> Floats:
        """The layers' squared radii. `highest` is the least squared distance from each top."""
        lowest = np.square(self.points[corners] - tops[:, None]).sum(axis=2).max(axis=1)
        above_centroid = lowest + ROUNDING < 2 - 2 * tops @ self.centroid
        return np.where(above_centroid, 2 * lowest - highest + ROUNDING, np.inf)
