"""The mean of the values at the k smallest of some interval keys.

`possible_sets` finds the largest sum over the sets that may be the smallest. A plain mean needs two
such sums, and a weighted one a few more. Wider arguments never give a narrower answer.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._rounding.floats import check_state
from .array import IntervalArray, as_array
from .possible_sets import Floats, Sets, row_starts

GRID_BITS = 46
"""Weighted means are bounded on a grid, 2⁻⁴⁶ of the size of the values. The least grid point that
can be verified does not depend on the path by which the iteration came near it."""

MAX_STEPS = 60
"""Of the iteration, which converges superlinearly and seldom takes more than five."""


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
    sets, order = Sets.of(lo, hi, k)
    source: Any = slice(None)
    places = order
    if keys.shape[:-1] != tuple(shape):  # Several values share their keys, which are sorted once.
        source = np.broadcast_to(np.arange(len(lo)).reshape(keys.shape[:-1]), shape).ravel()
        sets, places = sets.select(source), (order % width).take(source, axis=0)
        places += row_starts(len(source), width)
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


def _largest_weighted_mean(
    sets: Sets, possible: Any, values: Floats, damping: IntervalArray, size: Floats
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
    sets: Sets, values: Floats, weights: IntervalArray, floor: Floats, tolerance: Floats
) -> Floats:
    """Estimate the largest weighted mean, from below: move λ to the mean of the set and weights
    that maximise Σ w·(v − λ), until it stays.

    Each step starts a little above λ. A huge weight on a value within rounding of λ would pin it.
    """
    k = sets.thresholds.shape[1]
    level = np.maximum(floor, values[:, :k].min(axis=1))
    todo, light, heavy = np.arange(len(level)), weights.lo, weights.hi
    for _ in range(MAX_STEPS):
        start = level[todo] + tolerance[todo] / 8
        excess = values[todo] - start[:, None]
        best_weights = np.where(excess > 0, heavy[todo], light[todo])
        chosen = sets.select(todo).best_set(best_weights * excess)
        w, excess = (np.take_along_axis(table, chosen, 1) for table in (best_weights, excess))
        rise = np.nan_to_num((w * excess).sum(axis=1) / w.sum(axis=1), posinf=0)
        level[todo] = np.maximum(level[todo], start + rise)
        todo = todo[rise > 0]
        if not todo.size:
            break
    return level
