"""Shortlists: for each query, every row that can be among its nearest, and a few more.

A row or a query may lie anywhere within its *reach* of its centre. So their distance is that of
their centres, give or take both reaches, and a row is never a neighbour if k others are certainly
nearer. The rule gives the same answer on any list that holds all the other rows.

The searches know three metrics. Under any other, they run on *stretched* points with the metric's
`stand_in`, and the shortlist goes further by the factor by which the two can disagree.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from ..core.kinds import EPSILON, Floats, Indices
from ..core.metric import Metric
from ..core.minkowski import Euclidean, Searchable
from ..search import Builder, Search
from ..search.base import with_margin
from .blocks import BLOCK_CELLS, alike

SEARCH_CELLS = 2**18
"""Rows that one call of a search returns, over all its queries. Tuned."""

LENIENCE = 3
"""Among lists that are short enough, a few may be this many times too long. Tuned."""

FAR = 2.0**300
"""Queries are drawn in to this, so that no square overflows. From there all rows are equally far,
within the search's margin, so all are listed."""


class Shortlist(NamedTuple):
    queries: Indices
    """Which queries it is for, (m,)."""
    rows: Indices
    """Their candidates, (m, w), roughly nearest first."""
    counts: Indices | None
    """How many identical rows each candidate stands for, or None if each stands for itself."""
    complete: bool = True
    """Whether it holds every row that can be a neighbour."""


class Reach(NamedTuple):
    """How far things may lie from their centres, in the index's unit."""

    queries: Floats
    tiers: Floats

    def of(self, queries: Indices) -> "Reach":
        return Reach(self.queries[queries], self.tiers)


def unit_of(size: float) -> float:
    """1 for ordinary data, else a power of two near their size."""
    return 1.0 if size == 0 or 2.0**-60 < size < 2.0**60 else 2.0 ** int(np.frexp(size)[1])


class Stretch:
    """A metric's `stretch`. Only ratios of distances matter, so it is scaled to enlarge nothing."""

    def __init__(self, metric: Metric) -> None:
        self.factors = (
            None if metric.stretch is None else metric.stretch / abs(metric.stretch).sum()
        )

    def points(self, points: Floats) -> Floats:
        """The points, (n, d), times a factor for each column, or a matrix."""
        return points if self.factors is None else _times(points, self.factors)

    def radii(self, radii: Floats) -> Floats:
        """Those of the boxes around the stretched boxes."""
        if self.factors is None:
            return radii
        factors, infinite = abs(self.factors), radii == np.inf
        if not infinite.any():
            return _times(radii, factors)
        finite = _times(np.where(infinite, 0, radii), factors)
        return np.where(_times(1.0 * infinite, factors) > 0, np.inf, finite)


