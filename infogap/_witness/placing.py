"""From where a search wants rows among the features, back to raw rows within the radii."""

from collections.abc import Callable
from functools import partial

import numpy as np

from knn.core import Floats

from .._bounds.ascent import TINY, bounded
from .._bounds.problem import Problem
from .._bounds.tight.regions import Regions
from ..uncertainty import Uncertain

SECANT_STEPS = 5
"""Tuned: to invert a step that is not linear."""

CODES = 32
"""Tuned: the most values of one category that are tried."""

HALVINGS = 8
"""Tuned: how often a move that leaves the domain of a step is halved before it is given up."""


def can_move(table: Uncertain) -> bool:
    """Whether the table has more room than the rounding of its values."""
    return bool(table.radii.hi.any() or table.is_range.any())


def in_domain(image: Callable[[Floats], Floats], values: Floats, start: Floats) -> Floats:
    """The `values`, drawn back towards `start` wherever the steps have no `image` of them."""
    for _ in range(HALVINGS):
        outside = ~np.isfinite(image(values)).reshape(len(values), -1).all(axis=1)
        if not outside.any():
            return values
        values = np.where(outside, start / 2 + values / 2, values)
    return np.where(outside, start, values)


def in_boxes(problem: Problem, rows: Uncertain, alpha: float, offsets: Floats) -> Floats:
    """Raw floats for `rows`, as near as they can come to these offsets in their features' boxes."""
    features, is_category = problem.model.features, problem.data.levels > 0
    matrix = features.linear
    if is_category.any() and (rows.at(alpha).width[:, is_category] > 0).any():
        matrix = None
    if matrix is not None and features.columnwise:
        signs = np.sign(matrix.mid)
        return rows.member(alpha, offsets @ signs.T / np.maximum(abs(signs).sum(axis=1), 1))
    boxes, X = Regions.around(bounded(features.enclose(rows), alpha)), rows.centres.copy()
    low, high = rows.reach(alpha)
    with np.errstate(all="ignore"):
        shifts = np.nan_to_num(boxes.shifts(offsets))
        if matrix is not None:
            return rows.nearest(alpha, X + np.nan_to_num(shifts @ np.linalg.pinv(matrix.mid)))
        wanted = boxes.centres.mid + shifts

        def misses(column: int, values: Floats) -> Floats:
            X[:, column] = values
            return features.transform(X) - wanted

        for column in np.flatnonzero((low < high).any(axis=0)).tolist():
            miss, start = partial(misses, column), X[:, column].copy()
            if is_category[column]:
                X[:, column] = _best_code(miss, low[:, column], high[:, column])
            else:
                ends = [in_domain(miss, end[:, column], start) for end in (low, high)]
                X[:, column] = in_domain(miss, _best_number(miss, *ends), start)
    return rows.nearest(alpha, X)


def _best_code(misses: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """For each row, the code of a category at which its features miss the wanted ones by least."""
    codes = np.unique(np.linspace(0, np.nanmax(high), CODES).round())[:, None].clip(low, high)
    best = np.argmin([np.square(misses(tried)).sum(axis=1) for tried in codes], axis=0)
    return codes[best, np.arange(len(best))]


def _best_number(misses: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Likewise for a number: the method of false position, on how far the features are along their
    way from `low` to `high`."""
    at_low, at_high = misses(low), misses(high)
    way = (at_high - at_low) / (abs(at_high - at_low).max(axis=1, keepdims=True) + TINY)
    short, over = (at_low * way).sum(axis=1), (at_high * way).sum(axis=1)
    for _ in range(SECANT_STEPS):
        share = np.nan_to_num(short / (short - over), nan=0.5).round(9).clip(0, 1)
        values = np.where(share == 1, high, low + share * (high - low)).clip(low, high)
        miss = (misses(values) * way).sum(axis=1)
        low, short = np.where(miss < 0, (values, miss), (low, short))
        high, over = np.where(miss < 0, (high, over), (values, miss))
    return values
