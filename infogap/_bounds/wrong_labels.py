"""Bounds for a classifier of which any few training labels may be wrong.

In each test row one class *leads*. Changing a candidate's label closes that lead by no more than a
known *gain*, so a rival needs changes whose gains add up to the lead. That bounds each row alone.
But all the rows must make do with the same few changes, and `most_wrong` counts them jointly.

Leads and gains are in votes, of which a test row has k.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from interval import IntervalArray
from knn.core import EPSILON, Floats, Indices, Mask, damping_of, ends, rule, vote_shares

from .._parallel.runner import checkpoint
from .ascent import TINY
from .candidates import Case
from .tasks.classification import ByThreshold, Classification, Probabilities


def _most_votes(case: Case) -> Floats:
    """The most votes that each candidate can cast, (m, w); 0 if it is never a neighbour."""
    distances, k = case.distances, case.k
    if (damping := damping_of(case.weights)) is None:
        return distances.possible(k).astype(float)
    dampings = damping(distances.lengths(), k)
    # The i-th nearest row is no farther than the i-th smallest upper end, so it weighs no less.
    farthest = np.sort(dampings.hi)[:, :k]
    weights = 1 / IntervalArray(farthest.clip(TINY, sys.float_info.max))
    least_total = np.where(np.isinf(farthest[:, -1]), 0, weights.sum(axis=1).lo)
    parts = (IntervalArray(dampings.lo) * least_total[:, None]).lo
    return (k / IntervalArray(parts.clip(1))).hi * distances.possible(k)


class Contest:
    """The vote in each test row of a case: its `leaders`, (m,), and their `leads`, (classes, m).

    The leads hold for every set of neighbours that the distances allow. Rows that share a tie vote
    as a mean of such sets, so they hold then too.
    """

    def __init__(self, task: Classification, case: Case) -> None:
        self.task, self.case, self.votes = task, case, _most_votes(case)
        self.labels, k = task.y[case.rows], case.k
        shares = vote_shares(case.distances, task.votes(case), task.classes, k, case.weights)
        self.leaders: Indices = (ends(shares)[0] + task.head_starts()[:, None]).argmax(axis=0)
        self.majorities = ((2 * IntervalArray(ends(shares)[0].max(axis=0)) - 1) * k).lo
        # A vote that changes sides moves a difference of shares twice as far as it moves one share.
        unit, self.leads = k * (1 + isinstance(task, ByThreshold)), np.zeros(shares.shape)
        for rival in range(task.classes):
            values = task.leads(case, np.full(len(self.leaders), rival), self.leaders)
            self.leads[rival] = (rule(case.distances, values, k, case.weights) * -unit).lo
        self.leads[self.leaders, np.arange(len(self.leaders))] = 0

    def possible(self, count: int) -> Mask:
        """Whether each class may win or tie after `count` changes, (classes, m)."""
        is_leader, possible = self.labels == self.leaders[:, None], []
        for rival, leads in enumerate(self.leads):
            gains = self.votes * (1.0 + is_leader - (self.labels == rival))
            possible.append(_largest(gains, count) >= leads)
        return np.array(possible)

    def needs(self, count: int) -> "Needs":
        """For the rows that are right as the labels stand, but may go wrong by `count` changes."""
        task, case, each = self.task, self.case, np.arange(len(self.leaders))
        is_wrong = task.loss.is_wrong(np.arange(task.classes)[:, None], task.truth[case.tests])
        leads = np.where(is_wrong, self.leads, np.inf).min(axis=0)
        # A leader with over half of the votes wins, so one test looks only at the leader's rows. It
        # is as good as the other wherever all the remaining votes go to one class.
        majorities = leads if task.classes == 2 else self.majorities
        if case.weights == "uniform":  # Then each change of a leader's row gains exactly 2.
            majorities = 2 * np.ceil(majorities / 2)
        is_plain = majorities >= 0.9 * leads
        gains = self.votes * np.where(self.labels == self.leaders[:, None], 2, ~is_plain[:, None])
        leads = np.where(is_plain, majorities, leads)
        is_open = (leads > 0) & (is_wrong & self.possible(count)).any(axis=0)
        at = each[is_open & ~is_wrong[self.leaders, each]]
        return Needs(case.tests[at], case.rows[at], gains[at], leads[at])


def _largest(gains: Floats, count: int) -> Floats:
    """An upper bound on the sum of the `count` largest gains in each row."""
    return IntervalArray(np.sort(gains)[:, ::-1][:, :count]).sum(axis=1).hi


def answers(task: Classification, case: Case, count: int) -> Any:
    """What the task may answer for each row alone, if any `count` labels are wrong."""
    if not isinstance(task, Probabilities):
        return Contest(task, case).possible(count)
    # The factor is for the rounding of the model's own weights.
    swings = _largest(_most_votes(case), count) / case.k * (1 + (2 * case.k + 20) * EPSILON)
    return task.answers(case) + IntervalArray(-swings, swings) & IntervalArray(0, 1)


class Needs(NamedTuple):
    """Each of the `tests` stays right, unless the changed ones among its training `rows`, (m, w),
    have `gains` that add up to its lead."""

    tests: Indices
    rows: Indices
    gains: Floats
    leads: Floats

    def take(self, some: Indices | Mask) -> "Needs":
        return Needs(self.tests[some], self.rows[some], self.gains[some], self.leads[some])

    @classmethod
    def joined(cls, parts: list["Needs"]) -> "Needs":
        """With the rows that gain nothing last, and as few of them as the shape allows."""
        width = max(1, *(np.count_nonzero(part.gains, axis=1).max(initial=0) for part in parts))
        fitted = []
        for tests, rows, gains, leads in parts:
            order = np.argsort(gains == 0, axis=1, kind="stable")[:, :width]
            padding = (0, 0), (0, width - order.shape[1])
            kept = (np.pad(np.take_along_axis(a, order, 1), padding) for a in (rows, gains))
            fitted.append((tests, *kept, leads))
        return cls(*map(np.concatenate, zip(*fitted, strict=True)))


def most_wrong(needs: Needs, worths: Floats, count: int, rounds: int) -> float:
    """An upper bound on the total of `worths` over the rows that `count` changes can make wrong.

    Let fⱼ be 1 if label j is changed, and z be 1 if some test row goes wrong. Take any set T of its
    candidates whose gains fall short of the lead by R > 0. The other candidates must then gain R,
    so z ≤ Σ min(gainⱼ / R, 1)·fⱼ over them. Also z ≤ 1. A mean of such inequalities holds too:
    z ≤ u + Σ pⱼ·fⱼ. Add these up over the rows, each times its worth. On the right stands a
    constant and a *price* for each label, and at most `count` of the prices are paid.

    That is a proof whichever inequalities are chosen. To choose well, play a game: spread the
    changes over the labels as fractions, give each row the inequality that they meet least, and
    shift the fractions towards the high prices. The mean of the rounds tends to the best bound.
    """
    labels, rows = np.unique(needs.rows, return_inverse=True)
    rows, (m, w), size = rows.reshape(needs.rows.shape), needs.rows.shape, len(labels)
    best = float(IntervalArray(worths).sum().hi)
    if count >= size:
        return best
    fractions, prices, constant = np.full(size, count / size), np.zeros(size), 0.0
    each = np.arange(m)[:, None]
    for played in range(1, rounds + 1):
        checkpoint()
        # The best T has the candidates with the largest fractions.
        order = np.argsort(-fractions[rows] * (needs.gains > 0), axis=1, kind="stable")
        ranked, gains = rows[each, order], needs.gains[each, order]
        paid = _least_met(gains, fractions[ranked], needs.leads)
        is_capped = ~((paid * fractions[ranked]).sum(axis=1) < 1)
        paid = np.where(is_capped[:, None], 0, paid * worths[:, None])
        offers = np.bincount(ranked.ravel(), paid.ravel(), size)
        # Later rounds count for more.
        prices, constant = prices + played * offers, constant + played * worths[is_capped].sum()
        bound = (constant + np.partition(prices, -count)[-count:].sum()) / (
            played * (played + 1) / 2
        )
        # No term is negative, and none has met more roundings than this.
        best = min(best, bound * (1 + (m * w + played + count + 8) * EPSILON))
        fractions *= np.exp(offers / (offers.max() + TINY) * 2 / np.sqrt(played))
        for _ in range(3):
            fractions = (fractions * count / fractions.sum()).clip(1e-100, 1)
    return best


def _least_met(gains: Floats, fractions: Floats, leads: Floats) -> Floats:
    """For each row, the pⱼ of about its strongest inequality whose T is some first candidates."""
    w = gains.shape[1]
    before = np.pad(gains[:, :-1], ((0, 0), (1, 0))).cumsum(axis=1)
    # The margins make each shortfall R no larger than the exact one.
    shortfalls = (leads[:, None] - before * (1 + (w + 2) * EPSILON)) * (1 - EPSILON)
    is_short, shortfalls = shortfalls > 0, shortfalls.clip(TINY)
    gained, counted = (
        a[:, ::-1].cumsum(axis=1)[:, ::-1] for a in (gains * fractions, fractions * (gains > 0))
    )
    with np.errstate(over="ignore"):
        met = np.where(is_short, np.minimum(gained / shortfalls, counted), np.inf)
        first = met.argmin(axis=1)[:, None]
        paid = np.minimum(gains / np.take_along_axis(shortfalls, first, 1), 1)
    return paid * (np.arange(w) >= first)
