"""Complete shortlists: for each query, every row that can be among its k nearest, and a few more.

A row or a query may lie anywhere within its *reach* of its centre. So the distance between them is
that between their centres, give or take both reaches. A search over the centres finds k rows, and
with the reaches added, their distances give a limit within which k rows are certain to lie. A row
that is beyond this limit even with the reaches taken off is never a neighbour. The search lists
rows from the nearest on, so a list is complete as soon as it ends in such a row. The rule gives
the same answer on a complete list as on all the rows.

The searches know three metrics. Under any other, they run on *stretched* points with the metric's
`stand_in`, and the limit is widened by the factor by which the two metrics can disagree.
"""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ..core.chunks import chunks
from ..core.kinds import EPSILON, Floats, Indices, ends, is_interval
from ..core.metric import Metric
from ..core.minkowski import Euclidean, Searchable
from ..search import Builder, Search
from ..search.base import with_margin
from .blocks import BLOCK_CELLS, alike
from .box_search import BoxSearch
from .boxes import FloatBoxes, Stretch, by_column, grown
from .duplicates import Groups, groups_if_common
from .plan import Plan, rows_within

FAR = 2.0**300
"""Queries are drawn in to this, so that no square overflows. From there all rows are equally far,
within the search's margin, so all are listed."""

BOUNDLESS = 1e300
"""A longer reach counts as this one, which already spans all the rows and queries."""

MOST_TIERS = 8
"""A *tier* is a set of rows of like reach, with a search of its own. Tuned."""


class Shortlist(NamedTuple):
    queries: Indices
    """Which queries it is for, (m,)."""
    rows: Indices
    """Their candidates, (m, w)."""
    counts: Indices | None
    """How many identical rows each candidate stands for, or None if each stands for itself."""
    complete: bool = True
    """Whether it holds every row that can be a neighbour, roughly nearest first."""


