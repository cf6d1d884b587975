"""A k-d tree over boxes, which many queries search at once, best first.

Between two boxes there is a least distance, *near*, and a greatest, *far*. In each column, with g
the gap between the centres and r the sum of the radii, they take max(g − r, 0) and g + r. A node
knows the extent of its rows' centres and their least and greatest radii, so the same formulas give
it a near and a far that none of its rows is below.

All this is in floats, and only chooses rows. A computed length is within `BoxTree.error` of its
own size, plus `Queries.blur`, of the length that the rule computes for the same boxes.
"""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.chunks import chunks
from ..core.kinds import EPSILON, Floats, Indices, Mask
from ..core.metric import Metric
from .index import Stretch

FAN = 8
"""The rows in a leaf, and the children of any other node. Tuned; a power of two."""

CHUNK_CELLS = 2**18
"""Coordinates compared at once. With fewer, threads queue for the GIL between calls. Tuned."""

FIRST_WIDTH, WIDENING = 2.5, 1.2
"""The nodes that a query opens in its first round, and their growth by round. Tuned."""

HUGE = 2.0**40
"""In units of the data. Beyond it a square might overflow a float32, so no length is trusted."""

Scores: TypeAlias = NDArray[Any]
"""Whole numbers below 2³¹, and the lower the better."""

Packed: TypeAlias = NDArray[np.int64]
"""A query, a score and an entry in one number. A plain sort puts each query's best first."""

Lengths: TypeAlias = NDArray[np.floating[Any]]


class Queries(NamedTuple):
    """Query boxes in the tree's coordinates."""

    centres: Lengths
    radii: Lengths
    """Both (d, m, FAN): each value is repeated, since NumPy is slow to broadcast over short rows.
    The radii include the part that all rows have in common. Equal ones are (d, 1, 1)."""
    blur: Floats
    covers: Mask
    """Whether no row's near is above any row's far, so that any k rows may be the nearest."""

    def radii_of(self, queries: Indices) -> Lengths:
        return self.radii if self.radii.shape[1] == 1 else self.radii.take(queries, axis=1)


class Goal(Protocol):
    """What a search is for."""

    def assess(self, queries: Indices, nodes: Indices) -> tuple[Mask, Scores, Lengths]:
        """For each child of the nodes, (pairs, FAN): whether it may matter, score and length."""

    def record(self, queries: Indices, rows: Indices, scores: Scores, lengths: Lengths) -> None:
        """Take note of rows that may matter."""

    def still_matters(self, waiting: Packed) -> Mask:
        """Whether nodes that have been waiting are still worth opening."""


