"""An index over boxes, which may grow with a number α."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.chunks import chunks
from ..core.kinds import Floats, Indices, Numbers, balls, ends, is_interval
from ..core.metric import Metric
from ..search import Builder
from .blocks import BLOCK_CELLS
from .box_tree import BoxTree
from .duplicates import Groups, groups_if_common
from .index import Index, Reach, Shortlist

MOST_TIERS = 8
"""A *tier* is a set of rows of like width, with a search of its own. Tuned."""

ALIKE = 2.0**-40
"""Radii that differ by less than this share of their column's range count as the largest. Tuned."""


class FloatBoxes(NamedTuple):
    """Rows, (n, d), that lie within `radii` + α·`rates` of their `centres`."""

    values: Numbers
    """The rows at α = 0, in their own arithmetic."""
    centres: Floats
    radii: Floats | None
    rates: Floats | None
    """Each has one for each cell, or for each column, (1, d)."""
    surplus: Floats | None = None
    """If the radii have been pooled, the most by which they exceed a row's own, (1, d)."""

    @classmethod
    def of(cls, values: Numbers, rates: Floats | None = None) -> "FloatBoxes":
        return cls(values, *balls(values), None).growing(rates)

    def growing(self, rates: Floats | None) -> "FloatBoxes":
        return self._replace(
            rates=np.atleast_2d(rates) if rates is not None and rates.any() else None
        )

    def pooled(self) -> "FloatBoxes":
        """With one radius for each column, if its radii differ only as if by rounding."""
        if self.radii is None or len(self.radii) == 1:
            return self
        sample = slice(None, None, max(1, len(self.centres) // 256))
        with np.errstate(all="ignore"):
            some, extent = self.radii[sample], np.ptp(self.centres[sample], axis=0)
            spread = np.ptp(some, axis=0, keepdims=True)
            least, most = some.min(axis=0) - 4 * spread, some.max(axis=0) + 4 * spread
            if not (spread <= extent * ALIKE).all():
                return self
        if (self.radii > most).any() or ((least > 0).any() and (self.radii < least).any()):
            return self
        return self._replace(radii=most, surplus=2 * (most - least))

    @property
    def per_cell(self) -> bool:
        return self.rates is not None and len(self.rates) > 1

    def take(self, rows: Indices) -> "FloatBoxes":
        values, centres = (np.take(table, rows, axis=0) for table in self[:2])
        radii, rates = (
            part if part is None or len(part) == 1 else part.take(rows, axis=0)
            for part in (self.radii, self.rates)
        )
        return FloatBoxes(values, centres, radii, rates, self.surplus)

    def radii_at(self, alpha: float) -> Floats:
        radii = np.zeros(self.centres.shape) if self.radii is None else self.radii
        return radii if self.rates is None or not alpha else grown(radii, self.rates, alpha)


def grown(start: Floats, rate: Floats, alpha: float) -> Floats:
    """start + α·rate, where 0·inf is 0. The margins of whatever uses it cover the rounding."""
    with np.errstate(all="ignore"):
        return start + np.where((rate > 0) & (alpha > 0), alpha * rate, 0)


def tiers_by_width(centres: Floats, radii: Sequence[Floats]) -> list[Indices] | None:
    """The rows in groups of like width by all of `radii`, or None if one group will do.

    A search must allow for the widest of its rows, so a few wide ones get searches of their own.
    """
    sample, levels = slice(None, None, max(1, len(centres) // 256)), np.zeros(len(centres), int)
    for radius in radii:
        negligible = np.ptp(centres[sample], axis=0).max() * 2.0**-20 + 1e-300
        usual = max(2 * np.quantile(radius[sample].max(axis=1).clip(max=1e300), 0.75), negligible)
        if min(radius.max(), 1e300) > usual:
            excess = np.log2(radius.max(axis=1).clip(usual, 1e305)) - np.log2(usual)
            levels = np.maximum(levels, np.ceil(excess / max(1.5, excess.max() / (MOST_TIERS - 1))))
    if not levels.any():
        return None
    return [np.flatnonzero(levels == level) for level in np.unique(levels)]


class BoxIndex(Index):
    """An index that knows how far its rows reach. Of `merged` rows it lists only the leaders."""

    def __init__(
        self, rows: FloatBoxes, metric: Metric, build: Builder, merged: Groups | None = None
    ) -> None:
        rows = rows.pooled()
        if merged is None:
            widths = [r for r in (rows.radii, rows.rates) if r is not None and len(r) > 1]
            tiers = tiers_by_width(rows.centres, widths) if widths else None
            super().__init__(rows.centres, metric, build, tiers)
        else:
            super().__init__(rows.centres, metric, build, [merged.leaders], merged.counts)
        self.rows, self.build = rows, build
        self.row_reach, self.row_rate = map(self._reach_of_tiers, (rows.radii, rows.rates))
        self._trees: list[tuple[float, Floats | None, BoxTree]] = []

    def growing(self, rates: Floats) -> "BoxIndex":
        """The same rows at other rates. The searches are shared, unless cells have their own."""
        rows = self.rows.growing(rates)
        if rows.per_cell or self.rows.per_cell:
            return BoxIndex(rows, self.metric, self.build)
        other = copy.copy(self)
        other.rows, other.row_rate = rows, self._reach_of_tiers(rows.rates)
        return other

    def tree(self, alpha: float, grouping: Floats | None) -> BoxTree:
        """Of the rows at α. The last one is kept."""
        for its_alpha, its_grouping, tree in self._trees:
            if its_alpha == alpha and (
                grouping is its_grouping or np.all(grouping == its_grouping)
            ):
                return tree
        self._trees.clear()
        rows = self.rows
        tree = BoxTree(rows.centres, rows.radii_at(alpha), self.metric, grouping, rows.surplus)
        self._trees.append((alpha, grouping, tree))
        return tree

    def _reach_of_tiers(self, radii: Floats | None) -> Floats:
        """The largest reach in each tier, from the radii of each row or those that all share."""
        if radii is None:
            return np.zeros(len(self.searches))
        parts = chunks(len(radii), BLOCK_CELLS // self.columns)
        reaches = np.concatenate([self.reach_of(radii[part]) for part in parts])
        if len(reaches) == 1:
            return reaches.repeat(len(self.searches))
        return np.array([part.max() for part in self._by_tier(reaches)])

    def around(
        self,
        queries: FloatBoxes,
        k: int,
        own: Indices | None,
        alpha: float = 0,
        most: int | None = None,
    ) -> Iterator[Shortlist]:
        """`Index.shortlists` for these queries and rows at α."""
        if queries.radii is None and self.rows.radii is None and not alpha:
            return self.shortlists(queries.centres, k, None, own)
        reaches = (
            self.reach_of(queries.radii_at(alpha)),
            grown(self.row_reach, self.row_rate, alpha),
        )
        reach = Reach(*(np.where(part < 1e300, part, np.inf) for part in reaches))
        return self.shortlists(queries.centres, k, reach, own, most)

    @cached_property
    def copies(self) -> Groups | None:
        """The groups of rows that are the same box at every α, if those are common."""
        rows = self.rows
        if rows.radii is not None and not is_interval(rows.values):
            return None  # Exact numbers may differ in digits that their centres lack.
        rest = [*ends(rows.values)] if is_interval(rows.values) else []
        return groups_if_common(rows.centres, *rest, rows.rates if rows.per_cell else None)
