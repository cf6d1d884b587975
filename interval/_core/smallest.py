"""The mean of the values at the k smallest of some interval keys.

A set S of k keys may be the k smallest exactly when max of lo over S ≤ min of hi outside S. Sort
the keys by hi. If S holds the first j of them and no longer run, key j's hi is that minimum, the
*threshold*. So S is those j *forced* keys and k − j others, each with lo at most the threshold.
Trying j = 0 … k − 1, each time with the largest values that may join, finds the largest sum.

Every step is monotone, rounding included, so wider arguments never give a narrower answer.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rounding import hardware
from .._rounding.floats import check_state
from .array import IntervalArray, as_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

GRID_BITS = 46
"""Weighted means are bounded on a grid, 2⁻⁴⁶ of the size of the values. The least grid point that
can be verified does not depend on the path by which the iteration came near it."""

MAX_STEPS = 60
"""Of the iteration, which converges superlinearly and seldom takes more than five."""

MANY_SETS, GUESSES = 8, 5
"""With more values of j than this, up to so many are tried first, to rule out the rest. Tuned."""

CELLS = 2**15
"""Scores that are sorted at once, so that they stay in the cache. Tuned."""


class _Sets(NamedTuple):
    """The possible sets of m problems, with the k keys of least hi in the first k columns."""

    lo: Floats
    thresholds: Floats
    first: Indices
    """The least j whose threshold lets k keys in."""

    @classmethod
    def of(cls, lo: Floats, hi: Floats, k: int) -> tuple["_Sets", Indices]:
        """The sets, and the flat indices that put any (m, w) array in the order of their keys."""
        order = _by_hi(hi, k)
        thresholds = np.take(hi, order[:, :k])
        kth_lo = np.partition(lo, k - 1, axis=1)[:, k - 1 : k]
        return cls(np.take(lo, order), thresholds, (thresholds < kth_lo).sum(axis=1)), order

    def select(self, problems: Indices) -> "_Sets":
        return _Sets(self.lo[problems], self.thresholds[problems], self.first[problems])

    def _thinned(self, scores: Floats) -> tuple["_Sets", Floats]:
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
        by_lo = np.hstack([scores, np.full((m, k), -np.inf)]).take(order + _starts(m, width + k))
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


def _starts(m: int, width: int) -> Indices:
    """What turns the columns of an (m, width) array into flat indices."""
    return width * np.arange(m)[:, None]


def _sum_up(terms: Floats) -> Floats:
    """The sum of each row from left to right, rounded up."""
    add = np.add.accumulate if len(terms) == 1 else np.add.reduce  # Alone, reduce would pair terms.
    _, (total,) = hardware.unit.run((), ((add, np.ascontiguousarray(terms.T), 0),))
    return total.reshape(-1, len(terms))[-1]


def mean_of_smallest(
    keys: IntervalArray,
    values: Any,
    k: int,
    weigh: Callable[[IntervalArray], IntervalArray] | None = None,
) -> Any:
    """Enclose the mean of `values` at the `k` smallest `keys`, along the last axis.

    The result holds that mean for all members of the keys and values, however ties are broken or
    shared. Without weights it is the exact range, rounded outward. `weigh` maps keys to the
    reciprocals of their weights; keys for which it gives 0 take all the weight.

    >>> keys = IntervalArray([0, 2, 3, 9], [1, 4, 5, 9])
    >>> print(keys.mean_of_smallest([10, 20, 40, 1000], k=2))
    [15, 25]
    """
    check_state()
    values = as_array(values)
    *shape, width = np.broadcast_shapes(keys.shape, values.shape)
    if not 1 <= k <= width:
        raise ValueError(f"k must be from 1 to the number of keys, {width}, not {k}")
    if keys.is_empty.any() or values.is_empty.any():
        raise ValueError("mean_of_smallest needs keys and values that are not empty")
    if 0 in shape:
        return IntervalArray(np.zeros(shape))
    lo, hi = (_as_rows(end, keys.shape[:-1], width) for end in (keys.lo, keys.hi))
    sets, order = _Sets.of(lo, hi, k)
    source: Any = slice(None)
    places = order
    if keys.shape[:-1] != tuple(shape):  # Several values share their keys, which are sorted once.
        source = np.broadcast_to(np.arange(len(lo)).reshape(keys.shape[:-1]), shape).ravel()
        sets, places = sets.select(source), (order % width).take(source, axis=0)
        places += _starts(len(source), width)
    least, most = (np.take(_as_rows(end, shape, width), places) for end in (values.lo, values.hi))

    if weigh is None or k == 1:
        sums = IntervalArray(-sets.largest_sum(-least), sets.largest_sum(most))
        return (sums / k).reshape(shape)[()]
    # No key of a possible set exceeds the k-th smallest hi.
    last, hi = sets.thresholds[:, -1:], np.take(hi, order)[source]
    possible = sets.lo <= last
    damping = weigh(IntervalArray(sets.lo, np.maximum(sets.lo, hi.clip(max=last))))
    size = np.maximum(-least, most).max(axis=1, where=possible, initial=0)
    lower = -_largest_weighted_mean(sets, possible, -least, damping, size)
    upper = _largest_weighted_mean(sets, possible, most, damping, size)
    return IntervalArray(lower, upper).reshape(shape)[()]


def _as_rows(table: Floats, shape: Sequence[int], width: int) -> Floats:
    return np.broadcast_to(table, (*shape, width)).reshape(-1, width)


def richest_set(lo: Floats, hi: Floats, values: Floats, k: int) -> Indices:
    """The columns, (m, k), of a possible set whose `values` have about the largest sum."""
    sets, order = _Sets.of(lo, hi, k)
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
    return order + _starts(m, width)


def _largest_weighted_mean(
    sets: _Sets, possible: Any, values: Floats, damping: IntervalArray, size: Floats
) -> Floats:
    """An upper bound on Σ w·v / Σ w over the possible sets, for w = 1 / damping.

    The mean is at most λ exactly when Σ w·(v − λ) ≤ 0, and that sum separates by key. `size` sets
    the grid. It is taken from both ends of the values, so that it grows as they widen.
    """
    may_be_zero = possible & (damping.lo <= 0)
    weights: Any = 1 / np.where(damping.hi <= 0, 1, damping)
    takes_all = may_be_zero | (possible & (weights.hi == np.inf))
    ceiling = values.max(axis=1, where=possible, initial=-np.inf)
    floor = values.max(axis=1, where=takes_all, initial=-np.inf)

    is_zero = (possible & (damping.hi <= 0)).any(axis=1)
    bound = np.where(is_zero, values.max(axis=1, where=may_be_zero, initial=-np.inf), ceiling)
    todo = np.flatnonzero(~is_zero & (floor < ceiling) & (size < np.inf))
    if not todo.size:
        return bound
    sets, weights, values = sets.select(todo), weights[todo], values[todo]
    values = np.where(possible[todo], values, 0)
    step = np.ldexp(1.0, np.maximum(np.frexp(size[todo])[1] - GRID_BITS, -1074))
    with np.errstate(all="ignore"):
        estimate = _dinkelbach(sets, values, weights, floor[todo], step)
        level = np.floor(estimate / step) * step

    # Climb the grid to the first level that outward rounding confirms. Else the ceiling stands.
    for attempt in range(12):
        open_ = np.flatnonzero(level < bound[todo])
        if not open_.size:
            break
        sets, weights, values = sets.select(open_), weights[open_], values[open_]
        todo, level, step = todo[open_], level[open_], step[open_]
        scores = (weights * (IntervalArray(values) - level[:, None])).hi
        holds = sets.largest_sum(scores) <= 0
        bound[todo[holds]] = np.maximum(level, floor[todo])[holds]
        with np.errstate(over="ignore"):
            level = level + step * 16.0 ** max(0, attempt - 3)
    return bound


def _dinkelbach(
    sets: _Sets, values: Floats, weights: IntervalArray, floor: Floats, tolerance: Floats
) -> Floats:
    """Estimate the largest weighted mean, from below: move λ to the mean of the set and weights
    that maximise Σ w·(v − λ), until it stays."""
    k = sets.thresholds.shape[1]
    level = np.maximum(floor, values[:, :k].min(axis=1))
    todo, light, heavy = np.arange(len(level)), weights.lo, weights.hi
    for _ in range(MAX_STEPS):
        excess = values[todo] - level[todo, None]
        best_weights = np.where(excess > 0, heavy[todo], light[todo])
        chosen = sets.select(todo).best_set(best_weights * excess)
        w, excess = (np.take_along_axis(table, chosen, 1) for table in (best_weights, excess))
        rise = np.nan_to_num((w * excess).sum(axis=1) / w.sum(axis=1), posinf=0).clip(min=0)
        level[todo] += rise
        todo = todo[rise > tolerance[todo] / 64]
        if not todo.size:
            break
    return level