def _times(points: Floats, factors: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return points * factors if factors.ndim == 1 else points @ factors.T


class Index:
    """Searches over the centres of the rows.

    `tiers` lists the rows of each search; by default one search has them all. With one tier,
    `counts` may say how many identical rows each of its rows stands for.
    """

    def __init__(
        self,
        centres: Floats,
        metric: Metric,
        build: Builder,
        tiers: list[Indices] | None = None,
        counts: Indices | None = None,
    ) -> None:
        self.metric, self.tiers, self.counts = metric, tiers, counts
        self.unit = unit_of(max(centres.max(), -centres.min()))
        stand_in, self.disagreement = metric.stand_in(centres.shape[1]) or (Euclidean(), np.inf)
        self.stand_in = cast(Searchable, stand_in)
        self.stretch = Stretch(metric)
        with np.errstate(under="ignore"):
            centres = centres if self.unit == 1 else centres / self.unit
        if metric.stretch is not None:
            self._row_blur = self._blur(abs(centres).max(axis=0, keepdims=True))
            centres = self.stretch.points(centres)
        self.searches = [build(part, self.stand_in) for part in self._by_tier(centres)]
        self.size, self.columns = sum(len(search.X) for search in self.searches), centres.shape[1]

    def _by_tier(self, table: Floats) -> list[Floats]:
        return [table] if self.tiers is None else [table[rows] for rows in self.tiers]

    @property
    def search(self) -> Search:
        return self.searches[0]

    def reach_of(self, radii: Floats) -> Floats:
        """How far each box, given by the radii of its columns, extends from its centre."""
        with np.errstate(over="ignore", under="ignore"):
            return self._extent(radii if self.unit == 1 else radii / self.unit)

    def _extent(self, radii: Floats) -> Floats:
        gaps = np.ascontiguousarray(self.stretch.radii(radii).T)
        return with_margin(self.stand_in.length(gaps))[1]

    def _blur(self, points: Floats) -> Floats:
        """How far rounding can move each point as it is stretched."""
        with np.errstate(over="ignore", under="ignore"):
            blur = self._extent(abs(points) * ((points.shape[1] + 2) * EPSILON))
        # A slight stretch could bring a query that was drawn in to `FAR` back among the rows.
        return np.where(abs(points).max(axis=1) < FAR, blur, np.inf)

    def shortlists(
        self,
        centres: Floats,
        k: int,
        reach: Reach | None = None,
        own: Indices | None = None,
        most: int | None = None,
    ) -> Iterator[Shortlist]:
        """Shortlists that cover each query once, in blocks of bounded size.

        `own` names the row that each query must leave out; with `counts`, the one that stands for
        it. If lists of about `most` rows seem too short for a query, or for most, they get none.
        """
        if self.unit != 1 or abs(centres).max() > FAR:
            with np.errstate(over="ignore", under="ignore"):
                centres = (centres / self.unit).clip(-FAR, FAR)
        if self.metric.stretch is not None:
            reach = reach or Reach(np.zeros(len(centres)), np.zeros(len(self.searches)))
            reach = Reach(reach.queries + self._blur(centres), reach.tiers + self._row_blur)
            centres = self.stretch.points(centres)
        spare = int(own is not None)
        for queries, rows in self._blocks(centres, k + spare, spare, reach, most or self.size):
            counts = None if self.counts is None else self.counts[rows]
            if self.tiers is not None and len(self.tiers) == 1:
                rows = self.tiers[0][rows]
            if own is not None:
                rows, counts = _leave_out(own[queries], rows, counts)
            yield Shortlist(queries, rows, counts)

    def _blocks(
        self, centres: Floats, k: int, spare: int, reach: Reach | None, crowd: int
    ) -> Iterator[tuple[Indices, Indices]]:
        """Ask for as many rows as the queries before needed, and again where that is too few.

        A list that lacks some row ends in `spare` rows that it does not need.
        """
        width, start, step = k + 1, 0, 32 if len(centres) > 256 else 256
        order = np.arange(len(centres))
        if reach is not None:
            width += self.search.cheap_rows
        if step < len(centres):  # The first few come from all over.
            order = np.argsort(order % (len(centres) // step) != 0, kind="stable")
        again: dict[int, list[Indices]] = {}
        while start < len(centres) or again:
            if is_new := start < len(centres):
                queries = order[start : start + step]
                start += step
            else:
                width = min(again)
                queries, step = np.concatenate(again.pop(width)), max(1, SEARCH_CELLS // width)
                if len(queries) > step:
                    queries, again[width] = queries[:step], [queries[step:]]
            width = min(width, self.size)
            rows, needed = self._ask(centres[queries], k, width, reach and reach.of(queries))
            if crowd < self.size:
                if is_new and 3 * np.count_nonzero(needed > crowd) > 2 * len(needed):
                    return
                fits = needed <= LENIENCE * crowd
                queries, rows, needed = (part[fits] for part in (queries, rows, needed))
                if not queries.size:
                    continue
            if start < len(centres):
                # With a reach, asking for too many costs little: see `Search.bounds_within`.
                share = self.search.first_try if reach is None else 0.98
                typical, large = np.sort(needed)[[len(needed) // 2, int(len(needed) * share)]]
                is_a_guess = crowd < self.size and typical > 8 * width
                width = max(int(min(large, 4 * typical)), k) + 1
                step = max(1, min(SEARCH_CELLS // width, step // 2 if is_a_guess else 32 * step))
            most, listed = int(needed.max()), rows.shape[1]
            if most >= listed and listed < self.size:
                short = needed >= listed
                wishes = _round_up(needed[short] + 1)
                for wish in np.unique(wishes).tolist():
                    again.setdefault(wish, []).append(queries[short][wishes == wish])
                queries, rows, needed = queries[~short], rows[~short], needed[~short]
            elif most == needed.min() and rows.size * self.columns <= BLOCK_CELLS:
                yield queries, rows[:, : most + spare]
                continue
            for some in alike(needed, self.columns):
                yield queries[some], rows[some, : needed[some[-1]] + spare]

    def _ask(
        self, centres: Floats, k: int, width: int, reach: Reach | None
    ) -> tuple[Indices, Indices]:
        """`width` rows per query, and how many it needs: an estimate where that is all of them."""
        if reach is not None and self.tiers is not None and len(self.tiers) > 1:
            return self._ask_tiers(centres, k, width, reach, self.tiers)
        if reach is None:
            low, high, rows = self.search.bounds(centres, width)
        else:
            slack = 2 * (reach.queries + reach.tiers[0])
            low, high, rows = self._bounds(self.search, centres, width, k, slack)
            high = high + slack[:, None]
        high = high if self.disagreement == 1 else high * self.disagreement
        if self.counts is None:
            return rows, self._needed(low, high[:, k - 1 : k], self.size)
        kth = (self.counts[rows].cumsum(axis=1) < k).sum(axis=1, keepdims=True)
        return rows, self._needed(low, np.take_along_axis(high, kth, axis=1), self.size)

    def _ask_tiers(
        self, centres: Floats, k: int, width: int, reach: Reach, tiers: list[Indices]
    ) -> tuple[Indices, Indices]:
        lows, highs, found = [], [], []
        for search, members, extent in zip(self.searches, tiers, reach.tiers, strict=True):
            slack = 2 * (reach.queries + extent)
            low, high, rows = self._bounds(search, centres, min(width, len(members)), k, slack)
            lows.append(low)
            highs.append(high[:, :k] + extent)
            found.append(members[rows])
        limit = np.sort(np.hstack(highs))[:, k - 1 : k] + 2 * reach.queries[:, None]
        limits = [(limit + extent) * self.disagreement for extent in reach.tiers]
        needed = np.sum(list(map(self._needed, lows, limits, map(len, tiers))), axis=0)
        beyond = np.hstack([low > limit for low, limit in zip(lows, limits, strict=True)])
        order = np.argsort(beyond, kind="stable")[:, :width]
        return np.take_along_axis(np.hstack(found), order, 1), needed

    def _bounds(
        self, search: Search, centres: Floats, width: int, k: int, slack: Floats
    ) -> tuple[Floats, Floats, Indices]:
        if self.disagreement == 1:
            return search.bounds_within(centres, width, k, slack)
        return search.bounds(centres, width)

    def _needed(self, low: Floats, limit: Floats, size: int) -> Indices:
        """How many of `size` rows have `low` within `limit`. If all the listed ones do, an
        estimate that is larger, from how their number has grown with the distance so far."""
        needed, width = (low <= limit).sum(axis=1), low.shape[1]
        if width < size and needed.max() == width:
            short = needed == width
            with np.errstate(all="ignore"):
                last, middle = low[short, -1], low[short, (width - 1) // 2]
                dimension = np.fmin(np.log(2) / np.log(last / middle), self.columns)
                ratio = limit[short, 0] / last
                growth = np.where(ratio > 1.001, 1.2 * ratio**dimension, 3.5)  # Else: a tie.
            needed[short] = np.minimum(width * np.fmin(np.fmax(growth, 1.4), 32), size)
        return needed


def _round_up(widths: Indices) -> Indices:
    """To one of few values, so that many queries can share a call."""
    return np.ceil(1.5 ** np.ceil(np.log(widths + 0.5) / np.log(1.5))).astype(np.intp)


def _leave_out(own: Indices, rows: Indices, counts: Any) -> tuple[Indices, Indices | None]:
    is_own = rows == own[:, None]
    if counts is not None:
        return rows, counts - is_own
    is_own[:, -1] = True  # A query far from its own row has not listed it, and drops the spare.
    kept = np.arange(rows.shape[1]) != is_own.argmax(axis=1, keepdims=True)
    return rows[kept].reshape(len(rows), -1), None