class Index:
    """Searches over the centres of `rows`, or of `only` some of them.

    If those stand for identical rows that are left out, `counts` says for each row how many.
    """

    def __init__(
        self,
        rows: FloatBoxes,
        metric: Metric,
        build: Builder,
        only: Indices | None = None,
        counts: Indices | None = None,
    ) -> None:
        self.rows, self.metric, self.build, self.counts = rows, metric, build, counts
        self.size, self.columns = len(rows.centres if only is None else only), rows.centres.shape[1]
        stand_in, self.disagreement = metric.stand_in(self.columns) or (Euclidean(), np.inf)
        self.stand_in, self.stretch = cast(Searchable, stand_in), Stretch(metric)
        size = max(rows.centres.max(), -rows.centres.min())
        self.unit = 1.0 if size == 0 or 2.0**-60 < size < 2.0**60 else 2.0 ** int(np.frexp(size)[1])
        """1 for ordinary data, and otherwise a power of two near their size."""

        centres = self._scaled(rows.centres)
        reaches, rates = self._reaches_at(rows, 0), self.reach_of(rows.rates)
        if metric.stretch is not None:
            reaches = reaches + self._blur(abs(centres).max(axis=0, keepdims=True))
            centres = self.stretch.points(centres)
        self.tiers = _tiers(centres, only, reaches, rates)
        self.searches = [build(centres[tier], self.stand_in) for tier in self.tiers]
        self._reaches, self._rates = self._widest(reaches), self._widest(rates)
        self.box_searches: dict[object, BoxSearch] = {}
        """Where a `Sieve` keeps its search, for other sieves over the same boxes."""

    @property
    def search(self) -> Search:
        """That of the narrowest rows, which is usually the only one."""
        return self.searches[0]

    def check_exact(self) -> None:
        if not self.search.exact:
            raise ValueError(
                "search must be exact on interval data, or nothing is guaranteed. If yours never "
                "misses a row, say so with `exact = True` in its class"
            )

    def growing(self, rates: Floats) -> "Index":
        """The same rows at other rates. The searches are shared, unless cells have their own."""
        rows = self.rows.growing(rates)
        if rows.per_cell or self.rows.per_cell:
            return Index(rows, self.metric, self.build)
        other = copy.copy(self)
        other.rows, other._rates = rows, self._widest(self.reach_of(rows.rates))
        return other

    @cached_property
    def copies(self) -> Groups | None:
        """The groups of rows that are the same box at every α, if those are common."""
        rows = self.rows
        if rows.has_width and not is_interval(rows.values):
            return None  # Exact numbers may differ in digits that their centres lack.
        rest = [*ends(rows.values)] if is_interval(rows.values) else []
        return groups_if_common(rows.centres, *rest, rows.rates if rows.per_cell else None)

    def reach_of(self, radii: Floats | None) -> Floats:
        """How far each box, given by the radii of its columns, extends from its centre."""
        if radii is None:
            return np.zeros(1)
        parts = chunks(len(radii), BLOCK_CELLS // self.columns)
        return np.concatenate([self._extent(self._scaled(radii[part])) for part in parts])

    def _reaches_at(self, boxes: FloatBoxes, alpha: float) -> Floats:
        if boxes.radii is not None or not boxes.has_width:
            return self.reach_of(boxes.radii_at(alpha))
        return np.concatenate([self.reach_of(part.radii_at(alpha)) for _, part in boxes.in_parts()])

    def _scaled(self, table: Floats) -> Floats:
        if self.unit == 1:
            return table
        with np.errstate(over="ignore", under="ignore"):
            return table / self.unit

    def _extent(self, radii: Floats) -> Floats:
        with np.errstate(over="ignore", under="ignore"):
            lengths = self.stand_in.length(by_column(self.stretch.radii(radii)))
            return np.fmin(with_margin(lengths)[1], BOUNDLESS)

    def _blur(self, points: Floats) -> Floats:
        """How far rounding can move each point as it is stretched. This adds to its reach."""
        with np.errstate(under="ignore"):
            blur = self._extent(abs(points) * ((self.columns + 2) * EPSILON))
        # A slight stretch could bring a query that was drawn in to `FAR` back among the rows.
        return np.where(abs(points).max(axis=1) < FAR, blur, BOUNDLESS)

    def _widest(self, reaches: Floats) -> Floats:
        """The largest in each tier, of a reach for each row or of one for all."""
        return np.array([reaches[tier if len(reaches) > 1 else 0].max() for tier in self.tiers])

    def shortlists(
        self,
        queries: FloatBoxes,
        k: int,
        own: Indices | None,
        alpha: float = 0,
        most: int | None = None,
    ) -> Iterator[Shortlist]:
        """Complete lists at α that cover each query once, in blocks of bounded size.

        `own` names the row that each query must leave out, or the row that stands for it. If lists
        of `most` rows seem too short for a query, or for most of the queries, those get none.
        """
        centres = np.maximum(np.minimum(self._scaled(queries.centres), FAR), -FAR)
        reaches, row_reaches, spare = np.zeros(len(centres)), self._reaches, int(own is not None)
        if self.metric.stretch is not None:
            reaches, centres = self._blur(centres), self.stretch.points(centres)
        if alpha or queries.has_width:
            reaches = reaches + self._reaches_at(queries, alpha)
            row_reaches = np.fmin(grown(row_reaches, self._rates, alpha), BOUNDLESS)
        plan = Plan(len(centres), k + spare + 1, self.size, most or self.size)
        for some, width in plan:
            points = centres.take(some, axis=0)
            rows, least, limit = self._ask(points, row_reaches, k + spare, width)
            limit += 2 * reaches[some]
            needed = (least <= limit[:, None]).sum(axis=1)
            complete = needed < width + (width == self.size)  # A list of all rows is complete.
            if plan.new.size or np.count_nonzero(complete) < len(some):
                short = np.flatnonzero(~complete)
                guesses = rows_within(limit[short], least[short], self.columns, self.size)
                plan.learn(some, needed, short, guesses)
                some, rows, needed = some[complete], rows[complete], needed[complete]
            for block in alike(needed, self.columns):
                listed = rows[block, : needed[block[-1]] + spare]
                yield self._without(None if own is None else own[some[block]], some[block], listed)

    def _ask(
        self, centres: Floats, reaches: Floats, k: int, width: int
    ) -> tuple[Indices, Floats, Floats]:
        """For each of m points: `width` rows and their `least` distances, (m, width), and a limit.

        Wherever the rows lie within the `reaches` of their tiers, a row can be among the k nearest
        only if its least distance is within the limit. The least distances ascend, and no row that
        is missing has a smaller one than the last. The shortest reach is added to the limit and
        not taken off the distances, which leaves them fit for guessing how they go on.
        """
        found, shortest = [], min(reaches.tolist())
        for search, tier, reach in zip(self.searches, self.tiers, reaches.tolist(), strict=True):
            low, high, rows = search.bounds(centres, min(width, len(search.X)))
            least = low / self.disagreement - (reach - shortest)
            found.append((rows if isinstance(tier, slice) else tier[rows], least, high, reach))
        rows, least, high, reach = found[0]
        if len(found) > 1:
            rows, least = (np.hstack([part[i] for part in found]) for i in (0, 1))
            order = np.argsort(least, kind="stable")[:, :width]
            rows, least = (np.take_along_axis(part, order, 1) for part in (rows, least))
            kth = np.sort(np.hstack([high[:, :k] + reach for *_, high, reach in found]))[:, k - 1]
        elif self.counts is None:
            kth = high[:, k - 1] + reach
        else:
            place = (self.counts[rows].cumsum(axis=1) < k).sum(axis=1)
            kth = high[np.arange(len(rows)), place] + reach
        return rows, least, kth + shortest

    def _without(self, own: Indices | None, queries: Indices, rows: Indices) -> Shortlist:
        """The list without each query's own row. If that is not on it, a spare last row goes."""
        counts = None if self.counts is None else self.counts[rows]
        if own is None:
            return Shortlist(queries, rows, counts)
        is_own = rows == own[:, None]
        if counts is not None:
            return Shortlist(queries, rows, counts - is_own)
        is_own[:, -1] = True
        kept = np.arange(rows.shape[1]) != is_own.argmax(axis=1, keepdims=True)
        return Shortlist(queries, rows[kept].reshape(len(rows), -1), None)


def _tiers(centres: Floats, only: Indices | None, *reaches: Floats) -> list[Indices | slice]:
    """The rows, or `only` some, in groups that are alike by each of the `reaches`.

    A search must allow for the widest of its rows, so a few wide ones get searches of their own.
    """
    sample, levels = slice(None, None, max(1, len(centres) // 256)), np.zeros(1)
    for reach in (each for each in reaches if len(each) > 1):
        negligible = np.ptp(centres[sample], axis=0).max() * 2.0**-20 + 1e-300
        usual = max(2 * np.quantile(reach[sample], 0.75), negligible)
        if reach.max() > usual:
            excess = np.log2(reach.clip(usual)) - np.log2(usual)
            levels = np.maximum(levels, np.ceil(excess / max(1.5, excess.max() / (MOST_TIERS - 1))))
    if not levels.any():
        return [slice(None) if only is None else only]
    rows = np.arange(len(centres)) if only is None else only
    return [rows[levels[rows] == level] for level in np.unique(levels[rows])]
