"""Which sets of interval keys may be the k smallest, and the richest of them.

A set S of k keys may be the k smallest exactly when max of lo over S ≤ min of hi outside S. Sort
the keys by hi. If S holds the first j of them and no longer run, key j's hi is that minimum, the
*threshold*. So S is those j *forced* keys and k − j others, each with lo at most the threshold.
Trying j = 0 … k − 1, each time with the largest values that may join, finds the largest sum.

Every step is monotone, rounding included, so wider arguments never give a smaller sum.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rounding import hardware

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MANY_SETS, GUESSES = 8, 5
"""With more values of j than this, up to so many are tried first, to rule out the rest. Tuned."""

CELLS = 2**15
"""Scores that are sorted at once, so that they stay in the cache. Tuned."""


class Sets(NamedTuple):
    """The possible sets of m problems, with the k keys of least hi in the first k columns."""

    lo: Floats
    thresholds: Floats
    first: Indices
    """The least j whose threshold lets k keys in."""

    @classmethod
    def of(cls, lo: Floats, hi: Floats, k: int) -> tuple["Sets", Indices]:
        """The sets, and the flat indices that put any (m, w) array in the order of their keys."""
        order = _by_hi(hi, k)
        thresholds = np.take(hi, order[:, :k])
        kth_lo = np.partition(lo, k - 1, axis=1)[:, k - 1 : k]
        return cls(np.take(lo, order), thresholds, (thresholds < kth_lo).sum(axis=1)), order

    def select(self, problems: Indices) -> "Sets":
        return Sets(self.lo[problems], self.thresholds[problems], self.first[problems])

    def _thinned(self, scores: Floats) -> tuple["Sets", Floats]:
        """Fewer keys, and their scores, that give the same largest sums.

        Of the keys after the first k, those that may always join set a bar: their k-th best score.
        Keys that do not beat it are replaced by k that just meet it.
        """
        m, k = self.thresholds.shape
        if scores.shape[1] <= 16 * k:  # Tuned.
            return self, scores
        lo, rest = self.lo[:, k:], scores[:, k:]
        standing = np.where(lo <= self.thresholds[np.arange(m), self.first, None], rest, -np.inf)
        standing.partition(-k)
        bar = standing[:, -k, None]
        beat = np.flatnonzero((rest > bar) & (lo <= self.thresholds[:, -1:]))
        problems, columns = np.divmod(beat, rest.shape[1])
        places = 2 * k + np.arange(len(beat)) - np.searchsorted(problems, np.arange(m))[problems]
        few_lo, few = np.full((2, m, places.max(initial=2 * k) + 1), -np.inf)
        few[:, :k], few[:, k : 2 * k] = scores[:, :k], bar
        few_lo[:, :k] = self.lo[:, :k]
        few_lo[problems, places] = lo[problems, columns]
        few[problems, places] = rest[problems, columns]
        return self._replace(lo=few_lo), few

    def _richest(self, scores: Floats, problems: Indices, j: Indices) -> tuple[Floats, Floats]:
        """For each problem and its j, the sum of the richest set, rounded up, and the least score
        among its keys that are not forced."""
        k, scores = self.thresholds.shape[1], scores.take(problems, axis=0)
        may_join = self.lo.take(problems, axis=0) <= self.thresholds[problems, j][:, None]
        forced = np.arange(k) < j[:, None]
        may_join[:, :k] &= ~forced
        joining = np.where(may_join, scores, -np.inf)
        joining.sort()
        chosen = np.where(forced, scores[:, :k], joining[:, -k:])
        chosen.sort()  # The rounding of a sum must depend only on its terms.
        return _sum_up(chosen), joining[np.arange(len(j)), j - k]

    def _ceilings(self, scores: Floats) -> Callable[[Floats], Floats]:
        """From any level λ for each problem to bounds, (m, k), on what `_richest` gives at each j.

        Count each score from λ. A set's sum is at most k·λ, plus all that the keys within its
        threshold have above λ, less what its forced keys lack of λ. Both are running totals in j,
        so one pass bounds every j. The bound is sharp at a j whose least joining score is λ.
        """
        (m, k), width = self.thresholds.shape, scores.shape[1]
        order = np.argsort(np.hstack([self.lo, np.nextafter(self.thresholds, np.inf)]))
        marks = np.flatnonzero(order >= width)
        by_lo = np.hstack([scores, np.full((m, k), -np.inf)]).take(order + row_starts(m, width + k))
        # It covers the rounding here and in `_richest`. Sums of votes have none, and often tie.
        margin = 0 if _are_votes(scores) else (width + 2 * k) * 2.0**-51

        def at(level: Floats) -> Floats:
            level = level[:, None]
            above = np.maximum(by_lo - level, 0).cumsum(axis=1).take(marks).reshape(m, k)
            lacking = np.zeros((m, k))
            np.maximum(level - scores[:, : k - 1], 0).cumsum(axis=1, out=lacking[:, 1:])
            return k * level + above - lacking + margin * (k * abs(level) + above + lacking)

        return at

    def _sums(self, scores: Floats) -> Floats:
        """The largest sum for each j, (m, k), or −inf where another j is known to do as well."""
        (m, k), (sets, scores) = self.thresholds.shape, self._thinned(scores)
        sums, untried = np.full((m, k), -np.inf), np.arange(k) >= self.first[:, None]
        if np.count_nonzero(untried) > max(MANY_SETS * m, 256):
            with np.errstate(all="ignore"):
                ceilings, hopes = sets._ceilings(scores), np.where(untried, np.inf, -np.inf)
                everyone, j = np.arange(m), (3 * self.first + k) // 4
                for _ in range(GUESSES):
                    sums[everyone, j], level = sets._richest(scores, everyone, j)
                    hopes = np.fmin(hopes, ceilings(level))
                    hopes[everyone, j] = -np.inf
                    untried = hopes > sums.max(axis=1, keepdims=True)
                    if np.count_nonzero(untried) <= 2 * m:
                        break
                    j = np.maximum(hopes.argmax(axis=1), self.first)
        (problems, js), step = np.nonzero(untried), max(1, CELLS // scores.shape[1])
        for part in (slice(i, i + step) for i in range(0, len(js), step)):
            sums[problems[part], js[part]] = sets._richest(scores, problems[part], js[part])[0]
        return sums

    def largest_sum(self, scores: Floats) -> Floats:
        """The largest sum of `scores` over a possible set, rounded up."""
        if scores.size < CELLS or not _are_votes(scores):
            return self._sums(scores).max(axis=1)
        # Often k keys with the top vote may always join, and then nothing can do better.
        k, top = self.thresholds.shape[1], scores.max(axis=1, keepdims=True)
        count = np.count_nonzero((scores == top) & (self.lo <= self.thresholds[:, :1]), axis=1)
        largest, rest = k * top[:, 0], np.flatnonzero(count < k)
        if rest.size:
            largest[rest] = self.select(rest)._sums(scores[rest]).max(axis=1)
        return largest

    def best_set(self, scores: Floats) -> Indices:
        """The columns of a possible set with about the largest sum."""
        k = self.thresholds.shape[1]
        forced = np.maximum(self._sums(scores).argmax(axis=1), self.first)[:, None]
        ranks = np.where(self.lo <= np.take_along_axis(self.thresholds, forced, 1), scores, -np.inf)
        ranks[:, :k][np.arange(k) < forced] = np.inf
        return np.argpartition(ranks, -k)[:, -k:]


def _are_votes(scores: Floats) -> bool:
    """Whether all are small whole numbers, whose sums are exact."""
    with np.errstate(invalid="ignore"):
        return all((part == part.astype(np.int8)).all() for part in (scores[0], scores))


def row_starts(m: int, width: int) -> Indices:
    """What turns the columns of an (m, width) array into flat indices."""
    return width * np.arange(m)[:, None]


def _sum_up(terms: Floats) -> Floats:
    """The sum of each row from left to right, rounded up."""
    add = np.add.accumulate if len(terms) == 1 else np.add.reduce  # Alone, reduce would pair terms.
    _, (total,) = hardware.unit.run((), ((add, np.ascontiguousarray(terms.T), 0),))
    return total.reshape(-1, len(terms))[-1]


def richest_set(lo: Floats, hi: Floats, values: Floats, k: int) -> Indices:
    """The columns, (m, k), of a possible set whose `values` have about the largest sum."""
    sets, order = Sets.of(lo, hi, k)
    return np.take_along_axis(order, sets.best_set(np.take(values, order)), 1) % lo.shape[1]


def _by_hi(hi: Floats, k: int) -> Indices:
    """Flat indices that put the k keys of least hi first, in order."""
    m, width = hi.shape
    if width < max(256, 4 * k):
        order = np.argsort(hi)
    else:
        order = np.argpartition(hi, k - 1)
        nearest = np.argsort(np.take_along_axis(hi, order[:, :k], 1))
        order[:, :k] = np.take_along_axis(order[:, :k], nearest, 1)
    return order + row_starts(m, width)
