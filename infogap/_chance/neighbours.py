"""The k nearest rows in many draws of one table, from one list of near rows for each query.

A row that is not listed lies, at rest, beyond the last one that is. By the triangle inequality a
draw brings it nearer by no more than the two have moved. If it still lies beyond the k-th listed
row, the list has served. Otherwise the query gets a longer one, as long as that pays.
"""

from typing import NamedTuple

import numpy as np

from knn.core import Floats, Indices, Mask, Metric, chunks
from knn.shortlist import Memory

CELLS = 2**17
"""Tuned: the gaps that are held at once."""

SPARE_ROWS = 12
"""Tuned: a first list has 2k rows and this many more."""

GAPS_PER_QUERY = 1500
"""Tuned: lists that would take more gaps than this, on average, cost more than a new search."""

KEPT_ROWS = 2**25
"""Tuned: the most entries in lists of one length that stay in memory."""

NEARLY_TIED = 1e-6
"""Distances that differ by less than this share may be ranked either way in a model's floats."""


class Nearest(NamedTuple):
    """For each draw and query."""

    rows: Indices
    lengths: Floats
    is_clear: Mask
    """Whether these k rows are the neighbours, however a model rounds and breaks ties."""


class Lists:
    """The training rows `X` and the `queries` at rest. Each query leaves out its `own` row."""

    def __init__(
        self, X: Floats, queries: Floats, own: Indices | None, metric: Metric, k: int
    ) -> None:
        self.X, self.queries, self.own, self.metric, self.k = X, queries, own, metric, k
        self._memory = Memory(X, metric, "auto")
        self._kept: dict[int, tuple[Indices, Floats]] = {}
        self._available = len(X) - (own is not None)

    def _listed(self, some: Indices, width: int) -> tuple[Indices, Floats]:
        """The nearest rows at rest, and a distance within which no other row lies."""
        queries, own = self.queries[some], None if self.own is None else self.own[some]
        rows = self._memory.nearest_rows(queries, width, own)
        if width == self._available:
            return rows, np.full(len(some), np.inf)
        return rows, self.metric.length((queries - self.X[rows[:, -1]]).T)

    def _list_of(self, some: Indices, width: int) -> tuple[Indices, Floats]:
        """A length of list that many queries need is made for all of them, and kept."""
        count = len(self.queries)
        if width not in self._kept and 4 * len(some) > count and count * width <= KEPT_ROWS:
            self._kept[width] = self._listed(np.arange(count), width)
        if width not in self._kept:
            return self._listed(some, width)
        rows, beyond = self._kept[width]
        return rows[some], beyond[some]

    def nearest(self, X: Floats, queries: Floats) -> Nearest:
        """In each draw of `queries`, (draws, m, d), and of `X`, which may have only one."""
        X, queries = (np.ascontiguousarray(np.moveaxis(table, 2, 0)) for table in (X, queries))
        moved = self.metric.length(queries - self.queries.T[:, None])
        moved += self.metric.length(X - self.X.T[:, None]).max(axis=1, keepdims=True)
        # A model that expands the square of a distance errs by a share of the rows' own lengths.
        blur = 1e-13 * self.metric.length(queries) ** 2
        shape = (*moved.shape, self.k)
        found = Nearest(np.zeros(shape, np.intp), np.ones(shape), np.zeros(moved.shape, bool))
        pending, width = np.arange(len(self.queries)), min(2 * self.k + SPARE_ROWS, self._available)
        while 0 < len(pending) * width * len(X) <= GAPS_PER_QUERY * len(self.queries):
            rows, beyond = self._list_of(pending, width)
            has_served = np.empty(len(pending), bool)
            for part in chunks(len(pending), CELLS // (len(moved) * rows.shape[1] * len(X))):
                some = pending[part]
                gaps = queries[:, :, some, None] - X.take(rows[part], axis=2)
                places, lengths, following = self._ranked(self.metric.key(gaps))
                found.rows[:, some] = np.take_along_axis(rows[None, part], places, 2)
                found.lengths[:, some] = lengths
                reach = np.sqrt((lengths[..., -1] * (1 + NEARLY_TIED)) ** 2 + blur[:, some])
                is_complete = reach < beyond[part] - moved[:, some]
                found.is_clear[:, some] = is_complete & (reach < following)
                has_served[part] = is_complete.all(axis=0)
            pending, width = pending[~has_served], min(3 * rows.shape[1], self._available)
            if width == rows.shape[1]:  # Every row was listed, so the rest have overflowed.
                break
        return found

    def _ranked(self, keys: Floats) -> tuple[Indices, Floats, Floats]:
        """The places and the distances of the k nearest, in order, and the next one's distance.

        Sorting values is several times quicker than sorting places, so each key carries its place
        in its last bits. That changes it by far less than `NEARLY_TIED`.
        """
        k, width = self.k, keys.shape[-1]
        bits = (1 << width.bit_length()) - 1
        marked = keys.view(np.int64) & ~bits | np.arange(width)
        marked.view(float).sort()
        lengths = self.metric.root((marked[..., : k + 1] & ~bits).view(float))
        following = lengths[..., k] if k < width else np.full(keys.shape[:-1], np.inf)
        return marked[..., :k] & bits, lengths[..., :k], following
