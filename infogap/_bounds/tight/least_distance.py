"""The question of `simplex`, for offsets that lie in the unit ball.

The query can lie where the rows ahead are the nearest exactly when the shortest offsets u with

    line(u) ≤ t for each row ahead,  and  t ≤ line(u) for each row behind,

are no longer than 1. That is a least-distance problem, which non-negative least squares solves
(Lawson and Hanson, Solving Least Squares Problems, chapter 23). Its solution is also the weights
that `simplex.is_refuted` checks, so this solver too only proposes.
"""

import numpy as np

from knn.core import Floats, Indices, Mask

from .lines import Lines
from .simplex import Solution

TOLERANCE = 1e-9
"""Tuned: less than this counts as 0, among slopes of about 1."""

STEPS = 40
"""Tuned: a problem is given up after so many. Most take about five."""

SHARES = (0.5, 0.02, 0.001)
"""Tuned: how much of the room that is left in the ball is spent on keeping rows clear of a tie."""


def solve(lines: Lines, ahead: Mask, priorities: Floats) -> Solution:
    """As `simplex.solve`."""
    signs = np.where(ahead, 1.0, -1.0)
    # With x = (u, 1), each row's constraint is a column c with c @ x ≤ sign · t.
    table = np.stack([*lines.slopes, lines.heights], axis=1) * signs[:, None]
    points, rows, weights = _shortest(table, signs, priorities)

    # At the shortest offsets some rows tie. The multipliers say what it costs to part them.
    pulls = np.einsum("nxp,np->nx", np.take_along_axis(table, rows[:, None], 2)[:, :-1], weights)
    gaps = (1 - _length(points)) * _length(pulls) / weights.sum(axis=1)
    tied = np.flatnonzero(gaps > 0)
    for share in SHARES:
        if tied.size:
            parted = table[tied]
            parted[:, -1] += share * gaps[tied, None]
            clearer = _shortest(parted, signs[tied], np.ones(signs[tied].shape))[0]
            fits = _length(clearer) <= 1
            points[tied[fits]], tied = clearer[fits], tied[~fits]
    return Solution(lines.shape.confined(np.nan_to_num(points)), rows, weights)


def _length(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=1)


def _shortest(table: Floats, signs: Floats, priorities: Floats) -> tuple[Floats, Indices, Floats]:
    """The shortest offsets under some of the constraints, those constraints, and their multipliers.

    Each step brings in a constraint that is broken, or drops one whose multiplier would turn
    negative. The offsets only grow longer, so it stops as soon as they leave the ball.
    """
    n, size, _ = table.shape
    points, weights = np.zeros((n, size - 1)), np.zeros((n, STEPS))
    rows, is_held = np.zeros((n, STEPS), np.intp), np.zeros((n, STEPS), bool)
    rows[:, 0], is_held[:, 0] = np.where(signs > 0, table[:, -1], -np.inf).argmax(axis=1), True
    live = np.arange(n)
    for count in range(1, STEPS):
        now, at = (live, slice(count)), (live[:, None], rows[live, :count])
        best, x, t = _tight_on(table[at[0], :, at[1]], signs[at], is_held[now])

        # Move the multipliers towards those, but only until one of them is 0.
        room = np.where(best < -TOLERANCE, weights[now] / (weights[now] - best), 1)
        share = room.min(axis=1, keepdims=True)
        is_held[now] &= (room > share) | (share == 1)
        weights[now] = (weights[now] + share * (best - weights[now])).clip(0) * is_held[now]

        has_arrived = share[:, 0] == 1
        points[live[has_arrived]] = x[has_arrived, :-1]
        broken = np.einsum("nxw,nx->nw", table[live], x) - signs[live] * t
        broken[~(broken > TOLERANCE)] = 0
        rows[live, count] = (broken * priorities[live]).argmax(axis=1)
        is_held[live, count] = has_arrived
        live = live[~has_arrived | ((_length(x[:, :-1]) <= 1) & broken.any(axis=1))]
        if not live.size:
            break
    return points, rows[:, :count], weights[:, :count]


def _tight_on(columns: Floats, signs: Floats, is_held: Mask) -> tuple[Floats, Floats, Floats]:
    """The multipliers, x and t, if the held ones of these constraints, (n, p), are equations.

    The multipliers bring the sum of the columns nearest to (0, …, 0, 1), with the same total on
    both sides. What that sum misses is a multiple of x.
    """
    columns, (n, p) = columns * is_held[..., None], signs.shape
    system, right = np.zeros((n, p + 1, p + 1)), np.pad(columns[..., -1], ((0, 0), (0, 1)))
    system[:, :p, :p] = columns @ columns.swapaxes(1, 2) * (1 + 1e-14 * np.eye(p))
    system[:, range(p), range(p)] += ~is_held + 1e-30
    system[:, :p, p] = system[:, p, :p] = signs * is_held
    system[:, p, p] = -1e-30  # With the two other small numbers, it keeps the system regular.
    try:
        found = np.linalg.solve(system, right[..., None])[..., 0]
    except np.linalg.LinAlgError:  # Rounding can still make a pivot 0. Any proposal is safe.
        system[np.linalg.slogdet(system).sign == 0] = np.eye(p + 1)
        found = np.linalg.solve(system, right[..., None])[..., 0]
    misses = np.einsum("npx,np->nx", columns, found[:, :p])
    misses[:, -1] -= 1
    return found[:, :p].astype(float), misses / misses[:, -1:], -found[:, p:] / misses[:, -1:]
