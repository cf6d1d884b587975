"""The real points that are found for the goals.

A goal is to make the mean of some values, at the k rows nearest to a query, as large as the query's
region allows. With the targets as values that is a regressor's highest answer, and with their
negatives its lowest. With 1 for one class and −1 for another, it is the first one's lead.
"""

import numpy as np

from interval._core.possible_sets import richest_set
from knn.core import Floats, Indices, Mask

from ..._parallel.runner import checkpoint
from ..ascent import TINY, Smoothed, mean_weights
from ..candidates import Case
from ..tasks import Goals
from .regions import Regions

STEPS = 12
"""Tuned: of one climb."""

SOFTNESS = (0.5, 0.1)
"""Tuned: for a bold and then a fine climb, the smoothing as a share of the region's size."""

CLOSE = 1e-9
"""Tuned: distances, or means, that differ by less than this share count as equal."""

ROUNDING = 1e-14
"""Tuned: about the relative error of a mean in floats."""


class Extremes:
    """The best point so far for each goal. `case` and `regions` have one test row for each.

    Once the query is fixed, the best places for the rows follow: as near as can be for a richest
    possible set, and as far as can be for all others. All this is in floats. It finds witnesses
    and says when to stop refining, but no bound rests on it.

    If only the test rows' largest errors are wanted, `worst` keeps the largest found for each so
    far, and `owners` has each goal's place in it. A goal that cannot pass that is left alone.
    """

    def __init__(
        self, case: Case, regions: Regions, goals: Goals, worst: Floats | None, owners: Indices
    ) -> None:
        self.case, self.regions, self.worst, self._harm = case, regions, worst, goals.harm
        self.values, self.is_vote = values, _ = goals.values, goals.is_vote
        self._owners = owners
        rows, unit = case.distances.rows, case.distances.unit
        self._gaps = (regions.centres.mid.T[..., None] - rows.mid) / unit
        self._radii = rows.rad / unit
        self._slack = CLOSE * np.ptp(values, axis=1) + ROUNDING * abs(values).max(axis=1)
        self.points = np.zeros(regions.radii.shape)
        """The offsets of the best point of each region."""
        self.reached = np.full(len(values), -np.inf)
        """The mean there. A model may break a tie either way, so it counts as halfway between."""
        self._luckiest = self.reached.copy()
        """The largest mean seen, if ties fall the best way. No bound can be lower."""
        self.offer(np.arange(len(values)), self.points)

    def floor(self, which: Indices) -> Floats:
        """The level under which a bound is of no further interest."""
        return np.maximum(self.reached[which], 0 if self.is_vote else -np.inf)

    def _is_wanted(self, which: Indices, bounds: Floats) -> Mask | bool:
        return self.worst is None or self._harm(which, bounds) > self.worst[self._owners[which]]

    def may_rise(self, which: Indices, bounds: Floats) -> Mask:
        """Whether the `bounds` of the goals `which` leave room for a point that is of use."""
        reached = self.reached[which]
        has_room = self._is_wanted(which, bounds) & (bounds > reached + self._slack[which])
        return has_room & (bounds >= 0) & (reached <= 0) if self.is_vote else has_room

    def may_fall(self, which: Indices, bounds: Floats) -> Mask:
        """Whether the points leave room for a lower bound that is of use."""
        least = self._luckiest[which] + self._slack[which]
        return self._is_wanted(which, bounds) & (
            (bounds >= 0) & (least < 0) if self.is_vote else bounds > least
        )

    def _gaps_at(self, which: Indices, points: Floats) -> Floats:
        shifts = self.regions.take(which).shifts(points) / self.case.distances.unit
        return self._gaps[:, which] + shifts.T[..., None]

    def _moves(self, which: Indices, gaps: Floats) -> tuple[Floats, Floats]:
        """The shifts that bring each row nearest to the query, and that take it farthest."""
        metric, radii = self.case.distances.metric, self._radii[:, which]
        towards = gaps if metric.monotone else metric.gradient(gaps, np.ones(1))
        return np.copysign(np.minimum(abs(gaps), radii), towards), -np.copysign(radii, towards)

    def _arranged(self, which: Indices, points: Floats) -> tuple[Floats, Indices]:
        """The rows' distances in their best places, and the columns of the richest set."""
        gaps = self._gaps_at(which, points)
        near, far = (self.case.distances.metric.length(gaps - s) for s in self._moves(which, gaps))
        chosen = richest_set(np.minimum(near, far), far, self.values[which], self.case.k)
        np.put_along_axis(far, chosen, np.take_along_axis(near, chosen, 1), 1)
        return far, chosen

    def _mean(self, which: Indices, distances: Floats, chosen: Indices) -> Floats:
        case, values = self.case, self.values[which[:, None], chosen]
        lengths = np.take_along_axis(distances, chosen, 1) * case.distances.unit
        distances, members = case.distances.metric.distance(lengths), np.ones(chosen.shape)
        return (mean_weights(distances, members, case.k, case.weights) * values).sum(1)

    def offer(self, which: Indices, points: Floats) -> None:
        """Keep each of `points` that is the best yet for its goal. Goals may repeat."""
        distances, chosen = self._arranged(which, points)
        values = self.values[which]
        handicaps = CLOSE * values / (abs(values).max(axis=1, keepdims=True) + TINY)
        unlucky = np.argsort(distances * (1 + handicaps))[:, : self.case.k]
        lucky = self._mean(which, distances, chosen)
        np.maximum.at(self._luckiest, which, lucky)
        means = (lucky + self._mean(which, distances, unlucky)) / 2
        means[abs(means) < self._slack[which]] = 0  # A tied vote stays one.
        order = np.lexsort((-means, which))
        best = order[np.diff(which[order], prepend=-1) > 0]
        best = best[means[best] > self.reached[which[best]]]
        self.reached[which[best]], self.points[which[best]] = means[best], points[best]
        if self.worst is not None:
            np.fmax.at(self.worst, self._owners[which[best]], self._harm(which[best], means[best]))

    def climb(self, bounds: Floats) -> None:
        """Look for better points wherever the `bounds` leave room for them."""
        for softness in SOFTNESS:
            which = np.flatnonzero(self.may_fall(np.arange(len(bounds)), bounds))
            if which.size:
                self.offer(which, self._climbed(which, softness))

    def _climbed(self, which: Indices, softness: float) -> Floats:
        """The highest points on a walk of Frank–Wolfe steps up the smoothed rule."""
        case, regions, values = self.case, self.regions.take(which), self.values[which]
        metric = case.distances.metric
        edge = softness * metric.length(case.distances.queries.rad[:, which] / case.distances.unit)
        points, threshold = self.points[which], self.reached[which, None]
        best, highest = points.copy(), np.full(len(which), -np.inf)
        for step in range(STEPS):
            checkpoint()
            gaps = self._gaps_at(which, points)
            gaps -= np.where(values > threshold, *self._moves(which, gaps))
            distances = metric.length(gaps)
            height = self._mean(which, distances, np.argsort(distances)[:, : case.k])
            better = height >= highest
            best[better], highest[better] = points[better], height[better]
            smoothed = Smoothed.of(distances, case.k, edge * 0.8**step)
            threshold, pulls = smoothed.threshold(values), smoothed.attraction(values)
            pulls /= abs(pulls).max(axis=1, keepdims=True) + TINY
            uphill = -(metric.gradient(gaps, distances) * pulls).sum(axis=2)
            points = points + (regions.shape.farthest(regions.pull_back(uphill.T)) - points) * 2 / (
                step + 2
            )
        return best

    def row_offsets(self) -> Floats:
        """Where each candidate lies in its box at each goal's best point, (m, w, d)."""
        which = np.arange(len(self.points))
        closer, shifts = self._moves(which, self._gaps_at(which, self.points))
        chosen = which[:, None], self._arranged(which, self.points)[1]
        shifts[:, *chosen] = closer[:, *chosen]
        return (shifts / np.maximum(self._radii, TINY)).transpose(1, 2, 0)