class BoxTree:
    """The rows `centres` ± `radii`, (n, d), under a metric that is monotone once stretched.

    An *entry* is a row or a node, and entry e is a child of node e // FAN. The rows come first, in
    the sequence `order`, and then the nodes, level by level. Entries that only fill a last node
    are NaN, and match nothing. Rows of like `grouping`, from 0 to 1, tend to share their nodes.
    All rows may have the same radii, (1, d), which exceed their true ones by at most `surplus`.
    """

    def __init__(
        self,
        centres: Floats,
        radii: Floats,
        metric: Metric,
        grouping: Floats | None = None,
        surplus: Floats | None = None,
    ) -> None:
        n = len(centres)
        self.metric, self.norm, self.stretch = metric, metric.unstretched, Stretch(metric)
        points = self.stretch.points(centres).T.copy()
        self.origin = np.median(points[:, :: max(1, n // 256)], axis=1, keepdims=True)
        points -= self.origin
        self.size = abs(points).max(axis=1, keepdims=True)
        self.unit = 2.0 ** max(-900, int(np.frexp(self.size.max())[1]))
        with np.errstate(under="ignore"):
            points /= self.unit
            self.size /= self.unit
        self._rounding = self._rounding_of(abs(centres.T).max(axis=1)[None])
        if surplus is not None:
            self._rounding += self._scaled(surplus)

        radii = self._scaled(radii)
        self.least, self.most = radii.min(axis=1, keepdims=True), radii.max(axis=1, keepdims=True)
        self.least[(self.most == np.inf) & (self.least < np.inf)] = 0  # It may have one end.
        excess: Floats | None = np.minimum(radii, HUGE) - np.minimum(self.least, HUGE)
        spread = np.minimum(self.most, HUGE) - np.minimum(self.least, HUGE)
        if (spread <= self._rounding + 2.0**-40).all():  # The radii differ only as if by rounding.
            excess, self._rounding = None, self._rounding + spread

        features = [points] if excess is None else [points, excess]
        if grouping is not None:
            usual = np.ptp(np.quantile(points[:, :: max(1, n // 256)], [0.05, 0.95], axis=1), 0)
            features.append(grouping[None] * (usual.sum() / 4))
        self.order = _kd_order(np.vstack(features))
        self.place = np.empty(n, np.intp)
        self.place[self.order] = np.arange(n)
        self.dtype: type[np.floating[Any]] = (
            np.float32 if self._float32_will_do(points) else np.float64
        )
        self.epsilon = float(np.finfo(self.dtype).eps)
        self.error = self._relative_error(self.epsilon)
        self._leaves = -(-n // FAN)
        self._measure(points.astype(self.dtype), excess)
        self._link()

    def _scaled(self, radii: Floats) -> Floats:
        with np.errstate(over="ignore", under="ignore"):
            return np.divide(self.stretch.radii(radii).T, self.unit, order="C")

    def _rounding_of(self, centres: Floats) -> Floats:
        """Bounds the float64 errors in making centres and radii of boxes, and stretching them."""
        with np.errstate(under="ignore"):
            return self._scaled(abs(centres) * (8 * (centres.shape[1] + 2) * EPSILON) + 1e-307)

    def _relative_error(self, epsilon: float) -> float:
        """The rule's own error, and that of `norm` and of the gaps in this precision."""
        d = len(self.origin)
        return 2 * self.metric.key_error(d) + 2 * (self.norm.key_error(d) / EPSILON + 16) * epsilon

    def _float32_will_do(self, points: Floats) -> bool:
        """It is quicker, unless it blurs the rows of a typical leaf. No proof rests on this."""
        leaves = self.order[: len(self.order) // FAN * FAN].reshape(-1, FAN)
        sample = points[:, leaves[:: max(1, len(leaves) // 64)]]
        extents = np.ptp(sample, axis=2).sum(axis=0)
        blurred = (extents > 0) & (extents < 2.0**-15 * abs(sample[..., 0]).sum(axis=0) + 2.0**-45)
        return 4 * blurred.sum() <= blurred.size and self._relative_error(2.0**-23) < 2.0**-10

    def _measure(self, points: Lengths, excess: Floats | None) -> None:
        lo, hi = (self.levels(points, join, np.nan) for join in (np.fmin, np.fmax))
        self.centres, self.extents = lo, np.zeros_like(lo)
        above = np.s_[:, self._leaves :]
        half = (hi[above] - lo[above]) / 2
        self.centres[above] += half
        # The margin covers the rounding of a node's centre and extent, and of sums with them.
        self.extents[above] = half + 16 * self.epsilon * (abs(self.centres[above]) + half)
        self.outer, self.inner = self.extents, None
        if excess is not None:
            self.inner = self.levels(excess.astype(self.dtype), np.fmin, np.nan)
            self.outer = self.extents + self.levels(excess.astype(self.dtype), np.fmax, np.nan)

    def _link(self) -> None:
        """Each level's entries stand for the nodes of the level below, and a last for the root."""
        nodes, count, start = [], self._leaves, 0
        while count > 1:
            parents = -(-count // FAN)
            nodes.append(start + np.arange(parents * FAN))
            start, count = start + count, parents
        self._node_of, self._first_node = np.concatenate([*nodes, [start]]), self._leaves * FAN
        self.root = self._first_node + len(self._node_of) - 1
        self.entry_bits = self.root.bit_length()
        self.query_shift = 31 + self.entry_bits
        self.batch = min(4096, 2 ** (63 - self.query_shift))
        """The most queries in one search."""

    def levels(self, values: NDArray[Any], join: np.ufunc, blank: float) -> NDArray[Any]:
        """A value for each entry, (..., nodes, FAN), from the rows' `values`, (..., n)."""
        levels: list[NDArray[Any]] = []
        level = values.take(self.order, axis=-1)
        while not levels or levels[-1].shape[-2] > 1:
            filling = np.full((*level.shape[:-1], -level.shape[-1] % FAN), blank, level.dtype)
            level = np.concatenate([level, filling], axis=-1)
            levels.append(level.reshape(*level.shape[:-1], -1, FAN))
            for _ in range(FAN.bit_length() - 1):  # Quicker than reducing short rows.
                level = join(level[..., ::2], level[..., 1::2])
        return np.concatenate(levels, axis=-2)

    def queries(self, centres: Floats, radii: Floats) -> Queries:
        """The boxes `centres` ± `radii`, both (m, d), made ready for searching.

        Let u be the precision's epsilon. A computed gap takes under eight roundings, each of at
        most u·(|q| + |x| + r), for centres q and x. Since |x| ≤ |q| + r + the true gap, it errs by
        at most 16u·(|q| + r) + 8u·gap. By the triangle inequality, a length errs by at most the
        length of the first terms, which is the blur, plus a share of itself. 2⁻⁶⁰ in each column
        covers underflow.
        """
        length = self.norm.length
        with np.errstate(all="ignore"):
            points = (self.stretch.points(centres).T - self.origin) / self.unit
            rounding = self._rounding_of(centres) + self._rounding + 2.0**-60
            own = self._scaled(radii)
            sizes, radii = abs(points) + own + self.most, np.minimum(own + self.least, HUGE)
            blur = length(16 * self.epsilon * sizes + rounding)
            blur[~(sizes.max(axis=0) < HUGE)] = np.inf
            sure_radii = np.maximum(radii * (1 - 2 * self.error) - rounding, 0)
            most_near = length(np.maximum(abs(points) + self.size + rounding - sure_radii, 0))
            covers = most_near <= length(sure_radii) * (1 - 2 * self.error)
        tiled = self._tiled(radii)
        shared = tiled[:, :1, :1]
        return Queries(
            self._tiled(points), shared if (tiled == shared).all() else tiled, blur, covers
        )

    def _tiled(self, values: Floats) -> Lengths:
        with np.errstate(under="ignore"):
            return values.clip(-HUGE, HUGE).astype(self.dtype)[..., None].repeat(FAN, axis=2)

    def near(self, boxes: Queries, queries: Indices, nodes: Indices) -> Lengths:
        """The near of each entry of each node, from the query that is paired with it."""
        gaps, radii = self._gaps(boxes, queries, nodes), self.outer.take(nodes, axis=1)
        radii += boxes.radii_of(queries)
        return self.norm.length(_excess(gaps, radii))

    def far(self, boxes: Queries, queries: Indices, nodes: Indices) -> Lengths:
        """As `near`."""
        gaps = self._gaps(boxes, queries, nodes)
        if nodes.max() >= self._leaves:  # Else the entries are rows, which have no extent.
            gaps = _excess(gaps, self.extents.take(nodes, axis=1))
        gaps += boxes.radii_of(queries)
        if self.inner is not None:
            gaps += self.inner.take(nodes, axis=1)
        return self.norm.length(gaps)

    def _gaps(self, boxes: Queries, queries: Indices, nodes: Indices) -> Lengths:
        gaps = self.centres.take(nodes, axis=1)
        gaps -= boxes.centres.take(queries, axis=1)
        return np.abs(gaps, out=gaps)

    def pack(self, queries: Indices, scores: Scores | int, entries: Indices | int) -> Packed:
        return (queries.astype(np.int64, copy=False) << 31 | scores) << self.entry_bits | entries

    def unpack(self, packed: Packed) -> tuple[Indices, Scores, Indices]:
        rest = packed >> self.entry_bits
        return rest >> 31, rest & (2**31 - 1), packed & (2**self.entry_bits - 1)

    def search(self, queries: Indices, goal: Goal) -> None:
        """Open nodes until none matters.

        In each round every query opens its best few, and the rest wait. Their children come next,
        so that rows are reached early: what they show makes most of the waiting nodes needless.
        """
        ready, width = self.pack(queries, 0, self.root), FIRST_WIDTH
        waiting: list[Packed] = []
        while ready.size:
            ready.sort()
            now = firsts(ready >> self.query_shift, int(width))
            waiting.append(ready.compress(~now))
            queries, entries, scores, lengths = self._open(ready.compress(now), goal)
            is_row = entries < self._first_node
            rows, nodes = np.flatnonzero(is_row), np.flatnonzero(~is_row)
            if rows.size:
                goal.record(queries[rows], entries[rows], scores[rows], lengths[rows])
            ready, width = (
                self.pack(queries[nodes], scores[nodes], entries[nodes]),
                min(width * WIDENING, 2**30),
            )
            if rows.size >= nodes.size:
                ready, waiting = np.concatenate([ready, *waiting]), []
                ready, width = ready.compress(goal.still_matters(ready)), width * WIDENING**3

    def _open(self, chosen: Packed, goal: Goal) -> tuple[Indices, Indices, Scores, Lengths]:
        """The children that may matter, each with its query, its score and its length."""
        queries, _, entries = self.unpack(chosen)
        nodes, found = self._node_of[entries - self._first_node], []
        leaves_first = np.argsort(nodes >= self._leaves, kind="stable")  # `far` is quicker on them.
        queries, nodes = queries[leaves_first], nodes[leaves_first]
        with np.errstate(under="ignore", invalid="ignore"):
            for part in chunks(len(nodes), max(32, CHUNK_CELLS // (FAN * len(self.origin)))):
                matters, scores, lengths = goal.assess(queries[part], nodes[part])
                cells = np.flatnonzero(matters)
                found.append((cells + part.start * FAN, scores.take(cells), lengths.take(cells)))
        cells, scores, lengths = map(np.concatenate, zip(*found, strict=True))
        pairs = cells >> (FAN.bit_length() - 1)
        return queries[pairs], cells + (nodes[pairs] - pairs) * FAN, scores, lengths


def firsts(groups: NDArray[Any], count: int) -> Mask:
    """In the sorted array `groups`, the first `count` places of each value."""
    first = np.ones(len(groups), bool)
    first[count:] = groups[count:] != groups[: max(0, len(groups) - count)]
    return first


def _excess(gaps: Lengths, allowed: Lengths) -> Lengths:
    """max(gaps − allowed, 0), in place. NumPy's maximum is slow with a plain 0."""
    return np.subtract(np.maximum(gaps, allowed, out=gaps), allowed, out=gaps)


def _kd_order(points: Floats) -> Indices:
    """The points, (d, n), so ordered that each aligned run of 2ʲ ≥ FAN is a cell of a k-d tree."""
    n = points.shape[1]
    order, size = np.arange(n), 2 ** (n - 1).bit_length()
    while size > FAN:
        whole = n // size * size
        for cells in (order[:whole].reshape(-1, size), order[None, whole:]):
            if cells.size and cells.shape[1] > size // 2:
                sample = points.take(cells[:, :: max(2, size // 32)].T, axis=1)
                widest = (sample.max(axis=1) - sample.min(axis=1)).argmax(axis=0)
                places = np.argpartition(points.take(cells + n * widest[:, None]), size // 2)
                cells[...] = cells.take(places + size * np.arange(len(cells))[:, None])
        size //= 2
    return order
